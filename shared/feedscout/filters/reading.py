"""From a response to content, and from one form of content to the next."""

import hashlib
import re

from selectolax.lexbor import LexborHTMLParser
from w3lib.encoding import html_to_unicode

from feedscout.filters.blocks import block_lines, visible
from feedscout.filters.content import Content, Line, Lines, Markup, Opaque, Plain
from feedscout.filters.nesting import refuse_deep_nesting
from feedscout.model.address import resolve
from feedscout.model.errors import CheckError
from feedscout.model.text import one_line
from feedscout.model.urldata import URLData

MAX_LINES = 100_000

_HTML_TYPES = {"text/html", "application/xhtml+xml"}
_TEXT_TYPE = re.compile(r"text/.*|.*[/+](json|xml|yaml|javascript|x-ndjson|toml)")
_UNTOLD_TYPES = {"", "application/octet-stream"}
_BINARY_BYTE = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*+"?|[,{\[]|[}\]]', re.DOTALL)


def read(page: URLData) -> Content:
    if not page.body.strip():
        raise CheckError("nothing found: the reply is empty")
    content_type = page.header("content-type") or ""
    media_type = re.split("[;,]", content_type)[0].strip().lower()  # a header that is sent twice has a comma
    if media_type in _UNTOLD_TYPES and not page.body.startswith(b"%PDF") and not _BINARY_BYTE.search(page.body):
        media_type = "text/html" if re.match(rb"(\xef\xbb\xbf)?\s*<[!a-zA-Z]", page.body) else "text/plain"
    if media_type not in _HTML_TYPES and not _TEXT_TYPE.fullmatch(media_type):
        return Opaque(hashlib.sha256(page.body).hexdigest(), len(page.body), one_line(media_type, 80))
    _, text = html_to_unicode(content_type, page.body, url=page.url)
    return _parse(text, page.url) if media_type in _HTML_TYPES else Plain(text, media_type, page.url)


def title_of(content: Content) -> str | None:
    """Ask before filtering, which may remove it."""
    title = content.nodes[0].css_first("head > title") if isinstance(content, Markup) else None
    return (one_line(title.text(), 120) or None) if title else None


def as_markup(content: Content) -> Markup:
    if isinstance(content, Markup):
        return content
    if isinstance(content, Plain):
        return _parse(content.text, content.base)
    kind = content.media_type if isinstance(content, Opaque) else "lines of text"
    raise CheckError(f"a selector needs HTML, but this is {kind or 'a binary file'}")


def as_lines(content: Content) -> Lines:
    if isinstance(content, Lines):
        return content
    if isinstance(content, Opaque):
        raise CheckError(f"a line filter needs text, but this is {content.media_type or 'a binary file'}")
    if isinstance(content, Markup):
        lines = block_lines(content.nodes)
    else:
        lines = [Line(text) for raw in _broken_up(content).splitlines() if (text := " ".join(visible(raw).split()))]
    if not lines:
        selector = content.selector if isinstance(content, Markup) else None
        raise CheckError(f"nothing found: {f'what {selector!r} matches' if selector else 'the page'} holds no text")
    if len(lines) > MAX_LINES:
        raise CheckError(f"the page has over {MAX_LINES:,} lines, which is the limit; narrow it with a css filter")
    return Lines(lines, content.base)


def _broken_up(plain: Plain) -> str:
    """JSON and XML often come as one line. A line for each value lets line filters and diffs work."""
    if plain.media_type.endswith("xml"):
        return re.sub(r">\s*<(?![/!])", ">\n<", plain.text)
    if plain.media_type.endswith("json"):
        breaks = {",": "\n", "{": "{\n", "[": "[\n", "}": "\n}", "]": "\n]"}
        return _JSON_TOKEN.sub(lambda token: breaks.get(token[0], token[0]), plain.text)
    return plain.text


def _parse(text: str, url: str) -> Markup:
    refuse_deep_nesting(text)
    tree = LexborHTMLParser(text)
    base = tree.css_first("base[href]")
    href = base.attributes["href"] if base else None
    return Markup([tree.root] if tree.root else [], (resolve(url, href) if href else None) or url)
