"""Users' regular expressions, with bounds on what they may cost."""

import time
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Annotated

import regex
from pydantic import AfterValidator, Field

from feedscout.model.errors import CheckError

TIME_LIMIT = 2.0
"""Seconds for one filter on one page."""
MAX_REPEATS = 10_000

_SYNTAX = regex.compile(r"\\.|\[\^?\]?(?:\\.|[^\]])*\]|\{\s*(\d+)[\d\s,]*\}|.", regex.DOTALL)
_RECURSION = regex.compile(r"(?<!\\)(?:\\\\)*\(\?(?:R|[+-]?\d|&|P[>&])")
_NEGATION = regex.compile(r"\(\?<?!")
_ANYTHING = regex.compile(r"\^?\.(?:[*+]\$?)?")


def _valid_pattern(pattern: str) -> str:
    pattern = unicodedata.normalize("NFC", pattern)  # as the lines are
    if not pattern.strip():
        raise ValueError("a blank pattern would match nearly every line")
    if _RECURSION.search(pattern):
        raise ValueError(f"{pattern!r} calls itself or one of its groups, which can use up all memory")
    if _unrolled_size(pattern) > MAX_REPEATS:
        raise ValueError(f"{pattern!r} repeats more than {MAX_REPEATS:,} times")
    try:
        compiled = regex.compile(pattern)
        matches_every_line = _matches_every_line(compiled)
    except (regex.error, RecursionError, TimeoutError, ValueError) as error:
        raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
    if matches_every_line:
        raise ValueError(f"{pattern!r} matches every line; look for a stray | or *")
    return pattern


def _matches_every_line(compiled: regex.Pattern[str]) -> bool:
    """Catches the slips, which match nothing at all and so are found everywhere: `Visitors|`, `x*`."""
    if _NEGATION.search(compiled.pattern):  # `^(?!.*Price)` matches nothing at all too, but only in some lines
        return False
    return bool(_ANYTHING.fullmatch(compiled.pattern)) or all(
        any(not match[0] for match in compiled.finditer(line, timeout=TIME_LIMIT)) for line in ("a", "0", "?")
    )


def _unrolled_size(pattern: str) -> int:
    """Compiling writes counted repeats out and has no timeout: `(a{1000}){1000}` takes 250 MB."""
    groups, last = [0], 0
    for token in _SYNTAX.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
        elif token[1]:
            extra = last * max(int(token[1]) - 1, 0)
            groups[-1] += extra
            last += extra
        elif not token[0].isspace():  # which verbose patterns ignore
            last = groups.pop() if token[0] == ")" and len(groups) > 1 else 1
            groups[-1] += last
    return sum(groups)


Pattern = Annotated[str, Field(max_length=1000), AfterValidator(_valid_pattern)]


def matching(patterns: Iterable[str], texts: Sequence[str]) -> set[int]:
    """The positions of the texts in which any of the patterns is found."""
    deadline = time.monotonic() + TIME_LIMIT
    found: set[int] = set()
    for pattern in patterns:
        search = regex.compile(pattern).search
        try:
            for position, text in enumerate(texts):
                if (left := deadline - time.monotonic()) <= 0:
                    raise TimeoutError
                if search(text, timeout=left):
                    found.add(position)
        except TimeoutError:
            raise CheckError(f"the pattern {pattern} ran for over {TIME_LIMIT:g} s on this page; simplify it") from None
    return found
