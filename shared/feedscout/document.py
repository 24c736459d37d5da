"""The watch document: one shape in YAML, JSON and DynamoDB, and its way to a `UserURL`."""

import json
import re
import zoneinfo
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cache
from typing import Annotated, Any, Literal, Self
from urllib.parse import unquote

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    field_validator,
    model_validator,
)

from feedscout.errors import DocumentError, InputError, Remedy
from feedscout.filters import FILTERS
from feedscout.filters.base import Configurable
from feedscout.logins import Login
from feedscout.logins.options import anchored, checked_login
from feedscout.model.headers import checked_headers
from feedscout.model.records import fingerprint
from feedscout.model.triggers import Timetable, parse_trigger
from feedscout.model.watch import Step, UserURL, checked_name, name_of
from feedscout.modules import MODULES
from feedscout.modules.recipe import configured
from feedscout.text.address import normalise
from feedscout.text.strings import composed, key_spelling, one_line, unknown

MAX_DOCUMENT_BYTES = 32_000
MAX_SCHEDULES = 20


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _listed(separator: str | None) -> Callable[[object], object]:
    def listed(value: object) -> object:
        if isinstance(value, str):
            value = value.split(separator) if separator else [value]
        elif isinstance(value, Mapping):
            value = [value]
        return [item for item in value if not _is_blank(item)] if isinstance(value, list | tuple) else value

    return listed


def _trimmed(value: object) -> object:
    return value.strip() if isinstance(value, str) else value


def _shouted(value: object) -> object:
    return value.strip().upper() if isinstance(value, str) else value


def _trigger(text: str) -> str:
    try:
        parse_trigger(text)
        if not Timetable(triggers=(text,), timezone="UTC", seed="0").next_after(datetime(1970, 1, 1, tzinfo=UTC)):
            raise InputError("it never fires")
    except InputError as error:
        raise InputError(f"{text!r}: {error}") from None
    return " ".join(text.split())


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in zoneinfo.available_timezones() - {"localtime", "Factory"}}


def _zone(name: str) -> str:
    found = name if name == "UTC" else _zones().get(name.strip().replace(" ", "_").lower())
    if not found:
        raise InputError(f"unknown time zone {name!r}; write an IANA name such as Europe/Budapest")
    return found


def _step(kinds: Mapping[str, type[Configurable]]) -> Callable[[object], Step]:
    def checked(value: object) -> Step:
        if isinstance(value, Mapping) and len(value) == 1:
            ((name, options),) = value.items()
            if isinstance(options, Mapping):
                options = {key_spelling(option): setting for option, setting in options.items()}
            step: Step = {key_spelling(name): options}
        elif isinstance(value, str):
            name = step = key_spelling(value)
        else:
            raise InputError("write a name, or one `name: options` pair; each filter is its own list item")
        try:
            configured(kinds, step)
        except ValidationError as error:
            first = error.errors()[0]
            reason, remedy = (
                ("it has no value", Remedy.QUOTE_YAML) if first["input"] is None else (_reason(first), None)
            )
            is_spelt_out = isinstance(step, dict) and isinstance(step[key_spelling(name)], dict)
            option = f"{first['loc'][0]}: " if is_spelt_out and first["loc"] else ""
            raise InputError(f"{key_spelling(name)}: {option}{reason}", remedy) from None
        return step

    return checked


Flag = Annotated[bool, BeforeValidator(_trimmed)]
Tag = Annotated[str, Field(max_length=60), AfterValidator(lambda text: one_line(composed(text), 60))]
Trigger = Annotated[str, Field(max_length=300), AfterValidator(_trigger)]


