"""Reads a trigger that is written in English: "daily", "weekdays at 08:00", "every 15 minutes from 9 to 17".

Every word must be understood, and a phrase with two readings is refused, since a guess would go unnoticed.
"""

import re
import unicodedata
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

from feedscout.errors import InputError

DAY = 1440
"""In minutes, as all times here are."""
LAST = -1
USUAL_TIME = 8 * 60
"""For days that are given with no time."""
WEEKDAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
EVERY_WEEKDAY = frozenset(range(7))

_WEEK = 7 * DAY
_NOON = DAY // 2
_MINUTES_IN = {"m": 1, "h": 60, "d": DAY, "w": _WEEK}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}
_HOURS_OF = {"morning": (0, 12, 8), "afternoon": (12, 19, 15), "evening": (16, 24, 19), "night": (18, 30, 23)}
"""The first hour, the end, and an example."""
_FORMS = "write it like daily, weekdays at 08:00 or every 6h, or write five cron fields (0 8 * * MON-FRI)"
_WHOLE_UNITS = "write an interval in whole minutes, hours or days: every 15m, every 6h, every 2d"

_FIRST_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_NUMBERS = dict(enumerate(_FIRST_NUMBERS, 1)) | {15: "fifteen", 20: "twenty", 30: "thirty"}
_RESPELLINGS = (
    (r"[‐-―−]", "-"),
    (r"^@ ?(?=[a-z])|[.!]$| ?o['’]? ?clock\b", ""),
    (r"(?<![a-z])([ap])\.m\b\.?", r"\1m"),
    (r"(?<=[a-z])\.", ""),
    (r"\beach\b", "every"),
    (r"\beveryday\b", "every day"),
    (r"\b(?:to|through|thru|until|till)\b", "-"),
    (r" ?- ?", "-"),
    (r"\bhalf[- ]hourly\b|\bevery half[- ](?:an )?hour\b", "every 30 minutes"),
    (r"\bevery quarter[- ](?:of an )?hour\b", "every 15 minutes"),
    (r"\b(hour|week|month|quarter|year)ly\b", r"every \1"),
    (r"\bannually\b", "every year"),
    (r"\bfortnightly\b|\bevery fortnight\b", "every 2 weeks"),
    (r"\bnightly\b", "every night"),
    (r"\bdaily\b", "every day"),
    (r"\bonce (?=every\b)", ""),
    (r"\bonce (?:an?|per)\b", "every"),
    (r"\btwice\b", "2 times"),
    (r"\bevery other\b", "every 2"),
    (r"\bon the hour\b", "at :00"),
    (r"\b(?:12 )?(?:noon|midday)\b", "12:00pm"),
    (r"\b(?:12 )?midnight\b", "00:00"),
    (r"\bfirst\b", "1st"),
    (r"\bsecond(?= (?:mon|tue|wed|thu|fri|sat|sun|of|min|hour|day|week))", "2nd"),
    (r"\bthird\b", "3rd"),
    (r"\bfourth\b", "4th"),
    (r"\bevery (\d+)(?:st|nd|rd|th)(?= (?:min|hour|day|week|month)\w*\b(?! (?:of|in) ))", r"every \1"),
    *((rf"\b{word}\b", str(number)) for number, word in _NUMBERS.items()),
)

_AND = r"(?: ?[,&+/] ?(?:and )?| and )"
_NAME = r"(?:mon|tues?|wed(?:nes)?|thu(?:rs?)?|fri|sat(?:ur)?|sun)(?:day)?s?\b"
_DAYS = rf"(?:{_NAME}(?:-{_NAME})?|(?:(?:week|work|working|business) ?days?|week[- ]?ends?)\b)"
_DAY_LIST = rf"{_DAYS}(?:(?:{_AND}| )(?:on |every )?{_DAYS})*"
_CLOCK = r"(\d{1,2})(?:[:.h](\d\d))?(?: ?([ap])m)?(?![\w:]|\.\d)"
_ORDINAL = r"(?:\d{1,2}(?:st|nd|rd|th)|last)\b"
_ORDINALS = rf"{_ORDINAL}(?:{_AND}(?:on )?(?:the )?{_ORDINAL})*"
_OF_THE_MONTH = r" (?:of|in) (?:the|every|a) month\b"
_LENGTH = r"(\d{1,9})? ?(minutes?|mins?|m|hours?|hrs?|h|days?|d|weeks?|wks?|w)(?![a-z]| ?(?:days?|ends?)\b)"

