"""Defines `URLData`, one fetched response."""

import hashlib
import json
import re
from base64 import b64decode, b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime

from feedscout.model.records import FORMAT, compressed, decompressed, require_known_format

BOX_ATTRIBUTE = "data-feedscout-box"
"""On the elements of a page that has a screenshot: x, y, width and height."""


@dataclass(frozen=True, kw_only=True)
class URLData:
    """A response: its final URL, its body after decompression, its headers and its time.

    A `fetched_at` with no time zone is taken as UTC.
    """

    url: str
    body: bytes = field(repr=False)
    headers: Mapping[str, str] = field(default_factory=dict)
    fetched_at: datetime
    resources: Mapping[str, str] = field(default_factory=dict)
    """The SHA-256 of its embedded files by address, for a watch with `check_embedded_resources`."""
    screenshot: bytes | None = field(default=None, repr=False)
    """A PNG of the page, if it was rendered for a watch that wants one."""

    def __post_init__(self) -> None:
        if not isinstance(self.body, bytes):
            raise TypeError(f"body must be bytes, not {type(self.body).__name__}")
        if self.fetched_at.tzinfo is None:
            object.__setattr__(self, "fetched_at", self.fetched_at.replace(tzinfo=UTC))

    def header(self, name: str) -> str | None:
        """A header's value, whatever the case of its name."""
        return next((value for key, value in self.headers.items() if key.lower() == name.lower()), None)


def digest(page: URLData) -> str:
    """A hash of a response's body, its screenshot, and its content type, which decides the charset."""
    hashed = hashlib.sha256(ascii(page.header("content-type")).encode())
    hashed.update(page.body)
    hashed.update(page.screenshot or b"")
    return hashed.hexdigest()[:32]


def without_screenshot(page: URLData) -> URLData:
    """The page without its picture and its elements' boxes, which move when no text does."""
    if page.screenshot is None:
        return page
    return replace(page, screenshot=None, body=re.sub(rf' {BOX_ATTRIBUTE}="[-\d ]*"'.encode(), b"", page.body))


def pack(page: URLData) -> bytes:
    """Encodes a snapshot: one line of JSON, then the body, compressed."""
    head = {"format": FORMAT, "url": page.url, "headers": dict(page.headers), "fetched_at": page.fetched_at.isoformat()}
    head["resources"] = dict(page.resources)
    if page.screenshot:
        head["screenshot"] = b64encode(page.screenshot).decode()
    return compressed(json.dumps(head).encode() + b"\n" + page.body)


def unpack(snapshot: bytes) -> URLData:
    line, _, body = decompressed(snapshot).partition(b"\n")
    head = json.loads(line)
    require_known_format(head)
    fetched_at = datetime.fromisoformat(head["fetched_at"])
    return URLData(
        url=head["url"],
        body=body,
        headers=head["headers"],
        fetched_at=fetched_at,
        resources=head["resources"],
        screenshot=b64decode(head["screenshot"]) if "screenshot" in head else None,
    )
