"""What the value module follows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, Self

from feedscout.text.money import is_same_currency


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A number, a state, or both. With neither, the filters left nothing."""

    number: Decimal | None = None
    currency: str = ""
    written: str = ""
    """The number for a reader, with its currency."""
    state: str = ""
    """A stock state, or any short text that has no number."""
    subject: str = ""
    """The product's name, if the page gives it."""
    others: Mapping[Decimal, str] = field(default_factory=dict)
    """The further numbers in the text, each as written. Beside a price, only prices."""

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.written, self.state))) or "no value"

    def is_comparable(self, other: "Reading") -> bool:
        return is_same_currency(self.currency, other.currency)

    def is_same_amount(self, other: "Reading") -> bool:
        return self.number == other.number and self.is_comparable(other)

    def is_same(self, other: "Reading") -> bool:
        return self.is_same_amount(other) and self.state.casefold() == other.state.casefold()


MAX_POINTS = 500

_KEY = "value"
_VERSION = 1


@dataclass(frozen=True)
class Point:
    at: datetime
    """The check that first saw it. It held until the next point."""
    value: Reading


@dataclass
class Series:
    points: list[Point] = field(default_factory=list)
    told: Reading | None = None
    """The last value that the user heard of, while later ones have been too close to it to tell."""

    @classmethod
    def load(cls, memory: Mapping[str, Any]) -> Self:
        stored = memory.get(_KEY) or {}
        if stored.get("version") != _VERSION:
            return cls()
        points = [Point(datetime.fromisoformat(at), _reading(*value)) for at, *value in stored["points"]]
        return cls(points, _reading(*stored["told"]) if stored["told"] else None)

    def dump(self) -> dict[str, Any]:
        points = [[point.at.isoformat(), *_fields(point.value)] for point in self.points[-MAX_POINTS:]]
        return {_KEY: {"version": _VERSION, "points": points, "told": _fields(self.told) if self.told else None}}

    def add(self, at: datetime, value: Reading) -> None:
        """Only a change is a point, so a steady value costs no write."""
        if not (self.points and self.points[-1].value.is_same(value)):
            self.points.append(Point(at, value))


def history(memory: Mapping[str, Any]) -> list[Point]:
    """Oldest first. Plot `point.value.number`, which is None for a state, and label it `str(point.value)`."""
    return Series.load(memory).points


def _fields(value: Reading) -> list[str | None]:
    return [None if value.number is None else str(value.number), value.currency, value.written, value.state]


def _reading(number: str | None, currency: str, written: str, state: str) -> Reading:
    return Reading(number=None if number is None else Decimal(number), currency=currency, written=written, state=state)
