"""The local HTTP server. It serves feeds and files, and hands every other request to the web app.

Like CloudFront, it reaches nothing else in the bucket.
"""

import hashlib
import io
import os
import re
import socket
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from typing import BinaryIO
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug import Request, Response
from werkzeug.exceptions import HTTPException, LengthRequired, MethodNotAllowed, RequestedRangeNotSatisfiable
from werkzeug.serving import ThreadedWSGIServer, WSGIRequestHandler
from werkzeug.wsgi import wrap_file

from feedscout.feeds.formats import CACHE_CONTROL, FORMATS, RAW, WEB_PAGE, download_path
from feedscout.feeds.web_page import POLICY, as_web_page
from feedscout.local.bucket import FolderBucket
from feedscout.model.files import attachment_headers

MAX_PAYLOAD_BYTES = 6_000_000
"""What a Function URL takes."""

_FEED_PATH = re.compile(r"/feeds/([0-9a-f]{32})/([a-z.]*)")
_EDITION_KEY = re.compile(r"files/[0-9a-f]{32}/[0-9a-f]{16}-[\w.+-]{1,120}")
_PAGE_NAMES = ("", WEB_PAGE.file_name)
_FORMAT_OF = {form.file_name: form for form in FORMATS.values()} | dict.fromkeys(_PAGE_NAMES, FORMATS["json"])
_LONGEST_KEY = 255
_CHUNK_BYTES = 1 << 16
_SECURITY_HEADERS = {
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
}
_MISSING = b"There is no such feed or file. A watch's page in the web app gives its addresses.\n"


class _QuietHandler(WSGIRequestHandler):
    timeout = 30

    def run_wsgi(self) -> None:
        try:
            urlsplit(self.path)
        except ValueError:
            self.send_error(HTTPStatus.BAD_REQUEST)
        else:
            super().run_wsgi()

    def handle_expect_100(self) -> bool:
        """Werkzeug sends "100 Continue" itself."""
        return True

    def log(self, *_: object, **__: object) -> None:
        """Logs no request, since paths are secrets."""

    log_request = log


class FeedServer(ThreadedWSGIServer):
    def __init__(self, host: str, port: int, bucket: FolderBucket, admin: WSGIApplication) -> None:
        """Raises OSError if it cannot listen."""
        self._bucket, self._admin = bucket, admin
        # Werkzeug's own binding exits the process on an error, and makes a reverse DNS lookup, which can hang.
        with socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
            listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            listener.bind((host, port))
            listener.listen(self.request_queue_size)
            super().__init__(listener.getsockname()[0], port, self._answer, _QuietHandler, fd=listener.fileno())

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        request = Request(environ)
        try:
            if request.path.startswith(("/feeds/", "/files/")):
                return self._published(request)(environ, start_response)
            environ["wsgi.input"] = io.BytesIO(_whole_body(request))
        except HTTPException as refusal:
            response = refusal.get_response()
            response.headers.update(_SECURITY_HEADERS)
            return response(environ, start_response)
        return self._admin(environ, start_response)

    def _published(self, request: Request) -> Response:
        if request.method not in ("GET", "HEAD"):
            raise MethodNotAllowed(["GET", "HEAD"])
        if (key := self._edition_key(request.path)) and (file := self._bucket.open(key)):
            media_type, disposition = attachment_headers(key)
            response = _conditional(request, file, key.encode(), media_type)
            response.headers["Content-Disposition"] = disposition
            return response
        match = _FEED_PATH.fullmatch(request.path)
        form = _FORMAT_OF.get(match[2]) if match else None
        if not (match and form and (data := self._bucket.get(form.path(match[1])))):
            return Response(_MISSING, HTTPStatus.NOT_FOUND, _SECURITY_HEADERS | {"Cache-Control": "no-cache"})
        if match[2].endswith(".xml") and _is_opened_by_a_person(request):
            moved = {"Location": WEB_PAGE.file_name, "Cache-Control": "no-store"}
            return Response(status=HTTPStatus.FOUND, headers=_SECURITY_HEADERS | moved)
        if match[2] not in _PAGE_NAMES:
            return _conditional(request, io.BytesIO(data), data, form.media_type)
        page = as_web_page(data)
        return _conditional(request, io.BytesIO(page), page, WEB_PAGE.media_type, caching="no-cache")

    def _edition_key(self, path: str) -> str | None:
        """The key of the file at this path. A file watch's permanent address holds the key of its newest edition."""
        key = path[1:]
        if (match := _FEED_PATH.fullmatch(path)) and key == download_path(match[1]):
            key = (self._bucket.get(key) or b"").decode()
        return key if _EDITION_KEY.fullmatch(key) and len(key.encode()) < _LONGEST_KEY else None


def _is_opened_by_a_person(request: Request) -> bool:
    """A reader that poses as a browser still asks for a feed's type. template.yaml has the same rule for CloudFront."""
    is_a_visit = request.headers.get("Sec-Fetch-Dest") == "document" and RAW not in request.args
    return is_a_visit and not re.search("rss|atom", request.headers.get("Accept", ""))


def _whole_body(request: Request) -> bytes:
    """Reads the body before the web app sees the request, as a Function URL does."""
    length = request.headers.get("Content-Length", "0")
    if "Transfer-Encoding" in request.headers or not re.fullmatch("[0-9]{1,19}", length):
        raise LengthRequired
    request.max_content_length = MAX_PAYLOAD_BYTES
    return request.get_data()


def _conditional(
    request: Request, body: BinaryIO, version: bytes, media_type: str, caching: str = CACHE_CONTROL
) -> Response:
    """Streams `body` or the range that is asked for, or answers 304 to a reader that has this version."""
    size = body.seek(0, os.SEEK_END)
    body.seek(0)
    headers = _SECURITY_HEADERS | {"Cache-Control": caching, "Content-Length": str(size)}
    response = Response(wrap_file(request.environ, body, _CHUNK_BYTES), headers=headers, content_type=media_type)
    response.set_etag(hashlib.sha256(version).hexdigest()[:32])
    request.environ.pop("HTTP_IF_MODIFIED_SINCE", None)  # no date is sent, and Werkzeug fails on an absurd one
    # Werkzeug would put a range before the ETag, and refuses several ranges. A server may always ignore them.
    if response.make_conditional(request).status_code == HTTPStatus.OK:
        with suppress(RequestedRangeNotSatisfiable, OverflowError):
            response.make_conditional(request, accept_ranges=True, complete_length=size)
    del response.headers["Date"]  # the server adds its own
    return response
