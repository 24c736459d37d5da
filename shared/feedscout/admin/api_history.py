"""The API's routes that check a watch, pin its file, move its feed, and read its history."""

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
from feedscout.service.status import described_change

routes = Routes("token")


@dataclass(frozen=True, kw_only=True)
class CheckSchema:
    """`running` is a file watch's check, which goes on after the reply. `held` was put off, and `note` says why."""

    outcome: Literal["checked", "failed", "held", "running"]
    error: str | None
    note: str | None
    entries: list[FeedEntrySchema]
    found_minor: bool


@dataclass(frozen=True)
class VersionSchema:
    number: int
    at: datetime


@dataclass(frozen=True)
class ValueSchema:
    at: datetime
    number: str | None
    text: str


@dataclass(frozen=True, kw_only=True)
class PastSchema:
    """Entries and versions are newest first, and values oldest first. `next` is the path of the older entries."""

    entries: list[FeedEntrySchema]
    next: str | None
    versions: list[VersionSchema]
    values: list[ValueSchema]


@dataclass(frozen=True, kw_only=True)
class DifferenceSchema:
    """There is no entry if nothing differs but minor changes and noise."""

    entry: FeedEntrySchema | None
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
            outcome=outcome, error=checked.error, note=checked.note, entries=entries, found_minor=checked.found_minor
        )
    )


@routes.on("POST", f"{WATCH}/rotate", gives="Watch")
def rotate_feed(request: Request) -> Response:
    """Give the feed a new address. The old one stops working."""
    request.member.account.rotate(FeedChoice(request.watch.id))
    return read_watch(request)


@routes.on("POST", f"{WATCH}/pin", takes=PinSchema, gives="Watch")
def pin_file(request: Request) -> Response:
    """Tell a file watch which address is its file now."""
    request.member.pin(request.watch.id, body_text(request, "url"))
    return read_watch(request)


@routes.on("GET", f"{WATCH}/history", gives=PastSchema, query=PAGING)
def read_history(request: Request) -> Response:
    """Give a watch's entries, its kept versions, and the values that a value watch has seen."""
    history, limit, query = request.history(), page_limit(request), request.query
    entries, last = history.entries(query["after"], limit)
    path = ("api", "watches", request.parameters["id"], "history")
    past = PastSchema(
        entries=[FeedEntrySchema.of(entry.news, entry.id) for entry in entries],
        next=request.url_for(*path, limit=query["limit"], after=last) if last else None,
        versions=[VersionSchema(each.snapshot, each.at) for each in history.state.versions],
        values=[
            ValueSchema(point.at, None if point.value.number is None else str(point.value.number), str(point.value))
            for point in history.values()
        ],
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
    verdict = history.difference(query_number(request, "from"), query_number(request, "to"), strict=strict)
    entry = next(map(FeedEntrySchema.of, verdict.news), None)
    minor = [described_change(each) for each in verdict.changes if each.reason]
    return as_json({"entry": entry, "minor": minor, "ignored": verdict.ignored[:MAX_LINES]})