_CLAUSES = {
    "frequency": r"\d{1,4} ?(?:times|x) (?:an?|per|every) (?:hour|day|week|month)\b",
    "months": r"every (?:\d{1,2} )?(?:month|quarter|year)s?\b",
    "daily": r"every day\b",
    "step": rf"every ?{_LENGTH}(?: ?(?:and )?(?=\d){_LENGTH})?",
    "nth weekday": rf"{_ORDINALS} {_NAME}(?:{_OF_THE_MONTH})?",
    "dates": rf"(?:{_ORDINALS}(?: day\b)?|day \d{{1,2}}\b)(?:{_OF_THE_MONTH})?",
    "exceptions": rf"(?:except|but not|not) (?:on |at |for )?{_DAY_LIST}",
    "weekdays": _DAY_LIST,
    "minute": r":[0-5]\d\b",
    "window": rf"between {_CLOCK} and {_CLOCK}|{_CLOCK}-{_CLOCK}",
    "times": rf"{_CLOCK}(?:(?:{_AND}| )(?:at )?{_CLOCK}(?!-| times))*",
    "part of the day": r"(?:morning|afternoon|evening|night)s?\b",
    "": r"[ ,@]|(?:and|at|on|in|the|from|only|every)\b",
}
_REFUSALS = {
    r"\bbi-?(?:week|month)ly": "that may mean twice in the period, or every second one; write every 2 weeks, "
    "twice a week, or on the 1st and 15th",
    r"every ?(?:\d+[.,]\d|\d* ?(?:s|secs?|seconds?)\b)": _WHOLE_UNITS,
    r"every \d+(?: (?:on|at|from|between)\b|-)": "say every how many of what, as in every 2 hours",
    rf"every \d+ {_NAME}": "weeks cannot be skipped; write the 1st and 3rd Monday of the month, or every 2 weeks",
    r"\b(?:business|office|working|work) hours": "hours differ; write every hour on weekdays from 9 to 17",
    r"\b(?:utc|gmt|[cew]es?t|[ecmp][sd]?t|[bij]st|[a-z]{4,}/(?!mon|tue|wed|thu|fri|sat|sun)[a-z_]+)\b": "the time "
    "zone is a setting of its own; leave it out here, as in every day at 08:00",
}


@dataclass(frozen=True, kw_only=True)
class Calendar:
    """Times of day on some days. At most one of `weekdays` and `dates` is narrowed."""

    times: tuple[int, ...]
    """From midnight."""
    step: int | None = None
    """Between the times, if they were given as a run."""
    weekdays: frozenset[int] = EVERY_WEEKDAY
    """Monday is 0."""
    weeks: tuple[int, ...] = ()
    """Which of the month's such weekdays, from 1, or LAST. All, if empty."""
    dates: tuple[int, ...] = ()
    """Days of the month, or LAST. All, if empty."""
    month_step: int = 1
    """Counted from January."""


class _Clock(NamedTuple):
    hour: int
    minute: int
    half: str
    """The first letter of am or pm, or empty."""
    is_open: bool
    """It could be on a 12-hour clock, and does not say which half."""

    @property
    def time(self) -> int:
        return (self.hour % 12 + 12 * (self.half == "p") if self.half else self.hour) * 60 + self.minute


def read_words(text: str) -> int | Calendar:
    """Gives the minutes of an interval, if no day or time is named. Raises InputError."""
    said = _clauses_of(_respelt(text))
    if said.keys() == {"daily"}:
        return DAY
    if "daily" in said and said.keys() & {"months", "dates", "nth weekday"}:
        raise InputError("say once how often: every day at 08:00, or monthly on the 1st")
    said.pop("daily", None)
    step = _step_of(said)
    if step is not None and said.keys() <= {"step", "frequency"}:
        return step
    if step is not None and step >= DAY and step not in (DAY, _WEEK):
        raise InputError(
            "an interval of over a day cannot keep to days or times; "
            "write every 2 days, or name the days: Mondays and Thursdays at 08:00"
        )
    if step == _WEEK and "weekdays" not in said:
        raise InputError("say which day of the week, as in Mondays at 08:00")
    step = step if step is not None and step < DAY else None
    times = _times_of(said) if step is None else _run_of(said, step)
    calendar = Calendar(times=times, step=step, weekdays=_weekdays_of(said))
    if said.keys() & {"months", "dates", "nth weekday"}:
        calendar = _monthly(calendar, said)
    if step and times[-1] < times[0] and (calendar.weekdays != EVERY_WEEKDAY or calendar.dates):
        raise InputError(
            "it is unclear which day the hours after midnight belong to; "
            "write two triggers, as in hourly on Fridays from 22 to 24, and hourly on Saturdays from 0 to 6"
        )
    return calendar


