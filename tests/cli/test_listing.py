"""`feedscout list`, on a terminal and in a pipe, and the times that commands print."""

import json
import re
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from feedscout.cli.terminal import cells, cut
from tests.support.terminals import Terminal

LONG_ID = "shop-example-org-products-kitchen-kettles-1a2b3c4d"
TEA = "抹茶 茶碗 セット 京都 " * 5 + "end"


@pytest.fixture
def _watches(cli, apply, site):
    odd = site.serve("/escapes", "<title>Cafe\u0301 \x1b[2J\u202eone\n\ttwo</title><p>Text")
    gone = {"title": "Lost", "url": f"{site.url}/missing"}
    apply({LONG_ID: {"tags": "shop"}, "tea": {"title": TEA}, "odd": {"url": odd}, "gone": gone, "茶": {"url": odd}})
    cli("check", status=1)
    site.page("<p>Fare 3", "/tea")
    cli("check", "tea")


@pytest.fixture
def in_zone():
    with pytest.MonkeyPatch.context() as patch:
        yield lambda name: (patch.setenv("TZ", name), time.tzset())
    time.tzset()


@pytest.mark.parametrize(("text", "width"), [("tea", 3), ("抹茶", 4), ("e\u0301", 1), ("☕", 2), ("❤\ufe0f", 2)])
def test_text_is_measured_in_cells(text, width):
    assert cells(text) == width


def test_a_cut_never_splits_a_wide_character():
    assert [cut("抹茶椀", width) for width in (0, 1, 2, 3, 4, 5, 6)] == ["", "…", "…", "抹…", "抹…", "抹茶…", "抹茶椀"]


@pytest.mark.usefixtures("_watches")
def test_a_pipe_gets_one_whole_line_for_each_watch(cli):
    lines, statuses = cli("list").splitlines(), json.loads(cli("list", "--json"))
    assert [line.split()[:2] for line in lines] == [[each["id"], f"[{each['status']}]"] for each in statuses]
    assert all(each["url"] in line and each["feed_url"] in line for line, each in zip(lines, statuses, strict=True))
    assert len({cells(line.partition("[")[0]) for line in lines}) == 1
    gone, odd, kettle, tea, _ = lines
    assert gone.endswith("HTTP 404 Not Found")
    assert ("Café [2Jone two" in odd, "#shop" in kettle, TEA in tea) == (True, True, True)
    assert [line.split() for line in cli("list", "--feeds").splitlines()] == [
        [s["id"], s["feed_url"]] for s in statuses
    ]


@pytest.mark.usefixtures("_watches")
@pytest.mark.parametrize("columns", [60, 80, 160])
def test_a_terminal_gets_aligned_lines_that_fit(columns):
    with Terminal("list", columns=columns) as terminal:
        assert terminal.finish() == 0
    *rows, _, total = terminal.screen
    assert len(rows) == 6
    assert max(map(cells, rows)) <= columns
    assert len({cells(re.match(r"\S+ +\S+ +(-|just now|\d+ min ago|CHANGED) +", row)[0]) for row in rows}) == 1
    assert re.search("failing .* Lost.* HTTP 404", rows[1])
    assert re.search("ok +(just now|. min ago) +抹茶 .*…", rows[4])
    assert total.startswith("5 watches: 4 ok, 1 failing.")
    assert "\x1b" not in terminal.output


@pytest.mark.usefixtures("_watches")
def test_an_id_that_was_shortened_to_fit_can_be_pasted(cli, apply):
    with Terminal("list", "--tag", "shop", columns=60) as terminal:
        terminal.finish()
    shown = terminal.screen[1].split()[0]
    assert re.fullmatch("shop-ex.*…1a2b3c4d", shown)
    assert cli("pause", shown) == f"{LONG_ID}: paused\n"
    assert json.loads(cli("show", shown, "--json"))["paused"]
    apply({LONG_ID.replace("kettles", "mugs"): {}})
    assert "could be" in cli("remove", shown, status=2)


@pytest.mark.usefixtures("_watches")
@pytest.mark.parametrize(("zone", "name"), [("Asia/Tokyo", "JST"), ("Asia/Kathmandu", "UTC+0545")])
def test_times_are_in_the_machines_zone_and_json_stays(cli, in_zone, monkeypatch, zone, name):
    before = cli("list", "--json", "tea")
    in_zone(zone)
    assert cli("list", "--json", "tea") == before
    changed, fetched = (
        f"{datetime.fromisoformat(json.loads(before)[0][key]).astimezone(ZoneInfo(zone)):%Y-%m-%d %H:%M:%S} {name}"
        for key in ("last_change", "last_fetch")
    )
    assert changed in cli("list", "tea")
    assert f"last_change:     {changed}" in cli("show", "tea")
    monkeypatch.setenv("FEEDSCOUT_MIN_PERIOD", "3600")
    assert f"used the fetch of {fetched}" in cli("check", "tea")
