"""The inbox, the list of watches and the channels in headless Chromium."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.browsing import DESKTOP, PHONE, audit
from tests.support.reading import changes_in, swaps

pytestmark = pytest.mark.browser


def publish(site, name, fare, weather="Sunny", more=""):
    return site.page(f"<main><p id=fare>Fare {fare}</p><p id=weather>{weather}</p>{more}</main>", f"/{name}")


def apply(cli, tmp_path, watches):
    (tmp_path / "watches.json").write_text(json.dumps(watches))
    cli("apply", tmp_path / "watches.json")


def test_the_inbox_is_read_by_keyboard_and_teaches_a_rule_that_the_feed_obeys(page, site, cli, tmp_path):
    watches = [
        {"id": name, "title": name, "url": publish(site, name, 1), "tags": ["town"]} for name in ("tram", "ferry")
    ]
    apply(cli, tmp_path, [*watches, {"id": "gone", "url": f"{site.url}/gone"}])
    cli("check", status=1)
    for fare in range(2, 10):
        long = "".join(f"<p>Stop {number} is now served on Sundays</p>" for number in range(30)) * (fare == 9)
        publish(site, "tram", fare, more=long)
        cli("check", "tram")
    publish(site, "ferry", 1, "Rain all day")
    cli("check", "ferry")
    page.reload()
    ferry, tram, tally = (page.locator(each) for each in ("[data-watch=ferry]", "[data-watch=tram]", "#tally"))
    expect(page.get_by_role("button", name="Show all of it")).to_be_visible()
    audit(page, "inbox")

    page.get_by_label("Address to watch").press_sequentially("jm?A")
    expect(page.get_by_label("Address to watch")).to_have_value("jm?A")
    page.get_by_role("heading", name="Inbox").click()
    for key, thread in (("j", ferry), ("j", tram), ("k", ferry)):
        page.keyboard.press(key)
        expect(thread).to_be_focused()
    with page.expect_response("**/read"):
        page.keyboard.press("m")
    expect(tally).to_have_text("8 unread changes in 1 watch")
    expect(page.locator("[data-tag=town]")).to_have_text("#town 8")
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Mark all read")
    audit(page, "inbox-keys")
    page.keyboard.press("Escape")
    page.keyboard.press("Shift+A")
    expect(tally).to_have_text("Nothing unread")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".unread h2")).to_have_text(["tram"])

    page.keyboard.press("j")
    with page.context.expect_page() as opened:
        page.keyboard.press("o")
    expect(opened.value).to_have_url(f"{site.url}/tram")
    expect(tally).to_have_text("Nothing unread")

    ferry.get_by_role("button", name="Not news").click()
    page.locator("main form button").first.click()
    expect(ferry).to_contain_text("A rule now ignores this")
    for fare, weather in ((1, "Fog until noon"), (2, "Fog until noon")):
        publish(site, "ferry", fare, weather)
        cli("check", "ferry")
    assert [entry.title for entry in changes_in(cli("feed", "ferry").encode())] == [
        "Fare 1 → 2",
        "Sunny → Rain all day",
    ]
    page.reload()
    expect(page.locator(".unread h3")).to_have_text(["Fare 1 → 2"])

    page.route("**/read", lambda route: route.abort())
    ferry.get_by_role("button", name="Mark read").click()
    expect(page.get_by_role("alert")).to_contain_text("not saved")
    expect(tally).to_have_text("1 unread change in 1 watch")


def test_on_a_phone_watches_are_sorted_tagged_checked_and_deleted(page, site, cli, tmp_path):
    audit(page, "welcome")
    resting = [{"url": f"{site.url}/{n}", "title": f"Old {n}", "paused": True, "tags": [f"t{n}"]} for n in range(52)]
    apply(cli, tmp_path, [*resting, {"id": "ferry", "title": "Færge", "url": publish(site, "ferry", 1)}])
    cli("check", "ferry")
    page.set_viewport_size(PHONE)
    page.goto(f"{page.base}/?order=changed")
    page.get_by_role("link", name="Name").click()
    expect(page.locator(".orders [aria-current]")).to_have_text("Name")
    page.get_by_label("Tick Færge").press("Enter")
    expect(page.locator("#ticked")).to_have_text("1 ticked")
    page.get_by_label("Tag", exact=True).fill('#sea, "north, south"')
    page.keyboard.press("Enter")
    expect(page.locator("#report")).to_have_text("Added #sea and #north, south to 1 watch.")

    page.get_by_text("All 54 tags").click()
    page.get_by_label("Find a tag").fill("nor")
    page.keyboard.press("Enter")
    expect(page.locator("tbody tr")).to_have_count(1)
    publish(site, "ferry", 2)
    page.get_by_label("Tick all").check()
    page.get_by_role("button", name="Check now").click()
    expect(page.locator("#report")).to_contain_text("Checked 1 watch: 1 changed.")
    assert swaps(changes_in(page.request.get(page.get_by_label("Feed address").input_value()).body())) == [("1", "2")]
    page.get_by_text("All 54 tags").click()
    page.get_by_label("Tick all").check()
    audit(page, "list")
    page.get_by_role("link", name="replace the address").click()
    expect(page.locator("h1")).to_have_text("Replace the address of the feed for #north, south?")
    audit(page, "rotate-mixed-feed")

    page.goto(f"{page.base}/watches?q=old")
    page.get_by_label("Tick all 52 that match").check()
    expect(page.locator("#ticked")).to_have_text("52 ticked")
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("heading", name="Delete these 52 watches?")).to_be_visible()
    audit(page, "delete")
    page.get_by_role("button", name="Delete").dblclick()
    expect(page.locator("#report")).to_have_text(re.compile("Deleted 52 watches|52 watches had been deleted"))
    page.go_back()
    expect(page.get_by_role("heading", name="Nothing is left to delete")).to_be_visible()


@pytest.mark.parametrize("page", [{"java_script_enabled": False}], indirect=True)
def test_without_scripts_enter_on_a_checkbox_sends_nothing_and_an_unticked_row_is_spared(page, site, cli):
    cli("add", publish(site, "ferry", 1), "--id", "ferry")
    cli("add", publish(site, "tram", 1), "--id", "tram", "--title", "Tram")
    page.goto(f"{page.base}/watches")
    page.get_by_role("link", name="Tick all").click()
    page.get_by_label("Tick Tram").uncheck()
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#report")).to_have_text("Paused 1 watch.")


def test_back_returns_to_a_channels_refused_form(page, hook):
    page.get_by_role("link", name="Channels").click()
    audit(page, "channels-empty")
    for label, text in (("Name", "team"), ("Address", hook.url), ("Digest", "often")):
        page.get_by_label(label).first.fill(text)
    page.get_by_role("button", name="Add the channel").click()
    expect(page.get_by_role("alert")).to_contain_text("Digest:")
    audit(page, "channel-refused")
    page.locator("[name=url]").fill(hook.url)
    page.locator("[name=digest]").fill("")
    page.get_by_role("button", name="Add the channel").dblclick()
    expect(page.get_by_label("Signing secret")).to_be_visible()
    audit(page, "channels")
    page.go_back()
    expect(page.locator("[name=name]")).to_have_value("team")


def test_leaving_a_card_and_returning_keeps_the_view_the_card_and_the_focus(page, site, cli, tmp_path):
    lines = [{"id": f"line-{n}", "url": publish(site, n, 1), "tags": ["news"]} for n in range(9)]
    price = {"id": "tent", "title": "Tent", "module": {"value": {"selector": "#fare"}}, "tags": ["shop"]}
    gone = {"url": f"{site.url}/timetables/winter-season/northern_islands/departures.html?day=monday"}
    apply(cli, tmp_path, [*lines, gone, price | {"url": publish(site, "tent", "€100")}])
    cli("check", status=1)
    for name in range(9):
        publish(site, name, 2)
    cli("check", "--tag", "news")
    publish(site, "tent", "€93")
    cli("check", "tent")
    page.set_viewport_size(DESKTOP)
    page.reload()
    expect(page.locator(".thread").nth(4)).to_be_in_viewport(ratio=0.5)
    audit(page, "inbox-dense")
    page.get_by_role("button", name="Hear less").click()
    page.get_by_label("Smallest change").fill("5%")
    audit(page, "thresholds")
    page.keyboard.press("Enter")
    expect(page.locator("#watch-tent")).to_be_focused()

    page.goto(f"{page.base}/?tagged=news")
    card, following = (page.locator(f"#{page.locator('.thread').nth(n).get_attribute('id')}") for n in (7, 8))
    for way_out in (page.get_by_role("link", name="Cancel"), page.get_by_role("button", name="Save this rule")):
        card.get_by_role("button", name="Not news").click()
        way_out.click()
        expect(card).to_be_focused()
        expect(card).to_be_in_viewport()
        expect(page.locator(".sift > [aria-current]")).to_contain_text("#news")
    page.keyboard.type("jw")
    page.wait_for_url("**/watches/*")
    page.go_back()
    expect(following).to_be_focused()
    page.keyboard.press("k")
    expect(card).to_be_focused()

    page.goto(f"{page.base}/watches")
    expect(page.get_by_text("The page has moved")).to_be_hidden()
    audit(page, "list-trouble")
    page.get_by_text("What to do").click()
    expect(page.get_by_text("The page has moved")).to_be_visible()


def test_the_settings_pages_share_their_edges(page):
    edges = set()
    for path in ("channels", "secrets", "transfer", "account"):
        page.goto(f"{page.base}/{path}")
        heading, card = (page.locator(each).first.bounding_box() for each in ("h1", "main .card"))
        edges.add((heading["x"], card["x"], card["width"]))
    assert len(edges) == 1
