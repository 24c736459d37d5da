"""Healing the selectors that a module has as options, with no help from the module."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Generic, TypeVar

from feedscout.filters.base import Configurable
from feedscout.filters.matching import select
from feedscout.resilience.healing import Healer, Scope, Stage, scope_of
from feedscout.resilience.mends import Mends

M = TypeVar("M", bound=Configurable)


@dataclass(frozen=True)
class SelectorOptions(Generic[M]):
    module: M
    nesting: Mapping[str, str | None]
    """Each option that takes a selector, with the earlier one in whose matches it is sought."""

    @property
    def by_step(self) -> dict[str, str]:
        return {self._step(option): selector for option, selector in self._given.items()}

    def heal(self, healer: Healer, new: Stage, old: Stage) -> None:
        for option, selector in self._given.items():
            scopes = self._scope(option, new, healer.mends), self._scope(option, old, healer.before)
            healer.heal(self._step(option), selector, *scopes)

    def mended(self, healer: Healer) -> M:
        """The module, for pages that have been through `mark`.

        A module has one selector for both pages. In the check that crosses a redesign no selector suits both, so
        the matches on each get an attribute, and the module is told to look for that.
        """
        if not (healer.mends.in_force or healer.before.in_force):
            return self.module
        update = {option: self._selector(option, healer.mends) for option in self._given}
        return self.module.model_copy(update=update | {each: f"[{_mark(each)}]" for each in self._crossing(healer)})

    def mark(self, healer: Healer, page: Stage, mends: Mends) -> None:
        for option in self._crossing(healer):
            for node in select(scope_of(page), self._selector(option, mends)):
                node.attrs[_mark(option)] = ""

    @property
    def _given(self) -> dict[str, str]:
        return {option: selector for option in self.nesting if (selector := getattr(self.module, option))}

    def _step(self, option: str) -> str:
        return f"{self.module.name}.{option}"

    def _selector(self, option: str, mends: Mends) -> str:
        return mends.applied(self._step(option), self._given[option])

    def _scope(self, option: str, page: Stage, mends: Mends) -> Scope:
        outer, scope = self.nesting[option], scope_of(page)
        return select(scope, self._selector(outer, mends)) if outer and outer in self._given else scope

    def _crossing(self, healer: Healer) -> list[str]:
        return [
            each for each in self._given if self._selector(each, healer.before) != self._selector(each, healer.mends)
        ]


def _mark(option: str) -> str:
    return f"data-healed-{option}"
