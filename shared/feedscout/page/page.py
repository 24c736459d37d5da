"""Defines `Page`, the one model of an HTML page. It is parsed once, walked once, and read as nodes and blocks.

Whatever else is known of a page is a function of it, marked with `fact` and worked out when it is first asked for:
see `main_content`, `links`, `pictures` and `structured_data`. The diff, the noise rules, listings, values, healing and
the search for error pages all read the same `Page`.
"""

import inspect
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cached_property, wraps
from itertools import chain, count, repeat
from typing import Any, Concatenate, ParamSpec, TypeVar

from selectolax.lexbor import LexborNode

from feedscout.cpu_limit import check_cpu_limit
from feedscout.page.blocks import Block
from feedscout.page.boxes import Boxes
from feedscout.page.layout import TEXT, Links, lay_out
from feedscout.page.nodes import Node, Tree, paragraphs_of
from feedscout.text.strings import one_line

P = ParamSpec("P")
T = TypeVar("T")


class Page:
    """A whole page, or the parts of one that filters have kept."""

    def __init__(
        self,
        roots: Sequence[LexborNode],
        base: str,
        language: str = "",
        selector: str | None = None,
        boxes: Boxes | None = None,
    ) -> None:
        self.roots = list(roots)
        """In page order. None lies inside another."""
        self.base = base
        """What relative links are read against."""
        self.language = language
        """The page's language tag in lower case, or empty. It decides what `1.234` means."""
        self.selector = selector
        """The one that chose the roots, if any did."""
        self.boxes = boxes or {}
        """Where its elements are in its screenshot, if it has one."""
        self.facts: dict[Hashable, Any] = {}
        self._children: dict[Node | None, list[Node]] = {}

    def narrowed(self, roots: Sequence[LexborNode], selector: str | None = None) -> "Page":
        return Page(roots, self.base, self.language, selector or self.selector, self.boxes)

    def remember(self, known: Callable[["Page"], T], value: T) -> None:
        """Gives a `fact` its value, where that is known from elsewhere."""
        self.facts[(inspect.unwrap(known),)] = value

    def without(self, elements: Sequence[LexborNode]) -> "Page":
        """Takes the elements, none of which lies in another, out of the parser's tree. That leaves this page empty."""
        gone, roots = {element.mem_id for element in elements}, {root.mem_id for root in self.roots}
        rest = self.narrowed([root for root in self.roots if root.mem_id not in gone])
        # Its nodes would point into freed memory.
        self.__dict__ = vars(self.narrowed([]))
        for element in elements:
            if element.mem_id not in roots:
                element.decompose()
        return rest

    # Searches by the parser. They are quick, and need no walk.

    def css(self, selector: str) -> list[LexborNode]:
        """For a selector of our own. A user's goes through `selectors.select`, which bounds its cost."""
        return [element for root in self.roots for element in root.css(selector)]

    @property
    def document(self) -> LexborNode | None:
        """The `html` element, even if a selector has left it out."""
        return self.roots[0].parser.root if self.roots else None

    @property
    def title(self) -> str:
        title = self.document and self.document.css_first("head > title")
        return one_line(title.text(), 120) if title else ""

    # The layout. All below raises CheckError if the page nests too deep.

    @cached_property
    def tree(self) -> Tree:
        layout = lay_out(self.roots)
        downloads = frozenset(link.attrs.get("href") or "" for link in self.css("a[download]"))
        return Tree(lambda: layout, layout.texts, downloads)

    @property
    def nodes(self) -> list[Node]:
        """All of them, in page order."""
        return self.tree.nodes

    @cached_property
    def blocks(self) -> list[Block]:
        return list(map(Block, self.tree.texts, self.line_links, count(), repeat(self.tree)))

    @property
    def line_links(self) -> list[Links]:
        return self.tree.layout.links

    def reads_like(self, other: "Page") -> bool:
        """Both have the same blocks with the same links."""
        one, two = ((each.base, each.tree.texts, each.line_links, each.tree.downloads) for each in (self, other))
        return one == two

    @cached_property
    def words(self) -> list[str]:
        """In lower case, figures included."""
        return list(chain.from_iterable(self.tree.layout.words))

    def node_of(self, element: LexborNode) -> Node | None:
        """None for one that shows nothing, such as a script."""
        row = self._rows_by_source.get(element.mem_id)
        return None if row is None else self.tree.node(row)

    def between(self, start: int, end: int) -> list[Node]:
        """The nodes of a stretch, apart from the auxiliary ones."""
        check_cpu_limit()
        nodes, auxiliary = self.nodes[start:end], self.tree.layout.auxiliary[start:end]
        return [node for node, skip in zip(nodes, auxiliary, strict=True) if not skip] if any(auxiliary) else nodes

    def inside(self, node: Node) -> list[Node]:
        """The node and all in it, apart from what is auxiliary."""
        return self.between(node.start, node.end)

    def text_in(self, node: Node) -> str:
        return " ".join(paragraphs_of(self.inside(node)))

    def reading_size(self, start: int = 0, end: int | None = None) -> int:
        """Of a stretch of nodes, or of the whole page."""
        sizes = self.tree.layout.reading_sizes
        return sizes[-1 if end is None else end] - sizes[start]

    def all_children(self, node: Node | None) -> Iterator[Node]:
        """Those of None are the roots."""
        return map(self.tree.node, self._child_rows(node))

    def _child_rows(self, node: Node | None) -> Iterator[int]:
        layout = self.tree.layout
        row, end = (node.start + 1, node.end) if node else (0, len(layout.rows))
        while row < end:
            yield row
            row = layout.ends.get(row, row + 1)

    def children(self, node: Node | None) -> list[Node]:
        """Apart from the auxiliary ones and mere spaces."""
        if node not in self._children:
            shown = (each for each in self.all_children(node) if not each.is_auxiliary)
            self._children[node] = [each for each in shown if each.tag != TEXT or each.text.strip()]
        return self._children[node]

    def children_over(self, node: Node, size: float, *, from_the_end: bool = False) -> Iterator[Node]:
        """The elements directly in it that have more than this many characters."""
        tree, ends = self.tree, self.tree.layout.ends
        rows = reversed([*self._child_rows(node)]) if from_the_end else self._child_rows(node)
        return (tree.node(row) for row in rows if row in ends and tree.size_of(row) > size)

    def place(self, node: Node) -> int:
        """Its position among the `children` of its parent."""
        return bisect_left(self.children(node.parent), node.start, key=lambda sibling: sibling.start)

    @cached_property
    def _rows_by_source(self) -> dict[int, int]:
        rows = self.tree.layout.rows
        return {source.mem_id: row for row in self.tree.layout.ends if type(source := rows[row][0]) is LexborNode}


def fact(compute: Callable[Concatenate[Page, P], T]) -> Callable[Concatenate[Page, P], T]:
    """Makes a function of a page run once for each page. What it gives must not hold the page: see `nodes`."""

    @wraps(compute)
    def remembered(page: Page, /, *args: P.args, **kwargs: P.kwargs) -> T:
        key = (compute, *args, *kwargs.items())
        if key not in page.facts:
            page.facts[key] = compute(page, *args, **kwargs)
        found: T = page.facts[key]
        return found

    return remembered
