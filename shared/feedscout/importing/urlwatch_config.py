"""Reads the reporters in the config files of urlwatch (`urlwatch.yaml`) and webchanges (`config.yaml`)."""

import re
from base64 import b64decode
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, urlencode

from feedscout.errors import InputError
from feedscout.importing.fields import flag, is_set, mapping, text, texts, typed_mapping
from feedscout.importing.job import ParsedFile
from feedscout.importing.recipient import Recipient, RecipientGroup, mail_recipients
from feedscout.importing.syntax import TaggedValue
from feedscout.text.address import normalise

Settings = dict[str, Any]

_WEBCHANGES_KEYS = {"database", "differ_defaults", "footnote"}
_WEBCHANGES_REPORTERS = {"tz", "browser", "webhook", "ntfy", "run_command", "github_issue"}
_NOT_SENDERS = {"stdout", "text", "html", "markdown"}
_COMMANDS = {"shell", "run_command"}
_DEFAULT_SUBJECT = re.compile(r"(?:\[webchanges\] )?\{count\} changes(?:\{jobs_files\})?: \{jobs\}")
_PUSHOVER_PRIORITIES = {"lowest": "-2", "low": "-1", "high": "1", "emergency": "2"}


def is_config(top: object) -> bool:
    given = typed_mapping(top)
    return bool({"report", "job_defaults"} & given.keys()) and not {"url", "navigate", "command"} & given.keys()


def read_config(top: object, *, is_webchanges: bool) -> ParsedFile:
    given = typed_mapping(top)
    reporters = typed_mapping(given.get("report"))
    is_webchanges = is_webchanges or bool(_WEBCHANGES_KEYS & given.keys() or _WEBCHANGES_REPORTERS & reporters.keys())
    kind = f"{'a webchanges' if is_webchanges else 'an urlwatch'} config file"
    recipients = [each for name, settings in reporters.items() for each in _recipients(name, settings)]
    if not recipients:
        raise InputError(f"it was read as {kind}, and no reporter under `report` that sends anything is enabled")
    notes = ["the watches are in the job file, which is imported by itself"]
    defaults = mapping(given.get("job_defaults")).values()
    if any(mapping(each).keys() - {"_note"} for each in defaults):
        notes.append("`job_defaults` were left out")
    return ParsedFile(kind, [], notes, [RecipientGroup("the reporters", tuple(recipients), is_for_all=True)])


def _recipients(name: str, given: object) -> list[Recipient]:
    settings = typed_mapping(given)
    kind = name if re.fullmatch(r"[a-z_]{1,20}", name) else "a reporter"  # a forgotten space puts a value into it
    try:
        if any(isinstance(each, TaggedValue) for each in (given, settings.get("enabled"))):
            raise InputError("it has a tag such as !include, and no other file is read; write the value in its place")
        if name in _NOT_SENDERS or not flag(settings.get("enabled")):
            return []
        if name in _COMMANDS:
            raise InputError("it runs a command, which feedscout never does")
        if name not in _READERS:
            raise InputError("feedscout has no such channel")
        found = _READERS[name](name, settings)
    except InputError as error:
        return [Recipient(kind, refusal=str(error))]
    subject = text(settings.get("subject") or settings.get("title"))
    if subject and not _DEFAULT_SUBJECT.fullmatch(subject):
        return [each.noting("its subject was left out: feedscout writes its own") for each in found]
    return found


def _required(settings: Settings, key: str) -> str:
    if isinstance(settings.get(key), TaggedValue):
        raise InputError(f"its {key} begins with !, and no tag is followed; write the value, in quotes")
    if not (value := text(settings.get(key)).strip()):
        raise InputError(f"its {key} is empty")
    return value


def _escaped(value: str, safe: str = "") -> str:
    return quote(value, safe, errors="replace")


def _query(**values: str) -> str:
    query = urlencode({key: value for key, value in values.items() if value}, quote_via=quote, errors="replace")
    return query and f"?{query}"


