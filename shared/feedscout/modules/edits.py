"""Which changes to the items that a listing already had are worth telling."""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache

from feedscout.listing import Item
from feedscout.listing.offers import is_same_offer
from feedscout.noise.ageing import is_running_out
from feedscout.noise.spans import clause_around
from feedscout.noise.ticking import Ticker, without
from feedscout.noise.vocabulary import counts_stock, names_a_state, plain_states_in
from feedscout.page.content import Line
from feedscout.text.dates import TIME_OF_DAY, cut_out, full_date, is_moment, moments_in
from feedscout.text.durations import Duration, lengths_in
from feedscout.text.words import tight, word_count

_LABEL_WORDS = 8
_SENTENCE_WORDS = 5
_MOST_DETAILS = 2
_NOTE_WORDS = 3
_FRESH = re.compile(r"(?:^|[·•|(\[]) ?(?:new|updated?|hot|live|featured|neu|nouveau|nuevo|novo|nieuw|新着)\W*$", re.I)
_SPAN_BEFORE = re.compile(r"(?:\b(?:in|within|for|innerhalb|sous|en)|\d ?[-–]|:) ?$", re.IGNORECASE)
_SPAN_AFTER = re.compile(r" ?(?:/|(?:an?|per|pro|par|por) )", re.IGNORECASE)
_CODE = re.compile(r"\w-\d")
"""A case number, a range or a score."""
_AMOUNT = re.compile(r"\d[\d.,' ]{0,12}[.,]\d\d")


def edited_lines(known: Sequence[tuple[Item, Item]], unmoved: Collection[str | None], facts: set[str]) -> set[str]:
    """The old and new lines of each edit. What befalls most items is a redesign or a tally.

    `unmoved` are the links of the items that have kept their place. `facts` are marked up as prices, stock or days.
    """
    changed = [(earlier, item) for earlier, item in known if earlier.text != item.text]
    found = [_restated(*pair) for pair in changed]
    found += [_repriced(*pair, facts) for pair in changed]
    in_place = [(earlier, item) for earlier, item in changed if item.link in unmoved]
    for signal, pairs in ((_rewritten, changed), (_redated, changed), (_detailed, changed), (_annotated, in_place)):
        edits = [lines for pair in pairs if (lines := signal(*pair))]
        found += edits if len(edits) <= max(1, len(known) / 2) else []
    return {line for lines in found for line in lines}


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
    """An event that moves to another day or hour. A time that has only aged is written in another way."""
    texts = [each.date.text for each in (earlier, item) if full_date(each.date.text)]
    found = _lines_with(texts, earlier, item) if len({TIME_OF_DAY.sub("", text) for text in texts}) == 2 else set()
    gone, come = (
        {re.sub(r"\d+", "0", text): (text, line) for line in lines if moments_in(text := _untimed(line))}
        for lines in _differing(earlier, item)
    )
    pairs = [(gone[shape], come[shape]) for shape in gone.keys() & come.keys()]
    return found | {line for a, b in pairs if _moments(a[0]) != _moments(b[0]) for line in (a[1], b[1])}


def _moments(text: str) -> list[str]:
    """With the far ends of ranges, as in "March 17 - 20"."""
    moments = moments_in(text)
    return re.findall(r"\d+", text) if word_count(cut_out(text, moments)) <= 1 else [each.text for each in moments]


def _repriced(earlier: Item, item: Item, facts: set[str]) -> set[str]:
    """A price, stock count or day that has no currency or words to show what it is. `items` tells the others."""
    gone, come = (
        {line for line in lines if (line in facts or _AMOUNT.fullmatch(line)) and not is_moment(line)}
        for lines in _differing(earlier, item)
    )
    return gone | come if gone and come and not (earlier.offer or item.offer) else set()


def _annotated(earlier: Item, item: Item) -> set[str]:
    """A note came or went, though the item is where it was."""
    gone, come = ({key: line for line in lines if (key := _lasting(line))} for lines in _differing(earlier, item))
    before, after = ({lines[key] for key in lines.keys() - other} for lines, other in ((gone, come), (come, gone)))
    if len(before) + len(after) > _MOST_DETAILS or not is_same_offer(earlier.offer, item.offer):
        return set()
    return before | after if after or any(word_count(line) >= _NOTE_WORDS for line in before) else set()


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
    """Without times, counters and the badge "New". A bare number goes too: in a list it is a rank or votes."""
    text = _FRESH.sub("", _untimed(text))
    text = cut_out(text, moments_in(text))
    text = cut_out(text, [length for length in lengths_in(text) if not _is_a_span_of_time(length, text)])
    return tight(re.sub(r"^\d+\.\s", "", text).strip()) if word_count(text) or _CODE.search(text) else ""


def _is_a_span_of_time(length: Duration, text: str) -> bool:
    """As in "Ships in 2 days" or "30 hours a week". Alone, "2 days" is the item's age."""
    before, after = clause_around(text, length.start, length.end)
    return bool(_SPAN_BEFORE.search(before) or _SPAN_AFTER.match(after)) and not is_running_out(text)


@lru_cache(maxsize=256)
def _untimed(text: str) -> str:
    return without(text, Ticker(None, is_data=False).spans(Line(text)))
