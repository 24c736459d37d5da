"""Corners of HTTP, cookies, robots.txt and the feed formats."""

import gzip
import json
from dataclasses import replace
from xml.etree import ElementTree

import pytest
import requests
from requests.cookies import MockRequest, MockResponse
from urllib3 import HTTPHeaderDict

from feedscout.errors import CheckError
from feedscout.feeds.render import render
from feedscout.fetch.http_request import cookie_jar, prepared, redirected
from feedscout.fetch.linked_pages import LinkedPages
from feedscout.fetch.parent_search import ParentSearch, SearchProgress, SearchTarget
from feedscout.model.file_state import FileClaim
from feedscout.model.settings import Settings
from feedscout.model.source import Source
from feedscout.spider.crawl import Crawl
from feedscout.spider.robots import Robots
from tests.feeds.test_render import PLACE, entry, feed
from tests.fetch.test_http_fetcher import NOW, client, fetch


def test_interim_replies_are_passed_over(site):
    def hint(handler):
        handler.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\nHTTP/1.1 102 Processing\r\n\r\n")
        handler.reply("The page")

    site.routes["/"] = hint
    assert fetch(site.url).page.body == b"The page"


def test_a_part_is_no_page_unless_it_was_asked_for(site):
    url = site.serve("/", "The be", 206, content_range="bytes 0-5/900")
    with pytest.raises(CheckError, match="only a part"):
        fetch(url)
    assert fetch(url, headers={"Range": "bytes=0-5"}).page.body == b"The be"


def test_gzip_shows_whether_a_reply_with_no_length_is_whole(site):
    text = "".join(f"<p>Line {n}" for n in range(2000)).encode()
    headers = {"content_encoding": "gzip", "content_length": None, "connection": "close"}
    assert fetch(site.serve("/", gzip.compress(text), **headers)).page.body == text
    with pytest.raises(CheckError, match="before the reply was complete"):
        fetch(site.serve("/", gzip.compress(text)[:2000], **headers))


@pytest.mark.parametrize(
    ("attributes", "url", "sent"),
    [
        ("", "https://shop.co.uk/", "a=1"),
        ("", "https://blog.shop.co.uk/", None),
        ("; Domain=shop.co.uk", "https://blog.shop.co.uk/", "a=1"),
        ("; Domain=co.uk", "https://other.co.uk/", None),
    ],
)
def test_a_cookie_goes_only_where_it_was_meant_to(attributes, url, sent):
    jar, headers = cookie_jar(), HTTPHeaderDict({"Set-Cookie": f"a=1{attributes}"})
    jar.extract_cookies(MockResponse(headers), MockRequest(requests.Request("GET", "https://shop.co.uk/").prepare()))
    assert prepared(Source(url=url), jar, None).headers.get("Cookie") == sent


def test_a_secure_pages_address_is_not_told_in_the_clear():
    hop = Source(url="https://example.org/in", headers={"Referer": "https://example.org/form"})
    assert redirected(hop, "http://example.org/", keeps_method=False).headers == {}
    assert redirected(hop, "/home", keeps_method=False).headers == hop.headers


@pytest.mark.parametrize(
    ("agent", "is_us"), [("FeedScout", True), ("feedscout/1.0", True), ("feed", False), ("feedscout-news", False)]
)
def test_robots_groups_go_by_whole_product_tokens(agent, is_us):
    assert Robots(f"# Rules\rUser-agent: {agent}\nDisallow: /").allows("https://example.org/a") != is_us


def test_robots_and_sitemaps_of_any_size_and_type_are_read_from_their_start(site):
    padding, small = "\n" * 600_000, {"max_page_mb": 0.1}
    site.serve("/robots.txt", f"User-agent: *\nDisallow: /private{padding}", content_type="application/x-robots")
    site.serve("/sitemap.xml", f"{site.url}/private\n{site.url}/rates{padding}", content_type="text/plain")
    site.page("Home", "/")
    site.page('<a href="/rates.pdf">Rates</a>', "/rates")
    url = site.serve("/rates.pdf", "%PDF-1.7", content_type="application/pdf")
    with client(**small) as opened:
        wanted = SearchTarget(source=Source(url=url), claim=FileClaim(watch="rates", given=url))
        search = ParentSearch(opened, Settings(), wanted, Crawl.begin(url), SearchProgress())
        while next_url := search.next_url:
            search.step(next_url)
        assert search.progress.parent == f"{site.url}/rates"
        fetch_linked = LinkedPages(opened, Settings(), Source(url=site.url), lambda: NOW, lambda _: None)
        assert b"Rates" in fetch_linked(f"{site.url}/rates").body
    assert "/private" not in site.paths


def test_addresses_in_feeds_are_valid_uris():
    given, valid = "http://[::1]/a|b%20c?d[]=5%&e={f}#g#h", "http://[::1]/a%7Cb%20c?d%5B%5D=5%25&e=%7Bf%7D#g%23h"
    whole = feed(replace(entry("Fares"), news=replace(entry("Fares").news, link=given)), link=given)
    rss, atom = (ElementTree.fromstring(render(whole, form, *PLACE)) for form in ("rss", "atom"))
    document = json.loads(render(whole, "json", *PLACE))
    assert {rss.findtext("channel/link"), rss.findtext("channel/item/link"), document["home_page_url"]} == {valid}
    assert {atom.find("{*}entry/{*}link").get("href"), document["items"][0]["url"]} == {valid}
    assert rss.find("channel/item/guid").get("isPermaLink") == "false"
