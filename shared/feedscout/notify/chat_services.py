"""Lists the chat and phone services: the addresses that each may have, and the fields that carry a message to it.

An Apprise plugin reads the address, and makes the request with its login and options. The text is put in here, because
the plugins cut, escape and decorate it in ways that no setting turns off.
"""

import html
import json
import re
from collections.abc import Callable, Iterator, Sized
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from typing import Any

import requests

from feedscout.model.records import fingerprint
from feedscout.notify.chat_text import (
    BREAK,
    Style,
    Text,
    for_slack,
    json_bytes,
    percent_encoded,
    utf16_units,
    with_backslashes,
    with_lookalikes,
    without_mentions,
)
from feedscout.notify.http import json_in
from feedscout.notify.message import Message, SendError

Plugin = Any
"""An instance of an Apprise plugin. Each class has its own attributes."""
Fields = dict[str, Any]

_NO_DISCORD_PREVIEWS = 4


@dataclass(frozen=True, kw_only=True)
class Service:
    name: str
    plugin: str
    """The class, below `apprise.plugins`."""
    schemes: tuple[str, ...]
    form: str
    """An address as the docs and errors show it."""
    keys: tuple[str, ...] = ()
    style: Style
    fields: Callable[[Plugin, Text], Fields]
    """What replaces the plugin's own in the request. None removes a field."""
    method: str = "POST"
    """Of the request that carries the message."""
    query: str = ""
    """Added to that request's address."""
    target: str = "channel"
    targets: Callable[[Plugin], Sized] = lambda _: ()
    """The targets that the plugin understood. It drops the others without a word."""
    needs_target: bool = False
    fault: Callable[[Plugin, str], str | None] = lambda *_: None
    """Why an address that the plugin takes is refused."""
    session: Callable[[Plugin, Message], AbstractContextManager[None]] = lambda *_: nullcontext()
    has_own_host: bool = True


def _ntfy(_: Plugin, text: Text) -> Fields:
    # The server reads the title as a mail header, and would decode =?utf-8?...?= in it.
    return {"title": text.title.replace("=?", f"={BREAK}?"), "message": text.body, "click": text.link}


def _ntfy_fault(plugin: Plugin, url: str) -> str | None:
    """The plugin takes what it cannot read as a server for a topic on ntfy.sh, where anyone could read the messages."""
    server = re.split("[/?]", url.partition("//")[2])[0]
    is_meant = server.lower() == "ntfy.sh" or (plugin.topics == [server] and server.lower() != "localhost")
    return "this address would send to ntfy.sh" if plugin.mode == "cloud" and not is_meant else None


def _telegram(_: Plugin, text: Text) -> Fields:
    """With no parse mode, no text can make Telegram refuse the message."""
    title = {"type": "bold", "offset": 0, "length": utf16_units(text.body.partition("\n")[0])}
    return {"text": text.body, "parse_mode": None, "entities": [title] if title["length"] else None}


def _slack(_: Plugin, text: Text) -> Fields:
    return {"text": text.body, "attachments": None, "mrkdwn": False, "unfurl_links": False, "unfurl_media": False}


def _slack_fault(plugin: Plugin, url: str) -> str | None:
    if plugin.workflow_path:
        return "a Slack workflow is not supported, only an incoming webhook or a bot"
    if plugin.access_token and plugin.channels == ["#general"] and "general" not in url:
        return "a Slack bot's address needs a channel"
    is_valid = all(re.fullmatch(r"[+#@]?[\w-]{1,32}(:[\d.]+)?", each, re.ASCII) for each in plugin.channels if each)
    return None if is_valid else "this Slack address has a channel that is not valid"


def _discord(plugin: Plugin, text: Text) -> Fields:
    flags = (plugin.flags or 0) | _NO_DISCORD_PREVIEWS
    return {"content": text.body, "embeds": None, "allowed_mentions": {"parse": []}, "flags": flags}


def _matrix_fault(plugin: Plugin, _: str) -> str | None:
    if plugin.users:
        return "a Matrix address names a room, not a user"
    return None if plugin.password and plugin.host else "a Matrix address needs a token, a server and a room"


