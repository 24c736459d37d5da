"""Whether a page exists for its list, or only has one."""

from dataclasses import dataclass

from feedscout.listing.merit import Candidate
from feedscout.listing.outline import Box, lines_of
from feedscout.listing.page import Page, Reading
from feedscout.listing.regions import FURNITURE, MAIN
from feedscout.listing.subjects import is_a_price_plan, is_a_product, is_a_status_page, is_an_article
from feedscout.text.words import reading_size

_PARAGRAPH = 80
"""Unlinked text of this size is prose, and anything less a label."""
_INTRODUCTION = 1000
"""The most prose that may stand beside a short list of evident items."""


@dataclass(frozen=True)
class Shares:
    """The sizes of a page's text. What is further into its furniture than the list counts for nothing."""

    listed: int
    prose: int
    labels: int
    rest: list[Box]
    """The pieces of text that are not in the list."""
    lead: list[Box]
    """Those between the page's heading and its list."""


def is_listing(page: Page, main: Candidate, readings: list[Reading]) -> bool:
    """In doubt it is not: a diff still tells a new item, while a list of items hides any other change within it."""
    if not _are_items(main, len(readings)) or _is_a_table_of_figures(page, main):
        return False
    if 2 * sum(is_a_price_plan(page, each) for each in readings[:10]) > len(readings):
        return False
    shares = shares_of(page, main, readings)
    if is_a_product(page, shares.lead) or is_a_status_page(page, shares.rest, readings):
        return False
    if _may_belong_to_an_article(page, main, shares) and is_an_article(page, shares.lead):
        return False
    if not _is_evident(main) or len(readings) < 3 or main.standing < MAIN / 2:
        return shares.listed > 2 * shares.prose + shares.labels * (0.5 if len(readings) >= 10 else 1)
    introduction = min(_INTRODUCTION, 120 * len(readings)) * (0.5 + 0.5 * main.dated) if len(readings) >= 5 else 0
    linked = sum(reading_size(box.text) for box in shares.rest if box.anchor)  # archives and menus, for the most part
    return shares.prose < shares.listed / 2 + introduction and shares.labels - 0.8 * linked < 3 * shares.listed


def _may_belong_to_an_article(page: Page, main: Candidate, shares: Shares) -> bool:
    """It follows some text, or stands beside it, or is the text's own paragraphs."""
    opening = _prose_in(shares.lead, page)
    follows = opening >= 2 * _PARAGRAPH and shares.listed < 5 * shares.prose
    return follows or main.standing < MAIN / 2 or (not _is_evident(main) and main.described > 0.9)


def _prose_in(texts: list[Box], page: Page) -> int:
    return sum(reading_size(box.text) for box in texts if box.anchor is None and page.unlinked[box.line] >= _PARAGRAPH)


def _are_items(main: Candidate, count: int) -> bool:
    """Two will do only if they have all that an item can have."""
    is_enough = count >= 3 or (count == 2 and main.dated == main.headed == 1)
    return is_enough and main.genuine > 0.7 and main.quality > 0.6 and main.standing > FURNITURE + 0.1


def _is_evident(main: Candidate) -> bool:
    """Dates, or headlines with something more, tell items from a collection of links."""
    return main.dated >= 0.7 or (main.headed >= 0.7 and main.quality >= 2)


def _is_a_table_of_figures(page: Page, main: Candidate) -> bool:
    """In a league table or a table of rates the links stay, and the figures beside them are the news."""

    def is_figures(reading: Reading) -> bool:
        text = "".join(lines_of([box for box in page.boxes_of(reading.record) if box.anchor is None]))
        return sum(map(str.isdigit, text)) > sum(map(str.isalpha, text)) and reading.record.parts[0].tag == "tr"

    sample = main.readings[:20]
    return main.dated < 0.5 and main.worded < 0.6 and 2 * sum(map(is_figures, sample)) > len(sample)


def shares_of(page: Page, main: Candidate, readings: list[Reading]) -> Shares:
    inside = bytearray(len(page.outline.boxes))
    for each in readings:
        inside[each.record.start : each.record.end] = b"\1" * (each.record.end - each.record.start)
    floor = MAIN if main.standing >= MAIN / 2 else FURNITURE + 0.1
    rest = [
        box for box in page.outline.boxes if box.text and not inside[box.start] and page.standing[box.start] >= floor
    ]
    prose = _prose_in(rest, page)
    ahead = [box for box in rest if box.start < readings[0].record.start]
    heading = max((box.heading.start for box in ahead if box.heading and box.heading.tag == "h1"), default=0)
    return Shares(
        listed=sum(page.outline.size(each.record.start, each.record.end) for each in readings),
        prose=prose,
        labels=sum(reading_size(box.text) for box in rest) - prose,
        rest=rest,
        lead=[box for box in ahead if box.start >= heading],
    )
