"""Serves the site that `feedscout demo` watches: a harbour town whose pages change with each made-up day."""

import json
import secrets
import struct
import time
import zlib
from collections.abc import Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any
from urllib.parse import parse_qs

from feedscout.cli.demo_phone import DemoPhone

_USERNAME, _PASSWORD = "skipper", "low-water-mark"

WATCHES: list[dict[str, Any]] = [
    {"id": "ferry", "url": "/ferry", "tags": ["harbour"]},
    {"id": "notices", "url": "/notices", "tags": ["town"]},
    {"id": "pool", "url": "/pool", "tags": ["town"]},
    {"id": "diesel", "url": "/diesel", "tags": ["harbour"], "module": {"value": ".price"}},
    {"id": "tides", "url": "/files/tides-week-01.csv", "title": "Tide table", "tags": ["harbour"], "module": "file"},
    {
        "id": "berths",
        "url": "/berths",
        "tags": ["harbour"],
        "login": {"form": {"url": "/login", "username": _USERNAME, "password": _PASSWORD}},
        "check_embedded_resources": True,
    },
]
RENDERED_WATCH: dict[str, Any] = {"id": "arrivals", "url": "/arrivals", "tags": ["harbour"]}
"""Its page needs JavaScript. A render takes seconds, so it is first checked once the demo has started."""

_SHIPS = ("Marigold", "Northern Tern", "Good Intent", "Sea Holly", "Kittiwake", "Morning Star", "Provider")
_CARGOES = ("timber for the boatyard", "the night's herring", "salt and flour", "visitors from the islands")
_DRAW_ARRIVALS = """
const element = (tag, textContent, more) => Object.assign(document.createElement(tag), { textContent, ...more });
fetch("/api/arrivals").then((reply) => reply.json()).then(({ arrivals }) => {
  document.querySelector("#app").append(element("h1", document.title), ...arrivals.map(({ id, title, text }) => {
    const card = element("article");
    card.append(element("h2"), element("p", text));
    card.firstChild.append(element("a", title, { href: `/arrivals?number=${id}` }));
    return card;
  }));
});
"""
_NOTICES = (
    ("The market moves to the quay", "The square is being paved, so the stalls stand by the water until spring."),
    ("Library opens on Sundays", "The reading room and the children's corner are open from ten until two."),
    ("Mill Lane closed to cars", "The bridge is being repaired. Walkers and cyclists can still cross."),
    ("New days for garden waste", "The green bins are now collected every second Friday."),
    ("Lighthouse open again", "The lamp room can be visited on weekends. There are 112 steps."),
    ("Volunteers wanted for the regatta", "Stewards get a lunch, a cap and the best view of the finish."),
)
_STYLE = """
body { font: 17px/1.5 Georgia, serif; max-width: 42em; margin: auto; padding: 0 1em } nav a { margin-right: 1em }
nav, footer { padding: 1em 0; font: 14px sans-serif } td, th { padding: .2em 2em .2em 0; text-align: left }
.advert { background: #fec; padding: 1em } h2 { font-size: 1.1em; margin-bottom: 0 }
"""
_LINKED = ("ferry", "notices", "pool", "diesel", "arrivals", "downloads")
_MENU = " ".join(f'<a href="/{name}">{name}</a>' for name in _LINKED)
_ARRIVALS = (
    f'<!doctype html><html lang="en"><title>Ships in today</title><style>{_STYLE}</style>'
    '<div id="app"></div><script src="/arrivals.js"></script></html>'
)
_SIGN_IN = (
    '<form method="post" action="/login"><input name="user" placeholder="Name">'
    '<input type="password" name="password"><button>Sign in</button></form>'
)

Colour = tuple[int, int, int]

_WATER, _QUAY, _BOAT = (205, 228, 245), (120, 110, 100), (200, 70, 50)


def _page(path: str, day: int) -> tuple[str, str | None] | None:
    """The title and the content, which is None while the page is down."""
    return {
        "/": ("Demo site", "<p>A small harbour town, where something changes every few seconds.</p>"),
        "/ferry": ("Ferry fares", _ferry(day)),
        "/notices": ("Town notices", _notices(day)),
        # Down for four days in twelve, to show that an outage is no change.
        "/pool": ("Harbour pool", None if 7 <= day % 12 <= 10 else _pool(day)),
        "/diesel": ("Diesel at the quay", f'<p>A litre costs <b class="price">€1.{62 + day * 7 % 17}</b>.</p>'),
        "/downloads": (
            "Downloads",
            "".join(f'<p><a href="{path}">{name}</a></p>' for path, name in _files(day).items()),
        ),
        "/login": ("Sign in", _SIGN_IN),
        "/berths": ("Your berth", '<p>For members.</p><img src="/berths/plan.png" alt="berth plan">'),
    }.get(path)


def _with_layout(title: str, content: str) -> str:
    return (
        f'<!doctype html><html lang="en"><title>{title}</title><style>{_STYLE}</style><nav>{_MENU}</nav>'
        f"<main><h1>{title}</h1>{content}</main><footer>{time.time_ns() // 1000 % 9999} views</footer></html>"
    )


