"""A watch and its health as one flat object."""

from datetime import datetime
from typing import Any

from feedscout.document import document_of
from feedscout.feeds.formats import FORMATS
from feedscout.model.backoff import BROKEN_AFTER
from feedscout.model.headers import is_secret
from feedscout.model.state import WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend


def status_of(backend: Backend, watch: WatchRef) -> dict[str, Any]:
    store, now = backend.store, backend.now()
    state, receipt = store.states([watch]).get(watch), store.receipt(watch).get()
    invalid = receipt.error if receipt else None
    if state is None:
        health = {"feed_url": None, "error_count": 0, "last_error": invalid, "disabled_before": None}
        return {"id": watch.id, "url": None, "status": "invalid" if invalid else "new", **health, "invalid": invalid}
    source, hold = store.source(state.watch.source.key).get(), store.hold(state.watch.source.host).get()
    base = backend.feed_base()
    return {
        **document_of(state.watch),
        "headers": {name: "(hidden)" if is_secret(name) else value for name, value in state.watch.headers.items()},
        "status": "invalid" if invalid else _in_a_word(state),
        "feed_url": FORMATS["rss"].url(base, state.feed_token),
        "atom_url": FORMATS["atom"].url(base, state.feed_token),
        "json_url": FORMATS["json"].url(base, state.feed_token),
        "error_count": state.error_count,
        "last_error": state.last_error,
        "disabled_before": _spelt(state.disabled_before),
        "host_held_until": _spelt(hold.until if hold and hold.until > now else None),
        "last_fetch": _spelt(source.latest.at if source and source.latest else None),
        "last_change": _spelt(state.last_change),
        "next_check": _spelt(state.next_check(now)),
        "invalid": invalid,
    }


def _in_a_word(state: WatchState) -> str:
    if state.watch.paused:
        return "paused"
    if state.error_count:
        return "broken" if state.error_count >= BROKEN_AFTER else "failing"
    return "ok" if state.has_baseline else "new"


def _spelt(time: datetime | None) -> str | None:
    return time.isoformat() if time else None
