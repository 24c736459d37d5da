"""Signs browsers in and out, and takes them on to the page that they had asked for."""

from datetime import timedelta
from http import HTTPStatus
from string import punctuation
from urllib.parse import quote, unquote

from werkzeug import Response

from feedscout.admin.pages.browser_names import browser_name
from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Request, Routes
from feedscout.service.access import LINK_LIFE, SESSION_LIFE, Access, Kind

_NEXT_COOKIE = "-next"
"""Holds the page that was asked for, since a sign-in link knows nothing of it and may be opened in another tab."""
_LONGEST_NEXT_COOKIE = 3500
_NOT_PAGES = ("sign-in", "sign-out", "api", "static", "feeds", "files")

routes = Routes("anyone", {"signed-out": "You are signed out."})


def ask_to_sign_in(request: Request) -> Response:
    """The answer to a browser that has no session. A form, a frame or a script's request is no page to return to."""
    is_page = request.method == "GET" and request.headers.get("Sec-Fetch-Dest", "document") == "document"
    asked = quote(request.path, safe="/@") + (f"?{quote(request.query_string, punctuation)}" if request.args else "")
    return request.redirect("sign-in", next=asked if is_page and asked != "/" else None)


@routes.on("GET", "/sign-in")
def show_sign_in(request: Request) -> Response:
    """Shows the form, or signs in with a link's key. It takes no token, which would stay in the browser's history."""
    if key := request.query["key"]:
        return _open_session(request, key, request.query["next"], "link")
    asked = _own_page(request.query["next"])
    if asked and _signed_in_as(request):
        return _go_on(request, asked)
    response = _form(request, asked)
    if asked and len(remembered := quote(asked)) <= _LONGEST_NEXT_COOKIE:
        request.set_cookie(response, remembered, LINK_LIFE, _NEXT_COOKIE)
    return response


@routes.on("POST", "/sign-in")
def sign_in(request: Request) -> Response:
    key = request.fields["key"].strip().rpartition("=")[2]
    return _open_session(request, key, request.fields["next"], "link", "token")


@routes.on("POST", "/sign-out")
def sign_out(request: Request) -> Response:
    """Asks for neither a session nor its CSRF value, so it works from any old page. The app refuses other sites."""
    response = request.redirect("sign-in", done="signed-out")
    if request.session_key:  # another site's form comes without the cookie, and must not delete it
        Access(request.platform.backend).close_session(request.session_key)
        request.set_cookie(response, "", timedelta())
    return response


def _open_session(request: Request, key: str, asked: str, *kinds: Kind) -> Response:
    access, asked = Access(request.platform.backend), _own_page(asked or unquote(request.cookie(_NEXT_COOKIE)))
    session = access.open_session(key, *kinds, browser=browser_name(request.headers.get("User-Agent", "")))
    if session is None:
        return _form(request, asked, HTTPStatus.UNAUTHORIZED)
    access.close_session(request.session_key)  # the browser is about to forget it
    response = _go_on(request, asked)
    request.set_cookie(response, session, SESSION_LIFE)
    return response


def _form(request: Request, asked: str, status: HTTPStatus = HTTPStatus.OK) -> Response:
    is_refused = status != HTTPStatus.OK
    return page(request, "sign_in.html", status, is_refused=is_refused, next=asked, signed_in=_signed_in_as(request))


def _signed_in_as(request: Request) -> str | None:
    found = Access(request.platform.backend).verify(request.session_key, "session")
    return found[0].name if found else None


def _go_on(request: Request, asked: str) -> Response:
    response = Response(status=HTTPStatus.SEE_OTHER, headers={"Location": request.root + (asked or "/")})
    if request.cookie(_NEXT_COOKIE):
        request.set_cookie(response, "", timedelta(), _NEXT_COOKIE)
    return response


def _own_page(target: str) -> str:
    """A path and query, written anew so that no browser can take it for a place outside the app. Else nothing."""
    path, mark, query = target.partition("?")
    start, *parts = unquote(path).split("/")
    if start or not parts or parts[0] in _NOT_PAGES or (parts != [""] and {"", ".", ".."} & set(parts)):
        return ""
    return quote(unquote(path), safe="/@") + mark + quote(query, safe=punctuation)
