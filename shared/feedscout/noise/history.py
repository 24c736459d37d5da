"""The versions that a page has lately had, for sites that flip between a few."""

from dataclasses import dataclass
from typing import Any, Self

from feedscout.model.records import fingerprint
from feedscout.noise.boilerplate import Kind
from feedscout.noise.version import Version

MAX_VERSIONS = 100
_FORMAT = 1


@dataclass(frozen=True)
class History:
    marks: tuple[str, ...]
    """Distinct, and the latest last."""
    length: int

    @classmethod
    def load(cls, stored: Any, length: int) -> Self:
        """What another format stored is forgotten, which costs an entry at worst."""
        is_known = isinstance(stored, dict) and stored.get("format") == _FORMAT
        return cls(tuple(stored["versions"]) if is_known else (), length)

    def dump(self) -> dict[str, Any]:
        return {"format": _FORMAT, "versions": list(self.marks)}

    def after(self, mark: str) -> "History":
        """The version that the page has now, and the `length` before it."""
        return History((*(each for each in self.marks if each != mark), mark)[-self.length - 1 :], self.length)


def mark_of(version: Version, is_strict: bool) -> str:
    """The same for two versions that differ only in what ticks, in adverts and in cookie banners.

    Menus and teasers count, since whether they are noise shows only in a comparison.
    """
    keys = version.keys
    if not (is_strict or version.is_picked):
        version.mask(set(keys))
        kinds = [region.kind if (region := version.regions.of(line)) else None for line in version.text.lines]
        keys = [key for key, kind in zip(keys, kinds, strict=True) if key and kind not in (Kind.CONSENT, Kind.ADVERT)]
    return fingerprint([[key[0], sorted(key[1])] if isinstance(key, tuple) else key for key in keys])
