"""Writes a feed as RSS, Atom, JSON Feed or a web page."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from email.utils import format_datetime
from html import escape
from typing import Any, NamedTuple
from urllib.parse import quote

from feedscout.feeds.formats import FORMATS, download_path
from feedscout.model.news import OWN_FILE, Enclosure, FeedEntry
from feedscout.text.strings import moment, one_line, printable

_GENERATOR = "feedscout"
_ORIGIN = re.compile(r"\w+://[^/?#]*")
_STRAY_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_TAG_START = re.compile(r"<(?=[A-Za-z/!?])")
_ENTITY_START = re.compile(r"&(?=#?\w+;)")
_XML_DECLARATION = "<?xml version='1.0' encoding='UTF-8'?>"
_RSS_NAMESPACES = 'xmlns:atom="http://www.w3.org/2005/Atom" xmlns:content="http://purl.org/rss/1.0/modules/content/"'
_NEVER_UPDATED = datetime(1970, 1, 1, tzinfo=UTC)

WEB_PAGE_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data: http: https:; frame-ancestors 'none'"

_FORMAT_NAMES = {"rss": "RSS", "atom": "Atom", "json": "JSON Feed"}
_WEB_PAGE_STYLE = """
:root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif }
body { max-width: 46rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere }
h1 { font-size: 1.6rem; margin: 0 } h2 { font-size: 1.1rem; margin: 0 } h2 a { color: inherit; text-decoration: none }
article { border-top: 1px solid #8885; padding: 1rem 0 } article p { margin: .35rem 0 }
time, header p { color: #808080; font-size: .9rem }
img { max-width: 100%; max-height: 14rem }
hr { border: 0; border-top: 1px dashed #8885; width: 4rem; margin-left: 0 }
ins, del { padding: 0 .15em; border-radius: .2em } ins a, del a { color: inherit }
"""


@dataclass(frozen=True, kw_only=True)
class Feed:
    id: str
    title: str
    description: str
    link: str | None
    """The watched page. A feed that mixes watches has none, and names the watch in each title instead."""
    entries: tuple[FeedEntry, ...]
    current_file: str | None = None
    """The key of a file watch's newest edition."""


class _Item(NamedTuple):
    """An entry as it is published. One character that XML forbids, in one entry, would cost the whole feed."""

    id: str
    title: str
    link: str
    published: datetime
    html: str
    categories: list[str]
    enclosure: Enclosure | None


@dataclass(frozen=True, kw_only=True)
class _Channel:
    """A feed as it is published, in whichever format."""

    id: str
    title: str
    description: str
    link: str | None
    items: list[_Item]
    base: str
    token: str

    @property
    def updated(self) -> datetime:
        return self.items[0].published if self.items else _NEVER_UPDATED

    def own_url(self, format_name: str) -> str:
        return FORMATS[format_name].url(self.base, self.token)

    def url_of(self, enclosure: Enclosure) -> str:
        return f"{self.base}/{quote(enclosure.path)}"


def render(feed: Feed, format_name: str, base: str, token: str) -> bytes:
    return _written(_channel(feed, base, token), format_name)


def render_all(feed: Feed, base: str, token: str) -> dict[str, bytes]:
    """Gives every format by its name, and cleans the entries only once."""
    channel = _channel(feed, base, token)
    return {name: _written(channel, name) for name in FORMATS}


def _written(channel: _Channel, format_name: str) -> bytes:
    lines = {"rss": _rss, "atom": _atom, "json": _json}[format_name](channel)
    return "\n".join([*lines, ""]).encode()


def with_public_addresses(html: str, base: str) -> str:
    """An entry's HTML, with full addresses for the files that feedscout keeps. Stored entries name no host."""
    return html.replace(f'="{OWN_FILE}files/', f'="{escape(base)}/files/')


def _channel(feed: Feed, base: str, token: str) -> _Channel:
    download = f". The current copy is always at {base}/{download_path(token)}" if feed.current_file else ""
    # The sort is stable, so entries of one instant keep their order.
    entries = sorted(feed.entries, key=lambda entry: entry.news.published, reverse=True)
    uris = {link: _as_uri(link) for link in {entry.news.link for entry in entries}}  # most entries share one
    return _Channel(
        id=feed.id,
        title=one_line(feed.title, 300) or _GENERATOR,
        description=printable(feed.description + download).strip() or _GENERATOR,
        link=feed.link and _as_uri(feed.link),
        items=[_item(entry, uris[entry.news.link], base, is_named=feed.link is None) for entry in entries],
        base=base,
        token=token,
    )


def _item(entry: FeedEntry, link: str, base: str, *, is_named: bool) -> _Item:
    news = entry.news
    title = f"{one_line(entry.origin, 60)}: {news.title}" if is_named else news.title
    return _Item(
        id=entry.id,
        title=one_line(title, 300) or "Untitled",
        link=link,
        published=news.published.astimezone(UTC),
        html=with_public_addresses(printable(news.html), base) or "<p></p>",
        categories=[*filter(None, map(printable, news.categories))],
        enclosure=news.enclosure,
    )


def _as_uri(url: str) -> str:
    """Percent-encodes what browsers leave in an address (`|`, `[`, a stray `%`), since feeds need a valid URI."""
    origin = _ORIGIN.match(url := printable(url))
    start = origin.end() if origin else 0
    parts = (quote(_STRAY_PERCENT.sub("%25", part), safe="%/?:@!$&'()*+,;=") for part in url[start:].split("#", 1))
    return url[:start] + "#".join(parts)


# The XML is written as text, since building a tree of 100 entries costs more than all the rest of a check.
# Every value passes through `_text` or `_attribute`.
def _rss(channel: _Channel) -> Iterator[str]:
    own_url = channel.own_url("rss")
    yield f"""{_XML_DECLARATION}
<rss {_RSS_NAMESPACES} version="2.0">
  <channel>
    <title>{_text(_without_markup(channel.title))}</title>
    <link>{_text(channel.link or own_url)}</link>
    <description>{_text(_without_markup(channel.description))}</description>
    <atom:link href={_attribute(own_url)} rel="self" type="application/rss+xml"/>
    <docs>http://www.rssboard.org/rss-specification</docs>
    <generator>{_GENERATOR}</generator>
    <lastBuildDate>{format_datetime(channel.updated)}</lastBuildDate>"""
    for item in channel.items:
        yield f"""    <item>
      <title>{_text(_without_markup(item.title))}</title>
      <link>{_text(item.link)}</link>
      <description>{_text(item.html)}</description>
      <guid isPermaLink="false">{_text(item.id)}</guid>"""
        for name in item.categories:
            yield f"      <category>{_text(name)}</category>"
        yield f"      <pubDate>{format_datetime(item.published)}</pubDate>"
        if file := item.enclosure:
            yield f"      <enclosure url={_attribute(channel.url_of(file))} {_type_and_length(file)}/>"
        yield "    </item>"
    yield "  </channel>\n</rss>"


def _atom(channel: _Channel) -> Iterator[str]:
    yield f"""{_XML_DECLARATION}
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{_text(channel.id)}</id>
  <title>{_text(channel.title)}</title>
  <updated>{channel.updated.isoformat()}</updated>
  <author>
    <name>{_GENERATOR}</name>
  </author>
  <link href={_attribute(channel.own_url("atom"))} rel="self" type="application/atom+xml"/>"""
    if channel.link:
        yield f'  <link href={_attribute(channel.link)} rel="alternate"/>'
    yield f"  <generator>{_GENERATOR}</generator>\n  <subtitle>{_text(channel.description)}</subtitle>"
    for item in channel.items:
        published = item.published.isoformat()
        yield f"""  <entry>
    <id>{_text(item.id)}</id>
    <title>{_text(item.title)}</title>
    <updated>{published}</updated>
    <content type="html">{_text(item.html)}</content>
    <link href={_attribute(item.link)}/>"""
        for name in item.categories:
            yield f"    <category term={_attribute(name)}/>"
        yield f"    <published>{published}</published>"
        if file := item.enclosure:
            yield f'    <link rel="enclosure" href={_attribute(channel.url_of(file))} {_type_and_length(file)}/>'
        yield "  </entry>"
    yield "</feed>"


def _text(text: str) -> str:
    return escape(text, quote=False)


def _attribute(value: str) -> str:
    """The value in its quotes. A parser would turn a bare tab or line break into a space."""
    return '"' + _text(value).replace('"', "&quot;").replace("\n", "&#10;").replace("\t", "&#9;") + '"'


def _type_and_length(enclosure: Enclosure) -> str:
    return f'type={_attribute(printable(enclosure.media_type))} length="{enclosure.size}"'


def _without_markup(title: str) -> str:
    """Makes each `<` and `&` that looks like markup full-width, since readers guess whether an RSS title is HTML."""
    return _ENTITY_START.sub("＆", _TAG_START.sub("＜", title))


def _json(channel: _Channel) -> Iterator[str]:
    document: dict[str, Any] = {
        "version": "https://jsonfeed.org/version/1.1",
        "title": channel.title,
        "description": channel.description,
        **({"home_page_url": channel.link} if channel.link else {}),
        "feed_url": channel.own_url("json"),
        "items": [
            {
                "id": item.id,
                "url": item.link,
                "title": item.title,
                "content_html": item.html,
                "date_published": item.published.isoformat(),
                "tags": item.categories,
                **({"attachments": [_attachment(channel, item.enclosure)]} if item.enclosure else {}),
            }
            for item in channel.items
        ],
    }
    yield json.dumps(document, ensure_ascii=False, indent=1)


def _attachment(channel: _Channel, enclosure: Enclosure) -> dict[str, Any]:
    return {"url": channel.url_of(enclosure), "mime_type": enclosure.media_type, "size_in_bytes": enclosure.size}


def as_web_page(json_feed: bytes) -> bytes:
    """A published JSON feed as HTML, for a look at it without a feed reader."""
    feed = json.loads(json_feed)
    links = " · ".join(f'<a href="{form.file_name}">{_FORMAT_NAMES[name]}</a>' for name, form in FORMATS.items())
    articles = "".join(map(_article, feed["items"]))
    return (
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">'
        f'<title>{escape(feed["title"])}</title><link rel="icon" href="data:,"><style>{_WEB_PAGE_STYLE}</style>'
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
