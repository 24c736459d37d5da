"""Which items a watch has met. Each is kept as a few short hashes, so that it is known again in another guise."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple, Self

from feedscout.errors import FormatError
from feedscout.listing.item import MAX_ITEMS, Item
from feedscout.model.records import fingerprint
from feedscout.text.address_keys import ITEM, ITEM_WITHOUT_TOKENS, address_key, web_link
from feedscout.text.dates import cut_out, dating_ages

VERSION = 1
REMEMBERED = 2 * MAX_ITEMS

_COUNTER = re.compile(r"\d[\d,.]*k? (views?|comments?|likes?|reads?|replies|votes?|points?)\b", re.IGNORECASE)
_DOWNLOAD = re.compile(r"/([^/?]+\.(?:pdf|docx?|xlsx?|pptx?|od[tsp]|csv|zip|gz|xz|exe|msi|dmg|mp[34]|epub))\?", re.I)


class Trace(NamedTuple):
    """Stored as its fields with a space between. What goes into each hash may change only with VERSION."""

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


class Ledger:
    def __init__(self, traces: list[Trace], unread_pages: int = 0) -> None:
        self._traces = traces
        self.unread_pages = unread_pages
        """How far to read whatever the first page shows, because a further page once failed."""

    @classmethod
    def load(cls, stored: dict[str, Any] | None) -> Self:
        if stored is None:
            return cls([])
        if stored["version"] > VERSION:
            raise FormatError("the watch's memory of its items comes from a later release of feedscout")
        return cls([Trace(*each.split(" ", len(Trace._fields) - 1)) for each in stored["seen"]], stored["unread_pages"])

    def dump(self) -> dict[str, Any]:
        """The most lately seen come first, so those on the page are never forgotten."""
        seen = [" ".join(trace) for trace in self._traces[:REMEMBERED]]
        return {"version": VERSION, "seen": seen, "unread_pages": self.unread_pages}

    def knows_all(self, items: list[Item]) -> bool:
        told = {(trace.key, trace.title, trace.offer) for trace in self._traces if not trace.withheld_by}
        return all((trace.key, trace.title, trace.offer) in told for trace in map(_trace_of, items))

    def admit(self, items: list[Item], day_of: Callable[[Item], str], withheld_by: list[str]) -> list[Trace | None]:
        """Notes the items of one page. Gives what was known of each, or None if it is new."""
        traces = [_trace_of(item) for item in items]
        known = self._by_key(traces)
        for n, (item, earlier) in enumerate(zip(items, known, strict=True)):
            is_as_before = earlier is not None and earlier.title == traces[n].title
            traces[n] = traces[n]._replace(day=earlier.day if earlier and is_as_before else day_of(item))
        editions = [
            n for n, each in enumerate(known) if each and not items[n].guid and _is_new_edition(each, traces[n])
        ]
        if len(editions) <= max(2, len(items) / 2):  # a redesign may reword every title
            for n in editions:
                known[n] = None
        known = self._by_title(traces, known)
        latest: dict[tuple[str, str], Trace] = {}
        for n, trace in enumerate(traces):
            earlier = known[n]
            if trace[:2] in latest:  # the page shows it twice
                known[n] = trace
            else:
                is_told = earlier is not None and not earlier.withheld_by
                latest[trace[:2]] = trace._replace(withheld_by="" if is_told else withheld_by[n])
        # The trace of an old address stays, since a site may go back to it.
        renamed = {each for each, trace in zip(known, traces, strict=True) if each and each.key == trace.key}
        self._traces = [*latest.values(), *(each for each in self._traces if each not in renamed)]
        return known

    def _by_key(self, traces: list[Trace]) -> list[Trace | None]:
        """A new title on a known link is an edit, unless several items go by that link."""
        earlier: defaultdict[str, dict[str, Trace]] = defaultdict(dict)
        for trace in self._traces:
            earlier[trace.key].setdefault(trace.title, trace)
        sharers = Counter(key for key, _ in {trace[:2] for trace in traces})

        def find(trace: Trace) -> Trace | None:
            titles = earlier[trace.key]
            is_edit = len(titles) == 1 and sharers[trace.key] == 1
            return next(iter(titles.values())) if is_edit else titles.get(trace.title)

        return [find(trace) for trace in traces]

    def _by_title(self, traces: list[Trace], known: list[Trace | None]) -> list[Trace | None]:
        """Items whose links have changed, while their titles and dates have not."""
        present = {trace.key for trace in traces}
        gone: defaultdict[str, list[Trace]] = defaultdict(list)
        for trace in self._traces:
            if trace.stem and trace.key not in present:
                gone[trace.title].append(trace)
        stems = Counter(trace.stem for trace in traces)
        moved: dict[int, Trace] = {}
        for n, trace in enumerate(traces):
            if known[n] is None and trace.stem:
                namesakes = gone[trace.title]
                if earlier := next((each for each in namesakes[:50] if _may_be_one(each, trace)), None):
                    moved[n] = earlier
                    namesakes.remove(earlier)
        # One vacancy may follow another of the same name. A redesign or a new session moves most links at once.
        is_wholesale = len(moved) > max(1, sum(map(bool, known)))
        for n, earlier in moved.items():
            if is_wholesale or (earlier.stem == traces[n].stem and stems[earlier.stem] == 1):
                known[n] = earlier
        return known


def _is_new_edition(earlier: Trace, trace: Trace) -> bool:
    """Some sites put each new agenda at the address of the last. It has another title, and is a file or a day apart."""
    is_later = bool(earlier.day and trace.day and earlier.day != trace.day)
    return earlier.title != trace.title and (trace.series == "file" or is_later)


def _may_be_one(earlier: Trace, trace: Trace) -> bool:
    if earlier.day and trace.day and earlier.day != trace.day:
        return False
    if earlier.stem == trace.stem:
        return True
    return earlier.series != trace.series and "file" not in (earlier.series, trace.series)


def _trace_of(item: Item) -> Trace:
    title = _hash(_words(item.title))
    if item.link is None or not item.is_link_its_own:
        text = item.text or item.title
        return Trace(_hash(item.guid or _words(_COUNTER.sub("", cut_out(text, dating_ages(text))))), title)
    stem = address_key(item.link, ITEM_WITHOUT_TOKENS)
    series = "file" if _DOWNLOAD.search(stem) else _hash(re.sub(r"\d+", "", stem.partition("?")[0]))
    key = _hash(_guid_name(item.guid) if item.guid else address_key(item.link, ITEM))
    return Trace(key, title, _hash(stem), series, offer=item.offer)


def _guid_name(guid: str) -> str:
    """Many ids are links, with a link's tracking."""
    link = web_link(guid, guid) if guid.startswith("http") else None
    return address_key(link, ITEM) if link else guid


def _words(text: str) -> str:
    return re.sub(r"[\s·|•]+", "", text).casefold()


def _hash(text: str) -> str:
    return fingerprint(text)[:12]
