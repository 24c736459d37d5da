"""Requests that change one watch take turns, since each reads the document before it writes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from feedscout.errors import TakenError
from feedscout.model.records import from_record
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import ConflictError, Key
from feedscout.pipeline.store import Cell

_LONGEST = timedelta(minutes=2)
"""After this, the request is taken to have died."""
_PAUSE_SECONDS, _TRIES = 0.1, 150


@dataclass(frozen=True)
class _Turn:
    until: datetime


@contextmanager
def turn_at(backend: Backend, watch: WatchRef) -> Iterator[None]:
    """It is kept in the table, since each Lambda instance has its own memory."""
    cell = Cell(backend.table, Key(_partition(watch.owner), watch.id), _Turn)
    revision = _taken(backend, cell)
    try:
        yield
    finally:
        cell.discard(revision)


def in_hand(backend: Backend, owner: str) -> set[str]:
    """The ids of the watches that are being changed or created."""
    rows = backend.table.query(_partition(owner))
    return {row.key.sk for row in rows if backend.now() < from_record(_Turn, row.record).until}


def forget_turns(backend: Backend, owner: str) -> None:
    backend.table.delete([row.key for row in backend.table.query(_partition(owner))])


def _taken(backend: Backend, cell: Cell[_Turn]) -> str:
    for _ in range(_TRIES):
        other, revision = cell.read()
        if other is None or other.until <= backend.now():
            with suppress(ConflictError):
                return cell.swap(_Turn(backend.now() + _LONGEST), revision)
        backend.sleep(_PAUSE_SECONDS)
    raise TakenError("another request is still changing this watch; try again")


def _partition(owner: str) -> str:
    return f"turn#{owner}"
