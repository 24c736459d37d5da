"""Remembers which items a watch has seen. Each is a few short hashes, so it is known again after an edit or a move."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from feedscout.listing.item import MAX_ITEMS, PARTLY_READ, Item
from feedscout.model.memory import Memory, Slot
from feedscout.model.records import fingerprint
from feedscout.text.address_keys import ITEM, ITEM_WITHOUT_TOKENS, address_key, web_link
from feedscout.text.dates import cut_out, publication_ages

REMEMBERED = 2 * MAX_ITEMS

_COUNTER = re.compile(r"\d[\d,.]*k? (views?|comments?|likes?|reads?|replies|votes?|points?)\b", re.IGNORECASE)
_DIGITS = re.compile(r"\d+")
_SPACING = re.compile(r"[\s·|•]+")
_DOWNLOAD = re.compile(r"/([^/?]+\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|csv|zip|gz|xz|exe|msi|dmg|mp[34]|epub))\?", re.I)


class SeenItem(NamedTuple):
    """Stored as its fields with a space between. What goes into each hash is part of the stored format."""

    key: str
    """A feed's id for the item, or else its link, or else its words."""
    title: str
    stem: str = ""
    """Its link without anything that may be a token. Empty if it has no link."""
    series: str = ""
    """Equal for links that a publisher counts up or tells apart by query: `week-12` and `week-13`."""
    day: str = ""
    withheld_by: str = ""
    """The patterns that kept it out of the feed, if any did."""
    offer: str = ""
    """Its price and stock, as text. The only field that may hold a space."""


@dataclass(frozen=True)
class _Stored:
    seen: tuple[str, ...] = ()
    unread_pages: int = 0
    has_whole_offers: bool = False
    """False for what release 0.1.0 stored."""


_SLOT = Slot("items", _Stored, "version")


