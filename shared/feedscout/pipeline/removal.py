"""Taking a watch away, with everything that only it used."""

from dataclasses import replace

from feedscout.model.state import WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.logins import release
from feedscout.pipeline.publish import publish


def remove(backend: Backend, watch: WatchRef) -> None:
    """The state goes last: until then it says what is left to clean up, should this be cut short."""
    cell = backend.store.state(watch)
    state = cell.update(lambda state: state and replace(state, removed=True, edition=state.edition + 1))
    if state is None:
        return
    backend.scheduler.clear(watch)
    publish(backend, watch)
    delete_history(backend, state.uid)
    for source in (*state.sources, *state.stale_sources):
        leave_source(backend, source, watch)
    backend.store.claim(watch).delete()
    logins, secrets = (state.watch.login_hash, *state.stale_logins), (*state.watch.secret_names, *state.stale_secrets)
    release(backend, watch, logins, secrets)
    cell.delete()


def delete_history(backend: Backend, uid: str) -> None:
    backend.store.delete_entries(uid, backend.store.entries_of(uid))
    backend.archive.prune_baselines(uid, keep=())
    backend.archive.prune_editions(uid, keep=())
    backend.archive.prune_pictures(uid, keep=())
    backend.archive.delete_crawls(uid)


def leave_stale_sources(backend: Backend, state: WatchState) -> None:
    def without_them(latest: WatchState | None) -> WatchState | None:
        return latest and replace(latest, stale_sources=tuple(sorted({*latest.stale_sources} - {*state.stale_sources})))

    for source in state.stale_sources:
        leave_source(backend, source, state.watch.ref)
    if state.stale_sources:
        backend.store.state(state.watch.ref).update(without_them)


def leave_source(backend: Backend, source: str, watch: WatchRef) -> None:
    backend.store.unfollow(source, watch)
    if not backend.store.followers(source):
        backend.store.source(source).delete()
        backend.store.album(source).delete()
        backend.archive.delete_snapshots(source)
