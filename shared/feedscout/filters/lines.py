"""Filters that choose lines by regular expression."""

from typing import Annotated, ClassVar

from pydantic import BeforeValidator, Field

from feedscout.filters.base import Filter
from feedscout.filters.content import Content, Lines
from feedscout.filters.patterns import Pattern, matching
from feedscout.filters.reading import as_lines


def _listed(value: object) -> object:
    """JSON and DynamoDB give a pattern such as 2026 as a number."""
    patterns = value if isinstance(value, list | tuple) else [value]
    return [str(pattern) if type(pattern) is int else pattern for pattern in patterns]


class _LineFilter(Filter):
    keeps_matches: ClassVar[bool]

    patterns: Annotated[list[Pattern], BeforeValidator(_listed), Field(min_length=1, max_length=100)]

    def apply(self, content: Content) -> Lines:
        text = as_lines(content)
        found = matching(self.patterns, [line.text for line in text.lines])
        return Lines([line for n, line in enumerate(text.lines) if (n in found) == self.keeps_matches], text.base)


class KeepLines(_LineFilter):
    """Keep only the lines in which a regular expression is found."""

    name = "keep_lines"
    keeps_matches = True


class DropLines(_LineFilter):
    """Take out the lines in which a regular expression is found."""

    name = "drop_lines"
    keeps_matches = False
