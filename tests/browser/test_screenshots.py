"""Screenshots and the module visual, from a real browser to the feed."""

import re

import pytest

from feedscout.screenshots.crops import ADDED, REMOVED
from tests.support.renders import TEXT
from tests.support.screenshots import opened, outlined

pytestmark = pytest.mark.browser


def pictures(local):
    """Those of the feed, in its order."""
    addresses = re.findall(r"http://[^\"&\s]+-screenshot-\d+\.png", str(local.feed()))
    return [opened(local.download(url)) for url in dict.fromkeys(addresses)]


def test_a_changed_cell_far_down_the_page_is_boxed_before_and_after(local, site):
    def serve(fare):
        cell = f'<td style="background:#fc0">€{fare}</td>'
        site.page(f'{TEXT}<table style="margin-top:2000px"><tr><td>Adult fare</td>{cell}</tr></table>{TEXT}')

    serve(4)
    local.save(render={"screenshot": True})
    local.check_now()
    serve(5)

    assert [news.title for news in local.check_now().news] == ["Adult fare | €4 → €5"]
    for picture, colour in zip(pictures(local), (REMOVED, ADDED), strict=True):
        box, cell = outlined(picture, colour), outlined(picture, (255, 204, 0))
        assert all(abs(one - other) <= 7 for one, other in zip(box, cell, strict=True))


def test_a_canvas_without_text_is_quiet_when_it_shifts_and_told_when_a_bar_grows(local, site):
    def serve(margin, bar, advert):
        site.page(
            f'<div id="root" style="margin:{margin}px"><div id="advert" style="height:60px;background:{advert}"></div>'
            '<canvas width="500" height="200"></canvas></div><script>const pen = document.querySelector("canvas")'
            f'.getContext("2d"); [90, {bar}, 140].forEach((v, n) => pen.fillRect(60 * n, 200 - v, 40, v))</script>'
        )

    serve(20, 50, "red")
    local.save(module="visual", filters=[{"remove": "#advert"}])
    assert local.check_now().news[0].title == "Now watching"
    serve(31, 50, "blue")
    assert local.check_now().news == []
    serve(44, 70, "orange")

    assert [news.title for news in local.check_now().news] == ["0.078% of the picture changed"]
    left, top, right, bottom = outlined(pictures(local)[1], ADDED)
    assert (right - left, bottom - top) == (40 + 12, 20 + 12)
