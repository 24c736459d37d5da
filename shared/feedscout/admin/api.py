"""The API. Each handler's docstring is its summary in the description."""

from collections.abc import Mapping
from dataclasses import fields
from http import HTTPStatus
from typing import Any

from feedscout.admin import shapes
from feedscout.admin.routing import Call, Reply, Routes, as_json
from feedscout.admin.shapes import FeedEntry, plain
from feedscout.errors import DocumentError
from feedscout.model.watch import WatchRef, name_of
from feedscout.service.account import FeedChoice
from feedscout.service.history import History
from feedscout.service.status import STATUSES, overview, statuses_of
from feedscout.service.user_previews import Trials
from feedscout.text.strings import unknown

PAGE, LONGEST_PAGE = 50, 200
MOST_LINES = 1000
_PAGING = {"limit": f"From 1 to {LONGEST_PAGE}; default: {PAGE}.", "after": "As `next` gives it."}
_READ_ONLY = {field.name for field in fields(shapes.Health)}
_CUT_SHORT = "The search needs longer than a preview may take. A saved watch runs it to its end."
_ONE = "/api/watches/<id>"

routes = Routes("token")


@routes.on(
    "GET",
    "/api/watches",
    gives="Watches",
    query=_PAGING | {"q": "Words of the title, id, address or tags.", "tag": "A tag.", "status": ", ".join(STATUSES)},
)
def list_watches(call: Call) -> Reply:
    """List the watches, in the order of their ids."""
    query, backend, owner, limit = call.request.query, call.member.backend, call.member.user.name, _limit(call)
    if query["status"] not in ("", *STATUSES):
        raise DocumentError(("status", unknown("status", query["status"], list(STATUSES))))
    wanted = query["q"], query["tag"], (query["status"],) if query["status"] else ()
    ids = sorted(each.id for each in overview(backend, owner) if each.matches(*wanted))
    rest = [watch_id for watch_id in ids if watch_id > query["after"]]
    same = {name: query[name] for name in ("q", "tag", "status", "limit")}
    return as_json(
        {
            "watches": statuses_of(backend, [WatchRef(owner, watch_id) for watch_id in rest[:limit]]),
            "total": len(ids),
            "next": call.url("api", "watches", **same, after=rest[limit - 1]) if len(rest) > limit else None,
        }
    )


@routes.on("POST", "/api/watches", takes="Document", gives="Watch", status=HTTPStatus.CREATED)
def create_watch(call: Call) -> Reply:
    """Create a watch. Its first check follows within seconds."""
    watch_id = call.member.create(_settings(call))
    location = call.url("api", "watches", watch_id)
    return as_json(call.member.account.show(watch_id), HTTPStatus.CREATED, Location=location)


@routes.on("POST", "/api/watches/preview", takes="Document", gives=shapes.Preview)
def preview_watch(call: Call) -> Reply:
    """Fetch a page, and give what a watch of it would publish. No watch is saved."""
    watch = call.member.parse(_settings(call))
    trial = Trials(call.member).run(watch)
    if found := trial.file:
        url, ending = (found.choice.url, found.choice.reason) if found.choice else (None, found.ending or _CUT_SHORT)
        preview = shapes.Preview(error=None if url else ending, module="file", file_url=url, parent_url=found.parent)
    elif review := trial.review:
        preview = shapes.Preview(
            title=review.title,
            module=review.verdict.chosen or name_of(watch.module),
            found=review.verdict.found,
            entries=tuple(map(FeedEntry.of, review.verdict.news[:LONGEST_PAGE])),
            watched=tuple(line[:1000] for line in review.verdict.watched[:MOST_LINES]),
            ignored=review.verdict.ignored[:MOST_LINES],
        )
    else:
        preview = shapes.Preview(error=trial.error)
    return as_json(plain(preview))


@routes.on("GET", _ONE, gives="Watch")
def read_watch(call: Call) -> Reply:
    """Give a watch's settings and health."""
    return as_json(call.member.account.show(call.parameters["id"]))


@routes.on("PUT", _ONE, takes="Document", gives="Watch")
def replace_watch(call: Call) -> Reply:
    """Replace a watch's settings. Keys that are left out take their defaults."""
    call.member.change(call.id, _settings(call))
    return read_watch(call)


@routes.on("PATCH", _ONE, takes="Changes", gives="Watch")
def change_watch(call: Call) -> Reply:
    """Change the keys that are given, each as a whole. Null gives a key its default."""
    call.member.patch(call.id, _settings(call))
    return read_watch(call)


@routes.on("DELETE", _ONE, status=HTTPStatus.NO_CONTENT)
def delete_watch(call: Call) -> Reply:
    """Delete a watch, with its feed and history."""
    call.member.account.remove([call.id])
    return Reply(status=HTTPStatus.NO_CONTENT)


@routes.on("POST", f"{_ONE}/pause", gives="Watch")
def pause_watch(call: Call) -> Reply:
    """Stop checking a watch. Its feed stays."""
    call.member.account.set_paused([call.id], True)
    return read_watch(call)


