"""A watch and its health as one flat object."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from feedscout.document import document_of
from feedscout.feeds.formats import FORMATS, download_path
from feedscout.model.backoff import BROKEN_AFTER
from feedscout.model.state import WatchState
from feedscout.model.trail import Aim, Trail
from feedscout.model.watch import WatchRef, name_of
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
        "chosen_module": state.chosen or name_of(state.watch.module),
        "ignored": [asdict(each) for each in state.ignored],
        "healed": [asdict(each) for each in state.healed],
        "embedded_resources": [asdict(each) for each in state.resources],
        "ignored_at": _spelt(state.ignored_at),
        **(_file_status(state, base) if state.watch.source.is_file else {}),
    }


def _file_status(state: WatchState, base: str) -> dict[str, Any]:
    trail = state.trail or Trail(aim=Aim(url=state.watch.url))
    return {
        "file_url": trail.lock,
        "parent_url": trail.parent,
        "download_url": f"{base}/{download_path(state.feed_token)}" if trail.editions else None,
        "sha256": trail.editions[0].sha256 if trail.editions else None,
        "lock_reason": trail.reason,
        "runners_up": [asdict(other) for other in trail.runners_up],
        "crawl": "running" if trail.crawls.running else trail.crawls.ending,
    }


def _in_a_word(state: WatchState) -> str:
    if state.watch.paused:
        return "paused"
    if state.error_count:
        return "broken" if state.error_count >= BROKEN_AFTER else "failing"
    return "ok" if state.has_begun else "new"


def _spelt(time: datetime | None) -> str | None:
    return time.isoformat() if time else None
