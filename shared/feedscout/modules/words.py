"""A line as the words that a diff compares."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from feedscout.filters.content import Line
from feedscout.model.address import resolve

# Scripts written without spaces are compared by character. A figure such as 1,299.00 or 07:10 is one word.
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W{UNSPACED}]|[\u0300-\u036f\u0900-\u0dff])"
_WORD = re.compile(rf"( ?)((?:{_LETTER}|(?<=\d)[.,:](?=\d)|(?<=\w)['’](?=\w)){{1,200}}|\S)")
_DOWNLOAD = re.compile(
    r"[^?#]*\.(pdf|csv|tsv|xlsx?|docx?|pptx?|od[tsp]|epub|zip|gz|tgz|xz|bz2|zst|7z|rar|exe|msi|dmg|pkg|deb|rpm|apk|iso"
    r"|jar|whl|appimage|ics)(?=[?#]|$)",
    re.IGNORECASE,
)


class Word(NamedTuple):
    text: str
    space: str
    """What stands before it: one space or nothing."""
    href: str | None


def words_of(line: Line, base: str) -> list[Word]:
    words, position = [], 0
    links = iter([(start, end, resolve(base, href)) for start, end, href in line.links])
    link = next(links, None)
    for space, text in _WORD.findall(line.text):
        while link and link[1] <= position:
            link = next(links, None)
        position += len(text)
        words.append(Word(text, space, link[2] if link and link[0] < position else None))
    return words


def joined(words: list[Word]) -> str:
    return "".join(word.space + word.text for word in words).strip()


def downloads_of(line: Line, base: str) -> dict[str, str]:
    """The files that a line links to: each one's address without a query, and the link as it was written.

    A new file behind the same words is a change. Other links, and any link's query, are left out:
    they carry session and tracking tokens far more often than news.
    """
    found = ((resolve(base, match[0]), href) for _, _, href in line.links if (match := _DOWNLOAD.match(href.strip())))
    return {url: href for url, href in found if url}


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
