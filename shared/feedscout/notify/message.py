"""Defines a message before any service has rendered it, and how sending one can fail."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Protocol, Self

from feedscout.model.news import FeedEntry

MAX_BODIES_BYTES = 500_000
"""Of the entries' HTML in one message. Entries beyond that keep their titles and links."""


@dataclass(frozen=True, kw_only=True)
class Section:
    """One watch's part of a message. A batch in the outbox is stored as one of these."""

    watch_id: str
    name: str
    url: str
    tags: tuple[str, ...] = ()
    entries: tuple[FeedEntry, ...] = ()
    """Those of a check in the feed's order, and an earlier check's before a later one's."""
    minor: tuple[str, ...] = ()
    """Of a digest: the titles of the watch's minor changes."""

    def within(self, room: int) -> Self:
        """With as many bodies as `room` bytes hold."""
        entries = []
        for entry in self.entries:
            room -= _size(entry)
            entries.append(entry if room >= 0 else replace(entry, news=replace(entry.news, html="")))
        return replace(self, entries=tuple(entries))

    @property
    def size(self) -> int:
        return sum(map(_size, self.entries))


def _size(entry: FeedEntry) -> int:
    return len(entry.news.html.encode(errors="replace"))


@dataclass(frozen=True, kw_only=True)
class Message:
    """All its text may come from a page, apart from `notes`."""

    id: str
    """The same on every try."""
    kind: str
    """One of those in `model.delivery`."""
    created: datetime
    sections: tuple[Section, ...]
    notes: tuple[str, ...] = ()
    """Sentences about the channel itself, such as that it has reached its cap."""
    app_base: str
    feed_base: str

    @property
    def news(self) -> list[Section]:
        """The sections that have entries."""
        return [section for section in self.sections if section.entries]


class SendError(Exception):
    """A message did not arrive. The text is for the user, and becomes the channel's `last_error`."""

    def __init__(
        self, reason: str, *, retry_after: datetime | None = None, is_refusal: bool = False, is_gone: bool = False
    ) -> None:
        """`is_refusal`: the receiver objects to this message, and may take a shorter one. `is_gone`: it wants none."""
        super().__init__(reason)
        self.retry_after, self.is_refusal, self.is_gone = retry_after, is_refusal, is_gone


class Mailer(Protocol):
    def send(self, sender: str, recipient: str, mail: bytes) -> str:
        """Hands over a finished mail. Returns the answer in a few words, or raises SendError."""
