"""Reads and writes what a module remembers of a watch from check to check, and through edits of the watch."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from feedscout.model.records import from_record, to_record

Memory = dict[str, Any]
"""A record under each slot's key."""

T = TypeVar("T")


@dataclass(frozen=True)
class Slot(Generic[T]):
    """One key of the memory, which holds one dataclass. The rules of `records` for changing that class apply."""

    key: str
    kind: type[T]
    format_key: str = "format"
    """Where the record has the number of its format."""

    def read(self, memory: Mapping[str, Any]) -> T | None:
        """Raises FormatError for what a later release wrote. To forget that would lose a history."""
        record = memory.get(self.key)
        return from_record(self.kind, {**record, "format": record[self.format_key]}) if record else None

    def write(self, value: T) -> Memory:
        """The part of the memory to set."""
        record = to_record(value)
        record[self.format_key] = record.pop("format")
        return {self.key: record}
