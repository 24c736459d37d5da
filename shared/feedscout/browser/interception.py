"""Steps into a page's requests: answers the first with the page at hand, adds the watch's headers, skips pictures,
and stops a bot check before its scripts run. It guards nothing; the proxy does.

It speaks the browser's own protocol, because Playwright's routes would pass added headers on through a redirect.
"""

import asyncio
from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from html.parser import HTMLParser
from secrets import token_hex
from typing import Any
from urllib.parse import quote, unquote

from playwright.async_api import CDPSession, Error

from feedscout.blocked import vendors
from feedscout.blocked.phrases import Cause, confirms, errors_in_headline
from feedscout.browser.job import Failure, RenderJob, short_address
from feedscout.text.address import is_same_origin, is_same_site
from feedscout.text.placeholders import asks_for_scripts

_PICTURES = ("Image", "Font")
_DOCUMENT_REPLIES = {"resourceType": "Document", "requestStage": "Response"}
_STOPPED = f"x-{token_hex(8)}"
"""The header that marks a stopped bot check. No site can guess it."""
_CONTINUE: tuple[str, dict[str, Any]] = "continueRequest", {}
_LONGEST_CHECK = 2_000_000
_SHORT_TEXT = 2000
_WATCH_SECONDS = 1


class Interceptor:
    def __init__(self, session: CDPSession, job: RenderJob, fail: Callable[[Failure], None]) -> None:
        self._session, self._job, self._fail = session, job, fail
        self._skipped = ("Media", *(() if job.options.screenshot else _PICTURES))
        self._main_frame: str | None = None

    async def start(self) -> None:
        patterns: list[dict[str, str]] = [{"resourceType": kind} for kind in ("Document", *self._skipped)]
        patterns.append(_DOCUMENT_REPLIES)
        patterns += [{"urlPattern": "*"}] if self._job.headers else []
        self._session.on("Fetch.requestPaused", self._paused)
        await self._session.send("Fetch.enable", {"patterns": patterns})
        self._watcher = asyncio.create_task(self._watch_session())

    async def _watch_session(self) -> None:
        """Playwright has no event for the death of its driver, after which the page only seems to be loading."""
        with suppress(Exception):  # a call that is under way gets a bare one
            while True:
                await asyncio.sleep(_WATCH_SECONDS)
                await self._session.send("Browser.getVersion")
        self._fail(Failure(message="the browser crashed (the connection to it was lost)"))

    async def _paused(self, event: dict[str, Any]) -> None:
        with suppress(Error):  # the page has gone on without it
            is_response = "responseStatusCode" in event or "responseErrorReason" in event
            method, options = self._for_response(event) if is_response else self._for_request(event)
            await self._session.send(f"Fetch.{method}", {"requestId": event["requestId"], **options})

    def _for_request(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        job, request = self._job, event["request"]
        if self._main_frame is None:
            self._main_frame = event["frameId"]
            headers = _listed(job.document_headers)
            return "fulfillRequest", {"responseCode": 200, "responseHeaders": headers, "body": job.document}
        if event["resourceType"] in self._skipped:
            return "failRequest", {"errorReason": "BlockedByClient"}
        if job.headers and is_same_origin(job.origin, request["url"]):
            own = {name.lower(): value for name, value in request["headers"].items()}
            added = {name.lower(): value for name, value in job.headers.items()}
            return "continueRequest", {"headers": _listed(added | own)}
        return _CONTINUE

    def _for_response(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        """A bot check in a frame of the page's own site fails the page too, since that frame is a part of it."""
        url, status, headers = event["request"]["url"], event.get("responseStatusCode"), _headers_of(event)
        is_main, check = event["frameId"] == self._main_frame, unquote(headers.get(_STOPPED, ""))
        has_failed = is_main and (not status or status >= 400)
        if has_failed or (check and (is_main or is_same_site(self._job.url, url))):
            self._fail(
                Failure(
                    message=check or f"the page led to {short_address(url)}, which failed",
                    url=url,
                    status=status if status and status >= 400 else None,
                    retry_after=headers.get("retry-after", ""),
                    is_bot_check=bool(check),
                )
            )
        return _CONTINUE


async def stop_bot_checks(session: CDPSession) -> None:
    """Empties every document that is a bot check, and marks it for the `Interceptor`, which sees it next.

    This takes the whole browser's session, since the page's sees no popup, and nothing within a foreign frame.
    """

    async def paused(event: dict[str, Any]) -> None:
        with suppress(Error):
            method, options = _CONTINUE
            if check := await _bot_check_in(session, event):
                kept = {name: value for name, value in _headers_of(event).items() if name == "retry-after"}
                headers = _listed({**kept, "content-type": "text/html", _STOPPED: quote(check)})
                method, status = "fulfillRequest", event["responseStatusCode"]
                options = {"responseCode": status, "responsePhrase": "Stopped", "responseHeaders": headers, "body": ""}
            await session.send(f"Fetch.{method}", {"requestId": event["requestId"], **options})

    session.on("Fetch.requestPaused", paused)
    await session.send("Fetch.enable", {"patterns": [_DOCUMENT_REPLIES]})


async def _bot_check_in(session: CDPSession, event: dict[str, Any]) -> str | None:
    """The cause and advice, if the paused reply is a bot check."""
    status, headers, body = event.get("responseStatusCode"), _headers_of(event), b""
    if not status or 300 <= status < 400 or "html" not in headers.get("content-type", "html").lower():
        return None
    length = headers.get("content-length", "")
    if not (length.isdecimal() and int(length) > _LONGEST_CHECK):
        with suppress(Error):
            reply = await session.send("Fetch.getResponseBody", {"requestId": event["requestId"]})
            body = b64decode(reply["body"]) if reply["base64Encoded"] else reply["body"].encode(errors="replace")
    check = vendors.bot_check(headers, body)
    return check if check and (status >= 400 or vendors.named_in_headers(headers) or _is_only_a_check(body)) else None


def _is_only_a_check(body: bytes) -> bool:
    """Whether a page with a good status and a sign of a bot check is one. A real page may load or quote that sign.

    `blocked.detect` judges it again once it is rendered, but needs a parser that the render function does without.
    """
    if len(body) > _LONGEST_CHECK:
        return False
    page = _ShownText()
    page.feed(body.decode(errors="replace"))
    text, source = " ".join(" ".join(page.parts).split()), vendors.source_of(body)
    if len(text) > _SHORT_TEXT:
        return False
    if not vendors.running_in(source):  # its headline gave it away
        return True
    has_a_headline = any(errors_in_headline(part) for part in (*page.title, *page.parts[:3]))
    tells = has_a_headline or confirms(Cause.BOT_CHECK, text) or asks_for_scripts(text)
    return vendors.running_in(source, text) is not None and (tells or not text or page.is_hidden_from_search)


class _ShownText(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.title: list[str] = []
        self.parts: list[str] = []
        self.is_hidden_from_search = False
        self._within: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._within = self._within or (tag if tag in ("script", "style", "noscript", "template", "title") else None)
        self.is_hidden_from_search |= tag == "meta" and "noindex" in str(dict(attrs).get("content")).lower()

    def handle_endtag(self, tag: str) -> None:
        self._within = None if tag == self._within else self._within

    def handle_data(self, data: str) -> None:
        if self._within in (None, "title") and data.strip():
            (self.title if self._within else self.parts).append(data.strip())

    def parse_marked_section(self, i: int, report: object = True) -> int:
        """As a browser reads `<![`. The base class raises an error."""
        return self.parse_bogus_comment(i)


def _headers_of(event: dict[str, Any]) -> dict[str, str]:
    return {each["name"].lower(): each["value"] for each in event.get("responseHeaders", ())}


def _listed(headers: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers.items()]
