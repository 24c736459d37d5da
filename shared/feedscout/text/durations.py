"""Finds lengths of time ("3 days") and ages ("3 days ago", "yesterday") in text, in every CLDR language.

No language is asked for, since a page often names a wrong one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cache, lru_cache
from typing import NamedTuple

from feedscout.text.cldr import COUNT, cldr
from feedscout.text.words import WORD, words_of

SECONDS_IN = {"second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
SECONDS_IN |= {"month": 2_629_800, "year": 31_557_600}

# CLDR has only what software writes. People and their date libraries add these.
_ONE = frozenset(
    {"a", "an", "one", "few", "several", "einem", "einer", "wenigen", "un", "une", "quelques"}
    | {"uno", "una", "unos", "unas", "um", "uma", "een", "en", "ett"}
)
_ROUGHLY = ("about", "almost", "over", "less than", "a", "etwa", "ca", "environ", "moins d", "moins de", "cerca de",
            "menos de", "circa")  # fmt: skip
_AND = frozenset({"and", "und", "et"})
_JUST_NOW = (
    *("just now", "moments ago", "a moment ago", "gerade eben", "soeben", "à l'instant", "il y a quelques instants"),
    *("ahora mismo", "zojuist", "przed chwilą", "только что", "たった今", "刚刚", "방금"),
)
_AGO_AFTER = ("ago", "fa", "geleden", "temu", "sedan", "siden", "sitten", "lalu", "önce", "atrás", "назад", "тому")
_AGO_BEFORE = ("vor", "il y a", "hace", "há", "před", "acum")
"""These go with a unit of any language, since a theme is often half translated."""
_UNITS_THAT_MEAN_AGO = {"másodperce": "second", "perce": "minute", "órája": "hour", "napja": "day", "hete": "week"}
_UNITS_THAT_MEAN_AGO |= {"hónapja": "month"}
_LOOSE_UNITS = {
    "second": "moment moments momento momentos instant instants instante instantes",
    "minute": "mn",
    "hour": "hs hod timer ч",
    "week": "w wks",
    "month": "mos mth mths mon",
    "year": "yrs",
}
"""Units only where something else shows that a time is meant."""

_UNIT = "@"
"""Stands for any unit in a phrase."""
_DEADLINE_ENDINGS = ("まで", "迄", "から", "より", "까지")
"""After 3日前, these make it "until three days before"."""
_FOREIGN_SIGN = re.compile(r"[·•|()\[\];:/+=!?]")
_MOST_PARTS = 4


class Duration(NamedTuple):
    """A length of time or an age, and where it stands in its text."""

    start: int
    end: int
    seconds: int
    unit: str
    """The finest that it names."""
    is_named: bool = False
    """It is a day or period by name, such as "yesterday". Those are also ordinary words."""
    may_mean_before: bool = False
    """Many languages say "3 days ago" and "3 days before departure" with the same words."""

    def before(self, moment: datetime) -> datetime:
        """Months and years go by the calendar."""
        if self.unit not in ("month", "year"):
            return moment - timedelta(seconds=self.seconds)
        year, month = divmod(moment.year * 12 + moment.month - 1 - self.seconds // SECONDS_IN["month"], 12)
        return moment.replace(year=year, month=month + 1, day=min(moment.day, 28))


class _Meaning(NamedTuple):
    unit: str = ""
    """Empty if the phrase takes any."""
    number: int = 1
    """For a phrase that has none."""
    is_named: bool = False
    may_mean_before: bool = False


@dataclass
class _Phrases:
    """A tree of phrases, a word to a level."""

    following: dict[str, "_Phrases"] = field(default_factory=dict)
    meaning: _Meaning | None = None
    """Of the phrase that ends here."""

    def add(self, words: list[str], meaning: _Meaning) -> None:
        branch = self
        for word in words:
            branch = branch.following.setdefault(word, _Phrases())
        branch.meaning = branch.meaning or meaning


class _Count(NamedTuple):
    end: int
    """The position of the word after it."""
    number: int
    earlier_seconds: int = 0
    """Of the parts before it, as in "1 day, 3 hours"."""
    unit: str = ""


@lru_cache(maxsize=512)
def ages_in(text: str) -> tuple[Duration, ...]:
    """In order, and apart from each other."""
    found = _Text(text, _units(loosely=True)).matches(_ages())
    return tuple(age for age in found if not text.startswith(_DEADLINE_ENDINGS, age.end))


def lengths_in(text: str, *, loosely: bool = False) -> tuple[Duration, ...]:
    """In order, and apart from each other. The length within an age is one too. Read `loosely`, "3w" is one."""
    return tuple(_Text(text, _units(loosely=loosely)).matches(_lengths()))


class _Text:
    def __init__(self, text: str, units: dict[str, str]) -> None:
        self._text, self._units = text, units
        self._found = list(WORD.finditer(text))
        self._words = [*(word[0].casefold() for word in self._found), "", "", ""]  # so that looking ahead is safe

    def matches(self, phrases: _Phrases) -> Iterator[Duration]:
        free = 0
        for position, word in enumerate(self._words):
            if position >= free and (word in phrases.following or word in _count_starts() or word.isdecimal()):
                end, meaning, count = max(self._continued(phrases, position, None), default=(0, None, None), key=_end)
                if meaning and (duration := self._duration(position, end, meaning, count)):
                    free = end
                    yield duration

    def _continued(
        self, phrases: _Phrases, position: int, count: _Count | None
    ) -> Iterator[tuple[int, _Meaning | None, _Count | None]]:
        """Each way in which the words from here on finish a phrase."""
        if phrases.meaning:
            yield position, phrases.meaning, count
        if branch := phrases.following.get(self._words[position]):
            yield from self._continued(branch, position + 1, count)
        if (branch := phrases.following.get(COUNT)) and (found := self._count(position)):
            yield from self._continued(branch, found.end, found)
        if (branch := phrases.following.get(_UNIT)) and count and (unit := self._units.get(self._words[position])):
            yield from self._continued(branch, position + 1, count._replace(unit=unit))

    def _count(self, position: int) -> _Count | None:
        """A number with what may lead up to it: "about 3", "a few", "1 day and 3"."""
        words = self._words
        is_rough = (len(lead) for lead in _roughly() if tuple(words[position : position + len(lead)]) == lead)
        starts = (*(position + skipped for skipped in is_rough), position)
        start = next((each for each in starts if words[each] in _ONE or self._is_number(each)), None)
        if start is None:
            return None
        count = _Count(start + 1, int(words[start]) if words[start].isdecimal() else 1)
        for _ in range(_MOST_PARTS - 1):
            unit, following = self._units.get(words[count.end]), count.end + 1 + (words[count.end + 1] in _AND)
            finer = unit and self._is_number(following) and self._units.get(words[following + 1])
            if not (unit and finer and SECONDS_IN[finer] < SECONDS_IN[unit]) or self._is_parted(count.end, following):
                break
            count = _Count(
                following + 1, int(words[following]), count.earlier_seconds + count.number * SECONDS_IN[unit]
            )
        return count

    def _is_parted(self, first: int, last: int) -> bool:
        """Whether a sign between these words shows that they are not one phrase."""
        return bool(_FOREIGN_SIGN.search(self._text, self._found[first].start(), self._found[last].end()))

    def _is_number(self, position: int) -> bool:
        return self._words[position].isdecimal() and len(self._words[position]) <= 4

    def _duration(self, first: int, end: int, meaning: _Meaning, count: _Count | None) -> Duration | None:
        start, stop = self._found[first].start(), self._found[end - 1].end()
        unit = meaning.unit or (count.unit if count else "")
        is_part_of_a_code = self._words[first].isdecimal() and re.match(
            "[A-Za-z]", self._text[max(start - 1, 0) : start]
        )
        is_a_year = unit == "year" and count is not None and count.number > 999
        if is_part_of_a_code or is_a_year or self._is_parted(first, end - 1):
            return None
        count = count or _Count(end, meaning.number)
        seconds = count.earlier_seconds + count.number * SECONDS_IN[unit]
        return Duration(start, stop, seconds, unit, meaning.is_named, meaning.may_mean_before)


def _end(match: tuple[int, object, object]) -> int:
    return match[0]


@cache
def _roughly() -> list[tuple[str, ...]]:
    return [tuple(words_of(lead)) for lead in _ROUGHLY]


@cache
def _count_starts() -> frozenset[str]:
    return _ONE | {lead[0] for lead in _roughly()}


@cache
def _units(*, loosely: bool) -> dict[str, str]:
    by_unit = [*(_LOOSE_UNITS.items() if loosely else ()), *cldr()["units"].items()]
    return {name: unit for unit, names in by_unit for name in names.split()}


@cache
def _lengths() -> _Phrases:
    phrases = _Phrases()
    phrases.add([COUNT, _UNIT], _Meaning())
    return phrases


@cache
def _ages() -> _Phrases:
    phrases = _Phrases()
    for name, names in cldr()["named_ages"].items():
        count, unit = name.split()
        for each in names:
            phrases.add(each.split(), _Meaning(unit, int(count), is_named=True))
    for each in _JUST_NOW:
        phrases.add(words_of(each), _Meaning("second", 0))
    for name, unit in _UNITS_THAT_MEAN_AGO.items():
        phrases.add([COUNT, name], _Meaning(unit))
    for ago in _AGO_AFTER:
        phrases.add([COUNT, _UNIT, ago], _Meaning())
    for ago in _AGO_BEFORE:
        phrases.add([*ago.split(), COUNT, _UNIT], _Meaning())
    starts = tuple(f"{ago} " for ago in _AGO_BEFORE)
    for unit, ages in cldr()["ages"].items():
        for each in ages:
            is_sure = each.startswith(starts) or each.endswith((*_AGO_AFTER, "前", "전"))
            phrases.add(each.split(), _Meaning(unit, may_mean_before=not is_sure))
    return phrases
