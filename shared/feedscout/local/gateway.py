"""What a Function URL does on AWS: turn an HTTP request into an event, and the function's answer into a reply."""

import base64
from collections.abc import Callable
from dataclasses import dataclass
from email.message import Message
from typing import Any

Event = dict[str, Any]
Function = Callable[[Event], dict[str, Any]]

MAX_PAYLOAD_BYTES = 6_000_000


@dataclass(frozen=True)
class Answer:
    status: int
    headers: list[tuple[str, str]]
    body: bytes


def invoke(function: Function, method: str, target: str, headers: Message, body: bytes) -> Answer:
    path, _, query = target.partition("?")
    event = {
        "version": "2.0",
        "rawPath": path,
        "rawQueryString": query,
        "headers": {name.lower(): value for name, value in headers.items()},
        "requestContext": {"stage": "$default", "http": {"method": method, "path": path}},
        "body": base64.b64encode(body).decode(),
        "isBase64Encoded": True,
    }
    answer = function(event)
    text, cookies = answer.get("body") or "", [("Set-Cookie", cookie) for cookie in answer.get("cookies", ())]
    data = base64.b64decode(text) if answer.get("isBase64Encoded") else text.encode()
    return Answer(answer["statusCode"], [*answer["headers"].items(), *cookies], data)
