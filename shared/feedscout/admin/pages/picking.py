"""From a click in the preview to a filter, and from the filters to the parts that they keep and ignore."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Self

from selectolax.lexbor import LexborNode, SelectolaxError

from feedscout.admin.pages.form import texts_of
from feedscout.errors import CheckError, InputError
from feedscout.healing.selectors import selectors_for
from feedscout.healing.words import Box, Sheet
from feedscout.model.urldata import URLData
from feedscout.model.watch import Step, name_of
from feedscout.page.content import Markup
from feedscout.page.reading import read

_MOST_TRIES = 200
_MOST_MARKS = 500


@dataclass(frozen=True)
class Outline:
    """A page's elements, numbered in page order. The shown copy carries the numbers."""

    root: LexborNode
    base: str
    boxes: list[Box]
    numbers: dict[int, int]
    """By `mem_id`."""

    @classmethod
    def of(cls, page: URLData) -> Self | None:
        """None unless it is HTML."""
        with suppress(CheckError):
            if isinstance(content := read(page), Markup) and content.nodes:
                boxes = Sheet(content.nodes).boxes
                return cls(content.nodes[0], content.base, [*boxes.values()], {key: n for n, key in enumerate(boxes)})
        return None

    def with_pick(self, filters: list[Step], number: str, *, is_kept: bool) -> list[Step]:
        """Picks join the leading `css` and `remove`. Those see the page as it was shown, positions included."""
        if not (number.isascii() and number.isdecimal() and len(number) < 9 and 0 < int(number) < len(self.boxes)):
            raise InputError("click a part of the page first")
        selector, name = self._selector(self.boxes[int(number)]), "css" if is_kept else "remove"
        place = int(not is_kept and bool(filters) and name_of(filters[0]) == "css")
        is_there = place < len(filters) and name_of(filters[place]) == name
        old = texts_of("filter", filters[place])["selector"] if is_there else ""
        joined = old if selector in old.split(", ") else ", ".join(filter(None, (old, selector)))
        return [*filters[:place], {name: joined}, *filters[place + is_there :]]

    def marks(self, filters: list[Step]) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {"css": [], "remove": []}
        for step in filters:
            if name_of(step) in found and (selector := texts_of("filter", step)["selector"]):
                numbers = (self.numbers.get(node.mem_id) for node in self._matches(selector))
                found[name_of(step)] += islice(filter(None, numbers), _MOST_MARKS)
        return found

    def _selector(self, box: Box) -> str:
        """The sturdiest that matches this element alone: one that took more could hide a change."""
        for named in selectors_for(box, by_position=True)[:_MOST_TRIES]:
            if {node.mem_id for node in self._matches(named.selector)} == {box.node.mem_id}:
                return named.selector
        parent = box.parent
        if parent is None:
            return "html"
        siblings = [node.mem_id for node in parent.node.iter() if node.is_element_node]
        return f"{self._selector(parent)} > :nth-child({siblings.index(box.node.mem_id) + 1})"

    def _matches(self, selector: str) -> list[LexborNode]:
        try:
            return self.root.css(selector)
        except SelectolaxError:
            return []
