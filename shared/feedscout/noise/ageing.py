"""Edits that the passing of time explains. They show only in a pair of lines, and only one way round."""

import re
from datetime import datetime, timedelta

from feedscout.noise.spans import Span, runs_of, wrappers
from feedscout.noise.ticking import without
from feedscout.noise.times import RELATIVE, days_near
from feedscout.page.content import Line
from feedscout.text.dates import (
    TIME_OF_DAY,
    cut_out,
    moments_in,
)
from feedscout.text.durations import SECONDS_IN, lengths_in
from feedscout.text.words import any_word, tight

AGED = "a recent time that has become a date"
COUNTDOWN = "a countdown"

_RUNNING_OUT = re.compile(
    any_word(
        """(?:ends?|closes|closing|starts?|begins|expires|opens)_in order_within left remaining to_go endet noch reste
        dans quedan"""
    ),
    re.IGNORECASE,
)


def has_aged(old: Line, old_spans: list[Span], new: Line, new_spans: list[Span], then: datetime | None) -> bool:
    """Sites write "2 hours ago" or "11:26" for a while, and the date after that. A date never turns back by itself."""
    was_recent = any(span.reason == RELATIVE for span in old_spans)
    if not (
        was_recent or ((TIME_OF_DAY.fullmatch(old.text.removesuffix(" Uhr"))) and _is_the_same_moment(old, new, then))
    ):
        return False
    hours = [[time[0] for time in TIME_OF_DAY.finditer(line.text)] for line in (old, new)]
    if all(hours) and hours[0] != hours[1]:
        return False
    before, after = without(old.text, old_spans), without(new.text, new_spans)
    kept = [moment.text for moment in moments_in(before) if not TIME_OF_DAY.match(moment.text)]
    return _undated(before) == _undated(after) != tight(after) and all(moment in after for moment in kept)


def _undated(text: str) -> str:
    undated = without(text, [Span(moment.start, moment.end, AGED) for moment in moments_in(text)])
    return tight(re.sub(r"\b(?:on|at|am|um|le|el)\b", "", undated).strip(" ."))


def _is_the_same_moment(old: Line, new: Line, then: datetime | None) -> bool:
    """The markup gives the same instant for both, or the date is that of the day on which only the hour was shown."""
    before, after = (
        [
            box.node.attributes.get("datetime")
            for _, _, own in runs_of(line)
            for box in wrappers(own)
            if box.tag == "time"
        ]
        for line in (old, new)
    )
    if any(before) or not (before and then):
        return any(before) and before == after
    return any(int(figure) in days_near(then) for figure in re.findall(r"\d+", new.text)[:3] if len(figure) <= 2)


def is_running_out(text: str) -> bool:
    return bool(_RUNNING_OUT.search(text))


def has_counted_down(old: Line, new: Line, elapsed: timedelta | None) -> bool:
    """The time left fell by the time that passed. If it did anything else, the deadline moved."""
    if elapsed is None or not is_running_out(new.text):
        return False
    before, after = lengths_in(old.text), lengths_in(new.text)
    if not (before and after) or cut_out(old.text, before).split() != cut_out(new.text, after).split():
        return False
    fall = sum(length.seconds for length in before) - sum(length.seconds for length in after)
    precision = max(SECONDS_IN[before[-1].unit], SECONDS_IN[after[-1].unit], 120)
    return fall > 0 and abs(fall - elapsed.total_seconds()) < precision <= SECONDS_IN["day"]
