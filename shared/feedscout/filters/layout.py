"""Where each line of text stands in its page. A line keeps this through the line filters."""

from collections.abc import Iterator
from dataclasses import dataclass

from selectolax.lexbor import LexborNode

from feedscout.filters.allowance import keep_pace
from feedscout.filters.content import Line


@dataclass(eq=False, slots=True)
class Box:
    """An element, measured by the text inside it."""

    node: LexborNode
    tag: str
    parent: "Box | None"
    """None for the whole page, and for an element that a selector picked."""
    start: int = -1
    end: int = -1
    """Its lines are `sheet[start:end]`."""
    size: int = 0
    """Characters of text."""
    linked: int = 0
    """Those of them that are in links."""

    @property
    def height(self) -> int:
        return self.end - self.start

    @property
    def prose(self) -> int:
        return self.size - self.linked

    def outward(self) -> Iterator["Box"]:
        """This box, then those around it."""
        keep_pace()
        box: Box | None = self
        while box:
            yield box
            box = box.parent


@dataclass(frozen=True, slots=True, eq=False, repr=False, kw_only=True)
class PlacedLine(Line):
    """A line that was read from markup. It equals any line with the same text and links."""

    runs: tuple[tuple[str, Box], ...]
    """Each piece of its text, with the element that holds it."""
    root: Box
    sheet: list[Line]
    """Every line that was read with it, before any line filter."""
    number: int
    """Its position in `sheet`."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Line) and (self.text, self.links) == (other.text, other.links)

    def __hash__(self) -> int:
        return hash((self.text, self.links))

    @property
    def box(self) -> Box:
        """The smallest element that holds the whole line."""
        first, last = self.runs[0][1], self.runs[-1][1]
        if first is last:
            return first
        around_last = set(last.outward())
        return next(box for box in first.outward() if box in around_last)
