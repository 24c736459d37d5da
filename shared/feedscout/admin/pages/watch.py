"""One watch: its feed, health and history."""

from contextlib import suppress

from feedscout.admin.pages.advice import cause_and_advice
from feedscout.admin.pages.plot import plot_of
from feedscout.admin.pages.rendering import page
from feedscout.admin.pages.timing import timing_of
from feedscout.admin.routing import Call, Reply, Routes
from feedscout.errors import CheckError, InputError, MissingError
from feedscout.model.news import STATUS
from feedscout.service.account import FeedChoice
from feedscout.service.checks import Checked
from feedscout.service.history import History

PAGE = 20

routes = Routes("session")


@routes.on("GET", "/watches/<id>")
def show_watch(call: Call) -> Reply:
    member, after = call.member, call.request.query["after"]
    status = member.account.show(call.parameters["id"])
    if status["url"] is None:
        return page(call, "unborn.html", watch=status)
    history, now = _history(call), member.backend.now()
    state, values = history.state, history.values()
    rest = tuple(key for key in state.entries if not after or key < after)
    is_first_search = status["status"] == "new" and state.watch.source.is_file
    return page(
        call,
        "watch.html",
        watch=status,
        state=state,
        problem=cause_and_advice(state.last_error) if state.last_error else None,
        timing=timing_of(state.watch, now, state.disabled_before),
        entries=history.entries(rest[:PAGE]),
        older=rest[PAGE - 1] if len(rest) > PAGE else None,
        editions=history.editions(),
        values=values,
        plot=plot_of(values, now),
        is_busy=is_first_search or status.get("crawl") == "running" or _is_awaited(call, history),
    )


@routes.on("GET", "/watches/<id>/compare")
def compare_versions(call: Call) -> Reply:
    history, query = _history(call), call.request.query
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
    return page(call, "compare.html", state=history.state, chosen=chosen, verdict=verdict, error=error)


@routes.on("POST", "/watches/<id>")
def act(call: Call) -> Reply:
    member, watch_id, form = call.member, call.id, call.request.form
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
        done, number = _outcome(checked) if done == "check" else done, checked.running
    else:
        raise InputError("choose what to do with the watch")
    return call.redirect("watches", watch_id, done=done, check=number)


def _outcome(checked: Checked) -> str:
    """A failure gets no word, since the page explains it."""
    if checked.running or checked.is_held:
        return "held" if checked.is_held else "running"
    if any(STATUS not in news.categories for news in checked.news):
        return "changed"
    return "" if checked.error else "reused" if checked.note else "unchanged"


def _is_awaited(call: Call, history: History) -> bool:
    with suppress(ValueError):
        return not history.state.is_past(int(call.request.query["check"]))
    return False


def _history(call: Call) -> History:
    return History.of(call.member.backend, call.member.account.ref(call.parameters["id"]))
