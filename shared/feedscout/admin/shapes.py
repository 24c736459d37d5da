"""What the API's replies hold. Its description is made from these classes."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal, Self

from feedscout.model.file_state import RunnerUp
from feedscout.model.news import STATUS, Ignored, News
from feedscout.model.resources import Resource
from feedscout.model.state import Healed


@dataclass(frozen=True, kw_only=True)
class Health:
    """What a watch's object holds beside its settings. Only the first five are there while it was never valid."""

    status: Literal["new", "ok", "failing", "broken", "paused", "invalid"]
    feed_url: str | None
    error_count: int
    last_error: str | None
    disabled_before: datetime | None
    invalid: str | None = None
    atom_url: str | None = None
    json_url: str | None = None
    host_held_until: datetime | None = None
    last_fetch: datetime | None = None
    last_change: datetime | None = None
    next_check: datetime | None = None
    chosen_module: str | None = None
    ignored: tuple[Ignored, ...] = ()
    ignored_at: datetime | None = None
    healed: tuple[Healed, ...] = ()
    embedded_resources: tuple[Resource, ...] = ()
    file_url: str | None = None
    parent_url: str | None = None
    download_url: str | None = None
    sha256: str | None = None
    lock_reason: str | None = None
    runners_up: tuple[RunnerUp, ...] = ()
    crawl: str | None = None


@dataclass(frozen=True, kw_only=True)
class FeedEntry:
    id: str | None
    title: str
    link: str
    published: datetime
    html: str
    is_status: bool

    @classmethod
    def of(cls, news: News, entry_id: str | None = None) -> Self:
        is_status = STATUS in news.categories
        return cls(
            id=entry_id, title=news.title, link=news.link, published=news.published, html=news.html, is_status=is_status
        )


@dataclass(frozen=True, kw_only=True)
class Check:
    """`running` is a file watch's check, which goes on after the reply. `held` was put off, and `note` says why."""

    outcome: Literal["checked", "failed", "held", "running"]
    error: str | None
    note: str | None
    entries: list[FeedEntry]


@dataclass(frozen=True, kw_only=True)
class Preview:
    """With an `error`, the first check would fail."""

    error: str | None = None
    title: str | None = None
    module: str | None = None
    found: str | None = None
    entries: tuple[FeedEntry, ...] = ()
    watched: tuple[str, ...] = ()
    ignored: tuple[Ignored, ...] = ()
    file_url: str | None = None
    parent_url: str | None = None


@dataclass(frozen=True)
class Version:
    number: int
    at: datetime


@dataclass(frozen=True)
class Value:
    at: datetime
    number: str | None
    text: str


@dataclass(frozen=True, kw_only=True)
class Past:
    """Entries and versions are newest first, and values oldest first. `next` is the path of the older entries."""

    entries: list[FeedEntry]
    next: str | None
    versions: list[Version]
    values: list[Value]


@dataclass(frozen=True, kw_only=True)
class Difference:
    """There is no entry if nothing differs but noise."""

    entry: FeedEntry | None
    ignored: tuple[Ignored, ...]


@dataclass(frozen=True)
class Secret:
    name: str
    watches: list[str]


@dataclass(frozen=True)
class Secrets:
    secrets: list[Secret]


@dataclass(frozen=True)
class SecretValue:
    value: str


@dataclass(frozen=True)
class Pin:
    url: str


@dataclass(frozen=True)
class Problem:
    field: str | None
    message: str


@dataclass(frozen=True)
class Error:
    """`detail` comes with a watch document that is wrong."""

    error: str
    detail: tuple[Problem, ...] = ()


def plain(shape: Any) -> dict[str, Any]:
    def spelt(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        return {name: value.isoformat() if isinstance(value, datetime) else value for name, value in pairs}

    return asdict(shape, dict_factory=spelt)
