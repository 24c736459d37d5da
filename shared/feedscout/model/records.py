"""Dataclasses to and from the JSON values that tables and queues hold.

The fetch function uses this on every check, which is why it is not pydantic: importing that costs
more CPU than a hundred unchanged checks. A field added later needs a default, so that old records open.
"""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from feedscout.model.errors import FormatError

FORMAT = 1
"""The version of every table item, queue message and snapshot."""

T = TypeVar("T")


def to_record(value: Any) -> dict[str, Any]:
    return {**_encode(value), "format": FORMAT}


def from_record(kind: type[T], record: Mapping[str, Any]) -> T:
    require_known_format(record)
    value: T = _decode(kind, record)
    return value


def require_known_format(record: Mapping[str, Any]) -> None:
    found = record.get("format", FORMAT)
    if found != FORMAT:
        raise FormatError(f"this data has format {found}, and this release reads format {FORMAT}; upgrade feedscout")


def _encode(value: Any) -> Any:
    if is_dataclass(value):
        return {field.name: _encode(getattr(value, field.name)) for field in fields(value)}
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    return value


_hints = cache(get_type_hints)


def _decode(kind: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, UnionType):
        choices = [choice for choice in get_args(kind) if choice is not NoneType]
        return _decode(choices[0], value) if len(choices) == 1 else value
    if get_origin(kind) is tuple:
        return tuple(_decode(get_args(kind)[0], item) for item in value)
    if kind is datetime:
        return datetime.fromisoformat(value)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{name: _decode(hint, value[name]) for name, hint in _hints(kind).items() if name in value})
    return value