@contextmanager
def _matrix_session(plugin: Plugin, message: Message) -> Iterator[None]:
    """The server drops a message whose device and transaction it has seen, so every try of a message has the same."""
    server = _matrix_server(plugin) if plugin.discovery and plugin.secure else ""
    plugin.server_discovery = lambda: server
    plugin.e2ee = False  # with no store, each message would replace the device's keys
    plugin.transaction_id = int(fingerprint(message.id), 16)
    if plugin.user:
        plugin.device_id = message.id
    else:
        plugin.access_token = plugin.password
    try:
        yield
    finally:
        try:
            if plugin.user:
                with suppress(SendError):
                    plugin._logout()
        finally:
            plugin.access_token = None  # or the plugin would log out when it is collected, past the address guard


def _matrix_server(plugin: Plugin) -> str:
    """Where the domain says that its server is. The plugin would also need a third party's identity server to be up."""
    try:
        reply = json_in(requests.get(f"https://{plugin.host}:{plugin.port or 443}/.well-known/matrix/client"))
    except SendError as error:
        if error.retry_after:
            raise
        return ""
    match reply:
        case {"m.homeserver": {"base_url": str(url)}} if url.startswith("https://"):
            return url.rstrip("/")
    return ""


def _teams(_: Plugin, text: Text) -> Fields:
    """A TextRun has no Markdown, unlike the plugin's TextBlock."""
    lines = [_teams_line(line, is_link=line in text.links) for line in text.body.split("\n") if line]
    lines[0]["inlines"][0]["weight"] = "Bolder"
    card = {"type": "AdaptiveCard", "version": "1.4", "body": lines, "msteams": {"width": "full"}}
    return {"attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}]}


def _teams_line(line: str, *, is_link: bool) -> Fields:
    link = {"color": "Accent", "selectAction": {"type": "Action.OpenUrl", "url": line}} if is_link else {}
    return {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": line, **link}]}


def _teams_size(text: str) -> int:
    return sum(len(json.dumps(_teams_line(line, is_link=line.startswith("http")))) for line in text.split("\n"))


def _gotify(_: Plugin, text: Text) -> Fields:
    extras = {"client::display": {"contentType": "text/plain"}, "client::notification": {"click": {"url": text.link}}}
    return {"title": text.title, "message": text.body, "extras": extras}


def _home_assistant(plugin: Plugin, text: Text) -> Fields:
    is_a_phone = (plugin.targets[0][1] or "").startswith("mobile_app_")
    tap = {"url": text.link, "clickAction": text.link} if is_a_phone else None
    return {"title": with_lookalikes(text.title), "message": text.body, "data": tap}


def _home_assistant_fault(plugin: Plugin, _: str) -> str | None:
    is_other = any(domain not in (None, "notify") for domain, *_ in plugin.targets)
    return "a Home Assistant address may only call a notify service" if is_other else None


def _markdown(limit: int, heading: str = "", size: Callable[[str], int] = utf16_units) -> Style:
    return Style(limit, size, with_lookalikes, percent_encoded, heading)


SERVICES = (
    Service(
        name="ntfy",
        plugin="ntfy.NotifyNtfy",
        schemes=("ntfy", "ntfys"),
        form="ntfys://HOST/TOPIC",
        keys=("auth", "mode", "priority", "tags", "to", "token", "xtags"),
        style=Style(4000, json_bytes),  # from 4,096 bytes, the server makes it an attachment
        fields=_ntfy,
        target="topic",
        targets=lambda plugin: plugin.topics,
        needs_target=True,
        fault=_ntfy_fault,
    ),
    Service(
        name="Telegram",
        plugin="telegram.NotifyTelegram",
        schemes=("tgram", "telegram"),
        form="tgram://BOT_TOKEN/CHAT_ID",
        keys=("preview", "silent", "thread", "to", "topic"),
        style=Style(4096, escape=without_mentions, link=percent_encoded, heading="{}"),
        fields=_telegram,
        target="chat id",
        targets=lambda plugin: plugin.targets,
        needs_target=True,  # or the plugin would send to whoever wrote to the bot first
        has_own_host=False,
    ),
    Service(
        name="Slack",
        plugin="slack.NotifySlack",
        schemes=("slack",),
        form="slack://TOKEN_A/TOKEN_B/TOKEN_C or slack://BOT_TOKEN/CHANNEL",
        keys=("mode", "to", "token"),
        style=Style(4000, escape=for_slack, link=lambda link: f"<{html.escape(link, quote=False)}>", heading="{}"),
        fields=_slack,
        targets=lambda plugin: plugin.channels,
        fault=_slack_fault,
        has_own_host=False,
    ),
    Service(
        name="Discord",
        plugin="discord.NotifyDiscord",
        schemes=("discord",),
        form="discord://WEBHOOK_ID/WEBHOOK_TOKEN",
        keys=("avatar_url", "botname", "flags", "thread", "tts"),
        style=Style(2000, escape=with_backslashes, link="<{}>".format, heading="**{}**"),
        fields=_discord,
        query="wait=true",  # or a message that Discord fails to save is answered with a success
        has_own_host=False,
    ),
    Service(
        name="Pushover",
        plugin="pushover.NotifyPushover",
        schemes=("pover",),
        form="pover://USER_KEY@APP_TOKEN",
        keys=("expire", "interval", "priority", "sound", "to"),
        style=Style(1024, longest_tap=512),
        fields=lambda _, text: {"title": text.title, "message": text.body, "url": text.link},
        target="device or group",
        targets=lambda plugin: plugin.devices + plugin.groups,
        has_own_host=False,
    ),
    Service(
        name="Matrix",
        plugin="matrix.NotifyMatrix",
        schemes=("matrix", "matrixs"),
        form="matrixs://TOKEN@HOST/#ROOM or matrixs://USER:PASSWORD@HOST/#ROOM",
        keys=("discovery", "hsreq", "msgtype", "to", "token"),
        style=Style(16_000, json_bytes, without_mentions, lambda link: re.sub("(?i)@(?=room)", "%40", link), "{}"),
        # An empty m.mentions also keeps a display name in the text from pinging its owner.
        fields=lambda _, text: {"body": text.body, "m.mentions": {}},
        method="PUT",
        target="room",
        targets=lambda plugin: [room for room in plugin.rooms if re.fullmatch(r"[#!]?[\w.=-]+(:[\w.-]+)?", room)],
        needs_target=True,  # or the plugin would send to every room that the account has joined
        fault=_matrix_fault,
        session=_matrix_session,
    ),
    Service(
        name="Teams",
        plugin="workflows.NotifyWorkflows",
        schemes=("workflow", "workflows"),
        form="workflows://HOST/WORKFLOW_ID/SIGNATURE",
        keys=("api-version", "pa", "powerautomate", "route", "sig", "sp", "sv", "ver"),
        style=Style(12_000, _teams_size, without_mentions, heading="{}"),  # Teams takes 28 kB, as UTF-16
        fields=_teams,
        has_own_host=False,
    ),
    Service(
        name="Gotify",
        plugin="gotify.NotifyGotify",
        schemes=("gotify", "gotifys"),
        form="gotifys://HOST/APP_TOKEN",
        keys=("priority",),
        style=Style(4000),
        fields=_gotify,
    ),
    Service(
        name="Mattermost",
        plugin="mattermost.NotifyMattermost",
        schemes=("mmost", "mmosts"),
        form="mmosts://HOST/WEBHOOK_TOKEN",
        keys=("botname", "channel", "icon_url", "mode", "team", "to"),
        style=_markdown(4000, "**{}**"),
        fields=lambda plugin, text: {"message" if plugin.mode == "bot" else "text": text.body},
        targets=lambda plugin: plugin.targets,
    ),
    Service(
        name="Rocket.Chat",
        plugin="rocketchat.NotifyRocketChat",
        schemes=("rocket", "rockets"),
        form="rockets://WEBHOOK_ID/WEBHOOK_TOKEN@HOST or rockets://USER_ID:TOKEN@HOST/#CHANNEL",
        keys=("mode", "to"),
        style=_markdown(5000, "*{}*"),
        fields=lambda _, text: {"text": text.body},
        targets=lambda plugin: plugin.channels + plugin.rooms + plugin.users,
        # Each failed try would leave a session open.
        fault=lambda plugin, _: "a Rocket.Chat password is not supported" if plugin.mode == "basic" else None,
    ),
    Service(
        name="Google Chat",
        plugin="google_chat.NotifyGoogleChat",
        schemes=("gchat",),
        form="gchat://SPACE/KEY/TOKEN",
        keys=("key", "thread", "threadkey", "token"),
        style=_markdown(4000, "*{}*", json_bytes),
        fields=lambda _, text: {"text": text.body},
        has_own_host=False,
    ),
    Service(
        name="Zulip",
        plugin="zulip.NotifyZulip",
        schemes=("zulip",),
        form="zulip://BOT@ORGANIZATION/TOKEN/CHANNEL",
        keys=("to", "token"),
        style=_markdown(10_000, size=json_bytes),
        fields=lambda _, text: {"topic": text.title, "content": text.body},
        targets=lambda plugin: plugin.targets,
        needs_target=True,
        fault=lambda plugin, _: "a Zulip address cannot have a port" if plugin.port else None,
    ),
    Service(
        name="Signal",
        plugin="signal_api.NotifySignalAPI",
        schemes=("signal", "signals"),
        form="signals://HOST/FROM_NUMBER/TO_NUMBER",
        keys=("from", "to"),
        style=Style(2000, json_bytes, heading="{}"),  # a longer one travels as an attachment
        fields=lambda _, text: {"message": text.body},
        target="recipient",
        targets=lambda plugin: plugin.targets,
    ),
    Service(
        name="Pushbullet",
        plugin="pushbullet.NotifyPushBullet",
        schemes=("pbul",),
        form="pbul://TOKEN",
        keys=("to",),
        style=Style(2000, json_bytes, longest_tap=1000),
        fields=lambda _, text: {"type": "link", "title": text.title, "body": text.body, "url": text.link},
        target="device",
        targets=lambda plugin: plugin.targets,
        has_own_host=False,
    ),
    Service(
        name="Bark",
        plugin="bark.NotifyBark",
        schemes=("bark", "barks"),
        form="barks://HOST/DEVICE_KEY",
        keys=("group", "icon", "level", "sound", "to", "volume"),
        style=Style(2000, json_bytes, longest_tap=1000),  # Apple takes 4,096 bytes for all the fields
        fields=lambda _, text: {"title": text.title, "body": text.body, "url": text.link},
        target="device key",
        targets=lambda plugin: plugin.targets,
        needs_target=True,
    ),
    Service(
        name="Home Assistant",
        plugin="home_assistant.NotifyHomeAssistant",
        schemes=("hassio", "hassios"),
        form="hassios://HOST/TOKEN or hassios://HOST/TOKEN/NOTIFY_SERVICE",
        keys=("accesstoken", "nid", "prefix", "to", "token"),
        style=Style(2000, json_bytes, with_lookalikes, percent_encoded, longest_tap=500),  # it may go on to a phone
        fields=_home_assistant,
        target="notify service",
        targets=lambda plugin: plugin.targets,
        fault=_home_assistant_fault,
    ),
    Service(
        name="JSON",
        plugin="custom_json.NotifyJSON",
        schemes=("json", "jsons"),
        form="jsons://HOST/PATH",
        style=Style(16_000, json_bytes),
        fields=lambda _, text: {"title": text.title, "message": text.body},
    ),
)

WEB_ADDRESSES = {
    r"hooks\.slack\.com/services/(\w+/\w+/\w+)": r"slack://\1?",
    r"hooks\.slack-gov\.com/services/(\w+/\w+/\w+)": r"slack://\1?mode=gov-hook&",
    r"(?:ptb\.|canary\.)?discord(?:app)?\.com/api(?:/v\d+)?/webhooks/(\d+/[\w-]+)": r"discord://\1?",
    r"chat\.googleapis\.com/v1/spaces/([\w-]+)/messages": r"gchat://\1?",
    r"([\w.-]+\.logic\.azure\.(?:com|us|cn))/workflows/([\w-]+)/triggers/manual/paths/invoke": r"workflows://\1/\2?",
    r"([\w.-]+\.api\.powerplatform\.com)/powerautomate/automations/direct(?:/cu/(\d+))?"
    r"/workflows/([\w-]+)/triggers/manual/paths/invoke": r"workflows://\1/\3?pa=yes&route=\2&",
    r"ntfy\.sh/([\w-]+)": r"ntfys://ntfy.sh/\1?",
}
"""The host and path of each https address that a service gives out, and how the same address begins for Apprise."""
