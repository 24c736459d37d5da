"""Lines without the parts that tick by themselves."""

import re
from dataclasses import dataclass
from datetime import datetime

from feedscout.noise.counters import counters
from feedscout.noise.spans import Span
from feedscout.noise.times import RELATIVE, clocks, relative_times
from feedscout.noise.tokens import request_fields, tokens
from feedscout.noise.vocabulary import STAMPED
from feedscout.page.content import Line
from feedscout.page.layout import PlacedLine
from feedscout.text.words import word_count

_LONGEST = 2000
"""A longer line is prose or data, and nothing in it is a stamp."""
_LOOSE_ENDS = " ·•|,;()[]"


@dataclass(frozen=True)
class Ticker:
    """Finds what ticks in the lines of one version of a page."""

    fetched: datetime | None
    is_data: bool
    """JSON: a count of views in it is what it was asked for."""

    def spans(self, line: Line) -> list[Span]:
        """In order, and apart from each other."""
        if len(line.text) > _LONGEST:
            return []
        if self.is_data:
            return list(request_fields(line, self.fetched))
        found: list[Span] = []
        for span in sorted([*relative_times(line), *clocks(line, self.fetched), *counters(line), *tokens(line)]):
            if found and span.start < found[-1].end:
                found[-1] = found[-1]._replace(end=max(span.end, found[-1].end))
            else:
                found.append(span)
        return found


def without(text: str, spans: list[Span]) -> str:
    """A counter appears with the first comment and brings its punctuation along, so that goes too."""
    if not spans:
        return text
    edges = [0, *(edge for span in spans for edge in (span.start, span.end)), len(text)]
    pieces = (text[start:end].strip(_LOOSE_ENDS) for start, end in zip(edges[::2], edges[1::2], strict=True))
    return " ".join(piece for piece in pieces if piece)


def is_singled_out(line: Line, spans: list[Span]) -> bool:
    """A selector picked this line alone, and there is little in it but what ticks. So that is what is watched."""
    if not (spans and isinstance(line, PlacedLine) and line.root.height == 1 and line.root.tag != "html"):
        return False
    words = word_count(re.sub(r"(?i)\blast\b", "", STAMPED.sub("", without(line.text, spans))))
    return words <= (0 if any(span.reason == RELATIVE for span in spans) else 2)
