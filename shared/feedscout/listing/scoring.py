"""Scores how much a group of records looks like a list of items. Each signal is a share of them, from 0 to 1."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from statistics import fmean

from feedscout.listing.fields import ParsedRecord, date_of
from feedscout.listing.titles import is_generic_link_text
from feedscout.page.links import targets_of, unlinked_sizes
from feedscout.page.main_content import content_scores
from feedscout.page.nodes import Node
from feedscout.page.page import Page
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
class ScoredList:
    members: list[ParsedRecord]
    worded: float
    headed: float
    dated: float
    described: float
    pictured: float
    genuine: float
    content_score: float
    alike: float
    size: int

    @property
    def quality(self) -> float:
        """Of one of its items. A bare link with a good title has 1."""
        richness = self.worded + self.headed + 1.5 * self.dated + 0.7 * self.described + 0.4 * self.pictured
        return richness * self.genuine**2 * (0.6 + 0.4 * self.alike)

    @property
    def score(self) -> float:
        """Length counts for less than quality, or every long menu would beat a short list."""
        length = len(self.members) ** 0.4 * self.size**0.2
        return float(self.quality * self.content_score * length * min(1, _LONG / len(self.members)) ** 0.5)


def scored(members: list[ParsedRecord], page: Page) -> ScoredList:
    def share(signal: Callable[[ParsedRecord, Page], float]) -> float:
        return fmean(signal(parsed, page) for parsed in members)

    links = [targets_of(page)[each.record.anchor] for each in members if each.record.anchor]
    titles = {(each.title.text, each.date) for each in members if each.title}
    # Authors and subjects repeat down a list, and its items do not.
    distinct = min(1, 1.15 * len({link.url for link in links}) / len(members), 0.5 + len(titles) / len(members))
    return ScoredList(
        members,
        worded=share(_has_words),
        headed=share(_is_headed),
        dated=share(_is_dated),
        described=share(_is_described),
        pictured=share(_is_pictured),
        genuine=distinct * share(_is_genuine),
        content_score=share(_content_score),
        alike=max(Counter(template_of(link.url)[:2] for link in links).values()) / len(links),
        size=sum(min(page.reading_size(each.record.start, each.record.end), 500) for each in members),
    )


def _has_words(parsed: ParsedRecord, page: Page) -> float:
    """A headline has several words, and an entry of a menu one or two."""
    return min(1, max(0.1, (reading_size(parsed.title.text) - 6) / 24)) if parsed.title else 0


def _is_headed(parsed: ParsedRecord, page: Page) -> float:
    """Templates mark an item's title as one."""
    return bool(parsed.title and parsed.title.is_marked)


def _is_dated(parsed: ParsedRecord, page: Page) -> float:
    """What is published one after another carries a date."""
    return 1 if parsed.date else 0.7 * bool(date_of(parsed, page))


def _is_described(parsed: ParsedRecord, page: Page) -> float:
    """An item says something beyond its title."""
    title = reading_size(parsed.title.text) if parsed.title else 0
    return min(1, max(0, page.reading_size(parsed.record.start, parsed.record.end) - title) / 100)


def _is_pictured(parsed: ParsedRecord, page: Page) -> float:
    """Teasers have pictures, and menus seldom do."""
    return any(node.tag == "img" for node in parsed.nodes)


def _content_score(parsed: ParsedRecord, page: Page) -> float:
    return content_scores(page)[parsed.record.start]


def _is_genuine(parsed: ParsedRecord, page: Page) -> float:
    if is_in_a_sentence(parsed, page) or _is_a_section(parsed, page) or _has_another_headline(parsed, page):
        return 0.15
    is_headline = parsed.title is not None and parsed.title.is_marked and reading_size(parsed.title.text) > 24
    return 0.4 if leads_to_an_index(targets_of(page)[parsed.own[0]].url) and not is_headline else 1


def is_in_a_sentence(parsed: ParsedRecord, page: Page) -> bool:
    """A link with words before it and prose around it is a reference, and the record a paragraph or a section."""

    def is_cited(anchor: Node) -> bool:
        earlier = page.between(max(parsed.record.start, anchor.start - 6), anchor.start)
        lead = "".join(
            node.text for node in earlier if node.paragraph == anchor.paragraph and node.anchor is None
        ).strip()
        if (
            anchor.heading
            or unlinked_sizes(page)[anchor.paragraph] <= 30
            or reading_size(lead) <= (12 if lead[-1:].isalpha() else 80)
        ):
            return False
        ends_a_summary = lead[-1] in ".…]。!?" or bool(parsed.title and parsed.title.is_marked)
        return not (ends_a_summary and is_generic_link_text(page.text_in(anchor)))

    return all(map(is_cited, parsed.own))


def _is_a_section(parsed: ParsedRecord, page: Page) -> bool:
    """An item's link is its title, its picture or a prompt such as "more". A section only has a link in it."""
    title, record = parsed.title, parsed.record
    size, texts = page.reading_size(record.start, record.end), [page.text_in(each) for each in parsed.own]
    if title is None or not title.is_marked:
        if title and any(node.anchor in parsed.own for node in title.nodes):
            ahead = page.reading_size(record.start, title.nodes[0].start)
            return not parsed.date.is_exact and (ahead > _OPENING or size > 10 * _OPENING)
        return size > 4 * _OPENING
    is_linked = any(node.anchor in parsed.own for node in title.nodes)
    is_prompted = any(is_generic_link_text(text) or text in title.text or title.text in text for text in texts)
    is_prompted = is_prompted or any(title.text in anchor.get("title") for anchor in parsed.own)
    return not (is_linked or is_prompted or parsed.date or len(parsed.own) > 1) and size > 2 * _OPENING


def _has_another_headline(parsed: ParsedRecord, page: Page) -> bool:
    """If the record's heading links elsewhere, that is the item, and this link its author or subject."""
    linked = [node.anchor for node in parsed.title.nodes if node.anchor in targets_of(page)] if parsed.title else []
    if linked and not any(anchor in parsed.own for anchor in linked):
        return True
    if linked and parsed.title and parsed.title.is_marked:
        return False
    return any(node.heading and node.anchor in targets_of(page) and node.text.strip() for node in parsed.nodes)


def leads_to_an_index(url: str) -> bool:
    """Tags, authors and months are ways into the list."""
    return _INDEX_PAGE.search(url) is not None
