"""Defines one side of a comparison: its lines, the key by which each is compared, and those ignored as noise."""

from collections import Counter
from collections.abc import Container, Hashable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from feedscout.page.blocks import Line
from feedscout.page.content_types import Lines
from feedscout.page.downloads import downloads_of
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
    shared: Container[Hashable] = ()
    """The lines, as `written` gives them, that stand as often in the other version. They need no closer look."""

    def __post_init__(self) -> None:
        shared, lines = self.shared, self.text.lines
        self.keys = [
            each if each in shared else self.key_of(line, line.text)
            for line, each in zip(lines, written(self.text), strict=True)
        ]

    def key_of(self, line: Line, text: str) -> Hashable:
        files = downloads_of(line, self.text.base)
        return (without_spacing(text), frozenset(files)) if files else without_spacing(text)

    def unexcused(self, positions: Iterable[int]) -> list[int]:
        return [n for n in positions if n not in self.excused]


def written(text: Lines) -> list[Hashable]:
    return [(line.text, line.links) for line in text.lines]


def shared_lines(old: Lines, new: Lines) -> set[Hashable]:
    if old.base != new.base:
        return set()
    before = Counter(written(old))
    return {line for line, count in Counter(written(new)).items() if before.get(line) == count}
