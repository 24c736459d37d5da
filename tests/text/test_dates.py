"""Dates and ages are known in every language, and to every feature alike."""

from datetime import UTC, date, datetime, timedelta

import pytest
from babel.dates import format_date, format_timedelta

from feedscout import replay
from feedscout.text.cldr import COMMON_LANGUAGES
from feedscout.text.date_reader import DateReader, ShownDate
from feedscout.text.dates import dates_in, is_only_date
from feedscout.text.durations import ages_in, lengths_in
from tests.support.listings import NOW, SENTENCE, URL, each, news, response, site

LANGUAGES = [*COMMON_LANGUAGES, "bg", "hr", "sk", "sl", "lt", "lv", "et", "ca"]


def ago(language, **length):
    return format_timedelta(-timedelta(**length), add_direction=True, threshold=1.1, locale=language)


def read(text, language):
    shown = ShownDate(text)
    return DateReader([shown], language, NOW).read(shown)


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_date_in_full_is_read_in_each_month(language):
    days = [date(2026, month, 14) for month in range(1, 13)]
    assert [read(format_date(day, "long", language), language).date() for day in days] == days


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("length", [{"minutes": 5}, {"hours": 3}, {"days": 4}, {"weeks": 3}], ids=str)
def test_an_age_is_read_whatever_language_the_page_names(language, length):
    assert read(ago(language, **length), "en") == NOW - timedelta(**length)


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_age_is_noise_to_a_diff_and_a_date_to_a_listing(language):
    def notice(hours):
        return response(site(f"<p>The pier is closed for repairs.</p><p>{ago(language, hours=hours)}</p>"))

    assert replay({"url": URL, "module": "diff"}, [notice(3), notice(4)]) == [[], []]
    items = each(f'<article><h2><a href="{{href}}">{{title}}</a></h2><p>{ago(language, hours=3)}</p></article>')
    assert {entry.published for entry in news(site(items))[0]} == {NOW - timedelta(hours=3)}


@pytest.mark.parametrize(
    ("text", "length"),
    [
        ("about an hour ago", timedelta(hours=1)),
        ("vor einer Stunde", timedelta(hours=1)),
        ("1 day, 3 hours ago", timedelta(hours=27)),
        ("just now", timedelta()),
        ("yesterday", timedelta(days=1)),
    ],
)
def test_ages_as_people_write_them(text, length):
    assert [(text[age.start : age.end], age.seconds) for age in ages_in(text)] == [(text, length.total_seconds())]


def test_months_ago_go_by_the_calendar():
    assert read("6 months ago", "en") == datetime(2026, 3, 1, 12, tzinfo=UTC)


@pytest.mark.parametrize("text", ["Ships in 3 days", "Valid for 2 weeks", "2 Stunden Fahrt"])
def test_a_length_of_time_is_no_age(text):
    assert (len(lengths_in(text)), ages_in(text)) == (1, ())


@pytest.mark.parametrize("text", ["5 out of 10", "Gen 5 drives", "Version 1.2.26", "32 May", "Call 13/45/2026"])
def test_what_only_looks_like_a_date_is_none(text):
    assert dates_in(text) == []


def test_every_date_of_a_text_is_found_once():
    text = "Open from 3 May 2026 to 2026-06-14, and on July 4."
    assert [found.text for found in dates_in(text)] == ["3 May 2026", "2026-06-14", "July 4"]


@pytest.mark.parametrize(
    ("text", "is_date"), [("Posted on Monday, 3 May 2026 at 10:15", True), ("Regatta on 3 May 2026", False)]
)
def test_a_date_may_have_its_weekday_and_hour_beside_it(text, is_date):
    assert is_only_date(text) is is_date


def told(old, new, hours=1):
    pages = [
        response(site(f"<p>{SENTENCE}</p><p>{text}</p>"), at=NOW + timedelta(hours=n * hours))
        for n, text in enumerate((old, new))
    ]
    return len(replay({"url": URL, "module": "diff"}, pages)[1])


@pytest.mark.parametrize(
    "text",
    [
        *("Commandez avant {}h", "Avant {} h", "Pre-{} M", "الإلغاء قبل {} ساعات", "Đặt vé {} ngày trước khởi hành"),
        *("취소는 {}일 전까지", "<span class=min-age>{} ani</span>", "<span class=age>{} years</span>"),
    ],
)
def test_a_deadline_or_a_persons_age_is_never_taken_for_the_age_of_a_post(text):
    assert told(text.format(3), text.format(5)) == 1


@pytest.mark.parametrize(
    "text",
    [
        *("Frissítve: {} perce", "{} napja", "{} wks ago", "{} yrs ago", "hace {} dias", "{} días atrás"),
        *("il y a {} sec", "vor {} Mon.", "{} Tage ago", "hace {} hours", "{} days temu", "Anna {} päivää sitten"),
        *('<time datetime="2026-08-01">{}w</time>', "<span class=timeago>{} ч</span>"),
    ],
)
def test_an_abbreviated_or_half_translated_age_is_noise(text):
    assert told(text.format(3), text.format(5)) == 0


@pytest.mark.parametrize(
    ("old", "new", "hours"),
    [
        ("a few moments ago", "2 minutes ago", 1),
        ("2 hours ago", "Thurs, Sep 1", 1),
        ("Ends in 2d : 05h : 10m", "Ends in 2d : 04h : 10m", 1),
        ("Heute ist 1.9.26", "Heute ist 2.9.26", 24),
    ],
)
def test_what_time_alone_changes_is_noise(old, new, hours):
    assert told(old, new, hours) == 0


def test_an_item_without_a_link_is_the_same_item_when_it_ages():
    pages = [site(each(f"<p class=row>{{title}} · {n} wks ago</p>")) for n in (3, 4)]
    assert list(map(len, news(*pages, item=".row"))) == [5, 0]


@pytest.mark.parametrize("text", ["Version 1.10.", "2.10. Safety rules", "Inscription avant 18h"])
def test_an_item_takes_no_date_from_a_version_a_section_or_a_deadline(text):
    items = each(f'<article><h2><a href="{{href}}">{{title}}</a></h2><p>{text}</p></article>')
    assert {entry.published for entry in news(site(items))[0]} == {NOW}
