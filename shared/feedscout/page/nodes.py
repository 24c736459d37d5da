"""Defines the parts of a page: nodes, which are its elements and texts, and blocks, which are its lines.

Neither refers back to its page or down to its children. So there is no cycle, and the parser's memory, which Python's
collector cannot see, is freed as soon as a check ends.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, islice, takewhile
from typing import ClassVar

from selectolax.lexbor import LexborNode

from feedscout.cpu_limit import check_cpu_limit
from feedscout.text.address_keys import PATH, address_key
from feedscout.text.words import name_words, reading_size, split_camel_case, words_of

TEXT = "-text"
"""The tag of a node that is a piece of text."""
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
INLINE = frozenset(
    {
        *(TEXT, "a", "abbr", "b", "bdi", "big", "cite", "code", "del", "em", "font", "i", "img", "ins", "kbd"),
        *("mark", "nobr", "q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"),
    }
)

_LONGEST_NAMES = 2000
_MOST_WRAPPERS = 4


class Texts:
    """The text of each node of a page, and running totals over them. So any measure of a node is a subtraction."""

    def __init__(self) -> None:
        self.all: list[str] = []
        self.auxiliary: set[int] = set()

    @cached_property
    def reading_sizes(self) -> list[int]:
        sizes = (reading_size(text) if text and n not in self.auxiliary else 0 for n, text in enumerate(self.all))
        return [0, *accumulate(sizes)]

    @cached_property
    def words(self) -> list[list[str]]:
        return [words_of(text) if text else [] for text in self.all]

    @cached_property
    def word_counts(self) -> list[int]:
        return [0, *accumulate(map(len, self.words))]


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
    is_auxiliary: bool
    """It is in a drawing, a list of choices, a fallback or a note for screen readers, which most readers do not see."""
    _texts: Texts
    _anchor: "Node | None"
    _heading: "Node | None"
    text: str = ""
    """Of a text, with its spaces."""
    first_block: int = 0
    end_block: int = 0
    """Its text stands in `page.blocks[first_block:end_block]`."""
    size: int = 0
    """Characters of text."""
    linked: int = 0
    """Those of them that are in links."""
    is_anchor: bool = False
    _attributes: dict[str, str | None] | None = None
    _names: str | None = None

    @property
    def anchor(self) -> "Node | None":
        """The link that it is, or stands in."""
        return self if self.is_anchor else self._anchor

    @property
    def heading(self) -> "Node | None":
        """The heading that it is, or stands in."""
        return self if self.tag in HEADINGS else self._heading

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
        sizes = self._texts.reading_sizes
        return sizes[self.end] - sizes[self.start]

    @property
    def first_word(self) -> int:
        return self._texts.word_counts[self.start]

    @property
    def end_word(self) -> int:
        """Its words are `page.words[first_word:end_word]`."""
        return self._texts.word_counts[self.end]

    @property
    def word_count(self) -> int:
        counts = self._texts.word_counts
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
            written = f"{self.get('class')} {self.get('id')} {self.get('itemprop')}" if self.attributes else ""
            self._names = split_camel_case(written[:_LONGEST_NAMES], "-").lower().strip() if written else ""
        return self._names

    def name_words(self) -> list[str]:
        """The words of its classes, id, role and test id, and of a custom tag."""
        written = " ".join(map(self.get, ("class", "id", "role", "data-testid")))
        return name_words(f"{written[:400]} {self.tag if '-' in self.tag else ''}")

    def holds(self, other: "Node") -> bool:
        return self.start <= other.start < self.end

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


@dataclass(frozen=True, slots=True)
class Line:
    """One line of text as a reader sees it."""

    text: str
    links: tuple[tuple[int, int, str], ...] = ()
    """(start, end, href as written). Positions count only the characters that are not spaces."""
    is_written: ClassVar[bool] = True
    """False for a line that only stands for something that the page shows without words."""

    @property
    def is_mostly_link(self) -> bool:
        linked = sum(end - start for start, end, _ in self.links)
        return linked > 0 and linked >= 0.6 * (len(self.text) - self.text.count(" "))

    @property
    def is_table_row(self) -> bool:
        return False

    @property
    def is_selected_alone(self) -> bool:
        """A selector chose an element that holds this line and no other."""
        return False

    @property
    def link_paths(self) -> frozenset[str]:
        """Where its links lead, without the queries in which tokens travel."""
        return frozenset(address_key(href.partition(";")[0], PATH) for _, _, href in self.links)

    def placed_runs(self) -> Iterator[tuple[int, int, Node]]:
        """Where each element's own text lies in the line. Only a block has any."""
        return iter(())

    @property
    def text_above(self) -> str:
        """The start of the block before it, where a value's label often stands."""
        return ""


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Block(Line):
    """A line of a page: a paragraph, a heading, an item or a table's row. It keeps its place through line filters.

    It equals any line with the same text and links.
    """

    runs: tuple[tuple[str, Node], ...] = field(kw_only=True)
    """Each piece of its text, with the element that holds it."""
    root: Node = field(kw_only=True)
    number: int = field(kw_only=True)
    """Its position in `page.blocks`."""
    previous: "Block | None" = field(kw_only=True)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Line) and (self.text, self.links) == (other.text, other.links)

    def __hash__(self) -> int:
        return hash((self.text, self.links))

    @property
    def element(self) -> Node:
        """The smallest that holds the whole block."""
        first, last = self.runs[0][1], self.runs[-1][1]
        return first if first is last else next(node for node in first.outward() if node.holds(last))

    @property
    def is_table_row(self) -> bool:
        return self.element.tag == "tr"

    @property
    def is_selected_alone(self) -> bool:
        return self.root.height == 1 and self.root.tag != "html"

    def placed_runs(self) -> Iterator[tuple[int, int, Node]]:
        end = 0
        for text, node in self.runs:
            if (start := self.text.find(text, end)) >= 0:
                end = start + len(text)
                yield start, end, node

    @property
    def text_above(self) -> str:
        return self.previous.text[:80] if self.previous else ""
