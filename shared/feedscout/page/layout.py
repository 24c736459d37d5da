"""Where each line of text stands in its page. A line keeps this through the line filters."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from feedscout.cpu_limit import check_cpu_limit
from feedscout.errors import CheckError
from feedscout.page.content import Line, Markup
from feedscout.text.strings import visible


@dataclass(eq=False, slots=True)
class Box:
    """An element, measured by the text inside it."""

    node: LexborNode
    tag: str
    parent: "Box | None"
    """None for the whole page, and for an element that a selector picked."""
    start: int = -1
    end: int = -1
    """Its lines are `sheet[start:end]`."""
    size: int = 0
    """Characters of text."""
    linked: int = 0
    """Those of them that are in links."""

    @property
    def height(self) -> int:
        return self.end - self.start

    @property
    def prose(self) -> int:
        return self.size - self.linked

    def outward(self) -> Iterator["Box"]:
        """This box, then those around it."""
        check_cpu_limit()
        box: Box | None = self
        while box:
            yield box
            box = box.parent


@dataclass(frozen=True, slots=True, eq=False, repr=False, kw_only=True)
class PlacedLine(Line):
    """A line that was read from markup. It equals any line with the same text and links."""

    runs: tuple[tuple[str, Box], ...]
    """Each piece of its text, with the element that holds it."""
    root: Box
    sheet: list[Line]
    """Every line that was read with it, before any line filter."""
    number: int
    """Its position in `sheet`."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Line) and (self.text, self.links) == (other.text, other.links)

    def __hash__(self) -> int:
        return hash((self.text, self.links))

    @property
    def box(self) -> Box:
        """The smallest element that holds the whole line."""
        first, last = self.runs[0][1], self.runs[-1][1]
        if first is last:
            return first
        around_last = set(last.outward())
        return next(box for box in first.outward() if box in around_last)


MAX_DEPTH = 3000

_BLOCKS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "details", "dialog"),
        *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5"),
        *("h6", "header", "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "option", "p", "pre"),
        *("section", "summary", "table", "tr", "ul"),
    }
)
_CELLS = frozenset({"td", "th"})
_PREFORMATTED = frozenset({"pre", "textarea"})
_BOXES = frozenset({"button", "label", "select", "textarea", "text"})
# Elements hidden by CSS or `hidden` do count: tabs and accordions hold real content.
UNSEEN = frozenset(
    {"head", "script", "style", "template", "title", "desc", "iframe", "noembed", "noframes", "-comment"}
)
_BUTTON_INPUTS = frozenset({"submit", "button", "reset"})


class TooDeepError(CheckError):
    def __init__(self) -> None:
        super().__init__(f"the page nests elements over {MAX_DEPTH:,} deep, which is the limit")


class Surroundings(NamedTuple):
    """What an element takes from those around it, which a selector may have left out."""

    href: str | None = None
    preformatted: bool = False


class _Writer:
    """Writes the lines of one root element after those of the roots before it."""

    def __init__(self, root: LexborNode, lines: list[Line], sheet: list[Line]) -> None:
        self.root = Box(root, root.tag or "", None)
        self.lines = lines
        self._sheet = sheet
        self._pieces: list[tuple[str, str | None]] = []
        self._runs: list[tuple[str, Box]] = []
        self._cells_begun = 0

    def write(self, text: str, href: str | None, box: Box) -> None:
        if text.isspace() or not (text := visible(text)) or text.isspace():
            if text and self._pieces:
                self._pieces.append((" ", None))
            return
        if self._cells_begun and self._pieces:
            # Empty cells keep their bars, or a mark that moves to another column would be no change.
            self._pieces.append((" | " * self._cells_begun, None))
        self._cells_begun = 0
        self._pieces.append((text, href))
        self._runs.append((text := " ".join(text.split()), box))
        box.start = len(self.lines) if box.start < 0 else box.start
        box.end = len(self.lines) + 1
        box.size += len(text)
        box.linked += len(text) if href else 0

    def write_preformatted(self, text: str, href: str | None, box: Box, most: int) -> None:
        first, *others = text.split("\n")
        self.write(first, href, box)
        for row in others:
            if len(self.lines) > most:
                return
            self.end_line()
            self.write(row, href, box)

    def begin_cell(self) -> None:
        self._cells_begun += 1

    def end_line(self) -> None:
        if not self._pieces:
            return
        check_cpu_limit()
        links = []
        if any(href for _, href in self._pieces):
            position = 0
            for text, href in self._pieces:
                start, position = position, position + sum(map(len, text.split()))
                if href:
                    links.append((start, position, href))
        line = Line(" ".join("".join(text for text, _ in self._pieces).split()), tuple(links))
        runs, root, number = tuple(self._runs), self.root, len(self.lines)
        self.lines.append(PlacedLine(line.text, line.links, runs=runs, root=root, sheet=self._sheet, number=number))
        self._sheet.append(line)  # the plain line, or a cycle would keep the parsed page alive
        self._pieces, self._runs = [], []


