"""Finds the noise that only a watch's history shows: lines that keep coming and going, and versions that alternate."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from feedscout.diff.version import Version
from feedscout.model.memory import Memory, Slot
from feedscout.model.records import fingerprint
from feedscout.noise.boilerplate import Kind, is_outside, region_of
from feedscout.noise.vocabulary import WARNING, names_a_term, states_in
from feedscout.noise.volatile import mask
from feedscout.page.nodes import Line
from feedscout.page.page import Page

FLICKERS = "it stands outside the content and keeps coming and going"

_TOLD = 2
"""Its first coming and its first going are told, since only the repeat shows what it is."""
_REMEMBERED = 100

MAX_VERSIONS = 100


class _LineCount(NamedTuple):
    line_hash: str
    times: int


@dataclass(frozen=True)
class _StoredFlicker:
    lines: tuple[_LineCount, ...] = ()


@dataclass(frozen=True)
class _StoredVersions:
    versions: tuple[str, ...] = ()
    """Distinct hashes, the latest last."""


_FLICKER = Slot("diff.flicker", _StoredFlicker)
_VERSIONS = Slot("diff.versions", _StoredVersions)


class Flicker:
    """Counts how often each line around the content has come or gone. A script may draw it on some loads only."""

    def __init__(self, memory: Memory) -> None:
        self._before = dict((_FLICKER.read(memory) or _StoredFlicker()).lines)
        self._seen: dict[str, int] = {}

    def excuses(self, lines: list[Line], page: Page | None) -> bool:
        """For lines that came or went together, with nothing in their place."""
        if len(lines) > _REMEMBERED or not all(is_outside(line, page) and _says_no_fact(line) for line in lines):
            return False
        counts = {mark: self._before.get(mark, 0) for mark in (fingerprint(line.text)[:16] for line in lines)}
        self._seen |= {mark: count + 1 for mark, count in counts.items() if count < _TOLD}
        return min(counts.values()) >= _TOLD

    def to_memory(self) -> Memory:
        """Empty if there is nothing new to store."""
        lines = tuple(_LineCount(*each) for each in (self._before | self._seen).items())
        return _FLICKER.write(_StoredFlicker(lines[-_REMEMBERED:])) if self._seen else {}


def _says_no_fact(line: Line) -> bool:
    """A sentence, warning, figure, state or deadline matters each time. The 19 of COVID-19 is no figure."""
    is_sentence = line.text.endswith((".", "!", "。")) or WARNING.search(line.text)
    return not (is_sentence or re.search(r"(?<![\w-])\d", line.text) or states_in(line.text) or names_a_term(line.text))


def note_change(memory: Memory, old: str, new: str, length: int) -> tuple[bool, Memory]:
    """Whether the page has gone back to one of its last `length` versions, and the memory to set. Takes hashes."""

    def ending_in(versions: tuple[str, ...], latest: str) -> tuple[str, ...]:
        return (*(each for each in versions if each != latest), latest)[-length - 1 :]

    known = ending_in((_VERSIONS.read(memory) or _StoredVersions()).versions, old)
    return new != old and new in known, _VERSIONS.write(_StoredVersions(ending_in(known, new)))


def version_hash(version: Version, is_strict: bool) -> str:
    """The same for two versions that differ only in what is volatile, in adverts and in cookie banners.

    Menus and teasers count, since whether they are noise shows only in a comparison.
    """
    keys, text = version.keys, version.text
    if not (is_strict or version.is_picked):
        mask(version, set(keys))
        kinds = [region.kind if (region := region_of(line, text.page)) else None for line in text.lines]
        keys = [key for key, kind in zip(keys, kinds, strict=True) if key and kind not in (Kind.CONSENT, Kind.ADVERT)]
    return fingerprint([[key[0], sorted(key[1])] if isinstance(key, tuple) else key for key in keys])
