"""An interval that holds only in some hours of the week, as cron triggers."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby

DAY = 1440
_WEEK = 7 * DAY
_DAYS = ("MON", "TUE", "WED", "THU", "FRI", "SAT", "SUN")


def every(minutes: int) -> str:
    size, unit = next((size, unit) for size, unit in ((DAY, "d"), (60, "h"), (1, "m")) if minutes % size == 0)
    return f"every {minutes // size}{unit}"


def is_always(windows: Iterable[range]) -> bool:
    return len({minute % _WEEK for window in windows for minute in window}) == _WEEK


def cron_for(interval: int, windows: Iterable[range]) -> list[str]:
    """Windows are minutes since Monday began. Each is checked as it opens, and never less often than `interval`."""
    step = interval // 60 * 60 or max(size for size in range(1, interval + 1) if 60 % size == 0)
    minutes: dict[tuple[int, int], set[int]] = defaultdict(set)
    for window in windows:
        for time in window[::step]:
            minutes[time % _WEEK // DAY, time % DAY // 60].add(time % 60)
    hours: dict[tuple[str, int], list[int]] = defaultdict(list)
    for (day, hour), own in sorted(minutes.items()):
        hours[_field(own, 60), day].append(hour)
    days: dict[str, list[int]] = defaultdict(list)
    for (minute_field, day), own_hours in hours.items():
        days[f"{minute_field} {_field(own_hours, 24)}"].append(day)
    return [f"{time} * * {_field(own_days, 7, _DAYS)}" for time, own_days in days.items()]


def _field(values: Iterable[int], count: int, names: tuple[str, ...] = ()) -> str:
    ordered = sorted(values)
    if len(ordered) == count:
        return "*"
    if len(ordered) > 3 and not names and ordered[1] > 1 and ordered == list(range(0, count, ordered[1])):
        return f"*/{ordered[1]}"
    runs = ([value for _, value in run] for _, run in groupby(enumerate(ordered), lambda pair: pair[1] - pair[0]))
    ends = (dict.fromkeys((run[0], run[-1])) for run in runs)
    return ",".join("-".join(names[end] if names else str(end) for end in pair) for pair in ends)
