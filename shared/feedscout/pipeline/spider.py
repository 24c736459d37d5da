"""The spider stage: a file watch's check, one step to a message.

A step is a look by the scout or a slice of a crawl. The scout goes first, calls for a crawl if it must, and has
the last word. Each step ends in one conditional write of the state, so a repeated message only repeats a step.
"""

from contextlib import closing
from dataclasses import replace

from feedscout.errors import CheckError
from feedscout.fetch.fetcher import Fetcher
from feedscout.model.backoff import BROKEN_AFTER
from feedscout.model.file_state import CrawlState, FileState, RunnerUp
from feedscout.model.files import FileFacts
from feedscout.model.messages import SpiderJob
from feedscout.model.news import Enclosure, News
from feedscout.model.source import FetchResult
from feedscout.model.state import Baseline, WatchState
from feedscout.modules import notices
from feedscout.modules.base import Comparison
from feedscout.modules.file import File
from feedscout.modules.recipe import file_module
from feedscout.page.content import Opaque
from feedscout.pipeline import health
from feedscout.pipeline.archive import edition_key
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.commit import start_again, tidied, with_news
from feedscout.pipeline.fetch import second_round, send_spider_job
from feedscout.pipeline.fetch_source import give_up_copy
from feedscout.pipeline.ports import ConflictError
from feedscout.pipeline.publish import publish, publish_collections
from feedscout.pipeline.scout import HeldError, Scout, Sighting, crawl_on
from feedscout.text.strings import one_line

_MOST_SOURCES = 20


def run_spider_job(backend: Backend, job: SpiderJob, *, is_redelivery: bool = False) -> WatchState | None:
    """Safe to repeat. Returns the watch's state afterwards, or None if it is no file watch now."""
    if is_redelivery:
        publish(backend, job.watch)
        publish_collections(backend, job.watch.owner)
    cell = backend.store.state(job.watch)
    state, revision = cell.read()
    if state is None or state.removed or not state.watch.source.is_file:
        return None
    if state.is_past(job.number):
        return tidied(backend, state, None)
    if state.watch.paused and job.cause != "manual":
        return state
    new = _Step(backend, state, job).take()
    if new.retry_at and new.retry_at != state.retry_at and not new.watch.paused:
        backend.scheduler.once(new.watch, new.retry_at)
    try:
        cell.swap(new, revision)
    except ConflictError:
        return start_again(backend, new, job)
    if not new.is_past(job.number):
        send_spider_job(backend, new.watch, job)
    return tidied(backend, new, state)


class _Step:
    def __init__(self, backend: Backend, state: WatchState, job: SpiderJob) -> None:
        options = file_module(state.watch)
        target = replace(options.aim(state.watch.url), login_hash=state.watch.login_hash)
        self._backend, self._state, self._job, self._options = backend, state, job, options
        self._file_state = (
            state.file_state.retargeted(target) if state.file_state else FileState(target=target, parent=target.parent)
        )

    def take(self) -> WatchState:
        backend, file_state = self._backend, self._file_state
        typed = file_state.target.hosts | self._state.watch.typed_hosts if self._state.watch.trusted else frozenset()
        with closing(backend.fetcher(typed, self._job.since, is_manual=self._job.cause == "manual")) as fetcher:
            if file_state.crawls.running:
                return self._crawled(fetcher)
            if file_state.parent is None and self._may_crawl(is_urgent=False):
                return self._calling_for_crawl()
            scout = Scout(backend, fetcher, self._state, file_state, self._job)
            try:
                state = self._sighted(scout, scout.look())
            except HeldError as held:
                state = self._held(held)
            for source, made in scout.visits.values() if self._job.cause != "shared" else ():
                second_round(backend, fetcher, source, made, {self._job.watch}, self._job.since)
        assert state.file_state, "every step leaves one"
        visited = tuple(scout.visits)
        if state.file_state.is_held or state.error_count:  # what a failed check did not reach is still in use
            visited = tuple(dict.fromkeys(visited + file_state.sources))[:_MOST_SOURCES]
        stale = tuple(sorted({*state.stale_sources, *file_state.sources} - set(visited)))
        return replace(state, file_state=replace(state.file_state, sources=visited), stale_sources=stale)

    def _crawled(self, fetcher: Fetcher) -> WatchState:
        file_state, parent = self._file_state, None
        try:
            search = crawl_on(self._backend, fetcher, self._state, file_state, self._options)
            if search.next_url:
                return replace(self._state, file_state=file_state)
            parent, ending = search.progress.parent, search.ending
        except HeldError as held:
            return self._held(held)
        except CheckError as error:
            ending = f"The spider stopped: {error}."
        crawls = file_state.crawls.finished(self._job.number, None if parent else ending, self._backend.now())
        return replace(self._state, file_state=replace(file_state, parent=parent or file_state.parent, crawls=crawls))

    def _sighted(self, scout: Scout, sighting: Sighting) -> WatchState:
        backend, file_state, number = self._backend, self._file_state, self._job.number
        rested = next((made for _, made in scout.visits.values() if made.until), None)
        if rested and rested.until and sighting.error and (self._state.last_error or "").startswith(sighting.error):
            # The same fetch, whose failure has been counted.
            state = replace(self._state, file_state=replace(file_state, note=rested.note, is_held=False))
            return health.set_aside(state, number, rested.until)
        if self._has_lost_the_way(sighting) and self._may_crawl(is_urgent=self._job.cause == "manual"):
            return self._calling_for_crawl()
        choice = sighting.choice
        runners_up = tuple(RunnerUp(each.url, each.reason) for each in choice.runners_up) if choice else ()
        note = rested.note if rested else None
        file_state = replace(
            file_state, reason=choice.reason if choice else None, runners_up=runners_up, note=note, is_held=False
        )
        state, error = replace(self._state, file_state=file_state), sighting.error
        result = FetchResult(number=number, at=backend.now(), retry_after=sighting.retry_after)
        if error is None:
            try:
                return with_news(backend, *locked(backend, state, self._options, scout, sighting, result), result)
            except CheckError as fault:
                error = str(fault)
        if file_state.crawls.ending and (sighting.is_lost or file_state.parent is None):
            error += (
                f". {file_state.crawls.ending} Give the page that links to the file as `parent`, or another `start`"
            )
        return with_news(backend, *health.failed(state, result, one_line(error, 600), result.at), result)

    def _has_lost_the_way(self, sighting: Sighting) -> bool:
        keeps_failing = sighting.choice is None and self._state.error_count + 1 >= BROKEN_AFTER
        return sighting.error is not None and not sighting.retry_after and (sighting.is_lost or keeps_failing)

    def _may_crawl(self, *, is_urgent: bool) -> bool:
        crawls = self._file_state.crawls
        if self._file_state.target.parent or crawls.served >= self._job.number:
            return False
        return is_urgent or crawls.not_before is None or crawls.not_before <= self._backend.now()

    def _calling_for_crawl(self) -> WatchState:
        crawls = replace(self._file_state.crawls, running=self._job.number)
        return replace(self._state, file_state=replace(self._file_state, crawls=crawls))

    def _held(self, held: HeldError) -> WatchState:
        state = replace(self._state, file_state=replace(self._file_state, note=held.note, is_held=True))
        return health.set_aside(state, self._job.number, held.until or self._backend.now(), is_turn=held.is_in_line)


