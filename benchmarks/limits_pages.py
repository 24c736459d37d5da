"""Pages of every awkward shape, just under a limit or past it. `limits.py` runs them."""

import gzip
import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

SIZE = 9_900_000
HTML, JSON, XML, TEXT = "text/html", "application/json", "application/xml", "text/plain"

CARD = (
    '<article><img src="/i/{n}.jpg"><h2><a href="/news/story-of-the-day-{n}">Story number {n} of the harbour</a></h2>'
    "<time>{day} March 2026</time><p>What the council said about pier {n}, and what the ferry company replied.</p>"
    "</article>"
)
ENTRY = "<item><title>Story {n}</title><link>https://example.org/{n}</link><description>{body}</description></item>"
LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@dataclass(frozen=True)
class Shape:
    """A page has the word MARK where its second version differs."""

    make: Callable[[], str | bytes]
    media_type: str = HTML
    uses: tuple[str, ...] = ("auto",)
    filters: tuple[dict[str, Any], ...] = ()


def run_of(piece: str, times: int | None = None, size: int = SIZE) -> str:
    """`piece` so many times, or up to the size. It may have {n} and {day}."""
    pieces, length = [], 0
    for n in count():
        pieces.append(piece.replace("{n}", str(n)).replace("{day}", str(n % 28 + 1)))
        length += len(pieces[-1])
        if len(pieces) == times or length >= size:
            break
    return "".join(pieces)


def page(piece: str, times: int | None = None, start: str = "", end: str = "", size: int = SIZE) -> Shape:
    return Shape(lambda: f"<p>MARK</p>{start}{run_of(piece, times, size)}{end}")


def feed(entries: Callable[[], str], doctype: str = "", filters: tuple[dict[str, Any], ...] = ()) -> Shape:
    first = ENTRY.format(n="MARK", body="")
    return Shape(lambda: f"{doctype}<rss><channel>{first}{entries()}</channel></rss>", XML, filters=filters)


def data(value: Callable[[], object]) -> Shape:
    return Shape(lambda: json.dumps({"mark": "MARK", "items": value()}), JSON)


def filtered(shape: Shape, **step: object) -> Shape:
    return Shape(shape.make, shape.media_type, ("auto",), (step,))


def crawled(use: str, make: Callable[[], str | bytes], media_type: str = TEXT) -> Shape:
    return Shape(make, media_type, (use,))


DEEP, WIDE = page("<p>x", 100, "<div>" * 200), page("<p>x", 40_000)
LOCATION = "<url><loc>https://example.org/topic-{day}/article-about-item-{n}</loc></url>"

