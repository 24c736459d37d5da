"""`screenshot: true`, on made-up screenshots: what is pictured, and how the pictures are stored and shown."""

import json
import re
from dataclasses import replace

import pytest
from PIL import Image

from feedscout import replay
from feedscout.model.channel import Channel, ChannelSecret
from feedscout.notify.entry_text import entry_lines
from feedscout.notify.mail import notification_mail
from feedscout.page.content_types import read
from feedscout.pipeline import commit
from feedscout.screenshots.crops import ADDED, MAX_CROPS, REMOVED
from tests.support.messages import NOW, message, section
from tests.support.receivers import text_of
from tests.support.screenshots import URL, Screen, Sheet, opened, outlined, reviews

FARE = "The crossing takes {} minutes in calm weather"


def notice(minutes=20, clock="10:15:07", before=3, height=800):
    return Sheet(height).text(f"Time now: {clock}").prose(before).text(FARE.format(minutes)).prose(4, seed=1)


def shows(crop, colour, words):
    """Whether the crop has one box, and in it exactly these words as a sheet draws them."""
    picture, wanted = opened(crop.data), Sheet().text(words).image
    left, top, right, bottom = outlined(picture, colour)
    ink = wanted.point(lambda value: 255 - value).getbbox()
    return picture.crop((left + 6, top + 6, right - 6, bottom - 6)).tobytes() == wanted.crop(ink).tobytes()


def captions(news):
    return re.findall(r"<p>(\w+):<br><img", news.html)


def test_the_changed_line_is_boxed_and_a_clock_that_also_moved_is_not():
    (reviewed,) = reviews([notice(before=1), notice(35, "11:20:44", before=1)])

    assert captions(reviewed.verdict.news[0]) == ["Before", "After"]
    assert shows(reviewed.crops[0], REMOVED, FARE.format(20))
    assert shows(reviewed.crops[1], ADDED, FARE.format(35))


@pytest.mark.parametrize(
    "filters",
    [[{"css": "p"}], [{"keep_lines": "crossing"}], [{"extract": r"\d+ minutes"}], [{"xpath": "//p[3]/text()"}]],
)
def test_what_the_filters_leave_out_is_not_boxed(filters):
    pages = (notice(20, before=1), notice(35, before=1))
    for sheet, word in zip(pages, ("open", "shut"), strict=True):
        sheet.text(f"The kiosk is {word}", "div")
    (reviewed,) = reviews(pages, filters=filters)

    before, after = reviewed.crops
    assert shows(before, REMOVED, FARE.format(20))
    assert shows(after, ADDED, FARE.format(35))


def test_of_two_equal_lines_the_one_that_changed_is_boxed():
    def page(second):
        return (
            Sheet().text("North lock").text("Closed for repairs").prose(9).text("South lock").text(second).prose(2, 1)
        )

    (reviewed,) = reviews([page("Open to all boats"), page("Closed for repairs")])

    assert outlined(opened(reviewed.crops[1].data), ADDED)[1] == 64  # the first has less than the full context above it


def test_changes_far_apart_get_a_few_small_pictures():
    def page(minutes):
        sheet = Sheet(4000)
        for part in range(6):
            sheet.prose(14, part).text(FARE.format(minutes + part))
        return sheet

    (reviewed,) = reviews([page(20), page(40)])

    assert captions(reviewed.verdict.news[0]) == ["Before", "After"] * 4
    assert "Not pictured: 2 more places." in reviewed.verdict.news[0].html
    assert max(opened(crop.data).height for crop in reviewed.crops) < 200


def test_a_line_that_came_or_went_is_boxed_on_its_own_side_only():
    without, having = Sheet().prose(3).prose(3, 1), Sheet().prose(3).text("Dogs travel free").prose(3, 1)
    came, went = reviews([without, having, without])

    assert outlined(opened(came.crops[0].data), REMOVED) is None
    assert shows(came.crops[1], ADDED, "Dogs travel free")
    assert shows(went.crops[0], REMOVED, "Dogs travel free")
    assert outlined(opened(went.crops[1].data), ADDED) is None


def test_a_line_in_a_frame_is_found_by_its_pixels():
    def page(minutes):
        sheet = notice(minutes, before=8)
        lines = re.sub(r' data-feedscout-box="[^"]*"', "", "".join(sheet.html))
        sheet.html = [f'<div data-feedscout-box="250 10 800 600">{lines}</div>']
        return sheet

    (reviewed,) = reviews([page(20), page(35)])

    _, top, _, bottom = outlined(opened(reviewed.crops[1].data), ADDED)
    assert bottom - top < 30


def boats(*numbers, price=300, height=800):
    sheet = Sheet(height).text("Boats for sale", "h1")
    for number in numbers:
        sheet.card(number, f"Wooden dinghy number {number}", price if number == 3 else 100 * number)
    return sheet


@pytest.mark.parametrize("module", ["auto", {"items": {"item": ".card", "prices": True}}])
def test_a_new_item_has_its_card_alone_and_a_new_price_has_both(module):
    (reviewed,) = reviews([boats(4, 3, 2, 1), boats(5, 4, 3, 2, 1, price=250)], module=module)

    assert [captions(news) for news in reviewed.verdict.news] == [["Now"], ["Before", "After"]]
    left, top, right, bottom = outlined(opened(reviewed.crops[0].data), ADDED)
    assert (right - left, top, bottom - top) == (772, 54, 82)


def test_a_check_stores_only_so_many_pictures():
    (reviewed,) = reviews([boats(*range(4, 0, -1)), boats(*range(40, 0, -1), height=4000)])

    assert (len(reviewed.verdict.news), len(reviewed.crops)) == (36, MAX_CROPS)


