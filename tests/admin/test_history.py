"""What a watch keeps and says of what it has dropped; comparing two versions; the value and its plot."""

import json
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import pairwise
from random import Random
from zoneinfo import ZoneInfo

import pytest

from feedscout.admin.pages.plot import plot_of
from feedscout.model.state import KEPT_ENTRIES, KEPT_VERSIONS
from feedscout.values.value import Point, Reading
from tests.admin.test_api import Described
from tests.support.publisher import Publisher
from tests.support.visitors import Person

HISTORY = "/api/watches/w/history"
NAMES = ("Deckhand for the night ferry", "Purser at the harbour office", "Cook on the island line", "Pilot for the tug")
NOW = datetime(2027, 3, 27, 22, 10, tzinfo=UTC)


def product(price):
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR"}
    data = json.dumps({"@type": "Product", "name": "Steel kettle", "offers": offer})
    return f'<script type="application/ld+json">{data}</script><h1>Steel kettle</h1><p>It boils a litre in no time.'


def rss(*names, text="Apply by post"):
    rows = (
        f"<item><title>{name}</title><link>/{len(name)}</link><description>{text}</description></item>"
        for name in names
    )
    return f"<?xml version='1.0'?><rss version='2.0'><channel><title>Jobs</title>{''.join(rows)}</channel></rss>"


def records(*names):
    return json.dumps({"jobs": [{"id": NAMES.index(name), "title": name, "url": f"/{len(name)}"} for name in names]})


def cards(*names):
    return "<h1>Jobs</h1>" + "".join(
        f"<article><h2><a href=/{NAMES.index(name)}>{name}</a></h2></article>" for name in names
    )


def shell(*names):
    data = (
        f'<script id="__NEXT_DATA__" type="application/json">{{"props": {{"pageProps": {records(*names)}}}}}</script>'
    )
    return f'<html><body><div id="__next"></div>{data}<script src="/app.js"></script></body></html>'


def checked(local, *bodies, content_type="text/html; charset=utf-8", **settings):
    local.save(**settings)
    for body in bodies:
        local.site.serve("/page", body, content_type=content_type)
        local.wait(hours=1)
        assert local.check_now().error is None


@pytest.mark.parametrize("query", ["", "?strict=on"])
@pytest.mark.parametrize(
    ("old", "new", "settings", "shown"),
    [
        (product("49.90"), product("39.90"), {}, "49.90 EUR → 39.90 EUR"),
        (product("49.90"), product("39.90"), {"module": {"value": {"below": 45}}}, "49.90 EUR → 39.90 EUR"),
        (rss(*NAMES[:2]), rss(*NAMES[:3]), {"content_type": "application/rss+xml"}, NAMES[2]),
        (rss(*NAMES[:2]), rss(*NAMES[:3]), {"content_type": "text/xml", "filters": [{"drop_lines": "Deck"}]}, NAMES[2]),
        (rss(NAMES[0]), rss(NAMES[0], text="Filled"), {"content_type": "text/xml", "module": "diff"}, "Filled"),
        (records(*NAMES[:3]), records(*NAMES), {"content_type": "application/json"}, NAMES[3]),
        ('{"level": 4}', '{"level": 5}', {"content_type": "application/json"}, "level"),
        (cards(*NAMES[:3]), cards(*NAMES[1:]), {"module": {"items": "article"}}, "No longer listed: 1 item"),
        (shell(*NAMES[:3]), shell(*NAMES), {}, NAMES[3]),
        (
            "<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'><url><loc>https://a.example/fares</loc></url></urlset>",
            "<urlset xmlns='http://www.sitemaps.org/schemas/sitemap/0.9'><url><loc>https://a.example/fares</loc></url>"
            "<url><loc>https://a.example/tides</loc></url></urlset>",
            {"content_type": "application/xml"},
            "ides",
        ),
    ],
    ids=["product", "value", "feed", "filtered-feed", "diffed-feed", "records", "json", "listing", "shell", "sitemap"],
)
def test_compare_shows_what_made_the_entry_in_words(local, old, new, settings, shown, query):
    checked(local, old, new, **settings)
    (text,) = Person(local).open(f"/watches/w/compare{query}").texts("#differences")
    assert (shown in text, "<" in text) == (True, False), text


