"""Adds a line for each icon that says something, so that a diff sees it."""

from collections import Counter
from dataclasses import dataclass, field, replace

from feedscout.diff.version import Version
from feedscout.page.blocks import Line
from feedscout.page.content_types import Lines
from feedscout.page.icons import icons_in


@dataclass(slots=True, unsafe_hash=True)
class _IconLine(Line):
    row: str = field(kw_only=True)
    is_written = False


def with_icons(text: Lines) -> Lines:
    """Each such icon becomes a line after the page's own."""
    icons = icons_in(text.page) if text.page else ()
    lines = [_IconLine(f"{row} ({said})", ((0, 0, href),) if href else (), row=row) for row, said, href in icons]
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
