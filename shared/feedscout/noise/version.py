"""One side of a comparison, and what has been made of its lines."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from feedscout.noise.boilerplate import Regions
from feedscout.noise.downloads import downloads_of, has_offers, offered_by
from feedscout.noise.spans import Span
from feedscout.noise.ticking import Ticker, is_singled_out, without
from feedscout.page.content import Line, Lines
from feedscout.text.words import tight


@dataclass(eq=False)
class Version:
    text: Lines
    fetched: datetime | None
    is_data: bool = False
    is_picked: bool = False
    """A filter chose these very lines, so all that they say is wanted."""
    spans: dict[int, list[Span]] = field(default_factory=dict)
    """What ticks in each line that was looked at."""
    excused: dict[int, str] = field(default_factory=dict)
    """The lines whose coming or going is no change, and why. An empty reason goes unsaid."""
    known: dict[Hashable, Hashable] = field(default_factory=dict)
    """The keys of the lines met so far. Two versions share it, since most of their lines are the same."""

    def __post_init__(self) -> None:
        self._has_offers = has_offers(self.text.lines)
        self.keys = [self._key(line) for line in self.text.lines]

    def _key(self, line: Line) -> Hashable:
        offered = offered_by(line) if self._has_offers and line.links else ()
        written = (line.text, line.links, self.text.base, offered) if line.links else line.text
        key = self.known.get(written)
        if key is None:
            key = self.known[written] = self.key_of(line, line.text)
        return key

    @cached_property
    def regions(self) -> Regions:
        return Regions(self.text.lines)

    def key_of(self, line: Line, text: str) -> Hashable:
        files = downloads_of(line, self.text.base, may_be_offered=self._has_offers) if line.links else None
        return (tight(text), frozenset(files)) if files else tight(text)

    def open(self, positions: Iterable[int]) -> list[int]:
        """Those that nothing has explained yet."""
        return [n for n in positions if n not in self.excused]

    def mask(self, differing: set[Hashable]) -> None:
        """A line that stayed is masked too if its like differs, or "2 hours ago" could not pass down a list."""
        ticker, lines = Ticker(self.fetched, self.is_data), self.text.lines
        for n, line in enumerate(lines):
            if self.keys[n] not in differing:
                continue
            spans = ticker.spans(line)
            if spans and not is_singled_out(line, spans):
                self.spans[n] = spans
                self.keys[n] = self.key_of(line, without(line.text, spans))
                if not self.keys[n]:
                    self.excused.setdefault(n, spans[0].reason)
