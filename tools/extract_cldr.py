"""Prints `feedscout/text/cldr.json`: the part of Unicode's CLDR that feedscout reads, from Babel and dateparser."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import cache
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.core import get_cldr_version, get_global
from babel.localedata import exists, locale_identifiers
from babel.numbers import get_currency_precision, get_territory_currencies
from dateparser.data.languages_info import language_order
from dateparser.languages.loader import default_loader

from feedscout.text.cldr import ABBREVIATION_SIGNS, COMMON_LANGUAGES, COUNT, CldrData
from feedscout.text.strings import visible
from feedscout.text.words import UNSPACED, word_set, words_of

UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
IN_USE = (date(2025, 1, 1), date(2026, 12, 31))
LANGUAGES = list(
    dict.fromkeys([*COMMON_LANGUAGES, *(name for name in language_order if exists(name.replace("-", "_")))])
)
NOT_AGES = ("before", "till date")
"""dateparser reads these as the past, but a page says them of deadlines."""
ONLY_AFTER_AN_AGE = ("trước", "trước đây")
"""Before the number, it gives a deadline."""
NOT_UNITS = ("a", "den", "jam", "let", "nap", "time", "timer")
"""After a number, these are more often English words than units of time in another language."""
WIDTHS = ("", "-short", "-narrow")
LOCALES = list(dict.fromkeys([*LANGUAGES, *sorted(name.replace("_", "-") for name in locale_identifiers())]))
"""With the regional ones, and the languages that dateparser lacks."""
NAMED_AGES = ("0 day", "1 day", "2 day", "1 week", "1 month", "1 year")
SIGNED = re.compile(r"[-−–+]\W*\{0}(?<!\w-\{0})|^\W*[-−–+]")
OTHER_WORDS_FOR_AGO = {
    "af": ("{} gelede",),
    "am": ("ከ{} በፊት", "{} በፊት"),
    "ar": ("قبل {}", "منذ {}"),
    "az": ("{} əvvəl", "{} öncə"),
    "bn": ("{} আগে", "{} পূর্বে"),
    "el": ("πριν από {}", "πριν {}", "{} πριν"),
    "et": ("{} eest", "{} tagasi"),
    "eu": ("duela {}", "orain dela {}"),
    "fa": ("{} پیش", "{} قبل"),
    "fo": ("{} síðan", "{} síðani"),
    "gu": ("{} પહેલાં", "{} પહેલા"),
    "hi": ("{} पहले", "{} पूर्व"),
    "id": ("{} yang lalu", "{} lalu", "{} yg lalu"),
    "kn": ("{} ಹಿಂದೆ",),
    "lo": ("{}ກ່ອນ", "{}ຜ່ານມາ"),
    "ml": ("{} മുമ്പ്", "{} മുൻപ്"),
    "ms": ("{} lalu", "{} yang lalu", "{} lepas", "{} yang lepas"),
    "my": ("ပြီးခဲ့သည့် {}", "လွန်ခဲ့သော {} က", "လွန်ခဲ့သော {}"),
    "ne": ("{} पहिले", "{} अगाडि", "{} अघि"),
    "nn": ("for {} sidan", "{} sidan"),
    "ro": ("acum {}", "{} în urmă"),
    "sq": ("{} më parë", "para {}"),
    "ta": ("{} முன்", "{} முன்பு", "{} முன்னர்"),
    "te": ("{} క్రితం",),
    "th": ("{}ที่ผ่านมา", "{}ที่แล้ว"),
    "ug": ("{} ئىلگىرى", "{} بۇرۇن"),
    "ur": ("{} پہلے", "{} قبل"),
    "uz": ("{} oldin", "{} avval"),
    "vi": ("{} trước", "cách đây {}"),
}
"""CLDR has one of each row. Date libraries and themes use the others, and put the unit in its plain form."""
DROP_THE_ONE = word_set("ar be bg bs cs cy et fi ga he hr hy ka lt lv pl ru sk sl sr uk")
"""These say "hour ago" for "an hour ago"."""
FRENCH_BEFORE = "avant "
"""Romansh "avant 3 h" is an age, and French is a deadline."""


@cache
def locale(language: str) -> Locale:
    return Locale.parse(language, sep="-")


def supplement(language: str) -> dict[str, Any]:
    """dateparser's words, which add what people write to what CLDR prescribes."""
    info: dict[str, Any] = default_loader.get_locale(language).info
    return info