def block_lines(roots: Iterable[LexborNode], most: int = sys.maxsize) -> list[Line]:
    """Reading ends once there are more than `most`. Raises TooDeepError."""
    lines: list[Line] = []
    sheet: list[Line] = []
    known: dict[int, Surroundings] = {}
    for root in roots:
        _walk(root, surroundings_of(root, known), _Writer(root, lines, sheet), most)
    return lines


def _walk(root: LexborNode, surroundings: Surroundings, writer: _Writer, most: int) -> None:
    """A loop rather than recursion, since pages nest deeper than Python does.

    Whatever this reads of a page, `skeleton` must read too, or a change to it would go untold.
    """
    href, preformatted = surroundings.href, surroundings.preformatted or root.tag in ("script", "style")
    open_elements: list[tuple[Box, str | None, bool]] = []
    box = writer.root
    node: LexborNode | None = root
    while len(writer.lines) <= most:
        if node is None:
            box, href, preformatted = open_elements.pop()
            _mark_edge(box, writer)
            node, box = box.node, _leave(box)
        elif (tag := node.tag or "") == "-text" and preformatted:
            writer.write_preformatted(node.text_content or "", href, box, most)
        elif tag == "-text":
            writer.write(node.text_content or "", href, box)
        elif tag not in UNSEEN or not open_elements:  # a selector may ask for a script or the title
            box = Box(node, tag, box) if open_elements else writer.root
            open_elements.append((box, href, preformatted))
            if len(open_elements) > MAX_DEPTH:
                raise TooDeepError
            _enter(box, writer)
            href = node.attributes.get("href") if tag == "a" else href
            preformatted = preformatted or tag in _PREFORMATTED
            node = node.child
            continue
        if not open_elements:
            writer.end_line()
            return
        node = node.next


def _enter(box: Box, writer: _Writer) -> None:
    if box.tag in _CELLS:
        writer.begin_cell()
    elif box.tag == "input":
        writer.write(button_label(box.node), None, box)
    else:
        _mark_edge(box, writer)


def _leave(box: Box) -> Box:
    """Counts a finished element's text toward the element around it, and gives that one."""
    outer = box.parent
    if outer and box.size:
        outer.start = box.start if outer.start < 0 else outer.start
        outer.end = box.end
        outer.size += box.size
        outer.linked += box.linked
    return outer or box


def _mark_edge(box: Box, writer: _Writer) -> None:
    if box.tag in _BLOCKS:
        writer.end_line()
    elif box.tag in _BOXES:
        writer.write(" ", None, box)


def button_label(node: LexborNode) -> str:
    """Empty for any other input."""
    attributes = node.attributes
    return f" {attributes.get('value') or ''} " if (attributes.get("type") or "").lower() in _BUTTON_INPUTS else ""


def surroundings_of(root: LexborNode, known: dict[int, Surroundings]) -> Surroundings:
    """`known` spares each of many matches the climb to the top of the page."""
    path, node = [], root.parent
    while node is not None and node.mem_id not in known:
        path.append(node)
        node = node.parent
    found = Surroundings() if node is None else known[node.mem_id]
    for node in reversed(path):
        href = node.attributes.get("href") if node.tag == "a" else found.href
        found = known[node.mem_id] = Surroundings(href, found.preformatted or node.tag in _PREFORMATTED)
    return found


_BATCH = 200
"""Bones compared at a time, so that an early difference spares the rest of the walk."""


def read_alike(one: Markup, other: Markup) -> bool:
    """True only if both give the same lines with the same links. False proves nothing."""
    if one.base != other.base or len(one.nodes) != len(other.nodes):
        return False
    return all(ours == theirs for ours, theirs in zip_longest(_bones(one), _bones(other)))


def _bones(markup: Markup) -> Iterator[list[object]]:
    """All that `block_lines` looks at, in its order: texts, the tags around them, links and buttons."""
    known: dict[int, Surroundings] = {}
    bones: list[object] = []
    for root in markup.nodes:
        bones.append(surroundings_of(root, known))
        open_elements: list[LexborNode] = []
        node: LexborNode | None = root
        while True:
            if node is None:
                node = open_elements.pop()
                bones.append(None)
                if len(bones) > _BATCH:
                    yield bones
                    bones = []
            elif (tag := node.tag) == "-text":
                bones.append(node.text_content or "")
            elif tag not in UNSEEN or not open_elements:
                detail = node.attributes.get("href") if tag == "a" else button_label(node) if tag == "input" else None
                bones.append((tag, detail))
                open_elements.append(node)
                node = node.child
                continue
            if not open_elements:
                break
            node = node.next
    yield bones
