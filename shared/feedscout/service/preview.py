"""What a watch would see and say, from one fetch. It stores nothing."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from feedscout.fetch.http_fetcher import Client
from feedscout.fetch.linked_pages import LinkedPages
from feedscout.fetch.parent_search import ParentSearch, SearchProgress, SearchTarget
from feedscout.fetch.session import Access
from feedscout.locator.choice import Choice
from feedscout.model.credentials import Credentials, Session
from feedscout.model.file_state import FileClaim, FileState
from feedscout.model.resources import Resource
from feedscout.model.settings import Settings
from feedscout.model.source import Source
from feedscout.model.urldata import URLData
from feedscout.model.watch import UserURL
from feedscout.modules.recipe import file_module
from feedscout.modules.review import Fetch, Review, review
from feedscout.pictures.check import Viewer
from feedscout.pipeline.scout import begin_crawl


@dataclass
class _Pocket:
    """A keyring for one login, in memory."""

    held: Credentials
    kept: Session

    def credentials(self, login_hash: str) -> Credentials:
        return self.held

    def session(self, login_hash: str) -> Session:
        return self.kept

    def keep(self, login_hash: str, session: Session) -> None:
        self.kept = session


def passing_client(
    watch: UserURL,
    credentials: Credentials | None,
    settings: Settings,
    now: Callable[[], datetime],
    hosts: frozenset[str],
) -> tuple[Client, Source]:
    """For a watch that is not saved, and so has no session."""
    access = Access(_Pocket(credentials, Session()), now()) if credentials else None
    return Client(settings, now, hosts, access), replace(watch.source, login_hash="unsaved" if credentials else "")


def preview(
    watch: UserURL, credentials: Credentials | None, settings: Settings, now: Callable[[], datetime]
) -> tuple[URLData, Review]:
    """Of a page, not a file. Raises CheckError as its first check would."""
    client, source = passing_client(watch, credentials, settings, now, watch.typed_hosts)
    with closing(client):
        page = client.fetch(source, None).page
        assert page, "the request was not conditional"
        return page, first_review(watch, page, LinkedPages(client, settings, source, now, time.sleep))


def first_review(watch: UserURL, page: URLData, further: Fetch) -> Review:
    return review(watch, page, None, further, Viewer(_unloaded))


@dataclass(frozen=True, kw_only=True)
class Found:
    """How a search for a file ended."""

    requests: int
    parent: str | None = None
    choice: Choice | None = None
    ending: str | None = None
    """Why the crawl found no parent. None if it was only cut short."""


def find_file(
    watch: UserURL,
    credentials: Credentials | None,
    settings: Settings,
    now: Callable[[], datetime],
    *,
    within: timedelta = timedelta.max,
    on_request: Callable[[int, str], object] = lambda *_: None,
) -> Found:
    """Raises CheckError if the parent page cannot be read."""
    options, start = file_module(watch), now()
    aim = options.aim(watch.url)
    hosts = aim.hosts | watch.typed_hosts if watch.trusted else frozenset()
    client, source = passing_client(watch, credentials, settings, now, hosts)
    quarry = SearchTarget(source=source, claim=FileClaim(watch=watch.id, given=aim.given), pattern=aim.pattern)
    with closing(client):
        search = ParentSearch(client, settings, quarry, begin_crawl(FileState(target=aim), options), SearchProgress())
        while not aim.parent and (url := search.next_url):
            if (began := now()) - start + timedelta(seconds=search.delay) > within:
                return Found(requests=search.crawl.requests)
            on_request(search.crawl.requests + 1, url)
            time.sleep(search.delay)
            search.step(url)
            search.spend((now() - began).total_seconds())
        if (parent := aim.parent or search.findings.parent) is None:
            return Found(requests=search.crawl.requests, ending=search.ending)
        page = client.fetch(source.leading_to(parent), None).page
        assert page, "the request was not conditional"
        return Found(requests=search.crawl.requests, parent=parent, choice=search.choice_on(page))


def _unloaded(urls: Sequence[str]) -> list[Resource]:
    """A preview lists the pictures and downloads none."""
    return [Resource(url) for url in urls]
