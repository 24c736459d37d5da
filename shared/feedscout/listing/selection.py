"""Reads a listing whose items, or their fields, the user names by selector."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace

from selectolax.lexbor import LexborNode

from feedscout.errors import NothingFoundError
from feedscout.filters.selectors import Css
from feedscout.listing.detection import main_records
from feedscout.listing.fields import ParsedRecord, item_of, parse_records, stamp_of
from feedscout.listing.item import MAX_ITEMS, MAX_SUMMARY, MAX_TITLE, Item, Listing, TooLongError
from feedscout.listing.records import Record, lines_in, require_searchable
from feedscout.listing.scoring import is_in_a_sentence, leads_to_an_index
from feedscout.listing.side_links import side_links
from feedscout.listing.titles import is_generic_link_text
from feedscout.page.links import targets_of
from feedscout.page.nodes import Node, paragraphs_of
from feedscout.page.page import Page
from feedscout.page.pictures import picture_of
from feedscout.page.selectors import select_first
from feedscout.text.address_keys import web_link
from feedscout.text.date_reader import ShownDate
from feedscout.text.strings import one_line

_IDENTIFYING = ("link", "title")
_LINK_REACH = 5


def selected_listing(page: Page, item: str | None, parts: Mapping[str, str]) -> Listing | None:
    """`parts` has a selector for some of link, title, date, summary and picture. Raises CheckError if one is no use."""
    page = Css(selector=item).apply(page) if item else page
    if item and len(page.roots) > MAX_ITEMS:
        raise TooLongError
    if not page.roots:
        return None
    require_searchable(page)
    members = _each_root(page) if item else main_records(page, is_expected=True)
    if not members:
        return None
    items, matched = [], set()
    for parsed in members:
        found = item_of(page, parsed)
        if item and parsed.own and is_in_a_sentence(parsed, page):
            found = replace(found, is_link_its_own=False)
        if found.link is None:
            found = replace(found, link=web_link(page.base, _enclosing_href(parsed.record.parts[0].source)))
        for part, selector in parts.items():
            element = next((element for node in parsed.record.parts if (element := _first(node, selector))), None)
            found = _with_part(found, part, element, page.base)
            matched |= {part} if element else set()
        items.append(found)
    unmatched = [part for part in parts if part not in matched]
    if vital := next((part for part in unmatched if part in _IDENTIFYING), None):
        raise NothingFoundError(f"the {vital} selector {parts[vital]!r} matches nothing in any item")
    if not (items := [each for each in items if each.title]):
        raise NothingFoundError(f"what {item!r} matches holds no text and no link")
    return Listing(items, lines_in(each.record for each in members), page.language, unmatched=tuple(unmatched))


def _first(node: Node, selector: str) -> LexborNode | None:
    return None if node.text else select_first(node.source, selector)


def _each_root(page: Page) -> list[ParsedRecord]:
    roots = page.children(None)
    anchors = [[node for node in page.inside(root) if node in targets_of(page)] for root in roots]
    uses = Counter(url for each in anchors for url in {targets_of(page)[anchor].url for anchor in each})

    def rank(anchor: Node) -> tuple[bool | int, ...]:
        """The headline's link, or else one that is the item's alone and says most."""
        text, url = page.text_in(anchor), targets_of(page)[anchor].url
        is_headline = any(node.heading for node in page.inside(anchor))
        size = 0 if is_generic_link_text(text) else min(len(text), 20)
        return not (leads_to_an_index(url) or anchor in side_links(page)), is_headline, uses[url] == 1, size

    return parse_records(
        page, [Record([root], max(each, key=rank, default=None)) for root, each in zip(roots, anchors, strict=True)]
    )


def _with_part(item: Item, part: str, element: LexborNode | None, base: str) -> Item:
    """An item that lacks the part has none, except that it needs some title."""
    nodes = [node for node in Page([element] if element else [], base).nodes if not node.is_auxiliary]
    text = " ".join(paragraphs_of(nodes)) or (nodes[0].get("content") if nodes else "")
    if part == "link":
        hrefs = [node.get("href") for node in nodes]
        link = next((link for href in (*hrefs, _enclosing_href(element)) if (link := web_link(base, href))), None)
        return replace(item, link=link, is_link_its_own=True)
    if part == "title":
        return replace(item, title=one_line(text, MAX_TITLE) or item.title)
    if part == "date":
        return replace(item, date=ShownDate(text[:200], next(filter(None, map(stamp_of, nodes)), ""), item.date.year))
    if part == "summary":
        return replace(item, summary=one_line(text, MAX_SUMMARY))
    return replace(item, picture=next((source for node in nodes if (source := picture_of(node, base))), None))


def _enclosing_href(element: LexborNode | None) -> str | None:
    """A selector may name a card or a heading that stands inside its link."""
    for _ in range(_LINK_REACH):
        if element is None or element.tag == "a":
            break
        element = element.parent
    return element.attributes.get("href") if element and element.tag == "a" else None
