"""Reads RSS, Atom and JSON Feed as listings, also after line filters have chosen among their entries."""

import json
import re
from dataclasses import dataclass, field
from functools import lru_cache
from html import escape, unescape
from html.entities import html5
from itertools import islice
from typing import TYPE_CHECKING, Any

from feedscout.cpu_limit import check_cache, check_cpu_limit
from feedscout.listing.item import MAX_ITEMS, MAX_NODES_SEARCHED, MAX_SUMMARY, MAX_TITLE, Item, Listing, TooLongError
from feedscout.page.blocks import Line
from feedscout.page.content_types import Content, Lines, Plain
from feedscout.page.page import Page
from feedscout.page.parsing import parsed
from feedscout.text.address import resolve
from feedscout.text.address_keys import web_link
from feedscout.text.date_reader import ShownDate
from feedscout.text.dates import full_date
from feedscout.text.strings import length_without_spaces, one_line, printable

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

MAX_ENTITIES = 2_000_000

_FEED_ROOT = re.compile(r"<(?:\w+:)?(?:rss|feed|RDF)[\s>]")
_AMPERSAND = re.compile(
    r"<!\[CDATA\[.*?(?:\]\]>|\Z)|&(?!(?:amp|lt|gt|quot);)(?:(\w{1,32};)|(#\d{1,8};|#[xX][\da-fA-F]{1,8};))?", re.DOTALL
)
_SPACES = {
    "http://purl.org/dc/elements/1.1/": "dc:",
    "http://purl.org/rss/1.0/modules/content/": "content:",
    "http://search.yahoo.com/mrss/": "media:",
    "http://www.itunes.com/dtds/podcast-1.0.dtd": "itunes:",
}
_XML = "{http://www.w3.org/XML/1998/namespace}"


def feed_listing(plain: Plain, *, is_expected: bool) -> Listing | None:
    """A feed says what it is, so one with a single entry, or none, is a listing too."""
    if re.match(r"\s*[{\[]", plain.text):
        return _json_feed(plain, is_expected)
    is_feed = re.match(r"\s*<", plain.text) and _FEED_ROOT.search(plain.text, 0, 5000)
    return _xml_feed(plain) if is_feed else None


def _xml_feed(plain: Plain) -> Listing | None:
    from lxml import etree

    if plain.text.count("&") > MAX_ENTITIES:
        raise TooLongError(MAX_ENTITIES, "entities and ampersands")
    # Many feeds are not quite XML. The text is decoded already, whatever its declaration says.
    parser = etree.XMLParser(resolve_entities=False, no_network=True, recover=True, encoding="utf-8")
    text = _AMPERSAND.sub(_without_entities, printable(plain.text).strip())
    root = etree.fromstring(text.encode(), parser)
    if root is None or _name(root) not in ("rss", "feed", "RDF"):
        return None
    if next(islice(root.iter(), MAX_NODES_SEARCHED, None), None) is not None:
        raise TooLongError(MAX_NODES_SEARCHED, "elements")
    channel = next(iter(_children(root, "channel")), root)
    entries = _children(channel, "item", "entry") or _children(root, "item")
    if not entries and channel is root and _name(root) != "feed":
        return None
    if len(entries) > MAX_ITEMS:
        raise TooLongError
    base = resolve(plain.base, root.get(f"{_XML}base", "")) or plain.base
    following = next((link.get("href") for link in _children(channel, "link") if link.get("rel") == "next"), None)
    language = _text(channel, "language", "dc:language") or root.get(f"{_XML}lang") or plain.language
    return Listing([_xml_item(entry, base) for entry in entries], [], language, web_link(base, following))


def _without_entities(match: re.Match[str]) -> str:
    """HTML's entities become their characters. Any other, and a stray ampersand, stays as text.

    Numbered ones become characters here too, since a forgiving parser makes bad bytes of a surrogate.
    """
    check_cpu_limit()
    if match[0].startswith("<"):
        return match[0]
    return escape(printable(unescape(match[0])) if match[2] else html5.get(match[1] or "", match[0]))


def _xml_item(entry: "Element", base: str) -> Item:
    base = resolve(base, entry.get(f"{_XML}base", "")) or base
    guid = _text(entry, "guid", "id")
    links = [
        each.get("href") or each.text for each in _children(entry, "link") if each.get("rel") in (None, "alternate")
    ]
    files = [
        each
        for each in entry.iter("*")
        if _name(each) in ("enclosure", "media:content") or each.get("rel") == "enclosure"
    ]
    is_permalink = guid.startswith("http") and all(
        each.get("isPermaLink") != "false" for each in _children(entry, "guid")
    )
    pictures = [each for each in entry.iter("*") if _name(each) in ("media:thumbnail", "itunes:image")]
    pictures += [each for each in files if (each.get("type") or each.get("medium") or "").startswith("image")]
    links += [guid if is_permalink else None, *(each.get("url") or each.get("href") for each in files)]
    titles = _children(entry, "title")
    is_marked_up = bool(titles) and titles[0].get("type") in ("html", "xhtml")
    bodies = _children(entry, "content:encoded", "content", "description", "summary", "itunes:summary")
    bodies += [each for each in entry.iter("*") if _name(each) == "media:description"]
    return _item(
        title=_plain(_markup(titles[0])) if is_marked_up else unescape(_text(entry, "title")),
        link=next((link for href in links if (link := web_link(base, href))), None),
        stamp=_text(entry, "pubDate", "published", "dc:date", "issued", "updated"),
        html=next((html for body in bodies if (html := _markup(body)).strip()), ""),
        picture=web_link(base, pictures[0].get("url") or pictures[0].get("href")) if pictures else None,
        guid=guid,
        subjects=[each.get("term") or each.text or "" for each in _children(entry, "category", "dc:subject")],
    )


