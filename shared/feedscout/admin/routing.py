"""Declares routes, and the request and replies that their handlers work with. Werkzeug does the parsing."""

import hmac
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from functools import cached_property
from http import HTTPStatus
from typing import Any, Literal
from urllib.parse import quote, urlencode, urlsplit
from wsgiref.types import WSGIEnvironment
from zoneinfo import ZoneInfo

import werkzeug
from werkzeug import Response
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import BadRequest, RequestEntityTooLarge

from feedscout.model.watch import WatchRef
from feedscout.service.access import Grant
from feedscout.service.feedback import Feedback
from feedscout.service.history import WatchHistory
from feedscout.service.member import Member
from feedscout.service.platform import Platform

MAX_BODY_BYTES = 4_000_000
"""In base64 this still fits the 6 MB of a Lambda event."""
MAX_JSON_BYTES = 200_000
MAX_FIELDS = 2000
_TOO_MANY_FIELDS = f"send at most {MAX_FIELDS:,} fields"

Auth = Literal["anyone", "mail_key", "token", "session"]
"""What a route asks for: nothing, the key in a mail's link, a bearer token, or a cookie.

The handler checks a mail's key itself. With a cookie, a request that changes anything needs the form's CSRF value.
"""


class Fields(MultiDict[str, str]):
    """The fields of a query or a form."""

    def __getitem__(self, name: str) -> str:
        """The last value, or the empty string."""
        return "".join(self.getlist(name)[-1:])


class Request(werkzeug.Request):
    """A request, with the app's size limits. The app sets `notice`, `parameters`, `caller` and `grant`."""

    max_form_parts = MAX_FIELDS
    max_form_memory_size = MAX_BODY_BYTES

    def __init__(self, environ: WSGIEnvironment, platform: Platform, address: str) -> None:
        """`address` is where browsers reach the app. Behind a proxy, the request does not tell."""
        public = urlsplit(address)
        # The server hands over the whole body, however it was sent. Told of chunks, Werkzeug would read none of it.
        overrides = {"wsgi.url_scheme": public.scheme, "HTTP_TRANSFER_ENCODING": ""}
        if not environ.get("CONTENT_TYPE", "").lower().startswith("multipart/form-data"):
            overrides["CONTENT_TYPE"] = "application/x-www-form-urlencoded"  # a script may name no type
        super().__init__(environ | overrides, populate_request=False)
        self.platform, self.root = platform, public.path.rstrip("/")
        self._public_host = public.netloc
        self.parameters: Mapping[str, str] = {}
        self.caller: Member | None = None
        self.grant: Grant | None = None
        self.notice = ""

    @property
    def is_api(self) -> bool:
        return self.path.startswith("/api/")

    @property
    def member(self) -> Member:
        assert self.caller, "only routes that are open to anyone have none"
        return self.caller

    @property
    def zone(self) -> ZoneInfo:
        """The time zone in which pages show times."""
        return ZoneInfo(self.caller.user.timezone if self.caller and self.caller.user.timezone else "UTC")

    @cached_property
    def watch(self) -> WatchRef:
        """The watch that the path names. Raises MissingError unless it is the caller's."""
        return self.member.account.ref(self.parameters["id"])

    def history(self) -> WatchHistory:
        return WatchHistory.of(self.member.backend, self.watch)

    def feedback(self) -> Feedback:
        return Feedback(self.member.account, self.parameters["id"])

    @cached_property
    def query(self) -> Fields:
        _check_field_count(self.query_string)
        return Fields(self.args)

    @cached_property
    def fields(self) -> Fields:
        """The form's fields, without its files."""
        body = self._body(MAX_BODY_BYTES)
        if self.mimetype != "multipart/form-data":
            _check_field_count(body)
        try:
            return Fields(self.form)
        except RequestEntityTooLarge:
            raise RequestEntityTooLarge(_TOO_MANY_FIELDS) from None

    def upload(self, name: str) -> tuple[str, bytes] | None:
        """The name and content of the file that the form holds under `name`."""
        self._body(MAX_BODY_BYTES)
        file = self.files.get(name)
        return (file.filename, file.read()) if file and file.filename else None

    def document(self, *, without: str | None = None) -> object:
        """The body as JSON. A fraction stays text, so that it is not rounded.

        The key `without` is taken out, and does not count toward the limit for JSON.
        """
        body = self._body(MAX_BODY_BYTES if without else MAX_JSON_BYTES)
        size = len(body)
        try:
            document = json.loads(body, parse_float=str)
            if isinstance(document, dict) and without in document:
                del document[without]
                size = min(size, len(json.dumps(document)))
        except (ValueError, RecursionError):
            _check_size(size, MAX_JSON_BYTES)
            raise BadRequest("the body is not valid JSON") from None
        _check_size(size, MAX_JSON_BYTES)
        return document

    def body(self) -> bytes:
        return self._body(MAX_BODY_BYTES)

    def _body(self, limit: int) -> bytes:
        _check_size(self.content_length or 0, limit)
        return self.get_data()

    @property
    def is_from_another_site(self) -> bool:
        """Over plain HTTP browsers send only `Origin`, which for our own forms is "null"."""
        if site := self.headers.get("Sec-Fetch-Site"):
            return site not in ("same-origin", "none")
        host = self.headers.get("Origin", "").partition("://")[2]
        return host not in ("", self.headers.get("Host"), self._public_host)

    @property
    def bearer_token(self) -> str:
        scheme, _, token = self.headers.get("Authorization", "").strip().partition(" ")
        return token.strip() if scheme.lower() == "bearer" else ""

    @property
    def session_key(self) -> str:
        return self.cookie("")

    @property
    def csrf(self) -> str:
        """The value that each form must send back. Only a page that was served with the cookie can know it."""
        return hmac.new(self.session_key.encode(errors="replace"), b"csrf", "sha256").hexdigest()[:32]

    def cookie(self, suffix: str) -> str:
        return self.cookies.get(self._cookie_name + suffix, "")

    def set_cookie(self, response: Response, value: str, life: timedelta, suffix: str = "") -> None:
        """Sets the session's cookie, or with a `suffix` another that is guarded like it."""
        name = self._cookie_name + suffix
        response.set_cookie(name, value, life, secure=self.is_secure, httponly=True, samesite="Lax")

    @property
    def _cookie_name(self) -> str:
        """Names the port, since browsers share cookies among ports, and two servers would sign each other out."""
        port = self.headers.get("Host", "").rpartition(":")[2]
        return "__Host-feedscout" if self.is_secure else f"feedscout-{port if port.isdecimal() else 80}"

    def url_for(self, *path: str, **query: object) -> str:
        """The address of one of the app's paths. Empty query values are left out."""
        given = urlencode({name: value for name, value in query.items() if value not in (None, "")})
        return f"{self.root}/{'/'.join(quote(part, safe='@') for part in path)}" + (f"?{given}" if given else "")

    def redirect(self, *path: str, **query: object) -> Response:
        return Response(status=HTTPStatus.SEE_OTHER, headers={"Location": self.url_for(*path, **query)})


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise RequestEntityTooLarge(f"the request is over {limit:,} bytes, which is the limit")


