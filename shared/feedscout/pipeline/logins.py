"""Keeping the vault in step with the watches that use it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from feedscout.logins.secrets import credentials_of
from feedscout.model.credentials import references_in
from feedscout.model.state import WatchState
from feedscout.model.text import key_spelling
from feedscout.model.watch import UserURL, WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.store import watch_of


def admitted(backend: Backend, watch: UserURL) -> UserURL:
    """The watch with its login's hash. Raises InputError if a secret is missing or of no use."""
    keyring = backend.keyring
    credentials = credentials_of(watch, partial(keyring.secret, watch.owner))
    if credentials is None:
        return watch
    login_hash = keyring.login_hash(credentials)
    backend.store.follow(login_hash, watch)
    keyring.admit(login_hash, credentials)
    return replace(watch, login_hash=login_hash)


def release_stale(backend: Backend, state: WatchState) -> None:
    def without_them(latest: WatchState | None) -> WatchState | None:
        return latest and replace(
            latest,
            stale_logins=tuple(sorted({*latest.stale_logins} - {*state.stale_logins})),
            stale_secrets=tuple(sorted({*latest.stale_secrets} - {*state.stale_secrets})),
        )

    if state.stale_logins or state.stale_secrets:
        release(backend, state.watch.ref, state.stale_logins, state.stale_secrets)
        backend.store.state(state.watch.ref).update(without_them)


def release(backend: Backend, watch: WatchRef, logins: Iterable[str], secrets: Iterable[str]) -> None:
    """Deletes those that no other watch uses."""
    store, keyring = backend.store, backend.keyring
    for login_hash in filter(None, logins):
        store.unfollow(login_hash, watch)
        if not store.followers(login_hash):
            deleted = keyring.dismiss(login_hash)
            if deleted and store.followers(login_hash):  # a watch took it up meanwhile
                keyring.admit(login_hash, deleted)
    if unused := set(secrets):
        for name in sorted(unused - users_of_secrets(backend, watch.owner).keys()):
            keyring.delete_secret(watch.owner, name)


def users_of_secrets(backend: Backend, owner: str) -> dict[str, list[str]]:
    """The ids of the watches whose documents refer to each secret."""
    users: dict[str, list[str]] = {}
    for row in backend.store.documents(owner):
        parts = {key: value for key, value in row.record.items() if key_spelling(key) in ("login", "headers")}
        for name in set(references_in(parts)):
            users.setdefault(name, []).append(watch_of(row.key).id)
    return users
