"""Defines the nodes of a page, which are its elements and texts, and the tree that makes them on demand.

No node or block refers back to its page or down to its children. So there is no cycle, and the parser's memory, which
Python's collector cannot see, is freed as soon as a check ends.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from operator import itemgetter

from selectolax.lexbor import LexborNode

from feedscout.cpu_limit import check_cpu_limit
from feedscout.page.layout import TEXT, Layout
from feedscout.text.words import name_words, split_camel_case

HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})

_LONGEST_NAMES = 2000
_MOST_WRAPPERS = 4


@dataclass(slots=True, eq=False, repr=False)
class Node:
    """An element or a piece of text. It and all inside it are `page.nodes[start:end]`."""

    source: LexborNode
    """The parser's element, for CSS searches. For a text, the element around it."""
    tag: str
    parent: "Node | None"
    """None for a root: the whole page, or an element that a selector chose."""
    start: int
    end: int
    depth: int
    paragraph: int
    """Equal for texts with only inline markup between them. Unlike a block, it ends at a cell or a button."""
    _layout: Layout
    _anchor: "Node | None"
    _heading: "Node | None"
    text: str = ""
    """Of a text, with its spaces."""
    is_anchor: bool = False
    _attributes: dict[str, str | None] | None = None
    _names: str | None = None

    @property
    def is_auxiliary(self) -> bool:
        """It is in a drawing, a list of choices, a fallback or a note for screen readers, which few readers see."""
        return self._layout.auxiliary[self.start] == 1

    @property
    def anchor(self) -> "Node | None":
        """The link that it is, or stands in."""
        return self if self.is_anchor else self._anchor

    @property
    def heading(self) -> "Node | None":
        """The heading that it is, or stands in."""
        return self if self.tag in HEADINGS else self._heading

    @property
    def first_block(self) -> int:
        layout = self._layout
        first, end = layout.runs_before[self.start], layout.runs_before[self.end]
        return layout.runs[first][1] if end > first else 0

    @property
    def end_block(self) -> int:
        """Its text stands in `page.blocks[first_block:end_block]`."""
        layout = self._layout
        first, end = layout.runs_before[self.start], layout.runs_before[self.end]
        return layout.runs[end - 1][1] + 1 if end > first else 0

    @property
    def size(self) -> int:
        """Characters of text."""
        sizes, before = self._layout.sizes, self._layout.runs_before
        return sizes[before[self.end]] - sizes[before[self.start]]

    @property
    def linked(self) -> int:
        """Those of them that are in links."""
        sizes, before = self._layout.linked_sizes, self._layout.runs_before
        return sizes[before[self.end]] - sizes[before[self.start]]

    @property
    def height(self) -> int:
        """In blocks."""
        return self.end_block - self.first_block

    @property
    def prose(self) -> int:
        """Characters outside links."""
        return self.size - self.linked

    @property
    def reading_size(self) -> int:
        """About how many Latin letters would say as much as its text, apart from what is auxiliary."""
        sizes = self._layout.reading_sizes
        return sizes[self.end] - sizes[self.start]

    @property
    def first_word(self) -> int:
        return self._layout.word_counts[self.start]

    @property
    def end_word(self) -> int:
        """Its words are `page.words[first_word:end_word]`."""
        return self._layout.word_counts[self.end]

    @property
    def word_count(self) -> int:
        counts = self._layout.word_counts
        return counts[self.end] - counts[self.start]

    @property
    def attributes(self) -> dict[str, str | None]:
        if self._attributes is None:
            self._attributes = {} if self.tag == TEXT else self.source.attributes
        return self._attributes

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute) or ""

    @property
    def classes(self) -> list[str]:
        return self.get("class").split()

    @property
    def names(self) -> str:
        """Its classes, id and itemprop in lower case, with `likeCount` as `like-count`."""
        if self._names is None:
            get = self.attributes.get
            written = f"{get('class') or ''} {get('id') or ''} {get('itemprop') or ''}" if self._attributes else ""
            self._names = split_camel_case(written[:_LONGEST_NAMES], "-").lower().strip() if written else ""
        return self._names

    def name_words(self) -> list[str]:
        """The words of its classes, id, role and test id, and of a custom tag."""
        written = " ".join(map(self.get, ("class", "id", "role", "data-testid")))
        return name_words(f"{written[:400]} {self.tag if '-' in self.tag else ''}")

    def holds(self, other: "Node") -> bool:
        return self.start <= other.start < self.end

    def is_like(self, other: "Node") -> bool:
        """They are siblings from one template, as the cards of a list are."""
        return self.parent is other.parent and (self.tag, self.classes[:1]) == (other.tag, other.classes[:1])

    def outward(self) -> Iterator["Node"]:
        """This node, then its ancestors."""
        check_cpu_limit()
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def ancestors(self) -> Iterator["Node"]:
        return self.parent.outward() if self.parent else iter(())

    def wrappers(self, slack: int = 0) -> list["Node"]:
        """This node, and the nearest around it that hold at most `slack` characters more."""
        return list(takewhile(lambda outer: outer.size <= self.size + slack, islice(self.outward(), _MOST_WRAPPERS)))


