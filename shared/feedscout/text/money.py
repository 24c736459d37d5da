"""Knows the currencies: how each is written, and how many decimals it has. `numbers` reads the amounts."""

from collections.abc import Iterable
from functools import cache

import regex

from feedscout.text.cldr import cldr

_EXTRA_SPELLINGS = (
    {"RM": "MYR", "Rs": "INR LKR MUR NPR PKR", "TL": "TRY", "Fr.": "CHF", "SFr.": "CHF", "Kr": "DKK ISK NOK SEK"}
    | {"lei": "MDL RON", "грн": "UAH", "руб": "BYN RUB", "円": "JPY", "元": "CNY TWD", "원": "KRW", "￥": "CNY"}
    | {"KD": "KWD", "BD": "BHD", "AU$": "AUD", "C$": "CAD", "S$": "SGD", "BTC": "BTC"}
    | dict.fromkeys(("eur", "euro", "euros", "Euro", "Euros"), "EUR")
    | dict.fromkeys(("dollar", "dollars"), "AUD CAD HKD NZD SGD USD")
)
"""Spellings that shops use and CLDR lacks, with the ISO codes that each may stand for. Add a new one here."""

_ALSO_WORDS = frozenset(
    {"ALL", "AMD", "BAM", "BOB", "CUP", "GEL", "MAD", "MOP", "PEN", "SOS", "TOP", "den", "B/", "S/"}
)


@cache
def currency_pattern() -> str:
    """A `regex` pattern for a currency beside a number.

    One that may be a word or a unit, as in "TOP 10" or "10 KM", counts only if the number has cents or groups.
    """
    symbols = {*_symbols(), *cldr()["currency_digits"]}
    signs = {each for each in symbols if regex.search(r"\p{Sc}|[円元원]", each)}
    sure = {*_EXTRA_SPELLINGS, *cldr()["home_symbols"].split()}
    doubtful = {each for each in symbols - signs - sure if len(each) <= 2 or each in _ALSO_WORDS}
    has_a_mark = r"(?:(?<=\d[.,]\d{2,3}\ ?)|(?=\S{2,3}\ ?\d++[.,]\d\d))"
    return (
        rf"(?<!\p{{L}})(?:{_any_of(each for each in signs if len(each) > 1)})|\p{{Sc}}|[円元원]"
        rf"|(?<!\p{{L}})(?:{_any_of(symbols - signs - doubtful)}"
        rf"|{has_a_mark}(?:{_any_of(each for each in doubtful if len(each) > 1)}))(?:(?<!\p{{Lu}})\.)?(?!\p{{L}})"
    )


def codes_of(currency: str) -> frozenset[str]:
    """The ISO codes that a currency, as it was written, may stand for."""
    found = _symbols().get(currency) or _symbols().get(currency.rstrip("."))
    return found or frozenset({currency.upper().rstrip(".")})


def is_same_currency(one: str, other: str) -> bool:
    """`€` is `EUR`. A currency that is left out may be any."""
    return not (one and other and codes_of(one).isdisjoint(codes_of(other)))


def decimals_of(currency: str) -> int | None:
    """How many digits its amounts have after the decimal mark. None if that depends on which currency is meant."""
    digits = {cldr()["currency_digits"].get(code) for code in codes_of(currency)}
    return digits.pop() if len(digits) == 1 else None


@cache
def _symbols() -> dict[str, frozenset[str]]:
    found: dict[str, frozenset[str]] = {}
    for symbol, codes in (*cldr()["currency_symbols"].items(), *_EXTRA_SPELLINGS.items()):
        for spelling in (symbol, "$") if symbol.endswith("$") else (symbol,):
            found[spelling] = found.get(spelling, frozenset()) | frozenset(codes.split())
    return found


def _any_of(words: Iterable[str]) -> str:
    """Grouped by their first character, or the engine would try each of a few hundred at every place."""
    groups: dict[str, list[str]] = {}
    for word in sorted(words, key=lambda word: (-len(word), word)):
        groups.setdefault(word[0], []).append(regex.escape(word[1:]))
    return "|".join(f"{regex.escape(first)}(?:{'|'.join(rests)})" for first, rests in groups.items())
