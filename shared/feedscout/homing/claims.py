"""Which addresses belong to the same user's other file watches."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from feedscout.model.trail import Claim


@dataclass(frozen=True)
class Standing:
    known_url: str
    """The address to go on from."""
    exclude: frozenset[str]


def standing(mine: Claim, claims: Iterable[Claim], on_page: Collection[str]) -> Standing:
    """Two watches of one file must not shut each other out, and two watches of twins must."""
    rivals = [other for other in claims if other.watch != mine.watch and _is_twin(mine, other, on_page)]
    known_url = mine.locks[0] if mine.locks else mine.given
    # The twin looked like a newer edition, until the user watched it too.
    if any(other.given == known_url for other in rivals):
        known_url = mine.given
    taken = {other.locks[0] if other.locks else other.given for other in rivals}
    return Standing(known_url, frozenset(taken - {known_url}))


def _is_twin(mine: Claim, other: Claim, on_page: Collection[str]) -> bool:
    if mine.given == other.given:
        return False
    if mine.given in on_page and other.given in on_page:
        return True
    return {mine.given, *mine.locks}.isdisjoint({other.given, *other.locks})
