"""Writes a secret's value for its place in an address or a body, and reads it back."""

import html
import json
import re
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from feedscout.model.credentials import Escaping, InlineSecret

_LEFT_IN_A_QUERY = "!$%()*+,/:;=?@[\\]^`{|}"
"""What the URL standard does not escape there, apart from the `&` that would end the field."""


def escaped(value: str, escaping: Escaping) -> str:
    match escaping:
        case "json":
            return json.dumps(value, ensure_ascii=False)[1:-1]
        case "json value":
            return value if re.fullmatch(r"0|-?[1-9][0-9]*", value) else json.dumps(value, ensure_ascii=False)
        case "xml":
            return html.escape(value)
        case "path":
            return quote(value, safe=":@")
        case "form":
            return quote_plus(value)
    return value


def unescaped(text: str, escaping: Escaping) -> str:
    match escaping:
        case "json":
            with suppress(ValueError):
                return str(json.loads(f'"{text}"', strict=False))
        case "xml":
            return html.unescape(text)
        case "path":
            return unquote(text, errors="surrogateescape")
        case "form":
            return unquote_plus(text, errors="surrogateescape")
    return text


def as_sent(secret: InlineSecret) -> str:
    """A raw value stays as it is, unless an address could not hold it."""
    if not secret.is_raw:
        return escaped(secret.value, secret.escaping)
    if secret.lead is None:
        return secret.value
    return quote(
        secret.value, safe=_LEFT_IN_A_QUERY.replace("?", "") if secret.escaping == "path" else _LEFT_IN_A_QUERY
    )


def readings_of(secret: InlineSecret) -> set[str]:
    """What a site may take the secret to be, and so repeat."""
    values = {secret.value, unescaped(secret.value, secret.escaping) if secret.is_raw else secret.value}
    return {*values, *map(str.strip, values)} - {""}