def _server(scheme: str, address: str, user: str = "") -> str:
    """A web address without its query, under a service's scheme, to which https adds an `s`."""
    protocol, _, rest = normalise(address).partition("://")
    return f"{scheme}{'s' * (protocol == 'https')}://{user and f'{user}@'}{re.split('[?#]', rest)[0].rstrip('/')}"


def _mail(name: str, settings: Settings) -> list[Recipient]:
    return mail_recipients(name, texts(settings.get("to")))


def _webhook(name: str, settings: Settings) -> list[Recipient]:
    url = _required(settings, "webhook_url")
    # Mattermost's own tokens have 26 characters, and its channel posts `text`, as these reporters do.
    if re.search(r"/hooks/\w+/?$" if name == "mattermost" else r"/hooks/[a-z0-9]{26}/?$", url):
        return [Recipient(name, "/".join(_server("mmost", url).rsplit("/hooks/", 1)))]
    return [Recipient(name, url, may_be_webhook=name == "webhook")]


def _telegram(name: str, settings: Settings) -> list[Recipient]:
    token = _escaped(_required(settings, "bot_token"), ":")
    chats = texts(settings.get("chat_id")) or [_required(settings, "chat_id")]
    query = _query(silent="yes" if is_set(settings.get("silent")) else "")
    return [Recipient(name, f"tgram://{token}/{_escaped(chat, '@')}{query}") for chat in chats]


def _pushover(name: str, settings: Settings) -> list[Recipient]:
    user, app = (_escaped(_required(settings, key)) for key in ("user", "app"))
    devices = "".join(f"/{_escaped(each)}" for each in re.findall(r"[^\s,]+", text(settings.get("device"))))
    priority = _PUSHOVER_PRIORITIES.get(text(settings.get("priority")).strip().lower(), "")
    query = _query(sound=text(settings.get("sound")).strip(), priority=priority)
    return [Recipient(name, f"pover://{user}@{app}{devices}{query}")]


def _pushbullet(name: str, settings: Settings) -> list[Recipient]:
    return [Recipient(name, f"pbul://{_escaped(_required(settings, 'api_key'))}")]


def _matrix(name: str, settings: Settings) -> list[Recipient]:
    server = _server("matrix", _required(settings, "homeserver"), _escaped(_required(settings, "access_token")))
    return [Recipient(name, f"{server}/{_escaped(_required(settings, 'room_id'), '!:')}")]


def _gotify(name: str, settings: Settings) -> list[Recipient]:
    server, token = _server("gotify", _required(settings, "server_url")), _escaped(_required(settings, "token"))
    return [Recipient(name, f"{server}/{token}{_query(priority=text(settings.get('priority')).strip().lstrip('0'))}")]


def _ntfy(name: str, settings: Settings) -> list[Recipient]:
    method, _, credentials = " ".join(text(settings.get("authorization")).split()).partition(" ")
    token, user = credentials if method.lower() == "bearer" else "", ""
    if method.lower() == "basic":
        try:
            user = quote(b64decode(credentials, validate=True), ":")
        except ValueError:
            raise InputError("its authorization is not in base64") from None
    elif settings.get("authorization") and not token:
        raise InputError("its authorization begins with neither Bearer nor Basic")
    priorities = typed_mapping(settings.get("priorities"))
    priority = text(priorities.get("changed") or priorities.get("default")).strip()
    query = _query(token=token, priority=priority)
    return [Recipient(name, _server("ntfy", _required(settings, "topic_url"), user) + query)]


_READERS: dict[str, Callable[[str, Settings], list[Recipient]]] = {
    **dict.fromkeys(("email", "mailgun"), _mail),
    **dict.fromkeys(("slack", "discord", "mattermost", "webhook"), _webhook),
    "pushbullet": _pushbullet,
    "telegram": _telegram,
    "pushover": _pushover,
    "matrix": _matrix,
    "gotify": _gotify,
    "ntfy": _ntfy,
}
