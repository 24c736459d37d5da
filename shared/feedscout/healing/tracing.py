"""Where the words that a selector chose on one page stand on the next."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate

from feedscout.healing.words import Box, Phrase, Sheet

_FEW_WORDS = 12


class Tally:
    """Counts, for any element, the words in it that some phrases cover."""

    def __init__(self, sheet: Sheet, phrases: Iterable[tuple[int, Phrase]]) -> None:
        marks = bytearray(len(sheet.words))
        for start, phrase in phrases:
            marks[start : start + len(phrase)] = b"\1" * len(phrase)
        self._sums = [0, *accumulate(marks)]

    def __call__(self, box: Box) -> int:
        return self._sums[box.end] - self._sums[box.start]


class Trace:
    """Each word of the new page is ours, foreign or neither.

    Only a phrase that stood in the chosen part and nowhere else is evidence. So a teaser, a copy for small
    screens or the next row of a table, which were there before, are never taken for content that has gone.
    """

    def __init__(self, old: Sheet, chosen: Sequence[Box], new: Sheet) -> None:
        self.old, self.chosen, self.new = old, chosen, new
        length = 2 if sum(box.size for box in chosen) < _FEW_WORDS else 3
        owners: list[Box | None] = [None] * len(old.words)
        for box in chosen:
            owners[box.start : box.end] = [box] * box.size
        inside, outside, everywhere = [], set(), Counter[Phrase]()
        for start, phrase in old.phrases(length):
            everywhere[phrase] += 1
            held_by = set(owners[start : start + len(phrase)])
            if held_by == {None}:
                outside.add(phrase)
            elif len(held_by) == 1:
                inside.append((start, phrase))
        self._before = [(start, phrase) for start, phrase in inside if phrase not in outside]
        self._telling = {phrase: everywhere[phrase] for _, phrase in self._before}
        outside -= {phrase for _, phrase in inside}
        phrases = new.phrases(length)
        self._now = [(start, phrase) for start, phrase in phrases if phrase in self._telling]
        self._counts = Counter(phrase for _, phrase in self._now)
        self.ours = Tally(new, self._now)
        self.foreign = Tally(new, (each for each in phrases if each[1] in outside))

    @property
    def is_doubled(self) -> bool:
        """Much of the content stands more often than it did, so there are two candidates."""
        return 2 * sum(count > self._telling[phrase] for phrase, count in self._counts.items()) > len(self._counts)

    def survivors(self, boxes: Sequence[Box] | None = None) -> set[Phrase]:
        """The telling phrases that stand in these elements of the new page, or anywhere on it."""
        if boxes is None:
            return set(self._counts)
        owners: list[Box | None] = [None] * len(self.new.words)
        for box in boxes:
            owners[box.start : box.end] = [box] * box.size
        return {phrase for start, phrase in self._now if (held := owners[start]) and start + len(phrase) <= held.end}

    def share_kept(self, boxes: Sequence[Box] | None = None) -> float:
        return len(self.survivors(boxes)) / max(len(self._telling), 1)

    def origin(self, box: Box) -> tuple[int, int]:
        """The stretch of the old page from which a new element's telling phrases come."""
        kept = self.survivors([box])
        spans = [(start, start + len(phrase)) for start, phrase in self._before if phrase in kept]
        return min(start for start, _ in spans), max(end for _, end in spans)

    def resembles(self, boxes: Sequence[Box]) -> bool:
        """Most of the old content is in these elements, and they are not mostly something else."""
        old, new = Counter(self.old.text(*self.chosen)), Counter(self.new.text(*boxes))
        shared = (old & new).total()
        return (
            self.share_kept(boxes) >= 0.5
            and shared >= 0.6 * old.total()
            and new.total() <= 3 * shared + 2 * _FEW_WORDS
            and sum(map(self.foreign, boxes)) <= 0.15 * new.total()
        )
