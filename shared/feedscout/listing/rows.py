"""Listings under line filters, which keep or drop a line at a time."""

from dataclasses import dataclass, field

from feedscout.listing.item import MAX_SUMMARY, MAX_TITLE, Item, Listing
from feedscout.listing.syndication import feed_listing
from feedscout.page.content import Content, Line, Lines, Plain
from feedscout.text.address_keys import web_link
from feedscout.text.date_reader import ShownDate
from feedscout.text.dates import full_date
from feedscout.text.strings import one_line


@dataclass(frozen=True, slots=True)
class _EntryLine(Line):
    item: Item = field(kw_only=True, compare=False)


class _MaybeFeed(Plain):
    def own_lines(self) -> list[Line] | None:
        feed = feed_listing(self, is_expected=False)
        return [_line_of(item) for item in feed.items] if feed else None


def entry_by_entry(content: Content) -> Content:
    """The same, except that a feed's lines are its entries' titles, so that line filters choose whole entries."""
    return _MaybeFeed(**vars(content)) if isinstance(content, Plain) else content


def _line_of(item: Item) -> Line:
    """A line always has a word, though an entry may not."""
    links = ((0, len("".join(item.title.split())), item.link),) if item.link else ()
    return _EntryLine(item.title or "Untitled", links, item=item)


def listing_of_rows(content: Lines, *, is_expected: bool) -> Listing | None:
    """Unless they come from a feed, lines are a list only to a user who says so. Each is then an item."""
    if not (is_expected or any(isinstance(line, _EntryLine) for line in content.lines)):
        return None
    return Listing([_item_of(line, content.base) for line in content.lines], language=content.language)


def _item_of(line: Line, base: str) -> Item:
    if isinstance(line, _EntryLine):
        return line.item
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
        date=ShownDate(date.text if date else ""),
        summary=one_line(line.text, MAX_SUMMARY) if title != line.text else "",
        text=line.text,
    )
