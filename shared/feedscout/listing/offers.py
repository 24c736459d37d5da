"""Prices and stock, which change while an item stays the same."""

import re
from collections.abc import Iterable

from feedscout.text.strings import one_line

_CODES = "USD|EUR|GBP|CHF|JPY|CAD|AUD|PLN|SEK|NOK|DKK|zł|Kč|Ft|kr|lei|руб"
_CURRENCY = rf"(?:[A-Z]{{0,2}}\$|[€£¥￥₹₽₩₺₴₪฿円元원]|(?<![^\W\d])(?:{_CODES})\b)"
_AMOUNT = r"(?<![\d.,])\d{1,9}(?:[.,'’\s]\d{3}){0,3}(?:[.,](?:\d\d?|[-–]))?"
PRICE = re.compile(rf"{_CURRENCY}\s?{_AMOUNT}|{_AMOUNT}\s?{_CURRENCY}")
STOCK = re.compile(
    r"\b(?:(?:\d{1,5} |not |low |back |out of |in )?(?:in |low |out of )stock(?:: ?\d+| \(\d+\))?|sold out|"
    r"(?:only )?\d{1,5} (?:\w+ )?(?:left|available|remaining)|(?:not |currently )?(?:un)?available$|"
    r"(?:pre|back)-?order|"
    r"(?:nicht )?(?:auf lager|lieferbar|verfügbar)|ausverkauft|(?:en|rupture de) stock|épuisé|agotado|esaurito|"
    r"esgotado|(?:niet )?op voorraad|uitverkocht|(?:нет )?в наличии)\b|在庫あり|在庫なし|売り切れ|缺货",
    re.IGNORECASE,
)
_TIME_LEFT = re.compile(r"\d+ (?:days?|hours?|hrs?|min\w*|sec\w*|weeks?|months?) (?:left|remaining)", re.IGNORECASE)
_LONGEST_LINE = 80
"""In a longer line, an amount is part of a story."""


def offer_in(lines: Iterable[str]) -> str:
    """The prices and stock that an item's short lines state, as they are written."""
    short = [_TIME_LEFT.sub("", line) for line in lines if len(line) <= _LONGEST_LINE]
    found = [match[0] for shape in (PRICE, STOCK) for line in short for match in shape.finditer(line)]
    return one_line(", ".join(dict.fromkeys(found)), 80)


def is_same_offer(one: str, other: str) -> bool:
    """`€1,200` and `1.200,00 €` are one price."""

    def meaning(offer: str) -> tuple[list[str], str]:
        amounts = [re.sub(r"\D", "", re.sub(r"[.,]00(?!\d)", "", price)) for price in PRICE.findall(offer)]
        return amounts, re.sub(r"\W", "", PRICE.sub("", offer)).casefold()

    return meaning(one) == meaning(other)
