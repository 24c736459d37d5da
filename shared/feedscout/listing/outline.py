"""A page as one flat list of boxes, so that any part of it is a slice and any measure of it a subtraction."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate

from selectolax.lexbor import LexborNode

from feedscout.cpu_limit import check_cpu_limit
from feedscout.listing.item import MAX_BOXES, TooLongError
from feedscout.page.content import Markup
from feedscout.page.layout import MAX_DEPTH, TooDeepError
from feedscout.text.strings import visible
from feedscout.text.words import reading_size, split_camel_case

TEXT = "-text"
_LONGEST_NAMES = 2000
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
INLINE = frozenset(
    {
        *(TEXT, "a", "abbr", "b", "bdi", "big", "cite", "code", "del", "em", "font", "i", "img", "ins", "kbd"),
        *("mark", "nobr", "q", "s", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"),
    }
)
_UNSEEN = frozenset({"head", "script", "style", "template", "svg", "iframe", "select", "textarea", "noscript", "rt"})
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-?reader|element-invisible|material-(icons|symbols)")


@dataclass(slots=True, eq=False)
class Box:
    """An element or a piece of text. It and all inside it are `boxes[start:end]`."""

    node: LexborNode
    tag: str
    parent: "Box | None" = field(repr=False)
    start: int
    end: int = 0
    depth: int = 0
    place: int = 0
    """Among its siblings."""
    text: str = ""
    attributes: dict[str, str | None] = field(default_factory=dict)
    names: str = ""
    """Its classes, id and itemprop, in lower case."""
    children: "list[Box]" = field(default_factory=list, repr=False)
    anchor: "Box | None" = field(default=None, repr=False)
    heading: "Box | None" = field(default=None, repr=False)
    line: int = 0
    """Equal for texts that a browser sets in one paragraph."""

    def get(self, attribute: str) -> str:
        return self.attributes.get(attribute) or ""

    def holds(self, other: "Box") -> bool:
        return self.start <= other.start < self.end

    def ancestors(self) -> "Iterator[Box]":
        check_cpu_limit()
        box = self.parent
        while box is not None:
            yield box
            box = box.parent


class Outline:
    def __init__(self, markup: Markup) -> None:
        """`markup` has at least one node."""
        self.base = markup.base
        self.document = markup.nodes[0].parser.root or markup.nodes[0]
        self.language = markup.language
        self.root = Box(self.document, "", None, 0)
        self.boxes = [self.root]
        self._line = 0
        for node in markup.nodes:
            self._line += 1
            self._walk(node)
        self.root.end = len(self.boxes)
        self._sizes = [0, *accumulate(reading_size(box.text) if box.text else 0 for box in self.boxes)]

    def size(self, start: int, end: int) -> int:
        return self._sizes[end] - self._sizes[start]

    def size_in(self, box: Box) -> int:
        return self.size(box.start, box.end)

    def inside(self, box: Box) -> list[Box]:
        check_cpu_limit()
        return self.boxes[box.start : box.end]

    def text_in(self, box: Box) -> str:
        return " ".join(lines_of(self.inside(box)))

    def _walk(self, top: LexborNode) -> None:
        """A loop rather than recursion, since pages nest deeper than Python does."""
        parent = self.root
        node: LexborNode | None = top
        while True:
            if node is None:
                parent.end = len(self.boxes)
                self._line += parent.tag not in INLINE
                node, parent = parent.node, parent.parent or self.root
            elif (box := self._add(node, parent)) and box.tag != TEXT:
                parent, node = box, node.child
                continue
            if parent is self.root:
                return
            node = node.next

    def _add(self, node: LexborNode, parent: Box) -> Box | None:
        tag, start = node.tag or "-", len(self.boxes)
        if tag in _UNSEEN or (tag[0] == "-" and tag != TEXT):
            return None
        box = Box(node, tag, parent, start, start + 1, parent.depth + 1, len(parent.children))
        if box.depth > MAX_DEPTH + 1:
            raise TooDeepError
        if start > MAX_BOXES:
            raise TooLongError(MAX_BOXES, "elements and texts")
        if tag == TEXT:
            box.text = visible(node.text_content or "")
        elif attributes := node.attributes:
            box.attributes = attributes
            box.names = (
                split_camel_case(f"{box.get('class')} {box.get('id')} {box.get('itemprop')}"[:_LONGEST_NAMES], "-")
                .lower()
                .strip()
            )
            if tag in INLINE and tag != "a" and _FOR_SCREEN_READERS.search(box.names):
                return None
        self._line += tag not in INLINE
        box.line = self._line
        box.anchor = box if tag == "a" and "href" in box.attributes else parent.anchor
        box.heading = box if tag in HEADINGS else parent.heading
        self.boxes.append(box)
        if tag != TEXT or box.text.strip():
            parent.children.append(box)
        return box


def lines_of(boxes: list[Box], joint: str = "") -> list[str]:
    """Their text, a paragraph at a time. `joint` goes between the pieces of a paragraph."""
    check_cpu_limit()
    pieces: dict[int, list[str]] = {}
    for box in boxes:
        if box.text:
            pieces.setdefault(box.line, []).append(box.text)
    return [line for each in pieces.values() if (line := " ".join(joint.join(each).split()))]
