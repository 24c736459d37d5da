"""The local server. As CloudFront does, it serves feeds and files and nothing else from the bucket.

Every other request goes to the admin function.
"""

import hashlib
import io
import os
import re
import shutil
import socket
import socketserver
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import BinaryIO
from urllib.parse import unquote

from feedscout.feeds.formats import CACHE_CONTROL, FORMATS, download_path
from feedscout.feeds.page import CONTENT_POLICY, page_of
from feedscout.local.bucket import FolderBucket
from feedscout.local.gateway import MAX_PAYLOAD_BYTES, Answer, Function, invoke
from feedscout.model.files import attachment_headers

_FEED_PATH = re.compile(r"/feeds/([0-9a-f]{32})/([a-z.]*)(\?.*)?")
_EDITION_KEY = re.compile(r"files/[0-9a-f]{32}/[0-9a-f]{16}-[\w.+-]{1,120}")
_FORMAT_OF = {form.file_name: form for form in FORMATS.values()}
_LONGEST_KEY = 255
_SAFETY = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": CONTENT_POLICY,
}
_TEXT = "text/plain; charset=utf-8"
_MISSING = b"There is no such feed or file. `feedscout list` prints the addresses.\n"


class FeedServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, host: str, port: int, bucket: FolderBucket, admin: Function) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.bucket, self.admin = bucket, admin
        super().__init__((host, port), _Handler)

    def server_bind(self) -> None:
        socketserver.TCPServer.server_bind(self)  # without HTTPServer's reverse DNS lookup, which can hang


class _Handler(BaseHTTPRequestHandler):
    server: FeedServer
    timeout = 30

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "0")
        if "Transfer-Encoding" in self.headers or not (length.isascii() and length.isdecimal() and len(length) < 20):
            self.send_error(HTTPStatus.LENGTH_REQUIRED)
        elif int(length) > MAX_PAYLOAD_BYTES:
            self.send_error(HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
        else:
            with suppress(ConnectionError, TimeoutError):
                self._answer(
                    invoke(self.server.admin, self.command, self.path, self.headers, self.rfile.read(int(length)))
                )

    do_PUT = do_PATCH = do_DELETE = do_OPTIONS = do_POST  # noqa: N815

    def _answer(self, answer: Answer) -> None:
        self.send_response(answer.status)
        for name, value in (*answer.headers, ("Content-Length", str(len(answer.body)))):
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(b"" if self.command == "HEAD" else answer.body)

    def do_GET(self) -> None:
        if not self.path.startswith(("/feeds/", "/files/")):
            self.do_POST()
            return
        key = self._edition()
        if key and (file := self.server.bucket.open(key)):
            media_type, disposition = attachment_headers(key)
            headers = {"Content-Type": media_type, "Content-Disposition": disposition, "Cache-Control": CACHE_CONTROL}
            with file:
                self._send(HTTPStatus.OK, file, key.encode(), headers)
            return
        found = self._content()
        body, media_type = found or (_MISSING, _TEXT)
        caching = CACHE_CONTROL if found and "html" not in media_type else "no-cache"
        status = HTTPStatus.OK if found else HTTPStatus.NOT_FOUND
        self._send(status, io.BytesIO(body), body, {"Content-Type": media_type, "Cache-Control": caching})

    def _send(self, status: HTTPStatus, body: BinaryIO, version: bytes, headers: dict[str, str]) -> None:
        etag = f'"{hashlib.sha256(version).hexdigest()[:32]}"'
        is_known = status == HTTPStatus.OK and etag in self.headers.get("If-None-Match", "")
        self.send_response(HTTPStatus.NOT_MODIFIED if is_known else status)
        size = body.seek(0, os.SEEK_END)
        for name, value in {**headers, **_SAFETY, "Content-Length": str(size), "ETag": etag}.items():
            self.send_header(name, value)
        with suppress(ConnectionError, TimeoutError):  # the reader left
            self.end_headers()
            if self.command == "GET" and not is_known:
                body.seek(0)
                shutil.copyfileobj(body, self.wfile)

    def _edition(self) -> str | None:
        key = unquote(self.path.partition("?")[0][1:])
        if (match := _FEED_PATH.fullmatch(self.path)) and key == download_path(match[1]):
            key = (self.server.bucket.get(key) or b"").decode()
        return key if _EDITION_KEY.fullmatch(key) and len(key.encode()) < _LONGEST_KEY else None

    def do_HEAD(self) -> None:
        self.do_GET()

    def _content(self) -> tuple[bytes, str] | None:
        match = _FEED_PATH.fullmatch(self.path)
        form = _FORMAT_OF.get(match[2] or FORMATS["json"].file_name) if match else None
        data = self.server.bucket.get(form.path(match[1])) if match and form else None
        if not (match and form and data):
            return None
        return (data, form.media_type) if match[2] else (page_of(data), "text/html; charset=utf-8")

    def log_message(self, *_: object, **__: object) -> None:
        """Paths are secrets."""
