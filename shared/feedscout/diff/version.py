"""Defines one side of a comparison: its lines, the key by which each is compared, and those ignored as noise."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from feedscout.page.content_types import Lines
from feedscout.page.downloads import downloads_of, has_download_attributes, marked_as_downloads
from feedscout.page.nodes import Line
from feedscout.text.words import without_spacing

_LOOSE_ENDS = " ·•|,;()[]"


class Span(NamedTuple):
    """A volatile stretch of a line: it changes by itself, as a clock does."""

    start: int
    end: int
    reason: str


def without(text: str, spans: list[Span]) -> str:
    """A counter appears with the first comment and brings its punctuation along, so that goes too."""
    if not spans:
        return text
    edges = [0, *(edge for span in spans for edge in (span.start, span.end)), len(text)]
    pieces = (text[start:end].strip(_LOOSE_ENDS) for start, end in zip(edges[::2], edges[1::2], strict=True))
    return " ".join(piece for piece in pieces if piece)


@dataclass(eq=False)
class Version:
    text: Lines
    fetched: datetime | None
    is_data: bool = False
    is_picked: bool = False
    """A filter chose these very lines, so all that they say is wanted."""
    spans: dict[int, list[Span]] = field(default_factory=dict)
    """What is volatile in each line that was looked at."""
    excused: dict[int, str] = field(default_factory=dict)
    """The lines whose coming or going is no change, and why. An empty reason goes unsaid."""
    known: dict[Hashable, Hashable] = field(default_factory=dict)
    """The keys of the lines met so far. Two versions share it, since most of their lines are the same."""

    def __post_init__(self) -> None:
        self._has_download_attributes = has_download_attributes(self.text.lines)
        self.keys = [self._key(line) for line in self.text.lines]

    def _key(self, line: Line) -> Hashable:
        marked = marked_as_downloads(line) if self._has_download_attributes and line.links else ()
        written = (line.text, line.links, self.text.base, marked) if line.links else line.text
        key = self.known.get(written)
        if key is None:
            key = self.known[written] = self.key_of(line, line.text)
        return key

    def key_of(self, line: Line, text: str) -> Hashable:
        files = downloads_of(line, self.text.base, may_be_marked=self._has_download_attributes) if line.links else None
        return (without_spacing(text), frozenset(files)) if files else without_spacing(text)

    def unexcused(self, positions: Iterable[int]) -> list[int]:
        return [n for n in positions if n not in self.excused]
