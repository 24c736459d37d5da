"""Writes times for pages, in the user's zone."""

import re
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from markupsafe import Markup

from feedscout.text.strings import counted

_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"))
_STORED_MOMENT = re.compile(r"\b(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) UTC\b(?![-+]\d)", re.ASCII)
"""As `text.strings.moment` writes it."""


def absolute(zone: ZoneInfo, time: datetime | str) -> str:
    try:
        local = _parsed(time).astimezone(zone)
    except OverflowError:  # a page may date an item in the year 1
        local = _parsed(time)
    name = f"{local:%Z}"
    return f"{local:%Y-%m-%d %H:%M:%S} {name if name[:1].isalpha() else 'UTC' + name}"


def relative(zone: ZoneInfo, now: datetime, time: datetime | str) -> Markup:
    time = _parsed(time)
    seconds = (time - now).total_seconds()
    span = next((counted(round(abs(seconds) / size), unit) for size, unit in _UNITS if abs(seconds) >= size), None)
    words = (f"in {span}" if span else "in a moment") if seconds > 0 else (f"{span} ago" if span else "just now")
    return Markup('<time datetime="{}" title="{}">{}</time>').format(time.isoformat(), absolute(zone, time), words)


def rezoned(zone: ZoneInfo, message: str) -> str:
    """A stored error or note with its times in the zone. Not for a watched page's text, which must stay as it is."""

    def local(found: re.Match[str]) -> str:
        try:
            return absolute(zone, datetime.fromisoformat(found[1]).replace(tzinfo=UTC))
        except ValueError:
            return found[0]

    return _STORED_MOMENT.sub(local, message)


def _parsed(time: datetime | str) -> datetime:
    return datetime.fromisoformat(time) if isinstance(time, str) else time
