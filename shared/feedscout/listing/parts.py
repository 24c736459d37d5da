"""An item's date, summary and picture."""

import re
from bisect import bisect_left
from functools import cached_property

from feedscout.listing.outline import Box, Outline, lines_of
from feedscout.listing.titles import Title, is_stock_phrase
from feedscout.text.address_keys import web_link
from feedscout.text.date_reader import ShownDate
from feedscout.text.dates import YEAR, date_in_address, full_date, is_only_date, partial_date
from feedscout.text.words import reading_size

_STAMPS = ("datetime", "data-datetime", "data-date", "data-timestamp", "data-time")
_DATE_NAME = re.compile(r"(?<!up)date|time|publish|posted|datum|fecha")
_REVISED = re.compile(r"updated|modified|lastmod|expir|deadline|closing")
_PROSE = 110
"""A paragraph of this size is a summary, and a date within it is more likely one that it talks about."""
_SOURCES = ("data-src", "data-lazy-src", "data-original", "src", "data-srcset", "srcset", "poster")
_NOT_A_PICTURE = re.compile(r"avatar|(?<![a-z])icons?(?![a-z])|emoji|spacer|placeholder|blank\.|pixel\.|1x1", re.I)
_BACKGROUND = re.compile(r"""background[^;(]{0,40}url\(\s*['"]?([^'")]+)""")


def date_in(boxes: list[Box], title: Title | None, outline: Outline) -> ShownDate:
    """From the surest place that has one: a stamp, an element named for it, then the short texts beside the title."""
    named = [box for box in boxes if box.tag in ("time", "relative-time") or _DATE_NAME.search(box.names)]
    named.sort(key=lambda box: bool(_REVISED.search(box.names)) and "publish" not in box.names)
    for box in named:
        if stamp := stamp_of(box):
            return ShownDate(outline.text_in(box)[:80], stamp)
    in_title = set(title.boxes) if title else set()
    lines = lines_of([box for box in boxes if box not in in_title], " ")
    short = [line for line in lines if reading_size(line) < _PROSE][:30]
    labelled = [" ".join(lines_of(outline.inside(box), " ")) for box in named[:5] if outline.size_in(box) < _PROSE]
    openings = [line[:40] for line in lines[:3] if reading_size(line) >= _PROSE]
    for spot in (full_date, partial_date):
        # A calendar leaf has its day, month and year on a line each.
        for text in (*labelled, *short, " ".join(short), *(openings if spot is full_date else ())):
            if match := spot(text):
                return ShownDate(text[match.start : match.end + 20])
    return ShownDate()


def stamp_of(box: Box) -> str:
    stamps = (box.get(name) for name in (*_STAMPS, "content", "title"))
    return next((each[:60] for each in stamps if full_date(each[:60]) or re.fullmatch(r"1\d{9}(\d{3})?", each)), "")


class DateHeadings:
    """The days and years under which a page groups its items."""

    def __init__(self, outline: Outline) -> None:
        self._outline = outline

    def complete(self, shown: ShownDate, first: Box, title: str, link: str | None) -> ShownDate:
        """What the item itself lacks, from the heading above it, its title or its address."""
        if shown.stamp or full_date(shown.text):
            return shown
        above, in_address = self._above(first), date_in_address(link or "")
        if shown:
            year = YEAR.search(above) or re.search(r"(?<=/)(?:19|20)\d\d(?=[/-]|\d{4}\D)", link or "")
            return ShownDate(shown.text, year=int(year[0]) if year else None)
        if full_date(above):
            return ShownDate(above)
        if match := full_date(title):
            return ShownDate(match.text)
        return ShownDate(stamp=in_address) if in_address else shown

    def _above(self, first: Box) -> str:
        """The nearest, if it heads a part of the page that holds the item."""
        n = bisect_left(self._found, first.end, key=lambda box: box.start)
        if n == 0:
            return ""
        heading = self._found[n - 1]
        size = self._outline.size_in(heading)
        scope = next((box for box in heading.ancestors() if self._outline.size_in(box) > size), heading)
        return self._outline.text_in(heading) if scope.holds(first) or first.holds(scope) else ""

    @cached_property
    def _found(self) -> list[Box]:
        outline = self._outline
        return [
            box
            for box in outline.boxes
            if (box.heading is box or box.tag in ("dt", "th", "caption", "summary") or "year" in box.names)
            and outline.size_in(box) < 40
            and (YEAR.fullmatch(text := outline.text_in(box)) or is_only_date(text))
        ]


def summary_in(boxes: list[Box], title: Title | None) -> str:
    """Its sentences, or, if it has none, its particulars: a place, a price, a file's size."""
    in_title = set(title.boxes) if title else set()
    prompts = {box.anchor for box in boxes if box.anchor and box.text.strip() and len(box.anchor.children) == 1}
    prompts = {anchor for anchor in prompts if is_stock_phrase(anchor.children[0].text.strip() or "picture")}
    lines = lines_of([box for box in boxes if box not in in_title and box.anchor not in prompts])
    if sentences := [line for line in lines if reading_size(line) >= 80]:
        return " ".join(sentences)
    return " · ".join(line.strip(" -–—|·:") for line in lines if any(map(str.isalnum, line)) and not is_only_date(line))


def picture_in(boxes: list[Box], base: str) -> str | None:
    for box in boxes:
        is_tiny = any(
            size.isdecimal() and len(size) < 3 and int(size) < 40 for size in map(box.get, ("width", "height"))
        )
        if not is_tiny and (source := source_of(box, base)) and not _NOT_A_PICTURE.search(f"{box.names} {source}"):
            return source
    return None


def source_of(box: Box, base: str) -> str | None:
    """Pages that load pictures late keep the real address in an attribute of their own."""
    if box.tag in ("img", "amp-img", "video"):
        given = (
            value.split()[0] if "srcset" in name else value for name in _SOURCES if (value := box.get(name).strip())
        )
        return next((link for value in given if (link := web_link(base, value))), None)
    background = _BACKGROUND.search(box.get("style"))
    return web_link(base, background[1]) if background else None
