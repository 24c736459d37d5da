"""The process stage: from a fetch to news, a new baseline and published feeds.

The queue runs one job of a watch at a time. Entries and the baseline's copy are stored first,
unseen; one conditional write of the state then makes them real.
"""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import Any

from feedscout.errors import CheckError, PlatformError
from feedscout.fetch.fetcher import Fetcher
from feedscout.fetch.linked_pages import LinkedPages
from feedscout.model.messages import ProcessJob
from feedscout.model.news import Ignored, News
from feedscout.model.records import fingerprint
from feedscout.model.resources import Resource
from feedscout.model.source import FetchResult
from feedscout.model.state import KEPT_IGNORED, KEPT_VERSIONS, Baseline, Healed, PageVersion, WatchState
from feedscout.model.urldata import URLData
from feedscout.model.watch import UserURL
from feedscout.modules import notices
from feedscout.modules.review import Fetch, Past, Review, review
from feedscout.page.pictures import INLINE
from feedscout.pictures.changes import Gallery, shown_in
from feedscout.pictures.check import Viewer
from feedscout.pipeline import health
from feedscout.pipeline.archive import pictures_folder
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.cleanup import delete_history, drop_unused_source, prune_baselines
from feedscout.pipeline.commit import with_news
from feedscout.pipeline.fetch_source import snapshot_of
from feedscout.pipeline.image_cache import ImageCache
from feedscout.pipeline.publish import publish, publish_collections
from feedscout.pipeline.rate_limits import respecting_rate_limits
from feedscout.text.strings import one_line

log = logging.getLogger(__name__)


def process(backend: Backend, job: ProcessJob, *, is_redelivery: bool = False) -> WatchState | None:
    """Safe to repeat. Returns the watch's state afterwards, or None if the watch is gone."""
    if is_redelivery:
        publish_collections(backend, job.watch.owner)
    seen: list[WatchState] = []

    def advance(state: WatchState | None) -> WatchState | None:
        if state is None or state.removed:
            return None
        seen.append(state)
        return _advanced(backend, state, job)

    state = backend.store.state(job.watch).update(advance)
    state = None if state is None or state.removed else state
    for uid in {earlier.uid for earlier in seen} - {state and state.uid}:
        delete_history(backend, uid)  # the watch was removed while we stored things for it
    if state is None or job.source not in state.sources:
        drop_unused_source(backend, job.source)  # the fetch may have stored things after the watch had left
    if state:
        _follow_up(backend, replace(job, is_spare=False) if is_redelivery else job, state, seen[-1])
    return state


def _follow_up(backend: Backend, job: ProcessJob, state: WatchState, old: WatchState) -> None:
    if job.result is None:
        if state.retry_at and state.retry_at <= backend.now() and not state.watch.paused:
            backend.scheduler.once(state.watch, state.retry_at)  # the first may have fired before the commit
        return
    # A job that changed nothing may be the second delivery of one that died while it published.
    is_repeat = state == old and not job.is_spare
    if is_repeat or state.published < state.feed_version:
        publish(backend, job.watch)
    if is_repeat or state.baseline != old.baseline:
        prune_baselines(backend, state)
        if state.resources or old.resources:
            prune_copies(backend, state)


def _advanced(backend: Backend, state: WatchState, job: ProcessJob) -> WatchState:
    if job.source != state.watch.source.key:
        return state
    if job.postponed_until:
        new = health.postponed(state, job.postponed_until, is_turn=job.is_turn)
    elif job.result is None or state.is_past(job.result.number):
        return state
    else:
        try:
            new, news = _checked(backend, state, job, job.result)
        except CheckError as error:
            new, news = health.failed(state, job.result, one_line(str(error), 300), backend.now())
        new = with_news(backend, new, news, job.result)
    if new.retry_at and new.retry_at != state.retry_at and not new.watch.paused:
        # Before the commit: a one-off that nobody owes is ignored, but one that was never made is a lost check.
        backend.scheduler.once(new.watch, new.retry_at)
    return new


