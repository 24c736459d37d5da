"""Finds the user that a typed name means, so that `Ann` and `ann` do not become two.

Names are stored as they were first typed. A store from an earlier release may hold both, and each then keeps its own.
"""

import logging
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from feedscout.errors import InputError
from feedscout.model.watch import DEFAULT_OWNER
from feedscout.pipeline.ports import Key, Table
from feedscout.pipeline.store import CHANNEL_ROWS, DOCUMENT, USER

log = logging.getLogger(__name__)

ACCESS_PARTITION, USER_ROWS = "access", "user#"
_MOST_NAMED = 5


def owner_named(table: Table, name: str) -> str:
    """The name itself if it is in use or new, and otherwise its spelling in the store, with a warning."""
    others = other_spellings(table, name)
    if len(others) > 1:
        raise InputError(f"{name!r} could be the user {' or '.join(map(repr, others))}; write it as one of those")
    if others:
        log.warning("taking %r for the user %r", name, others[0])
    return others[0] if others else name


def other_spellings(table: Table, name: str) -> list[str]:
    """The names in use that differ from this one only in case. There are none for a name that is in use itself."""
    return [] if is_in_use(table, name) else namesakes(name, names_in_use(table))


def is_in_use(table: Table, name: str) -> bool:
    return bool(
        name == DEFAULT_OWNER
        or table.get(Key(ACCESS_PARTITION, USER_ROWS + name))
        or any(table.query(USER + name, rows) for rows in ("feed#all", DOCUMENT, CHANNEL_ROWS))
    )


def instead_of(table: Table, name: str) -> str:
    """Advice on whom a name that is not in use may have meant. There is none while the store has nobody."""
    if is_in_use(table, name) or not (names := _stored_names(table)):
        return ""
    spellings = {_folded(each): each for each in sorted({DEFAULT_OWNER, *names})}
    if nearest := get_close_matches(_folded(name), spellings, n=1, cutoff=0.5):
        return f"did you mean {spellings[nearest[0]]!r}?"
    return f"the users are {', '.join(sorted(names)[:_MOST_NAMED])}{', …' * (len(names) > _MOST_NAMED)}."


def names_in_use(table: Table) -> set[str]:
    """Also those who own something and were never added as users. On AWS this scans the table."""
    return {DEFAULT_OWNER, *_stored_names(table)}


def _stored_names(table: Table) -> set[str]:
    added = {row.key.sk.removeprefix(USER_ROWS) for row in table.query(ACCESS_PARTITION, USER_ROWS)}
    return {*added, *(key.pk.removeprefix(USER) for key in table.keys(USER))}


def namesakes(name: str, names: Iterable[str]) -> list[str]:
    return sorted(other for other in names if other != name and _folded(other) == _folded(name))


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold()
