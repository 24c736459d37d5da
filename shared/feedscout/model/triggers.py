"""When a watch is due."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from feedscout.errors import InputError
from feedscout.model.cron import Cron, parse_aws, parse_unix

LONGEST_INTERVAL = timedelta(days=366)

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_INTERVAL = re.compile(r"every ?(\d{1,9})? ?(m|mins?|minutes?|h|hrs?|hours?|d|days?)")
_MINUTES_IN = {"m": 1, "h": 60, "d": 1440}
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Interval:
    minutes: int

    def next_after(self, now: datetime, seed: str) -> datetime:
        """Fires on a fixed grid, offset by the seed, so that equal intervals spread over their period."""
        length = timedelta(minutes=self.minutes)
        origin = _EPOCH + timedelta(seconds=int(seed, 16) % (self.minutes * 60))
        return origin + ((now - origin) // length + 1) * length


@dataclass(frozen=True)
class Schedule:
    """One EventBridge Scheduler schedule."""

    expression: str
    timezone: str
    start: datetime | None = None


@lru_cache(maxsize=1024)
def parse_trigger(text: str) -> Cron | Interval:
    text = " ".join(text.lower().split())
    if text.startswith("every"):
        return _parse_interval(text)
    if aws := re.fullmatch(r"cron ?\((.*)\)", text):
        return parse_aws(aws[1])
    return parse_unix(_NICKNAMES.get(text, text))


def _parse_interval(text: str) -> Interval:
    match = _INTERVAL.fullmatch(text)
    if not match:
        raise InputError("write an interval in whole minutes, hours or days: every 15m, every 6h, every 2d")
    minutes = int(match[1] or 1) * _MINUTES_IN[match[2][0]]
    if not 1 <= minutes <= LONGEST_INTERVAL / timedelta(minutes=1):
        raise InputError(f"an interval runs from 1 minute to {LONGEST_INTERVAL.days} days")
    return Interval(minutes)


@dataclass(frozen=True, kw_only=True)
class Timetable:
    """All the triggers of one watch."""

    triggers: tuple[str, ...]
    timezone: str
    seed: str

    def next_after(self, now: datetime) -> datetime | None:
        """None once every trigger's last year has passed."""
        times = (self._next(parse_trigger(text), now) for text in self.triggers)
        return min((time for time in times if time), default=None)

    def period(self, now: datetime) -> timedelta | None:
        """The gap between the next two checks."""
        first = self.next_after(now)
        second = self.next_after(first) if first else None
        return second - first if first and second else None

    def schedules(self, now: datetime) -> list[Schedule]:
        found: list[Schedule] = []
        for trigger in map(parse_trigger, self.triggers):
            if isinstance(trigger, Interval):
                rate = "rate(1 minute)" if trigger.minutes == 1 else f"rate({trigger.minutes} minutes)"
                found.append(Schedule(rate, "UTC", trigger.next_after(now, self.seed)))
            elif self._next(trigger, now):
                found += [Schedule(expression, self.timezone) for expression in trigger.scheduler_expressions()]
        return list(dict.fromkeys(found))

    def _next(self, trigger: Cron | Interval, now: datetime) -> datetime | None:
        if isinstance(trigger, Interval):
            return trigger.next_after(now, self.seed)
        return trigger.next_after(now, ZoneInfo(self.timezone))
