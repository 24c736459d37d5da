"""The spider's plan: which address to ask for next, in search of the page that links to a file.

A driver calls `next_url`, fetches that address without following redirects, and answers with one of `saw`,
`redirected` and `missed`, until it likes a lead or there is no next address.
"""

import gzip
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from feedscout.filters.patterns import matching
from feedscout.homing.frontier import Frontier, Role, Stop
from feedscout.homing.links import Link, links_of
from feedscout.homing.progress import Progress
from feedscout.homing.promise import Nose, Usage
from feedscout.homing.resemblance import PARENT_THRESHOLD, resemblance
from feedscout.homing.robots import Robots
from feedscout.homing.sitemaps import read_sitemap
from feedscout.homing.survey import LISTED_DEPTH, MAX_SITEMAPS, Survey
from feedscout.homing.territory import domain_of, is_within, roots_of
from feedscout.homing.traps import identity, is_worth_asking
from feedscout.model.address import WEB_SCHEMES, normalise, origin_of, resolve, without_fragment
from feedscout.model.errors import CheckError
from feedscout.model.records import FORMAT, require_known_format
from feedscout.model.text import counted
from feedscout.model.urldata import URLData

MAX_REDIRECTS = 5
MAX_ORIGINS = 12

_HINT_PROMISE = 2000.0
_START_PROMISE = 1000.0


@dataclass(frozen=True)
class Bounds:
    pages: int = 500
    """Requests of every kind: robots.txt, sitemaps and redirects count."""
    depth: int = 8
    """Links followed from a start page. A link up to a folder that holds the page is a step back."""


@dataclass(frozen=True)
class Lead:
    """A page that links to the file or to something close to it."""

    page: URLData
    score: float


