"""Keeps a watch's recent changes by part of the page: the minor ones, which made no entry, and those that were told.

The log is in the watch's memory, so it is committed with the baseline. A new rule is made from one of its changes, and
is tried on the others.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, Self

from feedscout.model.memory import Memory, Slot
from feedscout.model.records import fingerprint
from feedscout.model.rules import Part, Place

KEPT_MINOR = 50
KEPT_TOLD = 50


@dataclass(frozen=True, kw_only=True)
class PartChange:
    """What one check found changed in one part of the page."""

    at: datetime
    title: str
    reason: str = ""
    """Why it is minor. Empty if it was told."""
    text: str = ""
    """Of a minor change: its lines, in plain text."""
    html: str = ""
    """Of a minor change: its lines, with the changed words marked."""
    part: Part | None = None
    """None for the rest of a check that changed very many parts."""
    lines: tuple[tuple[Place, ...], ...] = ()
    """Its first changed lines, each as it was and as it is."""
    is_cut: bool = False
    """It has more lines than those."""
    times: int = 1
    """More if it also stands for earlier changes of its part, which have made room."""

    @property
    def id(self) -> str:
        return fingerprint(self.at, self.title, self.reason, str(self.part))[:8]


@dataclass(frozen=True)
class ChangeLog:
    """Each list has the newest first."""

    minor: tuple[PartChange, ...] = ()
    told: tuple[PartChange, ...] = ()
    shown_until: datetime | None = None
    """The minor changes up to this time stand under some entry."""

    @classmethod
    def of(cls, memory: Mapping[str, Any]) -> "ChangeLog":
        return _SLOT.read(memory) or ChangeLog()

    def to_memory(self) -> Memory:
        return _SLOT.write(self)

    @property
    def unshown(self) -> list[PartChange]:
        return [each for each in self.minor if self.shown_until is None or each.at > self.shown_until]

    def with_changes(self, changes: Sequence[PartChange]) -> Self:
        minor = [*(each for each in changes if each.reason), *self.minor]
        while len(minor) > KEPT_MINOR:
            _make_room(minor)
        told = (*(each for each in changes if not each.reason), *self.told)[:KEPT_TOLD]
        return replace(self, minor=tuple(minor), told=told)


_SLOT = Slot("changes", ChangeLog)


def _make_room(minor: list[PartChange]) -> None:
    """Drops the oldest change of the busiest part, so that a ticker cannot push out the one edit of a footer."""
    counts = Counter(each.part for each in minor)
    oldest = max(range(len(minor)), key=lambda n: (counts[minor[n].part], n))
    gone = minor.pop(oldest)
    if later := [n for n, each in enumerate(minor) if each.part == gone.part]:
        minor[later[-1]] = replace(minor[later[-1]], times=minor[later[-1]].times + gone.times)
