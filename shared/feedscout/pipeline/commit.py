"""Adding news to a watch."""

from collections.abc import Sequence
from dataclasses import replace

from feedscout.model.messages import Errand
from feedscout.model.news import STATUS, Entry, News, entry_key, stable_id
from feedscout.model.records import to_record
from feedscout.model.source import FetchResult
from feedscout.model.state import KEPT_ENTRIES, WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.dispatch import send_errand
from feedscout.pipeline.publish import publish
from feedscout.pipeline.removal import delete_history, leave_source, leave_stale_sources, prune_baselines


def with_news(backend: Backend, state: WatchState, news: list[News], result: FetchResult) -> WatchState:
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


def start_again(backend: Backend, lost: WatchState, errand: Errand) -> WatchState | None:
    """The watch was edited or removed during the step. Its fetches are kept, so taking it again costs little."""

    def noting_sources(state: WatchState | None) -> WatchState | None:
        if state is None or state.removed or state.uid != lost.uid or not state.watch.source.is_file:
            return None
        return replace(state, stale_sources=tuple(sorted({*state.stale_sources, *lost.sources} - {*state.sources})))

    state = backend.store.state(errand.watch).update(noting_sources)
    if state and not state.removed and state.uid == lost.uid and state.watch.source.is_file:
        send_errand(backend, state.watch, errand)
        return state
    if state is None or state.removed or state.uid != lost.uid:
        delete_history(backend, lost.uid)
    _align(backend, errand.watch, lost.sources)
    return None


def tidied(backend: Backend, state: WatchState, old: WatchState | None) -> WatchState:
    """With no `old`, the worker that made the commit may have died before this."""
    trail, earlier, watch = state.trail, old.trail if old else None, state.watch.ref
    if trail is None:
        return state
    if earlier is None or (earlier.aim, earlier.locks, earlier.sources) != (trail.aim, trail.locks, trail.sources):
        _align(backend, watch, trail.sources)
    if old is None or state.published < state.edition:
        publish(backend, watch)
    if earlier is None or earlier.editions != trail.editions:
        backend.archive.prune_editions(state.uid, keep=trail.editions)
    if old is None or old.baseline != state.baseline:
        prune_baselines(backend, state)
    if not trail.crawls.running and (earlier is None or earlier.crawls != trail.crawls):
        backend.archive.delete_crawls(state.uid)
    leave_stale_sources(backend, state)
    return state


def _align(backend: Backend, watch: WatchRef, sources: Sequence[str]) -> None:
    """Makes the claim, and the watch's following of these sources, agree with a state that sync may be changing."""
    store = backend.store
    state = store.states([watch]).get(watch)
    while True:
        if state and state.watch.source.is_file:
            backend.table.put_all({store.claim(watch).key: to_record(state.claim_with(state.trail))})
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
