"""Ranks a check's changes, so that an entry's title tells the most important."""

from collections.abc import Sequence

from feedscout.diff.changes import Change, joined
from feedscout.text.dates import moments_in
from feedscout.text.money import may_state_a_price
from feedscout.text.numbers import figures_in, prices
from feedscout.text.vocabulary import counts_stock, plain_states_in
from feedscout.text.words import word_count

_RANKED = 200
_SHORT_LINE_WORDS = 16


def most_important(changes: Sequence[Change]) -> Change:
    """The first of the highest rank."""
    return max(changes[:_RANKED], key=_importance) if len(changes) > 1 else changes[0]


def _importance(change: Change) -> int:
    """A price or a state, then a new sentence, then a figure, then a word or a date, then a removal or a comma."""
    texts = [side.line.text[:500] for side in change.sides]
    added = [word for edit in change.edits for word in edit.new]
    edited = " ".join(joined(words[:100]) for edit in change.edits[:20] for words in edit[:2])
    is_figure = bool(change.old and change.new and figures_in(edited))
    is_short = word_count(texts[0]) <= _SHORT_LINE_WORDS
    if change.new and is_short and (plain_states_in(texts[0]) != plain_states_in("".join(texts[1:]))):
        return 20
    is_repriced = len({tuple(price.text for price in prices(text)) for text in texts}) > 1
    is_an_offer = (may_state_a_price(texts[0]) or counts_stock(texts[0])) and not moments_in(texts[0])
    if is_figure and (is_repriced or is_an_offer):
        return 20
    words = sum(word.text.isalnum() for word in added)
    return min(words, 8) + (change.new is not None) + 4 * (is_figure and not moments_in(texts[0]))