def _checked(
    backend: Backend, state: WatchState, job: ProcessJob, result: FetchResult
) -> tuple[WatchState, list[News]]:
    if result.snapshot is None:
        raise CheckError(result.error)
    watch, past = state.watch, _past(backend, state)
    # The snapshot is older than the fetch if the page went back to it, or answered 304.
    page = replace(snapshot_of(backend, watch.source.key, result.snapshot), fetched_at=result.at)
    with closing(backend.fetcher(watch.typed_hosts, backend.now())) as fetcher:
        image_cache = ImageCache(backend, fetcher, watch.source, result.number)
        fetch, viewer = linked_pages(backend, fetcher, watch), viewer_for(state, job, image_cache)
        reviewed = _reviewed(watch, page, past, fetch, viewer)
    verdict, page, memory = reviewed.verdict, reviewed.past.page, reviewed.past.memory
    if reviewed.resources:
        keep_copies(backend, state, memory, image_cache)
    baseline = Baseline(
        source=watch.source.key,
        snapshot=result.snapshot,
        subject=watch.source.subject,
        filters=reviewed.past.filters,
        memory=fingerprint(memory) if memory else None,
    )
    old, previous = state.baseline, state.previous
    if past is None or old is None or (old.source, old.snapshot) != (baseline.source, baseline.snapshot):
        backend.archive.save_baseline(state.uid, baseline, page)
        previous = old
    elif page.resources != past.page.resources:
        backend.archive.save_baseline(state.uid, baseline, page)
    if memory and (past is None or past.memory != memory):
        backend.archive.save_memory(state.uid, baseline, memory)
    healthy, news = health.succeeded(state, result)
    if reviewed.is_first:
        news.insert(0, notices.now_watching(watch.url, result.at, verdict.found))
    if (reviewed.is_first or verdict.news) and all(each.snapshot != result.snapshot for each in state.versions):
        versions = (PageVersion(baseline.source, result.snapshot, result.at), *state.versions)
        healthy = replace(healthy, versions=versions[:KEPT_VERSIONS])
    if verdict.ignored:
        healthy = replace(healthy, ignored=_abridged(verdict.ignored), ignored_at=result.at)
    # The feed keeps its first name, since page titles carry counters and headlines.
    title = reviewed.title if past is None else state.page_title
    healthy = replace(
        healthy,
        baseline=baseline,
        previous=previous,
        page_title=title,
        chosen=verdict.chosen or (state.chosen if past and state.has_handled(0) else None),
        healed=tuple(Healed(one_line(h.selector, 300), one_line(h.original, 300), h.step) for h in reviewed.healed),
        resources=reviewed.resources,
    )
    return healthy, verdict.news + reviewed.notices + news


def _past(backend: Backend, state: WatchState) -> Past | None:
    baseline = state.baseline
    if baseline and state.has_baseline and (page := backend.archive.baseline(state.uid, baseline)):
        return Past(page, baseline.filters, backend.archive.memory(state.uid, baseline))
    return None


def _reviewed(watch: UserURL, page: URLData, past: Past | None, fetch: Fetch, viewer: Viewer) -> Review:
    try:
        return review(watch, page, past, fetch, viewer)
    except (CheckError, PlatformError):
        raise
    except Exception as error:
        # The same page would fail the same way on every delivery. In the feed, the user at least hears of it.
        log.exception("unexpected error while reading the page of %s", watch.ref)
        raise CheckError(f"feedscout could not read this page ({type(error).__name__})") from error


def _abridged(ignored: tuple[Ignored, ...]) -> tuple[Ignored, ...]:
    """Every check reads the state, so it stays small."""
    return tuple(Ignored(one_line(each.text, 120), one_line(each.reason, 80)) for each in ignored[:KEPT_IGNORED])


def viewer_for(state: WatchState, job: ProcessJob, image_cache: ImageCache) -> Viewer:
    """What the fetch saw counts, though the file may have changed again while the job waited."""

    def look(urls: Sequence[str]) -> list[Resource]:
        seen = {each.url: each for each in job.resources}
        seen |= {each.url: each for each in image_cache.look([url for url in urls if url not in seen])}
        return [seen[url] for url in urls]

    return Viewer(look, pictures_folder(state.uid))


def keep_copies(backend: Backend, state: WatchState, memory: Mapping[str, Any], image_cache: ImageCache) -> None:
    """At first sight, since the site will not have the old picture when it is wanted for "before"."""
    folder, gallery = pictures_folder(state.uid), Gallery.load(memory) or Gallery()
    kept = set(backend.bucket.keys(folder))
    for picture in {each.copy: each for each in gallery.pictures if not each.url.startswith(INLINE)}.values():
        key = folder + picture.copy
        if key not in kept and not backend.archive.keep_resource(state.watch.source.key, picture.sha256, key):
            image_cache.forget(picture.sha256)


def prune_copies(backend: Backend, state: WatchState) -> None:
    memory = backend.archive.memory(state.uid, state.baseline) if state.baseline else {}
    present = (picture.copy for picture in (Gallery.load(memory) or Gallery()).pictures)
    backend.archive.prune_pictures(state.uid, keep=(*present, *shown_in(memory)))


def linked_pages(backend: Backend, fetcher: Fetcher, watch: UserURL) -> Callable[[str], URLData]:
    pages = LinkedPages(fetcher, backend.settings, watch.source, backend.now, backend.sleep)

    def fetch(url: str) -> URLData:
        with respecting_rate_limits(backend, url):
            return pages(url)

    return fetch
