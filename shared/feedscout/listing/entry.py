"""Writes an item as the body of a feed entry: from the list, or with the full text of the item's own page."""

from collections import Counter
from html import escape

from feedscout.listing.item import Item
from feedscout.listing.records import require_searchable
from feedscout.page.content_types import Content
from feedscout.page.layout import INLINE, TEXT
from feedscout.page.links import unlinked_sizes
from feedscout.page.main_content import CONTENT, content_scores
from feedscout.page.nodes import Node
from feedscout.page.page import Page
from feedscout.page.parsing import refuse_costly_markup
from feedscout.page.pictures import picture_of
from feedscout.text.dates import full_date
from feedscout.text.strings import printable

MAX_BODY_BYTES = 60_000
_MOST_READ = 1_000_000

_SHARE = 0.8
"""The article is the smallest element with this much of the page's prose."""
_NOT_TEXT = frozenset({"button", "input", "label", "h1"})
_PARTS_OF_A_TEXT = frozenset({"p", "ul", "ol", "dl", "pre", "blockquote"})


def entry_html(item: Item, page_link: str, full_text: str | None = None) -> str:
    body = full_text or (safe_html(item.html, item.link or page_link) if item.html else "")
    body = body or f"<p>{escape(item.summary or item.title)}</p>{_date_html(item)}"
    if item.picture and "<img" not in body:
        return f'<p><img src="{escape(item.picture)}" alt=""></p>\n{body}'
    return body


def _date_html(item: Item) -> str:
    """It may be the day of an event, and many readers show only when an entry arrived."""
    date = full_date(item.date.text) if item.date.text != item.date.stamp else None
    return f"\n<p>{escape(date.text)}</p>" if date and date.text not in (item.summary or item.title) else ""


def offer_html(item: Item, earlier: str) -> str:
    marked = (f"<{tag}>{escape(text)}</{tag}>" for tag, text in (("del", earlier), ("ins", item.offer)) if text)
    return f"<p>{escape(item.title)}: {' '.join(marked)}</p>"


def safe_html(html: str, base: str) -> str:
    """With absolute links, and cut to size. Cleaning what was cut closes its tags again."""
    import nh3

    def cleaned(html: str) -> str:
        return nh3.clean(html, url_relative=("rewrite_with_base", base), url_schemes={"http", "https", "mailto"})

    html = html[:_MOST_READ]
    refuse_costly_markup(html)
    whole = printable(cleaned(html)).strip()
    if len(whole.encode()) <= MAX_BODY_BYTES:
        return whole
    return cleaned(whole.encode()[: MAX_BODY_BYTES - 5000].decode(errors="ignore") + "…")


def article_html(page: Content) -> str | None:
    """The text of an item's own page as safe markup, or None if there is none to be had. Uses the page up."""
    if not isinstance(page, Page) or (article := _article_in(page)) is None:
        return None
    unwanted, skip_to, scores = [], 0, content_scores(page)
    for node in page.nodes[article.start + 1 : article.end]:
        if node.start < skip_to or node.tag == TEXT:
            continue
        if (not node.is_auxiliary and scores[node.start] < scores[article.start]) or node.tag in _NOT_TEXT:
            unwanted.append(node.source)
            skip_to = node.end
        elif node.tag == "img" and (source := picture_of(node, page.base)):
            node.source.attrs["src"] = source
    page.without(unwanted)
    article.source.strip_tags(["noscript", "svg", "template", "select", "textarea", "iframe"])
    return safe_html(article.source.inner_html or "", page.base) or None


def _article_in(page: Page) -> Node | None:
    require_searchable(page)
    prose: Counter[Node | None] = Counter()
    scores, unlinked = content_scores(page), unlinked_sizes(page)
    for node in reversed(page.nodes):
        if node.text and node.anchor is None and node.heading is None and scores[node.start] == CONTENT:
            prose[node] = node.reading_size if unlinked[node.paragraph] >= 40 else 0
        prose[node.parent] += prose[node]
    if not (whole := prose[None]):
        return None
    holder = page.nodes[0]
    while holder.tag != "article" and "article-body" not in holder.names:
        child = max(page.children(holder), key=lambda node: prose[node])
        if prose[child] < _SHARE * whole or child.tag in INLINE or child.tag in _PARTS_OF_A_TEXT:
            break
        holder = child
    return holder
