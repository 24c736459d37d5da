"""Declares the bodies of the API's requests and replies, and makes the OpenAPI description from them.

The description publishes each class's docstring, and its name without `Schema`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from http import HTTPStatus
from typing import Annotated, Any, Literal, Self

from pydantic import Field, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from feedscout.admin.routing import Route
from feedscout.model.file_state import RunnerUp
from feedscout.model.news import STATUS, Ignored, News
from feedscout.model.resources import Resource
from feedscout.model.rules import Action
from feedscout.model.state import Healed
from feedscout.model.version import VERSION
from feedscout.schema import Schema, watch_schema
from feedscout.service.channels import STATUSES, ChannelSettings
from feedscout.service.rule_trial import Effect


@dataclass(frozen=True, kw_only=True)
class MinorChangeSchema:
    """A change that made no entry. `part` is what a rule would name, if one can. `times` counts earlier ones too."""

    id: str
    at: datetime
    title: str
    text: str
    reason: str
    times: int
    part: str | None


@dataclass(frozen=True, kw_only=True)
class HealthSchema:
    """What a watch's object holds beside its settings. Only the first five are there while it was never valid.

    `minor` is newest first, and is left out in a list of watches. `channels` are those that its entries are sent to.
    """

    status: Literal["new", "ok", "failing", "broken", "paused", "invalid"]
    feed_url: str | None
    error_count: int
    last_error: str | None
    disabled_before: datetime | None
    invalid: str | None = None
    atom_url: str | None = None
    json_url: str | None = None
    host_held_until: datetime | None = None
    last_fetch: datetime | None = None
    last_change: datetime | None = None
    next_check: datetime | None = None
    channels: tuple[str, ...] = ()
    chosen_module: str | None = None
    ignored: tuple[Ignored, ...] = ()
    ignored_at: datetime | None = None
    minor: tuple[MinorChangeSchema, ...] = ()
    healed: tuple[Healed, ...] = ()
    embedded_resources: tuple[Resource, ...] = ()
    file_url: str | None = None
    parent_url: str | None = None
    download_url: str | None = None
    sha256: str | None = None
    lock_reason: str | None = None
    runners_up: tuple[RunnerUp, ...] = ()
    crawl: str | None = None


@dataclass(frozen=True, kw_only=True)
class FeedEntrySchema:
    id: str | None
    title: str
    link: str
    published: datetime
    html: str
    is_status: bool

    @classmethod
    def of(cls, news: News, entry_id: str | None = None) -> Self:
        is_status = STATUS in news.categories
        return cls(
            id=entry_id, title=news.title, link=news.link, published=news.published, html=news.html, is_status=is_status
        )


@dataclass(frozen=True, kw_only=True)
class CheckSchema:
    """`running` is a file watch's check, which goes on after the reply. `held` was put off, and `note` says why."""

    outcome: Literal["checked", "failed", "held", "running"]
    error: str | None
    note: str | None
    entries: list[FeedEntrySchema]
    found_minor: bool


@dataclass(frozen=True, kw_only=True)
class PreviewSchema:
    """With an `error`, the first check would fail."""

    error: str | None = None
    title: str | None = None
    module: str | None = None
    found: str | None = None
    entries: tuple[FeedEntrySchema, ...] = ()
    watched: tuple[str, ...] = ()
    ignored: tuple[Ignored, ...] = ()
    file_url: str | None = None
    parent_url: str | None = None


@dataclass(frozen=True)
class VersionSchema:
    number: int
    at: datetime


@dataclass(frozen=True)
class ValueSchema:
    at: datetime
    number: str | None
    text: str


@dataclass(frozen=True, kw_only=True)
class PastSchema:
    """Entries and versions are newest first, and values oldest first. `next` is the path of the older entries."""

    entries: list[FeedEntrySchema]
    next: str | None
    versions: list[VersionSchema]
    values: list[ValueSchema]


@dataclass(frozen=True, kw_only=True)
class DifferenceSchema:
    """There is no entry if nothing differs but minor changes and noise."""

    entry: FeedEntrySchema | None
    minor: list[MinorChangeSchema]
    ignored: tuple[Ignored, ...]


@dataclass(frozen=True)
class FeedbackSchema:
    """`ignore` takes the id of an entry or of one of its changes, and `tell` that of a minor change."""

    action: Action
    change: str


@dataclass(frozen=True)
class RuleSchema:
    """`text` is the rule in words, and `written` is its form in the watch's `rules`."""

    id: str
    text: str
    written: dict[str, dict[str, str]]


@dataclass(frozen=True)
class RulesSchema:
    rules: list[RuleSchema]


@dataclass(frozen=True, kw_only=True)
class ProposalSchema:
    """The rule that a change gives, and what it would have done to the recent entries or minor changes.

    `replaces` is the opposite rule for the same part, which goes. `overrides` are `ignore` rules that stay, and lose.
    """

    change: str
    title: str
    rule: RuleSchema
    is_new: bool
    replaces: RuleSchema | None
    overrides: list[RuleSchema]
    effects: list[Effect]
    unaffected: int
    warnings: list[str]


@dataclass(frozen=True)
class ProposalsSchema:
    """One for each part of the page that the entry tells of."""

    proposals: list[ProposalSchema]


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


@dataclass(frozen=True)
class PinSchema:
    url: str