class SeenItems:
    def __init__(self, memory: Memory) -> None:
        stored = _SLOT.read(memory) or _Stored()
        self._seen = [SeenItem(*each.split(" ", len(SeenItem._fields) - 1)) for each in stored.seen]
        if not stored.has_whole_offers:
            self._seen = [seen._replace(offer=PARTLY_READ + seen.offer) for seen in self._seen]
        self.unread_pages = stored.unread_pages
        """How far to read whatever the first page shows, because a further page once failed."""

    def to_memory(self) -> Memory:
        """The most lately seen come first, so those on the page are never forgotten."""
        rows = tuple(map(" ".join, self._seen[:REMEMBERED]))
        return _SLOT.write(_Stored(rows, self.unread_pages, has_whole_offers=True))

    def knows_all(self, items: list[Item]) -> bool:
        told = {(seen.key, seen.title, seen.offer) for seen in self._seen if not seen.withheld_by}
        return all((seen.key, seen.title, seen.offer) in told for seen in map(_hashes_of, items))

    def admit(self, items: list[Item], day_of: Callable[[Item], str], withheld_by: list[str]) -> list[SeenItem | None]:
        """Notes the items of one page. Gives what was known of each, or None if it is new."""
        hashed = [_hashes_of(item) for item in items]
        known = self._by_key(hashed)
        for n, (item, earlier) in enumerate(zip(items, known, strict=True)):
            is_as_before = earlier is not None and earlier.title == hashed[n].title
            if day := earlier.day if earlier and is_as_before else day_of(item):
                hashed[n] = hashed[n]._replace(day=day)
        editions = [
            n for n, each in enumerate(known) if each and not items[n].guid and _is_new_edition(each, hashed[n])
        ]
        if len(editions) <= max(2, len(items) / 2):  # a redesign may reword every title
            for n in editions:
                known[n] = None
        known = self._by_title(hashed, known)
        latest: dict[tuple[str, str], SeenItem] = {}
        for n, seen in enumerate(hashed):
            earlier = known[n]
            if seen[:2] in latest:  # the page shows it twice
                known[n] = seen
            else:
                is_told = earlier is not None and not earlier.withheld_by
                latest[seen[:2]] = seen if is_told or not withheld_by[n] else seen._replace(withheld_by=withheld_by[n])
        # An item's old address is kept, since a site may go back to it.
        renamed = {each for each, seen in zip(known, hashed, strict=True) if each and each.key == seen.key}
        self._seen = [*latest.values(), *(each for each in self._seen if each not in renamed)]
        return known

    def _by_key(self, hashed: list[SeenItem]) -> list[SeenItem | None]:
        """A new title on a known link is an edit, unless several items go by that link."""
        earlier: defaultdict[str, dict[str, SeenItem]] = defaultdict(dict)
        for seen in self._seen:
            earlier[seen.key].setdefault(seen.title, seen)
        sharers = Counter(key for key, _ in {seen[:2] for seen in hashed})

        def find(seen: SeenItem) -> SeenItem | None:
            titles = earlier[seen.key]
            is_edit = len(titles) == 1 and sharers[seen.key] == 1
            return next(iter(titles.values())) if is_edit else titles.get(seen.title)

        return [find(seen) for seen in hashed]

    def _by_title(self, hashed: list[SeenItem], known: list[SeenItem | None]) -> list[SeenItem | None]:
        """Items whose links have changed, while their titles and dates have not."""
        present = {seen.key for seen in hashed}
        gone: defaultdict[str, list[SeenItem]] = defaultdict(list)
        for seen in self._seen:
            if seen.stem and seen.key not in present:
                gone[seen.title].append(seen)
        stems = Counter(seen.stem for seen in hashed)
        moved: dict[int, SeenItem] = {}
        for n, seen in enumerate(hashed):
            if known[n] is None and seen.stem:
                same_title = gone[seen.title]
                if earlier := next((each for each in same_title[:50] if _may_be_one(each, seen)), None):
                    moved[n] = earlier
                    same_title.remove(earlier)
        # One vacancy may follow another of the same name. A redesign or a new session moves most links at once.
        is_wholesale = len(moved) > max(1, sum(map(bool, known)))
        for n, earlier in moved.items():
            if is_wholesale or (earlier.stem == hashed[n].stem and stems[earlier.stem] == 1):
                known[n] = earlier
        return known


def _is_new_edition(earlier: SeenItem, seen: SeenItem) -> bool:
    """Some sites put each new agenda at the address of the last. It has another title, and is a file or a day apart."""
    is_later = bool(earlier.day and seen.day and earlier.day != seen.day)
    return earlier.title != seen.title and (seen.series == "file" or is_later)


def _may_be_one(earlier: SeenItem, seen: SeenItem) -> bool:
    if earlier.day and seen.day and earlier.day != seen.day:
        return False
    if earlier.stem == seen.stem:
        return True
    return earlier.series != seen.series and "file" not in (earlier.series, seen.series)


def _hashes_of(item: Item) -> SeenItem:
    title = _hash(_words(item.title))
    if item.link is None or not item.is_link_its_own:
        text = item.text or item.title
        return SeenItem(_hash(item.guid or _words(_COUNTER.sub("", cut_out(text, publication_ages(text))))), title)
    stem = address_key(item.link, ITEM_WITHOUT_TOKENS)
    series = "file" if _DOWNLOAD.search(stem) else _hash(_DIGITS.sub("", stem.partition("?")[0]))
    name, stem_hash = _guid_name(item.guid) if item.guid else address_key(item.link, ITEM), _hash(stem)
    return SeenItem(stem_hash if name == stem else _hash(name), title, stem_hash, series, offer=item.offer)


def _guid_name(guid: str) -> str:
    """Many ids are links, with a link's tracking."""
    link = web_link(guid, guid) if guid.startswith("http") else None
    return address_key(link, ITEM) if link else guid


def _words(text: str) -> str:
    return _SPACING.sub("", text).casefold()


def _hash(text: str) -> str:
    return fingerprint(text)[:12]
