"""Keeps the selectors that a watch follows in place of its own, from check to check."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple, Self

from feedscout.model.memory import Memory, Slot
from feedscout.page.selectors import alternatives


class Replacement(NamedTuple):
    step: str
    """Where the user wrote it: a filter's name, or a module's name and option, as in `items.item`."""
    original: str
    selector: str
    """CSS, even where the original is XPath."""


@dataclass(frozen=True)
class Replacements:
    """Each is tied to the text of the user's selector, so it lapses when that is edited."""

    in_force: tuple[Replacement, ...] = ()
    told: tuple[Replacement, ...] = ()
    """Announced, though the original may be back. A site that serves two designs in turn is told of once."""

    @staticmethod
    def from_memory(memory: Memory) -> "Replacements":
        return _SLOT.read(memory) or Replacements()

    def into(self, memory: Memory) -> Memory:
        others = {key: value for key, value in memory.items() if key != _SLOT.key}
        return others | _SLOT.write(self) if self.told else others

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
        new = (Replacement(step, original, selector),) if selector else ()

        def others(each: tuple[Replacement, ...]) -> tuple[Replacement, ...]:
            return tuple(h for h in each if (h.step, h.original) != (step, original))

        return type(self)(others(self.in_force) + new, others(self.told) + new if new else self.told)

    def applied(self, step: str, selector: str) -> str:
        parts = alternatives(selector)
        replaced = [self.get(step, part) or part for part in parts]
        return selector if replaced == parts else ", ".join(replaced)


_SLOT = Slot("healed", Replacements, "version")
