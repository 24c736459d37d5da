"""Says how many entries a feed lists: its newest, and all recent ones up to a limit, past which it says so.

A reader that polls daily then misses nothing, even if it is a day late. The limits keep a feed's row well under
DynamoDB's 400 kB, and its files within what readers take and a function can hold.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from feedscout.model.news import LeftOut, kilobytes_of, number_of
from feedscout.model.source import number_at

RECENT_HOURS = 48
MAX_ENTRIES = 1000
MAX_KILOBYTES = 8000
"""Of the entries' bodies, as `kilobytes_of` counts them."""
HOUR = timedelta(hours=1) // timedelta(milliseconds=1)
"""As a difference of fetch numbers."""
_BETWEEN_NOTICES = 24 * HOUR


def latest_number(keys: Iterable[str], now: datetime) -> int:
    """What "recent" is counted back from. Not the clock alone, or entries that waited in a queue would be born old."""
    return min(max(map(number_of, keys), default=0), number_at(now))


def recent_since(latest: int) -> int:
    return latest - RECENT_HOURS * HOUR


def room_for(keys: Sequence[str]) -> int:
    """How many of these, from the first, are within the limits."""
    room = MAX_KILOBYTES
    for position, key in enumerate(keys[:MAX_ENTRIES]):
        if (room := room - kilobytes_of(key)) < 0:
            return position
    return min(len(keys), MAX_ENTRIES)


def noting_cut(left_out: LeftOut | None, cut: Iterable[int], latest: int) -> LeftOut | None:
    """Takes in the numbers of entries that found no room. Safe to repeat, and a new notice comes at most once a day."""
    since, newest = recent_since(latest), max(cut, default=None)
    if left_out and max(left_out.newest, left_out.told) < since:
        left_out = None
    if newest is None or newest < since or (left_out and newest <= left_out.newest):
        return left_out
    return LeftOut(newest, left_out.told if left_out and latest < left_out.told + _BETWEEN_NOTICES else latest)


def kept_by_a_watch(
    keys: Sequence[str], at_least: int, left_out: LeftOut | None, now: datetime
) -> tuple[tuple[str, ...], LeftOut | None]:
    """Of a watch's keys, newest first, those that its own feed lists; and what it says of the others."""
    latest = latest_number(keys, now)
    recent = sum(number_of(key) >= recent_since(latest) for key in keys)
    count = max(at_least, room_for(keys[:recent]))
    return tuple(keys[:count]), noting_cut(left_out, map(number_of, keys[count:]), latest)
