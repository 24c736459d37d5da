"""Prints `feedscout/text/cldr.json`: the part of Unicode's CLDR that feedscout reads, from Babel and dateparser."""

import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from typing import Any

from babel import Locale, UnknownLocaleError
from babel.core import get_cldr_version, get_global
from babel.localedata import exists, locale_identifiers
from babel.numbers import get_currency_precision, get_territory_currencies
from dateparser.data.languages_info import language_order
from dateparser.languages.loader import default_loader

from feedscout.text.cldr import COMMON_LANGUAGES, COUNT, CldrData
from feedscout.text.words import UNSPACED, words_of

UNITS = ("second", "minute", "hour", "day", "week", "month", "year")
IN_USE = (date(2025, 1, 1), date(2026, 12, 31))
LANGUAGES = list(
    dict.fromkeys([*COMMON_LANGUAGES, *(name for name in language_order if exists(name.replace("-", "_")))])
)
NOT_AGES = ("before", "till date")
"""dateparser reads these as the past, but a page says them of deadlines."""
NOT_UNITS = ("a", "den", "jam", "let", "nap", "time", "timer")
"""After a number, these are more often English words than units of time in another language."""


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
    return " ".join(COUNT if word == "0" else word for word in words_of(pattern))


def patterns(language: str, unit: str, tense: str) -> set[str]:
    fields = locale(language)._data["date_fields"]  # Babel can format these, but has no public way to list them
    found = (each for width in ("", "-short", "-narrow") for each in fields[unit + width].get(tense, {}).values())
    return {phrase(each) for each in found if not re.search(r"[-−–+]\W*\{0}|^\W*[-−–+]", each)}


def colloquial(language: str, unit: str) -> Iterator[str]:
    """Each name of the unit with each word for "ago", as in "3 hrs ago"."""
    usual = patterns(language, unit, "past")
    for ago in (phrase(word) for word in supplement(language).get("ago", []) if word not in NOT_AGES):
        for name in map(phrase, supplement(language)[unit]):
            if re.fullmatch(f"[{UNSPACED}]", name):  # 12月前 is "before December"
                continue
            if not any(each.endswith(ago) for each in usual):
                yield f"{ago} {COUNT} {name}"
            if not any(each.startswith(ago) for each in usual):
                yield f"{COUNT} {name} {ago}"


def has_one_letter_unit(pattern: str) -> bool:
    """Such a phrase may mean anything in another language: Romansh "avant 3 h" is an age, and French is a deadline."""
    return re.search(rf"{COUNT} [a-z]\b", pattern) is not None


def ages() -> dict[str, list[str]]:
    """Without any phrase that is a plain length or the future in some language. The first language to have one wins."""
    taken = {each for language in LANGUAGES for unit in UNITS for each in patterns(language, unit, "future")}
    taken |= {f"{COUNT} {phrase(name)}" for each in LANGUAGES for unit in UNITS for name in supplement(each)[unit]}
    found: dict[str, list[str]] = {unit: [] for unit in UNITS}
    for language in LANGUAGES:
        for unit in UNITS:
            new = {*patterns(language, unit, "past"), *colloquial(language, unit)}
            new |= {re.sub(r"(?<=\w) (?=전)", "", each) for each in new}  # Korean is also written without this space
            new = {each for each in new if language in COMMON_LANGUAGES or not has_one_letter_unit(each)}
            found[unit] += sorted(new - taken)
            taken |= new
    return found


def named_ages() -> dict[str, list[str]]:
    names = ("0 day", "1 day", "2 day", "1 week", "1 month", "1 year")
    found = {
        name: {
            each
            for language in COMMON_LANGUAGES
            for each in supplement(language)["relative-type"].get(f"{name} ago", [])
        }
        for name in names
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
        ages=ages(),
        named_ages=named_ages(),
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
