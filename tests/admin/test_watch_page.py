"""What a watch's pages and feeds say of it agrees: its value and condition, its versions, its name and its times."""

import json
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from selectolax.lexbor import LexborHTMLParser

from feedscout.feeds.formats import web_page_of
from feedscout.model.watch import WatchRef
from feedscout.service.summaries import summaries_of
from tests.admin.test_api import Described
from tests.admin.test_history import HISTORY, NAMES, checked, product, rss
from tests.support.publisher import Publisher
from tests.support.visitors import Person

ATOM = '<feed xmlns="http://www.w3.org/2005/Atom"><title type="html">Jobs &amp;amp; &lt;b>more&lt;/b></title></feed>'
JSON_FEED = json.dumps({"version": "https://jsonfeed.org/version/1.1", "title": "Jobs", "items": []})


def titles(world, *name):
    return [entry.title for entry in world.changes(*name)]


@pytest.mark.parametrize("module", ["auto", "value"])
@pytest.mark.parametrize(
    ("condition", "prices"), [({"if_below": 50}, (100, 90, 40)), ({"if_above": 50}, (30, 45, 140))]
)
def test_a_bound_tests_a_price_that_is_only_in_the_data(local, module, condition, prices):
    checked(local, *map(product, prices), filters=[condition], module=module)
    (title,) = titles(local)
    assert title.endswith(f"{prices[-1]} EUR")
    assert Person(local).open("/watches/w").texts(".figure") == [f"{prices[-1]} EUR"]


def test_a_bound_tests_the_price_of_a_page_that_shows_no_text(local):
    pages = (
        product(price).partition("<h1>")[0] + "<div id=root></div><script src=/a.js></script>" for price in (90, 40)
    )
    checked(local, *pages, filters=[{"if_below": 50}], render="never")
    assert titles(local) == ["Steel kettle: 90 EUR → 40 EUR"]


@pytest.mark.parametrize("module", ["auto", "value", {"value": "b"}])
@pytest.mark.parametrize("others", [[], [{"remove": "nav"}]])
def test_a_bound_passes_over_the_other_numbers_of_a_products_page(local, module, others):
    def page(price):
        return f"{product(price)}<p><b>€{price}</b><p>Holds 2 litres<nav>Top 10</nav>".replace("kettle", "kettle 0")

    checked(local, page(100), page(93), filters=[*others, {"if_below": 85}], module=module)
    assert titles(local) == []
    assert re.search("93.* is not below 85", Person(local).open("/watches/w").texts("#unmet")[0])
    checked(local, page(80), filters=[*others, {"if_below": 85}], module=module)
    assert len(titles(local)) == 1


@pytest.mark.parametrize(
    "settings",
    [{"filters": [{"if_below": 5}], "module": "diff"}, {"filters": [{"css": "#left"}, {"if_below": 5}]}],
    ids=["diff", "narrowed"],
)
def test_a_bound_tests_the_text_where_no_price_is_followed(local, settings):
    checked(local, *(f"{product(100)}<p id=left>{count} left" for count in (9, 3)), **settings)
    assert len(titles(local)) == 1


def test_the_first_entry_and_note_promise_nothing_while_the_condition_is_unmet(local):
    local.save(filters=[{"if_below": 50}])
    local.site.page(product(100))
    page = Person(local).post("/watches/w", action="check")
    assert ("from here on" in page.text, "once it is met" in page.texts(".entry")[0]) == (False, True)


def test_the_page_as_it_is_now_can_be_compared_behind_a_condition(local):
    pages = (f"<p class=price>€{price}" for price in (60, 55, 45, 58, 60, 70))
    checked(local, *pages, filters=[{"css": ".price"}, {"if_below": 50}], module="value")
    page, api = Person(local).open("/watches/w/compare"), Described(local)
    assert (page.texts("#differences h3"), page.texts("[name=to] [selected]")[0][:3]) == (["€45 → €70"], "Now")
    now, *_, first = versions = api("GET", HISTORY)["versions"]
    assert [each["is_current"] for each in versions] == [True, False, False, False]
    difference = f"/api/watches/w/diff?from={first['number']}&to={now['number']}"
    assert api("GET", difference)["entry"]["title"] == "€60 → €70"
    local.site.page("<p class=price>€75")
    local.check_now()
    assert api("GET", difference)["entry"]["title"] == "€60 → €70", "a form that was open during a check still works"


