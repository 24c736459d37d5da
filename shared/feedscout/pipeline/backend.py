"""Everything that a stage may touch."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from feedscout.model.settings import Settings
from feedscout.pipeline.archive import Archive
from feedscout.pipeline.ports import Bucket, Queue, Scheduler, Table
from feedscout.pipeline.store import Store


def _now() -> datetime:
    return datetime.now(UTC)


@dataclass(frozen=True, kw_only=True)
class Backend:
    table: Table
    bucket: Bucket
    jobs: Queue
    errands: Queue
    scheduler: Scheduler
    settings: Settings
    feed_base: Callable[[], str]
    """What feed addresses begin with. Locally it follows the port of the running server."""
    snapshot_grace: timedelta
    is_local: bool
    """Only the operator can write to the table, and only the operator can read it."""
    now: Callable[[], datetime] = _now
    sleep: Callable[[float], None] = time.sleep

    @property
    def store(self) -> Store:
        return Store(self.table)

    @property
    def archive(self) -> Archive:
        return Archive(self.bucket, self.snapshot_grace)
