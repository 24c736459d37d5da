"""Watches and feeds that do not agree with the table. Each repair is a stage of the pipeline, run again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import timedelta
from functools import partial

from feedscout.feeds.formats import FORMATS, download_path
from feedscout.feeds.render import Feed, render
from feedscout.model.fingerprint import fingerprint
from feedscout.model.packing import DamagedError
from feedscout.model.state import Collection, WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import Plans
from feedscout.pipeline.publish import collection_feed, publish_collection, watch_feed
from feedscout.pipeline.store import document_key
from feedscout.pipeline.sync import FIRST_CHECK_AFTER, sync
from feedscout.service.census import Census

_UNDER_WAY = timedelta(hours=1)
"""A one-off check that fired this recently may still be in a queue."""


@dataclass(frozen=True)
class Drift:
    subject: str
    problem: str
    repair: Callable[[], object] = field(compare=False, repr=False)


def drift_of_watches(backend: Backend, census: Census) -> Iterator[Drift]:
    plans = backend.scheduler.survey(census.watches)
    for watch in sorted({*census.watches, *plans}):
        if problems := list(_problems(backend, watch, plans.get(watch, Plans()))):
            yield Drift(f"watch {watch}", "; ".join(problems), partial(_mend_watch, backend, watch))


def drift_of_collections(backend: Backend, census: Census) -> Iterator[Drift]:
    uids = {state.uid for state in census.states.values()}
    for (owner, tag), collection in census.collections.items():
        strays = {path.partition("/")[0] for path in collection.entries} - uids
        if strays or not _is_published(backend, collection, collection_feed(backend, collection, tag)):
            subject = f"tag {owner}/{tag}" if tag else f"user {owner}"
            problem = "its feed lists a removed watch" if strays else "its feed files are missing or out of date"
            yield Drift(subject, problem, partial(_mend_collection, backend, owner, tag))


def _problems(backend: Backend, watch: WatchRef, plans: Plans) -> Iterator[str]:
    store = backend.store
    row, state, receipt = backend.table.get(document_key(watch)), store.state(watch).get(), store.receipt(watch).get()
    if row is None:
        if state or receipt or store.claim(watch).get():
            yield "it was only half removed"
        elif plans != Plans():
            yield "it is gone, but has schedules"
    elif not (receipt and receipt.document == fingerprint(row.record) and (state or receipt.error)):
        yield "its document was never synced"
    elif state and state.removed:
        yield "it was only half removed"
    elif state:
        yield from _schedule_problems(backend, state, plans)
        yield from _storage_problems(backend, state)


def _schedule_problems(backend: Backend, state: WatchState, plans: Plans) -> Iterator[str]:
    now = backend.now()
    if state.watch.paused:
        if plans != Plans():
            yield "it is paused, but has schedules"
        return
    if plans.triggers != backend.scheduler.triggers_of(state.watch, now):
        yield "its schedules are missing or out of date"
    if state.retry_at and not plans.has_one_off and not now - _UNDER_WAY < state.retry_at <= now:
        yield "a one-off check is owed, but not scheduled"


def _storage_problems(backend: Backend, state: WatchState) -> Iterator[str]:
    watch = state.watch
    if not all(backend.store.follows(source, watch) for source in (*state.sources, watch.login_hash) if source):
        yield "a source or login that it uses does not list it"
    if watch.login_hash and not backend.keyring.has(watch.login_hash):
        yield "its login is missing from the vault"
    if state.stale_tags or state.stale_sources or state.stale_logins or state.stale_secrets:
        yield "an edit was not finished"
    if _has_lost_its_baseline(backend, state):
        yield "its baseline is missing or damaged, so it must start a new one"
    feed = watch_feed(state, backend.store.entries_of(state.uid))
    if state.published < state.edition or not _is_published(backend, state, feed):
        yield "its feed files are missing or out of date"


def _has_lost_its_baseline(backend: Backend, state: WatchState) -> bool:
    if state.baseline is None or state.watch.source.is_file:
        return False
    try:
        backend.archive.memory(state.uid, state.baseline)
        return backend.archive.baseline(state.uid, state.baseline) is None
    except DamagedError:
        return True


def _is_published(backend: Backend, holder: WatchState | Collection, feed: Feed) -> bool:
    base, token = backend.feed_base(), holder.feed_token
    if holder.retired_tokens or (
        feed.current_file and download_path(token) not in backend.bucket.keys(f"feeds/{token}/")
    ):
        return False
    return all(
        backend.bucket.get(form.path(token)) == render(feed, name, base, token) for name, form in FORMATS.items()
    )


def _mend_watch(backend: Backend, watch: WatchRef) -> None:
    def begun_again(state: WatchState | None) -> WatchState | None:
        """Now, because a page that has not changed is not processed, and its next change would become the baseline."""
        if state is None or state.removed or not _has_lost_its_baseline(backend, state):
            return None
        return replace(state, baseline=None, handled=None, retry_at=backend.now() + FIRST_CHECK_AFTER)

    backend.store.state(watch).update(begun_again)
    sync(backend, watch)


def _mend_collection(backend: Backend, owner: str, tag: str | None) -> None:
    def without_strays(collection: Collection | None) -> Collection | None:
        if collection is None:
            return None
        # Read after the collection: a watch's state is there before any of its entries is listed.
        uids = backend.store.uids(owner)
        entries = tuple(path for path in collection.entries if path.partition("/")[0] in uids)
        return replace(collection, entries=entries, edition=collection.edition + 1)

    backend.store.collection(owner, tag).update(without_strays)
    publish_collection(backend, owner, tag)
