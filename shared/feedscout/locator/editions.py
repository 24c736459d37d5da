"""Which of two editions is the newer."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import Any, Literal

from feedscout.locator.shape import Shape
from feedscout.locator.wording import Wording, numbers_in, wording_of
from feedscout.text.name_dates import Day

Basis = Literal["date", "version", "likely date", "number"]

_STAGE_RANKS = {"alpha": 1, "a": 1, "beta": 2, "b": 2, "pre": 3, "preview": 3, "rc": 4}
_FINISHED = (5, 0)
_REVISED = frozenset({"revised", "updated", "corrected", "amended", "final", "new", "rev", "v"})


@dataclass(frozen=True, slots=True)
class Order:
    step: int
    """Above 0 if the second edition is the newer, below if it is the older."""
    basis: Basis

    @property
    def is_sure(self) -> bool:
        return self.basis in ("date", "version")


class Edition:
    """One address on a page, with the texts of the links to it."""

    def __init__(self, shape: Shape) -> None:
        self.shape = shape
        self.spellings: list[str] = []
        """As the page gives them. Only one of http and https may work."""
        self.texts: list[str] = []

    @cached_property
    def captions(self) -> list[str]:
        """The texts that say more than the address does."""
        address = self.shape.key.casefold()
        texts = dict.fromkeys(text.casefold() for text in self.texts[:8])
        return [text for text in texts if text and not ("." in text and text.split("://")[-1] in address)]

    @cached_property
    def caption(self) -> Wording:
        return wording_of(max(self.captions, key=len, default=""), self.shape.is_program)


def order(one: Edition, other: Edition, style: str) -> Order | None:
    """None if nothing tells. The name is believed first, then the folder, the link's text and the parameters."""
    a, b = one.shape, other.shape
    return (
        _stamps(a.name, b.name, style)
        or _versions(a.folder, b.folder)
        or _stages(a.name, b.name)
        or _dates(a.folder, b.folder, style)
        or _dates(a.name, b.name, style)
        or _dates(a.query, b.query, style)
        or _stamps(one.caption, other.caption, style)
        or _numbers(a.name, b.name)
        or _stages(a.folder, b.folder)
        or _numbers(a.folder, b.folder)
        or _numbers(a.query, b.query)
        or _compared(is_revised(a.name), is_revised(b.name), "number")
    )


def _compared(one: Any, other: Any, basis: Basis) -> Order | None:
    return None if one == other else Order(1 if other > one else -1, basis)


def _stamps(one: Wording, other: Wording, style: str) -> Order | None:
    """An old branch of a program may be built later, and a document's version may restart with each date."""
    version, date = _versions(one, other), _dates(one, other, style, years_only=True)
    return (version or date) if one.has_versions else (date or version)


def _versions(one: Wording, other: Wording) -> Order | None:
    """Part by part, so that 1.10 follows 1.9, and 1.2 equals 1.2.0."""
    for ours, theirs in zip(one.versions, other.versions, strict=False):
        for a, b in zip_longest(ours, theirs, fillvalue=0):
            if a != b:
                return _compared(a, b, "version")
    return None


def _stages(one: Wording, other: Wording) -> Order | None:
    """Of one version, alpha comes before beta, and the finished release last."""
    if one.stage == other.stage or one.numbers != other.numbers:
        return None
    a, b = ((_STAGE_RANKS.get(w.stage[0], 0), w.stage[1]) if w.stage else _FINISHED for w in (one, other))
    return _compared(a, b, "version")


def _dates(one: Wording, other: Wording, style: str, *, years_only: bool = False) -> Order | None:
    if not one.date or not other.date:
        return None
    a, b = one.date.read(style), other.date.read(style)
    if not (a[0] and b[0]):
        step = 0 if years_only else _step_within_year(a, b)
        return Order(step, "likely date") if step else None
    steps = {
        _step(day, other.date.readings[way]) for way, day in one.date.readings.items() if way in other.date.readings
    }
    return Order(_step(a, b), "date" if len(steps) == 1 else "likely date") if _step(a, b) else None


def _step(one: Day, other: Day) -> int:
    return next((1 if b > a else -1 for a, b in zip(one, other, strict=False) if a != b), 0)


def _step_within_year(one: Day, other: Day) -> int:
    """With no year given, January follows December."""
    if min(len(one), len(other)) < 2:
        return 0
    step = _step(one[1:], other[1:])
    return -step if abs(one[1] - other[1]) >= 9 else step


def _numbers(one: Wording, other: Wording) -> Order | None:
    """Counters, and versions written without dots. Numbers compare only where they play the same part."""
    if one.date and other.date and one.skeleton != other.skeleton:
        a, b = (numbers_in(f"{date.before} {date.after}") for date in (one.date, other.date))
        return _compared(a, b, "number")
    a, b = one.numbers, other.numbers
    if one.skeleton != other.skeleton and (bool(one.date) != bool(other.date) or not (a and b)):
        # Uploading a file again under its name makes prices-1.pdf of prices.pdf.
        added = a[len(b) :] or b[len(a) :]
        return _compared(a, b, "number") if len(added) == 1 and added[0] < 10 else None
    if len(a) == len(b) == 1 and _is_new_year(one.core, other.core):
        return _compared(b, a, "likely date")
    return _compared(a, b, "number")


def _is_new_year(one: str, other: str) -> bool:
    """As from readings-1229 to readings-0105."""
    early, late = sorted(re.sub(r"\D", "", text) for text in (one, other))
    return bool(re.fullmatch(r"0[1-3][0-3]\d", early) and re.fullmatch(r"1[0-2][0-3]\d", late))


def is_revised(name: Wording) -> bool:
    return not _REVISED.isdisjoint(name.all_words)
