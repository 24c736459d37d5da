"""Finds the noise among the differences between two versions of a text: clocks, counters, tokens and order."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable

from feedscout.diff.sequences import Difference, differences
from feedscout.diff.version import Version
from feedscout.model.news import Ignored
from feedscout.noise.ages import RELATIVE, has_counted_up
from feedscout.noise.order import Places
from feedscout.noise.times import AGED, COUNTDOWN, has_aged, has_counted_down
from feedscout.noise.volatile import mask
from feedscout.page.blocks import Block, Line
from feedscout.text.dates import moments_in
from feedscout.text.strings import one_line
from feedscout.text.words import without_spacing

MOVED = "only its place changed"
REWRAPPED = "only the line breaks changed"

MAX_JUDGED_LINES = 10_000
MAX_JUDGED_CHARACTERS = 500_000
"""In the lines that differ, on both sides. Judging more would take long, so only their order is then looked at."""
_MOST_LISTED = 50
_PAIRS = 8


def classify(old: Version, new: Version) -> tuple[list[Difference], list[Ignored]]:
    """Where the two differ, and what was ignored. The lines that are noise are left in each one's `excused`."""
    raw = differences(old.keys, new.keys)
    if not raw:
        return [], []
    differing = {old.keys[n] for n in old.unexcused(_gone(raw))} | {new.keys[n] for n in new.unexcused(_come(raw))}
    sizes = [len(each.text.lines[n].text) for each in (old, new) for n, key in enumerate(each.keys) if key in differing]
    if len(sizes) > MAX_JUDGED_LINES or sum(sizes) > MAX_JUDGED_CHARACTERS:
        _excuse_moves(old, new, raw)
        return raw, _ignored(old, new, raw, raw)
    if not new.is_picked:
        mask(new, differing)
        mask(old, differing, by_text_alone=_is_plain_edit(new, raw))
    masked = differences(old.keys, new.keys) if old.spans or new.spans else raw
    for difference in masked:
        _excuse_in_place(old, new, difference)
    if not new.is_picked or any(isinstance(line, Block) for line in new.text.lines):
        _excuse_moves(old, new, masked)  # picked values have lost their labels, so their order is all that is left
    return masked, _ignored(old, new, raw, masked)


def _is_plain_edit(new: Version, raw: list[Difference]) -> bool:
    """Nothing went without a successor, and none is volatile or a date. So the old page's markup need not be read."""
    if new.spans or any(len(each.old) > len(each.new) for each in raw):
        return False
    return not any(moments_in(new.text.lines[n].text, loosely=True) for each in raw if each.old for n in each.new)


def _gone(found: list[Difference]) -> list[int]:
    return [n for difference in found for n in difference.old]


def _come(found: list[Difference]) -> list[int]:
    return [n for difference in found for n in difference.new]


def _excuse_in_place(old: Version, new: Version, difference: Difference) -> None:
    before = [old.text.lines[n] for n in difference.old]
    after = [new.text.lines[n] for n in difference.new]
    if _is_rewrapped(before, after) and not new.is_data:
        old.excused |= dict.fromkeys(difference.old, "")
        new.excused |= dict.fromkeys(difference.new, REWRAPPED)
    free = list(difference.new[:_PAIRS])
    for i in difference.old[:_PAIRS] if not new.is_picked and not new.is_data else ():
        for j in free:
            if (j not in new.excused or j in new.spans) and (reason := _passing_of_time(old, i, new, j)):
                old.excused[i], new.excused[j] = "", reason
                free.remove(j)
                break


def _is_rewrapped(before: list[Line], after: list[Line]) -> bool:
    """The same words and links in the same order."""
    texts = [without_spacing(" ".join(line.text for line in lines)) for lines in (before, after)]
    links = [[href for line in lines for _, _, href in line.links] for lines in (before, after)]
    return texts[0] == texts[1] and links[0] == links[1]


def _passing_of_time(old: Version, i: int, new: Version, j: int) -> str | None:
    before, after = old.text.lines[i], new.text.lines[j]
    if max(len(before.text), len(after.text)) > 500 or old.key_of(before, "") != new.key_of(after, ""):
        return None
    if after.is_selected_alone and not old.spans.get(i):
        return None
    if has_aged(before, old.spans.get(i, []), after, new.spans.get(j, []), old.fetched):
        return AGED
    elapsed = new.fetched - old.fetched if old.fetched and new.fetched else None
    if elapsed is not None and has_counted_up(before, after, elapsed):
        return RELATIVE
    return COUNTDOWN if has_counted_down(before, after, elapsed) else None


def _excuse_moves(old: Version, new: Version, masked: list[Difference]) -> None:
    gone, come = (
        _by_key(version, version.unexcused(lines)) for version, lines in ((old, _gone(masked)), (new, _come(masked)))
    )
    moved = gone.keys() & come.keys()
    if not moved:
        return
    # Equal lines are aligned at random, so every line with a moved one's text is asked where it belongs.
    was, now = (_places(version, moved) for version in (old, new))
    for key in moved:
        before, after = Counter(was[key].values()), Counter(now[key].values())
        for version, lines, places, lost, reason in (
            (old, gone[key], was[key], before - after, ""),
            (new, come[key], now[key], after - before, MOVED),
        ):
            lines.sort(key=lambda n: places[n] not in lost)
            unmatched = max(lost.total(), len(lines) - min(len(gone[key]), len(come[key])))
            version.excused |= dict.fromkeys(lines[unmatched:], reason)


def _by_key(version: Version, positions: Iterable[int]) -> dict[Hashable, list[int]]:
    found = defaultdict(list)
    for n in positions:
        found[version.keys[n]].append(n)
    return found


def _places(version: Version, keys: set[Hashable]) -> dict[Hashable, dict[int, Hashable]]:
    places = Places(version)
    alike = _by_key(version, version.unexcused(n for n, key in enumerate(version.keys) if key in keys))
    return {key: {n: places.of(n) for n in positions} for key, positions in alike.items()}


def _ignored(old: Version, new: Version, raw: list[Difference], masked: list[Difference]) -> list[Ignored]:
    told = set(new.unexcused(_come(masked)))
    found = [(new.text.lines[n].text, new.spans[n][0].reason) for n in _come(raw) if n in new.spans and n not in told]
    found += [(new.text.lines[n].text, new.excused.get(n, "")) for n in _come(masked)]
    found += [(f"Gone: {old.text.lines[n].text}", old.excused.get(n, "")) for n in _gone(masked)]
    reasons = {text: reason for text, reason in found if reason}
    return [Ignored(one_line(text, 200), reason) for text, reason in list(reasons.items())[:_MOST_LISTED]]
