"""Filters that choose and order whole lines."""

import re
import unicodedata
from dataclasses import replace
from decimal import Decimal
from typing import Annotated, ClassVar, Literal

from pydantic import BeforeValidator, Field

from feedscout.filters.base import Filter
from feedscout.filters.content import Content, Line, Lines
from feedscout.filters.patterns import MAX_LISTED, Pattern, listed, matching
from feedscout.filters.reading import as_lines

_DIGITS = re.compile(r"(\d+)")
_ACCENT = re.compile("[\u0300-\u036f]")
_SORTED_BY = 2000
"""Characters. Lines that agree so far are ordered by their code points."""


class _LineFilter(Filter):
    keeps_matches: ClassVar[bool]

    patterns: Annotated[list[Pattern], BeforeValidator(listed), Field(min_length=1, max_length=MAX_LISTED)]

    def apply(self, content: Content) -> Lines:
        text = as_lines(content)
        found = matching(self.patterns, [line.text for line in text.lines])
        kept = [line for n, line in enumerate(text.lines) if (n in found) == self.keeps_matches]
        return replace(text, lines=kept, is_picked=text.is_picked or self.keeps_matches)


class KeepLines(_LineFilter):
    """Keep only the lines in which a regular expression is found."""

    name = "keep_lines"
    keeps_matches = True


class DropLines(_LineFilter):
    """Take out the lines in which a regular expression is found."""

    name = "drop_lines"
    keeps_matches = False


class Sort(Filter):
    """Sort the lines, ascending or descending, with 9 before 10."""

    name = "sort"

    order: Literal["ascending", "descending"] = "ascending"

    def apply(self, content: Content) -> Lines:
        text = as_lines(content)
        return replace(text, lines=sorted(text.lines, key=_natural, reverse=self.order == "descending"))


def _natural(line: Line) -> tuple[object, ...]:
    """Ties are broken to the end, or the page's order would show through."""
    parts = _DIGITS.split(_ACCENT.sub("", unicodedata.normalize("NFD", line.text[:_SORTED_BY])).casefold())
    return [Decimal(part) if n % 2 else part for n, part in enumerate(parts)], line.text, line.links


class Unique(Filter):
    """Keep only the first of equal lines."""

    name = "unique"

    ignore_case: bool = False

    def apply(self, content: Content) -> Lines:
        text = as_lines(content)
        firsts: dict[str, Line] = {}
        for line in text.lines:
            firsts.setdefault(line.text.casefold() if self.ignore_case else line.text, line)
        return replace(text, lines=list(firsts.values()))
