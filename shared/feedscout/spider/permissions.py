"""What the robots.txt of each origin in a crawl allows, and which one is being read."""

from dataclasses import asdict
from typing import Any

from feedscout.spider.progress import Progress
from feedscout.spider.robots import Robots
from feedscout.spider.survey import MAX_SITEMAPS
from feedscout.text.address import WEB_SCHEMES, origin_of, resolve

MAX_REDIRECTS = 5
MAX_ORIGINS = 12
_SHORT = 20_000
"""Characters. A longer robots.txt is too slow to ask about every link, and is asked when an address has its turn."""


class Permissions:
    """An origin's robots.txt is read only when the turn of one of its pages has come."""

    def __init__(self, progress: Progress) -> None:
        self._progress = progress
        self._robots: dict[str, Robots] = {}

    def of(self, url: str) -> Robots | None:
        return self._robots.get(origin_of(url))

    def has_room_for(self, url: str) -> bool:
        return self.of(url) is not None or len(self._robots) < MAX_ORIGINS

    def allows(self, url: str) -> bool:
        """As far as is known."""
        robots = self.of(url)
        if robots is None or len(robots.text) > _SHORT or robots.allows(url):
            return True
        self._progress.forbidden |= robots.reachable
        return False

    def address_for(self, url: str) -> str:
        hops = self._progress.robots_hops
        return hops[-1] if hops else f"{origin_of(url)}/robots.txt"

    def learn(self, url: str, robots: Robots) -> None:
        self._robots[origin_of(url)] = robots
        self._progress.robots_hops = []

    def redirected(self, url: str, target: str) -> None:
        if target.startswith(WEB_SCHEMES) and len(self._progress.robots_hops) < MAX_REDIRECTS:
            self._progress.robots_hops.append(target)
        else:
            self.learn(url, Robots())  # RFC 9309 counts this as having none

    def sitemaps_for(self, url: str) -> list[str]:
        """Those that robots.txt names, or else the usual one."""
        if (robots := self.of(url)) is None:
            return []
        named = (resolve(origin_of(url), each) for each in robots.sitemaps[:MAX_SITEMAPS])
        return [each for each in named if each and each.startswith(WEB_SCHEMES)] or [f"{origin_of(url)}/sitemap.xml"]

    def record(self) -> dict[str, Any]:
        return {origin: asdict(robots) for origin, robots in self._robots.items()}

    def restore(self, record: dict[str, Any]) -> None:
        self._robots = {origin: Robots(**robots) for origin, robots in record.items()}
