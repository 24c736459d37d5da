"""The spider's plan: which address to ask for next, in search of the page that links to a file.

A driver calls `next_url`, fetches that address without following redirects, and answers with one of `saw`,
`redirected` and `missed`, until it likes a lead or there is no next address.
"""

import gzip
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace

from feedscout.model.records import FORMAT, require_known_format
from feedscout.model.urldata import URLData
from feedscout.page.links import readable_links
from feedscout.spider.frontier import Frontier, Role, Stop
from feedscout.spider.leads import Lead, lead_in
from feedscout.spider.link_score import Nose, Usage
from feedscout.spider.permissions import MAX_REDIRECTS, Permissions
from feedscout.spider.progress import Progress
from feedscout.spider.robots import READ_BYTES, Robots
from feedscout.spider.sitemaps import MAX_BYTES as SITEMAP_BYTES
from feedscout.spider.sitemaps import read_sitemap
from feedscout.spider.survey import LISTED_DEPTH, MAX_SITEMAPS, Survey
from feedscout.spider.territory import domain_of, is_within, roots_of
from feedscout.spider.traps import is_worth_asking
from feedscout.text.address import WEB_SCHEMES, normalise, origin_of, resolve, without_fragment
from feedscout.text.address_keys import REQUEST, address_key
from feedscout.text.strings import counted

_HINT_PROMISE = 2000.0
_START_PROMISE = 1000.0


@dataclass(frozen=True)
class Bounds:
    pages: int = 500
    """Requests of every kind: robots.txt, sitemaps and redirects count."""
    depth: int = 8
    """Links followed from a start page. A link up to a folder that holds the page is a step back."""


class Crawl:
    def __init__(self, progress: Progress, bounds: Bounds, frontier: Frontier, usage: Usage) -> None:
        self._progress, self._bounds, self._frontier, self._usage = progress, bounds, frontier, usage
        self._permissions = Permissions(progress)
        self._survey = Survey(frontier, Nose(progress.known_url, usage), progress.domains, self._permissions.allows)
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
            frontier.strike(address_key(known_url, REQUEST))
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
        robots = self._permissions.of(url) if url else None
        return robots.delay if robots else 0.0

    @property
    def awaits_robots(self) -> bool:
        return self._stop is not None and self._permissions.of(self._stop.url) is None

    @property
    def cut_at(self) -> int | None:
        """The bytes to read of the next reply, if its beginning is of use without the rest."""
        if self.awaits_robots:
            return READ_BYTES
        return SITEMAP_BYTES if self._stop and self._stop.role == Role.SITEMAP else None

    def next_url(self) -> str | None:
        if self._stop is None:
            return None
        return self._permissions.address_for(self._stop.url) if self.awaits_robots else self._stop.url

    def saw(self, page: URLData) -> Lead | None:
        """Raises CheckError if the user's pattern runs too long."""
        stop, lead = self._answered(), None
        if self.awaits_robots:
            self._permissions.learn(stop.url, Robots.read(page.body))
        elif stop.role == Role.SITEMAP:
            sitemap = read_sitemap(page)
            if sitemap.is_index:
                self._survey.add_sitemaps(sitemap.urls)
            else:
                self._survey.add_listed(sitemap.urls)
            self._leave(stop)
        else:
            links = readable_links(page)
            lead = lead_in(page, links, self._progress.known_url, self._progress.pattern)
            self._progress.pages += 1
            self._leave(stop, novelty=self._survey.add_links(stop, links) if stop.depth < self._bounds.depth else 0)
        self._advance()
        return lead

    def redirected(self, target: str) -> None:
        stop, progress = self._answered(), self._progress
        url = without_fragment(resolve(stop.url, target) or "")
        if self.awaits_robots:
            self._permissions.redirected(stop.url, url)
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
        if self.awaits_robots:
            self._permissions.learn(stop.url, Robots.missing(status))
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
            "robots": self._permissions.record(),
            "stop": self._stop.record() if self._stop else None,
        }
        return gzip.compress(json.dumps(record, separators=(",", ":")).encode(), compresslevel=3, mtime=0)

    @classmethod
    def unpack(cls, data: bytes) -> "Crawl":
        record = json.loads(gzip.decompress(data))
        require_known_format(record)
        frontier = Frontier.restore(record["frontier"])
        crawl = cls(Progress(**record["progress"]), Bounds(**record["bounds"]), frontier, Usage(**record["usage"]))
        crawl._permissions.restore(record["robots"])
        crawl._stop = Stop(*record["stop"]) if record["stop"] else None
        return crawl

    def _answered(self) -> Stop:
        if self._stop is None:
            raise RuntimeError("the crawl has ended, so no request awaits an answer")
        self._progress.requests += 1
        self._frontier.strike(address_key(self._stop.url, REQUEST))
        return self._stop

    def _may_follow(self, stop: Stop, url: str) -> bool:
        chain = [*self._progress.hops, stop.url]
        if not url.startswith(WEB_SCHEMES) or url in chain or len(chain) > MAX_REDIRECTS:
            return False
        # A redirect that only adds a session id leads to the same page, which has not been read yet.
        if self._frontier.is_done(address_key(url, REQUEST)) and address_key(url, REQUEST) not in (
            address_key(each, REQUEST) for each in chain
        ):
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
            if self._bounds.depth >= LISTED_DEPTH:
                self._survey.add_sitemaps(self._permissions.sitemaps_for(stop.url))

    def _advance(self) -> None:
        """Settle on a stop that may be asked for, or whose robots.txt is yet to be read; or else end."""
        progress = self._progress
        while stop := self._stop or self._frontier.take():
            self._stop = stop
            origin, robots = origin_of(stop.url), self._permissions.of(stop.url)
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
        is_a_sitemap_too_many = stop.role == Role.SITEMAP and self._progress.sitemaps >= MAX_SITEMAPS
        return is_a_sitemap_too_many or not self._permissions.has_room_for(stop.url)
