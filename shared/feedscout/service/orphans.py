"""What is stored for a watch, feed, source or login that is no more.

A worker leaves these if it outlives a removal and then dies before it has tidied up. An owner is always in the table
before anything is stored for it. So the candidates are listed first and the owners second, and whatever has no owner
then never will.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from functools import partial

from feedscout.model.watch import WatchRef
from feedscout.pipeline.archive import SOURCE_FOLDERS, WATCH_FOLDERS, folders_of
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.logins import drop_unused_login
from feedscout.pipeline.ports import Key
from feedscout.pipeline.removal import drop_unused_source
from feedscout.service.census import Census
from feedscout.service.drift import Drift

_LONGEST_STEP = timedelta(hours=1)
"""The scout follows a source before its step commits, so one that it took up this recently may be in use."""


class Candidates:
    """Make this before the census."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        self._folders: dict[str, list[str]] = defaultdict(list)
        for key in (key for top in ("feeds/", *WATCH_FOLDERS, *SOURCE_FOLDERS) for key in backend.bucket.keys(top)):
            self._folders["/".join(key.split("/")[:2]) + "/"].append(key)
        self._news: dict[str, list[Key]] = defaultdict(list)
        for entry in backend.table.keys("news#"):
            self._news[entry.pk.removeprefix("news#")].append(entry)
        self._logins = backend.keyring.login_hashes()

    def orphans(self, census: Census) -> Iterator[Drift]:
        backend, states = self._backend, census.states.values()
        uids = {state.uid for state in states}
        owned = {folder for uid in uids for folder in folders_of(uid)}
        owned |= {f"feeds/{each.feed_token}/" for each in states}
        owned |= {f"feeds/{each.feed_token}/" for each in census.collections.values()}
        for folder, keys in self._folders.items():
            if folder not in owned and not folder.startswith(SOURCE_FOLDERS):
                # Shortened, as a feed's folder is its secret.
                yield Drift(f"folder {folder[:-25]}…", "no watch or feed owns it", partial(backend.bucket.delete, keys))
        for uid in sorted(self._news.keys() - uids):
            yield Drift(f"entries {uid[:8]}…", "their watch is gone", partial(backend.table.delete, self._news[uid]))
        yield from self._unused(census)

    def _unused(self, census: Census) -> Iterator[Drift]:
        followers: dict[str, list[WatchRef]] = {name: [] for name in self._logins}
        followers |= {folder.split("/")[1]: [] for folder in self._folders if folder.startswith(SOURCE_FOLDERS)}
        for key in census.keys:
            if key.pk.startswith("source#"):
                watches = followers.setdefault(key.pk.removeprefix("source#"), [])
                if key.sk.startswith("follower#"):
                    owner, _, watch_id = key.sk.split("#", 2)[2].partition("/")
                    watches.append(WatchRef(owner, watch_id))
        used = {name for state in census.states.values() for name in (*state.sources, state.watch.login_hash)}
        for name, watches in sorted(followers.items()):
            strays = [watch for watch in watches if _is_stray(self._backend, name, watch)]
            if strays or not (watches or name in used):
                subject = f"{'login' if name in self._logins else 'source'} {name[:8]}…"
                problem = "it lists a watch that has left it" if strays else "no watch uses it"
                yield Drift(subject, problem, partial(_release, self._backend, name, strays, is_used=name in used))


def _is_stray(backend: Backend, name: str, watch: WatchRef) -> bool:
    state = backend.store.state(watch).get()
    if state is None:
        return True
    if name in (*state.sources, *state.stale_sources, state.watch.login_hash, *state.stale_logins):
        return False
    since = backend.store.trying_since(name, watch)
    return not (since and backend.now() - since < _LONGEST_STEP)


def _release(backend: Backend, name: str, strays: list[WatchRef], *, is_used: bool) -> None:
    for watch in strays:
        if _is_stray(backend, name, watch):
            backend.store.unfollow(name, watch)
            if (state := backend.store.state(watch).get()) and not _is_stray(backend, name, watch):  # it came back
                backend.store.follow(name, state.watch)
    if not is_used:
        drop_unused_source(backend, name)
        drop_unused_login(backend, name)
