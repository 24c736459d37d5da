"""The sync stage: make a watch's state, schedules and feeds agree with its document.

It reads the document as it is now, not the event that woke it, so it is safe to repeat.
"""

from dataclasses import replace
from datetime import datetime, timedelta

from feedscout.feeds.formats import FORMATS
from feedscout.model.credentials import AUTO
from feedscout.model.errors import FormatError, InputError
from feedscout.model.fingerprint import fingerprint
from feedscout.model.state import Receipt, WatchState, new_token
from feedscout.model.text import one_line
from feedscout.model.watch import UserURL, WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.documents import watch_in
from feedscout.pipeline.logins import admitted, release_stale
from feedscout.pipeline.publish import publish
from feedscout.pipeline.removal import leave_stale_sources, remove
from feedscout.pipeline.store import document_key

FIRST_CHECK_AFTER = timedelta(seconds=10)
"""A weekly watch needs its baseline today, or it would miss the first week's changes."""


def sync(backend: Backend, ref: WatchRef) -> Receipt | None:
    """None if the watch was deleted. An invalid edit leaves the last valid settings running."""
    store = backend.store
    row, state = backend.table.get(document_key(ref)), store.state(ref).get()
    if row is None or (state and state.removed):
        remove(backend, ref)
    if row is None:
        store.receipt(ref).delete()
        return None
    error = None
    try:
        watch = admitted(backend, watch_in(row, is_local=backend.is_local))
    except (InputError, FormatError) as refusal:
        error = one_line(str(refusal), 1000)
    else:
        _adopt(backend, watch)
    answer = Receipt(document=fingerprint(row.record), error=error)
    return store.receipt(ref).update(lambda _: replace(answer, feed_url=current_feed_url(backend, ref)))


def current_feed_url(backend: Backend, ref: WatchRef) -> str | None:
    state = backend.store.state(ref).get()
    return FORMATS["rss"].url(backend.feed_base(), state.feed_token) if state else None


def _adopt(backend: Backend, watch: UserURL) -> None:
    cell, now = backend.store.state(watch.ref), backend.now()
    state = cell.update(lambda old: _edited(old, watch, now))
    assert state, "_edited always gives a state"
    for source in state.sources:
        backend.store.follow(source, watch)
    leave_stale_sources(backend, state)
    release_stale(backend, state)
    if watch.source.is_file:
        backend.store.claim(watch.ref).update(lambda _: state.claim_with(state.trail))
    else:
        backend.store.claim(watch.ref).delete()
    if watch.paused:
        backend.scheduler.clear(watch.ref)
    else:
        backend.scheduler.set(watch, now)
        if state.retry_at:
            backend.scheduler.once(watch, state.retry_at)
    publish(backend, watch.ref)


def _edited(old: WatchState | None, watch: UserURL, now: datetime) -> WatchState:
    if old is None:
        state = WatchState(uid=new_token(), feed_token=new_token(), watch=watch)
    elif old.watch == watch:
        return old
    else:
        state = replace(
            old,
            watch=watch,
            edition=old.edition + 1,
            stale_tags=tuple(sorted({*old.stale_tags, *old.watch.tags} - set(watch.tags))),
            stale_logins=tuple(sorted({*old.stale_logins, old.watch.login_hash} - {watch.login_hash, ""})),
            # One that the user named stays, since an edit may be undone.
            stale_secrets=tuple(
                sorted(
                    {*old.stale_secrets, *(n for n in old.watch.secret_names if n.startswith(AUTO))}
                    - watch.secret_names
                )
            ),
        )
        state = replace(state, stale_sources=tuple(sorted({*old.stale_sources, *old.sources} - {*state.sources})))
    is_aimed_anew = watch.source.is_file and not state.has_handled(0)
    if state.has_begun and not is_aimed_anew and not state.error_count and not state.retry_at:
        return state
    soon = now + FIRST_CHECK_AFTER
    return replace(state, retry_at=max(soon, state.disabled_before or soon) if state.backing_off(now) else soon)
