"""Sends a message as JSON, signed as Standard Webhooks lays down (standardwebhooks.com)."""

import binascii
import hmac
import json
import secrets
from base64 import b64decode, b64encode
from datetime import datetime
from http import HTTPStatus
from typing import Any

from feedscout.errors import InputError
from feedscout.feeds.render import json_item
from feedscout.model.channel import ChannelSecret
from feedscout.notify.entry_text import entry_lines
from feedscout.notify.http import HttpClient, answer_of, is_success
from feedscout.notify.message import Message, Section, SendError
from feedscout.notify.plain_text import headline

_PREFIX = "whsec_"
_KEY_BYTES = range(24, 65)
_NAME = "the webhook"


def new_signing_secret() -> str:
    return _PREFIX + b64encode(secrets.token_bytes(32)).decode()


def checked_signing_secret(text: str) -> str:
    try:
        key = b64decode(text.strip().removeprefix(_PREFIX), validate=True)
    except (binascii.Error, ValueError):
        key = b""
    if len(key) not in _KEY_BYTES:
        raise InputError(f"a signing secret is {_PREFIX} and then 24 to 64 random bytes in base64")
    return _PREFIX + b64encode(key).decode()


def send_webhook(client: HttpClient, secret: ChannelSecret, message: Message, now: datetime) -> str:
    body, sent = json.dumps(payload(message), ensure_ascii=False).encode(errors="replace"), str(int(now.timestamp()))
    key = b64decode(secret.signing_secret.removeprefix(_PREFIX))
    signature = b64encode(hmac.digest(key, f"{message.id}.{sent}.".encode() + body, "sha256")).decode()
    headers = {"webhook-id": message.id, "webhook-timestamp": sent, "webhook-signature": f"v1,{signature}"}
    response = client.post(secret.url, body, headers | {"Content-Type": "application/json"})
    if response.status_code == HTTPStatus.GONE:
        raise SendError(answer_of(response, _NAME), is_gone=True)
    if not is_success(response):
        raise client.error(response, _NAME, refusals=(HTTPStatus.REQUEST_ENTITY_TOO_LARGE,))
    return answer_of(response, _NAME)


def payload(message: Message) -> dict[str, Any]:
    """Each entry is its item of the JSON feed, with its text and its watch."""
    entries = [
        json_item(entry, message.feed_base)
        | {"content_text": "\n".join(entry_lines(entry.news, entry.news.title)), "watch": _watch(section)}
        for section in message.sections
        for entry in section.entries
    ]
    minor = [{"title": title, "watch": _watch(section)} for section in message.sections for title in section.minor]
    return {
        "type": f"feedscout.{message.kind}",
        "timestamp": message.created.isoformat(),
        "data": {"title": headline(message), "entries": entries, "minor": minor, "notes": message.notes},
    }


def _watch(section: Section) -> dict[str, Any]:
    return {"id": section.watch_id, "title": section.name, "url": section.url, "tags": section.tags}
