"""The pages of one watch: its feed, health, history and rules, the chart of its values, and two versions compared."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Literal

from werkzeug import Response

from feedscout.admin.pages.explanations import cause_and_advice, timing_of
from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Request, Routes
from feedscout.errors import CheckError, InputError, MissingError
from feedscout.model.change_log import PartChange
from feedscout.model.channel import without_a_channel
from feedscout.model.news import STATUS
from feedscout.model.rules import Rule
from feedscout.service.account import FeedChoice
from feedscout.service.checks import Checked
from feedscout.service.feedback import rule_from
from feedscout.service.history import WatchHistory
from feedscout.values.value import Point

PAGE_SIZE = 20
_PLOT_WIDTH, _PLOT_HEIGHT, _PLOT_MARGIN = 1000, 200, 8

_NOTICES = {
    "changed": "Checked just now, and there is something new.",
    "minor": "Checked just now. There are only minor changes, which make no entry.",
    "unchanged": "Checked just now. Nothing has changed.",
    "reused": "The page was fetched only moments ago, so that copy was used. Nothing has changed.",
    "held": "Not checked, because the site has asked for a pause. The check will be made up for.",
    "running": "The check has begun.",
    "rotated": "The feed has a new address, and the old one no longer works.",
    "pinned": "Pinned. The file is being fetched.",
}

routes = Routes("session", _NOTICES)


@routes.on("GET", "/watches/<id>")
def show_watch(request: Request) -> Response:
    member, after = request.member, request.query["after"]
    status = member.account.status(request.parameters["id"])
    if status["url"] is None:
        return page(request, "not_started.html", watch=status)
    history, now = request.history(), member.backend.now()
    state, values = history.state, history.values()
    entries, older = history.entries(after, PAGE_SIZE)
    is_first_search = status["status"] == "new" and state.watch.source.is_file
    rules = list(map(Rule.of, state.watch.rules))
    channels = member.account.channels.all()
    return page(
        request,
        "watch.html",
        watch=status,
        state=state,
        problem=cause_and_advice(state.last_error) if state.last_error else None,
        timing=timing_of(state.watch, now, state.disabled_before),
        entries=entries,
        older=older,
        told={each.entry.id: each.changes for each in history.logged(entries)},
        minor=_by_part(history.change_log.minor, rules),
        rules=rules,
        teaching=partial(_teaching, rules),
        channels=[channel for channel in channels if channel.hears(state.watch)],
        removed_channels=without_a_channel(state.watch.named_channels, channels),
        editions=history.editions(),
        values=values,
        plot=_plot_of(values, now),
        is_busy=is_first_search or status.get("crawl") == "running" or _is_check_running(request, history),
    )


def _by_part(minor: Sequence[PartChange], rules: Sequence[Rule]) -> list[list[PartChange]]:
    """Groups the changes of each part, so that one which keeps changing does not bury the others."""
    groups: dict[object, list[PartChange]] = {}
    for change in minor:
        groups.setdefault(rule_from(change, rules) or change.id, []).append(change)
    return list(groups.values())


def _teaching(rules: Sequence[Rule], changes: Sequence[PartChange]) -> Literal["offered", "done"] | None:
    """Whether these changes give a rule that the watch lacks, or only ones that it has. None if they give none."""
    given = {rule for change in changes if (rule := rule_from(change, rules))}
    return "offered" if given - {*rules} else "done" if given else None


@routes.on("GET", "/watches/<id>/compare")
def compare_versions(request: Request) -> Response:
    history, query = request.history(), request.query
    versions = {str(each.snapshot): each.snapshot for each in history.state.versions}
    newest = list(versions)[:2]
    old, new = query["from"] or "".join(newest[1:]), query["to"] or "".join(newest[:1])
    if not versions.keys() >= {old, new}:
        raise MissingError("that version is not kept")
    verdict = error = None
    try:
        verdict = history.difference(versions[old], versions[new], strict=bool(query["strict"]))
    except CheckError as failure:
        error = str(failure)
    chosen = {"from": versions[old], "to": versions[new], "strict": bool(query["strict"])}
    state = history.state
    compares_pixels = bool(state.watch.source.render and state.watch.source.render.compares_pixels)
    return page(
        request,
        "compare.html",
        state=state,
        chosen=chosen,
        verdict=verdict,
        error=error,
        compares_pixels=compares_pixels,
    )


@routes.on("POST", "/watches/<id>")
def watch_action(request: Request) -> Response:
    member, watch_id, form = request.member, request.watch.id, request.fields
    done, number = form["action"], None
    if form["pin"]:
        member.pin(watch_id, form["pin"])
        done = "pinned"
    if done in ("paused", "resumed"):
        member.account.set_paused([watch_id], done == "paused")
    elif done == "rotated":
        member.account.rotate(FeedChoice(watch_id))
    elif done in ("check", "pinned"):
        (checked,) = member.check([watch_id])
        done, number = _notice_for(checked) if done == "check" else done, checked.running
    else:
        raise InputError("choose what to do with the watch")
    return request.redirect("watches", watch_id, done=done, check=number)


def _notice_for(checked: Checked) -> str:
    """Names the notice to show after a check. A failure gets none, since the page explains it."""
    if checked.running or checked.is_held:
        return "held" if checked.is_held else "running"
    if any(STATUS not in news.categories for news in checked.news):
        return "changed"
    if checked.found_minor:
        return "minor"
    return "" if checked.error else "reused" if checked.note else "unchanged"


def _is_check_running(request: Request, history: WatchHistory) -> bool:
    with suppress(ValueError):
        return not history.state.is_past(int(request.query["check"]))
    return False


@dataclass(frozen=True)
class Plot:
    """A value's history as the coordinates of a step chart."""

    path: str
    dots: list[tuple[float, float, Point]]
    low: Point
    high: Point
    start: datetime


def _plot_of(points: Sequence[Point], now: datetime) -> Plot | None:
    """Draws each value until the next. The line breaks where there was none, or only one in another currency."""
    latest = next((point.value for point in reversed(points) if point.value.number is not None), None)
    if latest is None:
        return None
    numbers = {
        index: point.value.number
        for index, point in enumerate(points)
        if point.value.number is not None and point.value.is_comparable(latest)
    }
    low, high = min(numbers, key=numbers.__getitem__), max(numbers, key=numbers.__getitem__)
    start, spread = points[0].at, numbers[high] - numbers[low]
    seconds = max((max(now, points[-1].at) - start).total_seconds(), 1)
    xs = [
        round(_PLOT_MARGIN + (point.at - start).total_seconds() / seconds * (_PLOT_WIDTH - 2 * _PLOT_MARGIN), 1)
        for point in points
    ]
    path, dots = "", []
    for index, number in numbers.items():
        share = float((number - numbers[low]) / spread) if spread else 0.5
        y = round(_PLOT_HEIGHT - _PLOT_MARGIN - share * (_PLOT_HEIGHT - 2 * _PLOT_MARGIN), 1)
        path += f"V{y}" if index - 1 in numbers else f"M{xs[index]} {y}"
        path += f"H{xs[index + 1] if index + 1 < len(xs) else _PLOT_WIDTH}"
        dots.append((xs[index], y, points[index]))
    return Plot(path, dots, points[low], points[high], start)
