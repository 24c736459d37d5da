"""Keeping the vault in step with the watches that use it."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from feedscout.logins.secrets import credentials_of
from feedscout.model.credentials import Credentials, references_in
from feedscout.model.state import WatchState
from feedscout.model.watch import UserURL, WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.store import watch_of
from feedscout.text.strings import key_spelling


def with_login(backend: Backend, watch: UserURL) -> tuple[UserURL, Credentials | None]:
    """The watch with its login's hash. Raises InputError if a secret is missing or of no use."""
    credentials = credentials_of(watch, partial(backend.keyring.secret, watch.owner))
    return (replace(watch, login_hash=backend.keyring.login_hash(credentials)) if credentials else watch), credentials


def admit(backend: Backend, watch: UserURL, credentials: Credentials | None) -> None:
    if credentials:
        backend.store.follow(watch.login_hash, watch)
        backend.keyring.admit(watch.login_hash, credentials)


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
    for login_hash in filter(None, logins):
        backend.store.unfollow(login_hash, watch)
        drop_unused_login(backend, login_hash)
    if unused := set(secrets):
        for name in sorted(unused - users_of_secrets(backend, watch.owner).keys()):
            backend.keyring.delete_secret(watch.owner, name)


def drop_unused_login(backend: Backend, login_hash: str) -> None:
    if not backend.store.followers(login_hash):
        deleted = backend.keyring.dismiss(login_hash)
        if deleted and backend.store.followers(login_hash):  # a watch took it up meanwhile
            backend.keyring.admit(login_hash, deleted)


def users_of_secrets(backend: Backend, owner: str) -> dict[str, list[str]]:
    """The ids of the watches whose documents refer to each secret."""
    users: dict[str, list[str]] = {}
    for row in backend.store.documents(owner):
        parts = {key: value for key, value in row.record.items() if key_spelling(key) in ("login", "headers")}
        for name in set(references_in(parts)):
            users.setdefault(name, []).append(watch_of(row.key).id)
    return users
