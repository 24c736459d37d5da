"""Triggers in words, with their next times."""

from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim

from feedscout.model.cron import Cron
from feedscout.model.triggers import Interval, parse_trigger
from feedscout.model.watch import UserURL
from feedscout.text.strings import counted

_SHOWN = 3


@dataclass(frozen=True)
class Timing:
    words: list[str]
    times: list[str]
    """On the clock of the watch's zone. None are left once every trigger's last year has passed."""
    zone: str


def timing_of(watch: UserURL, now: datetime, resting_until: datetime | None = None) -> Timing:
    """A failing watch skips the triggers that fire while it rests."""
    times: list[datetime] = []
    start = max(now, resting_until or now)
    while len(times) < _SHOWN and (time := watch.timetable.next_after(times[-1] if times else start)):
        times.append(time.astimezone(ZoneInfo(watch.timezone)))
    spelt = [
        f"{time:%a} {time.day} {time:%b}{f' {time.year}' * (time.year != now.year)}, {time:%H:%M}" for time in times
    ]
    return Timing([_in_words(parse_trigger(text), now) for text in watch.triggers], spelt, watch.timezone)


def _in_words(trigger: Cron | Interval, now: datetime) -> str:
    if isinstance(trigger, Interval):
        size, unit = next(
            each for each in ((1440, "day"), (60, "hour"), (1, "minute")) if trigger.minutes % each[0] == 0
        )
        return f"Every {counted(trigger.minutes // size, unit).removeprefix('1 ')}"
    words = CronSim(trigger.unix, now).explain()
    if trigger.nearest_weekday:
        words = (
            f"{words.removesuffix(' every day')}, on the weekday nearest to day {trigger.nearest_weekday} of the month"
        )
    if trigger.years != Cron("").years:
        years = sorted(trigger.years)
        is_run = len(years) > 2 and years[-1] - years[0] < len(years)
        words += f", from {years[0]} to {years[-1]}" if is_run else f", in {', '.join(map(str, years))}"
    return words
