"""Choosing a page's main list."""

from collections import Counter

from feedscout.listing.addresses import name_of, pattern_of
from feedscout.listing.item import Listing
from feedscout.listing.merit import Candidate, weigh
from feedscout.listing.outline import Box
from feedscout.listing.page import Page, Reading
from feedscout.listing.purpose import is_listing
from feedscout.listing.records import groups_of, lone_record, records_of
from feedscout.listing.regions import DOUBTFUL, MAIN

_WEIGHED = 24
"""Groups that get a close look. It keeps the time in step with the page's size."""


def main_list(page: Page, *, is_expected: bool) -> Listing | None:
    readings = main_readings(page, is_expected=is_expected)
    nodes = [part.node for reading in readings for part in reading.record.parts]
    return (
        Listing([page.item(each) for each in _each_once(readings, page)], nodes, page.outline.language)
        if readings
        else None
    )


def main_readings(page: Page, *, is_expected: bool) -> list[Reading]:
    """If a list `is_expected`, the best will do, even on a page that is about something else."""
    found = candidates(page, is_expected)
    if not found:
        return []
    best = found[0]
    readings = with_kin(best, found[1:], page)
    will_do = is_expected and best.genuine > 0.5 and best.standing > DOUBTFUL
    return readings if will_do or is_listing(page, best, readings) else []


def _each_once(readings: list[Reading], page: Page) -> list[Reading]:
    """A front page may show one story in two places."""
    first: dict[str, Reading] = {}
    for reading in readings:
        first.setdefault(name_of(page.links[reading.own[0]].url), reading)
    return list(first.values())


def candidates(page: Page, is_expected: bool) -> list[Candidate]:
    """The best first."""
    anchors = [
        box for box, link in page.links.items() if link.page != page.address or (is_expected and "#" in link.url)
    ]
    groups = [group for group in groups_of(page.outline, anchors) if len({page.links[box].url for box in group}) > 1]
    groups.sort(key=lambda group: _promise(group, page), reverse=True)
    found = [weigh(page.read(records_of(group, page.links, page.outline)), page) for group in groups[:_WEIGHED]]
    return sorted(found, key=lambda candidate: candidate.merit, reverse=True)


def _promise(group: list[Box], page: Page) -> float:
    """A first guess, from the links alone."""
    return sum(
        {
            page.links[box].url: page.standing[box.start]
            * (10 + min(page.outline.size_in(box), 60) + 40 * bool(box.heading))
            for box in group
        }.values()
    )


def with_kin(best: Candidate, others: list[Candidate], page: Page) -> list[Reading]:
    """The list with the items that the page sets apart: a featured one, or the other sections of a front page."""
    readings = [each for each in best.readings if page.standing[each.record.start] >= best.standing / 2]
    taken = bytearray(len(page.outline.boxes))
    targets: set[str] = set()
    patterns = Counter(pattern_of(page.links[each.own[0]].url) for each in readings)

    def take(reading: Reading) -> None:
        taken[reading.record.start : reading.record.end] = b"\1" * (reading.record.end - reading.record.start)
        targets.add(page.links[reading.own[0]].page)

    def is_kin(anchor: Box) -> bool:
        link = page.links[anchor]
        is_free = not taken[anchor.start] and link.page not in targets and link.page != page.address
        return (
            is_free
            and page.standing[anchor.start] == MAIN
            and patterns[pattern_of(link.url)] >= 0.2 * len(best.readings)
        )

    def offer(reading: Reading) -> None:
        if is_kin(reading.own[0]) and not any(taken[reading.record.start : reading.record.end]):
            take(reading)
            readings.append(reading)

    for reading in readings:
        take(reading)
    for other in others:
        is_kindred = sum(patterns[pattern_of(page.links[each.own[0]].url)] > 0 for each in other.readings) >= 0.7 * len(
            other.readings
        )
        if is_kindred and other.quality >= 0.6 * best.quality and other.genuine > 0.8:
            for reading in other.readings:
                offer(reading)
    headlines = [box for box in page.links if box.heading or any(each.heading for each in page.outline.inside(box))]
    starts = [box.start for box in headlines]
    for anchor in headlines:
        if anchor.start < best.readings[-1].record.start and is_kin(anchor):
            (reading,) = page.read([lone_record(anchor, page.links, starts, page.outline)])
            if weigh([reading], page).quality >= 0.6 * best.quality:
                offer(reading)
    return sorted(readings, key=lambda reading: reading.record.start)
