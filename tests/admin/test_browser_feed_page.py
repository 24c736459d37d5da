"""A feed's address, opened in a browser."""

import json
import re

import pytest
from playwright.sync_api import expect

from feedscout.feeds.formats import web_page_of
from tests.aws.test_template import RESOURCES
from tests.support.browsing import audit
from tests.support.listings import TITLES, each
from tests.support.listings import site as listing
from tests.support.screenshots import Sheet

pytestmark = pytest.mark.browser

CARD = (
    '<article><img src="/{n}.png" alt=""><h2><a href="{href}">{title}</a></h2><p>From the harbour office.</p></article>'
)
CHROMIUM = {"sec-fetch-dest": "document", "accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"}


def test_the_page_of_a_mixed_feed_shows_diffs_pictures_and_items_and_rotates_with_it(page, cli, site):
    def put_up(version):
        stock, price = (("In stock", 49), ("Out of stock", 39))[version]
        note = "<p>Type &lt;script&gt;go()&lt;/script&gt; at the till" * version
        site.page(
            f"<h1>Offers</h1><p>Kettle: {stock}<p>Made of steel<p>Delivery is free from €{price}{note}", "/kettle"
        )
        site.serve("/news", listing(each(CARD, TITLES[1 - version : 4])))
        site.serve("/plan.png", Sheet(60, 260 + 40 * version).page().screenshot, content_type="image/png")

    put_up(0)
    site.page('<p>Berths<img src="/plan.png" alt="Berth plan">', "/berths")
    cli("add", f"{site.url}/kettle", "--id", "kettle", "--title", "Kettle", "--tag", "shop", "--module", "diff")
    cli("add", f"{site.url}/news", "--title", "<b>News</b>", "--tag", "shop", "--module", "items")
    cli("add", f"{site.url}/berths", "--title", "Berths", "--tag", "shop", "--check-embedded-resources")
    put_up(1)
    cli("check")

    address = cli("feed", "--url", "--tag", "shop").strip()
    page.goto(address)
    assert page.url == web_page_of(address)
    expect(page.locator(".subscribe code")).to_have_text(address)
    kettle = page.locator("article", has=page.locator("del", has_text="49"))
    expect(kettle.locator(".facts b")).to_have_text("Kettle")
    expect(kettle.locator("h3")).to_have_text(re.compile("^In stock → Out of stock"))
    expect(kettle).to_contain_text("Type <script>go()</script> at the till")
    expect(page.locator("article", has_text=TITLES[0]).locator(".facts b")).to_have_text("<b>News</b>")
    picture = page.get_by_alt_text("After: Berth plan")
    picture.scroll_into_view_if_needed()
    expect(picture).to_have_js_property("naturalWidth", 300)
    audit(page, "feed-page-mixed")

    page.get_by_role("link", name="RSS", exact=True).click()
    expect(page.locator("body")).to_contain_text("<rss")
    page.goto(cli("feed", "--url", "kettle").strip())
    expect(page.get_by_role("heading", level=1)).to_have_text("Kettle")
    audit(page, "feed-page-watch")

    cli("rotate", "--tag", "shop")
    assert page.request.get(web_page_of(address)).status == 404
    assert "Out of stock" in page.request.get(web_page_of(cli("feed", "--url", "--tag", "shop").strip())).text()


def test_many_new_watches_make_one_entry_and_an_empty_feed_says_so(page, cli, site, tmp_path):
    watches = [{"id": f"w{n}", "title": f"Pier {n}", "url": site.page("<p>Fare 2", f"/{n}")} for n in range(14)]
    (tmp_path / "watches.json").write_text(json.dumps(watches))
    cli("apply", tmp_path / "watches.json")
    page.goto(address := cli("feed", "--url", "--all").strip())
    expect(page.get_by_role("heading", name="No entries yet")).to_be_visible()
    audit(page, "feed-page-empty")
    cli("check")
    page.goto(address)
    expect(page.get_by_role("heading", name=re.compile(r"Now watching \d+ more page")).first).to_be_visible()
    assert {*re.findall(r"Pier \d+", page.inner_text("main"))} == {each["title"] for each in watches}
    audit(page, "feed-page-batch")


def test_cloudfront_and_the_local_server_send_the_same_requests_to_the_page(page, cli, site):
    cli("add", site.page("<p>Fare 2"), "--id", "w")
    folder = cli("feed", "--url", "w").strip().removeprefix(page.base).removesuffix("rss.xml")
    code = RESOURCES["FeedPages"]["Properties"]["FunctionCode"]
    for name, query, headers, is_page in [
        ("rss.xml", "", CHROMIUM, True),
        ("atom.xml", "", CHROMIUM, True),
        ("", "", {}, True),
        ("rss.xml", "raw", CHROMIUM, False),
        ("feed.json", "", CHROMIUM, False),
        ("rss.xml", "", {"accept": "text/html, */*"}, False),
        ("rss.xml", "", CHROMIUM | {"accept": "application/rss+xml, */*"}, False),
    ]:
        request = {
            "uri": folder + name,
            "querystring": {query: {"value": ""}} if query else {},
            "headers": {key: {"value": value} for key, value in headers.items()},
        }
        answer = page.evaluate(f"(event) => {{ {code}; return handler(event) }}", {"request": request})
        served = answer.get("uri") or folder + answer["headers"]["location"]["value"]
        local = page.request.get(f"{page.base}{folder}{name}?{query}", headers=headers).headers["content-type"]
        assert (served == f"{folder}index.html", local.startswith("text/html")) == (is_page, is_page), request
