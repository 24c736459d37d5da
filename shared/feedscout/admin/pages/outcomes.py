"""Carries what a form did over the redirect that follows it.

The redirect keeps a reload or Back from sending again. Its address cannot carry the words: a link could then put any
words on our page, and a signing secret would stay in the browser's history.
"""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import TypeVar

from feedscout.admin.routing import Request
from feedscout.model.records import fingerprint, from_record, to_record
from feedscout.pipeline.ports import Key, Record
from feedscout.pipeline.store import Cell
from feedscout.service.bulk import BulkReport
from feedscout.service.request_limits import rate_partition

REPORTED = "reported"
"""The `done` of a redirect that has a `BulkReport` waiting."""
_LIFE = timedelta(minutes=10)

T = TypeVar("T")


@dataclass(frozen=True)
class _Kept:
    value: dict[str, object]
    session: str
    until: datetime


def keep(request: Request, outcome: object) -> None:
    """Stores a dataclass for this session, in place of the user's last of its kind."""
    kept = _Kept(to_record(outcome), fingerprint(request.csrf), request.member.backend.now() + _LIFE)
    _cell(request, type(outcome)).update(lambda _: kept)


def kept(request: Request, kind: type[T]) -> T | None:
    record = _own(request, _cell(request, kind).get())
    return from_record(kind, record) if record else None


def take(request: Request, kind: type[T]) -> T | None:
    """Like `kept`, but a second call gives None."""
    found, revision = (cell := _cell(request, kind)).read()
    record = _own(request, found)
    return from_record(kind, record) if record and cell.discard(revision) else None


def take_report(request: Request) -> BulkReport | None:
    return take(request, BulkReport) if request.query["done"] == REPORTED else None


def _own(request: Request, found: _Kept | None) -> Record | None:
    is_ours = found and found.session == fingerprint(request.csrf) and request.member.backend.now() < found.until
    return found.value if found and is_ours else None


def _cell(request: Request, kind: type) -> Cell[_Kept]:
    """In a partition that is deleted with the user."""
    key = Key(rate_partition(request.member.user.name), f"outcome#{kind.__name__}")
    return Cell(request.member.backend.table, key, _Kept)