def test_a_value_is_boxed_where_its_selector_finds_it():
    def page(price):
        return Sheet().text(f"Postage from €{price}").gap(300).text(f"€{price}", 'p class="price"')

    (reviewed,) = reviews([page(49), page(39)], module={"value": ".price"})

    assert shows(reviewed.crops[0], REMOVED, "€49")
    assert shows(reviewed.crops[1], ADDED, "€39")


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        (notice(before=30).page(), notice(35, before=30).page(), []),
        (replace(notice().page(), screenshot=None), notice(35).page(), ["Now"]),
        (replace(notice().page(), screenshot=b"broken"), notice(35).page(), ["Now"]),
        (notice().page(), replace(notice(35).page(), screenshot=b"broken"), ["Before"]),
    ],
    ids=["below the end", "no old screenshot", "old one damaged", "new one damaged"],
)
def test_a_missing_picture_does_not_cost_the_entry(old, new, wanted):
    (news,) = reviews([old, new])[0].verdict.news

    assert ("20 → 35" in news.title, captions(news)) == (True, wanted)


def test_hidden_text_is_told_without_a_picture():
    pages = [notice(), notice()]
    for sheet, day in zip(pages, ("Monday", "Friday"), strict=True):
        sheet.html.append(f"<div hidden><p>The office is closed every {day} for the stocktaking</p></div>")
    (reviewed,) = reviews(pages, module={"diff": {"strict": True}})

    assert (len(reviewed.verdict.news), reviewed.crops) == (1, ())


def test_a_photograph_is_stored_as_a_jpeg():
    pages = [boats(4, 3, 2, 1), boats(5, 4, 3, 2, 1)]
    pages[1].image = Image.merge("RGB", [Image.effect_noise((1280, 800), 60) for _ in range(3)])
    (crop,) = reviews(pages)[0].crops

    assert (crop.media_type, crop.key[-4:], crop.data[:2]) == ("image/jpeg", ".jpg", b"\xff\xd8")


def test_no_reader_of_the_page_sees_a_box():
    page = read(notice().page())

    assert "feedscout" not in page.document.html
    assert page.boxes[page.css("p")[0].mem_id] == (260, 20, 1020, 44)


def test_replay_and_chat_give_the_text_alone():
    pages = [notice().page(), notice(35).page()]
    (plain,) = replay({"url": URL, "render": {"screenshot": True}}, pages)[1]
    (pictured,) = reviews(pages)[0].verdict.news

    assert ("<img" in plain.html, "<img" in pictured.html) == (False, True)
    assert entry_lines(pictured, pictured.title) == entry_lines(plain, plain.title)


def watching(world, **document):
    screen = Screen.of(world)
    world.save(render={"screenshot": True}, **document)

    def check(sheet):
        screen.sheet = sheet
        return world.check_now()

    check(notice())
    return check


def test_every_feed_shows_the_stored_pictures_and_they_go_with_the_watch(world):
    watching(world)(notice(35))

    html = json.loads(world.feed(form="json"))["items"][0]["content_html"]
    addresses = re.findall(r'<img src="(http[^"]+)"', html)
    assert [outlined(opened(world.download(url)), ADDED) is None for url in addresses] == [True, False]
    assert all(url in str(world.feed(form=form)) for url in addresses for form in ("rss", "atom"))
    world.account().remove(["w"])
    world.settle(lambda: True)
    assert world.objects("files/") == []


def test_a_mail_shows_the_pictures_in_its_html_alone():
    (news,) = reviews([notice(), notice(35)])[0].verdict.news
    channel = Channel(owner="ann", name="mail", uid="1", service="mail", label="", created=NOW)
    sent = message(section(news))
    mail = notification_mail(channel, ChannelSecret(url="mailto:ann@example.org"), sent, "watch@example.org")

    assert text_of(mail, "html").count(f'<img src="{sent.feed_base}/files/folder/') == 2
    assert not re.search("Before|screenshot", text_of(mail, "plain"))


def test_pixels_that_moved_alone_are_not_stored(local):
    check = watching(local)
    stored, moved = local.objects("snapshots/"), Sheet().gap(50).text("Time now: 10:15:07").prose(3)

    assert check(moved.text(FARE.format(20)).prose(4, seed=1)).news == []
    assert local.objects("snapshots/") == stored


@pytest.mark.parametrize("checks_pictures", [False, True])
def test_pictures_last_as_long_as_their_entries(local, monkeypatch, checks_pictures):
    monkeypatch.setattr(commit, "KEPT_ENTRIES", 2)
    monkeypatch.setattr("feedscout.model.retention.MAX_ENTRIES", 2)
    local.site.serve("/logo.png", Sheet(40, 40).page().screenshot, content_type="image/png")
    check = watching(local, check_embedded_resources=checks_pictures)

    def crops():
        return {key for key in local.objects("files/") if "-screenshot-" in key}

    for minutes in (30, 40, 50, 60):
        sheet = notice(minutes)
        sheet.html.append('<img src="/logo.png" alt="Logo">')
        check(sheet)
    assert len(crops()) == 4
    assert crops() == set(re.findall(r"files/\w+/\w+-screenshot-\d+\.png", str(local.feed())))

    local.save(render="always")
    for minutes in (60, 70, 80):
        check(notice(minutes))
    assert crops() == set()


def test_a_check_that_dies_before_its_commit_stores_the_same_pictures_again(local, monkeypatch):
    check = watching(local)
    with monkeypatch.context() as patch:
        patch.setattr(commit, "_stage_news", lambda *_: (_ for _ in ()).throw(KeyboardInterrupt))
        with pytest.raises(KeyboardInterrupt):
            check(notice(35))
    stored = local.objects("files/")
    local.wait(minutes=30)
    check(notice(35))

    assert (len(local.changes()), len(stored)) == (1, 2)
    assert local.objects("files/") == stored
