"""A feed as a web page, for a look at it without a feed reader."""

import json
from datetime import datetime
from html import escape
from typing import Any

from feedscout.feeds.formats import FORMATS
from feedscout.text.strings import moment

CONTENT_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data: http: https:; frame-ancestors 'none'"

_NAMES = {"rss": "RSS", "atom": "Atom", "json": "JSON Feed"}
_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 46rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; margin: 0 } h2 { font-size: 1.1rem; margin: 0 } h2 a { color: inherit; text-decoration: none }
article { border-top: 1px solid #8885; padding: 1rem 0 } article p { margin: .35rem 0 }
time, header p { color: #808080; font-size: .9rem }
img { max-width: 100%; max-height: 14rem }
hr { border: 0; border-top: 1px dashed #8885; width: 4rem; margin-left: 0 }
ins, del { padding: 0 .15em; border-radius: .2em } ins a, del a { color: inherit }
"""


def page_of(json_feed: bytes) -> bytes:
    feed = json.loads(json_feed)
    links = " · ".join(f'<a href="{form.file_name}">{_NAMES[name]}</a>' for name, form in FORMATS.items())
    articles = "".join(map(_article, feed["items"]))
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<title>{escape(feed["title"])}</title><link rel="icon" href="data:,"><style>{_STYLE}</style>'
        f'<link rel="alternate" type="application/rss+xml" href="{FORMATS["rss"].file_name}">'
        f"<header><h1>{escape(feed['title'])}</h1><p>{escape(feed['description'])}<br>Subscribe: {links}</p></header>"
        f"<main>{articles or '<p>No entries yet.</p>'}</main></html>"
    ).encode()


def _article(item: dict[str, Any]) -> str:
    files = (
        f'<p><a href="{escape(file["url"])}">Download this edition</a></p>' for file in item.get("attachments", [])
    )
    return (
        f'<article><h2><a href="{escape(item["url"])}">{escape(item["title"])}</a></h2>'
        f"<time>{moment(datetime.fromisoformat(item['date_published']))}</time>"
        f"{item['content_html']}{''.join(files)}</article>"
    )
