"""What a route is, and what its handler is given and gives back."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, Literal
from urllib.parse import quote, urlencode

from feedscout.admin.request import Request
from feedscout.service.member import Member
from feedscout.service.platform import Platform

Entry = Literal["anyone", "token", "session"]
"""What a route asks for: nothing, a bearer token, or a cookie and, to change anything, the form's CSRF value."""


@dataclass(frozen=True)
class Reply:
    body: str | bytes = ""
    media_type: str = "text/plain; charset=utf-8"
    status: HTTPStatus = HTTPStatus.OK
    headers: dict[str, str] = field(default_factory=dict)
    cookie: str | None = None


@dataclass(frozen=True)
class Call:
    request: Request
    platform: Platform
    parameters: dict[str, str]
    caller: Member | None = None

    @property
    def member(self) -> Member:
        assert self.caller, "only routes that are open to anyone have none"
        return self.caller

    @property
    def id(self) -> str:
        """Of the watch in the path. Raises MissingError unless it is the caller's."""
        return self.member.account.ref(self.parameters["id"]).id

    def url(self, *path: str, **query: object) -> str:
        given = {name: value for name, value in query.items() if value not in (None, "")}
        return f"{self.request.root}/{'/'.join(quote(part, safe='@') for part in path)}" + (
            f"?{urlencode(given)}" if given else ""
        )

    def redirect(self, *path: str, **query: object) -> Reply:
        return Reply(status=HTTPStatus.SEE_OTHER, headers={"Location": self.url(*path, **query)})


Handler = Callable[[Call], Reply]


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    entry: Entry
    handler: Handler
    about: dict[str, Any]
    """For the API's description."""


class Routes(list[Route]):
    def __init__(self, entry: Entry) -> None:
        self._entry = entry

    def on(self, method: str, path: str, **about: Any) -> Callable[[Handler], Handler]:
        def added(handler: Handler) -> Handler:
            self.append(Route(method, path, self._entry, handler, about))
            return handler

        return added


def as_json(value: object, status: HTTPStatus = HTTPStatus.OK, **headers: str) -> Reply:
    return Reply(json.dumps(value, indent=1) + "\n", "application/json", status, headers)
