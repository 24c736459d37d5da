"""The module visual, on made-up screenshots."""

import struct
import zlib
from dataclasses import replace

import pytest
from PIL import Image, ImageDraw

from feedscout import replay
from feedscout.blocked.incomplete import IncompleteError
from feedscout.blocked.phrases import BlockedError
from feedscout.document import parse_watch
from feedscout.errors import CheckError, InputError
from feedscout.model.watch import WatchRef
from feedscout.modules.review import review
from feedscout.page.boxes import Box, around
from feedscout.screenshots.crops import ADDED, REMOVED
from feedscout.service.history import WatchHistory
from tests.support import visual_trials
from tests.support.screenshots import BARS, URL, Screen, Sheet, opened, outlined, png_of, reviews

TALLER = (120, 80, 150, 90, 30)
SECOND_BAR = Box(390, 279, 430, 299)
"""What that bar gains, on a page of `dashboard` that has not shifted."""


def dashboard(bars=BARS, top=0, middle=0, right=0, tag="canvas", height=800):
    return Sheet(height, right=right).gap(top).prose(2).gap(middle + 60).chart(bars, tag).prose(5, seed=1)


def verdict(*pages, threshold=None, **document):
    module = "visual" if threshold is None else {"visual": {"threshold": threshold}}
    return reviews(pages, module=module, **document)[-1].verdict


def marked(found, side="new"):
    return around(getattr(mark, side).box for marks in found.marks.values() for mark in marks)


def is_about(box, wanted):
    return all(abs(one - other) <= 2 for one, other in zip(box, wanted, strict=True))


def test_a_bar_that_grew_is_told_with_its_share_and_two_marked_pictures():
    (reviewed,) = reviews([dashboard(), dashboard(TALLER)], module="visual")

    (news,) = reviewed.verdict.news
    assert news.title == "0.078% of the picture changed"
    before, after = (opened(crop.data) for crop in reviewed.crops)
    assert outlined(before, REMOVED) == outlined(after, ADDED) is not None
    assert before.size == after.size == (640, 160)


@pytest.mark.parametrize("tag", ["canvas", "div"])
@pytest.mark.parametrize(
    "shift", [{"top": 1}, {"top": 57}, {"middle": 130}, {"middle": -40}, {"right": 8}, {"right": -15, "middle": 23}]
)
def test_a_shift_is_no_change_and_hides_none(shift, tag):
    first, right, down = dashboard(tag=tag), shift.get("right", 0), shift.get("top", 0) + shift.get("middle", 0)

    assert verdict(first, dashboard(tag=tag, **shift)).news == []
    both = verdict(first, dashboard(TALLER, tag=tag, **shift))
    assert is_about(marked(both), SECOND_BAR.moved(right, down))


@pytest.mark.parametrize("seed", range(3))
def test_seeded_pages_are_told_only_when_edited(seed):
    cases = (*visual_trials.SHIFTS, *visual_trials.EDITS)
    first = visual_trials.drawn(seed, "")

    assert tuple(case for case in cases if verdict(first, visual_trials.drawn(seed, case)).news) == visual_trials.EDITS


def test_one_column_may_shift_beside_another_that_stays():
    def page(gap):
        sheet = Sheet().gap(gap).prose(10)
        sheet.left, sheet.top = 20, 30
        for number in range(15):
            sheet.text(f"Berth {number}")
        return sheet

    assert verdict(page(0), page(33)).news == []


def test_what_a_shift_pushes_past_the_screenshots_end_is_no_change():
    assert verdict(Sheet().prose(30), Sheet().gap(90).prose(30)).news == []


@pytest.mark.parametrize("tag", ["canvas", "div"])
@pytest.mark.parametrize("move", [(0, 12), (12, 0)])
def test_a_marker_that_moved_over_plain_ground_has_not_merely_shifted(tag, move):
    def page(right, down):
        sheet = Sheet().prose(2)
        left, top = sheet.element(tag, 300)
        sheet.draw.ellipse((left + 90 + right, top + 90 + down, left + 104 + right, top + 104 + down), "red")
        return sheet.prose(2, seed=1)

    assert verdict(page(0, 0), page(*move)).news


def test_a_stacked_bar_whose_foot_grew_has_not_merely_shifted():
    def page(foot):
        sheet = Sheet().prose(2).gap(200).chart((60, 90, 40), "div").prose(2, seed=1)
        for place, colour in enumerate(("orange", "purple", "teal", "brown")):
            sheet.draw.rectangle((700, 498 - foot - 60 * place - 59, 740, 498 - foot - 60 * place), colour)
        sheet.draw.rectangle((700, 498 - foot, 740, 498), "navy")
        return sheet

    assert verdict(page(30), page(50)).news


