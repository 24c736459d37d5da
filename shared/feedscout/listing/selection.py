"""Lists and parts of items that the user names by selector."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from selectolax.lexbor import LexborNode

from feedscout.errors import CheckError
from feedscout.filters.selectors import Css
from feedscout.listing.detection import main_readings
from feedscout.listing.item import MAX_ITEMS, MAX_SUMMARY, MAX_TITLE, Item, Listing, TooLongError
from feedscout.listing.merit import is_in_a_sentence, leads_to_an_index
from feedscout.listing.outline import Box, Outline, lines_of
from feedscout.listing.page import Page, Reading
from feedscout.listing.parts import source_of, stamp_of
from feedscout.listing.records import Record
from feedscout.listing.titles import is_stock_phrase
from feedscout.page.content import Markup
from feedscout.page.selectors import select_first
from feedscout.text.address_keys import web_link
from feedscout.text.date_reader import ShownDate
from feedscout.text.strings import one_line

_IDENTIFYING = ("link", "title")
_LINK_REACH = 5


def selected_listing(markup: Markup, item: str | None, parts: Mapping[str, str]) -> Listing | None:
    """`parts` has a selector for some of link, title, date, summary and picture. Raises CheckError if one is no use."""
    chosen = Css(selector=item).apply(markup) if item else markup
    if item and len(chosen.nodes) > MAX_ITEMS:
        raise TooLongError
    if not chosen.nodes:
        return None
    page = Page(chosen)
    readings = _each_root(page) if item else main_readings(page, is_expected=True)
    if not readings:
        return None
    items, matched = [], set()
    for reading in readings:
        found = page.item(reading)
        if item and reading.own and is_in_a_sentence(reading, page):
            found = replace(found, is_link_its_own=False)
        if found.link is None:
            found = replace(found, link=web_link(markup.base, _enclosing_href(reading.record.parts[0].node)))
        for part, selector in parts.items():
            node = next((node for box in reading.record.parts if (node := _first(box, selector))), None)
            found = _with_part(found, part, node, markup.base)
            matched |= {part} if node else set()
        items.append(found)
    unmatched = [part for part in parts if part not in matched]
    if vital := next((part for part in unmatched if part in _IDENTIFYING), None):
        raise CheckError(f"nothing found: the {vital} selector {parts[vital]!r} matches nothing in any item")
    if not (items := [each for each in items if each.title]):
        raise CheckError(f"nothing found: what {item!r} matches holds no text and no link")
    nodes = [box.node for reading in readings for box in reading.record.parts]
    return Listing(items, nodes, markup.language, unmatched=tuple(unmatched))


def _first(box: Box, selector: str) -> LexborNode | None:
    return None if box.text else select_first(box.node, selector)


def _each_root(page: Page) -> list[Reading]:
    roots = page.outline.root.children
    anchors = [[box for box in page.outline.inside(root) if box in page.links] for root in roots]
    uses = Counter(url for each in anchors for url in {page.links[anchor].url for anchor in each})

    def rank(anchor: Box) -> tuple[bool | int, ...]:
        """The headline's link, or else one that is the item's alone and says most."""
        text, url = page.outline.text_in(anchor), page.links[anchor].url
        is_headline = any(box.heading for box in page.outline.inside(anchor))
        size = 0 if is_stock_phrase(text) else min(len(text), 20)
        return not leads_to_an_index(url), is_headline, uses[url] == 1, size

    return page.read(
        [Record([root], max(each, key=rank, default=None)) for root, each in zip(roots, anchors, strict=True)]
    )


def _with_part(item: Item, part: str, node: LexborNode | None, base: str) -> Item:
    """An item that lacks the part has none, except that it needs some title."""
    boxes = Outline(Markup([node], base)).boxes if node else []
    text = " ".join(lines_of(boxes)) or (boxes[1].get("content") if len(boxes) > 1 else "")
    if part == "link":
        hrefs = [box.get("href") for box in boxes]
        link = next((link for href in (*hrefs, _enclosing_href(node)) if (link := web_link(base, href))), None)
        return replace(item, link=link, is_link_its_own=True)
    if part == "title":
        return replace(item, title=one_line(text, MAX_TITLE) or item.title)
    if part == "date":
        return replace(item, date=ShownDate(text[:200], next(filter(None, map(stamp_of, boxes)), ""), item.date.year))
    if part == "summary":
        return replace(item, summary=one_line(text, MAX_SUMMARY))
    return replace(item, picture=next((source for box in boxes if (source := source_of(box, base))), None))


def _enclosing_href(node: LexborNode | None) -> str | None:
    """A selector may name a card or a heading that stands inside its link."""
    for _ in range(_LINK_REACH):
        if node is None or node.tag == "a":
            break
        node = node.parent
    return node.attributes.get("href") if node and node.tag == "a" else None
