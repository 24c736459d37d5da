"""Who is calling: a bearer token for the API, and a cookie with a CSRF value for pages."""

import hmac
from datetime import timedelta
from http import HTTPStatus

from feedscout.admin.request import RefusedError, Request
from feedscout.admin.routing import Entry
from feedscout.service.access import Access
from feedscout.service.member import Member
from feedscout.service.platform import Platform


class StrangerError(Exception):
    """The caller is not signed in."""


def admitted(platform: Platform, request: Request, entry: Entry) -> Member | None:
    """Raises StrangerError, or RefusedError for a request that another site may have made."""
    is_change = request.method not in ("GET", "HEAD")
    if is_change and entry != "token" and request.header("sec-fetch-site") not in ("", "same-origin", "none"):
        raise RefusedError(HTTPStatus.FORBIDDEN, "this form was sent from another site")
    if entry == "anyone":
        return None
    scheme, _, token = request.header("authorization").strip().partition(" ")
    key = session_key(request) if entry == "session" else token.strip() if scheme.lower() == "bearer" else ""
    found = Access(platform.backend).verify(key, entry)
    if found is None:
        raise StrangerError
    if (
        is_change
        and entry == "session"
        and not hmac.compare_digest(request.form["csrf"].encode(), csrf(request).encode())
    ):
        raise RefusedError(HTTPStatus.FORBIDDEN, "this form is from an earlier sign-in; reload the page, and try again")
    return Member(platform, found[0])


def session_key(request: Request) -> str:
    return request.cookie(_cookie_name(request))


def csrf(request: Request) -> str:
    """Only a page that was served with the cookie can know it."""
    return hmac.new(session_key(request).encode(errors="replace"), b"csrf", "sha256").hexdigest()[:32]


def session_cookie(request: Request, key: str, life: timedelta) -> str:
    secure = "; Secure" if request.is_secure else ""
    return f"{_cookie_name(request)}={key}; Max-Age={life.total_seconds():.0f}; Path=/; HttpOnly; SameSite=Lax{secure}"


def _cookie_name(request: Request) -> str:
    """Browsers share cookies among a host's ports, and two servers on one machine must not sign each other out."""
    port = request.header("host").rpartition(":")[2]
    return "__Host-feedscout" if request.is_secure else f"feedscout-{port if port.isdecimal() else 80}"
