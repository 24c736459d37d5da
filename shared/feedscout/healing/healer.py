"""Runs a watch's filters while following the content that their selectors have lost.

The last good page goes through the filters beside the new one. So what a selector used to find is at hand when it
finds nothing, and no page is read twice.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, TypeVar

from selectolax.lexbor import LexborNode

from feedscout.cpu_limit import check_cpu_limit
from feedscout.errors import CheckError
from feedscout.filters.base import Configurable, Filter
from feedscout.filters.picks import Pick
from feedscout.filters.selectors import Css, Remove, XPath
from feedscout.healing.following import follow, has_changed_state, is_a_new_name, is_out_of_sight
from feedscout.healing.overlap import outermost_nodes
from feedscout.healing.picks import MAX_WORDS, Doubt, PickFollower, key_of, with_replacements
from feedscout.healing.replacements import Replacement, Replacements
from feedscout.page.content_types import Content, Plain, Unmet, as_lines, as_page
from feedscout.page.page import Page
from feedscout.page.selectors import alternatives, outermost, select

_ATTEMPTS = 12
"""In one check. Each reads both pages several times."""

Stage = Content | Unmet | None
"""A page part-way through the filters. None for an old page that is missing, or that a filter failed on."""


def replaced(step: Filter, replacements: Replacements) -> Filter:
    if isinstance(step, Pick):
        return with_replacements(step, replacements)
    if isinstance(step, Css | Remove) and replacements.in_force:
        return step.model_copy(update={"selector": replacements.applied(step.name, step.selector)})
    selector = replacements.get(step.name, step.path) if isinstance(step, XPath) else None
    return Css(selector=selector) if selector else step


def written_in(filters: Sequence[Filter], options: Mapping[str, str]) -> set[tuple[str, str]]:
    """Each selector and pick that can be healed, with its step. `options` holds the module's."""
    lists = [*options.items(), *((step.name, step.selector) for step in filters if isinstance(step, Css | Remove))]
    paths = {(step.name, step.path) for step in filters if isinstance(step, XPath)}
    picks = {
        (step.name, key_of(each)) for step in filters if isinstance(step, Pick) for each in step.watch + step.ignore
    }
    return paths | picks | {(step, part) for step, selector in lists for part in alternatives(selector)}


def scope_of(stage: Stage) -> Page:
    """What a selector is sought in. Nothing, unless the stage is HTML."""
    return stage if isinstance(stage, Page) else Page([], "")


class Healer:
    """For one check. `before` holds for the old page, and `replacements` comes to hold for the new."""

    def __init__(self, before: Replacements) -> None:
        self.before = self.replacements = before
        self.markup: Page | None = None
        """The last stage of the new page that was HTML."""
        self.doubts: list[Doubt] = []
        self._attempts = 0

    @property
    def selectors(self) -> tuple[Replacement, ...]:
        """The replacements that a user can read, and could write."""
        return tuple(each for each in self.replacements.in_force if each.step != Pick.name)

    @property
    def untold(self) -> list[Replacement]:
        return [healed for healed in self.selectors if healed not in self.before.told]

    def filtered(self, filters: Sequence[Filter], content: Content, old: Stage) -> tuple[Content | Unmet, Stage]:
        """Raises CheckError as the filters do, where a selector cannot be healed."""
        new: Content | Unmet = content
        self.markup = content if isinstance(content, Page) else None
        for step in filters:
            check_cpu_limit()
            if isinstance(step, Pick) and not isinstance(new, Unmet):
                new, old = self._picked(step, as_page(new), old)
                self.markup = new
                continue
            if not isinstance(new, Unmet):
                new = self._applied(step, new, old)
                self.markup = new if isinstance(new, Page) else self.markup
            old = _tried(replaced(step, self.before), old)
        return new, old

    def heal(self, step: str, selector: str, scope: Page, old_scope: Page) -> None:
        for part in alternatives(selector):
            if _holds_text(select(scope.roots, part)):
                self.replacements = self.replacements.following(step, part, None)
            elif not self._has_a_replacement(step, part, scope):
                chosen = select(old_scope.roots, self.before.get(step, part) or part)
                self._follow(step, part, old_scope, chosen, scope)

    def _picked(self, step: Pick, new: Page, old: Stage) -> tuple[Page, Stage]:
        """Both pages are cut together, since a doubt about either decides what is taken of the other."""
        follower = PickFollower(scope_of(old), new, self.replacements)
        watched, ignored = list(map(follower.watched, step.watch)), list(map(follower.ignored, step.ignore))
        self.replacements, self.doubts = follower.replacements, self.doubts + follower.doubts

        def cut(page: Page, side: int) -> Page:
            kept = [node for nodes in watched for node in nodes[side]]
            return step.cut(page, kept, filter(None, (nodes[side] for nodes in ignored)))

        new = cut(new, 1)
        with suppress(CheckError):
            return new, cut(old, 0) if isinstance(old, Page) else old if isinstance(old, Unmet) else None
        return new, None

    def _applied(self, step: Filter, new: Content, old: Stage) -> Content | Unmet:
        if isinstance(new, Page) and isinstance(step, Css | Remove):
            self.heal(step.name, step.selector, new, scope_of(old))
        elif isinstance(new, Page) and isinstance(step, XPath):
            # XPath is slow, so its result is kept rather than tested and then computed again.
            found = _tried(step, new)
            if found and (not isinstance(found, Page) or _holds_text(found.roots)):
                self.replacements = self.replacements.following(step.name, step.path, None)
                return found
            if not self._has_a_replacement(step.name, step.path, new):
                chosen = _elements_behind(replaced(step, self.before), old)
                self._follow(step.name, step.path, scope_of(old), chosen, new)
        return replaced(step, self.replacements).apply(new)

    def _has_a_replacement(self, step: str, original: str, scope: Page) -> bool:
        standing = self.replacements.get(step, original)
        return standing is not None and _holds_text(select(scope.roots, standing))

    def _follow(self, step: str, original: str, old: Page, chosen: Sequence[LexborNode], new: Page) -> None:
        is_removal = step == Remove.name
        if not _holds_text(chosen) or self._attempts >= _ATTEMPTS or (is_removal and is_out_of_sight(original)):
            return
        self._attempts += 1
        if not (_can_be_read(old) and _can_be_read(new)) or has_changed_state(original, old, new):
            return
        nodes = outermost_nodes(old, chosen)
        found = follow(old, nodes, new)
        if selector := next((each for each in found if not is_removal or is_a_new_name(each, old, nodes, new)), None):
            self.replacements = self.replacements.following(step, original, selector)


