"""The page that proposes a rule from a change, the forms that save and remove rules, and a value's thresholds."""

import re
from collections.abc import Mapping
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from werkzeug import Response

from feedscout.admin.pages.inbox_place import inbox_url, to_inbox, view_in
from feedscout.admin.pages.rendering import page
from feedscout.admin.pages.widgets import options_of
from feedscout.admin.routing import Fields, Request, Routes
from feedscout.errors import InputError, MissingError
from feedscout.modules.value import Value
from feedscout.service.feedback import checked_action
from feedscout.service.thresholds import THRESHOLDS, other_options, set_thresholds, suits_auto, thresholds_of

_NOTICES = {
    "taught": "The rule is saved, and applies from the next check.",
    "rule-removed": "The rule is removed.",
    "thresholds-saved": "That is saved, and applies from the next check.",
}
_INBOX = "inbox"

routes = Routes("session", _NOTICES)


@routes.on("GET", "/watches/<id>/rules/new")
def show_proposals(request: Request) -> Response:
    feedback, action = request.feedback(), checked_action(request.query["action"])
    proposals = feedback.propose(action, request.query["change"])
    return page(request, "rule.html", action=action, proposals=proposals, **_origin(request, request.query))


@routes.on("POST", "/watches/<id>/rules")
def change_rules(request: Request) -> Response:
    feedback, form = request.feedback(), request.fields
    if form["action"] == "remove":
        with suppress(MissingError):  # a first click, or another tab, has removed it
            feedback.remove(form["rule"])
        return _back(request, "rule-removed")
    feedback.add(checked_action(form["action"]), form["change"])
    return _back(request, "taught")


@routes.on("GET", "/watches/<id>/thresholds")
def show_thresholds(request: Request) -> Response:
    state = request.history().state
    return _thresholds_page(request, request.query, thresholds_of(state), or_auto=suits_auto(state))


@routes.on("POST", "/watches/<id>/thresholds")
def save_thresholds(request: Request) -> Response:
    typed, state = {key: request.fields[key].strip() for key in THRESHOLDS}, request.history().state
    thresholds_of(state)  # refuses a watch that no longer follows a value
    or_auto = bool(request.fields["or_auto"])
    try:
        set_thresholds(request.member, state.watch.id, typed, or_auto=or_auto)
    except InputError as error:
        return _thresholds_page(request, request.fields, typed, str(error), or_auto=or_auto)
    return _back(request, "thresholds-saved")


def _thresholds_page(
    request: Request, fields: Fields, values: Mapping[str, object], error: str = "", *, or_auto: bool
) -> Response:
    widgets = {each.key: each for each in options_of(Value)}
    for key in THRESHOLDS:
        error = re.sub(rf"^.*\b{key}: ", f"{widgets[key].label}: ", error, flags=re.M)
    status = HTTPStatus.UNPROCESSABLE_ENTITY if error else HTTPStatus.OK
    controls = [(widgets[key], widgets[key].text(values[key])) for key in THRESHOLDS]
    dropped = [widgets[key].label for key in other_options(request.history().state)]
    form: dict[str, Any] = {"settings": controls, "error": error, "or_auto": or_auto, "dropped": dropped}
    return page(request, "thresholds.html", status, **form, **_origin(request, fields))


def _origin(request: Request, fields: Fields) -> dict[str, Any]:
    """The watch, the address that the user came from, and the fields that lead back there."""
    is_inbox = fields["back"] == _INBOX
    return {
        "state": request.history().state,
        "origin": inbox_url(request, fields) if is_inbox else request.url_for("watches", request.watch.id),
        "back": view_in(fields) | {"back": _INBOX, "at": fields["at"]} if is_inbox else {},
    }


def _back(request: Request, done: str) -> Response:
    if request.fields["back"] == _INBOX:
        return to_inbox(request, done=done)
    return request.redirect("watches", request.watch.id, done=done)