@routes.on("POST", f"{_ONE}/resume", gives="Watch")
def resume_watch(call: Call) -> Reply:
    """Check a paused watch again."""
    call.member.account.set_paused([call.id], False)
    return read_watch(call)


@routes.on("POST", f"{_ONE}/check", gives=shapes.Check)
def check_watch(call: Call) -> Reply:
    """Check now, within the minimum period and the site's Retry-After. A page's feed is written before the reply."""
    (checked,) = call.member.check([call.id])
    outcome: Any = "running" if checked.running else "held" if checked.is_held else "checked"
    entries = list(map(FeedEntry.of, checked.news[:LONGEST_PAGE]))
    check = shapes.Check(
        outcome="failed" if checked.error else outcome, error=checked.error, note=checked.note, entries=entries
    )
    return as_json(plain(check))


@routes.on("POST", f"{_ONE}/rotate", gives="Watch")
def rotate_feed(call: Call) -> Reply:
    """Give the feed a new address. The old one stops working."""
    call.member.account.rotate(FeedChoice(call.id))
    return read_watch(call)


@routes.on("POST", f"{_ONE}/pin", takes=shapes.Pin, gives="Watch")
def pin_file(call: Call) -> Reply:
    """Tell a file watch which address is its file now."""
    call.member.pin(call.id, _text(call, "url"))
    return read_watch(call)


@routes.on("GET", f"{_ONE}/history", gives=shapes.Past, query=_PAGING)
def read_history(call: Call) -> Reply:
    """Give a watch's entries, its kept versions, and the values that a value watch has seen."""
    history, limit, query = _history(call), _limit(call), call.request.query
    rest = tuple(key for key in history.state.entries if not query["after"] or key < query["after"])
    path = ("api", "watches", call.parameters["id"], "history")
    past = shapes.Past(
        entries=[FeedEntry.of(entry.news, entry.id) for entry in history.entries(rest[:limit])],
        next=call.url(*path, limit=query["limit"], after=rest[limit - 1]) if len(rest) > limit else None,
        versions=[shapes.Version(each.snapshot, each.at) for each in history.state.versions],
        values=[
            shapes.Value(point.at, None if point.value.number is None else str(point.value.number), str(point.value))
            for point in history.values()
        ],
    )
    return as_json(plain(past))


@routes.on(
    "GET",
    f"{_ONE}/diff",
    gives=shapes.Difference,
    query={"from": "A version's number.", "to": "A version's number.", "strict": "`true` ignores no noise."},
)
def read_difference(call: Call) -> Reply:
    """Compare two kept versions."""
    history, strict = _history(call), call.request.query["strict"].lower() == "true"
    verdict = history.difference(_number(call, "from"), _number(call, "to"), strict=strict)
    entry = next(map(FeedEntry.of, verdict.news), None)
    return as_json(plain(shapes.Difference(entry=entry, ignored=verdict.ignored[:MOST_LINES])))


@routes.on("GET", "/api/secrets", gives=shapes.Secrets)
def list_secrets(call: Call) -> Reply:
    """Name the secrets, and the watches that use each. No route gives a value."""
    return as_json(
        plain(shapes.Secrets([shapes.Secret(*each) for each in call.member.account.secrets.users().items()]))
    )


@routes.on("PUT", "/api/secrets/<name>", takes=shapes.SecretValue, gives=shapes.Secret)
def set_secret(call: Call) -> Reply:
    """Save a secret, for watches to refer to."""
    name = call.parameters["name"]
    return as_json(plain(shapes.Secret(name, call.member.set_secret(name, _text(call, "value")))))


@routes.on("DELETE", "/api/secrets/<name>", status=HTTPStatus.NO_CONTENT)
def delete_secret(call: Call) -> Reply:
    """Delete a secret that no watch uses."""
    call.member.account.secrets.remove(call.parameters["name"])
    return Reply(status=HTTPStatus.NO_CONTENT)


def _settings(call: Call) -> dict[str, Any]:
    """A watch that was read may be sent back as it is."""
    body = call.request.json()
    if not isinstance(body, Mapping):
        raise DocumentError(("", "send one watch, as a JSON object"))
    return {key: value for key, value in body.items() if key not in _READ_ONLY}


def _text(call: Call, key: str) -> str:
    body = call.request.json()
    if not (isinstance(body, dict) and isinstance(text := body.get(key), str) and text):
        raise DocumentError((key, f'send {{"{key}": "..."}}'))
    return text


def _number(call: Call, name: str) -> int:
    text = call.request.query[name]
    if not (text.isascii() and text.isdecimal() and len(text) < 20):
        raise DocumentError((name, f"{name}: write a whole number"))
    return int(text)


def _limit(call: Call) -> int:
    limit = _number(call, "limit") if call.request.query["limit"] else PAGE
    if not 1 <= limit <= LONGEST_PAGE:
        raise DocumentError(("limit", f"limit: write a number from 1 to {LONGEST_PAGE}"))
    return limit


def _history(call: Call) -> History:
    return History.of(call.member.backend, call.member.account.ref(call.parameters["id"]))
