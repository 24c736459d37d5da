"""The web, in place of the sockets under the real HTTP client. Each version of a page is named by a word."""

import io
from contextlib import nullcontext
from dataclasses import dataclass, field
from itertools import product

from requests.adapters import HTTPAdapter
from urllib3 import HTTPResponse

from tests.simulation.workers import current_worker

HOSTS = ("one.example", "two.example")
WORDS = ["".join(parts) for parts in product(("Bal", "Cor", "Dun", "Fen", "Gal"), ("ford", "wick", "mere", "holm"))]
_LISTED = 3
_build_response = HTTPAdapter().build_response


@dataclass
class Page:
    url: str
    kind: str
    has_etag: bool
    status: int = 200
    history: list = field(default_factory=lambda: [0])

    @property
    def version(self):
        return self.history[-1]

    def change(self, *, back=False):
        """A listing only grows."""
        can_go_back = self.kind != "items" and len(self.history) > 1
        self.history.append(self.history[-2] if back and can_go_back else max(self.history) + 1)

    def body(self):
        if self.kind == "file":
            return file_body(self.version)
        if self.kind == "diff":
            return f"<title>Harbour</title><p>The pilot is {WORDS[self.version]} today.</p>".encode()
        items = (
            f'<article><a href="{self.url}/{word}">The {word} has docked</a></article>' for word in listed(self.version)
        )
        return f"<title>Harbour</title><main>{''.join(items)}</main>".encode()


def listed(version):
    return WORDS[version : version + _LISTED][::-1]


def file_body(version):
    return f"%PDF-1.4 {WORDS[version]}".encode()


class Web:
    def __init__(self):
        self.pages = {}

    def add(self, host, kind, has_etag):
        url = f"https://{host}/{WORDS[len(self.pages)].lower()}{'.pdf' if kind == 'file' else ''}"
        self.pages[url] = Page(url, kind, has_etag)
        return self.pages[url]

    def answer(self, request):
        headers = {"Content-Type": "text/html; charset=utf-8"}
        if request.path_url == "/":
            files = (url for url in self.pages if url.endswith(".pdf") and url.startswith(request.url))
            links = "".join(f'<li><a href="{url}">{url.rpartition("/")[2]}</a>' for url in files)
            return 200, headers, f"<title>Harbour</title><h1>Papers</h1><ul>{links}</ul>".encode()
        page = self.pages.get(request.url)
        if page is None or page.status != 200:
            return (
                page.status if page else 404,
                headers | ({"Retry-After": "600"} if page and page.has_etag else {}),
                b"No",
            )
        current_worker().saw[page.url] = page.version
        if page.kind == "file":
            headers["Content-Type"] = "application/pdf"
        if page.has_etag:
            headers["ETag"] = f'"{page.version}"'
            if request.headers.get("If-None-Match") == headers["ETag"]:
                return 304, headers, b""
        return 200, headers, page.body()


class FakeTransport:
    """Stands in for `Transport`."""

    expired, seconds = False, 30

    def __init__(self, *_, **__):
        pass

    def within(self, seconds):
        return nullcontext()

    def send(self, request):
        worker = current_worker()
        worker.pause()
        return response_to(request, *worker.simulation.web.answer(request))

    def close(self):
        pass


def response_to(request, status, headers, body):
    raw = HTTPResponse(io.BytesIO(body), headers | {"Content-Length": str(len(body))}, status, preload_content=False)
    return _build_response(request, raw)
