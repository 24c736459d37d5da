"""The text of an item's own page."""

from collections import Counter

from feedscout.listing.entry import safe_html
from feedscout.listing.outline import INLINE, Box
from feedscout.listing.page import Page
from feedscout.listing.parts import source_of
from feedscout.listing.regions import MAIN
from feedscout.page.content import Content, Markup
from feedscout.text.words import reading_size

_SHARE = 0.8
"""The article is the smallest element with this much of the page's prose."""
_NOT_TEXT = frozenset({"button", "input", "label", "h1"})
_PARTS_OF_A_TEXT = frozenset({"p", "ul", "ol", "dl", "pre", "blockquote"})


def article_html(content: Content) -> str | None:
    """Safe markup, or None if there is no text to be had. Changes `content`."""
    if not isinstance(content, Markup) or not content.nodes:
        return None
    page = Page(content)
    if (article := _holder(page)) is None:
        return None
    unwanted, skip_to = [], 0
    for box in page.outline.inside(article)[1:]:
        if box.start < skip_to:
            continue
        if page.standing[box.start] < page.standing[article.start] or box.tag in _NOT_TEXT:
            unwanted.append(box.node)
            skip_to = box.end
        elif box.tag == "img" and (source := source_of(box, content.base)):
            box.node.attrs["src"] = source
    for node in unwanted:
        node.decompose()
    article.node.strip_tags(["noscript", "svg", "template", "select", "textarea", "iframe"])
    return safe_html(article.node.inner_html or "", content.base) or None


def _holder(page: Page) -> Box | None:
    prose: Counter[Box] = Counter()
    for box in reversed(page.outline.boxes):
        if box.text and box.anchor is None and box.heading is None and page.standing[box.start] == MAIN:
            prose[box] = reading_size(box.text) if page.unlinked[box.line] >= 40 else 0
        if box.parent:
            prose[box.parent] += prose[box]
    holder, whole = page.outline.root, prose[page.outline.root]
    if not whole:
        return None
    while holder.tag != "article" and "article-body" not in holder.names:
        child = max(holder.children, key=lambda box: prose[box])
        if prose[child] < _SHARE * whole or child.tag in INLINE or child.tag in _PARTS_OF_A_TEXT:
            break
        holder = child
    return holder
