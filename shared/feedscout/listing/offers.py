"""Reads an item's price and stock, which change while the item stays the same."""

import re
from collections.abc import Iterable

from feedscout.text.dates import cut_out
from feedscout.text.durations import lengths_in
from feedscout.text.numbers import prices
from feedscout.text.stock import STOCK_STATEMENT
from feedscout.text.strings import one_line

PARTLY_READ = "~"
"""Stands before an offer that release 0.1.0 stored. It knew fewer currencies and stock phrases."""

_LONGEST_LINE = 80
"""In a longer line, an amount is part of a story."""


def offer_in(lines: Iterable[str]) -> str:
    """The prices and stock that an item's short lines state, as they are written."""
    short = [line for line in lines if len(line) <= _LONGEST_LINE]
    found = [price.text for line in short for price in prices(line)]
    stated = (match[0] for line in short for match in STOCK_STATEMENT.finditer(line))
    found += [statement for statement in stated if not lengths_in(statement)]  # "3 days left" is no stock
    return one_line(", ".join(dict.fromkeys(found)), 80)


def is_same_offer(earlier: str, offer: str) -> bool:
    """`€1,200` and `1.200,00 €` are one price. What an offer that was partly read lacks is no change."""
    (old_prices, old_words), (new_prices, new_words) = _meaning(earlier), _meaning(offer)
    if earlier.startswith(PARTLY_READ):
        return {*old_prices} <= {*new_prices} and old_words in new_words
    return (old_prices, old_words) == (new_prices, new_words)


def _meaning(offer: str) -> tuple[list[object], str]:
    found = prices(offer)
    return [price.number for price in found], re.sub(r"\W", "", cut_out(offer, found)).casefold()