def paragraphs_of(nodes: Iterable[Node], joint: str = "") -> list[str]:
    """The text of these nodes, a paragraph at a time. `joint` goes between the pieces of a paragraph."""
    check_cpu_limit()
    pieces: dict[int, list[str]] = {}
    for node in nodes:
        if node.text:
            pieces.setdefault(node.paragraph, []).append(node.text)
    return [text for each in pieces.values() if (text := " ".join(joint.join(each).split()))]


class Tree:
    """Makes the nodes of a layout as they are asked for. Most checks need a few dozen of some thousands."""

    def __init__(self, layout: Callable[[], Layout], texts: list[str], downloads: frozenset[str]) -> None:
        self._lay_out = layout
        self.texts = texts
        """Of its lines. With `downloads`, they are known even where the layout has not been made."""
        self.downloads = downloads
        """The addresses, as written, of the links that have the attribute `download`."""
        self._nodes: dict[int, Node] = {}

    @cached_property
    def layout(self) -> Layout:
        return self._lay_out()

    @cached_property
    def nodes(self) -> list[Node]:
        known, make = self._nodes, self._made
        return [known.get(row) or make(row) for row in range(len(self.layout.rows))]

    def node(self, row: int) -> Node:
        missing, rows, outer = [], self.layout.rows, row
        while outer >= 0 and outer not in self._nodes:
            missing.append(outer)
            outer = rows[outer][1]
        for each in reversed(missing):
            self._made(each)
        return self._nodes[row]

    def size_of(self, row: int) -> int:
        """Of an element, without making its node."""
        sizes, before = self.layout.sizes, self.layout.runs_before
        return sizes[before[self.layout.ends[row]]] - sizes[before[row]]

    def runs_of(self, line: int) -> tuple[tuple[str, Node], ...]:
        runs, rows, ends = self.layout.runs, self.layout.rows, self.layout.ends
        own = runs[bisect_left(runs, line, key=_line_of) : bisect_right(runs, line, key=_line_of)]
        return tuple((words, self.node(row if row in ends else rows[row][1])) for row, _, words, _ in own)

    def _made(self, row: int) -> Node:
        """Its parent has been made."""
        layout = self.layout
        source, outer, paragraph = layout.rows[row]
        parent = self._nodes.get(outer)
        depth, anchor, heading = (parent.depth + 1, parent.anchor, parent.heading) if parent else (1, None, None)
        if isinstance(source, str):
            assert parent
            node = Node(parent.source, TEXT, parent, row, row + 1, depth, paragraph, layout, anchor, heading, source)
        else:
            tag = source.tag or ""
            node = Node(source, tag, parent, row, layout.ends[row], depth, paragraph, layout, anchor, heading)
            node.is_anchor = tag == "a" and "href" in source.attrs
        self._nodes[row] = node
        return node


_line_of = itemgetter(1)
