"""Walks the parser's tree once, and lays what it finds out as nodes and blocks.

The two steps are apart because most pages that differ in their bytes give the same walk, and then need no layout.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from feedscout.cpu_limit import check_cpu_limit
from feedscout.errors import CheckError
from feedscout.page.nodes import INLINE, TEXT, Block, Node, Texts
from feedscout.text.strings import length_without_spaces, visible

MAX_DEPTH = 3000
MAX_LINES = 100_000

UNSEEN = frozenset({"head", "script", "style", "template", "title", "desc", "iframe", "noembed", "noframes"})
"""Elements hidden by CSS or `hidden` are not among them: tabs and accordions hold real content."""
_SKIPPED = UNSEEN | {"-comment"}
_AUXILIARY = frozenset({"svg", "select", "textarea", "noscript", "rt"})
_FOR_SCREEN_READERS = re.compile(r"sr-only|visually-?hidden|screen-?reader|element-invisible|material-(icons|symbols)")
_MAYBE_FOR_SCREEN_READERS = ", ".join(
    f"[class*={word} i]" for word in ("only", "visually", "reader", "invisible", "material")
)
_BLOCKS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "details", "dialog"),
        *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5"),
        *("h6", "header", "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "option", "p", "pre"),
        *("section", "summary", "table", "tr", "ul"),
    }
)
_CELLS = frozenset({"td", "th"})
_SET_APART = frozenset({"button", "label", "select", "textarea", "text"})
_PREFORMATTED = frozenset({"pre", "textarea"})
_BUTTON_INPUTS = frozenset({"submit", "button", "reset"})

Step = str | tuple[str, str | None] | None
"""A text; or an element's start, as its tag with a link's address or a button's label; or None for an element's end."""


class Surroundings(NamedTuple):
    """What an element takes from those around it, which a selector may have left out."""

    href: str | None = None
    is_preformatted: bool = False


class Walk(NamedTuple):
    """One root's tree, flat. The layout's blocks follow from `surroundings` and `steps` alone."""

    surroundings: Surroundings
    steps: list[Step]
    elements: list[LexborNode]
    """One for each step that starts an element."""


def walk(roots: Sequence[LexborNode]) -> list[Walk]:
    known: dict[int, Surroundings] = {}
    return [Walk(_surroundings(root, known), *_steps(root)) for root in roots]


def _steps(root: LexborNode) -> tuple[list[Step], list[LexborNode]]:
    """A loop rather than recursion, since pages nest deeper than Python does."""
    check_cpu_limit()
    steps: list[Step] = []
    elements: list[LexborNode] = []
    open_elements: list[LexborNode] = []
    node: LexborNode | None = root
    while True:
        if node is None:
            node = open_elements.pop()
            steps.append(None)
        elif (tag := node.tag or "") == TEXT:
            steps.append(node.text_content or "")
        elif tag not in _SKIPPED or not open_elements:  # a selector may ask for a script or the title
            detail = node.attributes.get("href") if tag == "a" else _button_label(node) if tag == "input" else None
            steps.append((tag, detail))
            elements.append(node)
            open_elements.append(node)
            node = node.child
            continue
        if not open_elements:
            return steps, elements
        node = node.next


def _button_label(node: LexborNode) -> str:
    """Empty for any other input."""
    attributes = node.attributes
    return f" {attributes.get('value') or ''} " if (attributes.get("type") or "").lower() in _BUTTON_INPUTS else ""


def _surroundings(root: LexborNode, known: dict[int, Surroundings]) -> Surroundings:
    """`known` spares each of many roots the climb to the top of the page."""
    path, node = [], root.parent
    while node is not None and node.mem_id not in known:
        path.append(node)
        node = node.parent
    found = Surroundings() if node is None else known[node.mem_id]
    for node in reversed(path):
        href = node.attributes.get("href") if node.tag == "a" else found.href
        found = known[node.mem_id] = Surroundings(href, found.is_preformatted or node.tag in _PREFORMATTED)
    return found


class Layout:
    """The nodes and blocks of some walks. It has at most one block more than MAX_LINES.

    Raises CheckError if the elements nest too deep.
    """

    def __init__(self, walks: list[Walk]) -> None:
        self.nodes: list[Node] = []
        self.blocks: list[Block] = []
        self.texts = Texts()
        self._paragraph = 0
        self._pieces: list[tuple[str, str | None]] = []
        self._runs: list[tuple[str, Node]] = []
        self._cells_begun = 0
        for each in walks:
            self._add_root(each)

    def _add_root(self, walked: Walk) -> None:
        source, *others = walked.elements
        sources, maybe_auxiliary = iter(others), {node.mem_id for node in source.css(_MAYBE_FOR_SCREEN_READERS)}
        self._paragraph += 1
        self._root = node = self._add_node(source, source.tag or "", None)
        href, is_preformatted = walked.surroundings
        is_preformatted = is_preformatted or node.tag in ("script", "style")
        around: list[tuple[str | None, bool]] = []
        for step in walked.steps:
            if step is None:
                href, is_preformatted = around.pop()
                node = self._leave(node)
            elif isinstance(step, str):
                self._add_text(step, node, href, is_preformatted=is_preformatted)
            else:
                tag, detail = step
                if around:
                    node = self._add_node(next(sources), tag, node, maybe_auxiliary)
                around.append((href, is_preformatted))
                self._enter(node, detail)
                href, is_preformatted = detail if tag == "a" else href, is_preformatted or tag in _PREFORMATTED
        self._end_block()
        self._cells_begun = 0

    def _add_node(
        self, source: LexborNode, tag: str, parent: Node | None, maybe_auxiliary: set[int] | None = None
    ) -> Node:
        start, texts = len(self.nodes), self.texts
        if parent is None:
            node = Node(source, tag, None, start, start + 1, 1, self._paragraph, False, texts, None, None)
        else:
            is_auxiliary = parent.is_auxiliary or tag in _AUXILIARY
            self._paragraph += not is_auxiliary and tag not in INLINE
            depth, paragraph, anchor, heading = parent.depth + 1, self._paragraph, parent.anchor, parent.heading
            node = Node(source, tag, parent, start, start + 1, depth, paragraph, is_auxiliary, texts, anchor, heading)
            if maybe_auxiliary and tag in INLINE and tag != "a" and source.mem_id in maybe_auxiliary:
                node.is_auxiliary |= _FOR_SCREEN_READERS.search(node.names) is not None
        self.nodes.append(node)
        texts.all.append("")
        return node

    def _add_text(self, text: str, element: Node, href: str | None, *, is_preformatted: bool) -> None:
        node, is_space = self._add_node(element.source, TEXT, element), text.isspace()
        node.text = self.texts.all[-1] = text = text if is_space else visible(text)
        if node.is_auxiliary:
            self.texts.auxiliary.add(node.start)
        if is_space and not self._pieces:  # the indents between blocks, which are most of a page's texts
            return
        first, *rows = text.split("\n") if is_preformatted else (text,)
        self._write(first, href, node, element)
        for row in rows:
            if len(self.blocks) > MAX_LINES:
                break
            self._end_block()
            self._write(row, href, node, element)
        if node.size:
            self._count_toward(element, node)

    def _enter(self, node: Node, detail: str | None) -> None:
        if node.depth > MAX_DEPTH:
            raise CheckError(f"the page nests elements over {MAX_DEPTH:,} deep, which is the limit")
        if node.tag == "a":
            node.is_anchor = detail is not None or "href" in node.attributes
        elif node.tag in _CELLS:
            self._cells_begun += 1
        elif node.tag == "input":
            self._write(visible(detail or ""), None, node, node)
        else:
            self._mark_edge(node)

    def _leave(self, node: Node) -> Node:
        """Gives the element around it."""
        node.end = len(self.nodes)
        self._paragraph += not node.is_auxiliary and node.tag not in INLINE
        self._mark_edge(node)
        if node.parent and node.size:
            self._count_toward(node.parent, node)
        return node.parent or node

    def _mark_edge(self, node: Node) -> None:
        if not self._pieces:
            return
        if node.tag in _BLOCKS:
            self._end_block()
        elif node.tag in _SET_APART:
            self._write(" ", None, node, node)

    @staticmethod
    def _count_toward(outer: Node, node: Node) -> None:
        outer.first_block = outer.first_block if outer.size else node.first_block
        outer.end_block = node.end_block
        outer.size += node.size
        outer.linked += node.linked

    def _write(self, text: str, href: str | None, node: Node, element: Node) -> None:
        if not text or text.isspace() or len(self.blocks) > MAX_LINES:
            if text and self._pieces:
                self._pieces.append((" ", None))
            return
        if self._cells_begun and self._pieces:
            # Empty cells keep their bars, or a mark that moves to another column would be no change.
            self._pieces.append((" | " * self._cells_begun, None))
        self._cells_begun = 0
        self._pieces.append((text, href))
        self._runs.append((text := " ".join(text.split()), element))
        node.first_block = node.first_block if node.size else len(self.blocks)
        node.end_block = len(self.blocks) + 1
        node.size += len(text)
        node.linked += len(text) if href else 0

    def _end_block(self) -> None:
        if not self._pieces:
            return
        check_cpu_limit()
        links = []
        if any(href for _, href in self._pieces):
            position = 0
            for text, href in self._pieces:
                start, position = position, position + length_without_spaces(text)
                if href:
                    links.append((start, position, href))
        text, blocks = " ".join("".join(text for text, _ in self._pieces).split()), self.blocks
        runs, previous = tuple(self._runs), blocks[-1] if blocks else None
        blocks.append(Block(text, tuple(links), runs=runs, root=self._root, number=len(blocks), previous=previous))
        self._pieces, self._runs = [], []
