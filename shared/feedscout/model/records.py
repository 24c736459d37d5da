"""Turns dataclasses into the JSON values that tables, queues and snapshots hold, and back.

Field names are the stored format. So a field that is added needs a default, and one that is renamed needs `stored_as`.

The fetch function uses this on every check, which is why it is not pydantic: importing that costs more CPU than a
hundred unchanged checks.
"""

import hashlib
import json
import sys
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, get_args, get_origin, get_type_hints

from feedscout.errors import FormatError

FORMAT = 1
"""The version of every table item, queue message and snapshot."""

T = TypeVar("T")

_PLAIN = frozenset({str, int, float, bool, NoneType, dict})
_canonical_json = json.JSONEncoder(sort_keys=True, default=str).encode


def stored_as(name: str) -> dict[str, str]:
    """The `metadata` of a field whose key in a record is not its own name."""
    return {"stored_as": name}


ONLY_IF_SET = {"only_if_set": True}
"""The `metadata` of a field that is left out of a record while it is empty, so that it changes no size or hash."""


def to_record(value: Any) -> dict[str, Any]:
    record: dict[str, Any] = _encode(value)
    record["format"] = FORMAT
    return record


def from_record(kind: type[T], record: Mapping[str, Any]) -> T:
    require_known_format(record)
    decode: Any = _decoder(kind)  # type: ignore[arg-type]
    value: T = decode(record)
    return value


def require_known_format(record: Mapping[str, Any]) -> None:
    found = record.get("format", FORMAT)
    if found != FORMAT:
        raise FormatError(f"this data has format {found}, and this release reads format {FORMAT}; upgrade feedscout")


def _encode(value: Any) -> Any:
    kind: Any = type(value)
    if names := stored_names(kind):
        values = vars(value)
        record = {key: item if type(item := values[name]) in _PLAIN else _encode(item) for key, name in names}
        for key in _optional_keys(kind):
            if not record[key]:
                del record[key]
        return record
    if isinstance(value, tuple):
        return [item if type(item) in _PLAIN else _encode(item) for item in value]
    return value.isoformat() if isinstance(value, datetime) else value


@cache
def stored_names(kind: Any) -> tuple[tuple[str, str], ...]:
    """Each field's key in a record, and its name in the class. Only a dataclass has any."""
    declared = fields(kind) if is_dataclass(kind) else ()
    return tuple((field.metadata.get("stored_as", field.name), field.name) for field in declared)


@cache
def _optional_keys(kind: Any) -> tuple[str, ...]:
    return tuple(field.name for field in fields(kind) if "only_if_set" in field.metadata)


@cache
def _decoder(kind: Any) -> Callable[[Any], Any] | None:
    """Worked out once for each type. None where the JSON value is the value."""
    if isinstance(kind, UnionType):
        choices = [choice for choice in get_args(kind) if choice is not NoneType]
        return _decoder(choices[0]) if len(choices) == 1 else None
    if get_origin(kind) is tuple:
        each = _decoder(get_args(kind)[0])
        return (lambda items: tuple(map(each, items))) if each else tuple
    if isinstance(kind, type) and issubclass(kind, tuple):  # a named tuple is stored as a row
        columns = [_decoder(hint) for hint in get_type_hints(kind).values()]
        return lambda row: kind(*(part(each) if part else each for part, each in zip(columns, row, strict=False)))
    if kind is datetime:
        return datetime.fromisoformat
    if not (isinstance(kind, type) and is_dataclass(kind)):
        return None
    hints, names = get_type_hints(kind), stored_names(kind)
    parts = [(name, part) for _, name in names if (part := _decoder(hints[name]))]
    only_sets_fields = not hasattr(kind, "__post_init__") and not hasattr(kind, "__slots__")

    def decode(record: Mapping[str, Any]) -> Any:
        values = {name: record[key] for key, name in names if key in record}
        for name, part in parts:
            if (stored := values.get(name)) is not None:
                values[name] = part(stored)
        if not only_sets_fields or len(values) < len(names):
            return kind(**values)
        value = object.__new__(kind)  # as pickle does: the `__init__` of a frozen class takes several times as long
        vars(value).update(values)
        return value

    return decode


def fingerprint(*parts: object) -> str:
    """128 bits over JSON values. Stored keys depend on this, so it can never change."""
    is_one_text = len(parts) == 1 and type(parts[0]) is str  # the encoder is several times quicker for a bare string
    text = f"[{_canonical_json(parts[0])}]" if is_one_text else _canonical_json(parts)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DamagedError = zstd.ZstdError


def compressed(data: bytes) -> bytes:
    settings = {zstd.CompressionParameter.compression_level: 1, zstd.CompressionParameter.checksum_flag: 1}
    return zstd.compress(data, options=dict(settings.items()))


def decompressed(data: bytes) -> bytes:
    return zstd.decompress(data)
