"""The spider's search for a file's parent page: the crawl's requests, and the verdict on each lead."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta

from feedscout.cpu_limit import cpu_limit
from feedscout.errors import CheckError, LoginError
from feedscout.fetch.http_fetcher import Client
from feedscout.fetch.http_response import StatusError
from feedscout.locator.choice import Choice, choose, standing
from feedscout.model.file_state import FileClaim
from feedscout.model.settings import LONGEST_DELAY, Settings
from feedscout.model.source import Source
from feedscout.model.urldata import URLData
from feedscout.page.links import Link, links_of
from feedscout.spider.crawl import Crawl
from feedscout.spider.leads import is_vouched_for
from feedscout.text.strings import counted

LONGEST_SEARCH = timedelta(minutes=30)
REQUESTS_AFTER_FIND = 8
"""Requests after a good lead. An old news item links to the file too, and its real home may be the next page."""

_ANY_TYPE = re.compile("")
_READABLE = re.compile(r"^$|text/|xml|json|gzip|octet-stream")


@dataclass(frozen=True, kw_only=True)
class SearchProgress:
    """How far a search has come. With the crawl, it is all that resuming needs."""

    parent: str | None = None
    file_url: str | None = None
    """None where the parent's candidates tie."""
    link_text: str = ""
    found_at: int = 0
    """The crawl's count of requests at the time."""
    is_guess: bool = False
    """The link only has the form of the file's address. That does, if no other on the site has it too."""
    is_muddled: bool = False
    """Another had, so guesses are of no use."""
    seconds: float = 0


@dataclass(frozen=True, kw_only=True)
class SearchTarget:
    """What is searched for."""

    source: Source
    claim: FileClaim
    others: Sequence[FileClaim] = ()
    before: Sequence[Link] | None = None
    pattern: str | None = None


class ParentSearch:
    def __init__(
        self, client: Client, settings: Settings, quarry: SearchTarget, crawl: Crawl, findings: SearchProgress
    ) -> None:
        self._client, self._settings, self._quarry = client, settings, quarry
        self.crawl, self.findings = crawl, findings
        self._probed: dict[str, bool] = {}

    @property
    def next_url(self) -> str | None:
        """None once the search is over."""
        best = self.findings
        has_enough = best.parent and not best.is_guess and self.crawl.requests >= best.found_at + REQUESTS_AFTER_FIND
        return None if has_enough or self.ending else self.crawl.next_url()

    @property
    def delay(self) -> float:
        """Seconds to wait before the next step."""
        return max(self.crawl.delay, self._settings.delay_for(self.crawl.next_url() or "").total_seconds())

    @property
    def ending(self) -> str | None:
        """Why the search can go no further."""
        if (bound := self._bound_reached()) and self.findings.is_muddled:
            return f"{bound} Several links have the form of the file's address, and nothing tells them apart."
        return bound

    def _bound_reached(self) -> str | None:
        if self.crawl.next_url() is None:
            return self.crawl.ending
        if self.crawl.delay > 2 * LONGEST_DELAY:
            return f"The site's robots.txt asks for {self.crawl.delay:g} seconds between requests, too long to crawl."
        if self.findings.seconds >= LONGEST_SEARCH.total_seconds():
            return f"The spider stopped at its limit of {counted(LONGEST_SEARCH // timedelta(minutes=1), 'minute')}."
        return None

    def spend(self, seconds: float) -> None:
        self.findings = replace(self.findings, seconds=self.findings.seconds + seconds)

    def step(self, url: str) -> None:
        """Asks for `next_url`. Raises LoginError, or StatusError for a 429, after which the step can be taken again."""
        # A robots.txt counts whatever its type and size.
        types = _ANY_TYPE if self.crawl.awaits_robots else _READABLE
        try:
            reply = self._client.one_hop(self._quarry.source.leading_to(url), types, self.crawl.cut_at)
        except StatusError as error:
            if error.is_rate_limit:
                raise
            self.crawl.missed(error.status)
            return
        except LoginError:
            raise
        except CheckError:
            reply = None
        if reply is None:
            self.crawl.missed(None)
        elif isinstance(reply, str):
            self.crawl.redirected(reply)
        else:
            with cpu_limit():
                if lead := self.crawl.saw(reply):
                    self._weigh(lead.page)

    def choice_on(self, page: URLData) -> Choice:
        links, quarry = links_of(page), self._quarry
        mine = standing(quarry.claim, quarry.others, {link.url for link in links})
        return choose(
            mine.known_url,
            links,
            before=quarry.before,
            is_alive=self._is_alive,
            exclude=mine.exclude,
            pattern=quarry.pattern,
        )

    def _weigh(self, page: URLData) -> None:
        links, best = links_of(page), self.findings
        is_guess = self._gives_only_a_guess(links)
        if is_guess and (best.is_muddled or (best.parent and not best.is_guess)):
            return
        choice = self.choice_on(page)
        if choice.url is None and not choice.is_tie:
            return
        if is_guess and best.parent:
            if choice.url != best.file_url:
                self.findings = SearchProgress(is_muddled=True, seconds=best.seconds)
            return
        if choice.url is None and best.parent and not best.is_guess:
            return
        text = next((link.text for link in links if link.url == choice.url), "")
        if choice.url and best.file_url and not best.is_guess:
            pair = [Link(best.file_url, best.link_text), Link(choice.url, text)]
            if choose(best.file_url, pair, pattern=self._quarry.pattern).url in (None, best.file_url):
                return
        self.findings = replace(
            best, parent=page.url, file_url=choice.url, link_text=text, found_at=self.crawl.requests, is_guess=is_guess
        )

    def _gives_only_a_guess(self, links: Sequence[Link]) -> bool:
        quarry = self._quarry
        known_url = quarry.claim.locks[0] if quarry.claim.locks else quarry.claim.given
        return quarry.pattern is None and not is_vouched_for(known_url, links, quarry.before or ())

    def _is_alive(self, url: str) -> bool:
        if url not in self._probed:
            try:
                self._probed[url] = self._client.has_file(self._quarry.source.leading_to(url, is_file=True))
            except CheckError:
                self._probed[url] = True  # the page is the parent all the same, and the scout will tell of the fault
        return self._probed[url]
