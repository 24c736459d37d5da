"""The API's description, made from its routes and shapes."""

import re
from functools import cache
from http import HTTPStatus
from typing import Any

from pydantic import TypeAdapter

from feedscout.admin import api, shapes
from feedscout.admin.routing import Call, Reply, Route, Routes, as_json
from feedscout.model.version import VERSION
from feedscout.schema import Schema, watch_schema

_ERRORS = {
    "401": "There is no valid token.",
    "4XX": "404: no such watch. 409: the id is taken. 422: a value is wrong. 403: quota. 413: size. 429: rate.",
    "503": "The work is queued, but has not finished.",
}

routes = Routes("anyone")


@routes.on("GET", "/api/openapi.json")
def describe(call: Call) -> Reply:
    return as_json(_description() | {"servers": [{"url": call.request.root or "/"}]})


@cache
def _description() -> dict[str, Any]:
    document, schemas = watch_schema(), dict[str, Schema]()
    health = _of_shape(shapes.Health, schemas)
    schemas["Document"] = document
    schemas["Changes"] = {"type": "object", "properties": {key: {} for key in document["properties"]}}
    settings = document["properties"] | {"url": {"type": ["string", "null"]}}
    schemas["Watch"] = {"allOf": [{"type": "object", "properties": settings, "required": ["id", "url"]}, health]}
    schemas["Watches"] = {
        "type": "object",
        "required": ["watches", "total", "next"],
        "properties": {
            "watches": {"type": "array", "items": _named("Watch")},
            "total": {"type": "integer"},
            "next": {"type": ["string", "null"], "description": "The path of the next page."},
        },
    }
    paths: dict[str, dict[str, Any]] = {}
    for route in api.routes:
        paths.setdefault(re.sub(r"<(\w+)>", r"{\1}", route.path), {})[route.method.lower()] = _operation(route, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "feedscout", "version": VERSION},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _operation(route: Route, schemas: dict[str, Schema]) -> dict[str, Any]:
    def content(shape: str | type | None) -> dict[str, Any]:
        schema = _named(shape) if isinstance(shape, str) else shape and _of_shape(shape, schemas)
        return {"content": {"application/json": {"schema": schema}}} if shape else {}

    about, text = route.about, {"schema": {"type": "string"}}
    status: HTTPStatus = about.get("status", HTTPStatus.OK)
    in_path = [{"name": name, "in": "path", "required": True, **text} for name in re.findall(r"<(\w+)>", route.path)]
    in_query = [{"name": key, "in": "query", "description": use, **text} for key, use in about.get("query", {}).items()]
    return {
        "operationId": route.handler.__name__,
        "summary": route.handler.__doc__,
        "parameters": in_path + in_query,
        **({"requestBody": {"required": True, **content(about["takes"])}} if "takes" in about else {}),
        "responses": {
            str(status.value): {"description": status.phrase, **content(about.get("gives"))},
            **{code: {"description": meaning, **content(shapes.Error)} for code, meaning in _ERRORS.items()},
        },
    }


def _of_shape(shape: type, schemas: dict[str, Schema]) -> Schema:
    if shape.__name__ not in schemas:
        schema = TypeAdapter(shape).json_schema(ref_template="#/components/schemas/{model}")
        schemas |= schema.pop("$defs", {}) | {shape.__name__: schema}
    return _named(shape.__name__)


def _named(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}
