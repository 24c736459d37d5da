"""A request, from the event that a Function URL sends. The local server makes the same event."""

import base64
import json
from contextlib import suppress
from dataclasses import dataclass
from email import policy
from email.parser import BytesParser
from functools import cached_property
from http import HTTPStatus
from typing import Any, Self
from urllib.parse import parse_qsl

MAX_BODY_BYTES = 4_000_000
"""In base64 this still fits the 6 MB of a Lambda event."""
MAX_JSON_BYTES = 200_000
_MOST_FIELDS = 2000

Event = dict[str, Any]


class RefusedError(Exception):
    """The request itself will not do, whatever it asks for."""

    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Fields:
    """Of a query or a form."""

    pairs: tuple[tuple[str, str], ...] = ()

    def __getitem__(self, name: str) -> str:
        """The last value, or nothing."""
        return next((value for key, value in reversed(self.pairs) if key == name), "")

    def all(self, name: str) -> list[str]:
        return [value for key, value in self.pairs if key == name]

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            return cls(tuple(parse_qsl(text, keep_blank_values=True, max_num_fields=_MOST_FIELDS)))
        except ValueError:
            raise RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"send at most {_MOST_FIELDS:,} fields") from None


@dataclass(frozen=True)
class Request:
    event: Event
    root: str
    """What the app's paths begin with, behind a proxy that serves it in a folder."""
    is_secure: bool

    @property
    def method(self) -> str:
        return str(self.event["requestContext"]["http"]["method"])

    @property
    def path(self) -> str:
        return str(self.event["rawPath"])

    def header(self, name: str) -> str:
        return next((value for key, value in self.event.get("headers", {}).items() if key.lower() == name), "")

    def cookie(self, name: str) -> str:
        pairs = (pair.strip().partition("=") for pair in self.event.get("cookies") or self.header("cookie").split(";"))
        return next((value for key, _, value in pairs if key == name), "")

    @cached_property
    def query(self) -> Fields:
        return Fields.parse(self.event.get("rawQueryString") or "")

    @cached_property
    def body(self) -> bytes:
        text = self.event.get("body") or ""
        data = base64.b64decode(text) if self.event.get("isBase64Encoded") else text.encode(errors="replace")
        if len(data) > MAX_BODY_BYTES:
            raise too_large(MAX_BODY_BYTES)
        return data

    @cached_property
    def form(self) -> Fields:
        if self._parts:
            texts = ((name, data.decode(errors="replace")) for name, file, data in self._parts if file is None)
            return Fields(tuple(texts))
        return Fields.parse(self.body.decode(errors="replace"))

    def upload(self, name: str) -> tuple[str, bytes] | None:
        """The file's name and content."""
        return next(((file, data) for field, file, data in self._parts if field == name and file), None)

    def json(self) -> object:
        if len(self.body) > MAX_JSON_BYTES:
            raise too_large(MAX_JSON_BYTES)
        with suppress(ValueError, RecursionError):
            return json.loads(self.body, parse_float=str)
        raise RefusedError(HTTPStatus.BAD_REQUEST, "the body is not valid JSON")

    @cached_property
    def _parts(self) -> list[tuple[str, str | None, bytes]]:
        kind = self.header("content-type")
        if not kind.lower().startswith("multipart/form-data"):
            return []
        if self.body.count(b"Content-Disposition") > _MOST_FIELDS:
            raise RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"send at most {_MOST_FIELDS:,} fields")
        message = BytesParser(policy=policy.HTTP).parsebytes(f"Content-Type: {kind}\r\n\r\n".encode() + self.body)
        return [
            (str(part.get_param("name", header="content-disposition")), part.get_filename(), data)
            for part in message.iter_parts()
            if isinstance(data := part.get_payload(decode=True), bytes)
        ]


def too_large(limit: int) -> RefusedError:
    return RefusedError(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"the request is over {limit:,} bytes, which is the limit")
