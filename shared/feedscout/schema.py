"""Describes the watch document as JSON Schema, for editors and for the API's description.

It describes the plain way of writing a watch. `document` also takes other spellings, and checks far more.
"""

from collections.abc import Mapping
from dataclasses import MISSING, fields
from typing import Any, get_args

from feedscout.document import WatchDocument
from feedscout.filters import FILTERS
from feedscout.filters.base import Configurable
from feedscout.logins import LOGINS
from feedscout.logins.base import LoginModule
from feedscout.model.channel import MAX_CHANNELS
from feedscout.model.rules import LONGEST_CONDITION, MAX_RULES, Action
from feedscout.model.watch import WATCH_KEYS
from feedscout.modules import MODULES

Schema = dict[str, Any]

DIALECT = "https://json-schema.org/draft/2020-12/schema"

_REFERENCE = {
    "type": "object",
    "properties": {"secret": {"type": "string", "description": "The name of one of the user's secrets."}},
    "required": ["secret"],
    "additionalProperties": False,
}
_VALUE = {"anyOf": [{"type": ["string", "integer"]}, _REFERENCE]}
_VALUES = {"type": "object", "additionalProperties": _VALUE}
_CONDITIONS = {
    "within": "Names of the elements round the line, as in `footer .tel`.",
    "under": "The line's heading, or the label above it. * stands for any text.",
    "like": "The line's own words. * stands for any text.",
}


def watch_schema() -> Schema:
    own: Schema = {
        "headers": _VALUES,
        "login": {
            "anyOf": [*(_pair(name, _login(kind), kind.__doc__) for name, kind in LOGINS.items()), {"type": "null"}]
        },
        "filters": {"type": "array", "maxItems": 30, "items": _steps(FILTERS)},
        "module": _steps(MODULES) | {"default": "auto"},
        "rules": {"type": "array", "maxItems": MAX_RULES, "items": _rule()},
        "notify": {
            "type": ["boolean", "array", "string"],
            "items": {"type": "string"},
            "maxItems": MAX_CHANNELS,
            "default": True,
        },
    }
    made = WatchDocument.model_json_schema()["properties"]
    return {
        "title": "feedscout watch",
        "type": "object",
        "required": ["url"],
        "additionalProperties": False,
        "properties": {key: own.get(key, _option(made[key])) | {"description": WATCH_KEYS[key].help} for key in made},
    }


def list_schema() -> Schema:
    watches = {"type": "array", "items": {"anyOf": [{"$ref": "#/$defs/watch"}, {"type": "string"}]}}
    return {
        "title": "feedscout watch list",
        "anyOf": [watches, _pair("watches", watches, None)],
        "$defs": {"watch": watch_schema()},
    }


def _steps(kinds: Mapping[str, type[Configurable]]) -> Schema:
    choices: list[Schema] = []
    for name, kind in kinds.items():
        made = kind.model_json_schema()
        options = {option: _option(schema) for option, schema in made["properties"].items()}
        spelt_out = {"type": "object", "properties": options, "additionalProperties": False}
        forms = [spelt_out | {"required": made.get("required", [])}, *list(options.values())[:1]]
        if "required" not in made:
            choices.append({"const": name, "description": kind.__doc__})
            forms.append({"type": "null"})
        choices.append(_pair(name, {"anyOf": forms}, kind.__doc__))
    plugin = {"not": {"enum": list(kinds)}}
    of_plugin = {"type": "object", "propertyNames": plugin, "minProperties": 1, "maxProperties": 1}
    return {"anyOf": [*choices, {"type": "string", **plugin}, of_plugin]}


def _rule() -> Schema:
    text = {"type": "string", "maxLength": LONGEST_CONDITION}
    conditions = {name: text | {"description": meaning} for name, meaning in _CONDITIONS.items()}
    part = {"type": "object", "properties": conditions, "minProperties": 1, "additionalProperties": False}
    return {"anyOf": [_pair(action, part, None) for action in get_args(Action)]}


def _option(schema: Schema) -> Schema:
    """One text stands for a list of one, and a list of selectors for their union."""
    schema = {key: value for key, value in schema.items() if key != "title"}
    if schema.get("type") == "array":
        return schema | {"type": ["array", "string"]}
    return schema | {"type": ["string", "array"]} if schema == {"type": "string", "maxLength": 1000} else schema


def _login(kind: type[LoginModule]) -> Schema:
    known = fields(kind)
    spelt_out = {
        "type": "object",
        "properties": {field.name: _VALUES if field.name == "fields" else _VALUE for field in known},
        "required": [field.name for field in known if field.default is field.default_factory is MISSING],
        "additionalProperties": False,
    }
    return {"anyOf": [_VALUE, _VALUES]} if len(known) == 1 else spelt_out


def _pair(name: str, value: Schema, description: str | None) -> Schema:
    described = value | {"description": description} if description else value
    return {"type": "object", "properties": {name: described}, "required": [name], "additionalProperties": False}
