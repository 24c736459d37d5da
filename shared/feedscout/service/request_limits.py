"""Limits a user's requests: one change of a watch at a time, and so many fetches a minute.

Both are kept in the table, since each Lambda instance has its own memory.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from feedscout.errors import InputError, TakenError
from feedscout.model.records import from_record
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import ConflictError, Key
from feedscout.pipeline.store import Cell

FETCHES_A_MINUTE = 120
"""Previews and manual checks, which are the requests that make feedscout call on other sites."""
_LOCK_LIFE = timedelta(minutes=2)
"""After this, the request is taken to have died."""
_PAUSE_SECONDS, _TRIES = 0.1, 150


class RateError(InputError):
    def __init__(self, seconds: int) -> None:
        super().__init__(f"you may preview or check {FETCHES_A_MINUTE} pages a minute; try again in {seconds} s")
        self.seconds = seconds


@dataclass(frozen=True)
class _FetchCount:
    minute: int
    count: int


def count_fetches(backend: Backend, owner: str, fetches: int) -> None:
    """Counts fetches against the user's rate. Raises RateError if they would exceed it."""
    minute, second = divmod(int(backend.now().timestamp()), 60)

    def counted(old: _FetchCount | None) -> _FetchCount:
        count = fetches + (old.count if old and old.minute == minute else 0)
        if count > FETCHES_A_MINUTE:
            raise RateError(60 - second)
        return _FetchCount(minute, count)

    Cell(backend.table, Key(rate_partition(owner), "fetches"), _FetchCount).update(counted)


@dataclass(frozen=True)
class _WatchLock:
    until: datetime


@contextmanager
def watch_lock(backend: Backend, watch: WatchRef) -> Iterator[None]:
    """Keeps other requests from changing the watch, since each reads the document before it writes."""
    cell = Cell(backend.table, Key(_lock_partition(watch.owner), watch.id), _WatchLock)
    revision = _acquire(backend, cell)
    try:
        yield
    finally:
        cell.discard(revision)


def _acquire(backend: Backend, cell: Cell[_WatchLock]) -> str:
    for _ in range(_TRIES):
        other, revision = cell.read()
        if other is None or other.until <= backend.now():
            with suppress(ConflictError):
                return cell.swap(_WatchLock(backend.now() + _LOCK_LIFE), revision)
        backend.sleep(_PAUSE_SECONDS)
    raise TakenError("another request is still changing this watch; try again")


def locked_ids(backend: Backend, owner: str) -> set[str]:
    """The ids of the watches that are being changed or created."""
    rows = backend.table.query(_lock_partition(owner))
    return {row.key.sk for row in rows if backend.now() < from_record(_WatchLock, row.record).until}


def forget_limits(backend: Backend, owner: str) -> None:
    """Deletes the user's locks, and all in their rate partition."""
    partitions = (rate_partition(owner), _lock_partition(owner))
    backend.table.delete([row.key for partition in partitions for row in backend.table.query(partition)])


def rate_partition(owner: str) -> str:
    return f"rate#{owner}"


def _lock_partition(owner: str) -> str:
    return f"turn#{owner}"
