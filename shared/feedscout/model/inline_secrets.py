"""Finds the secrets that stand within a watch's address or body: `${secret:NAME}`, or a value that is written out."""

import html
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple
from urllib.parse import unquote_plus

from feedscout.errors import InputError
from feedscout.model.credentials import MASK, SECRET_NAME, Escaping, Value
from feedscout.model.secret_fields import is_secret_value, names_a_user
from feedscout.text.address import origin_of, without_fragment

_OPENING = r"\$(?:\{|%7B)(?:\s|%20)*secret:"
REFERENCE = re.compile(rf"{_OPENING}(?:\s|%20)*({SECRET_NAME})(?:\s|%20)*(?:\}}|%7D)", re.IGNORECASE | re.ASCII)
"""The URL standard escapes the braces in a path."""

_PAIR = re.compile(r"(?<![^&])([^&=]*)=([^&]*)")
_JSON_STRING = r'"(?:[^"\\]|\\.)*+"'
_JSON_PAIR = re.compile(rf"({_JSON_STRING})(?:\s*:\s*({_JSON_STRING}|-?\d+(?![\d.eE])))?")
_XML_PAIR = re.compile(r"<([\w:.-]{1,100})(?:\s[^<>]*)?>([^<]+)</\1>")
_NAME_BEFORE = re.compile(r"[\w.-]+(?=\W*$)")


@dataclass(frozen=True)
class Slot:
    """Where a secret stands in a text."""

    start: int
    end: int
    escaping: Escaping
    value: Value = field(repr=False)


class _Field(NamedTuple):
    name: str
    slot: Slot


def reference_to(name: str) -> str:
    return f"${{secret:{name}}}"


def names_in(text: str) -> list[str]:
    """The secrets that a text refers to."""
    return REFERENCE.findall(text)


def checked_references(text: str) -> str:
    """The text with each reference in its one spelling. A misspelt one would be sent to the site as it is."""
    if re.search(_OPENING, REFERENCE.sub("", text), re.IGNORECASE):
        raise InputError("write a secret as ${secret:NAME}, with a name of ASCII letters, digits, or . _ -")
    return REFERENCE.sub(lambda found: reference_to(found[1]), text)


def slots_in_address(url: str, *, with_written: bool) -> list[Slot]:
    """The references, and `with_written` the query's values that look like secrets, in order."""
    url = without_fragment(url)
    query = len(url.partition("?")[0]) + 1
    fields = _form_fields(url[query:], query) if with_written else ()
    return _slots(url, lambda at: "path" if at < query else "form", fields)


def slots_in_body(body: str, content_type: str, *, with_written: bool) -> list[Slot]:
    """As `slots_in_address`. With no `content_type`, the body's first character tells what it is."""
    kind, first = content_type.lower(), body.lstrip()[:1]
    if "json" in kind or (first in ("{", "[") and "xml" not in kind):
        strings = [found.span() for found in re.finditer(_JSON_STRING, body)]
        return _slots(
            body,
            lambda at: "json" if any(start < at < end for start, end in strings) else "json value",
            _json_fields(body) if with_written else (),
        )
    if "xml" in kind or first == "<":
        return _slots(body, lambda _: "xml", _xml_fields(body) if with_written else ())
    if kind and "urlencoded" not in kind:
        return _slots(body, lambda _: "text", ())
    return _slots(body, lambda _: "form", _form_fields(body, 0) if with_written else ())


def replaced(text: str, slots: Sequence[Slot], replacement: Callable[[Slot], str]) -> str:
    for slot in reversed(slots):
        text = text[: slot.start] + replacement(slot) + text[slot.end :]
    return text


def leads_in(shown_url: str) -> list[str]:
    """What stands before each mask of an address: the start of its parameter, or of the path."""
    rest = shown_url.removeprefix(origin_of(shown_url))
    starts = (rest[: found.start()] for found in re.finditer(re.escape(MASK), rest))
    return [re.split("[?&]", start)[-1] if "?" in start else start for start in starts]


def name_before(text: str, slot: Slot) -> str:
    """The name of the field that the slot is in, if it has one."""
    before = REFERENCE.split(text[: slot.start])[-1][-100:]
    found = _NAME_BEFORE.search(unquote_plus(before) if slot.escaping == "form" else before)
    return found[0] if found else ""


def _slots(text: str, escaping_at: Callable[[int], Escaping], fields: Iterable[_Field]) -> list[Slot]:
    slots = [Slot(*each.span(), escaping_at(each.start()), {"secret": each[1]}) for each in REFERENCE.finditer(text)]
    fields = list(fields)
    has_user = any(names_a_user(each.name) for each in fields)
    for name, slot in fields:
        is_free = not REFERENCE.search(text, slot.start, slot.end) and not re.search(
            "[\0\ud800-\udfff]", str(slot.value)
        )
        if is_free and is_secret_value(name, str(slot.value), is_beside_a_user=has_user):
            slots.append(slot)
    return sorted(slots, key=lambda slot: slot.start)


def _form_fields(text: str, offset: int) -> Iterator[_Field]:
    for found in _PAIR.finditer(text):
        value = unquote_plus(found[2], errors="surrogateescape")
        yield _Field(unquote_plus(found[1]), Slot(offset + found.start(2), offset + found.end(2), "form", value))


def _json_fields(body: str) -> Iterator[_Field]:
    for found in _JSON_PAIR.finditer(body):
        start, end = found.span(2)
        if found[2] and found[2][0] != '"':
            yield _Field(found[1], Slot(start, end, "json value", found[2]))
        elif found[2]:
            with suppress(ValueError):
                yield _Field(found[1], Slot(start + 1, end - 1, "json", json.loads(found[2], strict=False)))


def _xml_fields(body: str) -> Iterator[_Field]:
    return (_Field(each[1], Slot(*each.span(2), "xml", html.unescape(each[2]))) for each in _XML_PAIR.finditer(body))
