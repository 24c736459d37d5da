"""Decides which address to request next, in search of the page that links to a file.

The caller asks `next_url`, fetches that address without following redirects, and passes the result to `handle_page`,
`handle_redirect` or `handle_failure`, until it has found the parent or there is no next address. Between any two
requests, `pack` can store the crawl for a later invocation.
"""

import gzip
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from feedscout.filters.patterns import matching
from feedscout.locator.similarity import may_be_edition
from feedscout.model.records import from_record, stored_as, to_record
from feedscout.model.urldata import URLData
from feedscout.page.links import Link, readable_links
from feedscout.spider.frontier import MAX_SITEMAPS, SITEMAP_PAGE_DEPTH, Frontier, QueuedUrl, UrlCollector, UrlKind
from feedscout.spider.link_score import LinkCounts, LinkScorer
from feedscout.spider.robots import READ_BYTES, Robots
from feedscout.spider.sitemaps import MAX_BYTES as SITEMAP_BYTES
from feedscout.spider.sitemaps import read_sitemap
from feedscout.spider.urls import home_pages_of, is_crawlable, site_search_for
from feedscout.text.address import WEB_SCHEMES, domain_of, is_within, normalise, origin_of, resolve, without_fragment
from feedscout.text.address_keys import REQUEST, address_key
from feedscout.text.strings import counted

MAX_REDIRECTS = 5
MAX_ORIGINS = 12

_HINT_PRIORITY = 2000.0
_START_PRIORITY = 1000.0
_LONG_ROBOTS = 20_000
"""Characters. A longer robots.txt is too slow to ask about every link, and is asked when an address has its turn."""


@dataclass(frozen=True)
class Bounds:
    pages: int = 500
    """Requests of every kind: robots.txt, sitemaps and redirects count."""
    depth: int = 8
    """Links followed from a start page. A link up to a folder that holds the page is a step back."""


@dataclass
class _CrawlProgress:
    """What a crawl looks for, and how far it has come."""

    known_url: str
    pattern: str | None
    domains: list[str]
    requests: int = 0
    pages: int = 0
    sitemaps: int = 0
    was_forbidden: bool = field(default=False, metadata=stored_as("forbidden"))
    """Whether robots.txt has kept the spider from a page."""
    redirects: list[str] = field(default_factory=list, metadata=stored_as("hops"))
    """The addresses that have redirected on the way to the current one."""
    robots_redirects: list[str] = field(default_factory=list, metadata=stored_as("robots_hops"))
    """Where the robots.txt that the current address waits for has redirected to."""
    start_error: str | None = field(default=None, metadata=stored_as("obstacle"))
    """Why the first start page that failed did so."""
    ending: str | None = None


@dataclass(frozen=True)
class _StoredCrawl:
    progress: _CrawlProgress
    bounds: Bounds
    frontier: dict[str, Any]
    counts: LinkCounts = field(metadata=stored_as("usage"))
    robots: dict[str, Any]
    current: QueuedUrl | None = field(metadata=stored_as("stop"))


