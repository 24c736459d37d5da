"""Which changes to the items that a listing already had are worth telling."""

import re
from collections.abc import Sequence

from feedscout.filters.content import Line
from feedscout.listing import Item
from feedscout.listing.datespotting import full_date
from feedscout.noise.identity import tight
from feedscout.noise.spans import word_count
from feedscout.noise.ticking import Ticker, without
from feedscout.noise.times import BARE_LENGTH, HOUR, MOMENT
from feedscout.noise.vocabulary import counts_stock, names_a_state, plain_states_in

_LABEL_WORDS = 8
_SENTENCE_WORDS = 5
_MOST_DETAILS = 2


def edited_lines(known: Sequence[tuple[Item, Item]]) -> set[str]:
    """The old and new lines of each edit, without idle spaces. What befalls most items is a redesign or a tally."""
    changed = [(earlier, item) for earlier, item in known if earlier.text != item.text]
    found = [_restated(*pair) for pair in changed]
    for signal in (_rewritten, _redated, _detailed):
        edits = [lines for pair in changed if (lines := signal(*pair))]
        found += edits if len(edits) <= max(1, len(known) / 2) else []
    return {tight(line) for lines in found for line in lines}


def _differing(earlier: Item, item: Item) -> tuple[set[str], set[str]]:
    before, after = {*earlier.text.split("\n")}, {*item.text.split("\n")}
    return before - after, after - before


def _lines_with(texts: Sequence[str], earlier: Item, item: Item) -> set[str]:
    lines = set.union(*_differing(earlier, item))
    return {line for line in lines if any(text in line or (line in text and word_count(line) > 1) for text in texts)}


def _rewritten(earlier: Item, item: Item) -> set[str]:
    """Another title or summary. A summary that is only cut shorter has moved down the page."""
    texts = [earlier.title, item.title] if earlier.title != item.title else []
    short, long = sorted((earlier.summary.rstrip(" .…"), item.summary.rstrip(" .…")), key=len)
    is_reworded = word_count(short) >= _SENTENCE_WORDS and not long.startswith(short)
    return _lines_with([*texts, short, long] if is_reworded else texts, earlier, item)


def _redated(earlier: Item, item: Item) -> set[str]:
    """An event that moves to another day."""
    texts = [each.date.text for each in (earlier, item) if full_date(each.date.text)]
    return _lines_with(texts, earlier, item) if len({re.sub(HOUR, "", text) for text in texts}) == 2 else set()


def _restated(earlier: Item, item: Item) -> set[str]:
    """A label such as "Cancelled" or "3 left". It matters however many items get it."""
    gone, come = ({line for line in lines if word_count(line) <= _LABEL_WORDS} for lines in _differing(earlier, item))
    before, after = ({_lasting(line) for line in lines if _is_a_state(line)} for lines in (gone, come))
    is_another = plain_states_in(earlier.text) != plain_states_in(item.text) or bool(before and after)
    return gone | come if before != after and is_another else set()


def _is_a_state(label: str) -> bool:
    return names_a_state(label) or counts_stock(label)


def _detailed(earlier: Item, item: Item) -> set[str]:
    """A line gave way to another: "Places: 4", a venue. Lines that only come or go follow the item's place."""
    gone, come = ({_lasting(line): line for line in lines} for lines in _differing(earlier, item))
    before = {line for key, line in gone.items() if key and key not in come}
    after = {line for key, line in come.items() if key and key not in gone}
    if not len(before) == len(after) <= _MOST_DETAILS:
        return set()
    is_cut = any(a.rstrip(" .…") in b or b.rstrip(" .…") in a for a in before for b in after)
    return set() if is_cut else before | after


def _lasting(text: str) -> str:
    """Without times and counters. A bare number is left out too: in a list it is a rank or a count of votes."""
    text = BARE_LENGTH.sub("", MOMENT.sub("", without(text, Ticker(None, is_data=False).spans(Line(text)))))
    return tight(re.sub(r"^\d+\.\s", "", text).strip()) if word_count(text) else ""
