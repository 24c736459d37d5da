"""Turns the lines that differ into hunks, pairs each removed line with its new wording, and compares words."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple
from urllib.parse import unquote

from rapidfuzz.distance import Indel, Postfix, Prefix

from feedscout.cpu_limit import check_cpu_limit
from feedscout.diff.sequences import Difference, differences
from feedscout.diff.version import Span, Version
from feedscout.page.blocks import Line
from feedscout.page.downloads import downloads_of
from feedscout.page.page import Page
from feedscout.text.address import resolve
from feedscout.text.words import TOKEN, word_count

_SAME_LINE_SIMILARITY = 0.55
_REWORDED = 0.7
_LOOKAHEAD = 20
_SHORT_LINE = 60
_MOST_PAIRED = 2000
"""Lines of one hunk. No entry has room for more, so the rest are taken in order."""
_MOST_WORDS = 20_000
"""In one line. Aligning is quadratic, so a longer one is only trimmed at both ends."""


class Word(NamedTuple):
    text: str
    space: str
    """What stands before it: one space or nothing."""
    href: str | None
    is_volatile: bool = False
    """It changes by itself, so it equals any other word that does."""


def _words_of(line: Line, base: str, volatile: Sequence[Span] = ()) -> list[Word]:
    words: list[Word] = []
    position = 0
    links = iter([(start, end, resolve(base, href)) for start, end, href in line.links])
    link = next(links, None)
    for match in TOKEN.finditer(line.text):
        space, text = match.groups()
        if len(words) % 1000 == 999:
            check_cpu_limit()
        while link and link[1] <= position:
            link = next(links, None)
        position += len(text)
        is_volatile = any(span.start <= match.start(2) and match.end() <= span.end for span in volatile)
        if is_volatile and words and words[-1].is_volatile:
            words[-1] = words[-1]._replace(text=words[-1].text + space + text)
        else:
            words.append(Word(text, space, link[2] if link and link[0] < position else None, is_volatile))
    return words


def joined(words: list[Word]) -> str:
    return "".join(word.space + word.text for word in words).strip()


def _file_words(files: dict[str, str], others: dict[str, str], base: str) -> list[Word]:
    """The files that `others` lacks, as words: by name, or by whole address where the name alone is the same."""
    taken = {_file_name(url) for url in others if url not in files}
    return [
        Word(url if _file_name(url) in taken else _file_name(url), " ", resolve(base, href))
        for url, href in files.items()
        if url not in others
    ]


def _file_name(url: str) -> str:
    return unquote(url.rpartition("/")[2])


class Stretch(NamedTuple):
    """Words that stayed, or words that gave way to others."""

    old: list[Word]
    new: list[Word]
    changed: bool


@dataclass(frozen=True)
class Side:
    line: Line
    base: str
    volatile: Sequence[Span] = ()
    page: Page | None = None
    """The one that the line is a block of, if any."""

    @property
    def words(self) -> list[Word]:
        return _words_of(self.line, self.base, self.volatile)


@dataclass(frozen=True, eq=False)
class Change:
    """A line that was added, removed or edited."""

    old: Side | None
    new: Side | None

    @property
    def sides(self) -> list[Side]:
        """The new one first."""
        return [side for side in (self.new, self.old) if side]

    @property
    def latest(self) -> Side:
        return self.sides[0]

    @property
    def is_reworded(self) -> bool:
        """Most of the line stayed, or it is a bare figure that gave way to another."""
        if not (self.old and self.new):
            return False
        return _similarity(self.old, self.new) >= _REWORDED or not any(word_count(e.line.text) for e in self.sides)

    @property
    def edits(self) -> list[Stretch]:
        return [stretch for stretch in self.stretches if stretch.changed]

    @cached_property
    def stretches(self) -> list[Stretch]:
        old, new = (side.words if side else [] for side in (self.old, self.new))
        if not (self.old and self.new):
            return [Stretch(old, new, True)]
        before, after = (downloads_of(side.line, side.base) for side in (self.old, self.new))
        gone, come = _file_words(before, after, self.old.base), _file_words(after, before, self.new.base)
        return _stretches(old, new) + ([Stretch(gone, come, True)] if gone or come else [])


@dataclass(frozen=True)
class Hunk:
    """Neighbouring changes, with the unchanged line on either side."""

    before: Side | None
    changes: list[Change]
    after: Side | None
    follows_on: bool
    """No line is left out between the previous hunk and this one."""


def changes_in(hunks: Iterable[Hunk]) -> list[Change]:
    return [change for hunk in hunks for change in hunk.changes]


def narrowed(hunks: Iterable[Hunk], wanted: Container[Change]) -> list[Hunk]:
    """The hunks with only these changes."""
    found, is_after_a_gap = [], False
    for hunk in hunks:
        changes = [change for change in hunk.changes if change in wanted]
        if changes:
            found.append(replace(hunk, changes=changes, follows_on=hunk.follows_on and not is_after_a_gap))
        is_after_a_gap = len(changes) < len(hunk.changes)
    return found


def hunks_of(old: Version, new: Version, found: list[Difference]) -> list[Hunk]:
    """The lines of the differences that are not excused."""
    hunks, shown = [], -1  # `shown` is the last line of the new text that a hunk has used

    def context(position: int) -> Side | None:
        is_free = shown < position < len(new.text.lines) and new.text.lines[position].is_written
        return _side(new, position) if is_free else None

    for difference in found:
        removed, added = old.unexcused(difference.old), new.unexcused(difference.new)
        if removed or added:
            start, end = (added[0], added[-1] + 1) if added else (difference.new.start, difference.new.start)
            changes = list(_paired([_side(old, n) for n in removed], [_side(new, n) for n in added]))
            hunks.append(Hunk(context(start - 1), changes, context(end), follows_on=start - 2 <= shown))
            shown = end
    return hunks


def _side(version: Version, position: int) -> Side:
    return Side(version.text.lines[position], version.text.base, version.spans.get(position, ()), version.text.page)


def _paired(old: list[Side], new: list[Side]) -> Iterator[Change]:
    """Match each removed line with the added line that is its new wording, if there is one."""
    if len(old) == len(new) == 1 and max(len(old[0].line.text), len(new[0].line.text)) <= _SHORT_LINE:
        yield Change(old[0], new[0])
        return
    taken = 0
    for position, side in enumerate(old[:_MOST_PAIRED]):
        scores = [_similarity(side, other) for other in new[taken : taken + _LOOKAHEAD]]
        best = max(scores, default=0)
        match = taken + scores.index(best) if best else taken
        rivals = old[position + 1 : position + _LOOKAHEAD]
        if not best or any(_similarity(rival, new[match]) > best for rival in rivals):
            yield Change(side, None)
            continue
        yield from (Change(None, skipped) for skipped in new[taken:match])
        yield Change(side, new[match])
        taken = match + 1
    yield from (Change(*sides) for sides in zip_longest(old[_MOST_PAIRED:], new[taken:]))


def _similarity(a: Side, b: Side) -> float:
    return Indel.normalized_similarity(a.line.text[:1000], b.line.text[:1000], score_cutoff=_SAME_LINE_SIMILARITY)


def _stretches(old: list[Word], new: list[Word]) -> list[Stretch]:
    a, b = (["\0" if word.is_volatile else word.text for word in words] for words in (old, new))
    found = differences(a, b) if max(len(a), len(b)) <= _MOST_WORDS else _between_common_ends(a, b)
    stretches, i, j = [], 0, 0
    for gone, come in _fused(found, b):
        if come.start > j:
            stretches.append(Stretch(old[i : gone.start], new[j : come.start], False))
        stretches.append(Stretch(old[gone.start : gone.stop], new[come.start : come.stop], True))
        i, j = gone.stop, come.stop
    if j < len(new):
        stretches.append(Stretch(old[i:], new[j:], False))
    return stretches


def _between_common_ends(a: list[str], b: list[str]) -> list[Difference]:
    start = Prefix.similarity(a, b)
    end = Postfix.similarity(a[start:], b[start:])
    return [Difference(range(start, len(a) - end), range(start, len(b) - end))] if a != b else []


def _fused(found: list[Difference], new: list[str]) -> list[Difference]:
    """Join changes that only a comma or one tiny word keeps apart, so that a rewrite reads as a phrase."""
    fused = found[:1]
    for each in found[1:]:
        last = fused[-1]
        between = new[last.new.stop : each.new.start]
        if len(between) == 1 and len(between[0]) <= 3 and between != ["|"]:
            fused[-1] = Difference(range(last.old.start, each.old.stop), range(last.new.start, each.new.stop))
        else:
            fused.append(each)
    return fused
