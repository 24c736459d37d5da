"""The demo's pages: a harbour town that changes with each made-up day, and the watches of it."""

import time
from typing import Any

USERNAME, PASSWORD = "skipper", "low-water-mark"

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
        "login": {"form": {"url": "/login", "username": USERNAME, "password": PASSWORD}},
        "check_embedded_resources": True,
    },
]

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
_MENU = " ".join(f'<a href="/{name}">{name}</a>' for name in ("ferry", "notices", "pool", "diesel", "downloads"))
_SIGN_IN = (
    '<form method="post" action="/login"><input name="user" placeholder="Name">'
    '<input type="password" name="password"><button>Sign in</button></form>'
)


def page(path: str, day: int) -> tuple[str, str | None] | None:
    """The title and the content, which is None while the page is down."""
    return {
        "/": ("Demo site", "<p>A small harbour town, where something changes every few seconds.</p>"),
        "/ferry": ("Ferry fares", _ferry(day)),
        "/notices": ("Town notices", _notices(day)),
        # Down for four days in twelve, to show that an outage is no change.
        "/pool": ("Harbour pool", None if 7 <= day % 12 <= 10 else f"<p>Lanes open today: {4 + day // 2 % 3}</p>"),
        "/diesel": ("Diesel at the quay", f'<p>A litre costs <b class="price">€1.{62 + day * 7 % 17}</b>.</p>'),
        "/downloads": (
            "Downloads",
            "".join(f'<p><a href="{path}">{name}</a></p>' for path, name in _files(day).items()),
        ),
        "/login": ("Sign in", _SIGN_IN),
        "/berths": ("Your berth", '<p>For members.</p><img src="/berths/plan.png" alt="berth plan">'),
    }.get(path)


def file(path: str, day: int) -> str | None:
    return f"table,address\n{_files(day)[path]},{path}\n" if path in _files(day) else None


def framed(title: str, content: str) -> str:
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


def _notices(day: int) -> str:
    def notice(number: int) -> str:
        title, text = _NOTICES[number % len(_NOTICES)]
        return f'<article><h2><a href="/notices?number={number}">{title} (no. {number})</a></h2><p>{text}</p></article>'

    return "".join(map(notice, range(day + 5, max(day - 3, 0), -1)))


def _files(day: int) -> dict[str, str]:
    """The tide table moves every other day. The address that the demo watches is dead from the start."""
    week = day // 2 + 2
    return {
        "/files/depths.csv": "Depths",
        f"/files/tides-week-{week:02}.csv": "Tide table",
        f"/files/tides-outer-harbour-week-{week:02}.csv": "Tide table, outer harbour",
    }
