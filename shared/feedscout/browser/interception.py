"""Steps into a page's requests: answers the first with the page at hand, adds the watch's headers, skips pictures,
and stops a bot check before its scripts run. It guards nothing; the proxy does.

It speaks the browser's own protocol, because Playwright's routes would pass added headers on through a redirect.
"""

from base64 import b64decode
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error

from feedscout.blocked import vendors
from feedscout.blocked.phrases import Cause
from feedscout.browser.job import Failure, RenderJob, short_address
from feedscout.text.address import is_same_origin

_PICTURES = ("Image", "Font")


class Interceptor:
    def __init__(self, session: CDPSession, job: RenderJob, fail: Callable[[Failure], None]) -> None:
        self._session, self._job, self._fail = session, job, fail
        self._skipped = ("Media", *(() if job.options.screenshot else _PICTURES))
        self._main_frame: str | None = None

    async def start(self) -> None:
        patterns: list[dict[str, str]] = [{"resourceType": kind} for kind in ("Document", *self._skipped)]
        patterns.append({"resourceType": "Document", "requestStage": "Response"})
        patterns += [{"urlPattern": "*"}] if self._job.headers else []
        self._session.on("Fetch.requestPaused", self._paused)
        await self._session.send("Fetch.enable", {"patterns": patterns})

    async def _paused(self, event: dict[str, Any]) -> None:
        with suppress(Error):  # the page has gone on without it
            is_response = "responseStatusCode" in event or "responseErrorReason" in event
            method, options = await self._for_response(event) if is_response else self._for_request(event)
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
        return "continueRequest", {}

    async def _for_response(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        url, status = event["request"]["url"], event.get("responseStatusCode")
        headers = {each["name"].lower(): each["value"] for each in event.get("responseHeaders", ())}
        is_main, check = event["frameId"] == self._main_frame, None
        if status and not 300 <= status < 400 and "html" in headers.get("content-type", ""):
            check = _bot_check(status, headers, await self._body(event))
        if is_main and (check or not status or status >= 400):
            self._fail(
                Failure(
                    message=check or f"the page led to {short_address(url)}, which failed",
                    url=url,
                    status=status if status and status >= 400 else None,
                    retry_after=headers.get("retry-after", ""),
                    is_bot_check=check is not None,
                )
            )
        return ("failRequest", {"errorReason": "BlockedByClient"}) if check else ("continueRequest", {})

    async def _body(self, event: dict[str, Any]) -> bytes:
        with suppress(Error):
            reply = await self._session.send("Fetch.getResponseBody", {"requestId": event["requestId"]})
            return b64decode(reply["body"]) if reply["base64Encoded"] else str(reply["body"]).encode()
        return b""


def _bot_check(status: int, headers: dict[str, str], body: bytes) -> str | None:
    if status >= 400:
        return vendors.bot_check(headers, body)
    vendor = vendors.named_in_headers(headers) or vendors.running_in(vendors.source_of(body))
    return Cause.BOT_CHECK.told(vendor) if vendor else None


def _listed(headers: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers.items()]