def test_the_api_compares_by_the_module_too(local):
    checked(local, rss(NAMES[0]), rss(*NAMES[:3]), content_type="text/xml")
    api = Described(local)
    new, old = (each["number"] for each in api("GET", HISTORY)["versions"])
    found = api("GET", f"/api/watches/w/diff?from={old}&to={new}")
    assert [[each["title"] for each in found[key]] for key in ("entries", "told")] == [list(NAMES[1:3])] * 2


@pytest.mark.parametrize(
    "settings", [{"module": {"value": {"selector": "p", "below": 5}}}, {"filters": [{"if_below": 5}]}]
)
def test_the_page_that_was_held_back_is_a_version(local, settings):
    checked(local, "<p>Fare €4", "<p>Fare €6", "<p>Fare €4", **settings)
    page = Person(local).open("/watches/w/compare")
    assert [text[-1] for text in page.texts("#differences :is(del, ins)")] == ["6", "4"]


def test_a_change_that_was_undone_is_shown_as_it_was_told(local):
    checked(local, "<p>Fare 2", "<p>Fare 3", "<p>Fare 2")
    new, _, old = (each["number"] for each in Described(local)("GET", HISTORY)["versions"])
    page = Person(local).open(f"/watches/w/compare?from={old}&to={new}")
    assert (page.texts("#told ins"), "Nothing differs" in page.text) == (["2", "3"], False)


def test_the_first_version_stays_and_each_cut_is_told(local, monkeypatch):
    def cuts():
        kept = api("GET", HISTORY)["kept"]
        return [name for name, each in kept.items() if each and each["is_cut"]], person.open("/watches/w").texts(
            ".limit"
        )

    def count(numbers):
        checked(local, *(f"<p>€{number}" for number in numbers), module={"value": "p"})

    monkeypatch.setattr("feedscout.values.value.MAX_POINTS", 30)
    api, person = Described(local), Person(local)
    count(range(1, KEPT_VERSIONS + 1))
    first = api("GET", HISTORY)["versions"][-1]
    assert cuts() == ([], [])
    count(range(KEPT_VERSIONS + 1, KEPT_ENTRIES + 1))
    assert cuts()[0] == ["versions", "values"]
    count([KEPT_ENTRIES + 1])
    names, (values, entries, versions) = cuts()
    assert names == ["entries", "versions", "values"]
    assert ("Values before" in values, "newest 100" in entries, "first version and the latest 19" in versions) == (
        True,
    ) * 3
    kept = api("GET", HISTORY)["versions"]
    assert (len(kept), kept[-1]) == (KEPT_VERSIONS, first)
    page = person.open(f"/watches/w/compare?from={first['number']}")
    assert (page.texts("#differences h3"), len(page.texts(".compare .limit"))) == (["€1 → €101"], 1)


def test_editions_are_dated_and_their_cut_is_told(local, site):
    shop, api, times = Publisher(site), Described(local), []
    local.save(url=shop.url("rates-1.pdf"), module={"file": {"keep": 2}})
    for number in (1, 2, 3):
        assert not api("GET", HISTORY)["kept"]["editions"]["is_cut"]
        shop.offer(f"rates-{number}.pdf")
        local.wait(days=1)
        times.insert(0, local.check_now().changes[0].published)
    past, page = api("GET", HISTORY), Person(local).open("/watches/w")
    assert [each["at"] for each in past["editions"]] == [time.isoformat() for time in times[:2]]
    assert page.texts(".edition time") == [f"{time:%Y-%m-%d %H:%M:%S} UTC" for time in times[:2]]
    assert (past["kept"]["editions"], "latest 2" in page.texts("#editions .limit")[0]) == (
        {"limit": 2, "is_cut": True},
        True,
    )


