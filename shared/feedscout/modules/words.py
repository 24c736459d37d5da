"""A line as the words that a diff compares."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import unquote

from feedscout.filters.allowance import keep_pace
from feedscout.filters.content import Line
from feedscout.model.address import resolve
from feedscout.noise.identity import UNSPACED
from feedscout.noise.spans import Span

# Scripts written without spaces are compared by character. A figure such as 1,299.00 or 07:10 is one word.
_LETTER = rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])"
_WORD = re.compile(rf"( ?)((?:{_LETTER}|(?<=\d)[.,:](?=\d)|(?<=\w)['’](?=\w)){{1,200}}|\S)")


class Word(NamedTuple):
    text: str
    space: str
    """What stands before it: one space or nothing."""
    href: str | None
    ticks: bool = False
    """It changes by itself, so it equals any other word that does."""


def words_of(line: Line, base: str, ticking: Sequence[Span] = ()) -> list[Word]:
    words: list[Word] = []
    position = 0
    links = iter([(start, end, resolve(base, href)) for start, end, href in line.links])
    link = next(links, None)
    for match in _WORD.finditer(line.text):
        space, text = match.groups()
        if len(words) % 1000 == 999:
            keep_pace()
        while link and link[1] <= position:
            link = next(links, None)
        position += len(text)
        ticks = any(span.start <= match.start(2) and match.end() <= span.end for span in ticking)
        if ticks and words and words[-1].ticks:
            words[-1] = words[-1]._replace(text=words[-1].text + space + text)
        else:
            words.append(Word(text, space, link[2] if link and link[0] < position else None, ticks))
    return words


def joined(words: list[Word]) -> str:
    return "".join(word.space + word.text for word in words).strip()


def file_words(files: dict[str, str], others: dict[str, str], base: str) -> list[Word]:
    """The files that `others` lacks, as words: by name, or by whole address where the name alone is the same."""
    taken = {_file_name(url) for url in others if url not in files}
    return [
        Word(url if _file_name(url) in taken else _file_name(url), " ", resolve(base, href))
        for url, href in files.items()
        if url not in others
    ]


def _file_name(url: str) -> str:
    return unquote(url.rpartition("/")[2])
