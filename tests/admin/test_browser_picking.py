"""The editor in Chromium, on a page that another Chromium renders."""

import pytest
from playwright.sync_api import expect

from tests.support.apps import serve_app, serve_json
from tests.support.browsing import click_in_frame, preview
from tests.support.renders import TEXT

pytestmark = pytest.mark.browser

APP = f"""
customElements.define("fare-card", class extends HTMLElement {{
  connectedCallback() {{
    this.attachShadow({{mode: "open"}}).innerHTML = `<p class="amount">${{this.getAttribute("words")}}</p>`;
  }}
}});
document.head.appendChild(document.createElement("style")).sheet.insertRule("h1[data-v-7a] {{ color: rgb(0, 90, 0) }}");
fetch("/api/fares").then((reply) => reply.json()).then((fares) => document.querySelector("#root").innerHTML = `
  <h1 data-v-7a>Fares</h1>
  <fare-card words="${{fares.adult}}"></fare-card><fare-card words="${{fares.child}}"></fare-card>
  <iframe src="/pier"></iframe>{TEXT}`);
"""


def serve(site, adult, child, pier):
    serve_json(site, "/api/fares", {"adult": f"Adult €{adult}", "child": f"Child €{child}"})
    site.page(f"<p>Boats leave from pier {pier}</p><p>Tickets on board</p>", "/pier")


def test_picks_in_a_web_component_and_in_a_frame_tell_their_changes_alone(page, site):
    serve(site, 4, 2, 7)
    preview(page, serve_app(site, APP))
    expect(page.locator("#browser")).to_contain_text("because the page is empty without its scripts")
    expect(page.frame_locator("iframe").locator("h1")).to_have_css("color", "rgb(0, 90, 0)")
    picks = ["Child €2", "Boats leave from pier 7"]
    for number, text in enumerate(picks, start=1):
        click_in_frame(page, text)
        page.get_by_role("button", name="Watch only this").click()
        expect(page.locator(".scrolls p")).to_have_text(picks[:number])
    expect(page.get_by_role("radio", name="Always")).to_be_checked()
    assert site.paths.count("/page.js") == 1

    page.get_by_label("Window size").fill("big")
    page.keyboard.press("Tab")
    expect(page.locator("#errors")).to_contain_text("write the width and height")
    page.get_by_label("Window size").fill("")
    page.get_by_role("button", name="Watch", exact=True).click()
    expect(page.locator("#rendering")).to_contain_text("This watch asks for it")
    serve(site, 5, 3, 8)
    page.get_by_role("button", name="Check now").click()
    expect(page.locator("del, ins")).to_have_text(["2", "3", "7", "8"])


def test_a_watch_of_pixels_shows_its_screenshot_and_then_the_change(page, site):
    chart = '<h1>Tides</h1><svg id="chart" width="500" height="90"><rect width="{}" height="90" /></svg>' + TEXT
    preview(page, site.page(chart.format(200)))
    page.get_by_label("How the page looks").check()
    expect(page.get_by_alt_text("The page in the browser")).to_have_js_property("naturalWidth", 1280)
    click_in_frame(page, "drawing")
    page.get_by_role("button", name="Watch only this").click()
    expect(page.locator("#result")).to_contain_text("a picture of 500 by 90 pixels")
    page.locator('[name="module.visual.threshold"]').fill("0.5")
    page.get_by_role("button", name="Watch", exact=True).click()
    expect(page.get_by_text("Now watching")).to_be_visible()
    site.page(chart.format(400))
    page.get_by_role("button", name="Check now").click()
    expect(page.locator(".told img")).to_have_count(2)
    for picture in page.locator(".told img").all():
        expect(picture).not_to_have_js_property("naturalWidth", 0)
