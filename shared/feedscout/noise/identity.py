"""What makes two lines the same, and where two sequences differ."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from rapidfuzz.distance import Indel

from feedscout.filters.content import Line
from feedscout.model.address import resolve

UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""Scripts that are written without spaces."""

_IDLE_SPACE = re.compile(rf" (?:(?<=[\W{UNSPACED}] )|(?=[\W{UNSPACED}]))(?!(?<=\d[.,:] )\d)")
"""Beside punctuation or in a script without spaces, it comes and goes with the markup's indents and changes no word."""
_FILE = re.compile(
    r"\.(?:pdf|csv|tsv|txt|rtf|json|xlsx?|xlsm|docx?|pptx?|od[tsp]|epub|zip|tar|gz|tgz|xz|bz2|zst|7z|rar|exe|msix?|dmg"
    r"|pkg|deb|rpm|apk|iso|img|bin|jar|whl|appimage|ics|gpx|km[lz]|geojson|parquet|torrent|mp[34])(?:/|$)",
    re.IGNORECASE,
)
_DELIVERY = re.compile(r"/(?:download|attachment|get_?file|show(?:published)?document)s?(?:\.\w+)?(?:/|$)", re.I)
_OFFER = re.compile(
    r"\W*(?:download|herunterladen|télécharger|descargar|scarica|baixar|скачать|ダウンロード|下载)", re.I
)
_NAMING_KEY = re.compile(
    r"(?:file|doc|document|attachment|media)?_?(?:id|name)?|path|f|release|edition|date|year", re.I
)
_EDITION = re.compile(r"(?:v|ver|version|rev|revision)=v?\d{1,8}(?:[.-]\d{1,4}){0,3}", re.IGNORECASE)
"""A longer number is the time of the request, put there to defeat caches."""


class Block(NamedTuple):
    """A stretch in which two sequences differ."""

    old: range
    new: range


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Block]:
    numbers: dict[Hashable, int] = {}
    a, b = ([numbers.setdefault(item, len(numbers)) for item in items] for items in (old, new))
    found, i, j = [], 0, 0
    for block in Indel.opcodes(a, b).as_matching_blocks():
        if (i, j) != (block.a, block.b):
            found.append(Block(range(i, block.a), range(j, block.b)))
        i, j = block.a + block.size, block.b + block.size
    return found


def tight(text: str) -> str:
    """Without the spaces that change no word."""
    return _IDLE_SPACE.sub("", text)


def downloads_of(line: Line, base: str) -> dict[str, str]:
    """The files that a line links to: each one's lasting address, and the link as it was written.

    A new file behind the same words is a change. Other links, and the parts of a query that do not name the file,
    are left out: they carry session and tracking tokens far more often than news.
    """
    found = {}
    for _, _, href in line.links:
        path, _, query = href.strip().partition("#")[0].partition("?")
        path = path.partition(";")[0].replace("/index.php/", "/")  # PHP sites answer at both
        is_offered = len(line.links) == 1 and len(line.text) < 60 and _OFFER.match(line.text)
        if is_offered or _FILE.search(path) or _DELIVERY.search(f"/{path}") or _is_fetched_by_name(query):
            naming = "&".join(sorted(filter(_names_the_file, query.split("&"))))
            if (path or naming) and (url := resolve(base, f"{path}?{naming}" if naming else path)):
                found[url] = href
    return found


def _is_fetched_by_name(query: str) -> bool:
    return any(_FILE.search(pair) and _names_the_file(pair) for pair in query.split("&"))


def _names_the_file(pair: str) -> bool:
    key, _, value = pair.partition("=")
    return bool(key and value and (_NAMING_KEY.fullmatch(key) or _EDITION.fullmatch(pair)))


def link_paths(line: Line) -> frozenset[str]:
    """Where its links lead, without the queries in which tokens travel."""
    return frozenset(re.split("[?#;]", href, maxsplit=1)[0] for _, _, href in line.links)
