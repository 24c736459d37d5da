"""Adding news to a watch."""

from dataclasses import replace

from feedscout.model.news import STATUS, Entry, News, entry_key, stable_id
from feedscout.model.source import FetchResult
from feedscout.model.state import KEPT_ENTRIES, WatchState
from feedscout.pipeline.backend import Backend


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
