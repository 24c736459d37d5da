"""The pages of a user's account as a whole: signing in and out."""

from datetime import timedelta
from http import HTTPStatus

from werkzeug import Response

from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Request, Routes
from feedscout.service.access import SESSION_LIFE, Access, Kind

routes = Routes("session")


@routes.on("GET", "/sign-in", auth="anyone")
def show_sign_in(request: Request) -> Response:
    """Shows the form, or signs in with a link's key. It takes no token, which would stay in the browser's history."""
    key = request.query["key"]
    return _open_session(request, key, "link") if key else page(request, "sign_in.html", is_refused=False)


@routes.on("POST", "/sign-in", auth="anyone")
def sign_in(request: Request) -> Response:
    return _open_session(request, request.fields["key"].strip().rpartition("=")[2], "link", "token")


@routes.on("POST", "/sign-out")
def sign_out(request: Request) -> Response:
    Access(request.platform.backend).close_session(request.session_key)
    return request.with_session(request.redirect("sign-in"), "", timedelta())


def _open_session(request: Request, key: str, *kinds: Kind) -> Response:
    session = Access(request.platform.backend).open_session(key, *kinds)
    if session is None:
        return page(request, "sign_in.html", HTTPStatus.UNAUTHORIZED, is_refused=True)
    return request.with_session(request.redirect(), session, SESSION_LIFE)
