"""HTML to lines of text, broken where a browser would break them."""

from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from feedscout.filters.content import Line

_BLOCKS = frozenset(
    {
        *("address", "article", "aside", "blockquote", "body", "br", "caption", "center", "dd", "details", "dialog"),
        *("div", "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5"),
        *("h6", "header", "hgroup", "hr", "legend", "li", "main", "menu", "nav", "ol", "option", "p", "pre"),
        *("section", "summary", "table", "tr", "ul"),
    }
)
_CELLS = frozenset({"td", "th"})
_BOXES = frozenset({"button", "label", "select", "textarea", "text"})
# Elements hidden by CSS or `hidden` do count: tabs and accordions hold real content.
_UNSEEN = frozenset({"head", "script", "style", "template", "title", "desc", "iframe", "noembed", "noframes"})
_BUTTON_INPUTS = frozenset({"submit", "button", "reset"})
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))


class _Writer:
    def __init__(self) -> None:
        self.lines: list[Line] = []
        self._pieces: list[tuple[str, str | None]] = []
        self._cell_begins = False

    def write(self, text: str, href: str | None) -> None:
        if not text.isascii():
            text = text.translate(_INVISIBLE)
        if not text or text.isspace():
            if text and self._pieces:
                self._pieces.append((" ", None))
            return
        if self._cell_begins and self._pieces:
            self._pieces.append((" | ", None))
        self._cell_begins = False
        self._pieces.append((text, href))

    def write_preformatted(self, text: str, href: str | None) -> None:
        first, *others = text.split("\n")
        self.write(first, href)
        for row in others:
            self.end_line()
            self.write(row, href)

    def begin_cell(self) -> None:
        self._cell_begins = True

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


def block_lines(roots: Iterable[LexborNode]) -> list[Line]:
    writer = _Writer()
    for root in roots:
        _walk(root, writer)
        writer.end_line()
    return writer.lines


def _walk(root: LexborNode, writer: _Writer) -> None:
    """A loop rather than recursion, since pages nest deeper than Python does."""
    href, preformatted = _enclosing_link(root), root.tag in ("script", "style")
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
            elif tag == "input":
                _write_button(node, writer)
            preformatted = preformatted or tag == "pre"
            node = node.child
            continue
        if not open_elements:
            return
        node = node.next


def _mark_edge(tag: str, writer: _Writer) -> None:
    if tag in _BLOCKS:
        writer.end_line()
    elif tag in _CELLS:
        writer.begin_cell()
    elif tag in _BOXES:
        writer.write(" ", None)


def _write_button(node: LexborNode, writer: _Writer) -> None:
    attributes = node.attributes
    if (attributes.get("type") or "").lower() in _BUTTON_INPUTS:
        writer.write(f" {attributes.get('value') or ''} ", None)


def _enclosing_link(node: LexborNode) -> str | None:
    parent = node.parent
    while parent is not None and parent.tag != "a":
        parent = parent.parent
    return parent.attributes.get("href") if parent else None
