"""What a render is asked for, and what it gives. These pass as JSON between processes, and to the render function."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import urlsplit

from feedscout.model.credentials import Cookie
from feedscout.model.records import fingerprint
from feedscout.model.render import LastRender, RenderOptions


@dataclass(frozen=True, kw_only=True)
class RenderJob:
    url: str
    document: str = field(repr=False)
    """The page as a plain request got it, in base64. The browser starts from that, and does not ask for it again."""
    document_headers: dict[str, str] = field(repr=False)
    options: RenderOptions
    seconds: float
    max_page_mb: float
    user_agent: str
    allow_hosts: tuple[str, ...] = ()
    typed_hosts: tuple[str, ...] = ()
    last: LastRender | None = None
    origin: str = ""
    """The only one that gets `headers` and `secrets`."""
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    """The values that steps refer to, by name."""
    cookies: tuple[Cookie, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """A request for data that the page made, with its answer."""

    kind: Literal["data", "script", "frame", "stream"]
    url: str
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    body: str | None = field(default=None, repr=False)
    reply: str | None = field(default=None, repr=False)
    """None if it is no text, or too large to keep."""
    cache_control: str = ""


@dataclass(frozen=True, kw_only=True)
class Rendered:
    url: str
    html: str = field(repr=False)
    text: str = field(repr=False)
    """What a visitor sees."""
    size: int = 0
    placeholders: int = 0
    screenshot: str | None = field(default=None, repr=False)
    """A PNG, in base64."""
    exchanges: tuple[Exchange, ...] = ()
    cookies: tuple[Cookie, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Failure:
    message: str
    url: str | None = None
    """The request that is to blame, if one is."""
    status: int | None = None
    retry_after: str = ""
    is_bot_check: bool = False
    lacks_browser: bool = False


@dataclass(frozen=True)
class Outcome:
    """One of the two."""

    page: Rendered | None = None
    failure: Failure | None = None


Renderer = Callable[[RenderJob], Outcome]
"""Raises PlatformError if the job could not be run at all, and should be asked for again."""


class RenderError(Exception):
    """Ends a render with this failure."""

    def __init__(self, failure: Failure | str) -> None:
        self.failure = Failure(message=failure) if isinstance(failure, str) else failure
        super().__init__(self.failure.message)


def request_name(method: str, url: str) -> str:
    """Identifies a request from one render to the next. It leaves out the query, which often holds the time."""
    return fingerprint(method, *urlsplit(url)[1:3])[:8]


def short_address(url: str) -> str:
    """For messages. It leaves out the query, which may hold a token."""
    parts = urlsplit(url)
    return f"{parts.netloc.rpartition('@')[2]}{parts.path[:60]}"
