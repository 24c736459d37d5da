"""Manages who may use the web app and the API: users, and their tokens, sign-in links and sessions."""

import hashlib
import hmac
import re
import secrets
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Literal

from feedscout.errors import InputError, MissingError, Remedy, TakenError
from feedscout.feeds.formats import FORMATS
from feedscout.model.records import ONLY_IF_SET, from_record
from feedscout.model.watch import DEFAULT_OWNER, checked_name
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import Key
from feedscout.pipeline.store import Cell
from feedscout.service.account import Account
from feedscout.service.request_limits import forget_limits
from feedscout.service.user_previews import forget_previews
from feedscout.text.strings import one_line

DEFAULT_QUOTA = 1000
MAX_QUOTA = 100_000
LINK_LIFE = timedelta(minutes=15)
SESSION_LIFE = timedelta(days=30)

Kind = Literal["token", "link", "session"]

_PARTITION = "access"
_KEY = re.compile(r"fs_([0-9a-f]{12})_[0-9a-f]{48}")


@dataclass(frozen=True, kw_only=True)
class User:
    name: str
    quota: int = DEFAULT_QUOTA
    """How many watches the web app and the API let them have."""
    timezone: str = field(default="", metadata=ONLY_IF_SET)


@dataclass(frozen=True, kw_only=True)
class Grant:
    """What is stored of a key. The key has 192 random bits, so a plain hash cannot be searched."""

    id: str
    owner: str
    kind: Kind
    sha256: str
    label: str
    created: datetime
    expires: datetime | None = None
    parent: str | None = None
    """The token that a session was opened with. Revoking it ends the session."""


class Access:
    """Stores users, and issues and verifies their keys."""

    def __init__(self, backend: Backend) -> None:
        self._backend, self._table = backend, backend.table

    def users(self) -> list[User]:
        return [from_record(User, row.record) for row in self._table.query(_PARTITION, "user#")]

    def user(self, name: str) -> User:
        """The user of this name. The default user is added on first use."""
        found = self._user(name).update(lambda old: old or (User(name=name) if name == DEFAULT_OWNER else None))
        if found is None:
            raise MissingError(f"there is no user {name!r}", Remedy.ADD_USER, name)
        return found

    def add_user(self, name: str, quota: int = DEFAULT_QUOTA) -> None:
        user = User(name=checked_name(name), quota=_checked_quota(quota))
        if self._user(user.name).get():
            raise TakenError(f"the user {user.name!r} exists", Remedy.CHANGE_QUOTA)
        self._user(user.name).update(lambda old: old or user)

    def set_quota(self, name: str, quota: int) -> None:
        user = replace(self.user(name), quota=_checked_quota(quota))
        self._user(name).update(lambda _: user)

    def erase_user(self, account: Account) -> None:
        """Deletes a user and all that they own. Their keys go first and their row last, so it can be run again."""
        backend, name = self._backend, account.owner
        self._table.delete(self._grant(grant.id).key for grant in self._grants() if grant.owner == name)
        account.remove(account.ids())
        for channel in account.channels.all():
            account.channels.remove(channel.name)
        for secret in account.secrets.users():
            account.secrets.remove(secret)
        for cell in (backend.store.collection(name, tag) for tag in (None, *backend.store.tags(name))):
            if collection := cell.get():
                backend.bucket.delete(form.path(collection.feed_token) for form in FORMATS.values())
                backend.store.delete_entries(collection.uid, backend.store.entries_of(collection.uid))
                cell.delete()
        forget_previews(backend, name)
        forget_limits(backend, name)
        self._user(name).delete()

    def issue(
        self, owner: str, kind: Kind, label: str = "", life: timedelta | None = None, parent: str | None = None
    ) -> tuple[Grant, str]:
        """Makes a key. Only its hash is stored, so it is given out this once."""
        now, name = self._backend.now(), secrets.token_hex(6)
        key = f"fs_{name}_{secrets.token_hex(24)}"
        grant = Grant(
            id=name,
            owner=self.user(owner).name,
            kind=kind,
            sha256=_hashed(key),
            label=one_line(label, 80),
            created=now,
            expires=now + life if life else None,
            parent=parent,
        )
        self._table.delete(self._grant(old.id).key for old in self._grants() if old.expires and old.expires <= now)
        self._grant(name).swap(grant, None)
        return grant, key

    def open_session(self, key: str, *kinds: Kind) -> str | None:
        """Trades a link's key or a token for a session's."""
        if (found := self.verify(key, *kinds)) is None:
            return None
        user, grant = found
        parent = grant.id if grant.kind == "token" else None
        return self.issue(user.name, "session", life=SESSION_LIFE, parent=parent)[1]

    def close_session(self, key: str) -> None:
        if found := self.verify(key, "session"):
            self._grant(found[1].id).delete()

    def verify(self, key: str, *kinds: Kind) -> tuple[User, Grant] | None:
        match = _KEY.fullmatch(key)
        grant = self._grant(match[1]).get() if match else None
        if not (grant and hmac.compare_digest(grant.sha256, _hashed(key)) and grant.kind in kinds):
            return None
        if not self._is_current(grant) or (grant.parent and self._grant(grant.parent).get() is None):
            return None
        user = self._user(grant.owner).get()
        return (user, grant) if user else None

    def grants(self, owner: str | None = None) -> list[Grant]:
        """The grants that have not expired, oldest first."""
        found = (grant for grant in self._grants() if owner in (None, grant.owner) and self._is_current(grant))
        return sorted(found, key=lambda grant: grant.created)

    def revoke(self, grant_id: str) -> None:
        revoked = [grant.id for grant in self._grants() if grant_id in (grant.id, grant.parent)]
        if not revoked:
            raise MissingError("there is no token with that id", Remedy.LIST_TOKENS)
        self._table.delete(self._grant(name).key for name in revoked)

    def _is_current(self, grant: Grant) -> bool:
        return grant.expires is None or self._backend.now() < grant.expires

    def _grants(self) -> list[Grant]:
        return [from_record(Grant, row.record) for row in self._table.query(_PARTITION, "grant#")]

    def _grant(self, grant_id: str) -> Cell[Grant]:
        return Cell(self._table, Key(_PARTITION, f"grant#{grant_id}"), Grant)

    def _user(self, name: str) -> Cell[User]:
        return Cell(self._table, Key(_PARTITION, f"user#{name}"), User)


def _hashed(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def _checked_quota(quota: int) -> int:
    if not 0 <= quota <= MAX_QUOTA:
        raise InputError(f"a quota is from 0 to {MAX_QUOTA:,} watches")
    return quota
