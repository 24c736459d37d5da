"""Signing in and out."""

from dataclasses import replace
from datetime import timedelta
from http import HTTPStatus

from feedscout.admin.gate import session_cookie, session_key
from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Call, Reply, Routes
from feedscout.service.access import SESSION_LIFE, Access

routes, private_routes = Routes("anyone"), Routes("session")


@routes.on("GET", "/sign-in")
def show_door(call: Call) -> Reply:
    """An address takes only a link's key, which expires: a token would stay in the browser's history."""
    key = call.request.query["key"]
    return _entered(call, key, is_typed=False) if key else page(call, "sign_in.html", is_refused=False)


@routes.on("POST", "/sign-in")
def sign_in(call: Call) -> Reply:
    return _entered(call, call.request.form["key"].strip().rpartition("=")[2], is_typed=True)


@private_routes.on("POST", "/sign-out")
def sign_out(call: Call) -> Reply:
    Access(call.platform.backend).close_session(session_key(call.request))
    return replace(call.redirect("sign-in"), cookie=session_cookie(call.request, "", timedelta()))


def _entered(call: Call, key: str, *, is_typed: bool) -> Reply:
    access = Access(call.platform.backend)
    session = access.open_session(key, "link", "token") if is_typed else access.open_session(key, "link")
    if session is None:
        return page(call, "sign_in.html", HTTPStatus.UNAUTHORIZED, is_refused=True)
    return replace(call.redirect(), cookie=session_cookie(call.request, session, SESSION_LIFE))
