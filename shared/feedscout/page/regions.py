"""Where a page has its title and its content."""

from collections.abc import Sequence
from functools import cached_property

from feedscout.page.content import Line
from feedscout.page.layout import Box, PlacedLine

PAGE_TAGS = ("html", "body")
ARTICLE = 1000
"""Characters of unlinked text from which a page is taken to be about its text."""
_NEARLY_ALL = 0.85


class Landmarks:
    def __init__(self, lines: Sequence[Line]) -> None:
        self._lines = [line for line in lines if isinstance(line, PlacedLine)]

    def is_in_content(self, box: Box) -> bool:
        return self.content is not None and self.content in box.outward()

    @cached_property
    def around_content(self) -> set[Box]:
        return set(self.content.outward()) if self.content else set()

    @cached_property
    def _boxes(self) -> list[Box]:
        seen: dict[Box, None] = {}
        for line in self._lines:
            for box in line.runs[0][1].outward():
                if box in seen:
                    break
                seen[box] = None
        return list(seen)

    @cached_property
    def title(self) -> Box | None:
        """A linked `h1` is a logo or a teaser."""
        return next((box for box in self._boxes if box.tag == "h1" and not box.linked), None)

    @cached_property
    def around_title(self) -> set[Box]:
        return set(self.title.outward()) if self.title else set()

    @cached_property
    def body(self) -> Box:
        """The smallest element with nearly all the prose."""
        page = self._lines[0].root
        return min(
            (box for box in self._boxes if box.prose >= _NEARLY_ALL * page.prose),
            key=lambda box: box.size,
            default=page,
        )

    @cached_property
    def declared(self) -> Box | None:
        page = self._lines[0].root
        named = {node.mem_id for node in page.node.css("main, [role=main], #main, #content, #main-content")}
        mains = [box for box in self._boxes if box.node.mem_id in named and box.tag not in PAGE_TAGS]
        main = max(mains, key=lambda box: (box.tag == "main", box.size), default=None)
        return main if main and (main.prose >= page.prose / 4 or page.prose < ARTICLE) else None

    @cached_property
    def content(self) -> Box | None:
        """The element that says it is the main one. Failing that, the one with the title and nearly all the prose."""
        page = self._lines[0].root
        if page.tag not in PAGE_TAGS:
            return None
        if self.declared:
            return self.declared
        holders = [
            box
            for box in self.around_title or self._boxes
            if box.prose >= max(ARTICLE, _NEARLY_ALL * page.prose) and box.size >= page.size / 2
        ]
        holder = min(holders, key=lambda box: box.size, default=page)
        return holder if holder.size < page.size else None
