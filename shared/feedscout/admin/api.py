"""The API's routes for watches and secrets. The OpenAPI description publishes each handler's name and docstring."""

from collections.abc import Mapping
from dataclasses import fields
from functools import cache
from http import HTTPStatus
from typing import Any

from werkzeug import Response

from feedscout.admin import api_channels
from feedscout.admin.api_bodies import (
    CheckSchema,
    DifferenceSchema,
    FeedbackSchema,
    FeedEntrySchema,
    HealthSchema,
    PastSchema,
    PinSchema,
    PreviewSchema,
    ProposalSchema,
    ProposalsSchema,
    RulesSchema,
    SecretSchema,
    SecretsSchema,
    SecretValueSchema,
    ValueSchema,
    VersionSchema,
)
from feedscout.admin.openapi import describe
from feedscout.admin.routing import Request, Routes, as_json
from feedscout.errors import DocumentError
from feedscout.model.watch import WatchRef, name_of
from feedscout.service.account import FeedChoice
from feedscout.service.feedback import checked_action, described_rule
from feedscout.service.status import STATUSES, described_change, statuses_of, summaries_of
from feedscout.text.strings import unknown

PAGE_SIZE, MAX_PAGE_SIZE = 50, 200
MAX_LINES = 1000
_PAGING = {"limit": f"From 1 to {MAX_PAGE_SIZE}; default: {PAGE_SIZE}.", "after": "As `next` gives it."}
_READ_ONLY = {field.name for field in fields(HealthSchema)}
_CUT_SHORT = "The search needs longer than a preview may take. A saved watch runs it to its end."
_WATCH = "/api/watches/<id>"

routes = Routes("token")


@routes.on(
    "GET",
    "/api/watches",
    gives="Watches",
    query=_PAGING | {"q": "Words of the title, id, address or tags.", "tag": "A tag.", "status": ", ".join(STATUSES)},
)
def list_watches(request: Request) -> Response:
    """List the watches, in the order of their ids."""
    query, backend, owner, limit = request.query, request.member.backend, request.member.user.name, _limit(request)
    if query["status"] not in ("", *STATUSES):
        raise DocumentError(("status", unknown("status", query["status"], list(STATUSES))))
    wanted = query["q"], query["tag"], (query["status"],) if query["status"] else ()
    ids = sorted(each.id for each in summaries_of(backend, owner) if each.matches(*wanted))
    rest = [watch_id for watch_id in ids if watch_id > query["after"]]
    same = {name: query[name] for name in ("q", "tag", "status", "limit")}
    return as_json(
        {
            "watches": statuses_of(backend, [WatchRef(owner, watch_id) for watch_id in rest[:limit]]),
            "total": len(ids),
            "next": request.url_for("api", "watches", **same, after=rest[limit - 1]) if len(rest) > limit else None,
        }
    )


@routes.on("POST", "/api/watches", takes="Document", gives="Watch", status=HTTPStatus.CREATED)
def create_watch(request: Request) -> Response:
    """Create a watch. Its first check follows within seconds."""
    watch_id = request.member.create(_settings(request))
    location = request.url_for("api", "watches", watch_id)
    return as_json(request.member.account.show(watch_id), HTTPStatus.CREATED, Location=location)


@routes.on("POST", "/api/watches/preview", takes="Document", gives=PreviewSchema)
def preview_watch(request: Request) -> Response:
    """Fetch a page, and give what a watch of it would publish. No watch is saved."""
    watch = request.member.parse(_settings(request))
    result = request.member.previews.run(watch)
    if found := result.file:
        url, ending = (found.choice.url, found.choice.reason) if found.choice else (None, found.ending or _CUT_SHORT)
        preview = PreviewSchema(error=None if url else ending, module="file", file_url=url, parent_url=found.parent)
    elif review := result.review:
        preview = PreviewSchema(
            title=review.title,
            module=review.verdict.chosen or name_of(watch.module),
            found=review.verdict.found,
            why_rendered=result.why_rendered,
            entries=tuple(map(FeedEntrySchema.of, review.verdict.news[:MAX_PAGE_SIZE])),
            watched=tuple(line[:1000] for line in review.verdict.watched[:MAX_LINES]),
            ignored=review.verdict.ignored[:MAX_LINES],
        )
    else:
        preview = PreviewSchema(error=result.error)
    return as_json(preview)


@routes.on("GET", _WATCH, gives="Watch")
def read_watch(request: Request) -> Response:
    """Give a watch's settings, health and minor changes."""
    return as_json(request.member.account.show(request.parameters["id"]))


@routes.on("PUT", _WATCH, takes="Document", gives="Watch")
def replace_watch(request: Request) -> Response:
    """Replace a watch's settings. Keys that are left out take their defaults."""
    request.member.change(request.watch.id, _settings(request))
    return read_watch(request)


@routes.on("PATCH", _WATCH, takes="Changes", gives="Watch")
def change_watch(request: Request) -> Response:
    """Change the keys that are given, each as a whole. Null gives a key its default."""
    request.member.patch(request.watch.id, _settings(request))
    return read_watch(request)


@routes.on("DELETE", _WATCH, status=HTTPStatus.NO_CONTENT)
def delete_watch(request: Request) -> Response:
    """Delete a watch, with its feed and history."""
    request.member.account.remove([request.watch.id])
    return Response(status=HTTPStatus.NO_CONTENT)


@routes.on("POST", f"{_WATCH}/pause", gives="Watch")
def pause_watch(request: Request) -> Response:
    """Stop checking a watch. Its feed stays."""
    request.member.account.set_paused([request.watch.id], True)
    return read_watch(request)