def test_compare_opens_on_the_last_change_though_noise_has_come_since(local):
    pages = (f"<p>Fare {fare}<p>Page generated at 10:0{n}:00" for n, fare in enumerate((2, 3, 3)))
    checked(local, *pages)
    page = Person(local).open("/watches/w/compare")
    assert (page.texts("#differences h3"), len(page.texts("[name=to] option"))) == (["Fare 2 → 3"], 3)


def names(local, watch_id):
    """In the list, on its page, in its feed, and on its newest entry in the feed of all watches."""
    (summary,) = summaries_of(local.backend, "default")
    own, mixed = (json.loads(local.feed(each, "json")) for each in (watch_id, None))
    heading = Person(local).open(f"/watches/{watch_id}").tree.css_first("h1").text(deep=False).strip()
    return {summary.name, heading, own["title"], mixed["items"][0]["_feedscout"]["watch"]}


@pytest.mark.parametrize(
    ("watch_id", "body", "media_type", "name"),
    [
        ("blog", rss(*NAMES), "text/xml", "Jobs"),
        ("blog", ATOM, "application/atom+xml", "Jobs & more"),
        ("blog", JSON_FEED, "application/json", "Jobs"),
        ("blog", rss(*NAMES).replace("<title>Jobs</title>", ""), "text/xml", "blog"),
        ("fares-20270101", "<p>Fare 2", "text/html", "fares-20270101"),
        ("127-0-0-1-page-20270101", "<p>Fare 2", "text/html", None),
        ("old-example-fares-0a1b2c3d-2", "<p>Fare 2", "text/html", None),
    ],
    ids=["rss", "atom", "json", "untitled", "dated-id", "generated-id", "imported-id"],
)
def test_a_watch_has_one_name(local, site, watch_id, body, media_type, name):
    site.serve("/page", body, content_type=media_type)
    local.save(watch_id)
    local.check_now(watch_id)
    assert names(local, watch_id) == {name or f"{site.url}/page".removeprefix("http://")}


def test_a_title_that_is_found_later_renames_the_feed_without_an_entry(local):
    checked(local, "<p>Fare 2", "<title>Fares</title><p>Fare 2<!-- -->", filters=[{"css": "p"}])
    feed = json.loads(local.feed(form="json"))
    assert (feed["title"], len(feed["items"])) == ("Fares", 1)


def test_a_file_watch_is_named_by_its_current_edition(local, site):
    shop = Publisher(site)
    local.save(url=shop.url("rates-1.pdf"), module="file")
    for name in ("rates-1.pdf", "rates-2.pdf"):
        shop.offer(name)
        local.check_now()
    assert (names(local, "w"), titles(local, None)[0].count("rates-")) == ({"rates-2.pdf"}, 1)


def test_the_users_title_leads_a_products_entry_in_a_mixed_feed(local):
    checked(local, product(100), product(93), title="Kettle")
    assert titles(local, None) == ["Kettle: 100 EUR → 93 EUR"]


def in_berlin(local):
    person = Person(local)
    person.post("/account/time-zone", timezone="Europe/Berlin")
    return person.open("/watches/w")


def test_next_checks_are_in_the_users_zone_and_the_trigger_names_its_own(local):
    checked(local, "<p>Fare 2", triggers=["daily at 08:00"], timezone="Asia/Tokyo")
    due = datetime.fromisoformat(local.show()["next_check"]).astimezone(ZoneInfo("Europe/Berlin"))
    (card, *_) = in_berlin(local).texts("aside .card")
    assert re.search(rf"At 08:00 every day \(Asia/Tokyo\).*Next: [^·]*{due:%H:%M} ·.*\(Europe/Berlin\)", card), card


def test_the_next_try_of_a_failing_watch_is_its_next_check(local, site):
    local.save(triggers=["every 7d"])
    site.page("Down", status=503)
    local.check_now()
    page = Person(local).open("/watches/w")
    promised = datetime.fromisoformat(page.tree.css_first(".note time").attrs["datetime"])
    assert promised == local.backend.store.state(WatchRef("default", "w")).get().retry_at
    assert f"Next: {promised:%a} {promised.day} {promised:%b, %H:%M} ·" in page.text


def test_a_watchs_feed_page_is_in_its_zone(aws):
    checked(aws, "<p>Fare 2", timezone="Asia/Tokyo")
    page = LexborHTMLParser(aws.download(web_page_of(aws.show()["feed_url"])))
    time = page.css_first("time")
    local = datetime.fromisoformat(time.attrs["datetime"]).astimezone(ZoneInfo("Asia/Tokyo"))
    assert (time.text(), "Asia/Tokyo" in page.css_first("footer").text()) == (f"{local:%H:%M} JST", True)
