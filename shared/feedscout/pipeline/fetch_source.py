"""Fetches one source and records the result, unless the minimum period or a rate limit says to wait.

A worker first claims the fetch by a conditional write, so that two never fetch one source at the same time.
"""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal, NoReturn

from feedscout.errors import CheckError, LoginError, NoBrowserError, PlatformError
from feedscout.fetch.fetcher import Download, FetchedPage, Fetcher, StatusError, means_gone
from feedscout.model.content_hash import content_hash
from feedscout.model.messages import ProcessJob
from feedscout.model.records import to_record
from feedscout.model.source import FetchResult, Recipient, Source, SourceState, StoredCopy, number_at
from feedscout.model.state import WatchState
from feedscout.model.urldata import URLData, digest, without_screenshot
from feedscout.model.watch import WatchRef
from feedscout.pipeline.archive import download_key
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import ConflictError
from feedscout.pipeline.rate_limits import WAITERS_GO_FIRST, record_rate_limit
from feedscout.text.strings import moment, one_line

log = logging.getLogger(__name__)

_SHORT_WAIT = timedelta(seconds=5)
"""A trigger this early waits. Otherwise jitter would cost a watch that runs at the minimum period every other check."""
_POLL_SECONDS = 0.25
_POLLS = 40
_MOST_PENDING = 200
DOWNLOAD_SECONDS = 600
"""With the scout's other requests, this fits the spider function's time."""
LONGEST_UNSTORED = timedelta(days=1)
"""A page whose bytes differ is stored and parsed at least this often, so even a wrong hash could only delay news."""


@dataclass(frozen=True)
class SourceFetch:
    """How an attempt to fetch a source ended."""

    outcome: Literal["fetched", "reused", "postponed"]
    source: SourceState
    note: str | None = None
    until: datetime | None = None
    """When the source may be fetched again, if it was not fetched now."""
    is_next_in_line: bool = False
    """It waits for a rate limit that another source of its host caused."""


def fetch_source(
    backend: Backend,
    fetcher: Fetcher,
    source: Source,
    manual_since: datetime | None,
    fresh_since: datetime | None = None,
    due: Sequence[WatchState] = (),
    *,
    failed_checks: int = 0,
) -> SourceFetch:
    """Fetches the source, reuses its latest fetch, or says until when it must wait.

    `manual_since` is when a user asked for this check, if one did. A fetch begun after `fresh_since` is reused. `due`
    are the page watches that the caller will send the result to. If it dies first, the next fetch does that.
    `failed_checks` are those of the caller's watch in a row, where there is none `due`.
    """
    cell, period = backend.store.source(source.key), backend.settings.period_for(source.url)
    for _ in range(_POLLS):
        stored, revision = cell.read()
        state, now = stored or SourceState(), backend.now()
        if fresh_since and state.claimed_at and fresh_since <= state.claimed_at <= now and not state.unfinished:
            return SourceFetch("reused", state)
        period_end = state.min_period_end(period, now)
        if period_end and state.unfinished:
            backend.sleep(_POLL_SECONDS)
        elif period_end and not manual_since and period_end - now <= _SHORT_WAIT:
            backend.sleep((period_end - now).total_seconds())
        elif instead := _reason_to_wait(backend, source, state, period_end, manual_since):
            return instead if _may_reuse(backend, instead, due) else replace(instead, outcome="postponed")
        else:
            request = _Request(backend, fetcher, source, due, max([failed_checks, *(s.error_count for s in due)]))
            request.resend_pending_jobs(state)
            delay = backend.settings.delay_for(source.url)
            claimed = state.claim(now + delay)
            try:
                revision = cell.swap(claimed, revision)
            except ConflictError:
                continue
            if delay:
                backend.sleep(delay.total_seconds())
            return SourceFetch("fetched", request.run(claimed, revision))
    return SourceFetch("postponed", state, "another check of this page has not finished", period_end or now)


def _reason_to_wait(
    backend: Backend, source: Source, state: SourceState, period_end: datetime | None, manual_since: datetime | None
) -> SourceFetch | None:
    latest, now = state.latest, backend.now()
    reused = None
    if period_end and latest:
        note = f"used the fetch of {moment(latest.at)}; the minimum period allows the next at {moment(period_end)}"
        reused = SourceFetch("reused", state, note, period_end)
        if latest.error is None:
            return reused
    if latest and latest.retry_after and now < latest.retry_after:
        return _asked_to_wait(state, latest.retry_after)
    limit, is_failing = backend.store.rate_limit(source.host).get(), bool(latest and latest.error)
    if limit and now < limit.until and (limit.asked or manual_since is None or limit.since >= manual_since):
        if not is_failing and not limit.has_waiters:
            backend.store.rate_limit(source.host).update(lambda old: old and replace(old, has_waiters=True))
        note = f"the host answered 429, so it rests until {moment(limit.until)}"
        wait = _asked_to_wait(state, limit.until) if limit.asked else SourceFetch("postponed", state, note, limit.until)
        return replace(wait, is_next_in_line=not is_failing)
    # Otherwise a page that always answers 429 could renew the limit each time, and starve the rest of its host.
    if limit and limit.has_waiters and is_failing and manual_since is None and now < limit.until + WAITERS_GO_FIRST:
        until = limit.until + WAITERS_GO_FIRST
        return SourceFetch("postponed", state, "the host's other pages go first after a 429", until)
    return reused


