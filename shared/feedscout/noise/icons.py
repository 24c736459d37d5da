"""Adds a line for what a page says without text: a file behind an icon, or a state that only a symbol's label gives."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import islice

from selectolax.lexbor import LexborNode

from feedscout.diff.version import Version
from feedscout.noise.vocabulary import names_a_state
from feedscout.page.content_types import Lines
from feedscout.page.downloads import downloads_of
from feedscout.page.nodes import Line, Node
from feedscout.page.page import Page, fact
from feedscout.text.strings import one_line

_STATE = re.compile(r"up|down|ok|online|available|healthy|green|amber|yellow|red", re.IGNORECASE)
_LONGEST_STATE = 30
_LONGEST_ROW = 60
_DEPTH = 4
_MOST_ICONS = 1000


@dataclass(frozen=True, slots=True)
class _IconLine(Line):
    row: str = field(kw_only=True)
    """The words that it stands beside."""
    is_written = False


def with_icons(text: Lines) -> Lines:
    """Each such icon becomes a line after the page's own."""
    if (page := text.page) is None:
        return text
    rows: dict[Node, str] = {}
    lines = [
        _IconLine(f"{row} ({said})", ((0, 0, href),) if href else (), row=row)
        for element, said, href in icons_in(page)[:_MOST_ICONS]
        if (row := _row_of(page.node_of(element), page, rows))
    ]
    return replace(text, lines=[*text.lines, *lines]) if lines else text


def excuse_icons_of_other_rows(old: Version, new: Version) -> None:
    """An icon that comes or goes with its row is told with that row, or is noise with it."""
    icons = [
        {n: line.row for n, line in enumerate(each.text.lines) if isinstance(line, _IconLine)} for each in (old, new)
    ]
    before, after = (Counter(rows.values()) for rows in icons)
    lasting = {row for row, count in before.items() if after[row] == count}
    for version, rows in zip((old, new), icons, strict=True):
        version.excused |= {n: "" for n, row in rows.items() if row not in lasting}


@fact
def icons_in(page: Page) -> list[tuple[LexborNode, str, str | None]]:
    """Each with what it says and where it leads. This needs no layout."""
    found: list[tuple[LexborNode, str, str | None]] = []
    for root in page.roots:
        for element in root.css("a[href]"):
            href = element.attrs.get("href") or ""
            if not element.text(strip=True) and downloads_of(Line("", ((0, 0, href),)), page.base):
                found.append((element, "file", href))
        for element in root.css("img[alt], :is(i, span, svg, td, div):is([title], [aria-label])"):
            names = element.attrs
            said = (names.get("alt") or names.get("aria-label") or names.get("title") or "").strip()
            is_a_state = 0 < len(said) <= _LONGEST_STATE and (_STATE.fullmatch(said) or names_a_state(said))
            if is_a_state and not element.text(strip=True):
                found.append((element, one_line(said, _LONGEST_STATE), None))
    return found


def _row_of(icon: Node | None, page: Page, known: dict[Node, str]) -> str:
    row = next((node for node in islice(icon.ancestors(), _DEPTH) if node.size), None) if icon else None
    if row and row not in known:
        texts = (page.nodes[n].text for n in range(row.start, row.end))
        known[row] = one_line(" ".join(islice(filter(str.strip, texts), _LONGEST_ROW))[:2000], _LONGEST_ROW)
    return known[row] if row else ""
