"""What CloudFront does on AWS: serve the feeds, and nothing else from the bucket."""

import hashlib
import re
import socket
import socketserver
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from feedscout.feeds.formats import CACHE_CONTROL, FORMATS
from feedscout.feeds.page import CONTENT_POLICY, page_of
from feedscout.pipeline.ports import Bucket

_FEED_PATH = re.compile(r"/feeds/([0-9a-f]{32})/([a-z.]*)(\?.*)?")
_FORMAT_OF = {form.file_name: form for form in FORMATS.values()}
_TEXT = "text/plain; charset=utf-8"
_HINT = b"feedscout is running. Feed addresses are private: `feedscout list` prints them.\n"


class FeedServer(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, host: str, port: int, bucket: Bucket) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.bucket = bucket
        super().__init__((host, port), _Handler)

    def server_bind(self) -> None:
        socketserver.TCPServer.server_bind(self)  # without HTTPServer's reverse DNS lookup, which can hang


class _Handler(BaseHTTPRequestHandler):
    server: FeedServer
    timeout = 30

    def do_GET(self) -> None:
        found = self._content()
        status = HTTPStatus.OK if found or self.path == "/" else HTTPStatus.NOT_FOUND
        body, media_type = found or (_HINT, _TEXT)
        etag = f'"{hashlib.sha256(body).hexdigest()[:32]}"'
        is_known = found is not None and etag in self.headers.get("If-None-Match", "")
        self.send_response(HTTPStatus.NOT_MODIFIED if is_known else status)
        headers = {
            "Content-Type": media_type,
            "Content-Length": str(len(body)),
            "ETag": etag,
            "Cache-Control": CACHE_CONTROL if found and "html" not in media_type else "no-cache",
            "X-Content-Type-Options": "nosniff",
            "Referrer-Policy": "no-referrer",
            "Content-Security-Policy": CONTENT_POLICY,
        }
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET" and not is_known:
            self.wfile.write(body)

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