def locked(
    backend: Backend, state: WatchState, options: File, scout: Scout, sighting: Sighting, result: FetchResult
) -> tuple[WatchState, list[News]]:
    """Stores the edition, unseen until the state is written. Raises CheckError if the download is gone."""
    file_state, file = state.file_state, sighting.file
    assert file_state, "a step begins by making one"
    assert file, "the scout found the file"
    copy = scout.visits[file.key][1].source.copy
    if copy is None or copy.file is None:
        give_up_copy(backend, file.key, 0)
    facts, old = copy.file, next(iter(file_state.editions), None)
    comparison = Comparison(
        old=_content(old, "") if old else None, new=_content(facts, file.url), link=file.url, at=result.at
    )
    news, editions = options.compare(comparison).news, file_state.editions
    if news:
        key = edition_key(state.uid, facts)
        if not backend.archive.keep_download(file.key, copy.snapshot, key):
            give_up_copy(backend, file.key, copy.snapshot)
        news = [replace(item, enclosure=Enclosure(key, facts.size, facts.media_type)) for item in news]
        editions = tuple(dict.fromkeys((facts, *editions)))
    healthy, notice = health.succeeded(state, result)
    if not file_state.locks:
        notice.append(notices.now_following(file.url, result.at, file_state.parent, file_state.crawls.ending))
    file_state = replace(file_state.locked_on(file.url), editions=editions[: options.keep])
    file_state = replace(file_state, crawls=CrawlState()) if file_state.parent else file_state
    healthy = replace(healthy, file_state=file_state, page_title=state.page_title or facts.name)
    return _remembering_parent(backend, healthy, file_state, scout, sighting), news + notice


def _content(facts: FileFacts, url: str) -> Opaque:
    return Opaque(facts.sha256, facts.size, facts.media_type, facts.name, url)


def _remembering_parent(
    backend: Backend, state: WatchState, file_state: FileState, scout: Scout, sighting: Sighting
) -> WatchState:
    """The parent page is a file watch's baseline: what stood beside the file then is no successor."""
    if not (file_state.parent and sighting.parent) or (sighting.choice and sighting.choice.is_waiting):
        return state
    source = state.watch.source.leading_to(file_state.parent)
    copy = scout.visits[source.key][1].source.copy
    assert copy, "the parent was read from it"
    baseline = Baseline(source=source.key, snapshot=copy.snapshot, subject=state.watch.source.subject, filters=())
    if baseline == state.baseline:
        return state
    backend.archive.save_baseline(state.uid, baseline, sighting.parent)
    return replace(state, baseline=baseline, previous=state.baseline)
