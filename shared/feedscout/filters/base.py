"""The base classes of filters and modules, and the registry that finds them by name, plugins included."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, ClassVar, TypeVar

from pydantic import BaseModel, ConfigDict

from feedscout.errors import CheckError, InputError
from feedscout.page.content_types import Content, Unmet
from feedscout.text.strings import key_spelling, one_line, unknown

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint


class Configurable(BaseModel, ABC):
    """A step that a watch names. Its fields are its options, and its docstring is its help.

    `{name: value}` is short for giving `value` to the first field.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: ClassVar[str]
    reads_only_text: ClassVar[bool] = False
    """No script, comment or hidden input can change its result. A selector could pick one, or depend on one."""


class Filter(Configurable):
    needs_markup: ClassVar[bool] = False
    gives_markup: ClassVar[bool] = False
    only_removes: ClassVar[bool] = False
    """What it leaves is still the page as a whole."""
    is_condition: ClassVar[bool] = False
    """It passes the content on unchanged, or holds all of it back."""

    def sought_words(self) -> list[str]:
        """The texts and patterns that it looks for. A page with one as its headline is not refused as an error page."""
        return []

    @abstractmethod
    def apply(self, content: Content) -> Content | Unmet:
        """May change `content` in place. Raises CheckError if the page cannot be filtered."""


C = TypeVar("C", bound=Configurable)


class UnavailableError(InputError, CheckError):
    """Refuses a watch that is being saved, and fails the check of one whose plugin has gone since."""


class Registry(dict[str, type[C]]):
    """Holds the built-in kinds. Any other name is sought among the plugins, so only its own watches load one."""

    def __init__(self, kinds: Iterable[type[C]], group: str, base: type) -> None:
        super().__init__({kind.name: kind for kind in kinds})
        self._group, self._base = group, base
        self._loaded: dict[str, type[C]] = {}

    def __missing__(self, name: str) -> type[C]:
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        return self._loaded[name]

    def _load(self, name: str) -> type[C]:
        points = self._entry_points()
        offers = {point.value: point for point in points if key_spelling(point.name) == name}
        if not offers:
            raise UnavailableError(unknown("name", name, [*self, *sorted({key_spelling(p.name) for p in points})]))
        if len(offers) > 1:
            raise UnavailableError(f"the plugin {name} is both {' and '.join(sorted(offers))}; uninstall one")
        (point,) = offers.values()
        with catching_plugin_errors(name, UnavailableError, unless=UnavailableError):
            kind = point.load()
            if not (isinstance(kind, type) and issubclass(kind, self._base)) or inspect.isabstract(kind):
                raise TypeError(f"{point.value} is not a complete subclass of feedscout.plugin.{self._base.__name__}")
            return type(kind.__name__, (kind,), {"name": name, "__module__": kind.__module__, "__doc__": kind.__doc__})

    def _entry_points(self) -> list["EntryPoint"]:
        """Reads entry points package by package, so that one with damaged metadata hides no other's plugins."""
        from importlib.metadata import distributions

        points: list[EntryPoint] = []
        for distribution in distributions():
            with suppress(TypeError, ValueError):
                points += distribution.entry_points.select(group=self._group)
        return points


@contextmanager
def catching_plugin_errors(
    plugin: str, failure: type[CheckError] = CheckError, unless: type[Exception] = CheckError
) -> Iterator[None]:
    """Turns whatever a plugin's code raises into `failure`, so that it fails only the watch that uses the plugin."""
    try:
        yield
    except unless:
        raise
    except (Exception, SystemExit) as error:
        raise failure(f"the plugin {plugin} failed: {type(error).__name__}: {one_line(str(error), 200)}") from error
