"""One polite visit to one source: fetch it, or say why not now."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Literal, NoReturn

from feedscout.errors import CheckError, GoneError, LoginError, PlatformError
from feedscout.fetch.fetcher import Download, FetchedPage, Fetcher, StatusError
from feedscout.model.content_hash import content_hash
from feedscout.model.messages import ProcessJob
from feedscout.model.records import to_record
from feedscout.model.source import FetchResult, Recipient, Source, SourceState, StoredCopy, number_at
from feedscout.model.state import WatchState
from feedscout.model.urldata import URLData, digest
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import ConflictError
from feedscout.pipeline.rate_limits import WAITERS_GO_FIRST, note_waiter, record_rate_limit
from feedscout.text.strings import moment, one_line

log = logging.getLogger(__name__)

_NEARLY_RESTED = timedelta(seconds=5)
"""A trigger this early waits. Otherwise jitter would cost a watch that runs at the minimum period every other check."""
_POLL_SECONDS = 0.25
_POLLS = 40
DOWNLOAD_SECONDS = 600
"""With the scout's other requests, this fits the spider function's time."""
LONGEST_UNSTORED = timedelta(days=1)
"""A page whose bytes differ is stored and parsed at least this often, so even a wrong gist could only delay news."""


@dataclass(frozen=True)
class SourceFetch:
    outcome: Literal["fetched", "reused", "postponed"]
    source: SourceState
    note: str | None = None
    until: datetime | None = None
    """When the source may be fetched again, if it was not fetched now."""
    is_next_in_line: bool = False
    """It waits for a hold on its host that is not its own doing."""


def fetch_source(
    backend: Backend,
    fetcher: Fetcher,
    source: Source,
    manual_since: datetime | None,
    fresh_since: datetime | None = None,
    due: Sequence[WatchState] = (),
) -> SourceFetch:
    """`manual_since` is when a user asked for this check, if one did. A fetch begun after `fresh_since` will do.

    `due` are the page watches that the caller will hand the fetch to. If it dies first, the next visit does.
    """
    cell, period = backend.store.source(source.key), backend.settings.period_for(source.url)
    for _ in range(_POLLS):
        stored, revision = cell.read()
        state, now = stored or SourceState(), backend.now()
        if fresh_since and state.claimed_at and fresh_since <= state.claimed_at <= now and not state.unfinished:
            return SourceFetch("reused", state)
        rested = state.min_period_end(period, now)
        if rested and state.unfinished:
            backend.sleep(_POLL_SECONDS)
        elif rested and not manual_since and rested - now <= _NEARLY_RESTED:
            backend.sleep((rested - now).total_seconds())
        elif refusal := _reason_to_wait(backend, source, state, rested, manual_since):
            return refusal if _will_do(refusal, due) else replace(refusal, outcome="postponed")
        else:
            pay_debts(backend, source, state, due)
            delay = backend.settings.delay_for(source.url)
            claimed = state.claim(now + delay)
            try:
                revision = cell.swap(claimed, revision)
            except ConflictError:
                continue
            backend.sleep(delay.total_seconds())
            return SourceFetch("fetched", _fetch(backend, fetcher, source, claimed, revision, due))
    return SourceFetch("postponed", state, "another check of this page has not finished", rested or now)


def _reason_to_wait(
    backend: Backend, source: Source, state: SourceState, rested: datetime | None, manual_since: datetime | None
) -> SourceFetch | None:
    latest, now = state.latest, backend.now()
    reused = None
    if rested and latest:
        note = f"used the fetch of {moment(latest.at)}; the minimum period allows the next at {moment(rested)}"
        reused = SourceFetch("reused", state, note, rested)
        if latest.error is None:
            return reused
    if latest and latest.retry_after and now < latest.retry_after:
        return _asked_to_wait(state, latest.retry_after)
    hold, is_failing = backend.store.rate_limit(source.host).get(), bool(latest and latest.error)
    if hold and now < hold.until and (hold.asked or manual_since is None or hold.since >= manual_since):
        if not is_failing and not hold.has_waiters:
            note_waiter(backend, source.host)
        note = f"the host answered 429, so it rests until {moment(hold.until)}"
        fetched = _asked_to_wait(state, hold.until) if hold.asked else SourceFetch("postponed", state, note, hold.until)
        return replace(fetched, is_next_in_line=not is_failing)
    # Otherwise a page that always answers 429 could renew the hold each time, and starve the rest of its host.
    if hold and hold.has_waiters and is_failing and manual_since is None and now < hold.until + WAITERS_GO_FIRST:
        return SourceFetch(
            "postponed", state, "the host's other pages go first after a 429", hold.until + WAITERS_GO_FIRST
        )
    return reused


def _will_do(fetched: SourceFetch, due: Sequence[WatchState]) -> bool:
    """The stored page's scripts may be out of date, and a watch that reads them would later tell that as a change."""
    is_behind = fetched.source.copy is not None and fetched.source.copy.skipped_digest is not None
    return not is_behind or all(state.watch.reads_only_text for state in due)


