"""What every filter and module is made from."""

from abc import ABC, abstractmethod
from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from feedscout.filters.content import Content, Unmet


class Configurable(BaseModel, ABC):
    """A step that a watch names. Its fields are its options, and its docstring is its help.

    `{name: value}` is short for giving `value` to the first field.
    """

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: ClassVar[str]


class Filter(Configurable):
    needs_markup: ClassVar[bool] = False
    gives_markup: ClassVar[bool] = False

    @abstractmethod
    def apply(self, content: Content) -> Content | Unmet:
        """May change `content` in place. Raises CheckError if the page cannot be filtered."""
