"""Reading the dates of a list, in the page's language."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone
from email.utils import parsedate_to_datetime
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import Any

from feedscout.cpu_limit import check_cpu_limit
from feedscout.listing.item import Shown
from feedscout.text.dates import CLOCK, NUMERIC, RELATIVE, full_date, partial_date

_ENGLISH = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_ENGLISH, 1) for size in (3, 4, 9)}
# Tried after the page's own, since many pages name no language, or that of their theme.
_COMMON_LANGUAGES = (
    *("en", "de", "fr", "es", "pt", "it", "nl", "ru", "pl", "zh"),
    *("ja", "ko", "sv", "tr", "id", "cs", "uk", "hu", "ro", "fi", "el", "vi", "ar", "hi", "bn"),
)
_MOST_MISSES = 50
"""In a row. Each tries every language, and a list with so many has no dates that can be read."""
_YEARLESS_AHEAD = timedelta(days=90)
"""A date without a year is the latest that is no further ahead than this."""


class Calendar:
    """Reads one list's dates. It looks at them all, since one 25/04 settles what 03/04 means."""

    def __init__(self, dates: Sequence[Shown], language: str, at: datetime) -> None:
        self._dates, self._at = dates, at
        self._misses = 0
        self._language, _, self._region = language.lower().replace("_", "-").partition("-")

    def read(self, shown: Shown) -> datetime | None:
        """Aware, and on the day that the page shows. A time without a zone is taken as UTC."""
        stamp, written = _from_stamp(shown.stamp), full_date(shown.text)
        if stamp is None:
            written = written or full_date(shown.stamp) or partial_date(shown.text)
            return self._from_words(written, shown) if written else self._by_dateparser(shown.text)
        seen = self._from_words(written, shown) if written else None
        return _on_day(stamp, seen.date()) if seen else stamp

    def _from_words(self, match: re.Match[str], shown: Shown) -> datetime | None:
        if match.re is RELATIVE:
            return self._by_dateparser(match[0])
        try:
            day = self._day(match, shown.year)
        except ValueError:
            return None
        return datetime.combine(day, _clock(match.string[match.end() : match.end() + 20]), UTC)

    def _day(self, match: re.Match[str], likely_year: int | None) -> date:
        """Raises ValueError if there is no such day."""
        if match.re is NUMERIC:
            return _numeric_day(match, self._is_month_first)
        parts = match.groupdict()
        month = _month_number(parts["word"].casefold(), self._language) if "word" in parts else int(parts["month"])
        day = int(parts.get("day") or 1)
        if year := (_full_year(parts["year"]) if "year" in parts else likely_year):
            return date(year, month, day)
        latest = self._at + _YEARLESS_AHEAD
        return date(latest.year - ((month, day) > (latest.month, latest.day)), month, day)

    @cached_property
    def _is_month_first(self) -> bool:
        """What the figures allow decides. If they allow both, the page's language does, or else the list's order."""
        found = [match for shown in self._dates if (match := full_date(shown.text)) and match.re is NUMERIC]
        if votes := sum((int(match["two"]) > 12) - (int(match["one"]) > 12) for match in found):
            return votes > 0
        if all(match["mark"] == "." for match in found):
            return False
        if self._language not in ("", "en") or self._region not in ("", "us"):
            return self._language == "en" and self._region in ("ph", "ca")
        with suppress(ValueError):
            month_first, day_first = (_turns([_numeric_day(each, way) for each in found]) for way in (True, False))
            return month_first <= day_first
        return True

    def _by_dateparser(self, text: str) -> datetime | None:
        if not text or len(text) > 60 or self._misses >= _MOST_MISSES:
            return None
        now = self._at.replace(tzinfo=None)
        languages = _languages(self._language) if RELATIVE.search(text) else _languages(self._language)[:1]
        found = _parsed(text, languages, now)
        self._misses = 0 if found else self._misses + 1
        return found and (found if found.tzinfo else found.replace(tzinfo=self._at.tzinfo))


def _from_stamp(stamp: str) -> datetime | None:
    stamp = stamp.strip()
    if re.fullmatch(r"1[0-9]{9}(?:[0-9]{3})?", stamp):
        return datetime.fromtimestamp(int(stamp[:10]), UTC)
    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        with suppress(ValueError, OverflowError):
            found = parse(re.sub(r" ?([+-]\d{4}) [A-Z+-]\w+$| UTC$", r"\1", stamp))
            if 1900 < found.year < 2200:  # generators write year 1 for "none"
                return found if found.tzinfo else found.replace(tzinfo=UTC)
    return None


def _on_day(stamp: datetime, day: date) -> datetime:
    """A stamp is often in UTC while the text is local. The same instant, in the nearest zone where it is that day."""
    for hours in sorted(range(-12, 15), key=abs) if stamp.date() != day else ():
        if (moved := stamp.astimezone(timezone(timedelta(hours=hours)))).date() == day:
            return moved
    return stamp


def _clock(text: str) -> time:
    if not (match := CLOCK.search(text)):
        return time()
    hour = int(match[1]) % 12 + 12 * (match[4].lower() == "p") if match[4] else int(match[1])
    return time(hour, int(match[2]), int(match[3] or 0))


def _full_year(digits: str) -> int:
    year = int(digits)
    if len(digits) == 2:
        return year + (2000 if year < 70 else 1900)
    if not 1900 <= year < 2100:
        raise ValueError("a year of another calendar")
    return year


def _numeric_day(match: re.Match[str], is_month_first: bool) -> date:
    one, two = int(match["one"]), int(match["two"])
    month, day = (one, two) if two > 12 or (is_month_first and one <= 12) else (two, one)
    return date(_full_year(match["year"]), month, day)


def _turns(days: list[date]) -> int:
    """How far from sorted they are, either way."""
    return min(sum(a < b for a, b in pairwise(days)), sum(a > b for a, b in pairwise(days)))


def _month_number(word: str, language: str) -> int:
    """0 if it is no month."""
    if word in _MONTH_NUMBERS and language in ("", "en"):
        return _MONTH_NUMBERS[word]
    return next((months[word] for each in _languages(language) if word in (months := _months(each))), 0)


def _languages(language: str) -> tuple[str, ...]:
    from dateparser.data.languages_info import language_order

    language = {"no": "nb", "iw": "he", "in": "id"}.get(language, language)
    return (language, *_COMMON_LANGUAGES) if language in language_order else _COMMON_LANGUAGES


@cache
def _months(language: str) -> dict[str, int]:
    from dateparser.languages.loader import default_loader

    names = default_loader.get_locale(language).info
    return {word.casefold().rstrip("."): number for number, key in enumerate(_ENGLISH, 1) for word in names[key]}


@lru_cache(maxsize=256)
def _parsed(text: str, languages: tuple[str, ...], now: datetime) -> datetime | None:
    """One language at a time, as each takes a while to load and the first nearly always does."""
    import dateparser

    settings: Any = {"RELATIVE_BASE": now, "PREFER_DATES_FROM": "past", "REQUIRE_PARTS": ["day", "month"]}
    for language in languages:
        check_cpu_limit()
        with suppress(ValueError, OverflowError):
            found = dateparser.parse(text, languages=[language], settings=settings)
            if found and 1900 < found.year < 2200:
                return found
    return None