class Crawl:
    def __init__(self, progress: Progress, bounds: Bounds, frontier: Frontier, usage: Usage) -> None:
        self._progress, self._bounds, self._frontier, self._usage = progress, bounds, frontier, usage
        self._survey = Survey(frontier, Nose(progress.known_url, usage), progress.domains, self._allows)
        self._robots: dict[str, Robots] = {}
        self._stop: Stop | None = None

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
        """Raises InputError if one of the addresses is not a web address."""
        known_url, *hints = (without_fragment(normalise(url)) for url in (known_url, *hints))
        if start:
            starts = [without_fragment(normalise(start))]
        else:
            starts = list(dict.fromkeys([*(f"{origin_of(hint)}/" for hint in hints), *roots_of(known_url)]))
        frontier = Frontier()
        if known_url not in starts:
            frontier.strike(identity(known_url))
        progress = Progress(known_url, pattern, list(dict.fromkeys(map(domain_of, starts))))
        crawl = cls(progress, bounds, frontier, Usage())
        for url in hints:
            frontier.put(Stop(url, _HINT_PROMISE, role=Role.START if url in starts else Role.PAGE))
        for url in starts:
            if url not in hints:
                frontier.put(Stop(url, _START_PROMISE, role=Role.START))
        if bounds.depth:
            crawl._survey.add_folders(known_url)
        crawl._advance()
        return crawl

    @property
    def requests(self) -> int:
        """How many have been answered."""
        return self._progress.requests

    @property
    def ending(self) -> str | None:
        """Why there is no next address, in a sentence for users."""
        return self._progress.ending

    @property
    def delay(self) -> float:
        """Seconds to wait before asking for the next address."""
        url = self.next_url()
        robots = self._robots.get(origin_of(url)) if url else None
        return robots.delay if robots else 0.0

    def next_url(self) -> str | None:
        if self._stop is None:
            return None
        if origin_of(self._stop.url) in self._robots:
            return self._stop.url
        return (
            self._progress.robots_hops[-1] if self._progress.robots_hops else f"{origin_of(self._stop.url)}/robots.txt"
        )

    def saw(self, page: URLData) -> Lead | None:
        """Raises CheckError if the user's pattern runs too long."""
        stop, lead = self._answered(), None
        if origin_of(stop.url) not in self._robots:
            self._learn_robots(stop, Robots.read(page.body))
        elif stop.role == Role.SITEMAP:
            sitemap = read_sitemap(page)
            if sitemap.is_index:
                self._survey.add_sitemaps(sitemap.urls)
            else:
                self._survey.add_listed(sitemap.urls)
            self._leave(stop)
        else:
            links = _readable_links(page)
            lead = self._lead(page, links)
            self._progress.pages += 1
            self._leave(stop, novelty=self._survey.add_links(stop, links) if stop.depth < self._bounds.depth else 0)
        self._advance()
        return lead

    def redirected(self, target: str) -> None:
        stop, progress = self._answered(), self._progress
        url = without_fragment(resolve(stop.url, target) or "")
        if origin_of(stop.url) not in self._robots:
            if url.startswith(WEB_SCHEMES) and len(progress.robots_hops) < MAX_REDIRECTS:
                progress.robots_hops.append(url)
            else:
                self._learn_robots(stop, Robots())  # RFC 9309 counts this as having none
        elif self._may_follow(stop, url):
            if stop.role == Role.START and domain_of(url) not in progress.domains:
                progress.domains.append(domain_of(url))
            progress.hops.append(stop.url)
            self._stop = replace(stop, url=url)
        else:
            self._leave(stop, f"The start page {stop.url} redirects to no page that the spider can read.")
        self._advance()

    def missed(self, status: int | None) -> None:
        stop = self._answered()
        if origin_of(stop.url) not in self._robots:
            self._learn_robots(stop, Robots.missing(status))
        else:
            cause = f"it answered with status {status}" if status else "no page came"
            self._leave(stop, f"The start page {stop.url} could not be read: {cause}.")
        self._advance()

    def pack(self) -> bytes:
        record = {
            "format": FORMAT,
            "progress": asdict(self._progress),
            "bounds": asdict(self._bounds),
            "frontier": self._frontier.record(),
            "usage": vars(self._usage),
            "robots": {origin: asdict(robots) for origin, robots in self._robots.items()},
            "stop": self._stop.record() if self._stop else None,
        }
        return gzip.compress(json.dumps(record, separators=(",", ":")).encode(), compresslevel=3, mtime=0)

    @classmethod
    def unpack(cls, data: bytes) -> "Crawl":
        record = json.loads(gzip.decompress(data))
        require_known_format(record)
        frontier = Frontier.restore(record["frontier"])
        crawl = cls(Progress(**record["progress"]), Bounds(**record["bounds"]), frontier, Usage(**record["usage"]))
        crawl._robots = {origin: Robots(**robots) for origin, robots in record["robots"].items()}
        crawl._stop = Stop(*record["stop"]) if record["stop"] else None
        return crawl

    def _answered(self) -> Stop:
        if self._stop is None:
            raise RuntimeError("the crawl has ended, so no request awaits an answer")
        self._progress.requests += 1
        self._frontier.strike(identity(self._stop.url))
        return self._stop

    def _learn_robots(self, stop: Stop, robots: Robots) -> None:
        self._robots[origin_of(stop.url)] = robots
        self._progress.robots_hops = []

    def _allows(self, url: str) -> bool:
        """As far as is known: a host's robots.txt is read only when the turn of one of its pages has come."""
        robots = self._robots.get(origin_of(url))
        if robots is None or robots.allows(url):
            return True
        self._progress.forbidden |= robots.reachable
        return False

    def _lead(self, page: URLData, links: Sequence[Link]) -> Lead | None:
        known_url, pattern = self._progress.known_url, self._progress.pattern
        urls = list(dict.fromkeys(link.url for link in links))
        score = 1.0 if known_url in urls else max((resemblance(known_url, url) for url in urls), default=0.0)
        return Lead(page, score) if score >= PARENT_THRESHOLD or (pattern and matching([pattern], urls)) else None

    def _may_follow(self, stop: Stop, url: str) -> bool:
        chain = [*self._progress.hops, stop.url]
        if not url.startswith(WEB_SCHEMES) or url in chain or len(chain) > MAX_REDIRECTS:
            return False
        # A redirect that only adds a session id leads to the same page, which has not been read yet.
        if self._frontier.is_done(identity(url)) and identity(url) not in map(identity, chain):
            return False
        if stop.role == Role.SITEMAP:
            return is_within(self._progress.domains, url)
        return is_worth_asking(url) if stop.role == Role.START else self._survey.admits(url)

    def _leave(self, stop: Stop, obstacle: str | None = None, novelty: int = 0) -> None:
        progress = self._progress
        self._stop, progress.hops = None, []
        if stop.role == Role.SITEMAP:
            progress.sitemaps += 1
        else:
            self._frontier.charge(stop.url, novelty)
        if stop.role == Role.START:
            progress.obstacle = progress.obstacle or obstacle
            origin = origin_of(stop.url)
            if origin in self._robots and self._bounds.depth >= LISTED_DEPTH:
                named = (resolve(origin, url) for url in self._robots[origin].sitemaps[:MAX_SITEMAPS])
                sitemaps = [url for url in named if url and url.startswith(WEB_SCHEMES)]
                self._survey.add_sitemaps(sitemaps or [f"{origin}/sitemap.xml"])

    def _advance(self) -> None:
        """Settle on a stop that may be asked for, or whose robots.txt is yet to be read; or else end."""
        progress = self._progress
        while stop := self._stop or self._frontier.take():
            self._stop = stop
            origin = origin_of(stop.url)
            robots = self._robots.get(origin)
            if robots and not robots.reachable:
                self._leave(stop, f"{origin}/robots.txt could not be read, and without it the spider may not crawl.")
            elif robots and not robots.allows(stop.url):
                progress.forbidden |= stop.role != Role.SITEMAP
                self._leave(stop, f"The site's robots.txt forbids the spider to read {stop.url}.")
            elif self._is_surplus(stop):
                self._stop, progress.hops = None, []
            elif progress.requests >= self._bounds.pages:
                self._stop = None
                progress.ending = f"The spider stopped at its limit of {counted(self._bounds.pages, 'page')}."
                return
            else:
                return
        progress.ending = progress.why_nothing_is_left()

    def _is_surplus(self, stop: Stop) -> bool:
        if origin_of(stop.url) not in self._robots and len(self._robots) >= MAX_ORIGINS:
            return True
        return stop.role == Role.SITEMAP and self._progress.sitemaps >= MAX_SITEMAPS


def _readable_links(page: URLData) -> list[Link]:
    try:
        return links_of(page)
    except CheckError:
        return []
