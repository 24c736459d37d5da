"""Finds what only a watch's history shows: lines that came and went before, parts that change on every check, and
versions that alternate.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from feedscout.diff.changes import Change
from feedscout.diff.version import Version
from feedscout.model.memory import Memory, Slot
from feedscout.model.records import fingerprint
from feedscout.noise.volatile import mask
from feedscout.page.downloads import downloads_of
from feedscout.page.regions import standing_of
from feedscout.page.signs import Region

MAX_VERSIONS = 100

_REMEMBERED = 200
SHORT_RUN, LONG_RUN = 2, 4
_SELDOM = timedelta(hours=12)
"""Between checks this far apart, a figure that someone updates daily changes every time too."""


class _Count(NamedTuple):
    mark: str
    times: int


@dataclass(frozen=True)
class _StoredLines:
    lines: tuple[_Count, ...] = ()
    """How often each came or went, the latest last."""


@dataclass(frozen=True)
class _StoredRuns:
    at: datetime
    parts: tuple[_Count, ...] = ()
    """Those that changed in the check at that time, and in how many checks running."""


@dataclass(frozen=True)
class _StoredVersions:
    versions: tuple[str, ...] = ()
    """Distinct hashes, the latest last."""


_LINES = Slot("diff.flicker", _StoredLines)
_RUNS = Slot("diff.runs", _StoredRuns)
_VERSIONS = Slot("diff.versions", _StoredVersions)


class History:
    """Counts, for one check, the changes that it is asked about. Each answer is about the checks before."""

    def __init__(self, memory: Memory, at: datetime, checked_before: datetime | None) -> None:
        self._at, runs = at, _RUNS.read(memory)
        self._lines_before = dict((_LINES.read(memory) or _StoredLines()).lines)
        self._runs_before = dict(runs.parts) if runs and runs.at == checked_before else {}
        self._run_needed = SHORT_RUN if checked_before and at - checked_before < _SELDOM else LONG_RUN
        self._lines: dict[str, int] = {}
        self._runs: dict[str, int] = {}

    def times_seen(self, change: Change) -> int:
        """How often this very line has come or gone, or these two wordings have replaced something.

        The same words with another file behind them are another line.
        """
        marks = [fingerprint(side.line.text, *downloads_of(side.line, side.base))[:16] for side in change.sides]
        return _counted(marks, self._lines_before, self._lines)

    def times_swapped(self, box: str) -> int:
        """In how many checks the teasers in this box gave way to others wholesale."""
        return _counted([fingerprint("box", box)[:16]], self._lines_before, self._lines)

    def keeps_changing(self, part: Sequence[str], checks: int | None = None) -> bool:
        """Whether the part that these words name changed in each of the last `checks` too.

        By default, their number depends on how far apart they are.
        """
        run = _counted([fingerprint(*part)[:16]], self._runs_before, self._runs)
        return run >= (checks or self._run_needed)

    def to_memory(self) -> Memory:
        """Empty if there is nothing new to store."""
        lines = {mark: times for mark, times in self._lines_before.items() if mark not in self._lines} | self._lines
        memory = _LINES.write(_StoredLines(_latest(lines))) if self._lines else {}
        return memory | (_RUNS.write(_StoredRuns(self._at, _latest(self._runs))) if self._runs else {})


def _counted(marks: Iterable[str], before: dict[str, int], now: dict[str, int]) -> int:
    counts = {mark: before.get(mark, 0) for mark in marks}
    now |= {mark: min(times + 1, LONG_RUN) for mark, times in counts.items()}
    return min(counts.values())


def _latest(counts: dict[str, int]) -> tuple[_Count, ...]:
    return tuple(_Count(*each) for each in counts.items())[-_REMEMBERED:]


def note_change(memory: Memory, old: str, new: str, length: int) -> tuple[bool, Memory]:
    """Whether the page has gone back to one of its last `length` versions, and the memory to set. Takes hashes."""

    def ending_in(versions: tuple[str, ...], latest: str) -> tuple[str, ...]:
        return (*(each for each in versions if each != latest), latest)[-length - 1 :]

    known = ending_in((_VERSIONS.read(memory) or _StoredVersions()).versions, old)
    return new != old and new in known, _VERSIONS.write(_StoredVersions(ending_in(known, new)))


def version_hash(version: Version, is_strict: bool) -> str:
    """The same for two versions that differ only in what is volatile, in adverts and in cookie banners.

    Menus and teasers count, as they do in the hashes that earlier releases stored.
    """
    keys, text = version.keys, version.text
    if not (is_strict or version.is_picked):
        mask(version, set(keys))
        standings = (standing_of(line, text.page) for line in text.lines)
        is_foreign = (each.is_around and each.region in (Region.CONSENT, Region.PROMOTION) for each in standings)
        keys = [key for key, is_left_out in zip(keys, is_foreign, strict=True) if key and not is_left_out]
    return fingerprint([[key[0], sorted(key[1])] if isinstance(key, tuple) else key for key in keys])