def _respelt(text: str) -> str:
    text = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    for pattern, spelling in _RESPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text.strip()


def _clauses_of(text: str) -> dict[str, str]:
    """Cuts the text into its clauses, by kind."""
    for pattern, refusal in _REFUSALS.items():
        if re.search(pattern, text):
            raise InputError(refusal)
    if re.fullmatch(r"\d+(?: ?(?:m|mins?|minutes?|h|hrs?|hours?|d|days?))?|every ?\d+", text):
        raise InputError("this may be an interval or a time of day; write every 8h, or every day at 8")
    said: dict[str, str] = {}
    while text:
        matches = ((kind, match[0]) for kind, pattern in _CLAUSES.items() if (match := re.match(pattern, text)))
        kind, words = next(matches, ("", ""))
        if not words:
            raise InputError(f"the word {text.split()[0][:30]!r} is not understood here; {_FORMS}")
        if kind in said:
            raise InputError(
                "a trigger has one set of days and one of times, as in Mon and Thu at 8:00 and 17:30; "
                "write another trigger for the rest"
            )
        said |= {kind: words} if kind else {}
        text = text[len(words) :]
    if not said:
        raise InputError(_FORMS)
    return said


def _step_of(said: dict[str, str]) -> int | None:
    if "frequency" not in said:
        lengths = re.findall(_LENGTH, re.sub("every|and", "", said["step"])) if "step" in said else []
        return sum(int(count or 1) * _MINUTES_IN[unit[0]] for count, unit in lengths) if lengths else None
    count, unit = _numbers_in(said["frequency"])[0], said["frequency"].split()[-1]
    if "step" in said or not count:
        raise InputError("say once how often, as in twice a day or every 12 hours")
    if unit == "month":
        _require_as_many(count, len(_numbers_in(said.get("dates", ""))), "dates, as in on the 1st and 15th")
        return None
    if unit == "week" and len(said) > 1:
        _require_as_many(count, len(_weekdays_of(said)), "days, as in Mondays and Thursdays at 08:00")
        return None
    if unit == "day" and len(said) > 1:
        _require_as_many(count, len(_clocks_in(said.get("times", ""))), "times, as in weekdays at 08:00 and 17:00")
        return None
    step, rest = divmod(_MINUTES_IN[unit[0]], count)
    if rest:
        raise InputError(f"that leaves no whole minutes between checks; write every {max(step, 1)}m")
    return step


def _require_as_many(count: int, named: int, what: str) -> None:
    if count != named:
        raise InputError(f"name all {count} {what}")


def _weekdays_of(said: dict[str, str]) -> frozenset[int]:
    named = said.get("weekdays") or said.get("nth weekday")
    days = (_days_in(named) if named else EVERY_WEEKDAY) - _days_in(said.get("exceptions", ""))
    if not days:
        raise InputError("no day is left; write it like every day except Sunday")
    return days


def _days_in(text: str) -> frozenset[int]:
    starts, days = [name[:3].lower() for name in WEEKDAY_NAMES], set[int]()
    for words in re.findall(rf"\b{_DAYS}", text):
        ends = [starts.index(name[:3]) for name in re.findall(_NAME, words)] or ([5, 6] if "end" in words else [0, 4])
        days.update((ends[0] + ahead) % 7 for ahead in range((ends[-1] - ends[0]) % 7 + 1))
    return frozenset(days)


def _monthly(calendar: Calendar, said: dict[str, str]) -> Calendar:
    if said.keys() & {"weekdays", "exceptions"} or said.keys() >= {"dates", "nth weekday"}:
        raise InputError(
            "name either dates or one weekday, as in on the 1st of the month, or the 1st Monday of the month"
        )
    if "step" in said and calendar.step is None:
        raise InputError("say once how often, as in monthly on the 1st")
    period = said.get("months", "every month")
    month_step = (_numbers_in(period) or [1])[0] * _MONTHS_IN[period.split()[-1].removesuffix("s")]
    if month_step not in (1, 2, 3, 4, 6, 12):
        raise InputError("the months must divide a year, as in every 3 months; or write every 150 days")
    days = said.get("dates") or said.get("nth weekday") or "1st"
    numbers = tuple(sorted(set(_numbers_in(days)), key=lambda number: (number == LAST, number)))
    is_by_weekday = "nth weekday" in said
    if is_by_weekday and "months" not in said and "month" not in days:
        raise InputError("that may count weeks or the days of a month; write the 2nd Monday of the month")
    if not all(number == LAST or 1 <= number <= (5 if is_by_weekday else 31) for number in numbers):
        raise InputError("no month has that day; write on the 28th, or on the last day of the month")
    weeks, dates = (numbers, ()) if is_by_weekday else ((), numbers)
    return replace(calendar, weeks=weeks, dates=dates, month_step=month_step)


