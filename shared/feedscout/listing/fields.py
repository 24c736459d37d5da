"""Reads the fields of an item from its record: date, summary, picture and price. `titles` finds the title."""

import re
from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass

from feedscout.listing.item import MAX_SUMMARY, MAX_TITLE, Item, offer_in
from feedscout.listing.records import Record
from feedscout.listing.titles import Repeats, Title, is_generic_link_text, title_of
from feedscout.page.links import targets_of
from feedscout.page.nodes import HEADINGS, Node, paragraphs_of
from feedscout.page.page import Page, fact
from feedscout.page.pictures import picture_of
from feedscout.text.date_reader import ShownDate
from feedscout.text.dates import YEAR, date_in_address, full_date, is_only_date, partial_date
from feedscout.text.strings import one_line
from feedscout.text.words import reading_size

_STAMPS = ("datetime", "data-datetime", "data-date", "data-timestamp", "data-time")
_DATE_NAME = re.compile(r"(?<!up)date|time|publish|posted|datum|fecha")
_REVISED = re.compile(r"updated|modified|lastmod|expir|deadline|closing")
_HEADING_TAGS = HEADINGS | {"dt", "th", "caption", "summary"}
_PROSE = 110
"""A paragraph of this size is a summary, and a date within it is more likely one that it talks about."""
_NOT_A_PICTURE = re.compile(r"avatar|(?<![a-z])icons?(?![a-z])|emoji|spacer|placeholder|blank\.|pixel\.|1x1", re.I)


@dataclass(frozen=True, slots=True)
class ParsedRecord:
    """A record, with the fields by which its list is judged."""

    record: Record
    nodes: list[Node]
    own: list[Node]
    """Its links to the item."""
    title: Title | None
    date: ShownDate


def parse_records(page: Page, records: list[Record]) -> list[ParsedRecord]:
    """They are read together, since what most of them say is no title."""
    contents = [page.between(record.start, record.end) for record in records]
    owns = [_own_links(record, nodes, page) for record, nodes in zip(records, contents, strict=True)]
    texts = Counter(text for own in owns for text in {page.text_in(anchor) for anchor in own})
    common = {text for text, count in texts.items() if count > max(1, 0.6 * len(records))}
    pieces = Counter(text for nodes in contents for text in {node.text.strip() for node in nodes})
    repeats = Repeats(common, {text for text, count in pieces.items() if count > 1})
    found = []
    for record, nodes, own in zip(records, contents, owns, strict=True):
        title = title_of(nodes, own, repeats, page)
        found.append(ParsedRecord(record, nodes, own, title, _date_in(nodes, title, page)))
    return found


def item_of(page: Page, parsed: ParsedRecord) -> Item:
    anchor, nodes = parsed.record.anchor, parsed.nodes
    link = targets_of(page)[anchor].url if anchor else None
    return Item(
        title=one_line(parsed.title.text if parsed.title else link or "", MAX_TITLE),
        link=link,
        date=date_of(parsed, page),
        summary=one_line(_summary_in(nodes, parsed.title, page), MAX_SUMMARY),
        picture=_picture_in(nodes, page.base),
        text="\n".join(paragraphs_of(nodes)),
        offer=offer_in(paragraphs_of(_outside(parsed.title, nodes), " ")),
    )


def _outside(title: Title | None, nodes: list[Node]) -> list[Node]:
    in_title = set(title.nodes) if title else set()
    return [node for node in nodes if node not in in_title]


def _own_links(record: Record, nodes: list[Node], page: Page) -> list[Node]:
    if record.anchor is None:
        return []
    links = targets_of(page)
    wanted = links[record.anchor]
    found = [node for node in nodes if node in links and links[node].page == wanted.page]
    return [node for node in found if links[node].url == wanted.url or "#" not in links[node].url][:8]