class Crawl:
    """One best-first crawl of a site. An origin's robots.txt is read when the first of its pages has its turn."""

    def __init__(self, progress: _CrawlProgress, bounds: Bounds, frontier: Frontier, counts: LinkCounts) -> None:
        self._progress, self._bounds, self._frontier, self._counts = progress, bounds, frontier, counts
        scorer = LinkScorer(progress.known_url, counts)
        self._collector = UrlCollector(frontier, scorer, progress.domains, self._robots_may_allow)
        self._robots: dict[str, Robots] = {}
        """By origin."""
        self._current: QueuedUrl | None = None

    @classmethod
    def begin(
        cls,
        known_url: str,
        *,
        start: str | None = None,
        hints: Sequence[str] = (),
        bounds: Bounds = Bounds(),
        pattern: str | None = None,
    ) -> "Crawl":
        """Starts a crawl. `hints` are pages to try first. Raises InputError if an address is not a web address."""
        known_url, *hints = (without_fragment(normalise(url)) for url in (known_url, *hints))
        if start:
            starts = [without_fragment(normalise(start))]
        else:
            starts = list(dict.fromkeys([*(f"{origin_of(hint)}/" for hint in hints), *home_pages_of(known_url)]))
        frontier = Frontier({})
        if known_url not in starts:
            frontier.mark_done(known_url)
        progress = _CrawlProgress(known_url, pattern, list(dict.fromkeys(map(domain_of, starts))))
        crawl = cls(progress, bounds, frontier, LinkCounts())
        for url in hints:
            frontier.push(QueuedUrl(url, _HINT_PRIORITY, kind=UrlKind.START if url in starts else UrlKind.PAGE))
        for url in starts:
            if url not in hints:
                frontier.push(QueuedUrl(url, _START_PRIORITY, kind=UrlKind.START))
        if bounds.depth:
            crawl._collector.add_folders(known_url)
        if bounds.depth > 1:
            crawl._collector.add_site_search(known_url)
        crawl._advance()
        return crawl

    @property
    def requests(self) -> int:
        """How many requests have been answered."""
        return self._progress.requests

    @property
    def ending(self) -> str | None:
        """Why there is no next address, in a sentence for users."""
        return self._progress.ending

    @property
    def delay(self) -> float:
        """Seconds to wait before requesting the next address."""
        url = self.next_url()
        robots = self._robots_for(url) if url else None
        return robots.delay if robots else 0.0

    @property
    def awaits_robots(self) -> bool:
        """Whether the next address is that of a robots.txt."""
        return self._current is not None and self._robots_for(self._current.url) is None

    @property
    def awaits_page(self) -> bool:
        """Whether the next address is that of a page, and not of a robots.txt or a sitemap."""
        return self._current is not None and self._current.kind != UrlKind.SITEMAP and not self.awaits_robots

    @property
    def cut_at(self) -> int | None:
        """The bytes to read of the next reply, if its beginning is of use without the rest."""
        if self.awaits_robots:
            return READ_BYTES
        return SITEMAP_BYTES if self._current and self._current.kind == UrlKind.SITEMAP else None

    def next_url(self) -> str | None:
        if self._current is None:
            return None
        if not self.awaits_robots:
            return self._current.url
        redirects = self._progress.robots_redirects
        return redirects[-1] if redirects else f"{origin_of(self._current.url)}/robots.txt"

    def handle_page(self, page: URLData) -> bool:
        """Reads a reply, and returns whether it may be the parent. Raises CheckError if the pattern runs too long."""
        current, may_be_parent = self._count_request(), False
        if self.awaits_robots:
            self._set_robots(current.url, Robots.read(page.body))
        elif current.kind == UrlKind.SITEMAP:
            sitemap = read_sitemap(page)
            if sitemap.is_index:
                self._collector.add_sitemaps(sitemap.urls)
            else:
                self._collector.add_sitemap_pages(sitemap.urls)
            self._finish(current)
        else:
            links = readable_links(page)
            # Some search results quote their pages, links and all.
            may_be_parent = current.url != site_search_for(self._progress.known_url) and self.may_link_to_file(links)
            self._progress.pages += 1
            new_texts = self._collector.add_links(current, links) if current.depth < self._bounds.depth else 0
            self._finish(current, new_texts=new_texts)
        self._advance()
        return may_be_parent

    def handle_redirect(self, target: str) -> None:
        current, progress = self._count_request(), self._progress
        url = without_fragment(resolve(current.url, target) or "")
        if self.awaits_robots:
            if url.startswith(WEB_SCHEMES) and len(progress.robots_redirects) < MAX_REDIRECTS:
                progress.robots_redirects.append(url)
            else:
                self._set_robots(current.url, Robots())  # RFC 9309 counts this as having none
        elif self._may_follow(current, url):
            if current.kind == UrlKind.START and domain_of(url) not in progress.domains:
                progress.domains.append(domain_of(url))
            progress.redirects.append(current.url)
            self._current = current._replace(url=url)
        else:
            self._finish(current, f"The start page {current.url} redirects to no page that the spider can read.")
        self._advance()

    def handle_failure(self, status: int | None) -> None:
        """Takes note of an error status, or with None, that no readable reply came."""
        current = self._count_request()
        if self.awaits_robots:
            self._set_robots(current.url, Robots.missing(status))
        else:
            cause = f"it answered with status {status}" if status else "no page came"
            self._finish(current, f"The start page {current.url} could not be read: {cause}.")
        self._advance()

    def may_link_to_file(self, links: Sequence[Link]) -> bool:
        known_url, pattern = self._progress.known_url, self._progress.pattern
        urls = list(dict.fromkeys(link.url for link in links))
        if known_url in urls or any(may_be_edition(known_url, url) for url in urls):
            return True
        return bool(pattern and matching([pattern], urls))

    def is_known_to_allow(self, url: str) -> bool:
        """Whether a robots.txt that the crawl has read allows the address."""
        return (robots := self._robots_for(url)) is not None and robots.allows(url)

    def pack(self) -> bytes:
        robots = {origin: asdict(each) for origin, each in self._robots.items()}
        stored = _StoredCrawl(
            self._progress, self._bounds, self._frontier.record(), self._counts, robots, self._current
        )
        return gzip.compress(json.dumps(to_record(stored), separators=(",", ":")).encode(), compresslevel=3, mtime=0)

    @classmethod
    def unpack(cls, data: bytes) -> "Crawl":
        stored = from_record(_StoredCrawl, json.loads(gzip.decompress(data)))
        crawl = cls(stored.progress, stored.bounds, Frontier(stored.frontier), stored.counts)
        crawl._robots = {origin: Robots(**each) for origin, each in stored.robots.items()}
        crawl._current = stored.current
        return crawl

    def _count_request(self) -> QueuedUrl:
        if self._current is None:
            raise RuntimeError("the crawl has ended, so no request awaits an answer")
        self._progress.requests += 1
        self._frontier.mark_done(self._current.url)
        return self._current

    def _may_follow(self, current: QueuedUrl, url: str) -> bool:
        chain = [*self._progress.redirects, current.url]
        if not url.startswith(WEB_SCHEMES) or url in chain or len(chain) > MAX_REDIRECTS:
            return False
        # A redirect that only adds a session id leads to the same page, which has not been read yet.
        key = address_key(url, REQUEST)
        if self._frontier.is_done(key) and all(address_key(each, REQUEST) != key for each in chain):
            return False
        if current.kind == UrlKind.SITEMAP:
            return is_within(self._progress.domains, url)
        return is_crawlable(url) if current.kind == UrlKind.START else self._collector.accepts(url)

    def _finish(self, current: QueuedUrl, start_error: str | None = None, new_texts: int = 0) -> None:
        """Ends the turn of the current address. `start_error` is kept only if that is a start page."""
        progress = self._progress
        self._current, progress.redirects = None, []
        if current.kind == UrlKind.SITEMAP:
            progress.sitemaps += 1
        else:
            self._frontier.count_visit(current.url, new_texts)
        if current.kind == UrlKind.START:
            progress.start_error = progress.start_error or start_error
            if self._bounds.depth >= SITEMAP_PAGE_DEPTH:
                self._collector.add_sitemaps(self._sitemaps_for(current.url))

    def _advance(self) -> None:
        """Moves to an address that may be requested, or whose robots.txt is yet to be read; or else ends the crawl."""
        progress = self._progress
        while current := self._current or self._frontier.pop():
            self._current = current
            is_sitemap, robots = current.kind == UrlKind.SITEMAP, self._robots_for(current.url)
            is_extra_origin = robots is None and len(self._robots) >= MAX_ORIGINS
            if robots and not robots.reachable:
                url = f"{origin_of(current.url)}/robots.txt"
                self._finish(current, f"{url} could not be read, and without it the spider may not crawl.")
            elif robots and not robots.allows(current.url):
                progress.was_forbidden |= not is_sitemap
                self._finish(current, f"The site's robots.txt forbids the spider to read {current.url}.")
            elif is_extra_origin or (is_sitemap and progress.sitemaps >= MAX_SITEMAPS):
                self._current, progress.redirects = None, []
            elif progress.requests >= self._bounds.pages:
                self._current = None
                progress.ending = f"The spider stopped at its limit of {counted(self._bounds.pages, 'page')}."
                return
            else:
                return
        progress.ending = self._why_nothing_is_left()

    def _why_nothing_is_left(self) -> str:
        progress = self._progress
        if progress.start_error and not progress.pages:
            return progress.start_error
        ending = f"The spider read {counted(progress.pages, 'page')}, and nothing is left within its reach."
        return f"{ending} The site's robots.txt forbids other pages." if progress.was_forbidden else ending

    def _robots_for(self, url: str) -> Robots | None:
        return self._robots.get(origin_of(url))

    def _set_robots(self, url: str, robots: Robots) -> None:
        self._robots[origin_of(url)] = robots
        self._progress.robots_redirects = []

    def _robots_may_allow(self, url: str) -> bool:
        """False if a robots.txt that is already read, and quick to ask, forbids the address."""
        robots = self._robots_for(url)
        if robots is None or len(robots.text) > _LONG_ROBOTS or robots.allows(url):
            return True
        self._progress.was_forbidden |= robots.reachable
        return False

    def _sitemaps_for(self, url: str) -> list[str]:
        """The sitemaps that the origin's robots.txt names, or else the usual one."""
        if (robots := self._robots_for(url)) is None:
            return []
        named = (resolve(origin_of(url), each) for each in robots.sitemaps[:MAX_SITEMAPS])
        return [each for each in named if each and each.startswith(WEB_SCHEMES)] or [f"{origin_of(url)}/sitemap.xml"]
