"""The scout: reread a file's parent page, choose the link, and check the file. It changes no watch."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from feedscout.blocked.detect import require_real_page
from feedscout.errors import CheckError
from feedscout.fetch.client import Client
from feedscout.locator.choice import Choice, choose, standing
from feedscout.model.backoff import BROKEN_AFTER
from feedscout.model.file_state import Trail
from feedscout.model.messages import Errand
from feedscout.model.source import FetchResult, Source
from feedscout.model.state import WatchState
from feedscout.model.urldata import URLData
from feedscout.page.links import Link, links_of
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.snapshots import snapshot_of
from feedscout.pipeline.visit import Visit, visit
from feedscout.text.address import host_of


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
    def __init__(self, backend: Backend, client: Client, state: WatchState, trail: Trail, errand: Errand) -> None:
        self._backend, self._client, self._state, self._trail, self._errand = backend, client, state, trail, errand
        self.visits: dict[str, tuple[Source, Visit]] = {}
        """By source key. Watches share these fetches as they share a page's."""

    def look(self) -> Sighting:
        """Raises HeldError."""
        trail = self._trail
        if trail.parent is None:
            return self._at(trail.lock or trail.aim.given)
        source = self._state.watch.source.leading_to(trail.parent)
        result = self._fetched(source)
        if result.snapshot is None:
            return _failed(f"the parent page {trail.parent}", result)
        try:
            page = snapshot_of(self._backend, source.key, result.snapshot)
            sighting = self._among(links_of(page))
            if sighting.is_lost:  # a bot check has no link to the file either, and is no cause for a crawl
                require_real_page(page, earlier_page(self._backend, self._state))
            return replace(sighting, parent=page)
        except CheckError as error:
            return Sighting(error=f"the parent page {trail.parent}: {error}")
        except _UnsureError as unsure:
            return unsure.sighting

    def _among(self, links: list[Link]) -> Sighting:
        trail, watch = self._trail, self._state.watch
        if trail.aim.pin and not trail.locks and self._is_alive(trail.aim.pin):
            return replace(self._at(trail.aim.pin), choice=Choice(trail.aim.pin, "It was pinned."))
        claim = self._state.claim_with(trail)
        mine = standing(claim, self._backend.store.claims(watch.owner), {link.url for link in links})
        before = earlier_links(self._backend, self._state) if mine.known_url == trail.lock else None
        dead: list[Sighting] = []

        def is_alive(url: str) -> bool:
            if not (alive := self._is_alive(url)):
                dead.append(self._at(url))
            return alive

        choice = choose(
            mine.known_url, links, before=before, is_alive=is_alive, exclude=mine.exclude, pattern=trail.aim.pattern
        )
        if choice.url:
            return replace(self._at(choice.url), choice=choice)
        if choice.is_tie:
            advice = "pin the one that is your file"
            return Sighting(error=f"two or more links on the parent page fit equally well; {advice}", choice=choice)
        if dead:  # a link often appears a little before its file, so the first failure is no cause for a crawl
            return Sighting(error=dead[0].error, choice=choice, is_lost=self._state.error_count > 0)
        return Sighting(error=f"the file is gone from its parent page {trail.parent}", choice=choice, is_lost=True)

    def _is_alive(self, url: str) -> bool:
        """The request is the download itself, so the usual check asks for the file once."""
        sighting, trail = self._at(url), self._trail
        # A stale link may lead to a host that is no more, and in the end that may be true of the lock's host too.
        is_near = host_of(url) in {host_of(known) for known in (trail.parent, trail.lock) if known}
        is_hopeless = url == trail.lock and self._state.error_count >= BROKEN_AFTER
        if sighting.error and not sighting.is_lost and is_near and not is_hopeless:
            raise _UnsureError(sighting)
        return sighting.error is None

    def _at(self, url: str) -> Sighting:
        source = self._state.watch.source.leading_to(url, is_file=True)
        result = self._fetched(source)
        return _failed(f"the file at {url}", result) if result.snapshot is None else Sighting(file=source)

    def _fetched(self, source: Source) -> FetchResult:
        backend, errand = self._backend, self._errand
        if source.key not in self.visits:
            if source.key not in self._trail.sources:
                backend.store.follow(source.key, self._state.watch, backend.now())
            manual_since = errand.since if errand.cause == "manual" else None
            self.visits[source.key] = source, visit(backend, self._client, source, manual_since, errand.since)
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
