"""Listings under line filters, which keep or drop a line at a time."""

from feedscout.filters.content import Line, Lines
from feedscout.listing.addresses import web_link
from feedscout.listing.datespotting import full_date
from feedscout.listing.item import MAX_SUMMARY, MAX_TITLE, Item, Listing, Shown
from feedscout.model.text import one_line


def listing_of_rows(content: Lines, *, is_expected: bool) -> Listing | None:
    """Lines are a list only to a user who says so. Each is then an item."""
    if not is_expected:
        return None
    return Listing([_item_of(line, content.base) for line in content.lines], language=content.language)


def _item_of(line: Line, base: str) -> Item:
    title, link = line.text, None
    if line.links:
        start, end, href = max(line.links, key=lambda span: span[1] - span[0])
        spans = [span for span in line.links if span[2] == href]
        letters = [n for n, character in enumerate(line.text) if not character.isspace()]
        start, end = spans[0][0], spans[-1][1]
        title, link = line.text[letters[start] : letters[end - 1] + 1], web_link(base, href)
    date = full_date(line.text[:MAX_SUMMARY])
    return Item(
        title=one_line(title, MAX_TITLE),
        link=link,
        date=Shown(date[0] if date else ""),
        summary=one_line(line.text, MAX_SUMMARY) if title != line.text else "",
        text=line.text,
    )
