"""What a page says without text: a file behind an icon, or a state that only a symbol's label gives."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

from selectolax.lexbor import LexborNode

from feedscout.noise.downloads import downloads_of
from feedscout.noise.version import Version
from feedscout.noise.vocabulary import names_a_state
from feedscout.page.content import Line, Lines, Markup
from feedscout.page.layout import UNSEEN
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


def with_icons(text: Lines, markup: Markup) -> Lines:
    """Each such icon becomes a line after the page's own."""
    rows: dict[int, str] = {}
    lines = [
        _IconLine(f"{row} ({said})", ((0, 0, href),) if href else (), row=row)
        for node, said, href in islice(icons_in(markup), _MOST_ICONS)
        if (row := _row_of(node, rows))
    ]
    return replace(text, lines=[*text.lines, *lines]) if lines else text


def is_written(line: Line) -> bool:
    return not isinstance(line, _IconLine)


def excuse_strays(old: Version, new: Version) -> None:
    """An icon that comes or goes with its row is told with that row, or is noise with it."""
    icons = [
        {n: line.row for n, line in enumerate(each.text.lines) if isinstance(line, _IconLine)} for each in (old, new)
    ]
    before, after = (Counter(rows.values()) for rows in icons)
    lasting = {row for row, count in before.items() if after[row] == count}
    for version, rows in zip((old, new), icons, strict=True):
        version.excused |= {n: "" for n, row in rows.items() if row not in lasting}


def icons_in(markup: Markup) -> Iterator[tuple[LexborNode, str, str | None]]:
    """Each with what it says and where it leads."""
    for root in markup.nodes:
        for node in root.css("a[href]"):
            href = node.attrs.get("href") or ""
            if not node.text(strip=True) and downloads_of(Line("", ((0, 0, href),)), markup.base):
                yield node, "file", href
        for node in root.css("img[alt], :is(i, span, svg, td, div):is([title], [aria-label])"):
            names = node.attrs
            said = (names.get("alt") or names.get("aria-label") or names.get("title") or "").strip()
            is_a_state = 0 < len(said) <= _LONGEST_STATE and (_STATE.fullmatch(said) or names_a_state(said))
            if is_a_state and not node.text(strip=True):
                yield node, one_line(said, _LONGEST_STATE), None


def _shown_text(node: LexborNode) -> str:
    texts = (each for each in node.traverse(include_text=True) if each.is_text_node)
    shown = (each.text_content or "" for each in texts if each.parent is None or each.parent.tag not in UNSEEN)
    return " ".join(islice(filter(str.strip, shown), _LONGEST_ROW))[:2000]


def _row_of(icon: LexborNode, known: dict[int, str]) -> str:
    node = icon.parent
    for _ in range(_DEPTH):
        if node is None or node.tag == "-document":
            break
        if node.mem_id not in known:
            known[node.mem_id] = one_line(_shown_text(node), _LONGEST_ROW)
        if known[node.mem_id]:
            return known[node.mem_id]
        node = node.parent
    return ""
