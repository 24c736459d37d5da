"""The embedded files that a watch remembers, and how a new set differs from them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from typing import Any, Self

from feedscout.model.resources import copy_name
from feedscout.text.address_keys import PATH, PICTURE, address_key

MEMORY_KEY = "embedded"
KEPT_COPIES = 100
"""Beside the present ones, for the entries that show them."""
_VERSION = 1


@dataclass(frozen=True)
class Picture:
    url: str
    label: str
    times: int
    sha256: str
    kind: str

    @property
    def copy(self) -> str:
        return copy_name(self.sha256, self.kind)


@dataclass(frozen=True)
class Change:
    old: Picture | None
    new: Picture | None
    is_in_place: bool = False
    """Other bytes in the same file, rather than another file."""


@dataclass
class Gallery:
    pictures: list[Picture] = field(default_factory=list)
    unseen: list[str] = field(default_factory=list)
    """Those that were on the page from the start and have never loaded. Their first sight is no change."""
    missing: list[str] = field(default_factory=list)
    """Those whose failure has been told."""
    shown: list[str] = field(default_factory=list)
    """The copies that entries show, newest first."""

    @classmethod
    def load(cls, memory: Mapping[str, Any]) -> Self | None:
        stored = memory.get(MEMORY_KEY) or {}
        if stored.get("version") != _VERSION or not stored["is_on"]:
            return None
        return cls([Picture(*row) for row in stored["pictures"]], stored["unseen"], stored["missing"], stored["shown"])

    def dump(self) -> dict[str, Any]:
        rows = [list(astuple(picture)) for picture in self.pictures]
        lists = {"pictures": rows, "unseen": self.unseen, "missing": self.missing, "shown": self.shown[:KEPT_COPIES]}
        return {MEMORY_KEY: {"version": _VERSION, "is_on": True, **lists}}


def shown_in(memory: Mapping[str, Any]) -> list[str]:
    return list((memory.get(MEMORY_KEY) or {}).get("shown", ()))


def switched_off(memory: Mapping[str, Any]) -> dict[str, Any]:
    """Old entries keep their pictures. The hashes go, or switching on again would be a change."""
    if MEMORY_KEY not in memory:
        return dict(memory)
    return {**memory, MEMORY_KEY: {"version": _VERSION, "is_on": False, "shown": shown_in(memory)}}


def changes_between(old: Sequence[Picture], new: Sequence[Picture]) -> list[Change]:
    """New bytes at one address are a change. The same bytes at a new address are none."""
    by_url = {picture.url: picture for picture in old}
    changes = [Change(was, now, True) for now in new if (was := by_url.get(now.url)) and was.sha256 != now.sha256]
    # A script may serve every picture of a page, and then its parameters tell them apart.
    paths = (Counter(address_key(each.url, PATH) for each in side) for side in (old, new))
    shared = {path for counts in paths for path, count in counts.items() if count > 1}

    def file_of(picture: Picture) -> str:
        return address_key(picture.url, PICTURE if address_key(picture.url, PATH) in shared else PATH)

    replaced = {change.new.url for change in changes if change.new}
    old, new = ([each for each in side if each.url not in replaced] for side in (old, new))
    before, after = _counted(old), _counted(new)
    fewer, more = (
        list({each.sha256: each for each in side if each.sha256 in moved}.values())
        for side, moved in ((old, before - after), (new, after - before))
    )
    likenesses: tuple[Callable[[Picture], str], ...] = (file_of, lambda each: each.label, lambda _: "")
    for likeness in likenesses:
        for now in list(more):
            if was := next((each for each in fewer if likeness(each) == likeness(now)), None):
                changes.append(Change(was, now, file_of(was) == file_of(now)))
                fewer.remove(was)
                more.remove(now)
    # One more row with the usual icon is the text's change. One icon in place of another was paired above.
    changes += [Change(None, now) for now in more if now.sha256 not in before]
    return changes + [Change(was, None) for was in fewer if was.sha256 not in after]


def _counted(pictures: Sequence[Picture]) -> Counter[str]:
    return Counter(picture.sha256 for picture in pictures for _ in range(picture.times))
