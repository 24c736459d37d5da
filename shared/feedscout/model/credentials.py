"""Defines how a watch refers to a secret, and what the vault holds for a login."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, Self, TypeGuard

from feedscout.errors import InputError
from feedscout.text.strings import key_spelling

MAX_SECRET_BYTES = 7000
"""The limit on a secret, on a watch's secrets together, and on a session. An SSM parameter holds 8 KB."""
FIRST_HOLD = timedelta(hours=6)
LONGEST_HOLD = timedelta(hours=24)
MANUAL_TRIES = 3
"""After this many consecutive refusals, a manual check waits too. Many sites lock an account at five."""
_KEPT_PAGES = 100

Reference = dict[str, str]
"""`{"secret": NAME}`, where a watch document would have a value."""
Value = str | Reference
AUTO = "auto-"
"""Begins the name of a secret that was written out in a watch, and put away when that was saved."""


class SecretText(str):
    """Text that is kept as a secret wherever it stands, because it came from an environment variable."""


def is_reference(value: object) -> TypeGuard[Reference]:
    return isinstance(value, dict) and list(value) == ["secret"]


def checked_secret_name(name: object) -> str:
    """Validates a secret's name. The message leaves it out, in case the secret itself was written there."""
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name.strip())):
        raise InputError("a secret's name is 1 to 64 ASCII letters, digits, or . _ - after the first")
    return name.strip()


def checked_value(value: object) -> Value:
    if isinstance(value, Mapping) and is_reference(spelt := {key_spelling(key): name for key, name in value.items()}):
        return {"secret": checked_secret_name(spelt["secret"])}
    if isinstance(value, str) or type(value) is int:
        return value if isinstance(value, str) else str(value)
    raise InputError("write text in quotes, or {secret: NAME}")


def trimmed(value: Value) -> Value:
    return type(value)(value.strip()) if isinstance(value, str) else value


def references_in(value: object) -> Iterator[str]:
    """The names of the secrets that any part of a document refers to, whether or not the document is valid."""
    for key, part in value.items() if isinstance(value, Mapping) else ():
        if key_spelling(key) == "secret" and isinstance(part, str):
            yield part.strip()
        yield from references_in(part)


@dataclass(frozen=True, kw_only=True)
class Credentials:
    """A watch's login and secret headers with their values filled in. Watches with equal ones share a session."""

    origin: str
    login: dict[str, Any] | None = field(default=None, repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, order=True)
class Cookie:
    """A stored cookie. It has no expiry: the site knows when it ends, and a sliding one would cost a write a check."""

    domain: str
    path: str
    name: str
    value: str | None = field(repr=False)
    secure: bool


@dataclass(frozen=True, kw_only=True)
class Session:
    """The signed-in state of one login."""

    cookies: tuple[Cookie, ...] = ()
    is_open: bool = False
    tried_at: datetime | None = None
    """When the site was last asked to let us in."""
    pages: dict[str, bool] = field(default_factory=dict)
    """The pages that it has opened, by fingerprint. False for one that looks half signed out even then.

    Each key ends with the letters of the page's `SignedOutClue`s.
    """
    refusals: int = 0
    refusal: str | None = None
    held_until: datetime | None = None

    def refused(self, reason: str, now: datetime) -> Self:
        until = now + min(FIRST_HOLD * (1 << min(self.refusals, 8)), LONGEST_HOLD)
        return replace(self, is_open=False, tried_at=now, refusals=self.refusals + 1, refusal=reason, held_until=until)

    def opened(self, page: str, looks_signed_in: bool) -> Self:
        pages = dict(list((self.pages | {page: looks_signed_in}).items())[-_KEPT_PAGES:])
        return replace(self, is_open=True, pages=pages, refusals=0, refusal=None, held_until=None)