def _may_reuse(backend: Backend, fetched: SourceFetch, due: Sequence[WatchState]) -> bool:
    """Whether the stored page will do. Its scripts may be old, and a watch that reads them would later see a change."""
    if fetched.source.copy is None or fetched.source.copy.skipped_digest is None:
        return True
    return all(
        backend.store.is_read_only_as_text(watch.source.key) if watch.reads_only_text is None else watch.reads_only_text
        for watch in (state.watch for state in due)
    )


def _asked_to_wait(state: SourceState, until: datetime) -> SourceFetch:
    return SourceFetch("postponed", state, f"the site asked us to wait until {moment(until)} (Retry-After)", until)


class _UnchangedError(Exception):
    """Abandons the upload of a file that is unchanged. One that fits a single part has then cost no write at all."""


@dataclass(frozen=True)
class _Request:
    """Makes the request of a claimed fetch, stores the reply if it is new, and records the result."""

    backend: Backend
    fetcher: Fetcher
    source: Source
    due: Sequence[WatchState]
    failed_checks: int

    def run(self, claimed: SourceState, revision: str) -> SourceState:
        backend, key = self.backend, self.source.key
        result, copy = self._fetch_file(claimed) if self.source.is_file else self._fetch_page(claimed)

        def recorded(state: SourceState | None) -> SourceState | None:
            if state is None:
                return None
            self.resend_pending_jobs(state)
            new = state.record(result, copy)
            return state if new is state else self._with_pending_jobs(new)

        cell, finished = backend.store.source(key), self._with_pending_jobs(claimed.record(result, copy))
        try:
            cell.swap(finished, revision)
        except ConflictError:
            finished = cell.update(recorded) or finished
        if result.snapshot == result.number and finished.copy:
            if self.source.is_file:
                backend.archive.prune_downloads(key, finished.copy.snapshot)
            else:
                waiting_since = min(result.at, backend.oldest_job() or result.at)
                backend.archive.prune_snapshots(key, finished.copy.snapshot, waiting_since, finished.abandoned)
        return finished

    def _fetch_page(self, state: SourceState) -> tuple[FetchResult, StoredCopy | None]:
        known = state.copy.validators if state.copy else None
        if known and known.last_render and self.failed_checks:
            known = replace(known, last_render=known.last_render.after(self.failed_checks))
        try:
            reply = self.fetcher.fetch(self.source, known)
        except PlatformError:
            raise
        except Exception as error:
            return self._failure(state.claimed, error), None
        copy = self._store_page(state.claimed, state.copy, reply)
        at = reply.page.fetched_at if reply.page else self.backend.now()
        return FetchResult(number=state.claimed, at=at, snapshot=copy.snapshot), copy

    def _store_page(self, number: int, copy: StoredCopy | None, reply: FetchedPage) -> StoredCopy:
        """Stores the page, unless it is the same as `copy` or differs only in its tokens."""
        page = reply.page
        if page is None or (found := self._digest(page)) == (copy and copy.digest):
            assert copy, "a site can say 'not modified' only of a copy that we hold"
            return replace(copy, validators=reply.validators, skipped_digest=None)
        # With no watch at hand it is a file's parent page, whose scout may not be known as a follower yet.
        is_read_as_text = self.due and all(state.watch.reads_only_text is not False for state in self.due)
        # A rendered page is stored regardless, with the data requests that may spare the next check a render.
        text_hash = content_hash(page) if is_read_as_text and not self.source.render else None
        if (
            copy
            and text_hash
            and text_hash == copy.content_hash
            and found != copy.skipped_digest  # the same bytes twice are worth storing, for their validators
            and copy.snapshot > number_at(page.fetched_at - LONGEST_UNSTORED)
            and self.backend.store.is_read_only_as_text(self.source.key)
        ):
            return replace(copy, skipped_digest=found)
        self.backend.archive.save_snapshot(self.source.key, number, page)
        return StoredCopy(snapshot=number, digest=found, validators=reply.validators, content_hash=text_hash)

    def _digest(self, page: URLData) -> str:
        """Where text decides, pixels that moved are no reason to store megabytes and compare the page again."""
        render = self.source.render
        return digest(page if render and render.compares_pixels else without_screenshot(page))

    def _fetch_file(self, state: SourceState) -> tuple[FetchResult, StoredCopy | None]:
        try:
            copy = self._download(state.claimed, state.copy)
        except CheckError as error:
            return self._failure(state.claimed, error), None
        return FetchResult(number=state.claimed, at=self.backend.now(), snapshot=copy.snapshot), copy

    def _download(self, number: int, copy: StoredCopy | None) -> StoredCopy:
        """Streams the file into the bucket. Raises CheckError if the site is at fault, and then has stored nothing."""
        with self.fetcher.open_file(self.source, copy.validators if copy else None, DOWNLOAD_SECONDS) as stream:
            if stream is None:
                assert copy, "a site can say 'not modified' only of a copy that we hold"
                return copy
            file, validators = Download(stream, self.source.url), stream.validators

            def chunks() -> Iterator[bytes]:
                yield from file.chunks(self.backend.settings.max_file_mb)
                if copy and copy.digest == file.facts.sha256:
                    raise _UnchangedError

            with suppress(_UnchangedError):
                self.backend.bucket.upload(download_key(self.source.key, number), chunks())
                return StoredCopy(snapshot=number, digest=file.facts.sha256, validators=validators, file=file.facts)
        assert copy, "only a copy that we hold can be unchanged"
        return replace(copy, validators=validators)

    def _failure(self, number: int, error: Exception) -> FetchResult:
        """Makes a result of any error that a site's reply set off, so that it cannot hold up the queue."""
        now, retry_after, message = self.backend.now(), None, str(error)
        if not isinstance(error, CheckError):
            log.error("unexpected error while fetching from %s", self.source.host, exc_info=error)
            message = f"feedscout could not read the reply ({type(error).__name__})"
        if isinstance(error, StatusError):
            retry_after = error.retry_after
            if error.is_rate_limit:
                record_rate_limit(self.backend, {self.source.host, error.host}, error)
        return FetchResult(
            number=number,
            at=now,
            error=one_line(message, 300),
            retry_after=retry_after,
            held_until=error.held_until if isinstance(error, LoginError) else None,
            is_gone=means_gone(error),
            lacks_browser=isinstance(error, NoBrowserError),
        )

    def _with_pending_jobs(self, recorded: SourceState) -> SourceState:
        """Lists, in a result that is about to be written, the watches that it must be sent to.

        If the worker dies before it has queued their jobs, the next fetch would take this one's place, and a page that
        changed and changed back would go untold. The next fetch clears the list, so it costs no write of its own.
        """
        latest, states = recorded.latest, {state.watch.ref: state for state in self.due}
        if latest is None or latest.error or self.source.is_file:
            return replace(recorded, pending=())
        if latest.number == recorded.same_since:
            others = self._states(self.backend.store.followers(self.source.key, always_refresh=True))
            states |= {state.watch.ref: state for state in others if not state.watch.paused}
        behind = (state for state in states.values() if self._is_behind(state, recorded))
        pending = tuple(Recipient(state.watch.owner, state.watch.id, state.uid) for state in behind)
        return replace(recorded, pending=pending[:_MOST_PENDING])

    def resend_pending_jobs(self, stored: SourceState) -> None:
        """Queues the jobs of `stored.latest` before it is replaced. One that is thus sent twice does no harm."""
        pending = {WatchRef(each.owner, each.id): each.uid for each in stored.pending}
        for state in self._states(pending):
            if state.uid == pending[state.watch.ref] and self._is_behind(state, stored):
                job = ProcessJob(watch=state.watch.ref, source=self.source.key, result=stored.latest, is_resent=True)
                send_process_job(self.backend, job)

    def _is_behind(self, state: WatchState, stored: SourceState) -> bool:
        return state.watch.source.key == self.source.key and not state.has_handled(stored.same_since)

    def _states(self, watches: Collection[WatchRef]) -> list[WatchState]:
        """Gives these watches' states, and reads only those that are not at hand."""
        states = {state.watch.ref: state for state in self.due}
        if others := {*watches} - states.keys():
            states |= self.backend.store.states(others)
        return [states[watch] for watch in watches if watch in states]


def snapshot_of(backend: Backend, source: str, number: int) -> URLData:
    """Reads a stored page. Raises CheckError if it has been pruned."""
    return backend.archive.snapshot(source, number) or forget_missing_copy(backend, source, number)


def forget_missing_copy(backend: Backend, source: str, number: int) -> NoReturn:
    """Drops a source's record of a copy that is gone, and raises CheckError.

    304s would otherwise keep pointing at it.
    """
    backend.store.source(source).update(
        lambda state: replace(state, copy=None) if state and state.copy and state.copy.snapshot == number else None
    )
    raise CheckError("the stored copy is gone; the next check fetches it again")


def send_process_job(backend: Backend, job: ProcessJob) -> None:
    backend.jobs.send(str(job.watch), to_record(job))
