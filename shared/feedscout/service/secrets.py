"""Stores one user's secrets, and puts references to them in place of the values that a watch writes out."""

import re
from functools import partial

from feedscout.errors import InputError, MissingError, Remedy, TakenError
from feedscout.logins.secrets import credentials_of, missing_secrets
from feedscout.model.credentials import AUTO, MAX_SECRET_BYTES, Credentials, checked_secret_name
from feedscout.model.watch import UserURL
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.cleanup import users_of_secrets
from feedscout.pipeline.secret_moves import with_references


def _checked(value: str) -> str:
    if not value or len(value.encode(errors="replace")) > MAX_SECRET_BYTES or re.search("[\0\ud800-\udfff]", value):
        raise InputError(f"a secret is text of 1 to {MAX_SECRET_BYTES:,} bytes")
    return value


class Secrets:
    """One user's secrets. No value goes back to a front end."""

    def __init__(self, backend: Backend, owner: str) -> None:
        self._backend, self._secret_store, self._owner = backend, backend.secret_store, owner

    def users(self) -> dict[str, list[str]]:
        """The ids of the watches that use each secret."""
        users = self._users()
        return {name: users.get(name, []) for name in self.names()}

    def names(self) -> list[str]:
        return self._secret_store.secret_names(self._owner)

    def has_value(self, name: str, value: str) -> bool:
        return self._secret_store.secret(self._owner, name) == value

    def set(self, name: str, value: str) -> list[str]:
        """Saves a secret. Returns the ids of the watches that use it."""
        name = checked_secret_name(name)
        is_fixed = self.is_named_by_its_value(name) and not self.has_value(name, value)
        if is_fixed or (name.startswith(AUTO) and name not in self._users()):
            raise InputError(f"names that begin with {AUTO} are feedscout's own; edit the watch, or choose another")
        self._secret_store.set_secret(self._owner, name, _checked(value))
        return self._users().get(name, [])

    def name_for(self, value: str) -> str:
        return self._secret_store.name_for(self._owner, value)

    def set_unnamed(self, value: str) -> str:
        """Saves a value as if a watch had written it out, and returns its name."""
        name = self.name_for(_checked(value))
        self.store({name: value})
        return name

    def require_usable(self, watch: UserURL, name: str, value: str) -> None:
        """Raises InputError if the watch would be invalid with this value. One that lacks another secret passes."""
        if not {*self.missing(watch)} - {name}:
            secret = partial(self._secret_store.secret, self._owner)
            credentials_of(watch, lambda asked: _checked(value) if asked == name else secret(asked))

    def _users(self) -> dict[str, list[str]]:
        return users_of_secrets(self._backend, self._owner)

    def is_named_by_its_value(self, name: str) -> bool:
        """Then the next watch that writes that value out would overwrite any other. One from an export is not."""
        value = self._secret_store.secret(self._owner, name) if name.startswith(AUTO) else None
        return value is not None and self.name_for(value) == name

    def missing(self, watch: UserURL) -> list[str]:
        """The names of the secrets that the watch refers to, and that have no value."""
        return missing_secrets(watch, partial(self._secret_store.secret, self._owner))

    def remove(self, name: str) -> None:
        users = self.users().get(checked_secret_name(name))
        if users is None:
            raise MissingError("there is no such secret", Remedy.LIST_SECRETS)
        if users:
            raise TakenError(f"this secret is in use by {', '.join(users[:5])}; edit or remove them first")
        self._secret_store.delete_secret(self._owner, checked_secret_name(name))

    def credentials_of(self, watch: UserURL) -> Credentials | None:
        """The watch's login, headers and steps' secrets, filled in. Raises InputError if one is missing or bad."""
        return credentials_of(watch, partial(self._secret_store.secret, self._owner))

    def is_current(self, watch: UserURL) -> bool:
        """Whether the watch's checks use the values that its secrets have now."""
        if (missing := self.missing(watch)) or watch.missing_secrets:
            return tuple(missing) == watch.missing_secrets
        credentials = self.credentials_of(watch)
        is_same = credentials is not None and self._secret_store.login_hash(credentials) == watch.login_hash
        return is_same and self._secret_store.has(watch.login_hash)

    def with_references(self, watch: UserURL, values: dict[str, str]) -> UserURL:
        """The watch with a reference for each secret that it writes out. `values` gains them, for `store`."""
        return with_references(self._secret_store, watch, values)

    def store(self, values: dict[str, str]) -> None:
        self._secret_store.set_secrets(self._owner, values)