def _name(element: "Element") -> str:
    return _short_name(str(element.tag))


@lru_cache(maxsize=256)
def _short_name(tag: str) -> str:
    space, _, name = tag.rpartition("}")
    return _SPACES.get(space[1:], "") + name


def _children(parent: "Element", *names: str) -> "list[Element]":
    """In the order of the names."""
    check_cpu_limit()
    found = [child for child in parent.iterchildren("*") if _name(child) in names]
    return sorted(found, key=lambda child: names.index(_name(child)))


def _text(parent: "Element", *names: str) -> str:
    return next((text for child in _children(parent, *names) if (text := "".join(child.itertext()).strip())), "")


def _markup(element: "Element") -> str:
    """Atom says which of text, escaped HTML and XHTML it holds. RSS holds HTML."""
    from lxml import etree

    if len(element):
        inner = "".join(etree.tostring(child, encoding="unicode", method="html") for child in element)
        return escape(element.text or "") + inner
    is_html = _name(element) in ("description", "content:encoded") or "html" in element.get("type", "")
    return (element.text or "") if is_html else escape(element.text or "")


def _json_feed(plain: Plain, is_expected: bool) -> Listing | None:
    """Where a list is expected, a bare array of such entries will do: a query over a feed leaves one."""
    try:
        feed = json.loads(plain.text)
    except (ValueError, RecursionError):
        return None
    if isinstance(feed, list):
        feed = {"items": feed}
    entries = feed.get("items")
    if not isinstance(entries, list) or not (is_expected or "jsonfeed.org" in _field(feed, "version")):
        return None
    if len(entries) > MAX_ITEMS:
        raise TooLongError
    items = [_json_item(entry, plain.base) for entry in entries if isinstance(entry, dict)]
    if entries and not any(item.title for item in items):
        return None
    return Listing(items, [], _field(feed, "language"), web_link(plain.base, _field(feed, "next_url")))


def _json_item(entry: dict[str, Any], base: str) -> Item:
    tags = entry.get("tags")
    return _item(
        title=_field(entry, "title", "name"),
        link=web_link(base, _field(entry, "url", "external_url", "link")),
        stamp=_field(entry, "date_published", "date_modified", "date"),
        html=_field(entry, "content_html") or escape(_field(entry, "content_text", "summary", "description")),
        picture=web_link(base, _field(entry, "image", "banner_image")),
        guid=_field(entry, "id"),
        subjects=[tag for tag in tags if isinstance(tag, str)] if isinstance(tags, list) else [],
    )


def _field(entry: dict[str, Any], *names: str) -> str:
    values = (entry.get(name) for name in names)
    return next((printable(str(value)) for value in values if type(value) in (str, int) and value != ""), "")


def _item(
    *, title: str, link: str | None, stamp: str, html: str, picture: str | None, guid: str, subjects: list[str]
) -> Item:
    body = _plain(html)
    title = one_line(title, MAX_TITLE) or one_line(body, 80) or link or ""
    return Item(
        title=title,
        link=link,
        date=ShownDate(stamp[:60], stamp[:60]),
        summary=one_line(body, MAX_SUMMARY),
        picture=picture,
        text="\n".join(filter(None, (title, body, *subjects))),
        guid=guid or None,
        html=html,
    )


def _plain(html: str) -> str:
    """Most entries are in the old feed too, and are read once."""
    known, key = check_cache(), (_plain, html)
    if key not in known:
        body = parsed(html).body if html else None
        known[key] = " ".join(line.text for line in Page([body] if body else [], "").blocks)
    return str(known[key])


@dataclass(unsafe_hash=True, slots=True)
class _EntryLine(Line):
    item: Item = field(kw_only=True, compare=False)


class FeedOrText(Plain):
    """If it is a feed, its lines are its entries."""

    def own_lines(self) -> list[Line] | None:
        feed = feed_listing(self, is_expected=False)
        return [_line_of(item) for item in feed.items] if feed else None


def entry_by_entry(content: Content) -> Content:
    """The same, except that a feed's lines are its entries' titles, so that line filters choose whole entries."""
    return FeedOrText(**vars(content)) if isinstance(content, Plain) else content


def _line_of(item: Item) -> Line:
    """A line always has a word, though an entry may not."""
    links = ((0, length_without_spaces(item.title), item.link),) if item.link else ()
    return _EntryLine(item.title or "Untitled", links, item=item)


def listing_of_rows(content: Lines, *, is_expected: bool) -> Listing | None:
    """Unless they come from a feed, lines are a list only to a user who says so. Each is then an item."""
    if not (is_expected or any(isinstance(line, _EntryLine) for line in content.lines)):
        return None
    return Listing([_item_of_line(line, content.base) for line in content.lines], language=content.language)


def _item_of_line(line: Line, base: str) -> Item:
    if isinstance(line, _EntryLine):
        return line.item
    title, link = line.text, None
    if line.links:
        *_, href = max(line.links, key=lambda span: span[1] - span[0])
        spans = [span for span in line.links if span[2] == href]
        letters = [n for n, character in enumerate(line.text) if not character.isspace()]
        start, end = spans[0][0], spans[-1][1]
        title, link = line.text[letters[start] : letters[end - 1] + 1], web_link(base, href)
    date = full_date(line.text[:MAX_SUMMARY])
    return Item(
        title=one_line(title, MAX_TITLE),
        link=link,
        date=ShownDate(date.text if date else ""),
        summary=one_line(line.text, MAX_SUMMARY) if title != line.text else "",
        text=line.text,
    )
