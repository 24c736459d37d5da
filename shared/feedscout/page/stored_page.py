"""Keeps the lines of a watch's last page in its memory, so that the next check need not parse that page again.

A `StoredPage` answers for its lines at once. It parses the page only when something asks for an element, as a rule
does for a line that has gone.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import selectolax
from selectolax.lexbor import LexborNode

from feedscout.model.memory import Memory, Slot
from feedscout.page.boxes import Boxes
from feedscout.page.content_types import Content
from feedscout.page.icons import Icon, icons_in, shows_the_same
from feedscout.page.layout import LAYOUT_VERSION, Layout, Links, lay_out
from feedscout.page.nodes import Tree
from feedscout.page.page import Page

_MOST_CHARACTERS = 1_000_000
_READER = f"{LAYOUT_VERSION} {selectolax.__version__}"


class OutdatedError(Exception):
    """The page no longer gives the lines that were stored. The check must start again without them."""


@dataclass(frozen=True)
class _StoredLines:
    reader: str = ""
    """Lines that another release read might differ from today's though the page did not, so they are not used."""
    base: str = ""
    language: str = ""
    texts: str = ""
    links: str = ""
    """Like `texts`, a row for each line. Plain strings are several times quicker to store than lists."""
    downloads: tuple[str, ...] = ()
    icons: tuple[Icon, ...] = ()


_SLOT = Slot("lines", _StoredLines)


class StoredPage(Page):
    def __init__(self, stored: _StoredLines, read: Callable[[], Content | None]) -> None:
        super().__init__([], stored.base, stored.language)
        del self.roots, self.boxes
        self._stored, self._read = stored, cache(read)
        self.remember(icons_in, stored.icons)

    @cached_property
    def roots(self) -> list[LexborNode]:  # type: ignore[override]
        return _page(self._read).roots

    @cached_property
    def boxes(self) -> Boxes:  # type: ignore[override]
        return _page(self._read).boxes

    @cached_property
    def tree(self) -> Tree:
        texts, read = self._stored.texts.split("\n"), self._read

        def layout() -> Layout:
            if (found := lay_out(_page(read).roots)).texts != texts:
                raise OutdatedError
            return found

        return Tree(layout, texts, frozenset(self._stored.downloads))

    @cached_property
    def line_links(self) -> list[Links]:
        return [_decoded(row) if row else () for row in self._stored.links.split("\0|")]


def _page(read: Callable[[], Content | None]) -> Page:
    if not isinstance(page := read(), Page):
        raise OutdatedError
    return page


def stored_page(memory: Mapping[str, Any], read: Callable[[], Content | None]) -> StoredPage | None:
    """`read` parses the page that the memory was left by."""
    stored = _SLOT.read(memory)
    return StoredPage(stored, read) if stored and stored.reader == _READER else None


def storing(page: Page, before: Content | None) -> Memory:
    """The memory to set: nothing if it has these very lines. Those of a very large page are not kept."""
    if isinstance(before, StoredPage) and before.language == page.language and shows_the_same(before, page):
        return {}
    texts = "\n".join(page.tree.texts)
    if not texts or len(texts) + sum(len(link[2]) for links in page.line_links for link in links) > _MOST_CHARACTERS:
        return _SLOT.write(_StoredLines())
    links = "\0|".join([_encoded(each) if each else "" for each in page.line_links])
    downloads = tuple(sorted(page.tree.downloads))
    return _SLOT.write(_StoredLines(_READER, page.base, page.language, texts, links, downloads, icons_in(page)))


def without_lines(memory: Mapping[str, Any]) -> Memory:
    return {key: value for key, value in memory.items() if key != _SLOT.key}


def _encoded(links: Links) -> str:
    """The parser leaves no NUL in an address."""
    return "\0".join([f"{start} {end} {href}" for start, end, href in links])


def _decoded(row: str) -> Links:
    parts = [link.split(" ", 2) for link in row.split("\0")]
    return tuple([(int(start), int(end), href) for start, end, href in parts])