def joined(words: Iterable[str]) -> str:
    return " ".join(sorted(set(words)))


def single_words(names: Iterable[str]) -> set[str]:
    return {words[0] for name in names if len(words := words_of(name)) == 1 and len(words[0]) > 2}


def months(language: str, *, are_short: bool) -> list[str]:
    found = []
    for number, english in sorted(Locale("en").months["format"]["wide"].items()):
        forms = [locale(language).months[context] for context in ("format", "stand-alone")]
        full, short = (single_words(form[width][number] for form in forms) for width in ("wide", "abbreviated"))
        more = single_words(supplement(language)[english.lower()]) - short
        full |= {word for word in more if len(word) > 4}
        found.append(joined((short | more) - full if are_short else full))
    return found


def weekdays() -> str:
    names = [name for language in COMMON_LANGUAGES for name in locale(language).days["format"]["wide"].values()]
    english = [name for day in Locale("en").days["format"]["wide"].values() for name in supplement("en")[day.lower()]]
    return joined(single_words([*names, *english, "thur", "thurs"]))


def units() -> dict[str, str]:
    """Beyond English and French, one or two letters are as likely a unit of something else."""
    known: dict[str, str] = {}
    for language in COMMON_LANGUAGES:
        for unit in UNITS:
            names = supplement(language)[unit]
            for name in names if language in ("en", "fr") else single_words(names):
                known.setdefault(name.casefold(), unit)
    names = [name for name in known if name.isalpha() and name not in NOT_UNITS]
    return {unit: joined(name for name in names if known[name] == unit) for unit in UNITS}


def phrase(pattern: str) -> str:
    return " ".join(COUNT if word == "0" else word for word in words_of(visible(pattern)))


def date_field(language: str, name: str) -> Any:
    return locale(language)._data["date_fields"][name]  # Babel can format these, but has no public way to list them


@cache
def written(language: str, unit: str, tense: str) -> frozenset[str]:
    return frozenset(each for width in WIDTHS for each in date_field(language, unit + width).get(tense, {}).values())


def patterns(language: str, unit: str, tense: str) -> set[str]:
    return {phrase(each) for each in written(language, unit, tense) if not SIGNED.search(each)}


def reworded(language: str, unit: str) -> set[str]:
    """As date libraries write them: with another word for "ago", and without the number one."""
    frames = OTHER_WORDS_FOR_AGO.get(language, ())

    def in_each_frame(usual: Iterable[str]) -> set[str]:
        matches = ([re.fullmatch(frame.format("(.+)"), each) for frame in frames] for each in usual)
        lengths = {min((match[1] for match in each if match), key=len) for each in matches if any(each)}
        return {*usual, *(frame.format(length) for frame in frames for length in lengths)}

    found = in_each_frame([each for each in written(language, unit, "past") if not SIGNED.search(each)])
    plain = locale(language)._data["unit_patterns"][f"duration-{unit}"].get("long", {}) if frames else {}
    found |= {frame.format(length) for frame in frames for length in plain.values() if "{0}" in length}
    past = date_field(language, unit).get("past", {})
    single = past.get("one", past.get("other", ""))
    if language in DROP_THE_ONE:
        found |= {re.sub(r" (?:אחד |אחת )?\(\{0}\)$", "", each) for each in found}  # Hebrew adds the figure in brackets
        found |= in_each_frame([re.sub(r"\{0} | واحدة?$", "", single)])
    if language in ("id", "ms"):
        found |= in_each_frame([single.replace("{0} ", "se")])
    return set(map(phrase, found))


