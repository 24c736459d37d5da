"""Defines the value that a watch follows, and keeps the series of those that it has seen."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from decimal import Decimal
from typing import Any, NamedTuple, Self

from feedscout.model.memory import Memory, Slot
from feedscout.model.records import ONLY_IF_SET
from feedscout.text.money import is_same_currency
from feedscout.text.stock import GONE

MAX_POINTS = 500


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

    @property
    def is_sold_out(self) -> bool:
        return self.state in GONE

    def is_comparable(self, other: "Reading") -> bool:
        return is_same_currency(self.currency, other.currency)

    def is_same_amount(self, other: "Reading") -> bool:
        return self.number == other.number and self.is_comparable(other)

    def is_same(self, other: "Reading") -> bool:
        return self.is_same_amount(other) and self.state.casefold() == other.state.casefold()


class _ValueRow(NamedTuple):
    number: str | None
    currency: str
    written: str
    state: str


class _PointRow(NamedTuple):
    at: datetime
    number: str | None
    currency: str
    written: str
    state: str


@dataclass(frozen=True)
class _StoredSeries:
    points: tuple[_PointRow, ...] = ()
    told: _ValueRow | None = None
    has_told_sold_out: bool = False
    is_cut: bool = field(default=False, metadata=ONLY_IF_SET)


_SLOT = Slot("value", _StoredSeries, "version")


@dataclass(frozen=True)
class Point:
    at: datetime
    """The check that first saw it. It held until the next point."""
    value: Reading


@dataclass
class Series:
    points: list[Point] = field(default_factory=list)
    """Oldest first."""
    told: Reading | None = None
    """The last value that the user heard of, while later ones have been too close to it to tell."""
    has_told_sold_out: bool = False
    """The last that the user heard is that the product cannot be bought."""
    is_cut: bool = False
    """Earlier points have been dropped."""

    @classmethod
    def from_memory(cls, memory: Mapping[str, Any]) -> Self:
        stored = _SLOT.read(memory) or _StoredSeries()
        points = [Point(row.at, _reading(row)) for row in stored.points]
        return cls(points, _reading(stored.told) if stored.told else None, stored.has_told_sold_out, stored.is_cut)

    def to_memory(self) -> Memory:
        points = tuple(_PointRow(point.at, *_row(point.value)) for point in self.points[-MAX_POINTS:])
        told, is_cut = _row(self.told) if self.told else None, self.is_cut or len(self.points) > MAX_POINTS
        return _SLOT.write(_StoredSeries(points, told, self.has_told_sold_out, is_cut))

    def add(self, at: datetime, value: Reading) -> None:
        """Only a change is a point, so a steady value costs no write."""
        if not (self.points and self.points[-1].value.is_same(value)):
            self.points.append(Point(at, value))


def history(memory: Mapping[str, Any]) -> list[Point]:
    """Oldest first. Plot `point.value.number`, which is None for a state, and label it `str(point.value)`."""
    return Series.from_memory(memory).points


def with_earlier_history(memory: Memory, earlier: Mapping[str, Any]) -> Memory:
    """For a watch with a new address. All else that it remembered was about the old page."""
    if not (points := history(earlier)):
        return memory
    series = Series.from_memory(memory)
    joined = replace(series, points=points, is_cut=Series.from_memory(earlier).is_cut)
    for point in series.points:
        joined.add(point.at, point.value)
    return memory | joined.to_memory()


def _row(value: Reading) -> _ValueRow:
    return _ValueRow(None if value.number is None else str(value.number), value.currency, value.written, value.state)


def _reading(row: _ValueRow | _PointRow) -> Reading:
    number = None if row.number is None else Decimal(row.number)
    return Reading(number=number, currency=row.currency, written=row.written, state=row.state)