@routes.on("POST", f"{_WATCH}/resume", gives="Watch")
def resume_watch(request: Request) -> Response:
    """Check a paused watch again."""
    request.member.account.set_paused([request.watch.id], False)
    return read_watch(request)


@routes.on("POST", f"{_WATCH}/check", gives=CheckSchema)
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


@routes.on("POST", f"{_WATCH}/rotate", gives="Watch")
def rotate_feed(request: Request) -> Response:
    """Give the feed a new address. The old one stops working."""
    request.member.account.rotate(FeedChoice(request.watch.id))
    return read_watch(request)


@routes.on("POST", f"{_WATCH}/pin", takes=PinSchema, gives="Watch")
def pin_file(request: Request) -> Response:
    """Tell a file watch which address is its file now."""
    request.member.pin(request.watch.id, _text(request, "url"))
    return read_watch(request)


@routes.on("GET", f"{_WATCH}/history", gives=PastSchema, query=_PAGING)
def read_history(request: Request) -> Response:
    """Give a watch's entries, its kept versions, and the values that a value watch has seen."""
    history, limit, query = request.history(), _limit(request), request.query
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
    f"{_WATCH}/diff",
    gives=DifferenceSchema,
    query={"from": "A version's number.", "to": "A version's number.", "strict": "`true` makes every difference news."},
)
def read_difference(request: Request) -> Response:
    """Compare two kept versions."""
    history, strict = request.history(), request.query["strict"].lower() == "true"
    verdict = history.difference(_number(request, "from"), _number(request, "to"), strict=strict)
    entry = next(map(FeedEntrySchema.of, verdict.news), None)
    minor = [described_change(each) for each in verdict.changes if each.reason]
    return as_json({"entry": entry, "minor": minor, "ignored": verdict.ignored[:MAX_LINES]})


@routes.on("GET", f"{_WATCH}/rules", gives=RulesSchema)
def list_rules(request: Request) -> Response:
    """List a watch's rules."""
    return as_json({"rules": list(map(described_rule, request.feedback().rules()))})


@routes.on("POST", f"{_WATCH}/rules/preview", takes=FeedbackSchema, gives=ProposalsSchema)
def preview_rule(request: Request) -> Response:
    """Give the rule that a change would make, and what it would have done to the history. Nothing is saved."""
    proposals = request.feedback().propose(checked_action(_text(request, "action")), _text(request, "change"))
    return as_json({"proposals": [each.described for each in proposals]})


@routes.on("POST", f"{_WATCH}/rules", takes=FeedbackSchema, gives=ProposalSchema)
def add_rule(request: Request) -> Response:
    """Make a rule from a change: "Not news: ignore this part" or "Always tell me this". It is safe to repeat."""
    return as_json(request.feedback().add(checked_action(_text(request, "action")), _text(request, "change")).described)


@routes.on("DELETE", f"{_WATCH}/rules/<rule>", status=HTTPStatus.NO_CONTENT)
def delete_rule(request: Request) -> Response:
    """Remove a rule."""
    request.feedback().remove(request.parameters["rule"])
    return Response(status=HTTPStatus.NO_CONTENT)


@routes.on("GET", "/api/secrets", gives=SecretsSchema)
def list_secrets(request: Request) -> Response:
    """Name the secrets, and the watches that use each. No route gives a value."""
    secrets = [SecretSchema(*each) for each in request.member.account.secrets.users().items()]
    return as_json(SecretsSchema(secrets))


@routes.on("PUT", "/api/secrets/<name>", takes=SecretValueSchema, gives=SecretSchema)
def set_secret(request: Request) -> Response:
    """Save a secret, for watches to refer to."""
    name = request.parameters["name"]
    return as_json(SecretSchema(name, request.member.set_secret(name, _text(request, "value"))))


@routes.on("DELETE", "/api/secrets/<name>", status=HTTPStatus.NO_CONTENT)
def delete_secret(request: Request) -> Response:
    """Delete a secret that no watch uses."""
    request.member.account.secrets.remove(request.parameters["name"])
    return Response(status=HTTPStatus.NO_CONTENT)


@routes.on("GET", "/api/openapi.json", auth="anyone")
def read_description(request: Request) -> Response:
    return as_json(_description() | {"servers": [{"url": request.root or "/"}]})


@cache
def _description() -> dict[str, Any]:
    return describe(route for route in (*routes, *api_channels.routes) if route.handler is not read_description)


def _settings(request: Request) -> dict[str, Any]:
    """The watch document in the body, without the read-only keys, so that a watch that was read can be sent back."""
    body = request.document(without="minor")  # a busy page's minor changes alone may be over the limit
    if not isinstance(body, Mapping):
        raise DocumentError(("", "send one watch, as a JSON object"))
    return {key: value for key, value in body.items() if key not in _READ_ONLY}


def _text(request: Request, key: str) -> str:
    body = request.document()
    if not (isinstance(body, dict) and isinstance(text := body.get(key), str) and text):
        raise DocumentError((key, f'send {{"{key}": "..."}}'))
    return text


def _number(request: Request, name: str) -> int:
    text = request.query[name]
    if not (text.isascii() and text.isdecimal() and len(text) < 20):
        raise DocumentError((name, f"{name}: write a whole number"))
    return int(text)


def _limit(request: Request) -> int:
    limit = _number(request, "limit") if request.query["limit"] else PAGE_SIZE
    if not 1 <= limit <= MAX_PAGE_SIZE:
        raise DocumentError(("limit", f"limit: write a number from 1 to {MAX_PAGE_SIZE}"))
    return limit