def _tried(step: Filter, stage: Stage) -> Stage:
    if stage is None or isinstance(stage, Unmet):
        return stage
    with suppress(CheckError):
        return step.apply(stage)
    return None


def _elements_behind(step: Filter, old: Stage) -> Sequence[LexborNode]:
    """CSS can stand in for a path that ends in `text()` only if the elements read just as that text did."""
    found = _tried(step, old)
    if isinstance(found, Plain) and isinstance(step, XPath) and step.path.endswith("/text()"):
        whole = _tried(step.model_copy(update={"path": step.path.removesuffix("text()").rstrip("/")}), old)
        with suppress(CheckError):
            return whole.roots if isinstance(whole, Page) and as_lines(whole) == as_lines(found) else []
    return scope_of(found).roots


def _can_be_read(page: Page) -> bool:
    """A page past the limits may still serve a selector, but it cannot heal one."""
    with suppress(CheckError):
        return len(page.words) <= MAX_WORDS
    return False


def _holds_text(nodes: Sequence[LexborNode]) -> bool:
    return any(node.text(strip=True) for node in nodes)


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
            scopes = self._scope(option, new, healer.replacements), self._scope(option, old, healer.before)
            healer.heal(self._step(option), selector, *scopes)

    def replaced(self, healer: Healer) -> M:
        """The module, for pages that have been through `mark`.

        A module has one selector for both pages. In the check that crosses a redesign no selector suits both, so
        the matches on each get an attribute, and the module is told to look for that.
        """
        if not (healer.replacements.in_force or healer.before.in_force):
            return self.module
        update = {option: self._selector(option, healer.replacements) for option in self._given}
        return self.module.model_copy(update=update | {each: f"[{_mark(each)}]" for each in self._crossing(healer)})

    def mark(self, healer: Healer, page: Stage, replacements: Replacements) -> None:
        for option in self._crossing(healer):
            for node in select(scope_of(page).roots, self._selector(option, replacements)):
                node.attrs[_mark(option)] = ""

    @property
    def _given(self) -> dict[str, str]:
        return {option: selector for option in self.nesting if (selector := getattr(self.module, option))}

    def _step(self, option: str) -> str:
        return f"{self.module.name}.{option}"

    def _selector(self, option: str, replacements: Replacements) -> str:
        return replacements.applied(self._step(option), self._given[option])

    def _scope(self, option: str, page: Stage, replacements: Replacements) -> Page:
        outer, scope = self.nesting[option], scope_of(page)
        if outer is None or outer not in self._given:
            return scope
        return scope.narrowed(outermost(select(scope.roots, self._selector(outer, replacements))))

    def _crossing(self, healer: Healer) -> list[str]:
        return [
            each
            for each in self._given
            if self._selector(each, healer.before) != self._selector(each, healer.replacements)
        ]


def _mark(option: str) -> str:
    return f"data-healed-{option}"
