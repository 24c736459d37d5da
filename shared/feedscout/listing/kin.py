"""The items that a page sets apart from its list: a featured one, or the other sections of a front page."""

from collections import Counter

from feedscout.listing.merit import Candidate, leads_to_an_index, weigh
from feedscout.listing.outline import Box
from feedscout.listing.page import Page, Reading
from feedscout.listing.records import lone_record
from feedscout.listing.regions import MAIN
from feedscout.listing.titles import is_stock_phrase
from feedscout.text.address_keys import template_of

_AS_GOOD = 0.6
"""The share of the list's quality that its kin must have."""


def with_kin(best: Candidate, others: list[Candidate], page: Page) -> list[Reading]:
    """In page order."""
    family = _Family([each for each in best.readings if _belongs(each, best, page)], page)
    for other in others:
        if other.quality >= _AS_GOOD * best.quality and other.genuine > 0.8 and family.is_like(other):
            for reading in other.readings:
                family.offer(reading)
    headlines = [box for box in page.links if box.heading or any(each.heading for each in page.outline.inside(box))]
    starts = [box.start for box in headlines]
    for anchor in headlines:
        if anchor.start < best.readings[-1].record.start and family.would_take(anchor):
            (reading,) = page.read([lone_record(anchor, page.links, starts, page.outline)])
            if weigh([reading], page).quality >= _AS_GOOD * best.quality:
                family.offer(reading)
    return sorted(family.readings, key=lambda reading: reading.record.start)


def _belongs(reading: Reading, run: Candidate, page: Page) -> bool:
    """An advert, or a link to the feed or to the archive, may be set just like the items."""
    anchor, title = reading.own[0], reading.title
    is_bare = not reading.date and not (title and title.is_marked)
    is_outermost = reading is run.readings[0] or reading is run.readings[-1]
    leads_away = leads_to_an_index(page.links[anchor].url) or (title is not None and is_stock_phrase(title.text))
    is_stray = is_bare and is_outermost and run.genuine > 0.7 and leads_away
    is_advert = "sponsored" in anchor.get("rel") and all(
        "sponsored" not in each.own[0].get("rel") for each in run.readings[:3] if each is not reading
    )
    return page.standing[reading.record.start] >= run.standing / 2 and not is_stray and not is_advert


class _Family:
    """Items that do not overlap, and whose addresses one template made."""

    def __init__(self, readings: list[Reading], page: Page) -> None:
        self.readings: list[Reading] = []
        self._page = page
        self._taken = bytearray(len(page.outline.boxes))
        self._targets = {page.address}
        self._patterns = Counter(template_of(page.links[each.own[0]].url) for each in readings)
        self._founders = len(readings)
        for reading in readings:
            self._take(reading)

    def is_like(self, run: Candidate) -> bool:
        alike = sum(template_of(self._page.links[each.own[0]].url) in self._patterns for each in run.readings)
        return alike >= 0.7 * len(run.readings)

    def would_take(self, anchor: Box) -> bool:
        link = self._page.links[anchor]
        if self._taken[anchor.start] or link.page in self._targets or self._page.standing[anchor.start] != MAIN:
            return False
        return self._patterns[template_of(link.url)] >= 0.2 * self._founders

    def offer(self, reading: Reading) -> None:
        if self.would_take(reading.own[0]) and not any(self._taken[reading.record.start : reading.record.end]):
            self._take(reading)

    def _take(self, reading: Reading) -> None:
        record = reading.record
        self._taken[record.start : record.end] = b"\1" * (record.end - record.start)
        self._targets.add(self._page.links[reading.own[0]].page)
        self.readings.append(reading)
