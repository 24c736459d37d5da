"""Follows a page's requests: which are still awaited, which have failed, and what data has come."""

import asyncio
import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace

from playwright.async_api import Error, Page, Request, Response, WebSocket

from feedscout.browser.job import Exchange, request_name
from feedscout.text.address import WEB_SCHEMES, is_same_site

LONGEST_REPLY = 2_000_000
"""Bytes of one answer that are kept to be compared."""

_DATA = ("xhr", "fetch")
_AWAITED = (*_DATA, "script", "document")
_KEPT_BYTES = 8_000_000
_KEPT_REQUESTS = 200
_START_SECONDS, _SCRIPT_SECONDS = 0.2, 3.5
_LONGEST_DATA_SCRIPT = 300_000
_DATA_SCRIPT = re.compile(r"\s*(?:/\*\*/\s*)?(?:(?:var|let|const)\s+)?[\w$.]+\s*[=(]\s*[\[{]")
"""JSONP, or a file that only sets a variable."""
_CACHE_BUSTER = re.compile(r"\d{9,}|0\.\d{6,}")
_CANCELLED = ("net::ERR_ABORTED", "net::ERR_BLOCKED_BY_CLIENT")


@dataclass
class Call:
    request: Request
    name: str
    began: float
    is_own: bool
    """It goes to the page's own site."""
    is_repeat: bool
    """The same request has been answered since the last step, so the page is polling."""
    ended: float | None = None
    response: Response | None = None
    is_lost: bool = False

    @property
    def is_data(self) -> bool:
        return self.request.resource_type in _DATA

    @property
    def status(self) -> int | None:
        return self.response.status if self.response and not self.is_lost else None

    @property
    def has_failed(self) -> bool:
        return self.is_lost or (self.status or 0) >= 400

    @property
    def is_a_stream(self) -> bool:
        return self.response is not None and "event-stream" in self.response.headers.get("content-type", "")


class Traffic:
    def __init__(self, page: Page, url: str) -> None:
        self._page, self._url = page, url
        self._calls: dict[Request, Call] = {}
        self._answered: set[str] = set()
        self._streams: dict[str, list[str] | None] = {}
        self.answers = Counter[str]()
        """How often a request of each name has ended."""
        page.on("request", self._began)
        page.on("response", self._responded)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._ended)
        page.on("websocket", self._listen)

    @property
    def calls(self) -> list[Call]:
        return list(self._calls.values())

    @property
    def failed(self) -> list[Call]:
        """Those that the page has not since made again with success."""
        latest = {_identity(call.request): call for call in self.calls if call.ended and (call.status or call.is_lost)}
        return [call for call in latest.values() if call.has_failed]

    @property
    def is_loading_scripts(self) -> bool:
        """Whether one is on its way, or has only just come. One that hangs does not count for long."""
        now, scripts = time.monotonic(), (call for call in self.calls if call.request.resource_type == "script")
        return any(now < min((call.ended or now) + _START_SECONDS, call.began + _SCRIPT_SECONDS) for call in scripts)

    def begin_step(self) -> None:
        """After a click, the same request again is no poll."""
        self._answered.clear()
        self.answers.clear()

    async def exchanges(self) -> tuple[Exchange, ...]:
        """The last good answer to each request for data."""
        good = (call for call in self.calls if call.ended and 200 <= (call.status or 0) < 300)
        latest = {_identity(call.request): call for call in good if call.request.method not in ("OPTIONS", "HEAD")}
        calls = sorted(latest.values(), key=lambda call: not call.is_data)[:_KEPT_REQUESTS]
        found, room = [], _KEPT_BYTES
        for exchange in filter(None, await asyncio.gather(*map(self._exchange, calls))):
            room -= len(exchange.reply or "")
            found.append(exchange if room > 0 else replace(exchange, reply=None))
        streams = self._streams | {call.request.url: None for call in self.calls if call.is_a_stream}
        said = ((url, None if frames is None else "\n".join(frames)) for url, frames in streams.items())
        return (*found, *(Exchange(kind="stream", url=url, reply=reply) for url, reply in said))

    async def _exchange(self, call: Call) -> Exchange | None:
        request, response, reply, body = call.request, call.response, None, None
        assert response, "it has a status"
        is_script = request.resource_type == "script"
        if request.resource_type == "document" and (request.frame == self._page.main_frame or not call.is_own):
            return None
        longest = _LONGEST_DATA_SCRIPT if is_script else LONGEST_REPLY
        with suppress(Error, ValueError):
            if int(response.headers.get("content-length", 0)) <= longest:
                data = b"" if response.status == 204 else await response.body()
                body, reply = request.post_data, data.decode() if len(data) <= longest else None
        if is_script and not (reply and _DATA_SCRIPT.match(reply) and "function" not in reply and "=>" not in reply):
            return None
        return Exchange(
            kind="data" if call.is_data else "script" if is_script else "frame",
            url=request.url,
            method=request.method,
            headers=request.headers,
            body=body,
            reply=reply,
            cache_control=response.headers.get("cache-control", ""),
        )

    def _began(self, request: Request) -> None:
        if request.resource_type == "eventsource":
            self._streams[request.url] = None
        if request.resource_type in _AWAITED and request.url.startswith(WEB_SCHEMES):
            name, is_own = request_name(request.method, request.url), is_same_site(self._url, request.url)
            self._calls[request] = Call(request, name, time.monotonic(), is_own, _identity(request) in self._answered)

    def _responded(self, response: Response) -> None:
        if call := self._calls.get(response.request):
            call.response = response

    def _ended(self, request: Request) -> None:
        if call := self._calls.get(request):
            call.ended = time.monotonic()
            call.is_lost = request.failure is not None and not request.failure.startswith(_CANCELLED)
            self._answered.add(_identity(request))
            self.answers[call.name] += 1

    def _listen(self, socket: WebSocket) -> None:
        def received(frame: str | bytes) -> None:
            frames = self._streams[socket.url]
            if frames is not None and isinstance(frame, str) and len(frames) < _KEPT_REQUESTS:
                frames.append(frame[:20_000])
            else:
                self._streams[socket.url] = None

        self._streams[socket.url] = []
        socket.on("framereceived", received)


def _identity(request: Request) -> str:
    body = (request.post_data_buffer or b"")[:5000].decode("latin-1")
    return _CACHE_BUSTER.sub("", f"{request.method} {request.url} {body}")