def colloquial(language: str, unit: str) -> Iterator[str]:
    """Each name of the unit with each word for "ago", as in "3 hrs ago"."""
    usual = patterns(language, unit, "past")
    for ago in (phrase(word) for word in supplement(language).get("ago", []) if word not in NOT_AGES):
        for name in map(phrase, supplement(language)[unit]):
            if re.fullmatch(f"[{UNSPACED}]", name):  # 12月前 is "before December"
                continue
            if ago not in ONLY_AFTER_AN_AGE and not any(each.endswith(ago) for each in usual):
                yield f"{ago} {COUNT} {name}"
            if not any(each.startswith(ago) for each in usual):
                yield f"{COUNT} {name} {ago}"


def has_one_letter_unit(pattern: str) -> bool:
    """Such a phrase may mean anything in another language."""
    return re.search(rf"{COUNT} [a-z]\b", pattern) is not None


def ages(*, are_terse: bool) -> dict[str, list[str]]:
    """Without any phrase that is a plain length or the future in some language. The first language to have one wins."""
    taken = {each for language in LOCALES for unit in UNITS for each in patterns(language, unit, "future")}
    taken |= {f"{COUNT} {phrase(name)}" for each in LANGUAGES for unit in UNITS for name in supplement(each)[unit]}
    found: dict[str, list[str]] = {unit: [] for unit in UNITS}
    for language in LOCALES:
        is_common = language.partition("-")[0] in COMMON_LANGUAGES
        for unit in UNITS:
            new = {*reworded(language, unit), *(colloquial(language, unit) if language in LANGUAGES else ())}
            new |= {re.sub(r"(?<=\w) (?=전)", "", each) for each in new}  # Korean is also written without this space
            terse = {each for each in new if not is_common and has_one_letter_unit(each)}
            wanted = {each for each in terse if not each.startswith(FRENCH_BEFORE)}
            found[unit] += sorted((wanted if are_terse else new - terse) - taken)
            taken |= new if are_terse else new - terse
    return found


def signed_ages() -> dict[str, list[str]]:
    """Without "-3 m", which is a depth."""
    taken = {f"{COUNT} m"}
    found: dict[str, list[str]] = {unit: [] for unit in UNITS}
    for language in LOCALES:
        for unit in UNITS:
            new = {phrase(each) for each in written(language, unit, "past") if SIGNED.search(each)}
            found[unit] += sorted(new - taken)
            taken |= new
    return found


def abbreviations() -> str:
    every = {each for language in LOCALES for unit in UNITS for each in written(language, unit, "past")}
    every |= {each for language in LOCALES for name in NAMED_AGES for each in names_of(language, name)}
    return joined(phrase(each).split()[-1] for each in every if each.endswith(tuple(ABBREVIATION_SIGNS)))


def duals() -> str:
    forms = [date_field(language, unit).get("past", {}) for language in LANGUAGES for unit in UNITS]
    with_two = [each for each in forms if "two" in each and not re.search(r"(?<!\()\{0}", each["two"])]
    return joined(
        word
        for each in with_two
        for word in {*phrase(each["two"]).split()} - {*words_of(f"{each['one']} {each['other']}"), COUNT}
    )


def names_of(language: str, age: str, direction: int = -1) -> set[str]:
    """CLDR's names for an age such as `1 day`."""
    count, unit = age.split()
    names = (date_field(language, unit + width).get("relative", {}) for width in WIDTHS)
    return {name for each in names for offset, name in each.items() if int(offset) == direction * int(count)}


def more_named_ages() -> dict[str, list[str]]:
    taken = {each for names in named_ages().values() for each in names}
    found = {}
    for age in NAMED_AGES:
        names = [name for language in LOCALES for name in names_of(language, age)]
        names += [name for each in LANGUAGES for name in supplement(each)["relative-type"].get(f"{age} ago", [])]
        new = {phrase(name) for name in names if name not in NOT_AGES and not re.search(r"\d", name)}
        found[age] = sorted(each for each in new - taken if len(each) > 2 or not each.isascii())
        taken |= new
    return found


