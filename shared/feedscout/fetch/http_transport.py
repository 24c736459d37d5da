"""Sends single HTTP requests over kept-alive connections, which pass the address guard and are cut at a deadline."""

import http.client
import logging
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cached_property
from http import HTTPStatus

import requests
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.connectionpool import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.exceptions import ProtocolError

from feedscout.fetch.guard import Guard

_is_sending = ContextVar("is_sending", default=False)
# urllib3 logs a request's address, even in a warning, and that of a channel or a watch may hold a secret.
for _name in ("connection", "connectionpool", "response", "util.retry"):
    logging.getLogger(f"urllib3.{_name}").addFilter(lambda _: not _is_sending.get())


class Watchdog:
    """Calls a function at a deadline. Requests share its thread: one each would add a tenth to an unchanged check."""

    def __init__(self, act: Callable[[], None]) -> None:
        self._act = act
        self._changed = threading.Condition()
        self._deadline: float | None = None
        self._wakes_at: float | None = None
        """None while no thread runs."""

    def set(self, deadline: float | None) -> None:
        """Sets the deadline, by `time.monotonic`. Once this returns, no earlier deadline is acted on."""
        with self._changed:
            self._deadline = deadline
            if deadline is not None and self._wakes_at is None:
                threading.Thread(target=self._watch, daemon=True).start()
                self._wakes_at = deadline
            elif deadline is not None and self._wakes_at is not None and deadline < self._wakes_at:
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._deadline = None
            self._changed.notify()

    def _watch(self) -> None:
        with self._changed:
            while self._deadline is not None and (left := self._deadline - time.monotonic()) > 0:
                self._wakes_at = self._deadline
                self._changed.wait(left)
            self._wakes_at = None
            if self._deadline is not None:
                self._act()


class _FinalResponse(http.client.HTTPResponse):
    """Skips interim replies. http.client skips only 100 Continue, and would take 103 Early Hints for the reply."""

    def _read_status(self) -> tuple[str, int, str]:
        version, status, reason = super()._read_status()  # type: ignore[misc]
        is_interim = HTTPStatus.SWITCHING_PROTOCOLS < status < HTTPStatus.OK
        return version, HTTPStatus.CONTINUE if is_interim else status, reason


class Transport:
    """Sends single requests for one thread: no redirects, proxies or `.netrc`."""

    def __init__(self, guard: Guard, ca_bundle: str | None, read_timeout: float) -> None:
        """`read_timeout` is the longest silence, in seconds, even where the deadline is far off."""
        self._read_timeout = read_timeout
        self.seconds = 0.0
        self._guard = guard
        self._verify = ca_bundle or True
        self._deadline = 0.0
        self._connections_made = 0
        self._watchdog = Watchdog(self._cut)
        # TLS and http.client both take the socket away from the connection, so the deadline acts on a duplicate.
        self._duplicates: dict[HTTPConnection, socket.socket] = {}

    @cached_property
    def _adapter(self) -> HTTPAdapter:
        """Made on first use, since the process stage has a fetcher for each page and seldom fetches."""
        adapter, connect = HTTPAdapter(pool_maxsize=1), self._connect

        class GuardedHttp(HTTPConnection):
            response_class = _FinalResponse

            def _new_conn(self) -> socket.socket:
                return connect(self)

        class GuardedHttps(HTTPSConnection):
            response_class = _FinalResponse

            def _new_conn(self) -> socket.socket:
                return connect(self)

        adapter.poolmanager.pool_classes_by_scheme = {
            "http": type("PlainPool", (HTTPConnectionPool,), {"ConnectionCls": GuardedHttp}),
            "https": type("SecurePool", (HTTPSConnectionPool,), {"ConnectionCls": GuardedHttps}),
        }
        return adapter

    @property
    def expired(self) -> bool:
        return time.monotonic() >= self._deadline

    @contextmanager
    def within(self, seconds: float) -> Iterator[None]:
        """Cuts the connections when time is up. A read timeout would not do: every trickled byte resets it."""
        self.seconds, self._deadline = seconds, time.monotonic() + seconds
        self._watchdog.set(self._deadline)
        was_sending = _is_sending.get()
        _is_sending.set(True)
        try:
            yield
        finally:
            _is_sending.set(was_sending)
            self._watchdog.set(None)
            for connection in [connection for connection in self._duplicates if connection.is_closed]:
                self._duplicates.pop(connection).close()

    def send(self, request: requests.PreparedRequest) -> requests.Response:
        made = self._connections_made
        try:
            return self._send(request)
        except requests.ConnectionError as error:
            # A server may close an idle connection just as we reuse it. Browsers then try a new one.
            if self._connections_made == made and request.method == "GET" and isinstance(error.args[0], ProtocolError):
                return self._send(request)
            raise

    def close(self) -> None:
        self._watchdog.close()
        if self._connections_made:
            self._adapter.close()
        for connection, duplicate in self._duplicates.items():
            connection.close()
            duplicate.close()

    def _send(self, request: requests.PreparedRequest) -> requests.Response:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError
        return self._adapter.send(request, stream=True, timeout=min(left, self._read_timeout), verify=self._verify)

    def _connect(self, connection: HTTPConnection) -> socket.socket:
        self._connections_made += 1
        sock = self._guard.connect(
            connection.host, connection.port, min(self._deadline, time.monotonic() + self._read_timeout)
        )
        if earlier := self._duplicates.get(connection):
            earlier.close()
        self._duplicates[connection] = sock.dup()
        if self.expired:
            self._cut()
        return sock

    def _cut(self) -> None:
        for duplicate in list(self._duplicates.values()):
            with suppress(OSError):
                duplicate.shutdown(socket.SHUT_RDWR)