def _numbers_in(text: str) -> list[int]:
    return [LAST if found == "last" else int(found) for found in re.findall(r"\d+|last", text)]


def _clocks_in(text: str) -> list[_Clock]:
    clocks = []
    for hour, minute, half in re.findall(_CLOCK, text):
        clock = _Clock(int(hour), int(minute or 0), half, not half and hour[0] != "0" and int(hour) <= 12)
        if clock.minute > 59 or clock.time > DAY or (half and not 1 <= clock.hour <= 12):
            raise InputError("there is no such time of day; write it like 08:30, 20:30 or 8:30 pm")
        clocks.append(clock)
    return clocks


def _times_of(said: dict[str, str]) -> tuple[int, ...]:
    if "window" in said or "minute" in said:
        raise InputError("say how often within the day, as in every hour from 9 to 17, or every hour at :15")
    clocks, part = _clocks_in(said.get("times", "")), said.get("part of the day", "").removesuffix("s")
    if part and not clocks:
        raise InputError(f"the {part} has many hours; name one, as in every day at {_HOURS_OF[part][2]:02}:00")
    if any(clock.time == DAY for clock in clocks):
        raise InputError("24:00 belongs to the next day; write 00:00 or 23:59")
    if part:
        times = tuple(sorted({_within(part, clock) for clock in clocks}))
        if part == "night" and times[0] < _NOON and said.keys() - {"times", "part of the day", "step"}:
            raise InputError("a night ends on the next day; name that day, as in Saturdays at 02:00")
        return times
    # "8 and 9 pm" and "9 and 5" are on a 12-hour clock, where only some of the times say which half.
    for first, second in pairwise(clocks):
        if first.is_open and second.half == "p" and first.hour < second.hour < 12:
            raise _either_half(first)
        if second.is_open and first.hour <= 12 and second.time < first.time:
            raise _either_half(second)
    return tuple(sorted({clock.time for clock in clocks})) or (USUAL_TIME,)


def _within(part: str, clock: _Clock) -> int:
    first, end, example = _HOURS_OF[part]
    for time in (clock.time, (clock.time + _NOON) % DAY) if clock.is_open else (clock.time,):
        if (time - first * 60) % DAY < (end - first) * 60:
            return time
    raise InputError(f"that time is not in the {part}; write it like every day at {example:02}:00")


def _either_half(clock: _Clock) -> InputError:
    early, late = (f"{clock.hour % 12 + half:02}:{clock.minute:02}" for half in (0, 12))
    return InputError(f"{clock.hour} may be before or after noon; write {early} or {late}")


def _run_of(said: dict[str, str], step: int) -> tuple[int, ...]:
    """The times of a step within the day, in the order of their window. Both of its ends count."""
    if "times" in said or "part of the day" in said or not step:
        raise InputError("give an interval its first and last time, as in every 2 hours from 08:00 to 20:00")
    first, last = _window_of(said["window"]) if "window" in said else (0, DAY - 1)
    if "minute" in said:
        if step % 60 or first % 60:
            raise InputError("only whole hours can keep to a minute, as in every hour at :15")
        first += int(said["minute"][1:])
    return tuple(time % DAY for time in range(first, max(first, last) + 1, step))


def _window_of(text: str) -> tuple[int, int]:
    """The end is past DAY if it is on the next day. One at midnight is left to that day."""
    start, end = _clocks_in(text)
    if start.is_open and end.half == "p" and 0 < start.hour % 12 < end.hour % 12:
        raise _either_half(start)
    if end.is_open and end.time <= start.time < end.time + _NOON:
        raise _either_half(end)
    first = start.time % DAY
    last = end.time if end.time > first else end.time + DAY
    return first, last - (last in (DAY, first + DAY))