def named_futures() -> list[str]:
    past = {each for found in (named_ages(), more_named_ages()) for age in NAMED_AGES[1:] for each in found[age]}
    future = {phrase(name) for language in LOCALES for age in NAMED_AGES[1:] for name in names_of(language, age, 1)}
    return sorted(past & future)


def named_ages() -> dict[str, list[str]]:
    found = {
        name: {
            each
            for language in COMMON_LANGUAGES
            for each in supplement(language)["relative-type"].get(f"{name} ago", [])
        }
        for name in NAMED_AGES
    }
    return {
        name: sorted(
            {phrase(each) for each in phrases if each not in NOT_AGES and (len(each) > 2 or not each.isascii())}
        )
        for name, phrases in found.items()
    }


def local_symbol(place: Locale, code: str) -> str:
    return re.sub(r"\s", " ", re.sub("[\u200b-\u200f]", "", place.currency_symbols.get(code, ""))).rstrip(".")


def currencies_of(territory: str) -> list[str]:
    return get_territory_currencies(territory, *IN_USE)


def currency_symbols() -> dict[str, str]:
    """How each currency is written in English, and in the official languages of the places that use it."""
    found = defaultdict(set)
    for territory, languages in get_global("territory_languages").items():
        places = [Locale("en")]
        for language in (name for name, facts in languages.items() if facts.get("official_status")):
            with suppress(UnknownLocaleError):
                places.append(Locale.parse(f"{language}_{territory}"))
        for code in currencies_of(territory):
            for symbol in {local_symbol(place, code) for place in places} - {"", code}:
                found[symbol].add(code)
    return {symbol: joined(codes) for symbol, codes in sorted(found.items())}


def home_symbols() -> str:
    homes = {language: get_global("likely_subtags")[language].rpartition("_")[2] for language in COMMON_LANGUAGES}
    return joined(local_symbol(Locale(name), code) for name, home in homes.items() for code in currencies_of(home))


def writes_comma(identifier: str) -> bool:
    symbols = Locale.parse(identifier).number_symbols["latn"]
    return bool(symbols.get("currencyDecimal", symbols["decimal"]) == ",")


def table() -> CldrData:
    codes = sorted({code for territory in get_global("territory_languages") for code in currencies_of(territory)})
    plain = [language for language in LANGUAGES if "-" not in language]
    comma = {language for language in (*plain, "no") if writes_comma(language)}
    point = (each for each in locale_identifiers() if each.partition("_")[0] in comma and not writes_comma(each))
    return CldrData(
        months={language: months(language, are_short=False) for language in plain},
        short_months={language: months(language, are_short=True) for language in plain},
        weekdays=weekdays(),
        units=units(),
        ages=ages(are_terse=False),
        named_ages=named_ages(),
        more_named_ages=more_named_ages(),
        named_futures=named_futures(),
        terse_ages=ages(are_terse=True),
        signed_ages=signed_ages(),
        abbreviations=abbreviations(),
        duals=duals(),
        currency_digits={code: get_currency_precision(code) for code in codes},
        currency_symbols=currency_symbols(),
        home_symbols=home_symbols(),
        decimal_comma=joined(comma),
        decimal_point=joined(each.lower().replace("_", "-") for each in point),
    )


def as_json() -> str:
    """With a line for each language or unit, so that a new release of the data gives a readable diff."""

    def dumps(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    def section(value: object) -> str:
        if not isinstance(value, dict):
            return dumps(value)
        return "{\n" + ",\n".join(f"{dumps(key)}: {dumps(each)}" for key, each in value.items()) + "\n}"

    credit = (
        f"Unicode CLDR {get_cldr_version()}, © Unicode, Inc. (Unicode-3.0), through Babel and dateparser (BSD-3-Clause)"
    )
    parts = {"source": credit, **table()}
    return "{\n" + ",\n".join(f"{dumps(name)}: {section(value)}" for name, value in parts.items()) + "\n}\n"


if __name__ == "__main__":
    print(as_json(), end="")
