"""Cron triggers in the Unix and AWS dialects, for the local timer and for EventBridge Scheduler."""

import calendar
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import groupby, takewhile
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from feedscout.errors import InputError

_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_MINUTES, _HOURS, _DAYS, _MONTH_NUMBERS, _YEARS = range(60), range(24), range(1, 32), range(1, 13), range(1970, 2200)
_LONGEST_EXPRESSION = 256
_ANY_TIME = datetime(2000, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Cron:
    unix: str
    """Five fields, as cronsim reads them."""
    years: frozenset[int] = frozenset(_YEARS)
    nearest_weekday: int | None = None
    """The day of an AWS `15W`. `unix` then has a star for the day, and this picks one in each month."""

    def next_after(self, now: datetime, zone: ZoneInfo) -> datetime | None:
        """As Debian's cron does it: a time that DST skips fires just after the gap, a repeated one once."""
        local = now.astimezone(zone)
        for year in sorted(year for year in self.years if year >= local.year):
            start = local if year == local.year else datetime(year - 1, 12, 31, 23, 59, 59, tzinfo=zone)
            times = (_first_after(now, CronSim(unix, start), year) for unix in self._unix_in(year))
            if found := min(filter(None, times), default=None):
                return found
        return None

    def _unix_in(self, year: int) -> Iterator[str]:
        """cronsim has no `15W`, so that is written out as one date for each month."""
        if self.nearest_weekday is None:
            yield self.unix
            return
        minute, hour, *_ = self.unix.split()
        for month in CronSim(self.unix, _ANY_TIME).months:
            if day := _nearest_weekday(year, month, self.nearest_weekday):
                yield f"{minute} {hour} {day} {month} *"

    def scheduler_expressions(self) -> list[str]:
        """Expressions that together fire when this does. Scheduler takes one rule about days in each."""
        parsed = CronSim(self.unix, _ANY_TIME)
        time = f"{_field(parsed.minutes, _MINUTES)} {_field(parsed.hours, _HOURS)}"
        months, years = _field(parsed.months, _MONTH_NUMBERS), _field(self.years, _YEARS)
        rules = [(f"{self.nearest_weekday}W", "?")] if self.nearest_weekday else _day_rules(parsed)
        expressions = [f"cron({time} {day} {months} {weekday} {years})" for day, weekday in rules]
        if max(map(len, expressions)) > _LONGEST_EXPRESSION:
            raise InputError(f"it needs over {_LONGEST_EXPRESSION} characters in Scheduler; split it into two triggers")
        return expressions


def _first_after(now: datetime, times: Iterable[datetime], last_year: int) -> datetime | None:
    in_range = (time.astimezone(UTC) for time in takewhile(lambda time: time.year <= last_year, times))
    return next((time for time in in_range if time > now), None)


def _nearest_weekday(year: int, month: int, wanted: int) -> int | None:
    length = calendar.monthrange(year, month)[1]
    if wanted > length:
        return None
    near = (day for day in (wanted, wanted - 1, wanted + 1, wanted - 2, wanted + 2) if 1 <= day <= length)
    return next(day for day in near if calendar.weekday(year, month, day) < calendar.SATURDAY)


def parse_unix(text: str) -> Cron:
    fields = text.upper().split()
    if len(fields) != 5:
        raise InputError(
            "write five cron fields (0 8 * * MON-FRI), AWS's six inside cron(...), or an interval (every 6h)"
        )
    minute, hour, day, month, weekday = fields
    # 7 is Sunday too, so 7-2 runs from Sunday to Tuesday.
    weekday = _unwrap(re.sub(r"(?<![^,])7-(?!7)", "0-", weekday), range(7), _WEEKDAYS)
    return _checked(Cron(" ".join([*_time_and_month(minute, hour, day, month), weekday])))


def parse_aws(text: str) -> Cron:
    """The inside of `cron(...)`, where weekdays count from 1 for Sunday and the last field is the year."""
    fields = text.upper().split()
    if len(fields) != 6:
        raise InputError("cron(...) takes six fields: minute, hour, day, month, weekday, year")
    minute, hour, day, month, weekday, year = fields
    if (day == "?") == (weekday == "?"):
        raise InputError("in cron(...) exactly one of day and weekday must be ?")
    if "/" in weekday:
        raise InputError("cron(...) allows no step in the weekday; list the days")
    nearest = re.fullmatch(r"([1-9]|[12]\d|3[01])W", day)
    weekday = re.sub(r"(?<![#\d])\d+", _unix_weekday, {"?": "*", "L": "SAT"}.get(weekday, weekday))
    day = "*" if nearest or day == "?" else day
    unix = " ".join([*_time_and_month(minute, hour, day, month), _unwrap(weekday, range(7), _WEEKDAYS)])
    return _checked(Cron(unix, _years(year), int(nearest[1]) if nearest else None))


def _checked(cron: Cron) -> Cron:
    try:
        cron.scheduler_expressions()
    except CronSimError as error:
        raise InputError(f"{str(error).lower()}; the fields are minute, hour, day, month, weekday") from None
    return cron


def _unix_weekday(number: re.Match[str]) -> str:
    if not 1 <= int(number[0]) <= 7:
        raise InputError("in cron(...) weekdays run from 1 (Sunday) to 7")
    return str(int(number[0]) - 1)


def _time_and_month(minute: str, hour: str, day: str, month: str) -> list[str]:
    return [
        _unwrap(minute, _MINUTES),
        _unwrap(hour, _HOURS),
        _unwrap(day, _DAYS),
        _unwrap(month, range(1, 13), _MONTHS),
    ]


def _unwrap(field: str, values: range, names: tuple[str, ...] = ()) -> str:
    """Spell out ranges that run past the end, such as 22-2 or FRI-MON, which cronsim refuses."""
    known = {str(n): n for n in values} | {f"{n:02}": n for n in values} | dict(zip(names, values, strict=False))

    def spelt(term: re.Match[str]) -> str:
        first, last = known.get(term[1]), known.get(term[2])
        if first is None or last is None or first <= last:
            return term[0]
        run = [*range(first, values.stop), *range(values.start, last + 1)]
        return ",".join(map(str, run[:: int(term[3] or 1)]))

    return re.sub(r"(?<![^,])(\w+)-(\w+)(?:/([1-9]\d?))?(?![^,])", spelt, field)


def _years(field: str) -> frozenset[int]:
    years: set[int] = set()
    for term in field.split(","):
        match = re.fullmatch(r"(?:\*|(\d{4})(?:-(\d{4}))?)(?:/([1-9]\d?))?", term)
        if not match:
            raise InputError("bad year")
        first = int(match[1] or _YEARS[0])
        last = int(match[2] or (first if match[1] and not match[3] else _YEARS[-1]))
        if not _YEARS[0] <= first <= last <= _YEARS[-1]:
            raise InputError(f"years run from {_YEARS[0]} to {_YEARS[-1]}")
        years.update(range(first, last + 1, int(match[3] or 1)))
    return frozenset(years)


def _day_rules(parsed: CronSim) -> list[tuple[str, str]]:
    """(day, weekday) fields. Unix means "this date or that weekday" unless either begins with a star."""
    plain_weekdays = {day % 7 for day in parsed.weekdays if isinstance(day, int)}
    every_date, every_weekday = parsed.days >= set(_DAYS), len(plain_weekdays) == 7
    by_date = [(rule, "?") for rule in _date_rules(parsed.days)]
    by_weekday = [("?", rule) for rule in _weekday_rules(plain_weekdays, parsed.weekdays)]
    if not parsed.day_and:
        return [("*", "?")] if every_date or every_weekday else by_date + by_weekday
    if every_weekday:
        return by_date
    if every_date:
        return by_weekday
    raise InputError("Scheduler cannot require a date and a weekday at once; restrict only one of them")


def _date_rules(days: set[int]) -> Iterator[str]:
    if plain := days.intersection(_DAYS):
        yield _field(plain, _DAYS)
    if CronSim.LAST in days:
        yield "L"
    if CronSim.LAST_WEEKDAY in days:
        yield "LW"


def _weekday_rules(plain: set[int], weekdays: Iterable[int | tuple[int, int]]) -> Iterator[str]:
    if plain:
        yield ",".join(_WEEKDAYS[day] for day in sorted(plain))
    for day, nth in sorted({(item[0] % 7, item[1]) for item in weekdays if isinstance(item, tuple)}):
        yield f"{day + 1}L" if nth == CronSim.LAST else f"{day + 1}#{nth}"


def _field(chosen: Iterable[int], values: range) -> str:
    numbers = sorted(chosen)
    if len(numbers) == len(values):
        return "*"
    step = numbers[1] - numbers[0] if len(numbers) > 2 else 1
    if step > 1 and numbers == list(range(numbers[0], values.stop, step)):
        return f"{numbers[0]}/{step}"
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), key=lambda pair: pair[1] - pair[0])]
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
