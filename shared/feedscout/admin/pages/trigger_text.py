"""Says in words what a trigger was taken to mean."""

import calendar
from collections.abc import Iterable
from datetime import datetime

from cronsim import CronSim

from feedscout.model.trigger_words import DAY, EVERY_WEEKDAY, LAST, WEEKDAY_NAMES, Calendar
from feedscout.model.triggers import Cron, Interval, InWords, Trigger
from feedscout.text.strings import counted

_UNITS = ((DAY, "day"), (60, "hour"), (1, "minute"))
_SHORTEST_MONTH = 28


def described(trigger: Trigger, now: datetime) -> str:
    if isinstance(trigger, Interval):
        return _every(trigger.minutes)
    if isinstance(trigger, InWords):
        return f"{_times(trigger.calendar)} {_days(trigger.calendar)}"
    words = CronSim(trigger.unix, now).explain()
    if day := trigger.nearest_weekday:
        words = f"{words.removesuffix(' every day')}, on the weekday nearest to day {day} of the month"
    if trigger.years != Cron("").years:
        years = sorted(trigger.years)
        is_run = len(years) > 2 and years[-1] - years[0] < len(years)
        words += f", from {years[0]} to {years[-1]}" if is_run else f", in {', '.join(map(str, years))}"
    return words


def _every(minutes: int) -> str:
    size, unit = next((size, unit) for size, unit in _UNITS if minutes % size == 0)
    return f"Every {counted(minutes // size, unit).removeprefix('1 ')}"


def _times(days: Calendar) -> str:
    clocks = [f"{time // 60:02}:{time % 60:02}" for time in days.times]
    if days.step and len(clocks) > 1:
        return f"{_every(days.step)} from {clocks[0]} to {clocks[-1]}"
    return f"At {_listed(clocks)}"


def _days(days: Calendar) -> str:
    numbers = sorted(days.weekdays)
    names = [WEEKDAY_NAMES[number] for number in numbers]
    months = "every month" if days.month_step == 1 else _listed(calendar.month_name[1 :: days.month_step])
    if days.weeks:
        return f"on the {_listed(map(_ordinal, days.weeks))} {names[0]} of {months}"
    if days.dates:
        proviso = ", if it has that day" if max(days.dates) > _SHORTEST_MONTH else ""
        return f"on the {_listed(map(_ordinal, days.dates))} day of {months}{proviso}"
    if days.weekdays == EVERY_WEEKDAY:
        return "every day"
    is_run = len(numbers) > 2 and numbers[-1] - numbers[0] < len(numbers)
    return f"on {names[0]} through {names[-1]}" if is_run else f"on {_listed(names)}"


def _ordinal(number: int) -> str:
    ending = "th" if 11 <= number <= 13 else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return "last" if number == LAST else f"{number}{ending}"


def _listed(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
