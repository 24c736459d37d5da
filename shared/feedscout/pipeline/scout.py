"""The scout: reread a file's parent page, choose the link, and check the file. It changes no watch."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from feedscout.blocked.detect import require_real_page
from feedscout.errors import CheckError
from feedscout.fetch.fetcher import Fetcher, StatusError
from feedscout.fetch.parent_search import ParentSearch, SearchProgress, SearchTarget
from feedscout.locator.choice import Choice, choose, standing
from feedscout.model.backoff import BROKEN_AFTER
from feedscout.model.file_state import FileState
from feedscout.model.messages import SpiderJob
from feedscout.model.records import from_record, to_record
from feedscout.model.source import FetchResult, Source
from feedscout.model.state import WatchState
from feedscout.model.urldata import URLData
from feedscout.modules.file import File
from feedscout.page.links import Link, links_of
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.fetch_source import Visit, snapshot_of, visit
from feedscout.pipeline.rate_limits import record_rate_limit
from feedscout.spider.crawl import Bounds, Crawl
from feedscout.text.address import host_of
from feedscout.text.strings import moment

SLICE = timedelta(seconds=30)
"""Short, because other file watches wait behind it."""


class HeldError(Exception):
    """A source may not be fetched yet."""

    def __init__(self, note: str | None, until: datetime | None, *, is_in_line: bool = False) -> None:
        self.note, self.until, self.is_in_line = note, until, is_in_line


@dataclass(frozen=True, kw_only=True)
class Sighting:
    """Either a file or an error."""

    file: Source | None = None
    error: str | None = None
    retry_after: datetime | None = None
    choice: Choice | None = None
    parent: URLData | None = None
    is_lost: bool = False
    """The file is no longer where we knew it to be, rather than out of reach for now."""


class _UnsureError(Exception):
    """A candidate failed in a way that may pass. Taking the next best meanwhile could lock on the wrong file."""

    def __init__(self, sighting: Sighting) -> None:
        self.sighting = sighting


class Scout:
    def __init__(
        self, backend: Backend, fetcher: Fetcher, state: WatchState, file_state: FileState, job: SpiderJob
    ) -> None:
        self._backend, self._fetcher, self._state, self._file_state, self._job = (
            backend,
            fetcher,
            state,
            file_state,
            job,
        )
        self.visits: dict[str, tuple[Source, Visit]] = {}
        """By source key. Watches share these fetches as they share a page's."""

    def look(self) -> Sighting:
        """Raises HeldError."""
        file_state = self._file_state
        if file_state.parent is None:
            return self._at(file_state.lock or file_state.target.given)
        source = self._state.watch.source.leading_to(file_state.parent)
        result = self._fetched(source)
        if result.snapshot is None:
            return _failed(f"the parent page {file_state.parent}", result)
        try:
            page = snapshot_of(self._backend, source.key, result.snapshot)
            sighting = self._among(links_of(page))
            if sighting.is_lost:  # a bot check has no link to the file either, and is no cause for a crawl
                require_real_page(page, earlier_page(self._backend, self._state))
            return replace(sighting, parent=page)
        except CheckError as error:
            return Sighting(error=f"the parent page {file_state.parent}: {error}")
        except _UnsureError as unsure:
            return unsure.sighting

    def _among(self, links: list[Link]) -> Sighting:
        file_state, watch = self._file_state, self._state.watch
        if file_state.target.pin and not file_state.locks and self._is_alive(file_state.target.pin):
            return replace(self._at(file_state.target.pin), choice=Choice(file_state.target.pin, "It was pinned."))
        claim = self._state.claim_with(file_state)
        mine = standing(claim, self._backend.store.claims(watch.owner), {link.url for link in links})
        before = earlier_links(self._backend, self._state) if mine.known_url == file_state.lock else None
        dead: list[Sighting] = []

        def is_alive(url: str) -> bool:
            if not (alive := self._is_alive(url)):
                dead.append(self._at(url))
            return alive

        choice = choose(
            mine.known_url,
            links,
            before=before,
            is_alive=is_alive,
            exclude=mine.exclude,
            pattern=file_state.target.pattern,
        )
        if choice.url:
            return replace(self._at(choice.url), choice=choice)
        if choice.is_tie:
            advice = "pin the one that is your file"
            return Sighting(error=f"two or more links on the parent page fit equally well; {advice}", choice=choice)
        if dead:  # a link often appears a little before its file, so the first failure is no cause for a crawl
            return Sighting(error=dead[0].error, choice=choice, is_lost=self._state.error_count > 0)
        return Sighting(error=f"the file is gone from its parent page {file_state.parent}", choice=choice, is_lost=True)

    def _is_alive(self, url: str) -> bool:
        """The request is the download itself, so the usual check asks for the file once."""
        sighting, file_state = self._at(url), self._file_state
        # A stale link may lead to a host that is no more, and in the end that may be true of the lock's host too.
        is_near = host_of(url) in {host_of(known) for known in (file_state.parent, file_state.lock) if known}
        is_hopeless = url == file_state.lock and self._state.error_count >= BROKEN_AFTER
        if sighting.error and not sighting.is_lost and is_near and not is_hopeless:
            raise _UnsureError(sighting)
        return sighting.error is None

    def _at(self, url: str) -> Sighting:
        source = self._state.watch.source.leading_to(url, is_file=True)
        result = self._fetched(source)
        return _failed(f"the file at {url}", result) if result.snapshot is None else Sighting(file=source)

    def _fetched(self, source: Source) -> FetchResult:
        backend, job = self._backend, self._job
        if source.key not in self.visits:
            if source.key not in self._file_state.sources:
                backend.store.follow(source.key, self._state.watch, backend.now())
            manual_since = job.since if job.cause == "manual" else None
            self.visits[source.key] = source, visit(backend, self._fetcher, source, manual_since, job.since)
        made = self.visits[source.key][1]
        if made.outcome == "postponed" or made.source.latest is None:
            raise HeldError(made.note, made.until, is_in_line=made.is_in_line)
        return made.source.latest