@pytest.mark.parametrize("condition", [{"if_below": 45}, {"if_contains": "Sale"}, {"if_lacks": "Full price"}])
@pytest.mark.parametrize("module", [{"value": "b"}, "auto"], ids=["value", "auto"])
def test_the_value_is_current_behind_a_condition(local, condition, module):
    person, prices = Person(local), ["60.95", "40.95", "55.95", "50.95", "42.95"]
    for price in prices:
        words = "Sale" if float(price) < 45 else "Full price"
        checked(local, f"{product(price)}<p><b>€{price}</b><p>{words}", filters=[condition], module=module)
        assert price in person.open("/watches/w").texts(".figure")[0]
    assert [each["number"] for each in Described(local)("GET", HISTORY)["values"]] == prices
    assert (len(person.open("/watches/w").tree.css(".plot circle")), len(local.changes())) == (5, 2)


def plotted(*values, span=timedelta(days=10), zone="UTC", currency="€"):
    """Each value is a number and how the page writes it."""
    points = [
        Point(NOW + span * n / len(values), Reading(number=Decimal(number), currency=currency, written=written))
        for n, (number, written) in enumerate(values)
    ]
    return plot_of(points, NOW + span, ZoneInfo(zone))


@pytest.mark.parametrize(
    ("values", "currency", "labels"),
    [
        ([("49.90", "€49.90"), ("39.90", "€39.90")], "€", ["€35", "€40", "€45", "€50"]),
        ([("1.20", "1,20 €"), ("1.35", "1,35 €")], "€", ["1,20 €", "1,25 €", "1,30 €", "1,35 €"]),
        ([("-3", "-3"), ("4", "4")], "", ["−4", "−2", "0", "2", "4"]),
        ([("1000", "$1k"), ("2000", "$2k")], "$", ["1,000 $", "1,200 $", "1,400 $", "1,600 $", "1,800 $", "2,000 $"]),
        ([("3", "3")], "", ["2", "3", "4"]),
        ([("0", "0")], "", ["0", "1"]),
    ],
)
def test_the_value_axis_has_round_amounts_as_the_page_writes_them(values, currency, labels):
    assert [tick.label for tick in plotted(*values, currency=currency).levels] == labels


@pytest.mark.parametrize(
    ("span", "zone", "labels"),
    [
        (timedelta(hours=3), "UTC", ["23:00", "28 Mar", "01:00"]),
        (timedelta(hours=3), "Asia/Kolkata", ["04:00", "05:00", "06:00"]),
        (timedelta(hours=4), "Europe/Berlin", ["28 Mar", "04:00"]),
        (timedelta(days=3), "Asia/Tokyo", ["29 Mar", "30 Mar", "31 Mar"]),
        (timedelta(days=330), "UTC", ["Apr", "Jul", "Oct", "2028"]),
    ],
)
def test_the_time_axis_is_on_the_users_clock(span, zone, labels):
    found = [tick.label for tick in plotted(("4", "€4"), span=span, zone=zone).dates]
    assert [label for label in found if label in labels] == labels, found


def test_any_history_fits_its_axes():
    random = Random(15)
    for _ in range(200):
        numbers = [
            str(Decimal(random.randint(-999, 9999)).scaleb(random.randint(-6, 12))) for _ in range(random.randint(1, 4))
        ]
        plot = plotted(*zip(numbers, numbers, strict=True), span=timedelta(seconds=10 ** random.uniform(0, 9)))
        assert all(0 <= x <= 100 and 0 <= y <= 100 for x, y, _ in plot.dots)
        assert 2 <= len({tick.label for tick in plot.levels}) == len(plot.levels) <= 6
        assert 1 <= len(plot.dates) <= 4
        assert all(later.place - earlier.place > 15 for earlier, later in pairwise(plot.dates))
