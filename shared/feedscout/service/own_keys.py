"""What a signed-in user can see and do of their own tokens, sessions and sign-in links."""

import hmac
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta

from feedscout.errors import InputError, MissingError
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import ConflictError
from feedscout.service.access import MAX_LABEL, Access, Grant, Kind
from feedscout.service.request_limits import tokens_lock
from feedscout.text.strings import printable

MAX_TOKENS = 20
"""That a user may have and still make another. The operator may give them more."""
_DOUBLE_CLICK = timedelta(seconds=2)


class OwnKeys:
    """The keys of the user whose session this is.

    A token is derived from the session's key and a `ticket` that names one request for it. So a repeated request makes
    no second token, and a later page can show the token although only its hash is stored.
    """

    def __init__(self, backend: Backend, session: Grant, session_key: str) -> None:
        self._backend, self._access = backend, Access(backend)
        self._session, self._session_key, self._owner = session, session_key, session.owner

    def all(self) -> dict[Kind, list[Grant]]:
        """Newest first, but this session before the others."""
        grants = self._access.grants(self._owner)
        grants.sort(key=lambda grant: (grant.id == self._session.id, grant.created), reverse=True)
        kinds: tuple[Kind, ...] = ("token", "link", "session")
        return {kind: [grant for grant in grants if grant.kind == kind] for kind in kinds}

    def make_token(self, ticket: str, label: str) -> None:
        label = printable(" ".join(label.split()))
        if not 0 < len(label) <= MAX_LABEL:
            raise InputError(f"give the token a name of 1 to {MAX_LABEL} characters")
        with tokens_lock(self._backend, self._owner):
            cell, now = self._access.cell(self._token_id(ticket)), self._backend.now()
            if made := cell.get():
                if now - made.created < _DOUBLE_CLICK:  # the browser has dropped the page that showed it
                    cell.update(lambda old: old and replace(old, is_unseen=True))
                return
            if len(self.all()["token"]) >= MAX_TOKENS:
                raise InputError(f"you may have {MAX_TOKENS} tokens; revoke one first")
            grant = self._access.grant_for(self._token(ticket, now), self._owner, "token", label)
            self._access.store(replace(grant, created=now, is_unseen=True))

    def take_token(self, ticket: str) -> tuple[Grant | None, str | None]:
        """The grant that was made for this ticket, and the first time its token."""
        cell = self._access.cell(self._token_id(ticket))
        grant, revision = cell.read()
        if grant and grant.is_unseen:
            with suppress(ConflictError):
                cell.swap(replace(grant, is_unseen=False), revision)
                return grant, self._token(ticket, grant.created)
        return grant, None

    def revoke(self, grant_id: str) -> None:
        """Ends a key and its sessions. One that is gone already, or is another user's, is left as it is."""
        with suppress(MissingError):
            self._access.revoke(grant_id, self._owner)

    def end_other_sessions(self) -> None:
        """Also ends the links that still work, or whoever holds one could sign in again."""
        for link in self.all()["link"]:
            self._access.expire(link)
        others = (grant for grant in self.all()["session"] if grant.id != self._session.id)
        self._backend.table.delete(self._access.cell(grant.id).key for grant in others)

    def _token_id(self, ticket: str) -> str:
        return self._derived(f"token id {ticket}")[:12]

    def _token(self, ticket: str, created: datetime) -> str:
        """The time counts, so that a repeated request cannot bring back a token that was revoked."""
        return f"fs_{self._token_id(ticket)}_{self._derived(f'token {created.timestamp()} {ticket}')[:48]}"

    def _derived(self, purpose: str) -> str:
        return hmac.new(self._session_key.encode(), purpose.encode(errors="replace"), "sha256").hexdigest()
