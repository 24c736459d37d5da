"""The whole pipeline in one data folder."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from pathlib import Path

from filelock import FileLock

from feedscout.local.bucket import FolderBucket
from feedscout.local.database import Database
from feedscout.local.queue import SqliteQueue
from feedscout.local.table import SqliteTable
from feedscout.local.timers import SqliteScheduler
from feedscout.model.errors import PlatformError
from feedscout.model.messages import CheckRequest, Job, Report
from feedscout.model.records import from_record
from feedscout.model.settings import Settings
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.fetch import fetch
from feedscout.pipeline.ports import Key
from feedscout.pipeline.process import process
from feedscout.pipeline.publish import publish, publish_collection
from feedscout.pipeline.store import DOCUMENT, USER, watch_of
from feedscout.pipeline.sync import sync

DEFAULT_PORT = 8470
SNAPSHOT_GRACE = timedelta(hours=1)


class Machine:
    def __init__(self, home: Path, settings: Settings) -> None:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.home = home
        self._database = Database(home / "feedscout.db")
        self._table = SqliteTable(self._database)
        self._saved = SqliteQueue(self._database, "sync")
        self._jobs = SqliteQueue(self._database, "process")
        self.timers = SqliteScheduler(self._database)
        self.backend = Backend(
            table=self._table,
            bucket=FolderBucket(home / "objects"),
            jobs=self._jobs,
            scheduler=self.timers,
            settings=settings,
            feed_base=lambda: self._setting("feed_base") or f"http://127.0.0.1:{DEFAULT_PORT}",
            snapshot_grace=SNAPSHOT_GRACE,
            is_local=True,
        )

    def close(self) -> None:
        self._database.close()

    def check(self, requests: Sequence[CheckRequest]) -> list[Report]:
        return fetch(self.backend, requests)

    def settle(self, is_done: Callable[[], bool]) -> None:
        self.drain(None)
        if not is_done():
            raise PlatformError("the work could not be finished; it stays queued, and the next command tries again")

    def drain(self, now: datetime | None) -> None:
        """Runs the sync and process stages until their queues are empty. The lock keeps each watch's jobs in order."""
        with FileLock(self.home / "worker.lock"):
            self._saved.drain(lambda key: sync(self.backend, watch_of(Key(**key))), now)
            self._jobs.drain(lambda job: process(self.backend, from_record(Job, job)), now)

    def watches(self) -> list[WatchRef]:
        """Of every user."""
        return sorted(map(watch_of, self._table.scan(DOCUMENT)))

    def move_feeds(self, base: str) -> None:
        """Feeds name their own address, so they are written again when the server's address changes."""
        self._set("feed_base", base)
        if base == (self._setting("published_base") or f"http://127.0.0.1:{DEFAULT_PORT}"):
            return
        self._set("published_base", "moving")
        for watch in self.watches():
            publish(self.backend, watch)
        for owner in {key.pk.removeprefix(USER) for key in self._table.scan("feed#")}:
            for tag in (None, *self.backend.store.tags(owner)):
                publish_collection(self.backend, owner, tag)
        self._set("published_base", base)

    def _setting(self, name: str) -> str | None:
        return next(
            (value for (value,) in self._database.run("SELECT value FROM settings WHERE name = ?", [name])), None
        )

    def _set(self, name: str, value: str) -> None:
        self._database.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, value])
