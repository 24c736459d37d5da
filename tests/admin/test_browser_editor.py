"""The editor in Chromium: picks, double clicks, Back, reloads, conflicts and a phone, each through to the feed."""

import pytest
from playwright.sync_api import expect

from tests.support.browsing import PHONE, audit, click_in_frame, preview
from tests.support.reading import changes_in

pytestmark = pytest.mark.browser


def shop(banner, *products):
    card = '<li data-sku="{0}"><a href="/{0}">Steel {0}</a> <span class="price">€{1}</span></li>'
    cards = "".join(card.format(*product) for product in products)
    return f'<div class="banner">{banner}</div><main><h1>Kitchen</h1><ul>{cards}</ul></main>'


SHOP = shop("Free shipping", ("kettle", "49.90"), ("toaster", "20.00"))


def pick(page, text, button):
    before = page.locator(".picked").count()
    click_in_frame(page, text)
    page.get_by_role("button", name=button).click()
    expect(page.locator(".picked")).to_have_count(before + 1)


def titles_after_a_check(page, cli):
    cli("check")
    return [entry.title for entry in changes_in(page.request.get(page.locator("#feed").input_value()).body())]


def test_picks_outlast_a_reload_back_and_a_wrong_setting_and_follow_their_product(page, site, cli):
    preview(page, site.page(SHOP))
    pick(page, "€49.90", "Watch only this")
    pick(page, "Free shipping", "Ignore this")
    page.locator("[name=title]").fill("Kettle")
    page.get_by_label("Triggers").fill("often")
    page.keyboard.press("Tab")
    expect(page.locator("#errors")).to_contain_text("Triggers, line 1")
    audit(page, "editor-picked")
    page.reload()
    expect(page.locator(".picked")).to_have_count(2)
    page.get_by_role("link", name="Channels").first.click()
    page.go_back()
    expect(page.locator(".picked")).to_have_count(2)
    expect(page.locator(".scrolls p")).to_have_text(["€49.90"])
    expect(page.frame_locator("iframe").locator("[data-mark=css]")).to_have_text("€49.90")
    expect(page.get_by_label("Triggers")).to_have_value("often")
    page.get_by_role("button", name="Hourly").click()
    page.get_by_role("button", name="Watch", exact=True).dblclick()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Kettle")
    mugs = 'Mugs now only <span class="price">€5.00</span>'
    site.page(shop(mugs, ("whisk", "7.00"), ("kettle", "49.90"), ("toaster", "21.00")))
    assert titles_after_a_check(page, cli) == []
    site.page(shop(mugs, ("pan", "30.00"), ("whisk", "7.00"), ("kettle", "39.90")))
    assert titles_after_a_check(page, cli) == ["€49.90 → €39.90"]


def test_a_double_click_takes_out_one_filter_and_a_conflict_is_shown(page, site, cli):
    url = site.page("<p>Fare 4</p><p>Wind 3</p><p>Tide 1</p>")
    cli("add", url, "--id", "w", "--drop-lines", "Wind", "--drop-lines", "Tide", "--drop-lines", "Rain")
    page.goto(f"{page.base}/watches/w/edit")
    expect(page.locator(".scrolls p")).to_have_text(["Fare 4"])
    page.get_by_label("Take out: Ignore lines").first.dblclick(delay=150)
    expect(page.locator(".scrolls p")).to_have_text(["Fare 4", "Wind 3"])
    page.locator("[name=title]").fill("Mine")
    other = page.context.new_page()
    other.goto(page.url)
    other.locator("[name=title]").fill("Theirs")
    other.locator("[name=tags]").fill("ferry")
    other.get_by_role("button", name="Save").click()
    expect(other.get_by_text("Saved.")).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#errors")).to_contain_text("“Title” is now “Theirs”")
    audit(page, "editor-conflict")
    page.get_by_role("button", name="Save mine instead").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("Mine")
    expect(page.get_by_role("link", name="#ferry")).to_be_visible()
    site.page("<p>Fare 4</p><p>Wind 9</p><p>Tide 2</p>")
    (title,) = titles_after_a_check(page, cli)
    assert ("Wind" in title, "more" in title) == (True, False)


@pytest.mark.parametrize("page", [{"viewport": PHONE}], ids=["phone"], indirect=True)
def test_errors_and_save_stay_in_sight_on_a_phone(page, site):
    preview(page, site.page(SHOP))
    zone, save = page.get_by_label("Time zone"), page.get_by_role("button", name="Watch", exact=True)
    zone.fill("Mars")
    page.evaluate("scrollTo(0, 0)")
    expect(save).to_be_in_viewport()
    save.click()
    expect(zone).to_be_focused()
    for part in (zone, save, page.get_by_text("Time zone: unknown")):
        expect(part).to_be_in_viewport(ratio=1)
    expect(zone).to_have_attribute("aria-invalid", "true")


@pytest.mark.parametrize("page", [{"java_script_enabled": False}], ids=["no scripts"], indirect=True)
def test_back_returns_to_a_preview_without_scripts(page, site):
    page.goto(f"{page.base}/new?url={site.page(SHOP)}")
    page.locator("[name=title]").fill("Kettle")
    page.get_by_role("button", name="Preview").click()
    page.get_by_role("link", name="Channels").first.click()
    page.go_back()
    expect(page.locator("[name=title]")).to_have_value("Kettle")


def test_the_bookmarklet_watches_the_page_that_one_is_on(page, site, cli):
    page.goto(f"{page.base}/account")
    expect(page.locator("[data-bookmarklet][href^=javascript]")).to_be_visible()
    code = page.locator("[data-bookmarklet]").get_attribute("href")
    reading, path = page.context.new_page(), "/fares?line=4&note=a%20b"
    reading.goto(site.page("<p>Fare 4</p>", path))
    with page.context.expect_page() as opened:
        reading.evaluate("code => location.assign(code)", code)
    opened.value.get_by_role("button", name="Watch", exact=True).click()
    expect(opened.value.locator("#feed")).to_be_visible()
    site.page("<p>Fare 5</p>", path)
    assert len(titles_after_a_check(opened.value, cli)) == 1
