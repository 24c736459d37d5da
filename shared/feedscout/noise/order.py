"""Tells a harmless reordering from a line that moved under another heading, label or card.

"API / up / Web / down" and "API / down / Web / up" have the same lines.
"""

import re
from collections.abc import Hashable
from functools import cached_property
from itertools import islice

from feedscout.diff.version import Version
from feedscout.page.blocks import Block, Line
from feedscout.page.nodes import HEADINGS, Node
from feedscout.page.regions import standing_of
from feedscout.text.dates import is_moment
from feedscout.text.money import may_state_a_price
from feedscout.text.vocabulary import RANKING, states_in
from feedscout.text.words import word_count

_HEADINGS = HEADINGS | {"caption", "legend", "summary"}
_ITEMS = {"li", "tr", "option"}
_LISTS = {"ul", "ol", "tbody", "table", "select"}
_RECORD_LINES = 12
_VALUE_WORDS = 3
_DEPTH = 12
_AROUND = "around the subject"


class Places:
    """The place of each line of a version: its heading, the rest of its card or row, and its label."""

    def __init__(self, version: Version) -> None:
        self._lines, self._keys, self._is_data = version.text.lines, version.keys, version.is_data
        self._page = version.text.page
        self._blocks = self._page.blocks if self._page else []
        self._position = {line.number: n for n, line in enumerate(self._lines) if isinstance(line, Block)}

    def of(self, n: int) -> Hashable:
        if self._is_data:  # a row of JSON begins with its path
            return None
        line, heading = self._lines[n], self._headings[n]
        if standing_of(line, self._page).is_around:  # a teaser that enters the subject is new there
            return _AROUND
        record = self._record(line) if isinstance(line, Block) else None
        members = self._members(record) if record else []
        if record and heading is not None and heading in members:
            heading = self._headings[members[0]]
        is_first = bool(members) and members[0] == n
        is_bound = self._is_ranked(line, heading) or (not is_first and self._needs_its_label(n))
        return (
            None if heading is None else self._keys[heading],
            frozenset(self._keys[member] for member in members if self._keys[member]),
            self._keys[n - 1] if is_bound and n else None,
        )

    @cached_property
    def _headings(self) -> list[int | None]:
        """For each line, the heading that it stands under. A pool that moves from "Open" to "Closed" is news."""
        found: list[int | None] = []
        stack: list[tuple[int, str, float]] = []  # position, rank, and the line at which its section ends
        for n, line in enumerate(self._lines):
            rank, end = _heading_of(line)
            number = line.number if isinstance(line, Block) else n
            while stack and (number >= stack[-1][2] or (rank and stack[-1][1] >= rank and stack[-1][2] <= end)):
                stack.pop()
            found.append(stack[-1][0] if stack else None)
            if rank:
                stack.append((n, rank, end))
        return found

    def _record(self, line: Block) -> Node | None:
        """The card or row that it is part of: one of several alike, which names something."""
        for node in islice(line.element.outward(), _DEPTH):
            if node.height > _RECORD_LINES:
                break
            is_group = (
                node.height > 1 and node.tag not in _LISTS and (node.tag in _ITEMS or self._has_a_like_sibling(node))
            )
            if is_group and not all(_is_value(each.text) for each in self._blocks[node.first_block : node.end_block]):
                return node
        return None

    def _has_a_like_sibling(self, node: Node) -> bool:
        for number in (node.first_block - 1, node.end_block):
            line = self._lines[self._position[number]] if number in self._position else None
            for other in islice(line.element.outward(), _DEPTH) if isinstance(line, Block) else ():
                if other.height > 1 and other.is_like(node):
                    return True
        return False

    def _members(self, record: Node) -> list[int]:
        return [
            self._position[number] for number in range(record.first_block, record.end_block) if number in self._position
        ]

    def _needs_its_label(self, n: int) -> bool:
        """A value means nothing without the line above it. Nor does the line under a bare date or a term."""
        line, above = self._lines[n], self._lines[max(0, n - 1)]
        if isinstance(line, Block):
            own = {node.tag for node in islice(line.element.outward(), _DEPTH) if node.height == 1}
            if "dd" in own or own & (_ITEMS | _HEADINGS | {"dt"}):
                return "dd" in own
            if any(node.tag in ("td", "dd", "pre") for node in islice(line.element.outward(), 3)):
                return True
        return _is_value(line.text) or is_moment(above.text)

    def _is_ranked(self, line: Line, heading: int | None) -> bool:
        """The order is the content: under a heading such as "Top 10", or in numbered steps."""
        if heading is not None and RANKING.search(self._lines[heading].text[:200]):
            return True
        nodes = islice(line.element.outward(), 4) if isinstance(line, Block) else ()
        return any(node.tag == "ol" and not node.linked for node in nodes)


def _heading_of(line: Line) -> tuple[str, float]:
    """Its rank, empty if it is no heading, and where the element that it heads ends."""
    is_label = line.text.endswith(":") and len(line.text) < 80
    if not isinstance(line, Block):
        return "h8" if is_label else "", float("inf")
    nodes = list(islice(line.element.outward(), _DEPTH))
    own = [node.tag for node in nodes if node.height == 1]
    rank = next((tag if tag[0] == "h" else "h7" for tag in own if tag in _HEADINGS), "")
    is_bold = (
        bool({"b", "strong", "dt"}.intersection(own)) and not _ITEMS.intersection(own) and not _is_value(line.text)
    )
    end = next((node.end_block for node in nodes if node.end_block > line.number + 1), line.number + 1)
    return rank or ("h8" if is_label or is_bold else ""), end


def _is_value(text: str) -> bool:
    words = word_count(text[:200])
    is_figure = bool(re.search(r"\d", text)) and (
        words == 0 or text[0].isdigit() or ":" in text or may_state_a_price(text)
    )
    return words <= _VALUE_WORDS and (words == 0 or is_figure or bool(states_in(text)))
