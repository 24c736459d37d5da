"""What the stages of the pipeline send each other."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from feedscout.model.source import FetchResult
from feedscout.model.watch import WatchRef

Cause = Literal["trigger", "retry", "manual"]


@dataclass(frozen=True)
class CheckRequest:
    watch: WatchRef
    cause: Cause


@dataclass(frozen=True, kw_only=True)
class Job:
    """Work for the process stage: a fetch's result, or word that the fetch had to wait."""

    watch: WatchRef
    source: str
    result: FetchResult | None = None
    postponed_until: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Report:
    """What the fetch stage did about one request."""

    watch: WatchRef
    outcome: Literal["fetched", "reused", "postponed", "skipped", "crashed"]
    note: str | None = None
    awaits: int | None = None
    """The number of the fetch that was queued for processing, if any was."""
