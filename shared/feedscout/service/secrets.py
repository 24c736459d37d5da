"""Stores one user's secrets, and puts references to them in place of the values that a watch writes out."""

import re
from functools import partial

from feedscout.errors import InputError, MissingError, Remedy, TakenError
from feedscout.logins.secrets import credentials_of, missing_secrets, replace_secrets
from feedscout.model.credentials import AUTO, MAX_SECRET_BYTES, Credentials, Value, checked_secret_name
from feedscout.model.watch import UserURL
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.cleanup import users_of_secrets


class Secrets:
    """One user's secrets. No value goes back to a front end."""

    def __init__(self, backend: Backend, owner: str) -> None:
        self._backend, self._secret_store, self._owner = backend, backend.secret_store, owner

    def users(self) -> dict[str, list[str]]:
        """The ids of the watches that use each secret."""
        users = self._users()
        return {name: users.get(name, []) for name in self._secret_store.secret_names(self._owner)}

    def set(self, name: str, value: str) -> list[str]:
        """Saves a secret. Returns the ids of the watches that use it."""
        name = checked_secret_name(name)
        if name.startswith(AUTO) and (name not in self._users() or self._is_named_by_its_value(name)):
            raise InputError(f"names that begin with {AUTO} are feedscout's own; edit the watch, or choose another")
        if not value or len(value.encode(errors="replace")) > MAX_SECRET_BYTES or re.search("[\0\ud800-\udfff]", value):
            raise InputError(f"a secret is text of 1 to {MAX_SECRET_BYTES:,} bytes")
        self._secret_store.set_secret(self._owner, name, value)
        return self._users().get(name, [])

    def _users(self) -> dict[str, list[str]]:
        return users_of_secrets(self._backend, self._owner)

    def _is_named_by_its_value(self, name: str) -> bool:
        """Then the next watch that writes that value out would overwrite any other. One from an export is not."""
        value = self._secret_store.secret(self._owner, name)
        return value is not None and self._secret_store.name_for(self._owner, value) == name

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

        def reference(_: str, value: Value) -> Value:
            if not (isinstance(value, str) and value):
                return value
            name = self._secret_store.name_for(self._owner, value)
            values[name] = value
            return {"secret": name}

        return replace_secrets(watch, reference)

    def store(self, values: dict[str, str]) -> None:
        for name, value in values.items():
            if self._secret_store.secret(self._owner, name) != value:  # SSM allows far more reads than writes
                self._secret_store.set_secret(self._owner, name, value)
