"""The addresses that wait for the spider, and which of them is next."""

import heapq
import math
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any

from feedscout.spider.traps import Place, is_calendar, place_of
from feedscout.text.address_keys import REQUEST, address_key

MAX_WAITING = 10_000
MAX_CALENDAR_PAGES = 24
"""For each section of the site."""
MAX_NOVELTY = 16
BREADTH = 1.0


class Role(StrEnum):
    START = "start"
    PAGE = "page"
    SITEMAP = "sitemap"


@dataclass(frozen=True, slots=True)
class Stop:
    """An address that the spider means to ask for."""

    url: str
    promise: float
    depth: int = 0
    scent: float = 0.0
    """The part of its promise that the pages below it share."""
    role: str = Role.PAGE
    sightings: int = 0
    """How many pages have linked to it."""

    def record(self) -> list[Any]:
        return [self.url, self.promise, self.depth, self.scent, self.role, self.sightings]


class Frontier:
    """Best first, but each visit to a family or section lowers the rest of it, so that none can eat the budget.

    Ties go to the address found first, so the order depends on nothing that `record` leaves out.
    """

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[int, Stop]] = {}
        self._heaps: dict[Place, list[tuple[float, int, str]]] = {}
        self._done: set[str] = set()
        self._families: Counter[str] = Counter()
        self._sections: Counter[str] = Counter()
        self._levels: Counter[str] = Counter()
        self._novelty: Counter[str] = Counter()
        self._serial = 0

    def is_done(self, key: str) -> bool:
        return key in self._done

    def waiting(self, key: str) -> Stop | None:
        return self._waiting[key][1] if key in self._waiting else None

    def put(self, stop: Stop) -> None:
        """Adds an address, or replaces what is known of one that waits. Its promise may not fall."""
        key = address_key(stop.url, REQUEST)
        if key in self._done:
            return
        self._serial += 1
        serial, old = self._waiting.get(key, (self._serial, None))
        self._waiting[key] = serial, stop
        if old is None or old.promise != stop.promise:
            heapq.heappush(self._heaps.setdefault(place_of(key), []), (-stop.promise, serial, key))

    def take(self) -> Stop | None:
        """The best address. Only one that is then asked for gets struck, which keeps that list short."""
        while self._heaps:
            breadths = {level: self._breadth(level) for level in {place.level for place in self._heaps}}
            place = min(self._heaps, key=partial(self._rank, breadths))
            key = self._heaps[place][0][2]
            stop = self._waiting[key][1]
            self._remove(key)
            if not (stop.depth and is_calendar(key) and self._families[place.family] >= MAX_CALENDAR_PAGES):
                return stop
        return None

    def strike(self, key: str) -> None:
        """This address will not be given out, now or later."""
        self._done.add(key)
        self._remove(key)

    def charge(self, url: str, novelty: int) -> None:
        """Count a visit, which showed `novelty` link texts that were new to the crawl."""
        place = place_of(address_key(url, REQUEST))
        self._sections[place.section] += 1
        self._families[place.family] += 1
        self._levels[place.level] += 1
        self._novelty[place.level] += min(novelty, MAX_NOVELTY)

    def trim(self) -> None:
        """Forget the addresses whose turn would come last."""
        if len(self._waiting) <= MAX_WAITING:
            return
        ahead: Counter[str] = Counter()
        turns = []
        for key, (serial, stop) in sorted(self._waiting.items(), key=lambda item: (-item[1][1].promise, item[1][0])):
            place = place_of(key)
            turns.append((self._fatigue(place, ahead[place.family]) - stop.promise, serial, stop))
            ahead[place.family] += 1
        kept = sorted(heapq.nsmallest(MAX_WAITING * 9 // 10, turns), key=lambda turn: turn[1])
        self._waiting, self._heaps = {}, {}
        for _, _, stop in kept:
            self.put(stop)

    def record(self) -> dict[str, Any]:
        return {
            "waiting": [stop.record() for _, stop in self._waiting.values()],
            "done": sorted(self._done),
            "families": self._families,
            "sections": self._sections,
            "levels": self._levels,
            "novelty": self._novelty,
        }

    @classmethod
    def restore(cls, record: dict[str, Any]) -> "Frontier":
        frontier = cls()
        frontier._done.update(record["done"])
        frontier._families.update(record["families"])
        frontier._sections.update(record["sections"])
        frontier._levels.update(record["levels"])
        frontier._novelty.update(record["novelty"])
        for stop in record["waiting"]:
            frontier.put(Stop(*stop))
        return frontier

    def _remove(self, key: str) -> None:
        if self._waiting.pop(key, None):
            place = place_of(key)
            heap = self._heaps[place]
            while heap and self._waiting.get(heap[0][2], (None,))[0] != heap[0][1]:
                heapq.heappop(heap)
            if not heap:
                del self._heaps[place]

    def _rank(self, breadths: dict[str, float], place: Place) -> tuple[float, int]:
        against, serial, _ = self._heaps[place][0]
        return against + self._fatigue(place) - breadths[place.level], serial

    def _breadth(self, level: str) -> float:
        """Levels of indexes show many new links for a request, and leaves and traps none. An untried level may."""
        return BREADTH * math.log2(1 + (self._novelty[level] + MAX_NOVELTY / 2) / (self._levels[level] + 1))

    def _fatigue(self, place: Place, ahead: int = 0) -> float:
        in_family, in_section = (
            self._families.get(place.family, 0) + ahead,
            self._sections.get(place.section, 0) + ahead,
        )
        return 0.3 * math.log2(1 + in_family) + 0.2 * math.log2(1 + in_section) + in_section / 200
