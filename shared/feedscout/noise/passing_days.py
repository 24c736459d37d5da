"""Finds the changes that only follow the calendar: today's date, a delivery day, a status page's quiet day."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import product

from feedscout.diff.changes import Change, Side
from feedscout.page.blocks import Block, Line
from feedscout.text.date_reader import DateReader, ShownDate
from feedscout.text.dates import Located, cut_out, dates_in, is_moment, moments_in, partial_date
from feedscout.text.durations import ages_in
from feedscout.text.vocabulary import denies, names_a_state

Fetched = tuple[datetime | None, datetime]
"""When the old page was, and the new."""

LONGEST_STAMP = 150
HALF_A_DAY, _RECENT = timedelta(hours=12), timedelta(hours=60)
_LEAST_DAYS = 4
"""In a list of days."""


def is_a_quiet_day(change: Change, fetched: Fetched) -> bool:
    """A list of days has moved on, with nothing to report."""
    return _turns_the_calendar(change, fetched) or _says_that_nothing_happened(change)


def calendar_shape(change: Change, fetched: Fetched) -> str:
    """The rest of a line whose date moved on by the time that passed, as a delivery day does. Otherwise empty."""
    if (
        not (change.old and change.new)
        or len(change.new.line.text) > LONGEST_STAMP
        or names_a_state(change.new.line.text)
    ):
        return ""
    if not (rest := undated(change.new.line.text)) or rest != undated(change.old.line.text):
        return ""
    ages = product(_ages_of_its_date(change.old, fetched[0]), _ages_of_its_date(change.new, fetched[1]))
    has_waited = fetched[0] is not None and fetched[1] - fetched[0] > HALF_A_DAY
    return rest if has_waited and any(abs(was - now) < HALF_A_DAY for was, now in ages) else ""


def _turns_the_calendar(change: Change, fetched: Fetched) -> bool:
    """In a list of days, as a status page has, today's heading has come or a past day's has gone."""
    side = change.latest
    if (
        len(change.sides) > 1
        or not side.page
        or not isinstance(side.line, Block)
        or side.line.links
        or not is_moment(side.line.text)
    ):
        return False
    if change.new:
        is_due = is_recent(side, fetched[1])
    else:
        is_due = min(_ages_of_its_date(side, fetched[1]), default=_RECENT) > _RECENT
    start = max(side.line.number - 20, 0)
    near = side.line.tree.texts[start : start + 40]
    return is_due and sum(len(text) < 40 and is_moment(text) for text in near) >= _LEAST_DAYS


def _says_that_nothing_happened(change: Change) -> bool:
    """Under a day's heading, in the words of several other days: "No incidents reported today"."""

    def is_filler(line: Line) -> bool:
        if not (isinstance(line, Block) and denies(line.text) and is_moment(line.text_above)):
            return False
        near = line.tree.texts[max(line.number - 20, 0) : line.number + 20]
        return sum(line.text.startswith(text.rstrip(".")) and denies(text) for text in near) >= _LEAST_DAYS

    return all(is_filler(side.line) for side in change.sides)


def is_recent(side: Side | None, fetched: datetime | None) -> bool:
    """Its one date is the day of the fetch, or the day before."""
    return any(-HALF_A_DAY <= age <= _RECENT for age in _ages_of_its_date(side, fetched))


def _ages_of_its_date(side: Side | None, fetched: datetime | None) -> list[timedelta]:
    """There may be two, since 03/04 may be either way round. None unless the line has one date."""
    if side is None or fetched is None or len(dates_in(side.line.text, loosely=True)) != 1:
        return []
    shown = ShownDate(side.line.text)
    languages = (side.page.language if side.page else "", "en-gb")
    days = (DateReader([shown], language, fetched).read(shown) for language in languages)
    return [fetched - day for day in days if day]


def undated(text: str) -> str | None:
    """Its other words and figures. None if it has no date."""
    month = None if ages_in(text) else partial_date(text)  # an age that is no noise is a rule
    dates: Sequence[Located] = moments_in(text, loosely=True) or ([month] if month else [])
    return " ".join(re.findall(r"\w+", cut_out(text, dates, " "))) if dates else None
