"""The forward proxy that is a browser's only way out. It dials through the address guard, and counts the bytes.

Intercepting requests in the browser would not do: redirects, workers and WebSockets get past that.
"""

import re
import selectors
import socket
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Self
from urllib.parse import urlsplit

from feedscout.errors import CheckError

MAX_TRANSFER_MB = 50
MAX_OPEN_CONNECTIONS = 128

Connect = Callable[[str, int, float], socket.socket]
"""Takes a host, a port and a deadline, as `Guard.connect` does."""

_LONGEST_HEAD = 262_144
_CHUNK = 65_536
_HOP_HEADER = re.compile(rb"(?im)^(?:proxy-[\w-]+|connection|keep-alive):[^\n]*\n")


class Proxy:
    """Serves one render on a loopback port. With no `connect` it refuses everything."""

    def __init__(self, connect: Connect | None, deadline: float) -> None:
        self._connect, self._deadline = connect, deadline
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=MAX_OPEN_CONNECTIONS)
        self._ended, self._end = socket.socketpair()
        self._places = threading.Semaphore(MAX_OPEN_CONNECTIONS)
        self._lock = threading.Lock()
        self._transferred = 0
        self._thread = threading.Thread(target=self._accept, daemon=True)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.faults: dict[tuple[str, int], Exception] = {}
        """Why a host and port were not reached. The browser only learns that they were not."""

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._end.close()  # which wakes every thread
        self._thread.join()
        self._listener.close()

    @property
    def is_over_limit(self) -> bool:
        return self._transferred > MAX_TRANSFER_MB * 1_000_000

    def fault_at(self, url: str) -> Exception | None:
        return self.faults.get(_destination(url))

    def _accept(self) -> None:
        with self._ended, selectors.DefaultSelector() as selector:
            for each in (self._listener, self._ended):
                selector.register(each, selectors.EVENT_READ)
            while all(key.fileobj is self._listener for key, _ in selector.select()):
                with suppress(OSError):
                    client, _ = self._listener.accept()
                    if self._connect and self._places.acquire(blocking=False):
                        threading.Thread(target=self._serve, args=[client, self._ended.dup()], daemon=True).start()
                    else:
                        client.close()

    def _serve(self, client: socket.socket, ended: socket.socket) -> None:
        try:
            with client, ended, suppress(OSError, ValueError):
                head, rest = _read_head(client)
                method, target, version = head.partition(b"\r\n")[0].split(b" ")
                is_tunnel, url = method == b"CONNECT", target.decode("ascii")
                if not (is_tunnel or url.startswith("http://")):
                    return
                if (server := self._dial(*_destination(f"https://{url}" if is_tunnel else url))) is None:
                    return
                with server:
                    if is_tunnel:
                        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                    else:
                        path = b"/" + target.removeprefix(b"http://").partition(b"/")[2]
                        headers = _HOP_HEADER.sub(b"", head.partition(b"\r\n")[2])
                        rest = b"%b %b %b\r\nConnection: close\r\n%b%b" % (method, path, version, headers, rest)
                    server.sendall(rest)
                    self._relay(client, server, ended, is_tunnel=is_tunnel)
        finally:
            self._places.release()

    def _dial(self, host: str, port: int) -> socket.socket | None:
        assert self._connect, "a proxy that refuses everything serves nobody"
        try:
            return self._connect(host, port, self._deadline)
        except (CheckError, OSError, UnicodeError) as error:
            self.faults[host, port] = error
            return None

    def _relay(self, client: socket.socket, server: socket.socket, ended: socket.socket, *, is_tunnel: bool) -> None:
        awaits_status = not is_tunnel
        with selectors.DefaultSelector() as selector:
            selector.register(client, selectors.EVENT_READ, (client, server))
            selector.register(server, selectors.EVENT_READ, (server, client))
            selector.register(ended, selectors.EVENT_READ, (ended, client))
            while not self.is_over_limit:
                for key, _ in selector.select():
                    sender, receiver = key.data
                    if not (data := sender.recv(_CHUNK)):
                        return
                    with self._lock:
                        self._transferred += len(data)
                    if awaits_status and sender is server and b"\n" in data:
                        # Or the browser would send its next request, for any host, down this connection.
                        data, awaits_status = data.replace(b"\n", b"\nConnection: close\r\n", 1), False
                    receiver.sendall(data)


def _read_head(client: socket.socket) -> tuple[bytes, bytes]:
    """A request's line and headers with the empty line after them, and what has come beyond that."""
    data = b""
    while b"\r\n\r\n" not in data:
        if not (more := client.recv(_CHUNK)) or len(data) > _LONGEST_HEAD:
            raise ConnectionError
        data += more
    head, end, rest = data.partition(b"\r\n\r\n")
    return head + end, rest


def _destination(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme in ("https", "wss") else 80)
