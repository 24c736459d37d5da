"""The form's control for one setting, made from the setting's declaration, and its text both ways."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cache
from typing import Any, Literal

from feedscout.admin.pages.labels import LABELS
from feedscout.errors import DocumentError
from feedscout.filters.base import Configurable
from feedscout.logins.base import LoginModule
from feedscout.logins.secrets import is_secret_field
from feedscout.model.credentials import is_reference
from feedscout.model.headers import is_secret
from feedscout.text.strings import printable

Kind = Literal["text", "secret", "value", "lines", "pairs", "commas", "check", "select", "body"]
"""`secret`, `value` and `pairs` may hold `{secret: NAME}`."""


@dataclass(frozen=True)
class Widget:
    key: str
    kind: Kind = "text"
    label: str = ""
    hint: str = ""
    placeholder: str = ""
    choices: tuple[str, ...] = ()

    def text(self, value: Any) -> str:
        """As a browser sends it back untouched. A secret that was written out is never shown."""
        return printable(unix_lines(self._spelt(value)))

    def _spelt(self, value: Any) -> str:
        if value is None or (self.kind == "secret" and not is_reference(value)):
            return ""
        if self.kind == "check":
            return "on" if str(value).strip().lower() in ("1", "on", "t", "true", "y", "yes") else ""
        if self.kind == "pairs" and isinstance(value, Mapping):
            hides = is_secret_field if self.key == "fields" else is_secret
            shown = ((name, Widget(name, "secret" if hides(name) else "value").text(value[name])) for name in value)
            return "\n".join(f"{name}: {text}" for name, text in shown)
        if isinstance(value, list | tuple):
            return ("\n" if self.kind == "lines" else ", ").join(map(str, value))
        return f"{{secret: {value['secret']}}}" if is_reference(value) else str(value)

    def value(self, text: str) -> Any:
        """None for the default."""
        if not text or (self.kind in ("lines", "pairs") and not text.strip()):
            return None
        if self.kind == "lines":
            return [line for line in text.split("\n") if line.strip()]
        if self.kind == "pairs":
            return self._pairs(text)
        reference = self.kind in ("secret", "value") and re.fullmatch(r"\s*\{\s*secret:\s*(\S+?)\s*\}\s*", text)
        return {"secret": reference[1]} if reference else self.kind == "check" or text

    def _pairs(self, text: str) -> dict[str, Any]:
        lines = [line.partition(":") for line in text.split("\n") if line.strip()]
        pairs = {
            name.strip(): Widget(name, "value").value(value.strip()) or "" for name, colon, value in lines if colon
        }
        if len(pairs) < len(lines):
            raise DocumentError((self.key, f"{self.key}: write each once, on its own line, as Name: value"))
        return pairs


def unix_lines(text: str) -> str:
    """A browser sends every line break as CRLF."""
    return re.sub(r"\r\n?", "\n", text)


@cache
def options_of(kind: type[Configurable]) -> tuple[Widget, ...]:
    """Of a filter or a module."""
    widgets = []
    for key, schema in kind.model_json_schema()["properties"].items():
        plain = next(iter(schema.get("anyOf", ())), schema)
        kinds: dict[object, Kind] = {"boolean": "check", "array": "lines", "object": "pairs"}
        default = schema.get("default")
        widgets.append(
            Widget(
                key,
                "select" if "enum" in plain else kinds.get(plain.get("type"), "text"),
                *_words(kind.name, key),
                placeholder=str(default) if type(default) in (int, str) else "",
                choices=tuple(map(str, plain.get("enum", ()))),
            )
        )
    return tuple(widgets)


def login_options(kind: type[LoginModule]) -> tuple[Widget, ...]:
    def kind_of(key: str) -> Kind:
        return "secret" if key in kind.secrets else "pairs" if key == "fields" else "value"

    return tuple(Widget(field.name, kind_of(field.name), *_words("login", field.name)) for field in fields(kind))


def _words(owner: str, key: str) -> tuple[str, str]:
    return LABELS.get(f"{owner}.{key}") or LABELS.get(key) or (key.replace("_", " ").capitalize(), "")
