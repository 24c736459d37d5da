"""The values that a watch has seen, as its memory keeps them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from typing import Any, Self

from feedscout.values.reading import Reading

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