class WatchDocument(BaseModel):
    """A watch. Only `url` is required."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)

    id: Annotated[str, AfterValidator(checked_name)] | None = None
    url: Annotated[str, AfterValidator(normalise)]
    title: Annotated[str, Field(max_length=200), AfterValidator(lambda text: one_line(composed(text), 200))] | None = (
        None
    )
    tags: Annotated[list[Tag], BeforeValidator(_listed(",")), Field(max_length=10)] = []
    triggers: Annotated[list[Trigger], BeforeValidator(_listed(None)), Field(min_length=1, max_length=10)] = [
        "every 1h"
    ]
    timezone: Annotated[str, Field(max_length=60), AfterValidator(_zone)] = "UTC"
    always_refresh: Flag = False
    check_embedded_resources: Flag = False
    paused: Flag = False
    method: Annotated[Literal["GET", "POST", "PUT"], BeforeValidator(_shouted)] = "GET"
    headers: Annotated[dict[str, Any], BeforeValidator(checked_headers)] = {}
    body: Annotated[str, Field(max_length=16_000)] | None = None
    login: Annotated[Login | None, BeforeValidator(checked_login)] = None
    filters: Annotated[
        list[Annotated[Step, BeforeValidator(_step(FILTERS))]], BeforeValidator(_listed(None)), Field(max_length=30)
    ] = []
    module: Annotated[Step, BeforeValidator(_step(MODULES))] = "auto"

    @field_validator("tags")
    @classmethod
    def _each_tag_once(cls, tags: list[str]) -> list[str]:
        return list({tag.casefold(): tag for tag in tags if tag}.values())

    @field_validator("filters")
    @classmethod
    def _selectors_come_first(cls, steps: list[Step]) -> list[Step]:
        flattened_by = None
        for step in (configured(FILTERS, step) for step in steps):
            if step.needs_markup and flattened_by:
                raise InputError(f"{step.name} needs HTML, so it must come before {flattened_by}, which gives lines")
            flattened_by = flattened_by or (None if step.gives_markup else step.name)
        return steps

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.body is not None and self.method == "GET":
            raise DocumentError(("body", "a body needs `method: POST` or `method: PUT`"))
        if name_of(self.module) == "file" and (self.filters or self.method != "GET"):
            reason = "a file watch takes no filters, method or body; narrow its choice of link with `pattern`"
            raise DocumentError(("filters" if self.filters else "method", reason))
        if name_of(self.module) == "file" and self.check_embedded_resources:
            reason = "a file watch has no pictures to check; leave out check_embedded_resources"
            raise DocumentError(("check_embedded_resources", reason))
        self.login = self.login and anchored(self.login, self.url)
        try:
            size = len(json.dumps(self.model_dump(), ensure_ascii=False).encode())
        except UnicodeEncodeError:
            raise InputError("the watch holds text that is not valid Unicode") from None
        if size > MAX_DOCUMENT_BYTES:
            raise InputError(f"a watch may take at most {MAX_DOCUMENT_BYTES:,} bytes")
        timetable = Timetable(triggers=tuple(self.triggers), timezone=self.timezone, seed="0")
        if len(timetable.schedules(datetime(1970, 1, 1, tzinfo=UTC))) > MAX_SCHEDULES:
            raise DocumentError(("triggers", f"the triggers need over {MAX_SCHEDULES} schedules, which is the limit"))
        return self


def parse_watch(document: object, owner: str, *, trusted: bool = False) -> UserURL:
    """Raises InputError, naming each key that is wrong and why."""
    if not isinstance(document, Mapping):
        raise InputError("a watch is a mapping with at least a `url`")
    given = {key_spelling(key): value for key, value in document.items()}
    if len(given) < len(document):
        raise InputError("a key is given twice, in two spellings")
    known = list(WatchDocument.model_fields)
    if strange := [key for key in given if key not in known]:
        raise DocumentError(*((one_line(key, 60), unknown("key", key, known)) for key in strange[:3]))
    try:
        valid = WatchDocument.model_validate({key: value for key, value in given.items() if not _is_blank(value)})
    except ValidationError as error:
        raise DocumentError(*map(_problem, error.errors()[:3])) from None
    values: dict[str, Any] = {key: tuple(value) if isinstance(value, list) else value for key, value in valid}
    values["id"] = valid.id or default_id(valid.url)
    steps = [*(configured(FILTERS, step) for step in valid.filters), configured(MODULES, valid.module)]
    return UserURL(**values, owner=owner, trusted=trusted, reads_only_text=all(step.reads_only_text for step in steps))


def document_of(watch: UserURL) -> dict[str, Any]:
    values = {key: getattr(watch, key) for key in WatchDocument.model_fields}
    return {key: list(value) if isinstance(value, tuple) else value for key, value in values.items()}


def default_id(url: str) -> str:
    """Readable, and still different for addresses that differ only in what the slug drops."""
    words = re.findall(r"[a-z0-9]+", unquote(re.sub(r"^https?://(www\.)?|[?#].*", "", url)).lower())
    return f"{'-'.join(words)[:40].rstrip('-')}-{fingerprint(url)[:8]}".lstrip("-")


def _problem(error: Mapping[str, Any]) -> tuple[str, str]:
    cause = error.get("ctx", {}).get("error")
    if isinstance(cause, DocumentError) and not error["loc"]:
        return cause.problems[0]
    return str(next(iter(error["loc"]), "")), _place(error["loc"]) + _reason(error)


def _place(location: tuple[int | str, ...]) -> str:
    path = [f"item {part + 1}" if isinstance(part, int) else part for part in location[:2]]
    return f"{', '.join(path)}: " if path else ""


def _reason(error: Mapping[str, Any]) -> str:
    message: str = error["msg"].removeprefix("Value error, ")
    return "this is required" if error["type"] == "missing" else message[:1].lower() + message[1:]
