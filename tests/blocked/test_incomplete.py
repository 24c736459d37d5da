"""A reply that stops halfway or has lost its subject is told only if it lasts."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from feedscout import replay
from feedscout.model.watch import WatchRef
from tests.support.listings import SENTENCE, TITLES, URL, cards, response
from tests.support.loopback import HTML
from tests.support.reading import swaps
from tests.support.whole_pages import ARTICLE, entries, titles, whole_page

STYLE = f"<style>{'.quay{margin:0}' * 1000}</style>"
SCRIPT = f"<script>{'track(1);' * 1200}</script>"
FATAL = "<br />\n<b>Fatal error</b>:  Allowed memory size exhausted in <b>/var/www/index.php</b> on line <b>9</b><br />"
MAINTENANCE = "<p>We are carrying out some planned work on this site and expect to be with you again shortly.</p>"
WITHDRAWN = "<h1>Fares</h1><p>This service has ended.</p>"


def padded(main):
    return whole_page(main, head=STYLE).replace("</body>", f"{SCRIPT}</body>")


def article(fare=4):
    return padded(f'<h1>Fares</h1><div id="text"><p>A ticket costs €{fare}.</p>{ARTICLE * 7}</div>')


def listing(fare=4):
    older = [f"{title} in week {n}" for n in range(7) for title in TITLES]
    return padded(f"<h1>News</h1>{cards(['Tickets now cost €5'] * (fare == 5) + older)}")


def product(fare=4):
    return padded(
        f'<h1>Steel kettle</h1><p class="price">€{fare}</p><p>In stock</p><button>Add to basket</button>'
        "<p>It holds two litres and boils in three minutes.</p>"
    )


KINDS = {
    "article": (article, {}),
    "selected text": (article, {"filters": [{"css": "#text"}]}),
    "selected main": (article, {"filters": [{"css": "main"}]}),
    "kept lines": (article, {"filters": [{"keep_lines": "ticket costs"}]}),
    "sensitive": (article, {"sensitivity": "high"}),
    "listing": (listing, {}),
    "product": (product, {}),
    "selected product": (product, {"filters": [{"css": "main"}]}),
    "price": (product, {"module": {"value": ".price"}}),
}


def halved(page):
    return page[: (page.index("<main>") + page.index("</main>")) // 2]


OUTAGES = {
    "half": halved,
    "fatal": lambda page: halved(page) + FATAL,
    "upstream": lambda _: "no healthy upstream",
    "database": lambda _: "SQLSTATE[HY000] [1040] Too many connections",
    "accepted": lambda _: "Accepted",
    "german": lambda _: "Wartungsarbeiten",
    "empty main": lambda _: padded(""),
    "maintenance": lambda _: padded(MAINTENANCE),
}


@pytest.mark.parametrize("outage", OUTAGES)
@pytest.mark.parametrize("kind", KINDS)
def test_a_change_across_an_outage_is_told_as_if_there_had_been_none(kind, outage):
    page, watch = KINDS[kind]
    broken = OUTAGES[outage](page())
    ((expected,),) = entries(page(4), page(5), **watch)
    *quiet, (told,), after = entries(page(4), broken, page(4), broken, page(5), page(5), **watch)
    assert (quiet, after) == ([[], [], []], [])
    assert (told.title, told.html) == (expected.title, expected.html)


@pytest.mark.parametrize("kind", ["article", "selected text", "listing", "product"])
def test_no_outage_reaches_the_feed(local, site, kind):
    page, watch = KINDS[kind]
    site.serve("/page", page(4))
    local.save(**watch)
    local.fire()
    before = len(local.changes())
    for outage in OUTAGES.values():
        body = outage(page())
        site.serve(
            "/page", body, 202 if body == "Accepted" else 200, content_type=HTML if "<" in body else "text/plain"
        )
        assert local.check_now().error, body[-60:]
        site.serve("/page", page(4))
        local.check_now()
    site.serve("/page", page(5))
    local.check_now()
    assert (len(local.changes()) - before, "5" in local.changes()[0].title) == (1, True)
    assert (local.notices(), local.show()["error_count"]) == (["Now watching"], 0)


@pytest.mark.parametrize(
    ("good", "media_type"),
    [(json.dumps(dict.fromkeys(TITLES, SENTENCE)), "application/json"), (f"{SENTENCE}\n" * 9, "text/plain")],
    ids=["json", "text"],
)
def test_a_few_words_in_place_of_data_are_an_outage(good, media_type):
    pages = [response(good, media_type), response("no healthy upstream", "text/plain"), response(good, media_type)]
    assert replay({"url": URL}, pages) == [[], [], []]


def test_a_few_words_in_place_of_a_file_are_an_outage():
    file = replace(response("", "application/zip"), body=bytes(5000))
    assert replay({"url": URL}, [file, response("Accepted"), file]) == [[], [], []]


@pytest.mark.parametrize("filters", [[], [{"css": "body"}]])
def test_a_few_words_in_place_of_a_whole_site_are_an_outage_however_short_its_subject(filters):
    links = "".join(f'<li><a href="/{n}">{title}</a>' for n, title in enumerate(TITLES * 2))
    page = whole_page("<p>The ferry runs today.</p>", aside=f"<nav><ul>{links}</ul></nav>")
    assert titles(page, "<html><body>Accepted</body></html>", page, filters=filters) == [[], []]


def test_a_ticking_template_round_a_message_is_an_outage():
    def at(minute, main):
        return whole_page(main, footer=f"Served by node {minute}", aside=f"<aside>It is 12:{minute}</aside>")

    kettle = "<h1>Kettle</h1><p>€49</p><p>In stock</p>"
    assert titles(at(10, kettle), at(20, MAINTENANCE), at(10, kettle)) == [[], []]


def test_a_fatal_error_is_found_on_a_page_that_never_had_an_end_tag():
    page = article().removesuffix("</body></html>")
    assert titles(page, halved(page) + FATAL, page) == [[], []]


@pytest.mark.parametrize(
    ("words", "expected"), [("planned work", 1), ("harbour board|this site", 1), ("will carry", 0)]
)
def test_a_watch_that_waits_for_the_words_of_an_outage_hears_of_them_at_once(words, expected):
    assert len(titles(article(), padded(MAINTENANCE), filters=[{"keep_lines": words}])[0]) == expected


def test_two_different_outages_in_a_row_are_no_change():
    assert titles(article(4), "no healthy upstream", halved(article()), article(5), minutes=10) == [
        *([], []),
        ["A ticket costs €4 → €5"],
    ]


def test_separate_outages_do_not_add_up():
    assert not any(titles(article(), *["Accepted", "Accepted", article()] * 3))


@pytest.mark.parametrize(("minutes", "expected"), [(1, [0, 0, 1, 0]), (119, [0, 0, 1, 0]), (120, [0, 1, 0, 0])])
def test_a_withdrawn_page_is_told_on_the_third_look_or_after_two_hours(minutes, expected):
    assert list(map(len, titles(article(), *[padded(WITHDRAWN)] * 4, minutes=minutes))) == expected


@pytest.mark.parametrize(
    "later",
    [
        padded(f"<h1>Fares</h1><p>A ticket costs €4.</p>{ARTICLE * 7}".replace("<p>Pier", "<p hidden>Quay")),
        padded("<h1>Fares</h1>" + "".join(f"<p>Rule {n}: dogs on deck must be kept on a lead.</p>" for n in range(99))),
        article(5).removesuffix("</body></html>"),
        article(5).replace("</main>", "<pre>Fatal error: this is what the booking form may say</pre></main>"),
    ],
    ids=["edited", "rewritten", "end tag dropped", "about an error"],
)
def test_a_page_that_is_still_whole_is_told_at_once(later):
    assert list(map(len, titles(article(), later))) == [1]


def test_a_page_that_loses_half_its_text_is_told_at_once():
    half = ARTICLE[: ARTICLE.index("<p>Harbour festival")]
    assert list(map(len, titles(whole_page(ARTICLE), whole_page(half)))) == [1]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("<p>The ferry is cancelled today because of high winds in the channel.</p>", "<p>All is well.</p>"),
        ("<h1>Closed</h1><p>We are back on Monday.</p>", "<h1>Open</h1>"),
        (
            "<h1>Kettle</h1><p>€49</p><p>In stock</p><p>It ships in two days from our store.</p>",
            "<h1>Kettle</h1>Sold out",
        ),
    ],
)
def test_a_short_subject_may_give_way_to_a_few_words(before, after):
    assert list(map(len, titles(whole_page(before), whole_page(after)))) == [1]


def test_the_one_new_item_of_a_list_that_was_cleared_is_not_lost():
    cleared = padded(f"<h1>News</h1>{cards(['Tickets now cost €5'])}")
    assert "Tickets now cost €5" in str(titles(listing(), cleared, cleared, cleared))


def test_a_watch_does_not_begin_with_a_page_that_ends_in_a_fatal_error():
    assert titles(halved(article()) + FATAL, article(4), article(5)) == [[], ["A ticket costs €4 → €5"]]


def test_a_page_that_always_ends_in_a_fatal_error_is_watched_all_the_same():
    found = titles(*[halved(article(fare)) + FATAL for fare in (4, 4, 4, 5)], minutes=1)
    assert found == [[], [], ["A ticket costs €4 → €5"]]


def test_a_watch_that_began_with_a_few_words_tells_the_page_that_follows():
    """Nothing shows whether they were an outage, or a page that was yet to come."""
    arrival, change = titles("Accepted", article(4), article(5))
    assert (len(arrival), change) == (1, ["A ticket costs €4 → €5"])


def test_another_failure_in_between_starts_the_wait_again():
    assert not any(titles(article(), "Accepted", "", "Accepted", article(), minutes=90))


def began(world, **watch):
    world.site.serve("/page", article())
    world.save(**watch)
    world.fire()


def state_of(world):
    return world.backend.store.state(WatchRef("default", "w")).get()


def next_check(world):
    """Waits for the watch's next check, as its schedules would."""
    state = state_of(world)
    world.now = state.next_check(world.now)
    return world.fire(cause="retry" if world.now == state.retry_at else "trigger")