def test_a_bar_that_pushes_the_page_down_has_grown_and_a_card_that_does_has_not():
    def page(height, width):
        sheet = Sheet().prose(2)
        left, top = sheet.element("div", height)
        sheet.draw.rectangle((left, top, left + width, top + height), "#ddd")
        return sheet.prose(4, seed=1)

    assert verdict(page(150, 40), page(170, 40)).news
    assert verdict(page(150, 700), page(170, 700)).news == []


def test_a_chart_that_scrolled_inside_its_canvas_has_changed():
    first, second = Sheet().map(tag="canvas"), Sheet().map(tag="canvas")
    second.image.paste(first.image.crop((270, 20, 860, 320)), (260, 20))

    assert verdict(first, second, filters=[{"css": "canvas"}]).news


def test_a_small_marker_on_the_tallest_page_is_told():
    assert verdict(*(Sheet(8000).prose(150).map(markers).prose(30) for markers in ([], [(90, 90)]))).news


def test_a_new_line_is_marked_and_what_it_pushed_down_is_not():
    found = verdict(Sheet().prose(3).prose(9, 1), Sheet().prose(3).text("The lock is closed").prose(9, 1))

    assert marked(found).within(Box(255, 138, 420, 166)) == marked(found)


def test_antialiasing_is_no_change():
    def page(quarters):
        sheet, fine = Sheet(), Image.new("RGB", (2400, 800), "white")
        draw = ImageDraw.Draw(fine)
        draw.line([(40 + quarters + 300 * n, 700 - quarters - 4 * bar) for n, bar in enumerate(BARS)], "navy", 5)
        draw.text((1400 + quarters, 200 + quarters), "Water level at the lock", "black", font_size=60)
        sheet.image.paste(fine.reduce(4), sheet.element("canvas", 200, width=600))
        return sheet

    assert page(0).image.tobytes() != page(2).image.tobytes()
    assert [verdict(page(0), page(quarters), threshold=0).news for quarters in (1, 2, 3)] == [[], [], []]


def test_steps_below_the_threshold_are_listed_and_add_up():
    pages = [dashboard((120, 60 + step)) for step in (0, 10, 20, 30, 40)]
    found = [each.verdict for each in reviews(pages, module={"visual": "0.1%"})]

    assert [[news.title for news in each.news] for each in found] == [[], [], ["0.12% of the picture changed"], []]
    assert [(each.text, each.reason) for each in found[1].ignored] == [
        ("0.078% of the picture changed", "it is below the threshold of 0.1%")
    ]


def test_a_colour_that_fades_by_unseen_steps_is_told_in_the_end():
    pages = [Sheet().chart(colour=(50 + 5 * step, 100, 200)) for step in range(5)]

    assert [len(each.verdict.news) for each in reviews(pages, module="visual")] == [0, 0, 1, 0]


def test_drift_adds_up_in_the_pipeline(world):
    screen, told = Screen.of(world), []
    world.save(module={"visual": 0.1})
    for step in (0, 10, 20, 30, 40):
        screen.sheet = dashboard((120, 60 + step))
        world.check_now()
        told.append(len(world.changes()))

    assert told == [0, 0, 0, 1, 1]
    history = WatchHistory.of(world.backend, WatchRef("default", "w"))
    later, earlier = (each.snapshot for each in history.state.versions)
    assert [news.title for news in history.difference(earlier, later).news] == ["0.12% of the picture changed"]


@pytest.mark.parametrize("step", [{"css": "#chart"}, {"xpath": "//canvas"}, {"remove": "#map, p"}])
def test_filters_narrow_the_picture_by_elements_that_have_no_text(step):
    def page(bars, seed):
        return Sheet().prose(1 + seed, seed).chart(bars).map(seed=seed)

    assert verdict(page(BARS, 0), page(BARS, 1), filters=[step]).news == []
    assert is_about(marked(verdict(page(BARS, 0), page(TALLER, 1), filters=[step])), Box(390, 219, 430, 239))


def test_a_removed_overlay_hides_nothing_of_what_it_covers_on_the_other_page():
    covered = dashboard()
    covered.top = 30
    covered.map(tag='div class="chat"')

    assert verdict(dashboard(), covered, filters=[{"remove": ".chat"}]).news == []


