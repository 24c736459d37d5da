"""Taking a watch away, with everything that only it used."""

from collections.abc import Callable
from dataclasses import replace

from feedscout.model.state import WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.archive import folders_of
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.logins import release
from feedscout.pipeline.publish import publish


def remove(backend: Backend, watch: WatchRef, is_wanted: Callable[[], bool] = lambda: True) -> None:
    """The state goes last: until then it says what is left to clean up, should this be cut short."""

    def marked(state: WatchState | None) -> WatchState | None:
        if state is None or state.removed or not is_wanted():
            return None
        return replace(state, removed=True, edition=state.edition + 1)

    cell = backend.store.state(watch)
    state = cell.update(marked)
    if state and not state.removed:
        return
    backend.scheduler.clear(watch)
    backend.store.claim(watch).delete()
    if state is None:
        return
    publish(backend, watch)
    delete_history(backend, state.uid)
    for source in (*state.sources, *state.stale_sources):
        leave_source(backend, source, watch)
    logins, secrets = (state.watch.login_hash, *state.stale_logins), (*state.watch.secret_names, *state.stale_secrets)
    release(backend, watch, logins, secrets)
    latest, revision = cell.read()
    while latest and latest.uid == state.uid and not cell.discard(revision):
        latest, revision = cell.read()


def delete_history(backend: Backend, uid: str) -> None:
    backend.store.delete_entries(uid, backend.store.entries_of(uid))
    for folder in folders_of(uid):
        backend.bucket.delete(backend.bucket.keys(folder))


def prune_baselines(backend: Backend, state: WatchState) -> None:
    """An edit can hand a watch from the process stage to the spider or back, which may have stored a baseline since."""
    keys, latest = backend.archive.baseline_keys(state.uid), backend.store.state(state.watch.ref).get()
    if latest and latest.uid == state.uid and latest.watch.source.is_file == state.watch.source.is_file:
        backend.archive.delete_baselines(state.uid, keys, keep=latest.kept_pages)


def leave_stale_sources(backend: Backend, state: WatchState) -> None:
    def without_them(latest: WatchState | None) -> WatchState | None:
        return latest and replace(latest, stale_sources=tuple(sorted({*latest.stale_sources} - {*state.stale_sources})))

    for source in state.stale_sources:
        leave_source(backend, source, state.watch.ref)
    if state.stale_sources and (latest := backend.store.state(state.watch.ref).update(without_them)):
        for source in latest.sources if not latest.removed else ():
            if source in state.stale_sources:  # the watch came back to it meanwhile
                backend.store.follow(source, latest.watch)


def leave_source(backend: Backend, source: str, watch: WatchRef) -> None:
    backend.store.unfollow(source, watch)
    drop_unused_source(backend, source)


def drop_unused_source(backend: Backend, source: str) -> None:
    """A watch may take it up at any moment, so only what was there before it was seen to be unused may go."""
    store, cell = backend.store, backend.store.source(source)
    while not store.followers(source):
        keys, (_, revision) = backend.archive.keys_of_source(source), cell.read()
        if not store.followers(source) and cell.discard(revision):
            store.album(source).delete()
            backend.bucket.delete(keys)
            return
