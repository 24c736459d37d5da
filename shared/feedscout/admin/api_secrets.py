"""The API's routes for secrets. No reply holds a value."""

from dataclasses import dataclass
from http import HTTPStatus

from werkzeug import Response

from feedscout.admin.api_parameters import body_text
from feedscout.admin.routing import Request, Routes, as_json

routes = Routes("token")


@dataclass(frozen=True)
class SecretSchema:
    name: str
    watches: list[str]


@dataclass(frozen=True)
class SecretsSchema:
    secrets: list[SecretSchema]


@dataclass(frozen=True)
class SecretValueSchema:
    value: str


@routes.on("GET", "/api/secrets", gives=SecretsSchema)
def list_secrets(request: Request) -> Response:
    """Name the secrets, and the watches that use each. No route gives a value."""
    secrets = [SecretSchema(*each) for each in request.member.account.secrets.users().items()]
    return as_json(SecretsSchema(secrets))


@routes.on("PUT", "/api/secrets/<name>", takes=SecretValueSchema, gives=SecretSchema)
def set_secret(request: Request) -> Response:
    """Save a secret, for watches to refer to."""
    name = request.parameters["name"]
    return as_json(SecretSchema(name, request.member.set_secret(name, body_text(request, "value"))))


@routes.on("DELETE", "/api/secrets/<name>", status=HTTPStatus.NO_CONTENT)
def delete_secret(request: Request) -> Response:
    """Delete a secret that no watch uses."""
    request.member.account.secrets.remove(request.parameters["name"])
    return Response(status=HTTPStatus.NO_CONTENT)