def earlier_page(backend: Backend, state: WatchState) -> URLData | None:
    """The parent page when the lock was last confirmed."""
    return backend.archive.baseline(state.uid, state.baseline) if state.baseline and state.has_baseline else None


def earlier_links(backend: Backend, state: WatchState) -> Sequence[Link] | None:
    if page := earlier_page(backend, state):
        with suppress(CheckError):
            return links_of(page)
    return None


def _failed(what: str, result: FetchResult) -> Sighting:
    return Sighting(
        error=f"{what}: {result.error}", retry_after=result.retry_after or result.held_until, is_lost=result.is_gone
    )


def begin_crawl(file_state: FileState, options: File) -> Crawl:
    target = file_state.target
    # With a pattern, the watch's address may be the page that holds the links.
    hints = [url for url in (file_state.parent, target.pattern and target.url) if url]
    bounds = Bounds(options.max_pages, options.max_depth)
    return Crawl.begin(
        file_state.lock or target.given, start=target.start, hints=hints, bounds=bounds, pattern=target.pattern
    )


def crawl_on(
    backend: Backend, fetcher: Fetcher, state: WatchState, file_state: FileState, options: File
) -> ParentSearch:
    """The search is over if it has no `next_url`. Raises HeldError, or CheckError if the pattern is too slow."""
    wanted = SearchTarget(
        source=state.watch.source,
        claim=state.claim_with(file_state),
        others=backend.store.claims(state.watch.owner),
        before=earlier_links(backend, state) if file_state.lock else None,
        pattern=file_state.target.pattern,
    )
    number = file_state.crawls.running or 0
    if saved := backend.archive.crawl(state.uid, number):
        line, _, packed = saved.partition(b"\n")
        crawl, progress = Crawl.unpack(packed), from_record(SearchProgress, json.loads(line))
    else:
        crawl, progress = begin_crawl(file_state, options), SearchProgress()
    search = ParentSearch(fetcher, backend.settings, wanted, crawl, progress)
    try:
        _run(backend, search)
    except HeldError:
        backend.archive.save_crawl(state.uid, number, _packed(search))
        raise
    if search.next_url:
        backend.archive.save_crawl(state.uid, number, _packed(search))
    return search


def _packed(search: ParentSearch) -> bytes:
    return json.dumps(to_record(search.progress)).encode() + b"\n" + search.crawl.pack()


def _run(backend: Backend, search: ParentSearch) -> None:
    end, free = backend.now() + SLICE, set[str]()
    while (url := search.next_url) and (began := backend.now()) < end:
        if (host := host_of(url)) not in free:
            hold = backend.store.rate_limit(host).get()
            if hold and began < hold.until:
                raise HeldError(f"{host} answered 429, so the spider waits until {moment(hold.until)}", hold.until)
            free.add(host)
        backend.sleep(search.delay)
        try:
            search.step(url)
        except StatusError as error:
            record_rate_limit(backend, {host}, error)
            free.clear()
        search.spend((backend.now() - began).total_seconds())
