"""A watch's own pages in a browser, each through to its feed."""

import threading

import pytest
from playwright.sync_api import expect

from tests.admin.test_history import NAMES, product, rss
from tests.support.browsing import PHONE, audit
from tests.support.ferry_page import FerryPage
from tests.support.publisher import Publisher
from tests.support.reading import changes_in

pytestmark = pytest.mark.browser


def press(page, name, role="button"):
    with page.expect_navigation():
        page.get_by_role(role, name=name).first.click()


def titles(page):
    return [entry.title for entry in changes_in(page.request.get(page.locator("#feed").input_value()).body())]


def test_a_price_behind_a_condition_is_checked_plotted_and_compared(page, site, cli, tmp_path):
    (tmp_path / "w.yaml").write_text(f"- {{id: w, title: Steel kettle, url: {site.url}/page, filters: [if_below: 45]}}")
    cli("apply", tmp_path / "w.yaml")
    page.goto(f"{page.base}/watches/w")
    for price, said in (("59.90", "first check worked"), ("49.90", "not met"), ("39.90", "something new")):
        site.page(f"{product(price)}<p>Holds 2 litres")
        press(page, "Check now")
        expect(page.get_by_role("status")).to_contain_text(said)
        expect(page.locator(".figure")).to_contain_text(price)
    assert ["39.90" in title for title in titles(page)] == [True]
    audit(page, "watch-value")
    page.set_viewport_size(PHONE)
    assert page.locator("#value").bounding_box()["y"] < page.locator("#feed").bounding_box()["y"]
    card, labels = (
        page.locator("#value").bounding_box(),
        [each.bounding_box() for each in page.locator(".plot text").all()],
    )
    assert all(
        card["x"] < box["x"] < card["x"] + card["width"] - box["width"] and box["height"] >= 12 for box in labels
    )
    for leave_and_return in (page.reload, lambda: (press(page, "Compare versions", "link"), page.go_back())):
        leave_and_return()
        expect(page.locator(".figure")).to_be_visible()
        expect(page.locator(".outcome")).to_have_count(0)
    page.goto(page.get_by_role("link", name="Open as a page").get_attribute("href"))
    expect(page.get_by_text("39.90").first).to_be_visible()
    expect(page.locator("ins").first).to_have_css("text-decoration-line", "none")


def test_a_file_is_checked_pinned_again_and_given_a_new_address(page, site, cli):
    shop, july, august = Publisher(site), "rates-2031-07.pdf", "rates-2031-08.pdf"
    shop.offer(july)
    cli("add", shop.url(july), "--module", "file", "--id", "w", "--title", "Harbour rates")
    cli("pin", "w", shop.url(july))
    shop.offer(july, august)
    may_answer, answer = threading.Event(), site.routes["/downloads"]
    site.routes["/downloads"] = lambda handler: may_answer.wait(60) and answer(handler)
    page.goto(f"{page.base}/watches/w")
    press(page, "Check now")
    status = page.get_by_role("status")
    expect(status).to_contain_text("Looking for the file")
    page.evaluate("scrollTo(0, 60)")
    may_answer.set()
    expect(status).to_contain_text(f"New edition: {august}")
    page.wait_for_function("() => scrollY === 60")

    press(page, f"Pin {shop.url(july)}")
    expect(status).to_contain_text(f"now follows {shop.url(july)}")
    page.get_by_text("Pin another address").click()
    page.get_by_label("The file's address now").fill(shop.url("gone.pdf"))
    press(page, "Pin this address")
    expect(status).to_contain_text("Not pinned")
    assert [july in title for title in titles(page)] == [True, False, True]
    audit(page, "watch-file")

    old = page.locator("#download").input_value()
    press(page, "New feed address", "link")
    expect(page.get_by_text("permanent address stops working")).to_be_visible()
    audit(page, "watch-rotate")
    press(page, "Replace the addresses")
    new = page.locator("#download").input_value()
    assert (page.request.get(old).status, page.request.get(new).body()) == (404, shop.content(july))


def test_a_feeds_versions_are_compared_in_words(page, site, cli):
    cli("add", site.serve("/feed", rss(*NAMES[:2]), content_type="text/xml"), "--id", "w", "--title", "Harbour jobs")
    site.serve("/feed", rss(*NAMES[1:]), content_type="text/xml")
    page.goto(f"{page.base}/watches/w")
    press(page, "Check now")
    assert titles(page)[:2] == list(NAMES[2:])
    press(page, "Compare versions", "link")
    expect(page.locator("#differences h3")).to_have_text([*NAMES[2:], "No longer listed: 1 item"])
    audit(page, "watch-compare")


def test_a_rule_is_saved_once_though_one_goes_back_to_its_page(page, site, cli):
    ferry = FerryPage(site)
    cli("add", ferry.show(), "--id", "w")
    ferry.show(skipper="Ben", office="Quay Street")
    page.goto(f"{page.base}/watches/w")
    press(page, "Check now")
    press(page, "Not news: ignore this part")
    audit(page, "watch-rule")
    press(page, "Save this rule")
    page.go_back()
    expect(page.get_by_text("The watch has this rule already")).to_be_visible()
    press(page, "Back", "link")
    ferry.show(skipper="Cleo")
    press(page, "Check now")
    assert len(titles(page)) == 1
    site.page("Down", status=503)
    press(page, "Check now")
    expect(page.get_by_role("status")).to_contain_text("The check failed")
    audit(page, "watch-page")
