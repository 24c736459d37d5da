"""Edits that the passing of time explains. They show only in a pair of lines, and only one way round."""

import re
from datetime import datetime, timedelta

from feedscout.diff.sequences import tight
from feedscout.noise.spans import Span, runs_of, wrappers
from feedscout.noise.ticking import without
from feedscout.noise.times import HOUR, MOMENT, RELATIVE
from feedscout.noise.vocabulary import any_word
from feedscout.page.content import Line

AGED = "a recent time that has become a date"
COUNTDOWN = "a countdown"

_LENGTH = re.compile(r"(?<![\w.,])(\d{1,4})\s?(d|days?|tagen?|jours?|días?|h|hours?|hrs?|std|stunden?|heures?|horas?"
                     r"|m|mins?|minut\w{1,2}|s|secs?|se[ck][ou]nd\w{0,2})\b", re.IGNORECASE)  # fmt: skip
_UNITS = {"st": 3600, "d": 86400, "t": 86400, "j": 86400, "h": 3600, "m": 60, "s": 1}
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
    if not (was_recent or (re.fullmatch(rf"{HOUR}(?: Uhr)?", old.text) and _is_the_same_moment(old, new, then))):
        return False
    hours = [re.findall(HOUR, line.text, re.IGNORECASE) for line in (old, new)]
    if all(hours) and hours[0] != hours[1]:
        return False
    before, after = without(old.text, old_spans), without(new.text, new_spans)
    kept = [moment for moment in MOMENT.findall(before) if not re.match(HOUR, moment)]
    return _undated(before) == _undated(after) != tight(after) and all(moment in after for moment in kept)


def _undated(text: str) -> str:
    undated = without(text, [Span(*match.span(), AGED) for match in MOMENT.finditer(text)])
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
    days = {(then + timedelta(hours=offset)).day for offset in (-12, 0, 14)}
    return any(int(figure) in days for figure in re.findall(r"\d+", new.text)[:3] if len(figure) <= 2)


def is_running_out(text: str) -> bool:
    return bool(_RUNNING_OUT.search(text))


def has_counted_down(old: Line, new: Line, elapsed: timedelta | None) -> bool:
    """The time left fell by the time that passed. If it did anything else, the deadline moved."""
    if elapsed is None or not is_running_out(new.text):
        return False
    if _LENGTH.sub("", old.text).split() != _LENGTH.sub("", new.text).split():
        return False
    before, after = (
        [(int(count), _UNITS.get(unit[:2].lower()) or _UNITS[unit[0].lower()]) for count, unit in _LENGTH.findall(text)]
        for text in (old.text, new.text)
    )
    if not (before and after):
        return False
    fall = sum(count * unit for count, unit in before) - sum(count * unit for count, unit in after)
    return fall > 0 and abs(fall - elapsed.total_seconds()) < max(before[-1][1], after[-1][1], 120)