def _ferry(day: int) -> str:
    offer = ("fish soup", "apple cake", "seal safari")[day % 3]
    return (
        '<table class="fares"><tr><th>Ticket<th>Fare'
        f"<tr><td>Adult, single<td>€{4 + day % 4 * 0.5:.2f}"
        "<tr><td>Child, single<td>€2.00<tr><td>Bicycle<td>€1.50</table>"
        f"<p>The first boat leaves the north pier at 07:{10 + day // 2 % 3 * 15} on weekdays.</p>"
        f'<p class="advert"><a href="/?from=advert" rel="sponsored">Try our {offer} today!</a></p>'
        f"<p>Updated {day % 9 + 2} minutes ago</p>"
    )


def _pool(day: int) -> str:
    """The advert changes daily and the lanes every other day, so that some checks find only a minor change."""
    offer = ("towels", "goggles", "flippers")[day % 3]
    return (
        f"<p>Lanes open today: {4 + day // 2 % 3}</p>"
        f'<p class="advert"><a href="/?from=advert" rel="sponsored">New {offer} in the harbour shop</a></p>'
    )


def _notices(day: int) -> str:
    def notice(number: int) -> str:
        title, text = _NOTICES[number % len(_NOTICES)]
        return f'<article><h2><a href="/notices?number={number}">{title} (no. {number})</a></h2><p>{text}</p></article>'

    return "".join(map(notice, range(day + 5, max(day - 3, 0), -1)))


def _arrivals(day: int) -> list[dict[str, object]]:
    return [
        {
            "id": number,
            "title": f"The {_SHIPS[number % len(_SHIPS)]} has come in (no. {number})",
            "text": f"She lies at berth {number % 4 + 1}, with {_CARGOES[number % len(_CARGOES)]}.",
        }
        for number in range(day + 5, day - 1, -1)
    ]


def _files(day: int) -> dict[str, str]:
    """The names of the files by path. The tide table moves every other day; its watched address is dead at once."""
    week = day // 2 + 2
    return {
        "/files/depths.csv": "Depths",
        f"/files/tides-week-{week:02}.csv": "Tide table",
        f"/files/tides-outer-harbour-week-{week:02}.csv": "Tide table, outer harbour",
    }


def _berth_plan(berth: int) -> bytes:
    """Draws a quay with four berths, and a boat in one of them."""

    def colour(x: int, y: int) -> Colour:
        if y < 12 or (x % 60 < 4 and y < 70):
            return _QUAY
        return _BOAT if x // 60 == berth and abs(x % 60 - 32) < min(14, (y - 14) // 2) and y < 66 else _WATER

    return png([[colour(x, y) for x in range(244)] for y in range(90)])


def png(rows: Sequence[Sequence[Colour]]) -> bytes:
    """Encodes pixels as a PNG, which spares the package an imaging library."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 2, 0, 0, 0)
    pixels = b"".join(b"\0" + bytes(part for colour in row for part in colour) for row in rows)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(pixels)) + chunk(b"IEND", b"")


class DemoSite(ThreadingTCPServer):
    daemon_threads = True

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _DemoHandler)
        self.url = f"http://127.0.0.1:{self.server_address[1]}"
        self.day, self.phone = 0, DemoPhone()
        self._secret = secrets.token_hex(8)

    @property
    def cookie(self) -> str:
        """The valid session cookie. Members are signed out every five days."""
        return f"member={self._secret}-{self.day // 5}"


class _DemoHandler(BaseHTTPRequestHandler):
    server: DemoSite

    def do_GET(self) -> None:
        day, path = self.server.day, self.path.partition("?")[0]
        if path.startswith("/berths") and self.server.cookie not in self.headers.get("Cookie", "").split("; "):
            self._send(HTTPStatus.FOUND, {"Location": "/login"})
        elif path == "/phone":
            self._send(HTTPStatus.OK, {"Content-Type": "text/html; charset=utf-8"}, self.server.phone.page().encode())
        elif path == "/arrivals":
            self._send(HTTPStatus.OK, {"Content-Type": "text/html; charset=utf-8"}, _ARRIVALS.encode())
        elif path == "/arrivals.js":
            self._send(HTTPStatus.OK, {"Content-Type": "text/javascript"}, _DRAW_ARRIVALS.encode())
        elif path == "/api/arrivals":
            arrivals = json.dumps({"arrivals": _arrivals(day)}).encode()
            self._send(HTTPStatus.OK, {"Content-Type": "application/json"}, arrivals)
        elif path == "/berths/plan.png":
            self._send(HTTPStatus.OK, {"Content-Type": "image/png"}, _berth_plan(day // 2 % 4))
        elif name := _files(day).get(path):
            self._send(HTTPStatus.OK, {"Content-Type": "text/csv"}, f"table,address\n{name},{path}\n".encode())
        elif page := _page(path, day):
            html = _with_layout(page[0], page[1] or "Back soon").encode()
            status = HTTPStatus.OK if page[1] else HTTPStatus.SERVICE_UNAVAILABLE
            self._send(status, {"Content-Type": "text/html; charset=utf-8"}, html)
        else:
            self._send(HTTPStatus.NOT_FOUND, {})

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if self.headers.get_content_type() == "application/json":
            self.server.phone.receive(body)
            self._send(HTTPStatus.OK, {"Content-Type": "application/json"}, b"{}")
        elif parse_qs(body.decode(errors="replace")) == {"user": [_USERNAME], "password": [_PASSWORD]}:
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
