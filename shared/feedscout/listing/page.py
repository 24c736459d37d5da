"""A page with what is known of it, and the items that its records give."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from feedscout.listing.item import MAX_LINKS, MAX_SUMMARY, MAX_TITLE, Item, TooLongError
from feedscout.listing.offers import offer_in
from feedscout.listing.outline import Box, Outline, lines_of
from feedscout.listing.parts import DateHeadings, date_in, picture_in, summary_in
from feedscout.listing.records import Record, links_in
from feedscout.listing.regions import standings
from feedscout.listing.titles import Refrains, Title, title_of
from feedscout.page.content import Markup
from feedscout.text.address_keys import PAGE, address_key
from feedscout.text.date_reader import ShownDate
from feedscout.text.strings import one_line
from feedscout.text.words import reading_size


@dataclass(frozen=True, slots=True)
class Reading:
    """A record, and what was made of it."""

    record: Record
    own: list[Box]
    """Its links to the item."""
    title: Title | None
    date: ShownDate


class Page:
    def __init__(self, markup: Markup) -> None:
        """Raises TooLongError."""
        if sum(len(node.css("a[href]")) for node in markup.nodes) > MAX_LINKS:
            raise TooLongError(MAX_LINKS, "links")
        self.outline = Outline(markup)
        self.links = links_in(self.outline)
        self.address = address_key(markup.base, PAGE)
        self._date_headings = DateHeadings(self.outline)

    @cached_property
    def standing(self) -> list[float]:
        return standings(self.outline)

    @cached_property
    def unlinked(self) -> Counter[int]:
        """For each paragraph, the size of its text outside links."""
        sizes: Counter[int] = Counter()
        for box in self.outline.boxes:
            if box.text and box.anchor is None:
                sizes[box.line] += reading_size(box.text)
        return sizes

    def boxes_of(self, record: Record) -> list[Box]:
        return self.outline.boxes[record.start : record.end]

    def read(self, records: list[Record]) -> list[Reading]:
        owns = [self._own_links(record) for record in records]
        texts = Counter(text for own in owns for text in {self.outline.text_in(anchor) for anchor in own})
        stock = {text for text, count in texts.items() if count > max(1, 0.6 * len(records))}
        pieces = Counter(text for each in records for text in {box.text.strip() for box in self.boxes_of(each)})
        refrains = Refrains(stock, {text for text, count in pieces.items() if count > 1})
        found = []
        for record, own in zip(records, owns, strict=True):
            boxes = self.boxes_of(record)
            title = title_of(boxes, own, refrains, self.outline)
            found.append(Reading(record, own, title, date_in(boxes, title, self.outline)))
        return found

    def item(self, reading: Reading) -> Item:
        record, boxes = reading.record, self.boxes_of(reading.record)
        link = self.links[record.anchor].url if record.anchor else None
        title = one_line(reading.title.text if reading.title else link or "", MAX_TITLE)
        in_title = set(reading.title.boxes) if reading.title else set()
        return Item(
            title=title,
            link=link,
            date=self.date_of(reading),
            summary=one_line(summary_in(boxes, reading.title), MAX_SUMMARY),
            picture=picture_in(boxes, self.outline.base),
            text="\n".join(lines_of(boxes)),
            offer=offer_in(lines_of([box for box in boxes if box not in in_title], " ")),
        )

    def date_of(self, reading: Reading) -> ShownDate:
        record = reading.record
        link = self.links[record.anchor].url if record.anchor else None
        title = reading.title.text if reading.title else ""
        return self._date_headings.complete(reading.date, record.anchor or record.parts[0], title, link)

    def _own_links(self, record: Record) -> list[Box]:
        if record.anchor is None:
            return []
        wanted = self.links[record.anchor]
        found = [box for box in self.boxes_of(record) if box in self.links and self.links[box].page == wanted.page]
        return [box for box in found if self.links[box].url == wanted.url or "#" not in self.links[box].url][:8]