@dataclass(frozen=True, kw_only=True)
class ChannelHealthSchema:
    """What a channel's object holds beside its settings. `label` tells its address from others, and is not secret.

    `waiting` counts the entries that it is still to be sent, and `undelivered` those that were given up.
    """

    service: str
    label: str
    status: Annotated[str, Field(json_schema_extra={"enum": list(STATUSES)})]
    waiting: int
    next_message: datetime | None
    last_sent: datetime | None
    error_count: int
    last_error: str | None
    undelivered: int


@dataclass(frozen=True, kw_only=True)
class SendResultSchema:
    """The receiver's `answer` if the message was `sent`, or else the `error`.

    `is_confirmation`: it was the mail that asks an address to confirm, and no test message.
    """

    sent: bool
    is_confirmation: bool
    answer: str | None
    error: str | None


@dataclass(frozen=True)
class ProblemSchema:
    field: str | None
    message: str


@dataclass(frozen=True)
class ErrorSchema:
    """`detail` comes with a watch or a channel that is wrong."""

    error: str
    detail: tuple[ProblemSchema, ...] = ()


_ERRORS = {
    "401": "There is no valid token.",
    "4XX": "404: not found. 409: the id or name is taken. 422: a value is wrong. 403: quota. 413: size. 429: rate.",
    "503": "The work is queued, but has not finished.",
}

_SUFFIX = "Schema"


class _PublishedNames(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        return super().normalize_name(name).removesuffix(_SUFFIX)


def describe(routes: Iterable[Route]) -> dict[str, Any]:
    """The OpenAPI description of these routes."""
    document, schemas = watch_schema(), dict[str, Schema]()
    health = _reference_to(HealthSchema, schemas)
    schemas["Document"] = document
    schemas["Changes"] = {"type": "object", "properties": {key: {} for key in document["properties"]}}
    settings = document["properties"] | {"url": {"type": ["string", "null"]}}
    schemas["Watch"] = {"allOf": [{"type": "object", "properties": settings, "required": ["id", "url"]}, health]}
    schemas["Watches"] = {
        "type": "object",
        "required": ["watches", "total", "next"],
        "properties": {
            "watches": {"type": "array", "items": _reference("Watch")},
            "total": {"type": "integer"},
            "next": {"type": ["string", "null"], "description": "The path of the next page."},
        },
    }
    _add_channel_schemas(schemas)
    paths: dict[str, dict[str, Any]] = {}
    for route in routes:
        paths.setdefault(re.sub(r"<(\w+)>", r"{\1}", route.path), {})[route.method.lower()] = _operation(route, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "feedscout", "version": VERSION},
        "security": [{"token": []}],
        "paths": paths,
        "components": {"schemas": schemas, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }


def _add_channel_schemas(schemas: dict[str, Schema]) -> None:
    def of(properties: Schema, *required: str) -> Schema:
        return {"type": "object", "properties": properties, "required": list(required)}

    def secret(description: str) -> Schema:
        return {"type": "string", "writeOnly": True, "description": f"{description} No reply holds it."}

    name, settings = {"name": {"type": "string"}}, ChannelSettings.model_json_schema()["properties"]
    secrets = {
        "url": secret("A webhook's https address, a mailto: address, or that of a chat or phone service."),
        "signing_secret": secret("To verify a webhook's messages with: whsec_ and 24 to 64 random bytes in base64."),
    }
    changes = {key: {"anyOf": [each, {"type": "null"}]} for key, each in (secrets | settings).items()}
    confirmation = {
        "anyOf": [_reference_to(SendResultSchema, schemas), {"type": "null"}],
        "description": "What became of the mail that asks a mail address to confirm.",
    }
    health = _reference_to(ChannelHealthSchema, schemas)
    schemas["NewChannel"] = of(name | secrets | settings, "name", "url") | {"additionalProperties": False}
    schemas["ChannelChanges"] = of(changes)
    schemas["Channel"] = {"allOf": [of(name | settings, *name, *settings), health]}
    schemas["AddedChannel"] = {"allOf": [_reference("Channel"), of({"confirmation": confirmation}, "confirmation")]}
    schemas["Channels"] = of({"channels": {"type": "array", "items": _reference("Channel")}}, "channels")


def _operation(route: Route, schemas: dict[str, Schema]) -> dict[str, Any]:
    def content(body: str | type | None) -> dict[str, Any]:
        schema = _reference(body) if isinstance(body, str) else body and _reference_to(body, schemas)
        return {"content": {"application/json": {"schema": schema}}} if body else {}

    about, text = route.openapi, {"schema": {"type": "string"}}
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
            **{code: {"description": meaning, **content(ErrorSchema)} for code, meaning in _ERRORS.items()},
        },
    }


def _reference_to(body: type, schemas: dict[str, Schema]) -> Schema:
    """A reference to the class's schema, which `schemas` gains."""
    name = body.__name__.removesuffix(_SUFFIX)
    if name not in schemas:
        schema = TypeAdapter(body).json_schema(
            ref_template="#/components/schemas/{model}", schema_generator=_PublishedNames
        )
        for each in (schema, *schema.get("$defs", {}).values()):
            each["title"] = each["title"].removesuffix(_SUFFIX)
        schemas |= schema.pop("$defs", {}) | {name: schema}
    return _reference(name)


def _reference(name: str) -> Schema:
    return {"$ref": f"#/components/schemas/{name}"}
