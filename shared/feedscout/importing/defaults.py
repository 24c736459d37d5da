"""Checks a list's `defaults`, and gives them to each watch that does not have those keys itself."""

from collections.abc import Callable, Mapping
from copy import deepcopy
from typing import Any

from feedscout.document import with_plain_keys
from feedscout.errors import InputError
from feedscout.importing.fields import typed_mapping
from feedscout.model.watch import WATCH_KEYS
from feedscout.text.strings import unknown

Parse = Callable[[object], object]
"""Validates a watch document, or raises InputError."""

_OWN_KEYS = ("id", "url")
_MOST_TRIED = 20
"""How many watches are searched for a valid address to try a default with."""


def with_defaults(documents: list[object], given: object, parse: Parse) -> list[object]:
    """The documents, each with the defaults whose keys it lacks. A key that it has, even as null, is left alone.

    Raises InputError if a default is wrong, so that this is told once and not for each watch.
    """
    try:
        defaults = _read(given)
        problems = [problem for key in defaults if (problem := _problem(key, defaults, documents, parse))]
        if problems:
            raise InputError("; ".join(problems))
    except InputError as error:
        raise InputError(f"defaults: {error}") from None
    return [_merged(defaults, document) for document in documents]


def _read(given: object) -> dict[str, Any]:
    if given in (None, "", []):
        return {}
    if not isinstance(given, Mapping):
        raise InputError("write a watch's keys here, such as `triggers: every 6h`, with no dash before them")
    defaults = with_plain_keys(given)
    known = [key for key in WATCH_KEYS if key not in _OWN_KEYS]
    for key in defaults:
        if key in _OWN_KEYS:
            raise InputError(f"`{key}` cannot be a default, since each watch has its own")
        if key not in known:
            raise InputError(unknown("key", key, known))
    return defaults


def _problem(key: str, defaults: dict[str, Any], documents: list[object], parse: Parse) -> str | None:
    """What is wrong with a default by itself. Whether it goes with a watch's other keys is that watch's matter."""
    heirs = [defaults | keys for keys in map(typed_mapping, documents) if key not in keys][:_MOST_TRIED]
    # A real watch stands in: a sign-in page may be relative to it, and while it is paused it may lack a secret.
    bare = ({name: keys[name] for name in (*_OWN_KEYS, "paused") if name in keys} for keys in heirs)
    watch = next((each for each in bare if not _error(each, parse)), {"url": "https://example.org/"})
    return _error(watch | {"method": "POST", key: defaults[key]}, parse)


def _error(document: object, parse: Parse) -> str | None:
    try:
        parse(document)
    except InputError as error:
        return str(error)
    except RecursionError:
        return "it is nested too deeply"
    return None


def _merged(defaults: dict[str, Any], document: object) -> object:
    if not (defaults and isinstance(document, Mapping)):
        return document
    own = typed_mapping(document)
    return {**document, **{key: deepcopy(value) for key, value in defaults.items() if key not in own}}
