"""The logins that a site has refused in a user's previews. Sending one again and again would lock the account."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timedelta

from feedscout.model.errors import CheckError, LoginError
from feedscout.model.text import moment
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import Key
from feedscout.pipeline.store import Cell

PREVIEW_HOLD = timedelta(minutes=30)
_KEPT = 50


@dataclass(frozen=True)
class _Refusal:
    login_hash: str
    error: str
    until: datetime


@dataclass(frozen=True)
class _Refusals:
    latest: tuple[_Refusal, ...] = ()


@contextmanager
def minding_refusals(backend: Backend, owner: str, login_hash: str) -> Iterator[None]:
    """Around a preview's requests. The wait of a saved watch with the same login binds them too."""
    if not login_hash:
        yield
        return
    cell, session = Cell(backend.table, refusals_key(owner), _Refusals), backend.keyring.session(login_hash)
    known = list((cell.get() or _Refusals()).latest)
    if session.refusal and session.held_until:
        known.append(_Refusal(login_hash, str(LoginError(session.refusal)), session.held_until))
    for each in known:
        if each.login_hash == login_hash and backend.now() < each.until:
            raise CheckError(f"{each.error}; no preview sends this login again before {moment(each.until)}")
    try:
        yield
    except LoginError as error:
        if error.held_until:
            new = _Refusal(login_hash, str(error), backend.now() + PREVIEW_HOLD)
            cell.update(lambda old: _Refusals((*(old.latest if old else ()), new)[-_KEPT:]))
        raise


def refusals_key(owner: str) -> Key:
    return Key(f"rate#{owner}", "refusals")
