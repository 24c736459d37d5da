"""The process stage: from a fetch to news, a new baseline and published feeds.

The queue runs one job of a watch at a time. Entries and the baseline's copy are stored first,
unseen; one conditional write of the state then makes them real.
"""

import logging
from contextlib import suppress
from dataclasses import replace

from feedscout.filters.content import Content
from feedscout.model.errors import CheckError
from feedscout.model.messages import Job
from feedscout.model.news import STATUS, Entry, News, entry_key, stable_id
from feedscout.model.source import FetchResult
from feedscout.model.state import KEPT_ENTRIES, Baseline, WatchState
from feedscout.model.text import one_line
from feedscout.model.urldata import URLData
from feedscout.modules import notices
from feedscout.modules.base import Comparison
from feedscout.modules.recipe import Recipe, View
from feedscout.pipeline import health
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.publish import publish
from feedscout.pipeline.removal import delete_history

log = logging.getLogger(__name__)


def process(backend: Backend, job: Job) -> WatchState | None:
    """Safe to repeat. Returns the watch's state afterwards, or None if the watch is gone."""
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
    if state is None or job.result is None:
        return state
    # A job that changed nothing may be the second delivery of one that died while it published.
    is_repeat = state == seen[-1]
    if is_repeat or state.published < state.edition:
        publish(backend, job.watch)
    if is_repeat or state.previous != seen[-1].previous:
        backend.archive.prune_baselines(state.uid, keep=(state.baseline, state.previous))
    return state


def _advanced(backend: Backend, state: WatchState, job: Job) -> WatchState:
    if job.source != state.watch.source.key:
        return state
    if job.postponed_until:
        new = health.postponed(state, job.postponed_until)
    elif job.result is None or state.is_past(job.result.number):
        return state
    else:
        try:
            new, news = _checked(backend, state, job.result)
        except CheckError as error:
            new, news = health.failed(state, job.result, one_line(str(error), 300), backend.now())
        new = _with_news(backend, new, news, job.result)
    if new.retry_at and new.retry_at != state.retry_at and not new.watch.paused:
        # Before the commit: a one-off that nobody owes is ignored, but one that was never made is a lost check.
        backend.scheduler.once(new.watch, new.retry_at)
    return new


def _checked(backend: Backend, state: WatchState, result: FetchResult) -> tuple[WatchState, list[News]]:
    if result.snapshot is None:
        raise CheckError(result.error)
    watch = state.watch
    page = _snapshot(backend, watch.source.key, result.snapshot)
    old_page = backend.archive.baseline(state.uid, state.baseline) if state.baseline and state.has_baseline else None
    try:
        view, news = _compared(state, old_page, page, result)
    except CheckError:
        raise
    except Exception as error:
        # The same page would fail the same way on every delivery. In the feed, the user at least hears of it.
        log.exception("unexpected error while reading the page of %s", watch.ref)
        raise CheckError(f"feedscout could not read this page ({type(error).__name__})") from error
    baseline = Baseline(
        source=watch.source.key, snapshot=result.snapshot, subject=watch.source.subject, filters=watch.filters
    )
    previous = state.previous
    if old_page is None or state.baseline is None or replace(state.baseline, filters=watch.filters) != baseline:
        backend.archive.save_baseline(state.uid, baseline, page)
        previous = state.baseline
    healthy, notice = health.succeeded(state, result)
    # The feed keeps its first name, since page titles carry counters and headlines.
    title = view.title if old_page is None else state.page_title
    return replace(healthy, baseline=baseline, previous=previous, page_title=title), news + notice


def _snapshot(backend: Backend, source: str, number: int) -> URLData:
    page = backend.archive.snapshot(source, number)
    if page is None:
        # Otherwise 304s would point at the missing copy until the page next changed.
        backend.store.source(source).update(
            lambda state: replace(state, copy=None) if state and state.copy and state.copy.snapshot == number else None
        )
        raise CheckError("the stored copy of the page is gone; the next check fetches it again")
    return page


def _compared(
    state: WatchState, old_page: URLData | None, page: URLData, result: FetchResult
) -> tuple[View, list[News]]:
    watch = state.watch
    recipe = Recipe.of(watch.filters, watch.module)
    view = recipe.view(page)
    old = _old_content(state, old_page) if old_page else None
    news = recipe.module.news(Comparison(old=old, new=view.content, link=watch.url, at=result.at))
    return view, news if old is not None else [*news, notices.now_watching(watch.url, result.at, view.summary)]


def _old_content(state: WatchState, old_page: URLData) -> Content | None:
    """Read with today's filters, so that an edit is no change.

    A selector that was mended after a redesign finds nothing in the old page. The filters of that time do.
    """
    for filters in (state.watch.filters, state.baseline.filters if state.baseline else ()):
        with suppress(CheckError):
            return Recipe.of(filters, state.watch.module).view(old_page).content
    return None


def _with_news(backend: Backend, state: WatchState, news: list[News], result: FetchResult) -> WatchState:
    if not news:
        return state
    keys = [entry_key(result.number, state.edition, position, item) for position, item in enumerate(news)]
    entries = {
        key: Entry(id=stable_id(state.uid, key), origin=state.name, news=item)
        for key, item in zip(keys, news, strict=True)
    }
    backend.store.stage_entries(state.uid, entries)
    is_change = any(STATUS not in item.categories for item in news)
    return replace(
        state,
        entries=(*keys, *state.entries)[: max(KEPT_ENTRIES, len(keys))],
        last_change=result.at if is_change else state.last_change,
        edition=state.edition + 1,
    )
