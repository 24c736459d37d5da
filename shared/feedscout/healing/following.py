"""A new selector for what an old one chose."""

from collections.abc import Callable, Iterator, Sequence

from feedscout.healing.finding import counterpart
from feedscout.healing.selectors import Named, selectors_for
from feedscout.healing.tracing import Trace
from feedscout.healing.twins import twins
from feedscout.healing.words import Box, Sheet

MAX_WORDS = 100_000

_SAMPLES = 4
_WRAPPERS = 6
_TRIALS = 150
"""Each is a search of the page."""


def follow(old: Sheet, chosen: Sequence[Box], new: Sheet) -> Iterator[str]:
    """The sturdiest first. None unless the content plainly stands on the new page, once."""
    if not chosen or not new.words or max(len(old.words), len(new.words)) > MAX_WORDS:
        return iter(())
    return _one(old, chosen[0], new) if len(chosen) == 1 else _several(old, chosen, new)


def _one(old: Sheet, box: Box, new: Sheet) -> Iterator[str]:
    found = counterpart(old, box, new)
    if found is None:
        return iter(())
    trace, wrappers = Trace(old, [box], new), found.wrappers()
    # A list that had one item may have gained others with the redesign. An id never meant a list.
    may_multiply = "id" not in box.node.attributes

    def is_right(matches: list[Box]) -> bool:
        match = next((each for each in matches if each in wrappers), None)
        others = [each for each in matches if each is not match]
        return match is not None and all(may_multiply and _is_new_sibling(trace, each, match) for each in others)

    return _right(_candidates([(box, found)], by_position=True), new, is_right)


def _is_new_sibling(trace: Trace, box: Box, of: Box) -> bool:
    return box.parent is of.parent and box.classes == of.classes and 2 * trace.foreign(box) < box.size


def _several(old: Sheet, chosen: Sequence[Box], new: Sheet) -> Iterator[str]:
    """A few of the elements are found one by one, and a selector for one of those must reach the rest."""
    trace = Trace(old, chosen, new)
    if trace.is_doubled:
        return iter(())
    samples = chosen[:: max(len(chosen) // _SAMPLES, 1)][: _SAMPLES + 1]
    same = twins(old, chosen, new)
    pairs = [(box, found) for box in samples if (found := same.get(box) or counterpart(old, box, new))]
    is_all_found = len(pairs) == len(samples)
    standing, starts = len(trace.survivors()), {twin.start for twin in same.values()}

    def is_right(matches: list[Box]) -> bool:
        matched = set(matches)
        if any(matched.isdisjoint(found.wrappers()) for found in (*(found for _, found in pairs), *same.values())):
            return False
        # A match with nothing of ours is a new item only if it stands where the others do, and not in some menu.
        known = {match for match in matches if match.start in starts}
        places = {_place(match) for match in matches if match in known or trace.ours(match)} or {_place(matches[0])}
        if any(_place(match) not in places or _is_foreign(trace, match) for match in matched - known):
            return False
        is_whole = is_all_found and len(matches) == len(chosen)
        return len(trace.survivors(matches)) >= 0.95 * standing and (is_whole or trace.resembles(matches))

    return _right(_candidates(pairs, by_position=False), new, is_right)


def _place(box: Box) -> tuple[str, ...]:
    return tuple(ancestor.tag for ancestor, _ in zip(box.lineage(), range(12), strict=False))[1:]


def _is_foreign(trace: Trace, box: Box) -> bool:
    return trace.foreign(box) > max(trace.ours(box), box.size / 2)


def _candidates(pairs: Sequence[tuple[Box, Box]], *, by_position: bool) -> list[Named]:
    """Of elements with the same words, the one most like the old is the likeliest to get the later ones."""
    found = {
        Named(cost + 0.3 * level + (wrapper.tag != box.tag) * 0.2 + (wrapper.tag in ("html", "body")) * 8, selector)
        for box, counterpart_ in pairs
        for level, wrapper in enumerate(counterpart_.wrappers()[:_WRAPPERS])
        for cost, selector in selectors_for(wrapper, by_position=by_position)
    }
    return sorted(found)


def _right(candidates: list[Named], new: Sheet, is_right: Callable[[list[Box]], bool]) -> Iterator[str]:
    selectors = list(dict.fromkeys(candidate.selector for candidate in candidates))[:_TRIALS]
    return (selector for selector in selectors if is_right(new.select(selector)))
