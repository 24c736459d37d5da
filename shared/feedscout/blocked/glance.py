"""What a page shows at a glance: its headlines, and the text that is its own rather than the site's frame."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from selectolax.lexbor import LexborNode

from feedscout.blocked.elements import FRAME, HEADINGS, INLINE, UNSEEN
from feedscout.cpu_limit import check_cpu_limit
from feedscout.page.content import Content, Markup, Plain
from feedscout.page.reading import PDF, title_of
from feedscout.text.strings import visible

BRIEF = 2000
"""Characters of a page's own text. A page with more has something to say, and is read no further."""

_FAULT_KEYS = frozenset({"error", "errors", "message", "detail", "error_description", "errormessage"})
_ENVELOPE_KEYS = frozenset({"code", "status", "statuscode", "success", "ok", "type", "title", "documentation_url"})


@dataclass(frozen=True)
class Passage:
    text: str
    tag: str = "p"
    is_frame: bool = False
    """In a menu, header or footer."""
    is_link: bool = False


@dataclass(frozen=True)
class Glance:
    title: str = ""
    passages: list[Passage] = field(default_factory=list)
    root: LexborNode | None = None

    @cached_property
    def own(self) -> list[str]:
        return [passage.text for passage in self.passages if not passage.is_frame and not passage.is_link]

    @cached_property
    def size(self) -> int:
        return sum(map(len, self.own))

    @cached_property
    def headings(self) -> list[str]:
        """The first two, since the first may be the site's name. Without any, the first line serves.

        One that is a link is the headline of some other page.
        """
        headings = (p for p in self.passages if p.tag in HEADINGS and not p.is_link)
        found = [p.text for p in headings if p.tag == "h1" or not p.is_frame]
        return found[:2] or self.own[:1]

    @property
    def text(self) -> str:
        return " ".join(passage.text for passage in self.passages)

    @property
    def is_an_article(self) -> bool:
        return bool(self.find('meta[property="og:type"][content=article], article time, [rel=author], pre > code'))

    def find(self, selector: str) -> list[LexborNode]:
        return self.root.css(selector) if self.root else []


def glance(content: Content) -> Glance | None:
    """None for data and files, which have no headline."""
    if isinstance(content, Markup) and content.nodes:
        return Glance(title_of(content) or "", list(_passages(content.nodes[0])), content.nodes[0])
    if not isinstance(content, Plain) or content.media_type == PDF or content.media_type.endswith("xml"):
        return None
    if content.media_type.endswith("json"):
        fault = _fault_in(content.text)
        return Glance(passages=[Passage(fault)]) if fault else None
    rows = (" ".join(row.split()) for row in content.text.strip()[: 2 * BRIEF].splitlines())
    return Glance(passages=[Passage(row) for row in rows if row])


def _fault_in(text: str) -> str | None:
    """The message of a JSON reply that holds a message and no data."""
    if len(text) > BRIEF // 2:
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    while isinstance(value, dict) and {key.lower() for key in value} <= _FAULT_KEYS | _ENVELOPE_KEYS:
        value = next((value[key] for key in value if key.lower() in _FAULT_KEYS and value[key]), None)
        value = value[0] if isinstance(value, list) else value
        if isinstance(value, str):
            return value
    return None


def _passages(root: LexborNode) -> Iterator[Passage]:
    size, pieces = 0, list[Passage]()
    for piece in _pieces(root):
        if piece:
            pieces.append(piece)
            continue
        check_cpu_limit()
        if worded := [piece for piece in pieces if not piece.text.isspace()]:
            text = " ".join(visible("".join(piece.text for piece in pieces)).split())
            passage = Passage(text, worded[0].tag, worded[0].is_frame, all(piece.is_link for piece in worded))
            size += 0 if passage.is_frame or passage.is_link else len(text)
            yield passage
            if size > BRIEF:
                return
        pieces = []


def _pieces(root: LexborNode) -> Iterator[Passage | None]:
    """Each run of text, and None at the edge of a block."""
    waiting: list[tuple[LexborNode, str, bool, bool] | None] = [(root, "html", False, False)]
    while waiting:
        if (next_up := waiting.pop()) is None:
            yield None
            continue
        node, block, is_frame, is_link = next_up
        if (tag := node.tag or "") == "-text":
            yield Passage(node.text_content or " ", block, is_frame, is_link)
        elif node.is_element_node and tag not in UNSEEN and tag != "noscript":
            if tag not in INLINE:
                yield None
                waiting.append(None)
                block = block if block in HEADINGS else tag
            is_frame, is_link = is_frame or tag in FRAME, is_link or tag == "a"
            waiting.extend((child, block, is_frame, is_link) for child in reversed([*node.iter(include_text=True)]))
