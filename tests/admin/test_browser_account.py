"""The account, sign-in and error pages and the header, in Chromium."""

import re
import shutil
import socket
from contextlib import closing
from urllib.parse import urlencode

import pytest
import requests
from playwright.sync_api import expect

from feedscout.cli.serve import running
from feedscout.service.access import Access
from tests.admin.conftest import FLAGS
from tests.cli.test_serve import started
from tests.support.browsing import audit
from tests.support.emulator import eventually
from tests.support.reading import changes_in, swaps
from tests.support.tls_proxy import TlsProxy

pytestmark = pytest.mark.browser

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) AppleWebKit/605.1.15 Version/18.0 Safari/604.1"


@pytest.fixture
def http():
    with requests.Session() as session:
        session.trust_env = False
        yield session


def test_a_user_makes_a_token_that_reaches_their_feed_and_ends_a_session(page, cli, site, http):
    cli("user", "add", "ann")
    link = cli("sign-in", "--user", "ann").strip()
    page.goto(link)
    page.get_by_role("link", name="Account ann").click()
    page.get_by_label("Name of a new token").fill("Ferry script")
    page.get_by_role("button", name="Make token").dblclick()
    token = page.get_by_label("New token", exact=True).input_value()

    api = {"headers": {"Authorization": f"Bearer {token}"}}
    http.post(f"{page.base}/api/watches", json={"url": site.page("<p>Fare 2"), "id": "ferry"}, **api)
    http.post(f"{page.base}/api/watches/ferry/check", **api)
    site.page("<p>Fare 3")
    http.post(f"{page.base}/api/watches/ferry/check", **api)
    assert swaps(changes_in(cli("feed", "ferry", "--user", "ann").encode())) == [("2", "3")]

    http.get(link, headers={"User-Agent": IPHONE})
    page.reload()
    expect(page.locator("#tokens li")).to_have_count(1)
    assert token not in page.content()
    page.get_by_label("Name of a new token").fill("Backup")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Copy it now")).to_be_visible()
    audit(page, "account")

    page.get_by_role("button", name="End the session of Safari on iPhone").click()
    expect(page.locator("#sessions li")).to_have_count(1)
    page.get_by_role("button", name="Revoke Backup").dispatch_event("click", {"detail": 2})
    page.get_by_role("button", name="Revoke Ferry script").click()
    expect(page.locator("#tokens li")).to_have_text([re.compile("Backup")])
    assert http.get(f"{page.base}/api/watches", **api).status_code == 401
    assert http.get(f"{page.base}/account", allow_redirects=False).status_code == 303


@pytest.mark.parametrize("page", [{"timezone_id": "Asia/Tokyo"}], indirect=True)
def test_the_zone_comes_from_the_browser_and_can_be_changed(page, local):
    eventually(lambda: Access(local.backend).user("default").timezone, 30)
    page.goto(f"{page.base}/account")
    card = page.locator("#time-zone")
    expect(card).to_contain_text("JST")
    page.get_by_label("Your time zone").fill("Africa/Nairobi")
    page.keyboard.press("Enter")
    expect(card).to_contain_text("EAT")
    page.get_by_role("button", name="Use this browser's: Asia/Tokyo").click()
    expect(card).to_contain_text("JST")


def test_sign_out_works_from_an_old_tab_and_a_link_then_leads_to_the_bookmarked_page(page, cli, site):
    old_tab = page.context.new_page()
    old_tab.goto(f"{page.base}/watches")
    page.goto(cli("sign-in").strip())
    for tab in (old_tab, page):
        tab.get_by_role("button", name="Sign out").click()
        expect(tab.get_by_role("status")).to_have_text("You are signed out.")

    url = site.page("<p>Fare 2") + "?from=a&to=b"
    page.goto(f"{page.base}/new?{urlencode({'url': url})}")
    audit(page, "sign-in")
    old_tab.goto(cli("sign-in").strip())
    expect(old_tab.get_by_label("Address to watch")).to_have_value(url)
    page.goto(cli("sign-in").strip())
    expect(page).to_have_url(f"{page.base}/")


def test_the_header_fits_a_small_phone_with_a_long_name(page, cli):
    name = "harbour.office.of.the.north.pier@harbour.example"
    cli("user", "add", name)
    page.goto(cli("sign-in", "--user", name).strip())
    page.goto(f"{page.base}/watches/gone")
    audit(page, "error")
    for width in (720, 340):
        page.set_viewport_size({"width": width, "height": 640})
        boxes = [link.bounding_box() for link in page.locator("header a").all()]
        assert all(box["height"] >= 44 <= box["width"] and box["x"] + box["width"] <= width for box in boxes)
        assert page.evaluate("document.documentElement.scrollWidth") == width
    for link in page.locator("header a").all():
        link.click(trial=True)
    page.get_by_role("link", name="Account").click()
    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


@pytest.mark.parametrize("root", ["", "/watching"])
def test_behind_an_https_proxy_the_cookie_is_secure_and_forms_and_feeds_work(browser, cli, site, root):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    cli("add", site.page("<p>Fare 2"), "--id", "ferry")
    site.page("<p>Fare 3")
    cli("check")
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))))
    # By a name, since a browser sends Secure cookies to 127.0.0.1 over plain HTTP too.
    proxy, kind = TlsProxy("feeds.test", root, port), browser.browser_type
    flags = ["--host-resolver-rules=MAP feeds.test 127.0.0.1", "--no-proxy-server", *FLAGS]
    with (
        running(proxy),
        started("serve", "--port", str(port), "--base-url", proxy.url) as printed,
        closing(kind.launch(executable_path=program, args=flags)) as named,
    ):
        page = named.new_page(ignore_https_errors=True)
        page.goto(f"{proxy.url}/account")
        page.goto(printed["Sign in to the web app"])
        expect(page).to_have_url(f"{proxy.url}/account")
        (cookie,) = page.context.cookies()
        settings = [cookie[key] for key in ("name", "secure", "httpOnly", "sameSite")]
        assert settings == ["__Host-feedscout", True, True, "Lax"]
        page.get_by_label("Name of a new token").fill("Backup")
        page.keyboard.press("Enter")
        expect(page.get_by_text("Copy it now")).to_be_visible()

        assert printed["ferry"].startswith(f"{proxy.url}/feeds/")
        feed = page.evaluate("async (url) => (await fetch(url)).text()", printed["ferry"])
        assert swaps(changes_in(feed.encode())) == [("2", "3")]

        plain = page.goto(f"http://feeds.test:{port}/sign-in")
        assert "cookie" not in plain.request.all_headers()
        page.goto(f"{proxy.url}/")
        page.get_by_role("button", name="Sign out").click()
        expect(page.get_by_role("status")).to_have_text("You are signed out.")
        assert page.context.cookies() == []