@pytest.mark.parametrize("trigger", ["every 1h", "every 7d"])
def test_the_second_look_comes_within_five_minutes(world, site, trigger):
    began(world, triggers=[trigger])
    site.serve("/page", "no healthy upstream")
    world.fire()
    doubted = world.now
    assert "retry" in world.schedules()
    assert "may be an outage" in world.show()["last_error"]
    site.serve("/page", article(5))
    next_check(world)
    assert world.now - doubted <= timedelta(minutes=5, seconds=1)
    assert (swaps(world.changes()), world.notices()) == ([("4", "5")], ["Now watching"])
    assert (world.show()["error_count"], state_of(world).retry_at, state_of(world).doubt) == (0, None, None)


@pytest.mark.parametrize("trigger", ["every 1m", "every 1h", "every 7d"])
def test_a_withdrawn_page_is_told_once_after_two_hours_and_never_called_broken(local, site, trigger):
    began(local, triggers=[trigger])
    site.serve("/page", padded(WITHDRAWN), etag='"gone"')
    local.fire()
    since = local.now
    while not local.changes() and local.now - since < timedelta(hours=5):
        next_check(local)
    assert timedelta(hours=2) <= local.now - since <= timedelta(hours=4)
    next_check(local)
    (entry,) = local.changes()
    assert "This service has ended" in entry.title
    assert (local.notices(), local.show()["last_error"]) == (["Now watching"], None)


