"""The API's routes for channels. No reply holds an address or a signing secret."""

from collections.abc import Mapping
from dataclasses import fields
from http import HTTPStatus

from werkzeug import Response

from feedscout.admin.api_bodies import ChannelHealthSchema
from feedscout.admin.routing import Request, Routes, as_json
from feedscout.errors import DocumentError
from feedscout.service.member import SendResult

_READ_ONLY = {"name", "confirmation", *(field.name for field in fields(ChannelHealthSchema))}
_CHANNEL = "/api/channels/<name>"

routes = Routes("token")


@routes.on("GET", "/api/channels", gives="Channels")
def list_channels(request: Request) -> Response:
    """List the channels, in the order of their names."""
    return as_json({"channels": request.member.account.channels.show_all()})


@routes.on("POST", "/api/channels", takes="NewChannel", gives="AddedChannel", status=HTTPStatus.CREATED)
def add_channel(request: Request) -> Response:
    """Add a channel. A mail address is sent a request to confirm, and any other kind nothing."""
    channel, confirmation = request.member.add_channel(request.document())
    shown = request.member.account.channels.show(channel.name) | {"confirmation": confirmation}
    return as_json(shown, HTTPStatus.CREATED, Location=request.url_for("api", "channels", channel.name))


@routes.on("GET", _CHANNEL, gives="Channel")
def read_channel(request: Request) -> Response:
    """Give a channel's settings and health."""
    return as_json(request.member.account.channels.show(request.parameters["name"]))


@routes.on("PATCH", _CHANNEL, takes="ChannelChanges", gives="Channel")
def change_channel(request: Request) -> Response:
    """Change the keys that are given. Null gives a setting its default, and keeps the address or signing secret."""
    name, changes = request.member.account.channels.get(request.parameters["name"]).name, request.document()
    if isinstance(changes, Mapping):  # a channel that was read can be sent back
        if str(changes.get("name") or name).casefold() != name.casefold():
            raise DocumentError(("name", "name: a channel keeps its name; leave it out, or add another channel"))
        changes = {key: value for key, value in changes.items() if key not in _READ_ONLY}
    request.member.edit_channel(name, changes)
    return read_channel(request)


@routes.on("DELETE", _CHANNEL, status=HTTPStatus.NO_CONTENT)
def delete_channel(request: Request) -> Response:
    """Delete a channel, with what waits for it. A watch's `notify` keeps the name."""
    request.member.account.channels.remove(request.parameters["name"])
    return Response(status=HTTPStatus.NO_CONTENT)


@routes.on("POST", f"{_CHANNEL}/test", gives=SendResult)
def test_channel(request: Request) -> Response:
    """Send a test message, or ask a mail address again to confirm. The status is 200 even if the send fails."""
    return as_json(request.member.test_channel(request.parameters["name"]))
