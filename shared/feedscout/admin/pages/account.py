"""The page of a user's own account: their API tokens, sessions and time zone."""

import secrets
from http import HTTPStatus

from werkzeug import Response

from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Request, Routes
from feedscout.errors import InputError
from feedscout.service.access import MAX_LABEL, SESSION_LIFE, Access
from feedscout.service.own_keys import MAX_TOKENS, OwnKeys
from feedscout.text.time_zones import zone_names

routes = Routes(
    "session",
    {
        "key-revoked": "Revoked. Any session that it opened has ended too.",
        "session-ended": "That session has ended.",
        "sessions-ended": "You are signed out everywhere else.",
        "zone-saved": "Times are now shown in that zone.",
    },
)


@routes.on("GET", "/account")
def show_account(request: Request) -> Response:
    return _account_page(request)


@routes.on("POST", "/account/tokens")
def make_token(request: Request) -> Response:
    ticket = request.fields["ticket"][:64] or _new_ticket()
    try:
        _keys(request).make_token(ticket, request.fields["label"])
    except InputError as error:
        return _account_page(request, label=str(error))
    return request.redirect("account", made=ticket)


@routes.on("POST", "/account/revoke")
def revoke(request: Request) -> Response:
    return _end(request, "key-revoked")


@routes.on("POST", "/account/sessions/end")
def end_session(request: Request) -> Response:
    return _end(request, "session-ended")


@routes.on("POST", "/account/sessions/end-others")
def end_other_sessions(request: Request) -> Response:
    _keys(request).end_other_sessions()
    return request.redirect("account", done="sessions-ended")


@routes.on("POST", "/account/time-zone")
def set_zone(request: Request) -> Response:
    """With `detected`, a script tells the browser's zone, which never replaces one that is set."""
    access, is_detected = Access(request.platform.backend), bool(request.fields["detected"])
    try:
        access.set_zone(request.member.user.name, request.fields["timezone"][:80], only_if_unset=is_detected)
    except InputError as error:
        return _account_page(request, timezone=str(error))
    return Response(status=HTTPStatus.NO_CONTENT) if is_detected else request.redirect("account", done="zone-saved")


def _end(request: Request, notice: str) -> Response:
    _keys(request).revoke(request.fields["id"])
    if not Access(request.platform.backend).verify(request.session_key, "session"):
        return request.redirect("sign-in", done="signed-out")
    return request.redirect("account", done=notice)


def _account_page(request: Request, **errors: str) -> Response:
    """`errors` has a message for each field that was refused."""
    keys, ticket = _keys(request), request.query["made"]
    made, token = keys.take_token(ticket) if ticket and request.method == "GET" else (None, None)
    return page(
        request,
        "account.html",
        HTTPStatus.UNPROCESSABLE_ENTITY if errors else HTTPStatus.OK,
        grants=keys.all(),
        this_session=request.grant,
        made=made,
        token=token,
        ticket=_new_ticket(),
        errors=errors,
        typed=request.fields,
        zones=[name for name in zone_names() if name == "UTC" or ("/" in name and not name.startswith("Etc/"))],
        now=request.platform.backend.now(),
        max_tokens=MAX_TOKENS,
        max_label=MAX_LABEL,
        session_days=SESSION_LIFE.days,
    )


def _keys(request: Request) -> OwnKeys:
    assert request.grant, "these routes need a session"
    return OwnKeys(request.platform.backend, request.grant, request.session_key)


def _new_ticket() -> str:
    return secrets.token_hex(8)
