"""When a watch of changedetection.io is checked."""

import re
from typing import Any

from feedscout.importing.fields import flag, mapping, number, text, whole
from feedscout.importing.job import Job
from feedscout.importing.windows import DAY, cron_for, every, is_always

_SECONDS = {"weeks": 604_800, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}
_THEIR_DEFAULT = 3 * 3600
_LONGEST = 366 * DAY
_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")


def put_triggers(job: Job, watch: dict[str, Any], settings: dict[str, Any]) -> None:
    shared = mapping(settings.get("requests"))
    source = shared if flag(watch.get("time_between_check_use_default")) else watch
    seconds = _seconds(source) or _seconds(shared) or _THEIR_DEFAULT
    minutes = min(max(seconds // 60, 1), _LONGEST)
    job.document["triggers"] = [every(minutes)]
    if not 60 <= seconds <= _LONGEST * 60:
        job.note(f"an interval runs from 1 minute to 366 days, so it is checked {every(minutes)}")
    if any(part and number(part) is None for part in mapping(source.get("time_between_check")).values()):
        job.note(f"its interval is not all numbers, so it is checked {every(minutes)}")
    limit = mapping(source.get("time_schedule_limit"))
    if flag(limit.get("enabled")):
        default_zone = mapping(settings.get("application")).get("scheduler_timezone_default")
        _put_windows(job, limit, minutes, text(limit.get("timezone")).strip() or text(default_zone).strip())


def _seconds(source: dict[str, Any]) -> int:
    parts = mapping(source.get("time_between_check"))
    total = sum(whole(parts.get(unit)) * size for unit, size in _SECONDS.items())
    return total or whole(source.get("minutes_between_check")) * 60


def _put_windows(job: Job, limit: dict[str, Any], interval: int, zone: str) -> None:
    days = [(place, mapping(limit.get(name))) for place, name in enumerate(_DAYS)]
    windows = [_window(place, day) for place, day in days if flag(day.get("enabled"))]
    if not (windows and all(windows)):
        job.note("its time window was left out, since it is empty or unreadable")
    elif not is_always(windows) and job.put("its time window", triggers=cron_for(interval, windows), timezone=zone):
        if not zone:
            job.note("its time window names no zone, and was read as UTC")
        if interval > DAY:
            job.note("it is checked each time that its window opens, which is more often than before")


def _window(place: int, day: dict[str, Any]) -> range:
    time = re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)", text(day.get("start_time")).strip())
    if not time:
        return range(0)
    start, duration = place * DAY + int(time[1]) * 60 + int(time[2]), mapping(day.get("duration"))
    return range(start, start + min(whole(duration.get("hours")) * 60 + whole(duration.get("minutes")), 2 * DAY))
