"""Adding news to a watch."""

from collections.abc import Sequence
from dataclasses import replace

from feedscout.model.messages import SpiderJob
from feedscout.model.news import STATUS, Entry, News, entry_key, stable_id
from feedscout.model.records import to_record
from feedscout.model.source import FetchResult
from feedscout.model.state import KEPT_ENTRIES, WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.cleanup import delete_history, leave_source, leave_stale_sources, prune_baselines
from feedscout.pipeline.fetch import send_spider_job
from feedscout.pipeline.publish import publish


def with_news(backend: Backend, state: WatchState, news: list[News], result: FetchResult) -> WatchState:
    if not news:
        return state
    keys = [entry_key(result.number, state.feed_version, position, item) for position, item in enumerate(news)]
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
        feed_version=state.feed_version + 1,
    )


def start_again(backend: Backend, lost: WatchState, job: SpiderJob) -> WatchState | None:
    """The watch was edited or removed during the step. Its fetches are kept, so taking it again costs little."""

    def noting_sources(state: WatchState | None) -> WatchState | None:
        if state is None or state.removed or state.uid != lost.uid or not state.watch.source.is_file:
            return None
        return replace(state, stale_sources=tuple(sorted({*state.stale_sources, *lost.sources} - {*state.sources})))

    state = backend.store.state(job.watch).update(noting_sources)
    if state and not state.removed and state.uid == lost.uid and state.watch.source.is_file:
        send_spider_job(backend, state.watch, job)
        return state
    if state is None or state.removed or state.uid != lost.uid:
        delete_history(backend, lost.uid)
    _align(backend, job.watch, lost.sources)
    return None


def tidied(backend: Backend, state: WatchState, old: WatchState | None) -> WatchState:
    """With no `old`, the worker that made the commit may have died before this."""
    file_state, earlier, watch = state.file_state, old.file_state if old else None, state.watch.ref
    if file_state is None:
        return state
    if earlier is None or (earlier.target, earlier.locks, earlier.sources) != (
        file_state.target,
        file_state.locks,
        file_state.sources,
    ):
        _align(backend, watch, file_state.sources)
    if old is None or state.published < state.feed_version:
        publish(backend, watch)
    if earlier is None or earlier.editions != file_state.editions:
        backend.archive.prune_editions(state.uid, keep=file_state.editions)
    if old is None or old.baseline != state.baseline:
        prune_baselines(backend, state)
    if not file_state.crawls.running and (earlier is None or earlier.crawls != file_state.crawls):
        backend.archive.delete_crawls(state.uid)
    leave_stale_sources(backend, state)
    return state


def _align(backend: Backend, watch: WatchRef, sources: Sequence[str]) -> None:
    """Makes the claim, and the watch's following of these sources, agree with a state that sync may be changing."""
    store = backend.store
    state = store.states([watch]).get(watch)
    while True:
        if state and state.watch.source.is_file:
            backend.table.put_all({store.claim(watch).key: to_record(state.claim_with(state.file_state))})
        else:
            store.claim(watch).delete()
        for source in sources:
            if state and source in state.sources:
                store.follow(source, state.watch)
            else:
                leave_source(backend, source, watch)
        state, earlier = store.states([watch]).get(watch), state
        if state == earlier:
            return
