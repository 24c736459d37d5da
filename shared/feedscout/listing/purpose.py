"""Whether a page exists for its list, or only has one."""

from feedscout.listing.merit import Candidate
from feedscout.listing.outline import size_of
from feedscout.listing.page import Page, Reading
from feedscout.listing.regions import MAIN


def measures(page: Page, readings: list[Reading]) -> tuple[int, int, int, int]:
    inside = bytearray(len(page.outline.boxes))
    for each in readings:
        inside[each.record.start : each.record.end] = b"\1" * (each.record.end - each.record.start)
    listed = prose = other = before = 0
    for box in page.outline.boxes:
        if not box.text:
            continue
        size = size_of(box.text)
        if inside[box.start]:
            listed += size
        elif page.standing[box.start] == MAIN:
            if box.anchor is None and page.unlinked[box.line] >= 80:
                prose += size
                before += size * (box.start < readings[0].record.start)
            else:
                other += size
    return listed, prose, before, other


def is_listing(page: Page, main: Candidate, readings: list[Reading]) -> bool:
    listed, prose, before, other = measures(page, readings)
    return (
        len(readings) >= 3 and main.standing > 0.5 and main.genuine > 0.6 and listed > 2 * prose and listed > other / 2
    )