def _asked_to_wait(state: SourceState, until: datetime) -> SourceFetch:
    return SourceFetch("postponed", state, f"the site asked us to wait until {moment(until)} (Retry-After)", until)


def _fetch(
    backend: Backend, fetcher: Fetcher, source: Source, claimed: SourceState, revision: str, due: Sequence[WatchState]
) -> SourceState:
    if source.is_file:
        result, copy = _request_file(backend, fetcher, source, claimed)
    else:
        result, copy = _request(backend, fetcher, source, claimed, due)

    def recorded(state: SourceState | None) -> SourceState | None:
        if state is None:
            return None
        pay_debts(backend, source, state, due)
        new = state.record(result, copy)
        return state if new is state else with_debts(backend, source, new, due)

    cell, finished = backend.store.source(source.key), with_debts(backend, source, claimed.record(result, copy), due)
    try:
        cell.swap(finished, revision)
    except ConflictError:
        finished = cell.update(recorded) or finished
    if result.snapshot == result.number and finished.copy:
        if source.is_file:
            backend.archive.prune_downloads(source.key, finished.copy.snapshot)
        else:
            waiting_since = min(result.at, backend.oldest_job() or result.at)
            backend.archive.prune_snapshots(source.key, finished.copy.snapshot, waiting_since, finished.abandoned)
    return finished


def _request(
    backend: Backend, fetcher: Fetcher, source: Source, state: SourceState, due: Sequence[WatchState]
) -> tuple[FetchResult, StoredCopy | None]:
    number, copy = state.claimed, state.copy
    try:
        reply = fetcher.fetch(source, copy.validators if copy else None)
    except PlatformError:
        raise
    except Exception as error:
        return _failure(backend, source, number, error), None
    copy = copy_after(backend, source, number, copy, reply, due)
    at = reply.page.fetched_at if reply.page else backend.now()
    return FetchResult(number=number, at=at, snapshot=copy.snapshot), copy


def _request_file(
    backend: Backend, fetcher: Fetcher, source: Source, state: SourceState
) -> tuple[FetchResult, StoredCopy | None]:
    try:
        copy = download(backend, fetcher, source, state.claimed, state.copy)
    except CheckError as error:
        return _failure(backend, source, state.claimed, error), None
    return FetchResult(number=state.claimed, at=backend.now(), snapshot=copy.snapshot), copy


def _failure(backend: Backend, source: Source, number: int, error: Exception) -> FetchResult:
    """Whatever a site's reply sets off is the site's failure, and must not hold up the queue."""
    now, retry_after, message = backend.now(), None, str(error)
    if not isinstance(error, CheckError):
        log.error("unexpected error while fetching from %s", source.host, exc_info=error)
        message = f"feedscout could not read the reply ({type(error).__name__})"
    if isinstance(error, StatusError):
        retry_after = error.retry_after
        if error.is_rate_limit:
            record_rate_limit(backend, {source.host, error.host}, error)
    is_gone = isinstance(error, GoneError) or (isinstance(error, StatusError) and error.is_gone)
    held_until = error.held_until if isinstance(error, LoginError) else None
    return FetchResult(
        number=number,
        at=now,
        error=one_line(message, 300),
        retry_after=retry_after,
        held_until=held_until,
        is_gone=is_gone,
    )


class _UnchangedError(Exception):
    """Abandons the upload. A file that fits one part of it has then cost no write at all."""


