"""A watch's filters and module, ready to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self, TypeVar

from feedscout.filters import FILTERS
from feedscout.filters.base import Configurable, Filter
from feedscout.filters.content import Content, Lines, Opaque
from feedscout.filters.reading import read, title_of
from feedscout.model.errors import InputError
from feedscout.model.text import counted
from feedscout.model.urldata import URLData
from feedscout.model.watch import Step
from feedscout.modules import MODULES
from feedscout.modules.base import FeedgenModule

C = TypeVar("C", bound=Configurable)


@dataclass(frozen=True)
class View:
    """What a watch sees of one response."""

    content: Content
    title: str | None

    @property
    def summary(self) -> str:
        if isinstance(self.content, Opaque):
            return f"a file of {counted(self.content.size, 'byte')}"
        return f"{counted(len(self.content.lines), 'line')} of text" if isinstance(self.content, Lines) else "the page"


@dataclass(frozen=True)
class Recipe:
    filters: list[Filter]
    module: FeedgenModule

    @classmethod
    def of(cls, filters: Sequence[Step], module: Step) -> Self:
        return cls([configured(FILTERS, step) for step in filters], configured(MODULES, module))

    def view(self, page: URLData) -> View:
        """Raises CheckError if the page does not hold what the watch looks for."""
        content = read(page)
        title = title_of(content)
        for step in self.filters:
            content = step.apply(content)
        return View(self.module.prepare(content), title)


def configured(kinds: Mapping[str, type[C]], step: Step) -> C:
    """Raises InputError for an unknown name, and pydantic's ValidationError for bad options."""
    name, options = (step, None) if isinstance(step, str) else next(iter(step.items()))
    if name not in kinds:
        raise InputError(unknown("name", name, list(kinds)))
    kind = kinds[name]
    first = next(iter(kind.model_fields), None)
    if first and not isinstance(options, dict):
        options = {first: options}
    options = {} if options is None else options
    if isinstance(options, dict) and (strange := [key for key in options if key not in kind.model_fields]):
        raise InputError(unknown("option", str(strange[0]), list(kind.model_fields)))
    return kind.model_validate(options)


def unknown(what: str, name: str, known: list[str]) -> str:
    nearest = get_close_matches(name, known, n=1, cutoff=0.6)
    advice = f"did you mean {nearest[0]!r}?" if nearest else f"choose from {', '.join(known)}"
    return f"unknown {what} {name[:60]!r}; {advice if known else 'there are none'}"
