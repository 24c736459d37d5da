"""Steps that the browser tests share. FEEDSCOUT_SHOTS names a folder for screenshots of each audited screen."""

import os
from functools import cache
from pathlib import Path

from playwright.sync_api import expect

SHOTS = os.environ.get("FEEDSCOUT_SHOTS")
DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 360, "height": 720}
_RUN_AXE = """async () => (await axe.run({exclude: ["iframe"]})).violations.flatMap(
  (rule) => rule.nodes.map((node) => `${rule.id}: ${node.target} ${node.failureSummary}`))"""


@cache
def _axe():
    return (Path(__file__).parents[2] / ".tools/axe/node_modules/axe-core/axe.min.js").read_text()


def audit(page, name):
    """The screen as it stands fits a desktop and a phone, and axe-core finds no fault on either, light or dark."""
    page.wait_for_load_state()
    page.evaluate(_axe())
    size_before = page.viewport_size
    for device, size in (("desktop", DESKTOP), ("phone", PHONE)):
        page.set_viewport_size(size)
        for scheme in ("light", "dark"):
            page.emulate_media(color_scheme=scheme)
            if SHOTS:
                page.screenshot(path=Path(SHOTS) / f"{name}-{device}-{scheme}.png", full_page=True)
            assert page.evaluate(_RUN_AXE) == [], (name, device, scheme)
        assert page.evaluate("document.documentElement.scrollWidth") == size["width"], (name, device)
    page.set_viewport_size(size_before)
    page.emulate_media(color_scheme="null")


def preview(page, url):
    page.get_by_label("Address to watch").fill(url)
    page.keyboard.press("Enter")
    expect(page.locator("#picker")).to_be_visible()


def click_in_frame(page, text):
    part = page.frame_locator("iframe").get_by_text(text)
    expect(part).to_be_visible()
    page.locator("#stage").scroll_into_view_if_needed()
    box = part.bounding_box()
    page.mouse.click(box["x"] + 5, box["y"] + 5)