def download(backend: Backend, fetcher: Fetcher, source: Source, number: int, copy: StoredCopy | None) -> StoredCopy:
    """Raises CheckError if the site is at fault, and then has stored nothing."""
    with fetcher.open_file(source, copy.validators if copy else None, DOWNLOAD_SECONDS) as stream:
        if stream is None:
            assert copy, "a site can say 'not modified' only of a copy that we hold"
            return copy
        file, validators = Download(stream, source.url), stream.validators

        def chunks() -> Iterator[bytes]:
            yield from file.chunks(backend.settings.max_file_mb)
            if copy and copy.digest == file.facts.sha256:
                raise _UnchangedError

        with suppress(_UnchangedError):
            backend.archive.save_download(source.key, number, chunks())
            return StoredCopy(snapshot=number, digest=file.facts.sha256, validators=validators, file=file.facts)
    assert copy, "only a copy that we hold can be unchanged"
    return replace(copy, validators=validators)


def copy_after(
    backend: Backend,
    source: Source,
    number: int,
    copy: StoredCopy | None,
    reply: FetchedPage,
    due: Sequence[WatchState],
) -> StoredCopy:
    page = reply.page
    if page is None or (found := digest(page)) == (copy and copy.digest):
        assert copy, "a site can say 'not modified' only of a copy that we hold"
        return replace(copy, validators=reply.validators, skipped_digest=None)
    # With no watch at hand it is a file's parent page, whose scout may not be known as a follower yet.
    essence = content_hash(page) if due and all(state.watch.reads_only_text is not False for state in due) else None
    if (
        copy
        and essence
        and essence == copy.content_hash
        and found != copy.skipped_digest  # the same bytes twice are worth storing, for their validators
        and copy.snapshot > number_at(page.fetched_at - LONGEST_UNSTORED)
        and backend.store.is_read_only_as_text(source.key)
    ):
        return replace(copy, skipped_digest=found)
    backend.archive.save_snapshot(source.key, number, page)
    return StoredCopy(snapshot=number, digest=found, validators=reply.validators, content_hash=essence)


def snapshot_of(backend: Backend, source: str, number: int) -> URLData:
    return backend.archive.snapshot(source, number) or forget_missing_copy(backend, source, number)


def forget_missing_copy(backend: Backend, source: str, number: int) -> NoReturn:
    """Otherwise 304s would point at the missing copy until the source next changed."""
    backend.store.source(source).update(
        lambda state: replace(state, copy=None) if state and state.copy and state.copy.snapshot == number else None
    )
    raise CheckError("the stored copy is gone; the next check fetches it again")


def send_process_job(backend: Backend, job: ProcessJob) -> None:
    backend.jobs.send(str(job.watch), to_record(job))


def with_debts(backend: Backend, source: Source, recorded: SourceState, due: Sequence[WatchState]) -> SourceState:
    """`recorded` holds a fetch that is about to be written."""
    latest, states = recorded.latest, {state.watch.ref: state for state in due}
    if latest is None or latest.error or source.is_file:
        return recorded.with_pending(())
    if latest.number == recorded.same_since:
        eager = _states(backend, backend.store.followers(source.key, always_refresh=True), due)
        states |= {state.watch.ref: state for state in eager if not state.watch.paused}
    behind = (state for state in states.values() if _is_behind(state, source, recorded))
    return recorded.with_pending(Recipient(state.watch.owner, state.watch.id, state.uid) for state in behind)


def pay_debts(backend: Backend, source: Source, stored: SourceState, due: Sequence[WatchState]) -> None:
    """Before `stored.latest` is replaced. A job that is still in the queue is sent twice, which does no harm."""
    pending = {WatchRef(each.owner, each.id): each.uid for each in stored.pending}
    for state in _states(backend, pending, due):
        if state.uid == pending[state.watch.ref] and _is_behind(state, source, stored):
            send_process_job(
                backend, ProcessJob(watch=state.watch.ref, source=source.key, result=stored.latest, is_resent=True)
            )


def _is_behind(state: WatchState, source: Source, stored: SourceState) -> bool:
    return state.watch.source.key == source.key and not state.has_handled(stored.same_since)


def _states(backend: Backend, watches: Collection[WatchRef], due: Sequence[WatchState]) -> list[WatchState]:
    """Reads only those that are not at hand."""
    states = {state.watch.ref: state for state in due}
    if others := {*watches} - states.keys():
        states |= backend.store.states(others)
    return [states[watch] for watch in watches if watch in states]
