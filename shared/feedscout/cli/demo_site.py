"""The server of the demo's pages."""

import secrets
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from urllib.parse import parse_qs

from feedscout.cli import demo_pages
from feedscout.cli.demo_picture import berth_plan


class DemoSite(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.day = 0
        self._secret = secrets.token_hex(8)

    @property
    def cookie(self) -> str:
        """Members are signed out every five days."""
        return f"member={self._secret}-{self.day // 5}"


class _Handler(BaseHTTPRequestHandler):
    server: DemoSite

    def do_GET(self) -> None:
        day, path = self.server.day, self.path.partition("?")[0]
        if path.startswith("/berths") and self.server.cookie not in self.headers.get("Cookie", "").split("; "):
            self._send(HTTPStatus.FOUND, {"Location": "/login"})
        elif path == "/berths/plan.png":
            self._send(HTTPStatus.OK, {"Content-Type": "image/png"}, berth_plan(day // 2 % 4))
        elif table := demo_pages.file(path, day):
            self._send(HTTPStatus.OK, {"Content-Type": "text/csv"}, table.encode())
        elif page := demo_pages.page(path, day):
            html = demo_pages.framed(page[0], page[1] or "Back soon").encode()
            status = HTTPStatus.OK if page[1] else HTTPStatus.SERVICE_UNAVAILABLE
            self._send(status, {"Content-Type": "text/html; charset=utf-8"}, html)
        else:
            self._send(HTTPStatus.NOT_FOUND, {})

    def do_POST(self) -> None:
        sent = parse_qs(self.rfile.read(int(self.headers.get("Content-Length", 0))).decode(errors="replace"))
        if sent == {"user": [demo_pages.USERNAME], "password": [demo_pages.PASSWORD]}:
            self._send(HTTPStatus.SEE_OTHER, {"Location": "/berths", "Set-Cookie": f"{self.server.cookie}; Path=/"})
        else:
            self.do_GET()

    def _send(self, status: HTTPStatus, headers: dict[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object, **__: object) -> None:
        """The demo prints its changes instead."""
