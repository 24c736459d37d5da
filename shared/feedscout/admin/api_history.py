"""The API's routes that check a watch, pin its file, move its feed, and read its history."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from werkzeug import Response

from feedscout.admin.api import read_watch
from feedscout.admin.api_bodies import (
    FeedEntrySchema,
    MinorChangeSchema,
)
from feedscout.admin.api_parameters import MAX_LINES, MAX_PAGE_SIZE, PAGING, WATCH, body_text, page_limit, query_number
from feedscout.admin.routing import Request, Routes, as_json
from feedscout.model.news import Ignored
from feedscout.service.account import FeedChoice
from feedscout.service.checks import Outcome
from feedscout.service.history import Retention
from feedscout.service.pins import pin_as_member
from feedscout.service.request_limits import RateError
from feedscout.service.status import described_change

routes = Routes("token")


@dataclass(frozen=True, kw_only=True)
class CheckSchema:
    """`running` is a file watch's check, which goes on after the reply. `held` was put off, and `note` says why.

    `result` tells more: `first` had nothing to compare with. `unmet` is why the watch's condition does not hold.
    """

    outcome: Literal["checked", "failed", "held", "running"]
    error: str | None
    note: str | None
    entries: list[FeedEntrySchema]
    found_minor: bool
    result: Outcome
    unmet: str | None


@dataclass(frozen=True)
class VersionSchema:
    """The one that `is_current` is the page as it is now. If it made no entry, it goes when the page changes again."""

    number: int
    at: datetime
    is_current: bool


@dataclass(frozen=True)
class ValueSchema:
    at: datetime
    number: str | None
    text: str


@dataclass(frozen=True, kw_only=True)
class EditionSchema:
    name: str
    at: datetime | None
    size: int
    sha256: str
    url: str


@dataclass(frozen=True, kw_only=True)
class PastSchema:
    """Values are oldest first, and all else newest first. `next` is the path of the older entries.

    `kept` has the limit of each kind, and whether older ones have been dropped.
    """

    entries: list[FeedEntrySchema]
    next: str | None
    versions: list[VersionSchema]
    values: list[ValueSchema]
    editions: list[EditionSchema]
    kept: Retention


@dataclass(frozen=True, kw_only=True)
class DifferenceSchema:
    """`entries` has the differences, and `entry` the first. There are none if only minor changes and noise differ.

    `told` has the entries that the feed got between the two, which alone show a change of a picture or a linked page.
    """

    entry: FeedEntrySchema | None
    entries: list[FeedEntrySchema]
    told: list[FeedEntrySchema]
    minor: list[MinorChangeSchema]
    ignored: tuple[Ignored, ...]


@dataclass(frozen=True)
class PinSchema:
    url: str


@routes.on("POST", f"{WATCH}/check", gives=CheckSchema)
def check_watch(request: Request) -> Response:
    """Check now, within the minimum period and the site's Retry-After. A page's feed is written before the reply."""
    (checked,) = request.member.check([request.parameters["id"]])
    outcome: Any = (
        "failed" if checked.error else "running" if checked.running else "held" if checked.is_held else "checked"
    )
    entries = list(map(FeedEntrySchema.of, checked.news[:MAX_PAGE_SIZE]))
    return as_json(
        CheckSchema(
            outcome=outcome,
            error=checked.error,
            note=checked.note,
            entries=entries,
            found_minor=checked.found_minor,
            result=checked.outcome,
            unmet=checked.unmet or None,
        )
    )


@routes.on("POST", f"{WATCH}/rotate", gives="Watch")
def rotate_feed(request: Request) -> Response:
    """Give the feed a new address. The old one stops working, and so does a file's permanent `download_url`."""
    request.member.account.rotate(FeedChoice(request.watch.id))
    return read_watch(request)


@routes.on("POST", f"{WATCH}/pin", takes=PinSchema, gives="Watch")
def pin_file(request: Request) -> Response:
    """Tell a file watch which address is its file now, and begin a check.

    If the address gives no file, the watch keeps the one that it follows, and a `status` entry gives the cause.
    """
    pin_as_member(request.member, request.watch.id, body_text(request, "url"))
    with suppress(RateError):  # its own schedule checks it
        request.member.check([request.watch.id])
    return read_watch(request)


@routes.on("GET", f"{WATCH}/history", gives=PastSchema, query=PAGING)
def read_history(request: Request) -> Response:
    """Give a watch's entries, kept versions, values and editions, and say which of them have been cut."""
    history, limit, query = request.history(), page_limit(request), request.query
    entries, last = history.entries(query["after"], limit)
    path = ("api", "watches", request.parameters["id"], "history")
    current = history.state.baseline and history.state.baseline.snapshot
    past = PastSchema(
        entries=[FeedEntrySchema.of(entry.news, entry.id) for entry in entries],
        next=request.url_for(*path, limit=query["limit"], after=last) if last else None,
        versions=[VersionSchema(each.snapshot, each.at, each.snapshot == current) for each in history.versions()],
        values=[
            ValueSchema(point.at, None if point.value.number is None else str(point.value.number), str(point.value))
            for point in history.values()
        ],
        editions=[
            EditionSchema(
                name=each.facts.name, at=each.at, size=each.facts.size, sha256=each.facts.sha256, url=each.url
            )
            for each in history.editions()
        ],
        kept=history.retention(),
    )
    return as_json(past)


@routes.on(
    "GET",
    f"{WATCH}/diff",
    gives=DifferenceSchema,
    query={"from": "A version's number.", "to": "A version's number.", "strict": "`true` makes every difference news."},
)
def read_difference(request: Request) -> Response:
    """Compare two kept versions."""
    history, strict = request.history(), request.query["strict"].lower() == "true"
    old, new = query_number(request, "from"), query_number(request, "to")
    verdict = history.difference(old, new, strict=strict)
    entries = list(map(FeedEntrySchema.of, verdict.news[:MAX_PAGE_SIZE]))
    told = [FeedEntrySchema.of(each.news, each.id) for each in history.entries_between(old, new, MAX_PAGE_SIZE)]
    minor = [described_change(each) for each in verdict.changes if each.reason]
    entry, ignored = next(iter(entries), None), verdict.ignored[:MAX_LINES]
    return as_json({"entry": entry, "entries": entries, "told": told, "minor": minor, "ignored": ignored})