def _check_field_count(encoded: bytes) -> None:
    if encoded.count(b"&") >= MAX_FIELDS:
        raise RequestEntityTooLarge(_TOO_MANY_FIELDS)


Handler = Callable[[Request], Response]


@dataclass(frozen=True, eq=False)
class Route:
    method: str
    path: str
    auth: Auth
    handler: Handler
    openapi: dict[str, Any]
    """What the API's description says of it: `takes`, `gives`, `status`, `query` and `headers`."""


class Routes(list[Route]):
    """Routes that ask the same of their callers, unless one names its own `auth`."""

    def __init__(self, auth: Auth, notices: Mapping[str, str] | None = None) -> None:
        """`notices` has what the next page says after a redirect with `done=NAME`. `{}` stands for `n` watches."""
        self._auth, self.notices = auth, notices or {}

    def on(self, method: str, path: str, auth: Auth | None = None, **openapi: Any) -> Callable[[Handler], Handler]:
        def register(handler: Handler) -> Handler:
            self.append(Route(method, path, auth or self._auth, handler, openapi))
            return handler

        return register


def as_json(value: object, status: HTTPStatus = HTTPStatus.OK, **headers: str) -> Response:
    """`value` may hold dataclasses and times."""
    text = json.dumps(value, indent=1, default=lambda it: it.isoformat() if isinstance(it, datetime) else asdict(it))
    return Response(text + "\n", status, headers, content_type="application/json")


def as_html(text: str, status: HTTPStatus = HTTPStatus.OK, headers: Mapping[str, str] | None = None) -> Response:
    return Response(text.encode(errors="replace"), status, headers, mimetype="text/html")
