"""HTML to lines of text, broken where a browser would break them."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from selectolax.lexbor import LexborNode

from feedscout.filters.content import Line
from feedscout.model.text import printable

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
_UNSEEN = frozenset({"head", "script", "style", "template", "title", "desc", "iframe", "noembed", "noframes"})
_ODD_SPACE = re.compile("[\x0b-\x0d\x1c-\x1f\x85]")
_BUTTON_INPUTS = frozenset({"submit", "button", "reset"})
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")


class _Surroundings(NamedTuple):
    """What an element takes from those around it, which a selector may have left out."""

    href: str | None = None
    preformatted: bool = False


class _Writer:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self._pieces: list[tuple[str, str | None]] = []
        self._cells_begun = 0

    def write(self, text: str, href: str | None) -> None:
        text = visible(text)
        if not text or text.isspace():
            if text and self._pieces:
                self._pieces.append((" ", None))
            return
        if self._cells_begun and self._pieces:
            # Empty cells keep their bars, or a mark that moves to another column would be no change.
            self._pieces.append((" | " * self._cells_begun, None))
        self._cells_begun = 0
        self._pieces.append((text, href))

    def write_preformatted(self, text: str, href: str | None) -> None:
        first, *others = text.split("\n")
        self.write(first, href)
        for row in others:
            self.end_line()
            self.write(row, href)

    def begin_cell(self) -> None:
        self._cells_begun += 1

    def end_line(self) -> None:
        if not self._pieces:
            return
        links = []
        if any(href for _, href in self._pieces):
            position = 0
            for text, href in self._pieces:
                start, position = position, position + sum(map(len, text.split()))
                if href:
                    links.append((start, position, href))
        self.lines.append(Line(" ".join("".join(text for text, _ in self._pieces).split()), tuple(links)))
        self._pieces = []


def visible(text: str) -> str:
    """One spelling of each accent, and no character that shows nothing: an entry about those would look empty."""
    if text.isascii() and text.isprintable():
        return text
    return unicodedata.normalize("NFC", printable(_INVISIBLE.sub("", _ODD_SPACE.sub(" ", text))))


def block_lines(roots: Iterable[LexborNode]) -> list[Line]:
    writer = _Writer()
    known: dict[int, _Surroundings] = {}
    for root in roots:
        _walk(root, _surroundings(root, known), writer)
        writer.end_line()
    return writer.lines


def _walk(root: LexborNode, surroundings: _Surroundings, writer: _Writer) -> None:
    """A loop rather than recursion, since pages nest deeper than Python does."""
    href, preformatted = surroundings.href, surroundings.preformatted or root.tag in ("script", "style")
    open_elements: list[tuple[LexborNode, str, str | None, bool]] = []
    node: LexborNode | None = root
    while True:
        if node is None:
            node, tag, href, preformatted = open_elements.pop()
            _mark_edge(tag, writer)
        elif (tag := node.tag or "") == "-text":
            (writer.write_preformatted if preformatted else writer.write)(node.text_content or "", href)
        elif tag not in _UNSEEN or not open_elements:  # a selector may ask for a script or the title
            open_elements.append((node, tag, href, preformatted))
            _mark_edge(tag, writer)
            if tag == "a":
                href = node.attributes.get("href")
            elif tag in _CELLS:
                writer.begin_cell()
            elif tag == "input":
                _write_button(node, writer)
            preformatted = preformatted or tag in _PREFORMATTED
            node = node.child
            continue
        if not open_elements:
            return
        node = node.next


def _mark_edge(tag: str, writer: _Writer) -> None:
    if tag in _BLOCKS:
        writer.end_line()
    elif tag in _BOXES:
        writer.write(" ", None)


def _write_button(node: LexborNode, writer: _Writer) -> None:
    attributes = node.attributes
    if (attributes.get("type") or "").lower() in _BUTTON_INPUTS:
        writer.write(f" {attributes.get('value') or ''} ", None)


def _surroundings(root: LexborNode, known: dict[int, _Surroundings]) -> _Surroundings:
    """`known` spares each of many matches the climb to the top of the page."""
    path, node = [], root.parent
    while node is not None and node.mem_id not in known:
        path.append(node)
        node = node.parent
    found = _Surroundings() if node is None else known[node.mem_id]
    for node in reversed(path):
        href = node.attributes.get("href") if node.tag == "a" else found.href
        found = known[node.mem_id] = _Surroundings(href, found.preformatted or node.tag in _PREFORMATTED)
    return found
