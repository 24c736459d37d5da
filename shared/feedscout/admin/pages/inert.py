"""Writes a watched page out again so that it can be shown: nothing in it runs, loads or leads anywhere.

Only known tags and attributes are written. The frame's sandbox and content policy would each stop a script too.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from html import escape

import nh3

from feedscout.model.urldata import URLData
from feedscout.page.nodes import TEXT, Node
from feedscout.page.page import Page
from feedscout.text.address import WEB_SCHEMES, resolve

POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox allow-same-origin; frame-ancestors 'self'"
)
MOST_SHEETS = 6
MOST_BYTES = 2_000_000
"""Of the markup, and again of the styles. In base64, both fit a Lambda's reply."""

Loader = Callable[[Sequence[str]], Iterable[URLData]]

_TAGS = (nh3.ALLOWED_TAGS | {"html", "body", "main", "section", "address", "button", "label", "tfoot", "dialog"}) - {
    "area",
    "map",
}
_EMPTY = frozenset({"br", "col", "hr", "wbr"})
_BLANKED = frozenset({"img", "svg", "video", "canvas", "object", "embed", "audio", "input", "select", "textarea"})
_BLOCKS = frozenset({"form", "fieldset", "menu", "noscript", "search", "marquee", "xmp", "listing", "plaintext"})
_ATTRIBUTES = frozenset(
    {"id", "class", "lang", "dir", "colspan", "rowspan", "start", "open", "hidden", "role", "align"}
)
_CUSTOM = re.compile(r"[a-z][a-z0-9]*-[a-z0-9-]+")
_BASE_STYLE = """
html { color-scheme: light; font-family: system-ui, sans-serif } a { color: #1a56b0 }
[data-blank] { display: inline-block; max-width: 100%; padding: 2px 6px; background: #8882; font-size: 12px }
"""
_OWN_STYLE = """
html, body { height: auto !important; min-height: 0 !important; opacity: 1 !important; visibility: visible !important }
[data-mark=css] { outline: 3px solid #0b9b6b !important; outline-offset: -3px }
[data-mark=remove] { outline: 3px dashed #d6423a !important; outline-offset: -3px; opacity: .35 !important }
"""


def inert_page(page: Page, load: Loader | None) -> str:
    """With no `load`, the page's own styles are left out, which also shows what they hide."""
    styles = [_BASE_STYLE, *(_within(_styles(page, load)) if load else ()), _OWN_STYLE]
    head = "".join("<style>" + _laid_flat(style).replace("<", r"\3c ") + "</style>" for style in styles)
    opening, *rest = _within(_markup(page, is_styled=load is not None))
    return f"<!doctype html>{opening}<head><title>The watched page</title>{head}</head>{''.join(rest)}"


def _within(pieces: Iterable[str]) -> Iterator[str]:
    size = 0
    for piece in pieces:
        if (size := size + len(piece.encode(errors="replace"))) > MOST_BYTES:
            return
        yield piece


def _styles(page: Page, load: Loader) -> Iterator[str]:
    links = page.css('link[rel~="stylesheet" i][href]:not([media="print"]):not([rel~="alternate" i])')
    urls = (resolve(page.base, link.attributes["href"] or "") for link in links)
    for sheet in load([url for url in dict.fromkeys(urls) if url and url.startswith(WEB_SCHEMES)][:MOST_SHEETS]):
        if "css" in (sheet.header("content-type") or ""):
            yield sheet.body.decode("utf-8-sig", errors="replace")
    yield from (style.text() for style in page.css('style:not([media="print"])'))


def _laid_flat(css: str) -> str:
    """The frame is as tall as the page, so nothing may cling to the window or be measured by it."""
    css = re.sub(r"position\s{0,9}:\s{0,9}(fixed|sticky)", "position:relative", css, flags=re.IGNORECASE)
    css = re.sub(r"(?<![\w.\\\[-])(\d{1,3})[dsl]?vh\b", lambda found: f"{int(found[1]) * 7}px", css)
    return re.sub(r"@import[^;]{0,2000};|url\((?![\"']?data:image)[^)]{0,2000}\)", "", css, flags=re.IGNORECASE)


def _markup(page: Page, *, is_styled: bool) -> Iterator[str]:
    end_tags: list[tuple[int, str]] = []
    skip_to = 0
    for node in page.nodes:
        while end_tags and end_tags[-1][0] <= node.start:
            yield end_tags.pop()[1]
        if node.start < skip_to:
            continue
        if (tag := node.tag) == TEXT:
            yield escape(node.text)
        elif tag in _BLANKED:
            skip_to, label = node.end, node.get("alt") or node.get("placeholder") or ("picture" * (tag == "img"))
            yield (
                f"<span data-blank{_attributes(node, is_styled=is_styled)}>{escape(label[:80])}</span>" if label else ""
            )
        else:
            name = tag if tag in _TAGS or _CUSTOM.fullmatch(tag) else "div" if tag in _BLOCKS else "span"
            yield f"<{name}{_attributes(node, is_styled=is_styled)}>"
            end_tags += [] if tag in _EMPTY else [(node.end, f"</{name}>")]
    yield from (end_tag for _, end_tag in reversed(end_tags))


def _attributes(node: Node, *, is_styled: bool) -> str:
    kept = {name: value or "" for name, value in node.attributes.items() if name in _ATTRIBUTES}
    if is_styled and (style := node.attributes.get("style")):
        kept["style"] = _laid_flat(style)
    if not is_styled:
        kept.pop("hidden", None)
    return f' data-n="{node.start}"' + "".join(f' {name}="{escape(value)}"' for name, value in kept.items())
