"""The stretches of a line that tick by themselves, and what the markup says about them."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from typing import NamedTuple

from feedscout.page.content import Line
from feedscout.page.layout import Box, PlacedLine
from feedscout.text.words import name_words

_SEPARATOR = re.compile(r"[·•|()\[\];,]|\s[-–—/]\s|\.\s")
_WRAPPERS = 4


class Span(NamedTuple):
    start: int
    end: int
    reason: str


def names_of(box: Box) -> list[str]:
    """The words of an element's class, id and role: `likeCount` and `like-count` both give like, count."""
    attributes = box.node.attributes
    written = " ".join(attributes.get(name) or "" for name in ("class", "id", "role", "data-testid"))
    return name_words(f"{written[:400]} {box.tag if '-' in box.tag else ''}")


def runs_of(line: Line) -> Iterator[tuple[int, int, Box]]:
    """Where each element's own text lies in the line."""
    end = 0
    for text, box in line.runs if isinstance(line, PlacedLine) else ():
        if (start := line.text.find(text, end)) >= 0:
            end = start + len(text)
            yield start, end, box


def wrappers(box: Box, slack: int = 0) -> list[Box]:
    """The elements that hold this one's text and at most `slack` characters more."""
    return list(takewhile(lambda outer: outer.size <= box.size + slack, islice(box.outward(), _WRAPPERS)))


def clause_around(text: str, start: int, end: int) -> tuple[str, str]:
    """The words before and after a stretch, as far as the nearest punctuation."""
    return _SEPARATOR.split(text[max(0, start - 80) : start])[-1], _SEPARATOR.split(text[end : end + 80])[0]


def line_before(line: Line) -> str:
    """A value's label often stands on the line above it."""
    return line.sheet[line.number - 1].text[:80] if isinstance(line, PlacedLine) and line.number else ""


def is_table_row(line: Line) -> bool:
    return isinstance(line, PlacedLine) and line.box.tag == "tr"


def is_mostly_link(line: Line) -> bool:
    linked = sum(end - start for start, end, _ in line.links)
    return linked > 0 and linked >= 0.6 * (len(line.text) - line.text.count(" "))
