"""Keeps a watch's recent changes by part of the page: the minor ones, which made no entry, and those that were told.

The log is in the watch's memory, so it is committed with the baseline. A new rule is made from one of its changes, and
is tried on the others.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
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
    """None if only its position tells it apart, and for the rest of a check that changed very many parts."""
    lines: tuple[tuple[Place, ...], ...] = ()
    """Its first changed lines, each as it was and as it is."""
    is_cut: bool = False
    """It has more lines than those."""
    times: int = 1
    """More if it also stands for earlier changes of its part that have made room, with no entry between them."""
    times_that_week: int = 1
    """The same for the weekly summary, which counts by weeks and not by entries."""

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
            _make_room(minor, self.shown_until)
        told = (*(each for each in changes if not each.reason), *self.told)[:KEPT_TOLD]
        return replace(self, minor=tuple(minor), told=told)


_SLOT = Slot("changes", ChangeLog)


def week_start(at: datetime) -> datetime:
    """Weeks begin on Monday, at midnight UTC."""
    day = at.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    return day - timedelta(days=day.weekday())


def _make_room(minor: list[PartChange], shown_until: datetime | None) -> None:
    """Drops the oldest change of the busiest part, so that a ticker cannot push out the one edit of a footer."""
    counts = Counter(each.part for each in minor)
    oldest = max(range(len(minor)), key=lambda n: (counts[minor[n].part], n))
    gone = minor.pop(oldest)
    if later := [n for n, each in enumerate(minor) if each.part == gone.part]:
        heir = minor[later[-1]]
        if not (shown_until and gone.at <= shown_until < heir.at):
            heir = replace(heir, times=heir.times + gone.times)
        if week_start(gone.at) == week_start(heir.at):
            heir = replace(heir, times_that_week=heir.times_that_week + gone.times_that_week)
        minor[later[-1]] = heir