def test_an_edit_of_the_filters_is_no_change():
    first = review(parse_watch({"url": URL, "module": "visual"}, "default"), dashboard().page(), None)
    narrowed = parse_watch({"url": URL, "module": "visual", "filters": [{"css": "canvas"}]}, "default")

    assert review(narrowed, dashboard().page(), first.past).verdict.news == []


def test_one_more_matching_element_is_a_change():
    found = verdict(Sheet().chart(), Sheet().chart().chart(), filters=[{"css": "canvas"}])

    assert [news.title for news in found.news] == ["50% of the picture changed"]


def with_body(body):
    return replace(Sheet().chart().page(), body=f"<html><body>{body}</body></html>".encode())


def test_a_page_without_text_is_no_shell():
    first, second = (Sheet().chart(bars) for bars in (BARS, TALLER))
    for sheet in (first, second):
        sheet.html = ['<div id="root">', *sheet.html, '</div><script src="/app.js"></script>']

    assert verdict(first, second).news


@pytest.mark.parametrize(
    "body",
    [
        "<h1>502 Bad Gateway</h1><hr><center>nginx</center>",
        '<h1>Checking your browser</h1><script src="/cdn-cgi/challenge-platform/h/b/orchestrate/chl_page/v1"></script>',
        '<div id="root">Loading…</div><script src="/app.js"></script>',
    ],
)
def test_error_pages_and_bot_checks_are_still_refused(body):
    with pytest.raises(BlockedError):
        verdict(dashboard(), with_body(body))


def test_a_picture_that_went_blank_is_told_only_if_that_lasts():
    blank = Sheet()
    blank.element("canvas", 200, width=600)
    with pytest.raises(IncompleteError, match="gone blank"):
        verdict(Sheet().chart(), blank)
    told = replay({"url": URL, "module": "visual"}, [Sheet().chart().page(), *[blank.page()] * 4])

    assert told[1] == []
    assert [news.html.count("<img") for each in told for news in each] == [0]


def test_a_baseline_without_a_screenshot_starts_afresh():
    watch = parse_watch({"url": URL}, "default")
    past = review(watch, replace(dashboard().page(), screenshot=None), None).past

    assert review(replace(watch, module="visual"), dashboard(TALLER).page(), past).verdict.news == []


def claiming(width, height, *, is_second=False):
    png, header = png_of(Image.new("RGB", (1, 1))), b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    chunk = struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))
    return png[: 33 if is_second else 8] + chunk + png[33:]


@pytest.mark.parametrize(
    ("screenshot", "message"),
    [
        (None, "only an HTML page has one"),
        (b"GIF89a", "not a PNG"),
        (claiming(60_000, 60_000), "over 2,560 by 8,000 pixels"),
        (claiming(100, 9000, is_second=True), "over 2,560 by 8,000 pixels"),
        (dashboard().page().screenshot[:3000], "damaged"),
    ],
    ids=["none", "gif", "huge", "second header", "cut"],
)
def test_a_screenshot_that_cannot_be_used_fails_the_check(screenshot, message):
    with pytest.raises(CheckError, match=message):
        verdict(dashboard(), replace(dashboard().page(), screenshot=screenshot))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"css": "#map"}, "lies outside the screenshot, which is 1,280 by 800 pixels"),
        ({"css": "title"}, "is not shown"),
        ({"xpath": "//p/text()"}, "needs elements"),
    ],
)
def test_a_part_that_cannot_be_seen_fails_the_check(step, message):
    with pytest.raises(CheckError, match=message):
        verdict(Sheet().prose(25).map(), filters=[step])


@pytest.mark.parametrize(
    ("threshold", "is_told"), [(2, False), ("2%", False), (0.5, False), (0.05, True), (1e-5, True)]
)
def test_the_threshold_is_a_percentage(threshold, is_told):
    assert bool(verdict(dashboard(), dashboard(TALLER), threshold=threshold).news) is is_told


@pytest.mark.parametrize(
    ("document", "message"),
    [
        *(({"module": {"visual": each}}, "a percentage from 0 to 100") for each in (-1, 101, "nan", "a lot", True)),
        ({"module": "visual", "render": "never"}, "leave out `render: never`"),
        ({"module": "visual", "filters": [{"keep_lines": "x"}]}, "takes only css, xpath, remove and pick"),
        ({"module": "file", "render": {"screenshot": True}}, "leave out `screenshot`"),
    ],
)
def test_settings_that_cannot_work_are_refused(document, message):
    with pytest.raises(InputError, match=message):
        parse_watch({"url": URL} | document, "default")
