"""The demo's site: a harbour town whose pages change with each made-up day."""

import time
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

WATCHES: list[dict[str, Any]] = [
    {"id": "ferry", "url": "/ferry", "tags": ["harbour"], "filters": [{"drop_lines": "^Page made at"}]},
    {"id": "notices", "url": "/notices", "filters": [{"css": "main"}, {"remove": ".advert"}]},
    {"id": "pool", "url": "/pool", "tags": ["harbour"]},
    {"id": "tides", "url": "/files/tides-week-01.csv", "module": "file"},
]

_NOTICES = (
    "The market moves to the quay while the square is paved.",
    "The library opens on Sundays from next month.",
    "Mill Lane is closed to cars for bridge repairs.",
    "Garden waste is now collected every second Friday.",
    "The lighthouse can be visited again on weekends.",
)
_INDEX = "".join(f'<p><a href="/{name}">{name}</a></p>' for name in ("ferry", "notices", "pool", "downloads"))


def _ferry(day: int) -> str:
    return (
        "<table><tr><th>Ticket<th>Fare"
        f"<tr><td>Adult, single<td>€{4 + day % 4 * 0.5:.2f}"
        "<tr><td>Child, single<td>€2.00<tr><td>Bicycle<td>€1.50</table>"
        f"<p>The first boat leaves the north pier at 07:{10 + day // 2 % 3 * 15} on weekdays.</p>"
        f"<p>Page made at {time.time():.3f}</p>"
    )


def _notices(day: int) -> str:
    numbers = range(day + 3, max(day - 7, 0), -1)
    items = "".join(f'<li><a href="/notices#{n}">Notice {n}</a>: {_NOTICES[n % len(_NOTICES)]}' for n in numbers)
    return (
        f'<nav>Visitors: {time.time_ns() % 9999}</nav><main><p class="advert">Offer {day}!</p><ul>{items}</ul></main>'
    )


def _pool(day: int) -> str | None:
    """Down for four days in twelve, to show that an outage is no change."""
    return None if 5 <= day % 12 <= 8 else f"<p>Lanes open today: {4 + day // 2 % 3}</p>"


def _tides_path(day: int) -> str:
    """The address moves every other day. The one that the demo watches is dead from the start."""
    return f"/files/tides-week-{day // 2 + 2:02}.csv"


def _downloads(day: int) -> str:
    return f'<p><a href="/files/berths.csv">Berths</a></p><p><a href="{_tides_path(day)}">Tide table</a></p>'


class DemoSite(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.day = 0


class _Handler(BaseHTTPRequestHandler):
    server: DemoSite

    def do_GET(self) -> None:
        day = self.server.day
        pages = {
            "/": ("Demo site", _INDEX),
            "/ferry": ("Ferry fares", _ferry(day)),
            "/notices": ("Town notices", _notices(day)),
            "/pool": ("Harbour pool", _pool(day)),
            "/downloads": ("Downloads", _downloads(day)),
        }
        files = {"/files/berths.csv": "berth,depth\nA,4\n", _tides_path(day): f"week,high\n{day // 2 + 2},06:40\n"}
        if self.path in files:
            self._send(HTTPStatus.OK, "text/csv", files[self.path])
        elif self.path in pages:
            title, content = pages[self.path]
            page = f"<!doctype html><title>{title}</title><h1>{title}</h1>{content or 'Back soon'}"
            self._send(HTTPStatus.OK if content else HTTPStatus.SERVICE_UNAVAILABLE, "text/html", page)
        else:
            self._send(HTTPStatus.NOT_FOUND, "text/plain", "Not found")

    def _send(self, status: HTTPStatus, media_type: str, body: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: object, **__: object) -> None:
        """The demo prints its changes instead."""
