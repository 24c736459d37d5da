"""Feeds are valid whatever they hold."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from html import escape
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from feedscout.feeds.formats import FORMATS
from feedscout.feeds.render import Feed, render, with_public_addresses
from feedscout.feeds.web_page import as_web_page
from feedscout.model.news import OWN_FILE, FeedEntry, News
from tests.support.reading import parsed

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)
PLACE = "https://feeds.example", "token"
TEXT = st.text(st.one_of(st.characters(), st.sampled_from("<>&]\"'\x00\x0b\ufffe\ud800")))


def entry(title, at=NOON, name="urn:x"):
    news = News(title=title, link="https://example.org/?a=1&b=2", published=at, html=f"<p>{escape(title)}</p>")
    return FeedEntry(id=name, origin=title, news=news)


def feed(*entries, title="Harbour", link="https://example.org/"):
    return Feed(id="urn:feed", title=title, description=f"About {title}", link=link, entries=entries)


@settings(derandomize=True, deadline=None, database=None)
@given(TEXT, TEXT, st.sampled_from([None, "https://example.org/"]))
def test_any_text_gives_well_formed_feeds(name, title, link):
    whole = feed(entry(title), title=name, link=link)
    assert len(ElementTree.fromstring(render(whole, "rss", *PLACE)).findall("channel/item")) == 1
    assert len(ElementTree.fromstring(render(whole, "atom", *PLACE)).findall("{*}entry")) == 1
    assert len(json.loads(render(whole, "json", *PLACE))["items"]) == 1


@pytest.mark.parametrize(("form", "version"), [("rss", "rss20"), ("atom", "atom10")])
def test_a_feed_has_what_its_format_requires(form, version):
    found = parsed(render(feed(entry("Fares")), form, *PLACE))
    links = {link.rel: link.href for link in found.feed.links}
    assert (found.version, links) == (
        version,
        {"self": f"https://feeds.example/feeds/token/{form}.xml", "alternate": "https://example.org/"},
    )
    (item,) = found.entries
    assert (item.id, item.link, item.published_parsed[:4]) == (
        "urn:x",
        "https://example.org/?a=1&b=2",
        (2030, 1, 1, 12),
    )


def test_the_newest_entry_is_first_and_those_found_together_keep_their_order():
    entries = entry("old", NOON - timedelta(microseconds=1)), entry("b"), entry("a")
    assert [found.title for found in parsed(render(feed(*entries), "rss", *PLACE)).entries] == ["b", "a", "old"]


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("entries", [(), (entry("Fares"),)])
def test_no_clock_reaches_the_bytes(form, entries):
    data = render(feed(*entries), form, *PLACE)
    assert data == render(feed(*entries), form, *PLACE)
    assert str(datetime.now(UTC).year).encode() not in data.replace(b"2030", b"")


def test_text_that_looks_like_markup_stays_text():
    title = "<img src=x onerror=alert(1)> & <title>"
    whole = feed(entry(title), title=title)
    assert parsed(render(whole, "atom", *PLACE)).entries[0].title == title
    assert "<img" not in parsed(render(whole, "rss", *PLACE)).entries[0].title
    page = LexborHTMLParser(as_web_page(render(whole, "json", *PLACE)))
    assert ([node.text() for node in page.css("h1, h3, article p")], page.css("img")) == ([title] * 3, [])


def test_the_base_of_a_kept_files_address_is_escaped():
    html = with_public_addresses(f'<img src="{OWN_FILE}files/a.png">', "https://example.org/a&copy")
    assert html == '<img src="https://example.org/a&amp;copy/files/a.png">'


def test_addresses_in_feeds_are_valid_uris():
    given, valid = "http://[::1]/a|b%20c?d[]=5%&e={f}#g#h", "http://[::1]/a%7Cb%20c?d%5B%5D=5%25&e=%7Bf%7D#g%23h"
    whole = feed(replace(entry("Fares"), news=replace(entry("Fares").news, link=given)), link=given)
    rss, atom = (ElementTree.fromstring(render(whole, form, *PLACE)) for form in ("rss", "atom"))
    document = json.loads(render(whole, "json", *PLACE))
    assert {rss.findtext("channel/link"), rss.findtext("channel/item/link"), document["home_page_url"]} == {valid}
    assert {atom.find("{*}entry/{*}link").get("href"), document["items"][0]["url"]} == {valid}
    assert rss.find("channel/item/guid").get("isPermaLink") == "false"
