"""Dates and ages are known in every language, and to every feature alike."""

from datetime import UTC, date, datetime, timedelta

import pytest
from babel.dates import format_date, format_timedelta

from feedscout import replay
from feedscout.text.cldr import COMMON_LANGUAGES
from feedscout.text.date_reader import DateReader, ShownDate
from feedscout.text.dates import dates_in, is_only_date
from feedscout.text.durations import ages_in, lengths_in
from tests.support.listings import NOW, URL, each, news, response, site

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
