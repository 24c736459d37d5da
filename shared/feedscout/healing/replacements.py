"""The selectors that a watch follows in place of its own, as they are remembered from check to check."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

from feedscout.page.selectors import alternatives

_KEY = "healed"
_VERSION = 1


@dataclass(frozen=True)
class Healed:
    step: str
    """Where the user wrote it: a filter's name, or a module's name and option, as in `items.item`."""
    original: str
    selector: str
    """CSS, even where the original is XPath."""


@dataclass(frozen=True)
class Mends:
    """Each is tied to the text of the user's selector, so it lapses when that is edited."""

    in_force: tuple[Healed, ...] = ()
    told: tuple[Healed, ...] = ()
    """Announced, though the original may be back. A site that serves two designs in turn is told of once."""

    @classmethod
    def of(cls, memory: Mapping[str, Any]) -> Self:
        stored = memory.get(_KEY) or {}
        if stored.get("version") != _VERSION:
            return cls()
        return cls(*(tuple(Healed(*row) for row in stored[name]) for name in ("in_force", "told")))

    def into(self, memory: Mapping[str, Any]) -> dict[str, Any]:
        others = {key: value for key, value in memory.items() if key != _KEY}
        rows = {name: [[h.step, h.original, h.selector] for h in each] for name, each in vars(self).items()}
        return others | {_KEY: {"version": _VERSION} | rows} if self.told else others

    def get(self, step: str, original: str) -> str | None:
        return next((h.selector for h in self.in_force if (h.step, h.original) == (step, original)), None)

    def only(self, written: Collection[tuple[str, str]]) -> Self:
        """Without those whose (step, original) the watch no longer has."""
        kept = (tuple(h for h in each if (h.step, h.original) in written) for each in (self.in_force, self.told))
        return type(self)(*kept)

    def following(self, step: str, original: str, selector: str | None) -> Self:
        """None for an original that works again."""
        if selector == self.get(step, original):
            return self
        new = (Healed(step, original, selector),) if selector else ()

        def others(each: tuple[Healed, ...]) -> tuple[Healed, ...]:
            return tuple(h for h in each if (h.step, h.original) != (step, original))

        return type(self)(others(self.in_force) + new, others(self.told) + new if new else self.told)

    def applied(self, step: str, selector: str) -> str:
        parts = alternatives(selector)
        mended = [self.get(step, part) or part for part in parts]
        return selector if mended == parts else ", ".join(mended)
