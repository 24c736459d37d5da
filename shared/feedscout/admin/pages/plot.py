"""A value's history as the coordinates of a step chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from feedscout.values.value import Point

WIDTH, HEIGHT = 1000, 200
_MARGIN = 8


@dataclass(frozen=True)
class Plot:
    path: str
    dots: list[tuple[float, float, Point]]
    low: Point
    high: Point
    start: datetime


def plot_of(points: Sequence[Point], now: datetime) -> Plot | None:
    """A value holds until the next. The line breaks where there was none, or only one in another currency."""
    latest = next((point.value for point in reversed(points) if point.value.number is not None), None)
    if latest is None:
        return None
    numbers = {
        index: point.value.number
        for index, point in enumerate(points)
        if point.value.number is not None and point.value.is_comparable(latest)
    }
    low, high = min(numbers, key=numbers.__getitem__), max(numbers, key=numbers.__getitem__)
    start, spread = points[0].at, numbers[high] - numbers[low]
    seconds = max((max(now, points[-1].at) - start).total_seconds(), 1)
    xs = [round(_MARGIN + (point.at - start).total_seconds() / seconds * (WIDTH - 2 * _MARGIN), 1) for point in points]
    path, dots = "", []
    for index, number in numbers.items():
        share = float((number - numbers[low]) / spread) if spread else 0.5
        y = round(HEIGHT - _MARGIN - share * (HEIGHT - 2 * _MARGIN), 1)
        path += f"V{y}" if index - 1 in numbers else f"M{xs[index]} {y}"
        path += f"H{xs[index + 1] if index + 1 < len(xs) else WIDTH}"
        dots.append((xs[index], y, points[index]))
    return Plot(path, dots, points[low], points[high], start)
