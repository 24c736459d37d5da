"""Loads the words for months, weekdays, relative times and currencies in every language.

`cldr.json` is extracted from Babel and dateparser by `make cldr`. Asking those libraries directly would load a few
hundred locales in every process, since many pages name no language, or that of their theme.
"""

import json
from functools import cache
from importlib.resources import files
from typing import TypedDict

COMMON_LANGUAGES = (
    *("en", "de", "fr", "es", "pt", "it", "nl", "ru", "pl", "zh", "ja", "ko", "sv", "tr"),
    *("id", "cs", "uk", "hu", "ro", "fi", "el", "vi", "ar", "hi", "bn", "da", "nb"),
)
"""In the order in which they are tried. A short word means something in some language, so only these give those."""

LANGUAGE_ALIASES = {"no": "nb", "iw": "he", "in": "id"}

COUNT = "#"
"""Stands for the number in a relative time."""

ABBREVIATION_SIGNS = ".׳॰་"
"""The last ends each syllable of Tibetan."""


class CldrData(TypedDict):
    """Words are in lower case, and a string of several has spaces between them."""

    months: dict[str, list[str]]
    """By language, the names of each month."""
    short_months: dict[str, list[str]]
    weekdays: str
    units: dict[str, str]
    """By unit of time, its names."""
    ages: dict[str, list[str]]
    """By unit of time, the phrases for so many of it ago."""
    named_ages: dict[str, list[str]]
    """By count and unit, such as `1 day`, the phrases that have no number, such as "yesterday"."""
    more_named_ages: dict[str, list[str]]
    """The same for the languages that are not common. Many are a name or another word in some language."""
    named_futures: list[str]
    """The named ages that also name a day to come, as Hindi has one word for yesterday and tomorrow."""
    terse_ages: dict[str, list[str]]
    """By unit of time, the phrases of such languages in which the unit is one letter."""
    signed_ages: dict[str, list[str]]
    """By unit of time, the phrases that have only a minus sign for "ago", without the sign."""
    abbreviations: str
    """The words that end a phrase and take a sign after them, as in "vor 2 Min."."""
    duals: str
    """The words for two of a unit, in the languages that then write no number."""
    currency_digits: dict[str, int]
    """By the ISO code of each currency in use, its digits after the decimal mark."""
    currency_symbols: dict[str, str]
    """By symbol, the codes that it may stand for."""
    home_symbols: str
    """The symbols that the common languages have for their own currency."""
    decimal_comma: str
    """The languages that write one."""
    decimal_point: str
    """The locales of those languages that do not, such as `de-ch`."""


@cache
def cldr() -> CldrData:
    data: CldrData = json.loads(files("feedscout.text").joinpath("cldr.json").read_bytes())
    return data
