"""Lays out a value's history as a step chart with two axes. Places are percentages, so the text keeps its size."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from itertools import count, islice, takewhile
from zoneinfo import ZoneInfo

from feedscout.values.value import Point, Reading

_MOST_STEPS, _MOST_DATES, _MOST_DOTS = 5, 4, 60
_SHORTEST = timedelta(minutes=2)
_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, *(days * 1440 for days in (1, 2, 3, 7, 14)))
_MONTHS = (1, 2, 3, 6, *(years * 12 for years in (1, 2, 5, 10, 25, 100)))
_AMOUNT = re.compile(r"(?P<before>[^\d+−-]{0,8})[+−-]?(?P<figures>\d(?:[\d.,'’\s]*\d)?)(?P<after>\D{0,8})")


@dataclass(frozen=True)
class Tick:
    place: float
    """From the left, or from the top."""
    label: str


@dataclass(frozen=True, kw_only=True)
class Plot:
    path: str
    dots: list[tuple[float, float, Point]]
    """None where there are too many to tell apart, except the last."""
    levels: list[Tick]
    dates: list[Tick]
    low: Point
    high: Point
    start: datetime


def plot_of(points: Sequence[Point], now: datetime, zone: ZoneInfo) -> Plot | None:
    """Draws each value until the next. The line breaks where there was none, or only one in another currency."""
    latest = next((point.value for point in reversed(points) if point.value.number is not None), None)
    if latest is None:
        return None
    numbers = {
        index: point.value.number
        for index, point in enumerate(points)
        if point.value.number is not None and point.value.is_comparable(latest)
    }
    low, high = min(numbers, key=numbers.__getitem__), max(numbers, key=numbers.__getitem__)
    levels = _levels(numbers[low], numbers[high])
    start, last = points[0].at, max(now, points[-1].at)
    end = max(last, start + _SHORTEST)

    def x_of(time: datetime) -> float:
        return round((time - start) / (end - start) * 100, 2)

    def y_of(number: Decimal) -> float:
        return round(float((levels[-1] - number) / (levels[-1] - levels[0])) * 100, 2)

    path, dots, xs = "", [], [*(x_of(point.at) for point in points), x_of(last)]
    for index, number in numbers.items():
        path += f"V{y_of(number):g}" if index - 1 in numbers else f"M{xs[index]:g} {y_of(number):g}"
        path += f"H{xs[index + 1]:g}"
        dots.append((xs[index], y_of(number), points[index]))
    return Plot(
        path=path,
        dots=dots if len(dots) <= _MOST_DOTS else dots[-1:],
        levels=[Tick(y_of(level), label) for level, label in zip(levels, _labels(levels, latest), strict=True)],
        dates=[Tick(x_of(time), label) for time, label in _dates(start.astimezone(zone), end)],
        low=points[low],
        high=points[high],
        start=start,
    )


def _levels(low: Decimal, high: Decimal) -> list[Decimal]:
    """Multiples of 1, 2 or 5 times a power of ten that take in both. Whole numbers get no fractions between them."""
    if low == high:
        margin = abs(low) / 20 or Decimal(1)
        low, high, is_whole = max(low - margin, min(low, Decimal(0))), high + margin, low == low.to_integral_value()
    else:
        is_whole = (low, high) == (low.to_integral_value(), high.to_integral_value())
    least = (high - low).adjusted() - 1
    steps = (Decimal(each).scaleb(power) for power in count(max(least, 0) if is_whole else least) for each in (1, 2, 5))
    while True:
        step = next(steps)
        first = int((low / step).to_integral_value(ROUND_FLOOR))
        last = int((high / step).to_integral_value(ROUND_CEILING))
        if last - first <= _MOST_STEPS:
            return [step * multiple for multiple in range(first, last + 1)]


def _labels(levels: Sequence[Decimal], like: Reading) -> list[str]:
    """With the currency or unit and the decimal mark that the page writes, unless it shortens the number, as "2k"."""
    decimals = max(0, -min(level.normalize().as_tuple().exponent for level in levels))  # type: ignore[operator]
    decimals = max(decimals, 2) if decimals and like.currency else decimals
    before, after, marks = "", f" {like.currency}".rstrip(), {}
    if (found := _AMOUNT.fullmatch(like.written)) and like.number is not None:
        whole, _, fraction = f"{abs(like.number):f}".partition(".")
        figures = found["figures"]
        if re.sub(r"\D", "", figures) == whole + fraction:
            before, after = found["before"], found["after"]
            has_comma = figures.endswith(f",{fraction}") if fraction else "." in figures
            marks = str.maketrans(",.", ".,") if has_comma else {}
    texts = (f"{abs(level):,.{decimals}f}".translate(marks) for level in levels)
    return [f"{'−' * (level < 0)}{before}{text}{after}" for level, text in zip(levels, texts, strict=True)]


def _dates(start: datetime, end: datetime) -> list[tuple[datetime, str]]:
    """The finest round times on the clock of `start` of which there are few enough for a phone."""
    choices = [*((_by_minutes, each) for each in _MINUTES), *((_by_months, each) for each in _MONTHS)]
    for times_by, step in choices:
        after = (each for each in times_by(start, step) if each[0] >= start.astimezone(UTC))
        ticks = list(islice(takewhile(lambda each: each[0] <= end, after), _MOST_DATES + 1))
        if len(ticks) <= _MOST_DATES:
            break
    return list(dict(ticks).items())  # an hour that the clocks skip is the same moment as the next


def _by_minutes(start: datetime, minutes: int) -> Iterator[tuple[datetime, str]]:
    midnight = start.replace(hour=0, minute=0, second=0, microsecond=0)
    for number in count():
        time = (midnight + timedelta(minutes=minutes * number)).astimezone(UTC).astimezone(start.tzinfo)
        yield time.astimezone(UTC), f"{time:%H:%M}" if time.hour or time.minute else f"{time.day} {time:%b}"


def _by_months(start: datetime, months: int) -> Iterator[tuple[datetime, str]]:
    for number in count(start.year * 12 // months * months, months):
        time = datetime(number // 12, number % 12 + 1, 1, tzinfo=start.tzinfo)
        yield time.astimezone(UTC), f"{time:%Y}" if time.month == 1 else f"{time:%b}"
