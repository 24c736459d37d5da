"""Choosing a page's main list."""

from collections import defaultdict

from feedscout.listing.item import MAX_ITEMS, Listing, TooLongError
from feedscout.listing.kin import with_kin
from feedscout.listing.merit import Candidate, weigh
from feedscout.listing.outline import Box
from feedscout.listing.page import Page, Reading
from feedscout.listing.purpose import is_listing
from feedscout.listing.records import groups_of, records_of
from feedscout.listing.regions import DOUBTFUL
from feedscout.text.address_keys import ITEM, address_key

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
        first.setdefault(address_key(page.links[reading.own[0]].url, ITEM), reading)
    return list(first.values())


def candidates(page: Page, is_expected: bool) -> list[Candidate]:
    """The best first."""
    anchors = [
        box for box, link in page.links.items() if link.page != page.address or (is_expected and "#" in link.url)
    ]
    groups = [group for group in groups_of(page.outline, anchors) if len({page.links[box].url for box in group}) > 1]
    groups.sort(key=lambda group: _promise(group, page), reverse=True)
    if groups and len({page.links[box].page for box in groups[0]}) > MAX_ITEMS:
        raise TooLongError
    found = [weigh(page.read(records_of(group, page.links, page.outline)), page) for group in groups[:_WEIGHED]]
    found += [weigh(part, page) for each in found if (part := _dated_part(each))]
    return sorted(found, key=lambda candidate: candidate.merit, reverse=True)


def _dated_part(run: Candidate) -> list[Reading]:
    """Where menus and the list are made of the same tags, only the list has dates."""
    families: defaultdict[Box | None, list[Reading]] = defaultdict(list)
    for reading in run.readings:
        families[reading.record.parts[0].parent].append(reading)
    dated = [each for each in families.values() if 2 * sum(bool(reading.date) for reading in each) > len(each)]
    part = [reading for family in dated for reading in family]
    return part if 3 <= len(part) < len(run.readings) and run.headed < 0.5 else []


def _promise(group: list[Box], page: Page) -> float:
    """A first guess, from the links alone."""
    return sum(
        {
            page.links[box].url: page.standing[box.start]
            * (10 + min(page.outline.size_in(box), 60) + 40 * bool(box.heading))
            for box in group
        }.values()
    )
