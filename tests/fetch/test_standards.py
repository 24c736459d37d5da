"""Corners of the standards that span modules: robots.txt and sitemaps over HTTP, and addresses in feeds."""

import json
from dataclasses import replace
from xml.etree import ElementTree

from feedscout.feeds.render import render
from feedscout.fetch.linked_pages import LinkedPages
from feedscout.fetch.parent_search import ParentSearch, SearchProgress, SearchTarget
from feedscout.model.file_state import FileClaim
from feedscout.model.settings import Settings
from feedscout.model.source import Source
from feedscout.spider.crawl import Crawl
from tests.feeds.test_render import PLACE, entry, feed
from tests.fetch.test_http_fetcher import NOW, client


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
