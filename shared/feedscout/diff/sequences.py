"""Finds where two sequences differ, in roughly linear time."""

from bisect import bisect
from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from math import isqrt
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

_MOST_CELLS = 25_000_000
"""Aligning two sequences exactly takes time and memory in step with the product of their lengths."""


class Difference(NamedTuple):
    """A stretch in which two sequences differ."""

    old: range
    new: range


class _Run(NamedTuple):
    """A stretch in which they agree."""

    old: int
    new: int
    size: int


def differences(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[Difference]:
    numbers: dict[Hashable, int] = {}
    a, b = ([numbers.setdefault(item, len(numbers)) for item in items] for items in (old, new))
    found, i, j = [], 0, 0
    for run in [*(_exact_runs(a, b) if _is_small(a, b) else _anchored_runs(a, b)), _Run(len(a), len(b), 0)]:
        if (i, j) != (run.old, run.new):
            found.append(Difference(range(i, run.old), range(j, run.new)))
        i, j = run.old + run.size, run.new + run.size
    return found


def _is_small(a: list[int], b: list[int]) -> bool:
    """Common ends cost nothing."""
    start = Prefix.similarity(a, b)
    ends = start + Postfix.similarity(a[start:], b[start:])
    return (len(a) - ends) * (len(b) - ends) <= _MOST_CELLS


def _exact_runs(a: list[int], b: list[int]) -> list[_Run]:
    return [_Run(run.a, run.b, run.size) for run in Indel.opcodes(a, b).as_matching_blocks() if run.size]


def _anchored_runs(a: list[int], b: list[int]) -> Iterator[_Run]:
    """Long sequences are cut at their anchors. A piece that is still long is aligned a window at a time."""
    i, j, window = 0, 0, isqrt(_MOST_CELLS)
    for old_end, new_end in [*_anchors(a, b), (len(a), len(b))]:
        while i < old_end and j < new_end:
            left, right = a[i : min(old_end, i + window)], b[j : min(new_end, j + window)]
            if not set(left).isdisjoint(right):
                yield from (_Run(i + run.old, j + run.new, run.size) for run in _exact_runs(left, right))
            i, j = i + window, j + window
        i, j = old_end + 1, new_end + 1
        if old_end < len(a):
            yield _Run(old_end, new_end, 1)


def _anchors(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    """The most items that stand once in each sequence and keep their order, by patience sorting."""
    in_a, in_b = Counter(a), Counter(b)
    place = {item: j for j, item in enumerate(b) if in_a[item] == in_b[item] == 1}
    tops: list[int] = []
    before: dict[int, int] = {}
    for j in (place[item] for item in a if item in place):
        pile = bisect(tops, j)
        before[j] = tops[pile - 1] if pile else -1
        tops[pile : pile + 1] = [j]
    source = {item: i for i, item in enumerate(a)}
    chain, j = [], tops[-1] if tops else -1
    while j >= 0:
        chain.append((source[b[j]], j))
        j = before[j]
    return chain[::-1]
