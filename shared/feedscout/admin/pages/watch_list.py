"""The page that lists the watches, and its actions on several at once."""

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import ceil
from typing import Any

from werkzeug import Response

from feedscout.admin.pages.explanations import cause_and_advice
from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Request, Routes
from feedscout.errors import InputError, MissingError
from feedscout.service.account import FeedChoice
from feedscout.service.summaries import WatchSummary, summaries_of

PAGE_SIZE = 50
_TROUBLE = ("broken", "invalid", "failing")
_VIEWS = {"": (), "trouble": _TROUBLE, "paused": ("paused",)}
_ORDERS: dict[str, Callable[[WatchSummary], Any]] = {
    "": lambda each: (each.status not in _TROUBLE, -each.last_change.timestamp() if each.last_change else 0),
    "name": lambda each: each.name.casefold(),
}
_LIST_QUERY = ("q", "tag", "view", "order", "page")

_NOTICES = {
    "paused": "Paused {}.",
    "resumed": "Resumed {}.",
    "deleted": "Deleted {}.",
    "tagged": "Changed the tags of {}.",
    "checked": "Checked {}.",
    "nothing": "Tick some watches first.",
}

routes = Routes("session", _NOTICES)


@routes.on("GET", "/watches")
def show_list(request: Request) -> Response:
    query, member = request.query, request.member
    everything = summaries_of(member.backend, member.user.name)
    found = [each for each in everything if each.matches(query["q"], query["tag"], _VIEWS.get(query["view"], ()))]
    found.sort(key=_ORDERS.get(query["order"], _ORDERS[""]))
    pages = ceil(len(found) / PAGE_SIZE) or 1
    number = int(query["page"]) if query["page"] in map(str, range(1, pages + 1)) else 1
    spellings = {tag.casefold(): tag for each in everything for tag in each.tags}
    feed_url = None
    with suppress(MissingError):
        feed_url = member.account.feed_url(FeedChoice(tag=spellings.get(query["tag"].casefold())))
    place = {name: query[name] for name in _LIST_QUERY}
    return page(
        request,
        "list.html",
        watches=found[(number - 1) * PAGE_SIZE : number * PAGE_SIZE],
        found=len(found),
        counts={view: sum(each.matches("", "", statuses) for each in everything) for view, statuses in _VIEWS.items()},
        tags=sorted(Counter(spellings[tag.casefold()] for each in everything for tag in each.tags).items()),
        number=number,
        pages=pages,
        place=place,
        here=lambda **changes: request.url_for("watches", **place | {"page": None} | changes),
        feed_url=feed_url,
        failing_channels=member.account.channels.failing(),
        now=member.backend.now(),
        explained=cause_and_advice,
    )


@routes.on("POST", "/bulk")
def bulk_action(request: Request) -> Response:
    form, member = request.fields, request.member
    ids, action = list(dict.fromkeys(form.getlist("id")))[:PAGE_SIZE], form["action"]
    place = {name: form[name] for name in _LIST_QUERY}
    if not ids:
        return request.redirect("watches", **place, done="nothing")
    if action == "ask":
        names = [member.account.status(watch_id) for watch_id in ids]
        return page(request, "delete.html", watches=names, place=place)
    actions: dict[str, Callable[[list[str]], object]] = {
        "checked": member.check,
        "paused": partial(member.account.set_paused, paused=True),
        "resumed": partial(member.account.set_paused, paused=False),
        "deleted": member.account.remove,
        "tagged": partial(member.tag, tag=form["name"], is_wanted=True),
        "untagged": partial(member.tag, tag=form["name"], is_wanted=False),
    }
    if action not in actions:
        raise InputError("choose what to do with the watches")
    actions[action](ids)
    return request.redirect("watches", **place, done=action.removeprefix("un"), n=len(ids))


@routes.on("POST", "/rotate")
def rotate_collection(request: Request) -> Response:
    tag = request.fields["tag"][:60]
    request.member.account.rotate(FeedChoice(tag=tag or None))
    return request.redirect("watches", tag=tag, done="rotated")