def test_the_third_manual_check_tells_a_withdrawn_page(world, site):
    began(world)
    site.serve("/page", padded(WITHDRAWN))
    assert [world.check_now() and len(world.changes()) for _ in range(4)] == [0, 0, 1, 1]


def test_trying_out_filters_on_one_fetch_does_not_make_an_outage_last(local, site):
    began(local)
    site.serve("/page", "no healthy upstream")
    local.check_now()
    local.check_now()
    local.configure(min_period=600)
    for word in ("Visitors", "Weather", "Tides"):
        local.save(filters=[{"drop_lines": word}])
        local.check_now()
    assert (local.changes(), len(site.requests)) == ([], 3)


def test_a_broken_watch_is_back_only_with_a_whole_page(local, site):
    began(local)
    site.serve("/page", "Down", 503)
    for _ in range(3):
        local.check_now()
    site.serve("/page", "Accepted")
    local.check_now()
    assert local.notices() == ["Now watching", "Watch is broken"]
    site.serve("/page", article())
    local.check_now()
    assert (local.notices()[2:], local.changes()) == (["Watch is back"], [])


def test_outages_of_different_forms_in_quick_succession_have_not_lasted():
    good = whole_page()
    outages = [good[: len(good) // 2], "no healthy upstream", "SQLSTATE[HY000] [1040] Too many connections"]
    assert titles(good, *outages, good, minutes=1) == [[]] * 4


def test_a_fatal_error_is_known_though_the_page_is_closed_after_it():
    good = whole_page()
    error = "<br><b>Fatal error</b>: Uncaught PDOException in <b>/x.php</b> on line <b>3</b><br></body></html>"
    assert titles(good, good[: len(good) * 2 // 3] + error, good) == [[], []]


def test_a_list_that_shrinks_to_one_new_item_is_alive():
    def jobs(numbers):
        item = "<li><h3><a href='/jobs/{0}'>Harbour pilot of grade {0}</a></h3><p>Full time, from the spring</p></li>"
        return whole_page(f"<h1>Jobs</h1><ul>{''.join(map(item.format, numbers))}</ul>")

    assert "Harbour pilot of grade 12" in "".join(titles(jobs(range(12)), jobs([12]))[0])
