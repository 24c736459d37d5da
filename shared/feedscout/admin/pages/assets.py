"""The style sheet, the scripts and the icon."""

import hashlib
from functools import cache
from importlib.resources import files

from feedscout.admin.routing import Call, Reply, Routes
from feedscout.errors import MissingError

_TYPES = {
    "app.css": "text/css",
    "app.js": "text/javascript",
    "editor.js": "text/javascript",
    "icon.svg": "image/svg+xml",
}

routes = Routes("anyone")


@routes.on("GET", "/static/<name>")
def asset(call: Call) -> Reply:
    name = call.parameters["name"]
    if name not in _TYPES:
        raise MissingError("there is no such file")
    caching = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Reply(_content(name), f"{_TYPES[name]}; charset=utf-8", headers=caching)


@cache
def asset_version(name: str) -> str:
    return hashlib.sha256(_content(name)).hexdigest()[:10]


def _content(name: str) -> bytes:
    return (files("feedscout.admin") / "static" / name).read_bytes()
