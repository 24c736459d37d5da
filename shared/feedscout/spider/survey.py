"""Turns what the spider has read into addresses to ask for, each with its promise."""

import heapq
from collections.abc import Callable, Sequence
from dataclasses import replace

from feedscout.page.links import Link
from feedscout.spider.crawlwords import STORAGE, words_of
from feedscout.spider.frontier import Frontier, Role, Stop
from feedscout.spider.link_score import Nose, Reading
from feedscout.spider.territory import domain_of, folders_of, is_within
from feedscout.spider.traps import MAX_LENGTH, is_worth_asking
from feedscout.text.address_keys import REQUEST, address_key, without_session

MAX_FOLLOWED = 10_000
"""Links of one page, or addresses of one sitemap."""
MAX_SITEMAPS = 25
MAX_SIGHTINGS = 3
"""A link on more pages than this is navigation, and says nothing by being on one more."""
LISTED_DEPTH = 2
"""A sitemap is one step from the start, and its pages are two."""

SITEMAP_PROMISE = 5.0
FOLDER_PROMISE = 6.0
INHERITED = 0.4
STEP = 0.8
"""What each click from the start costs: sites keep what matters near the top."""
OTHER_HOST = 1.0


class Survey:
    def __init__(self, frontier: Frontier, nose: Nose, domains: list[str], allows: Callable[[str], bool]) -> None:
        self._frontier, self._nose, self._domains, self._allows = frontier, nose, domains, allows

    def add_folders(self, file_url: str) -> None:
        """A guess at a dated or storage folder is seldom a page, and a listing there misses the next edition."""
        for position, url in enumerate(folders_of(file_url)):
            if self.admits(url):
                words = words_of(url.split("/")[-2])
                is_named = any(word.isalpha() and word not in STORAGE for word in words)
                promise = (FOLDER_PROMISE if is_named else 1.0) - position / 2
                self._offer(Stop(url, promise, depth=1))

    def add_links(self, source: Stop, links: Sequence[Link]) -> int:
        """Returns how many of the links' texts are new to the crawl."""
        sighted: dict[str, tuple[str, list[Reading]]] = {}
        for link in list(dict.fromkeys(links))[:MAX_FOLLOWED]:
            key = address_key(link.url, REQUEST)
            old = self._frontier.waiting(key)
            if self._frontier.is_done(key) or (
                old and old.sightings >= MAX_SIGHTINGS and old.depth <= source.depth + 1
            ):
                continue
            if self.admits(url := without_session(link.url)):
                sighted.setdefault(key, (url, []))[1].append(self._nose.read(Link(url, link.text)))
        novelty = self._nose.learn(readings[0] for key, (_, readings) in sighted.items() if not self._is_linked(key))
        passed_on = INHERITED * source.scent + self._nose.richness(links)
        for key, (url, readings) in sighted.items():
            old = self._frontier.waiting(key)
            is_menu = old is not None and old.sightings > 0 and old.depth <= 1
            scent = max(map(self._nose.promise, readings)) + (0.0 if is_menu else passed_on)
            depth = max(source.depth - 1, 1) if _is_above(url, source.url) else source.depth + 1
            self._offer(self._stop(url, scent, depth, clicks=depth, sightings=1))
            if old is None and readings[0].above:
                self._add_named_folders(url, depth)
        self._frontier.trim()
        return novelty

    def add_listed(self, urls: Sequence[str]) -> None:
        """Pages from a sitemap. Their folders stand in for the clicks that it would take to reach them."""
        urls = self._nose.shortlist(urls, MAX_FOLLOWED)
        fresh = (
            url
            for url in dict.fromkeys(map(without_session, urls))
            if not self._frontier.is_done(address_key(url, REQUEST))
        )
        readings = {url: self._nose.read(Link(url)) for url in fresh if self.admits(url)}
        self._nose.learn(readings.values())
        for url, reading in readings.items():
            clicks = max(url.rstrip("/").count("/") - 2, 4)
            self._offer(self._stop(url, self._nose.promise(reading), LISTED_DEPTH, clicks=clicks, sightings=0))
        self._frontier.trim()

    def add_sitemaps(self, urls: Sequence[str]) -> None:
        own = (url for url in urls if len(url) <= MAX_LENGTH and is_within(self._domains, url))
        promises = {url: self._nose.promise(self._nose.read(Link(url))) for url in own}
        for url in heapq.nlargest(MAX_SITEMAPS, promises, key=promises.__getitem__):
            self._offer(Stop(url, SITEMAP_PROMISE + promises[url], role=Role.SITEMAP))

    def admits(self, url: str) -> bool:
        return is_within(self._domains, url) and is_worth_asking(url) and self._allows(url)

    def _add_named_folders(self, url: str, depth: int) -> None:
        """A link deep into a folder that has a word of the file's name gives away that folder's own page."""
        for folder in folders_of(url.rstrip("/")):
            guess = folder if url.endswith("/") else folder.rstrip("/")
            reading = self._nose.read(Link(guess))
            if not all(map(str.isdigit, reading.shared)) and self.admits(guess):
                self._offer(self._stop(guess, self._nose.promise(reading), depth, clicks=depth, sightings=0))

    def _is_linked(self, key: str) -> bool:
        old = self._frontier.waiting(key)
        return old is not None and old.sightings > 0

    def _stop(self, url: str, scent: float, depth: int, *, clicks: int, sightings: int) -> Stop:
        promise = scent - STEP * clicks - (0.0 if domain_of(url) in self._domains else OTHER_HOST)
        return Stop(url, round(promise, 3), depth, round(max(scent, 0.0), 3), sightings=sightings)

    def _offer(self, stop: Stop) -> None:
        """An address that is found twice keeps the best of each finding."""
        if old := self._frontier.waiting(address_key(stop.url, REQUEST)):
            stop = replace(
                old,
                promise=max(old.promise, stop.promise),
                scent=max(old.scent, stop.scent),
                depth=min(old.depth, stop.depth),
                sightings=old.sightings + stop.sightings,
            )
        self._frontier.put(stop)


def _is_above(url: str, page_url: str) -> bool:
    """A breadcrumb leads back toward the start. Were it a step down, the depth bound would cut off its section."""
    return page_url.rstrip("/").startswith(f"{url.rstrip('/')}/")