SHAPES = {
    "unclosed tags": page("<div>"),
    "misnested tags": page("<span><div></span>"),
    "end tags that close nothing": page("</x>", start="<span>" * 2900),
    "formatting tags": page("<b id={n}>"),
    "formatting tags, 140 kB": page("<b id={n}>", 14_000),
    "reopened formatting, 90 kB": page("<p>x", 7000, "<p>" + run_of("<b id={n}>", 6000)),
    "a reopened long link, 300 kB": page("<p>x", 9000, f"<p><a href={'x' * 250_000}>"),
    "nested tables": page("<table><tr><td>"),
    "depth 2,900": page("<div>x", 2900),
    "depth 2,900 and 20,000 links": page('<a href="/{n}">Story {n}</a>', 20_000, "<div>" * 2900),
    "2,900 nested items": page('<div><h2><a href="/news/{n}">Story number {n} of the day</a></h2>', 2900),
    "nested links": page('<a href="/{n}.pdf">' + "word " * 1000 + "<object>", 1400),
    "a million empty siblings": page("<p>", 1_000_000),
    "a million paragraphs": page("<p>x{n}", 1_000_000),
    "99,000 paragraphs": page("<p>Paragraph {n} of the terms, which says a little about nothing.", 99_000),
    "99,000 changed paragraphs": page("<p>Paragraph {n} of the MARK terms, which says a little.", 99_000),
    "40,000 headings": page("<h2>Part {n}</h2><p>Text {n}", 40_000),
    "a line of 95,000 spans": page("<span>{n} </span>", 95_000),
    "a line of 500,000 spans": page("<i>{n}</i>"),
    "a table of 500,000 cells": page("<tr>" + "<td>{n}" * 10, 50_000, "<table>"),
    "a table of 90,000 cells": page("<tr>" + "<td>{n}" * 10, 9000, "<table>"),
    "options": page("<option>{n}", start="<select>"),
    "attributes of one tag": page(" a{n}", start="<p", end=">"),
    "attributes of one tag, 400 kB": page(" a{n}='>'", start="<p", end=">", size=400_000),
    "attributes of the root, 900 kB": page("<html" + "".join(f" {c}{{n}}" for c in "abcdefghijklmnop") + ">", 9000),
    "a huge class": page("c{n} ", start="<div class='", end="'><a href=/a>Story</a>"),
    "a huge style": page("background ", start="<div style='", end="'><a href=/a>Story</a>"),
    "comments": page("<!---->"),
    "entities": page("&amp;&#x1F600;&notin"),
    "one word": page("abcdefghij"),
    "one line": page("word{n} "),
    "one number": page("1234567890"),
    "combining marks": page("\u0315\u0300", size=SIZE // 2),
    "a huge title": page("word{n} ", start="<h1><a href=/a>"),
    "240,000 links": page('<a href="/f/{n}.pdf">{n}</a>', 240_000),
    "29,000 links": page('<li><a href="/files/rates-{n}.pdf">Rates {n}</a>', 29_000),
    "2,400 long links": page(f'<li><a href="/{"/" * 3900}x{{n}}">Story number {{n}}</a>', 2400),
    "4,900 cards": page(CARD, 4900),
    "4,900 changed cards": page(CARD.replace("harbour", "MARK").replace("story-of", "MARK"), 4900),
    "40,000 cards": page(CARD, 40_000),
    "4,900 odd dates": page(CARD.replace("{day} March 2026", "vor {n} Blah"), 4900),
    "50 huge cards": page(CARD.replace("What the", "12 word, " * 20_000), 50),
    "structured data": page('<div itemscope><b itemprop="price">{n}</b></div>', 30_000),
    "text of newlines": Shape(lambda: "MARK" + "x\n" * (SIZE // 2), TEXT),
    "text of addresses": Shape(lambda: "MARK\n" + run_of("https://example.org/{n}.pdf\n"), TEXT),
    "XML of spaces": Shape(lambda: "<a>MARK" + " " * SIZE + "</a>", XML),
    "XML of elements": Shape(lambda: "<a>MARK" + run_of("<b/>") + "</a>", XML),
    "entity bomb": feed(lambda: ENTRY.format(n=1, body="&e12;"), f'<!DOCTYPE rss [<!ENTITY e0 "ha">{LAUGHS}]>'),
    "entity bomb, XPath": feed(
        lambda: ENTRY.format(n=1, body="&e12;"), f'<!DOCTYPE rss [<!ENTITY e0 "ha">{LAUGHS}]>', ({"xpath": "//item"},)
    ),
    "feed of 4,900 entries": feed(lambda: run_of(ENTRY.replace("{body}", "&lt;p>Some words here. " * 60), 4900)),
    "feed of 90,000 entries": feed(lambda: run_of(ENTRY.replace("{body}", ""), 90_000)),
    "feed of deep entries": feed(lambda: run_of(ENTRY.replace("{body}", f"<![CDATA[{'<div>' * 2900}]]>"))),
    "feed of one wide entry": feed(lambda: f"<item><title>x</title>{run_of('<a/>')}</item>"),
    "feed of ampersands": feed(lambda: ENTRY.format(n=1, body="&" * SIZE)),
    "deep JSON": Shape(lambda: "[" * (SIZE // 2) + '"MARK"' + "]" * (SIZE // 2), JSON),
    "JSON of 3,000,000 values": data(lambda: [1] * 3_000_000),
    "JSON of 1,900,000 fractions": data(lambda: [1.5] * 1_900_000),
    "JSON of 99,000 values": data(lambda: [{"id": n, "name": f"Item {n}", "price": n / 4} for n in range(33_000)]),
    "JSON Lines": Shape(lambda: '"MARK"\n' + "1\n" * (SIZE // 2), JSON),
    "nested :has": filtered(DEEP, css="p, div:has(div:has(div:has(div:has(div:has(x)))))"),
    "descendant chain": filtered(DEEP, css="p, x div div div div div div p"),
    "sibling chain": filtered(WIDE, css="p, x ~ p ~ p ~ p"),
    "nth-child": filtered(page("<p>x", 95_000), remove="p:nth-child(2n)"),
    "costly XPath": filtered(WIDE, xpath="//p[count(//p[count(//p) > 0]) > 0]"),
    "XPath over split text": filtered(page("some text <!---->", 90_000), xpath="//body"),
    "costly pattern": filtered(page("a", 5000, "<p>", "!"), keep_lines="^(a|aa)+(a|aa)+\\1$"),
    "30 slow patterns": Shape(
        page("<p>Paragraph {n} of the terms", 99_000).make, uses=("auto",), filters=({"replace": "z"},) * 30
    ),
    "sitemap of 50,000": crawled("sitemap", lambda: run_of(LOCATION, 50_000), XML),
    "sitemap bomb": crawled("sitemap", lambda: gzip.compress(b"<urlset>" + b" " * 100_000_000, 1), "application/gzip"),
    "sitemap of long addresses": crawled("sitemap", lambda: run_of("https://example.org/" + "a1-" * 300 + "{n}\n")),
    "robots.txt of 20,000 rules": crawled("robots", lambda: "User-agent: *\n" + run_of("Disallow: /*/x{n}*y$\n")),
    "crawl of 29,000 links": crawled("crawl", page('<a href="/{day}/page-{n}">Page {n}</a>', 29_000).make, HTML),
    "sign-in of nested forms": crawled("login", lambda: run_of("<form><input type=password name=p{n}>"), HTML),
    "sign-in of unclosed tags": crawled("login", lambda: "<input type=password>" + run_of("<a "), HTML),
    "sign-in of unclosed elements": crawled("login", lambda: "<input type=password>" + run_of("<b><br></i>"), HTML),
}

# A page that is refused before any module sees it is refused for all. These get further.
OTHER_USES = {
    "items": ("2,900 nested items", "29,000 links", "240,000 links", "40,000 cards", "feed of 90,000 entries"),
    "value": ("one number", "one line", "structured data", "JSON of 99,000 values", "99,000 paragraphs"),
    "locate": (
        "nested links",
        "29,000 links",
        "240,000 links",
        "2,400 long links",
        "text of addresses",
        "a huge title",
    ),
}
for use, names in OTHER_USES.items():
    SHAPES |= {name: replace(SHAPES[name], uses=(*SHAPES[name].uses, use)) for name in names}
