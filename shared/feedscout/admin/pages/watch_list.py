"""The page that lists the watches, its actions on several at once, and the address of a feed that mixes them."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from math import ceil
from typing import Any

from werkzeug import Response

from feedscout.admin.pages.explanations import cause_and_advice
from feedscout.admin.pages.inbox_place import to_inbox
from feedscout.admin.pages.outcomes import REPORTED, keep, take_report
from feedscout.admin.pages.rendering import page
from feedscout.admin.pages.widgets import split_tags
from feedscout.admin.routing import Fields, Request, Routes
from feedscout.errors import InputError, MissingError
from feedscout.feeds.formats import web_page_of
from feedscout.model.records import fingerprint
from feedscout.service.account import FeedChoice
from feedscout.service.bulk import MAX_SELECTED, BulkReport, Selection
from feedscout.service.summaries import WatchSummary, known_tag, summaries_of, tag_counts
from feedscout.text.strings import search_spelling

PAGE_SIZE = 50
LIST_QUERY = ("q", "tag", "view", "order", "page")


def _age(watch: WatchSummary) -> float:
    return -watch.last_change.timestamp() if watch.last_change else 0


_VIEWS: dict[str, Callable[[WatchSummary], bool]] = {
    "": lambda _: True,
    "trouble": lambda each: each.needs_attention,
    "paused": lambda each: each.status == "paused",
}
_ORDERS: dict[str, Callable[[WatchSummary], Any]] = {
    "": lambda each: (not each.needs_attention, _age(each)),
    "changed": _age,
    "name": lambda each: search_spelling(each.name),
}

_NOTICES = {
    "nothing": "Tick some watches first.",
    "mixed-feed-rotated": "The feed has a new address, and the old one no longer works.",
    "mixed-feed-gone": "That feed no longer exists.",
}

routes = Routes("session", _NOTICES)


@routes.on("GET", "/watches")
def show_list(request: Request) -> Response:
    member = request.member
    everything = summaries_of(member.backend, member.user.name)
    report, failing_channels = take_report(request), member.account.channels.failing()
    if not everything:
        return page(request, "welcome.html", report=report, failing_channels=failing_channels)
    tags, place = tag_counts(everything), _place(request.query)
    place["tag"] = known_tag(place["tag"], tags)
    found = _found(everything, place)
    pages = ceil(len(found) / PAGE_SIZE) or 1
    is_number = place["page"].isascii() and place["page"].isdecimal() and len(place["page"]) < 7
    number = min(max(int(place["page"]), 1), pages) if is_number else 1
    return page(
        request,
        "list.html",
        watches=found[(number - 1) * PAGE_SIZE : number * PAGE_SIZE],
        found=len(found),
        tick=request.query["tick"] if request.query["tick"] in ("page", "matches") else "",
        selectable=[each.id for each in found[:MAX_SELECTED]],
        counts={view: sum(map(is_in_view, everything)) for view, is_in_view in _VIEWS.items()},
        tags=tags,
        number=number,
        pages=pages,
        place=place,
        here=lambda **changes: request.url_for("watches", **place | {"page": None} | changes),
        feed_url=_feed_url(request, place["tag"]),
        web_page_of=web_page_of,
        failing_channels=failing_channels,
        report=report,
        now=member.backend.now(),
        explained=cause_and_advice,
    )


@routes.on("POST", "/bulk")
def bulk_action(request: Request) -> Response:
    form, place = request.fields, _place(request.fields)
    ids = list(dict.fromkeys(word for name in ("id", "ids") for value in form.getlist(name) for word in value.split()))
    if not ids:
        return request.redirect("watches", **place, done="nothing")
    if form["action"] == "ask":  # only "all matches" ticks more than a page, and those would not fit in an address
        unticked = " ".join(each for each in form["shown"].split()[:PAGE_SIZE] if each not in ids)
        chosen = {"id": " ".join(ids)} if len(ids) <= PAGE_SIZE else {"all": "matches", "but": unticked}
        return request.redirect("delete", **place, **chosen)
    try:
        report = _act(Selection(request.member, ids), form)
    except InputError as error:
        report = BulkReport((f"Nothing was changed: {error}.",), is_complete=False)
    keep(request, report)
    if form["back"] == "inbox":
        return to_inbox(request, done=REPORTED)
    return request.redirect("watches", **place, done=REPORTED)


def _act(selection: Selection, form: Fields) -> BulkReport:
    match action := form["action"]:
        case "checked":
            return selection.check()
        case "paused" | "resumed":
            return selection.set_paused(action == "paused")
        case "deleted":
            return selection.delete()
        case "tagged" | "untagged":
            tags = split_tags(form["name"], tag_counts(selection.everything))
            return selection.tag(tags, is_wanted=action == "tagged")
    raise InputError("choose what to do with the watches")


@routes.on("GET", "/delete")
def ask_to_delete(request: Request) -> Response:
    """The form names each watch, so one that comes to match later is not deleted unseen."""
    query, place = request.query, _place(request.query)
    selection = Selection(request.member, " ".join(query.getlist("id")).split())
    watches = _found(selection.everything, place)[:MAX_SELECTED] if query["all"] else selection.watches
    unticked = set(query["but"].split())
    return page(request, "delete.html", watches=[each for each in watches if each.id not in unticked], place=place)


@routes.on("GET", "/rotate")
def ask_to_rotate(request: Request) -> Response:
    tag = request.query["tag"]
    if (feed_url := _feed_url(request, tag)) is None:
        return request.redirect("watches", done="mixed-feed-gone")
    return page(request, "rotate_mixed_feed.html", tag=tag, was=fingerprint(feed_url))


@routes.on("POST", "/rotate")
def rotate_collection(request: Request) -> Response:
    """`was` names the address that is to end, so a form that comes twice does not end the new one too."""
    tag = request.fields["tag"]
    if (feed_url := _feed_url(request, tag)) is None:
        return request.redirect("watches", done="mixed-feed-gone")
    if request.fields["was"] in ("", fingerprint(feed_url)):
        request.member.account.rotate(FeedChoice(tag=tag or None))
    return request.redirect("watches", tag=tag, done="mixed-feed-rotated")


def _place(fields: Fields) -> dict[str, str]:
    place = {name: fields[name] for name in LIST_QUERY}
    return place | {name: "" for name, known in (("view", _VIEWS), ("order", _ORDERS)) if place[name] not in known}


def _found(everything: Sequence[WatchSummary], place: dict[str, str]) -> list[WatchSummary]:
    in_view = filter(_VIEWS[place["view"]], everything)
    return sorted((each for each in in_view if each.matches(place["q"], place["tag"], ())), key=_ORDERS[place["order"]])


def _feed_url(request: Request, tag: str) -> str | None:
    if len(tag) <= 60 and tag.isprintable():
        with suppress(MissingError):
            return request.member.account.feed_url(FeedChoice(tag=tag or None))
    return None