def _date_in(nodes: list[Node], title: Title | None, page: Page) -> ShownDate:
    """From the surest place that has one: a stamp, an element named for it, then the short texts beside the title."""
    named = [node for node in nodes if node.tag in ("time", "relative-time") or _DATE_NAME.search(node.names)]
    named.sort(key=lambda node: bool(_REVISED.search(node.names)) and "publish" not in node.names)
    for node in named:
        if stamp := stamp_of(node):
            return ShownDate(page.text_in(node)[:80], stamp)
    lines = paragraphs_of(_outside(title, nodes), " ")
    short = [line for line in lines if reading_size(line) < _PROSE][:30]
    labelled = [" ".join(paragraphs_of(page.inside(node), " ")) for node in named[:5] if node.reading_size < _PROSE]
    openings = [line[:40] for line in lines[:3] if reading_size(line) >= _PROSE]
    for spot in (full_date, partial_date):
        # A calendar leaf has its day, month and year on a line each.
        for text in (*labelled, *short, " ".join(short), *(openings if spot is full_date else ())):
            if match := spot(text):
                return ShownDate(text[match.start : match.end + 20])
    return ShownDate()


def stamp_of(node: Node) -> str:
    stamps = (node.get(name) for name in (*_STAMPS, "content", "title"))
    return next((each[:60] for each in stamps if full_date(each[:60]) or re.fullmatch(r"1\d{9}(\d{3})?", each)), "")


def date_of(parsed: ParsedRecord, page: Page) -> ShownDate:
    """The item's own date. What that lacks comes from the heading above it, its title or its address."""
    shown, record = parsed.date, parsed.record
    if shown.is_exact:
        return shown
    link = targets_of(page)[record.anchor].url if record.anchor else ""
    above = _date_heading_above(record.anchor or record.parts[0], page)
    if shown:
        year = YEAR.search(above) or re.search(r"(?<=/)(?:19|20)\d\d(?=[/-]|\d{4}\D)", link)
        return ShownDate(shown.text, year=int(year[0]) if year else None)
    if full_date(above):
        return ShownDate(above)
    if parsed.title and (written := full_date(parsed.title.text)):
        return ShownDate(written.text)
    return ShownDate(stamp=date_in_address(link))


def _date_heading_above(first: Node, page: Page) -> str:
    """The nearest, if it heads a part of the page that holds the item."""
    headings = _date_headings(page)
    if not (n := bisect_left(headings, first.end, key=lambda node: node.start)):
        return ""
    heading = headings[n - 1]
    scope = next((node for node in heading.ancestors() if node.reading_size > heading.reading_size), None)
    return page.text_in(heading) if scope is None or scope.holds(first) or first.holds(scope) else ""


@fact
def _date_headings(page: Page) -> list[Node]:
    """The days and years under which a page groups its items."""
    return [
        node
        for node in page.nodes
        if (node.tag in _HEADING_TAGS or "year" in node.names)
        and 0 < node.reading_size < 40
        and (YEAR.fullmatch(text := page.text_in(node)) or is_only_date(text))
    ]


def _summary_in(nodes: list[Node], title: Title | None, page: Page) -> str:
    """Its sentences, or, if it has none, its particulars: a place, a price, a file's size."""
    anchors = {node.anchor: page.children(node.anchor) for node in nodes if node.anchor and node.text.strip()}
    prompts = {
        a for a, only in anchors.items() if len(only) == 1 and is_generic_link_text(only[0].text.strip() or "picture")
    }
    lines = paragraphs_of([node for node in _outside(title, nodes) if node.anchor not in prompts])
    if sentences := [line for line in lines if reading_size(line) >= 80]:
        return " ".join(sentences)
    return " · ".join(line.strip(" -–—|·:") for line in lines if any(map(str.isalnum, line)) and not is_only_date(line))


def _picture_in(nodes: list[Node], base: str) -> str | None:
    for node in nodes:
        is_tiny = any(
            size.isdecimal() and len(size) < 3 and int(size) < 40 for size in map(node.get, ("width", "height"))
        )
        if not is_tiny and (source := picture_of(node, base)) and not _NOT_A_PICTURE.search(f"{node.names} {source}"):
            return source
    return None
