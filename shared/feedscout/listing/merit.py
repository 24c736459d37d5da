"""How much a run of records looks like a list of items. Each signal is a share of the records, from 0 to 1."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from feedscout.listing.outline import Box
from feedscout.listing.page import Page, Reading
from feedscout.listing.titles import is_stock_phrase
from feedscout.text.address_keys import template_of
from feedscout.text.words import reading_size

_INDEX_PAGE = re.compile(
    r"/(tags?|categor(y|ies|ia|ie)|authors?|users?|label)/[^/]+/?$|/topics?/[a-z]+(-[a-z]+)?/?$|/page/\d+/?$|"
    r"/(19|20)\d\d(/(0\d|1[0-2]))?/?$|[?&](cat|tag|author)=[^&]*$|\?(m|paged?)=\d+$|"
    r"/(share|sharer|intent)\b|/(rss|atom|feed)(\.\w+|/)?$"
)
_LONG = 40
"""Past this many items, length adds next to nothing: a sidebar's archive may have hundreds."""
_OPENING = 120
"""The most text that a subject, a date and a byline put ahead of an item's title."""


@dataclass(frozen=True)
class Candidate:
    readings: list[Reading]
    worded: float
    headed: float
    dated: float
    described: float
    pictured: float
    genuine: float
    standing: float
    alike: float
    size: int

    @property
    def quality(self) -> float:
        """Of one of its items. A bare link with a good title has 1."""
        richness = self.worded + self.headed + 1.5 * self.dated + 0.7 * self.described + 0.4 * self.pictured
        return richness * self.genuine**2 * (0.6 + 0.4 * self.alike)

    @property
    def merit(self) -> float:
        """Length counts for less than quality, or every long menu would beat a short list."""
        length = len(self.readings) ** 0.4 * self.size**0.2
        return float(self.quality * self.standing * length * min(1, _LONG / len(self.readings)) ** 0.5)


def weigh(readings: list[Reading], page: Page) -> Candidate:
    def share(signal: Callable[[Reading, Page], float]) -> float:
        return fmean(signal(reading, page) for reading in readings)

    links = [page.links[each.record.anchor] for each in readings if each.record.anchor]
    titles = {(each.title.text, each.date) for each in readings if each.title}
    # Authors and subjects repeat down a list, and its items do not.
    distinct = min(1, 1.15 * len({link.url for link in links}) / len(readings), 0.5 + len(titles) / len(readings))
    return Candidate(
        readings,
        worded=share(_has_words),
        headed=share(_is_headed),
        dated=share(_is_dated),
        described=share(_is_described),
        pictured=share(_is_pictured),
        genuine=distinct * share(_is_genuine),
        standing=share(_standing),
        alike=max(Counter(template_of(link.url)[:2] for link in links).values()) / len(links),
        size=sum(min(page.outline.size(each.record.start, each.record.end), 500) for each in readings),
    )


def _has_words(reading: Reading, page: Page) -> float:
    """A headline has several words, and an entry of a menu one or two."""
    return min(1, max(0.1, (reading_size(reading.title.text) - 6) / 24)) if reading.title else 0


def _is_headed(reading: Reading, page: Page) -> float:
    """Templates mark an item's title as one."""
    return bool(reading.title and reading.title.is_marked)


def _is_dated(reading: Reading, page: Page) -> float:
    """What is published one after another carries a date."""
    return 1 if reading.date else 0.7 * bool(page.date_of(reading))


def _is_described(reading: Reading, page: Page) -> float:
    """An item says something beyond its title."""
    title = reading_size(reading.title.text) if reading.title else 0
    return min(1, max(0, page.outline.size(reading.record.start, reading.record.end) - title) / 100)


def _is_pictured(reading: Reading, page: Page) -> float:
    """Teasers have pictures, and menus seldom do."""
    return any(box.tag == "img" for box in page.boxes_of(reading.record))


def _standing(reading: Reading, page: Page) -> float:
    return page.standing[reading.record.start]


def _is_genuine(reading: Reading, page: Page) -> float:
    if is_in_a_sentence(reading, page) or _is_a_section(reading, page) or _has_another_headline(reading, page):
        return 0.15
    is_headline = reading.title is not None and reading.title.is_marked and reading_size(reading.title.text) > 24
    return 0.4 if leads_to_an_index(page.links[reading.own[0]].url) and not is_headline else 1


def is_in_a_sentence(reading: Reading, page: Page) -> bool:
    """A link with words before it and prose around it is a reference, and the record a paragraph or a section."""

    def is_cited(anchor: Box) -> bool:
        earlier = page.outline.boxes[max(reading.record.start, anchor.start - 6) : anchor.start]
        lead = "".join(box.text for box in earlier if box.line == anchor.line and box.anchor is None).strip()
        if (
            anchor.heading
            or page.unlinked[anchor.line] <= 30
            or reading_size(lead) <= (12 if lead[-1:].isalpha() else 80)
        ):
            return False
        ends_a_summary = lead[-1] in ".…]。!?" or bool(reading.title and reading.title.is_marked)
        return not (ends_a_summary and is_stock_phrase(page.outline.text_in(anchor)))

    return all(map(is_cited, reading.own))


def _is_a_section(reading: Reading, page: Page) -> bool:
    """An item's link is its title, its picture or a prompt such as "more". A section only has a link in it."""
    title, record = reading.title, reading.record
    size, texts = page.outline.size(record.start, record.end), [page.outline.text_in(each) for each in reading.own]
    if title is None or not title.is_marked:
        if title and any(box.anchor in reading.own for box in title.boxes):
            ahead = page.outline.size(record.start, title.boxes[0].start)
            return not reading.date.is_exact and (ahead > _OPENING or size > 10 * _OPENING)
        return size > 4 * _OPENING
    is_linked = any(box.anchor in reading.own for box in title.boxes)
    is_prompted = any(is_stock_phrase(text) or text in title.text or title.text in text for text in texts)
    is_prompted = is_prompted or any(title.text in anchor.get("title") for anchor in reading.own)
    return not (is_linked or is_prompted or reading.date or len(reading.own) > 1) and size > 2 * _OPENING


def _has_another_headline(reading: Reading, page: Page) -> bool:
    """If the record's heading links elsewhere, that is the item, and this link its author or subject."""
    linked = [box.anchor for box in reading.title.boxes if box.anchor in page.links] if reading.title else []
    if linked and not any(anchor in reading.own for anchor in linked):
        return True
    if linked and reading.title and reading.title.is_marked:
        return False
    return any(box.heading and box.anchor in page.links and box.text.strip() for box in page.boxes_of(reading.record))


def leads_to_an_index(url: str) -> bool:
    """Tags, authors and months are ways into the list."""
    return _INDEX_PAGE.search(url) is not None
