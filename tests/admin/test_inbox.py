"""The inbox, as a person without scripts uses it."""

import json
from dataclasses import replace
from urllib.parse import unquote, urlencode

import pytest

from feedscout.admin.pages.inbox import ENTRIES_OF_A_THREAD, THREADS_ON_A_PAGE
from feedscout.errors import InputError
from feedscout.model.news import News
from feedscout.model.watch import WatchRef
from feedscout.pipeline.ports import Key
from feedscout.service import inbox
from feedscout.service.access import MAX_QUOTA, Access
from feedscout.service.read_marks import MARKS_IN_A_ROW, ReadMarks
from tests.support import listings
from tests.support.spies import spied
from tests.support.visitors import Person


@pytest.fixture
def person(local):
    return Person(local)


def fares(world, name, *numbers, owner="default", **settings):
    """Has the watch see each fare. A new watch's first is no change."""
    if name not in world.account(owner).ids():
        world.save(name, f"/{name}", owner, title=name.capitalize(), **settings)
    for number in numbers:
        world.site.page(f"<p id=fare>Fare {number}</p><p>Boats leave hourly</p>", f"/{name}")
        world.fire(name, owner=owner)


def unread(page):
    return page.texts(".thread.unread h2")


def press(person, page, selector):
    """Sends the button's form, as a browser would."""
    form = button = page.tree.css_first(selector)
    while form.tag != "form":
        form = form.parent
    pairs = [(node.attributes["name"], node.attributes["value"]) for node in (*form.css("input"), button)]
    return person.post(form.attributes["action"], pairs)


def test_without_watches_home_is_the_welcome(person):
    for path in ("/", "/watches"):
        page = person.open(path)
        assert page.texts("h1") == ["Paste an address, get a feed"]
        assert page.tree.css_first("form[action='/new']:not([method]) [name=url][autofocus]")


@pytest.mark.parametrize("query", ["q=caf%C3%A9", "tag=a%2C+b", "view=trouble", "order=name", "page=2"])
def test_the_lists_earlier_addresses_lead_to_it(person, query):
    assert person.open(f"/?{query}", 303).headers["Location"] == f"/watches?{query}"


def test_changes_are_shown_unread_first_with_their_diffs_and_marked(world):
    person = Person(world)
    fares(world, "ferry", 1, 2)
    fares(world, "tram", 5, 6, 7)
    page = person.open("/")
    assert (unread(page), page.texts("#tally")) == (["Tram", "Ferry"], ["3 unread changes in 2 watches"])
    assert page.texts("del, ins") == ["6", "7", "5", "6", "1", "2"]
    for _ in range(2):
        marked = press(person, page, "[data-watch=tram] [name=read]")
        assert (marked.texts(".thread h2"), unread(marked)) == (["Ferry", "Tram"], ["Ferry"])
    assert unread(press(person, marked, "[data-watch=tram] [name=unread]")) == ["Tram", "Ferry"]


def test_mark_all_read_spares_what_came_later_even_with_an_earlier_date(local, person):
    fares(local, "late", 1, 2)
    fares(local, "ferry", 1)
    local.site.page("<p id=fare>Fare 3</p><p>Boats leave hourly</p>", "/late")
    waiting, backend = [], local.backend
    local.backend = replace(backend, jobs=type("Held", (), {"send": lambda _, *job: waiting.append(job)})())
    local.fire("late", settle=False)
    local.backend = backend
    local.wait(hours=1)
    fares(local, "ferry", 2)
    shown = person.open("/")
    assert shown.texts("#tally") == ["2 unread changes in 2 watches"]
    for job in waiting:
        backend.jobs.send(*job)
    local.settle(lambda: True)
    after = press(person, shown, "#all-read")
    assert (unread(after), after.texts(".unread h3")) == (["Late"], ["Fare 2 → 3"])


def test_mark_all_read_keeps_to_the_tag_and_is_undone_though_sent_twice(local, person):
    fares(local, "ferry", 1, 2, tags=["Sea, river"])
    fares(local, "tram", 1, 2)
    page = person.open("/?" + urlencode({"tagged": "#sea, river"}))
    assert unread(page) == ["Ferry"]
    press(person, page, "#all-read")
    marked = press(person, page, "#all-read")
    assert unread(person.open("/")) == ["Tram"]
    assert unread(press(person, marked, "[name=undo]")) == ["Ferry"]
    assert "can no longer be undone" in person.post("/read", undo="other").text


def test_a_stale_tab_takes_no_mark_back(local, person):
    fares(local, "ferry", 1, 2)
    stale = person.open("/")
    fares(local, "ferry", 3)
    fares(local, "tram", 1, 2)
    press(person, person.open("/"), "#all-read")
    assert unread(press(person, stale, "#all-read")) == []


def test_two_tabs_that_write_one_row_at_once_keep_both_marks(world):
    other = ReadMarks(world.backend, "default")
    other.begin({})
    between = [lambda: other.advance({"00000000000b": 7})]
    backend = spied(world.backend, lambda call: call == "table.swap" and between and between.pop()())
    ReadMarks(backend, "default").advance({"00000000000a": 3})
    assert other.all() == {"00000000000a": 3, "00000000000b": 7}


def test_status_entries_and_a_first_check_are_only_notices(local, person, site):
    fares(local, "ferry", 1, 2)
    site.serve("/news", listings.site(listings.cards()))
    local.save("news", "/news", paused=True)
    local.save("news", "/news")
    local.fire("news")
    del site.routes["/ferry"]
    for _ in range(3):
        local.check_now("ferry")
    assert person.open("/").texts(".thread h3") == ["Fare 1 → 2"]
    notices = person.open("/?show=notices")
    assert (notices.texts(".thread h3")[0][:15], unread(notices)) == ("Watch is broken", [])
    assert listings.TITLES[0] in notices.text
    site.serve("/news", listings.site(listings.cards([listings.TITLES[5], *listings.TITLES[:5]])))
    local.fire("news")
    assert person.open("/").texts(".unread h3") == [listings.TITLES[5], "Fare 1 → 2"]


def test_a_busy_watch_takes_one_place_and_is_named_noisiest(local, person):
    fares(local, "ferry", 1, 2)
    fares(local, "ticker", *range(13))
    page = person.open("/")
    assert (unread(page), len(page.tree.css(".entry"))) == (["Ticker", "Ferry"], ENTRIES_OF_A_THREAD + 1)
    assert len(person.open(page.tree.css_first(".thread .more").attributes["href"]).tree.css(".entry")) == 12
    assert page.texts("#noisiest .candidate") == ["Ticker12 changes"]
    paused = press(person, page, "#noisiest button")
    assert (paused.texts("h1, #report, #noisiest"), local.show("ticker")["paused"]) == (
        ["Paused 1 watch.", "Inbox"],
        True,
    )


def test_marking_a_page_read_hides_nothing_from_the_next(local, person):
    for number in range(THREADS_ON_A_PAGE + 2):
        fares(local, f"w{number}", 1, 2)
    first = person.open("/")
    for name in ("w21", "w20", "w19"):
        press(person, first, f"[data-watch={name}] [name=read]")
    assert unread(person.open(first.tree.css_first("[rel=next]").attributes["href"])) == ["W1", "W0"]


def test_the_first_visit_leaves_only_recent_changes_unread(local, monkeypatch):
    monkeypatch.setattr(inbox, "FIRST_UNREAD", 3)
    fares(local, "old", 1, 2, 3)
    local.wait(days=8)
    fares(local, "quiet", 1, 2, 3)
    fares(local, "busy", *range(7))
    person = Person(local)
    page = person.open("/")
    assert (page.texts(".thread h2"), page.texts(".unread .count")) == (["Busy", "Quiet", "Old"], ["3 new", "1 new"])
    fares(local, "old", 4, 5)
    local.wait(days=20)
    assert person.open("/").texts(".unread .count") == ["2 new", "3 new", "1 new"]


def test_an_entry_teaches_a_rule_and_leads_back(local, person):
    fares(local, "ferry", 1, 2)
    page = person.open("/")
    query = dict(page.fields(".teach"))
    assert query["back"] == "inbox"
    proposal = person.open(f"/watches/ferry/rules/new?{urlencode(query)}")
    taught = person.post("/watches/ferry/rules", proposal.fields("main form"), action="ignore", change=query["change"])
    assert (taught.texts("h1"), taught.texts(".teach")) == (["Inbox"], ["A rule now ignores this."])


def test_what_needs_attention_comes_with_cause_and_advice(local, person):
    local.save("gone", "/gone", title="Gone")
    for _ in range(3):
        local.check_now("gone")
    local.save("locked", title="Locked", paused=True, login={"bearer": {"secret": "token"}})
    local.save("resting", paused=True)
    fares(local, "picked", 1)
    state = local.backend.store.state(WatchRef("default", "picked"))
    state.update(lambda old: replace(old, unsure_picks=("the price may be another",)))
    gone, locked, picked = person.open("/").texts("#attention li")
    assert "HTTP 404 Not Found. What to do The page has moved" in gone
    assert "The page has moved" in person.open("/watches").texts(".trouble details:not([open])")[0]
    assert locked.endswith("it lacks the secret token. Enter it.")
    assert picked.endswith("Unsure The price may be another. Pick it again.")
    assert person.open("/watches?view=trouble").texts("tbody th > a:first-child") == ["Gone", "Locked", "Picked"]


def test_the_calls_do_not_grow_with_the_watches(local, person):
    def calls():
        made, backend = [], local.backend
        local.backend = spied(backend, made.append)
        person.open("/")
        local.backend = backend
        return [call for call in made if call.startswith("table")]

    fares(local, "first", 1, 2)
    person.open("/")
    few = calls()
    for number in range(25):
        fares(local, f"w{number}", 1, 2)
    assert calls() == few
    assert len(few) < 10


def test_marks_are_a_users_own_and_go_with_the_user(world):
    ann, bob = Person(world, "ann"), Person(world, "bob")
    fares(world, "ferry", 1, 2, owner="ann")
    page = ann.open("/")
    bob.post("/read", all=page.tree.css_first("#all-read").attributes["value"])
    assert (unread(ann.open("/")), bob.open("/").texts(".thread")) == (["Ferry"], [])
    press(ann, page, "#all-read")
    assert world.backend.table.query("inbox#ann")
    Access(world.backend).erase_user(world.account("ann"))
    assert world.backend.table.query("inbox#ann") == []


def test_the_marks_of_removed_watches_are_dropped(local, person):
    fares(local, "ferry", 1, 2)
    press(person, person.open("/"), "#all-read")
    stored = ReadMarks(local.backend, "default")
    own = stored.all()
    stored.advance({f"{number:012x}": 5 for number in range(30)})
    assert (unread(person.open("/")), stored.all()) == ([], own)


def test_a_full_row_of_marks_fits_dynamodb_and_takes_no_more(local):
    stored = ReadMarks(local.backend, "default")
    for mark in (999_999_998, 999_999_999):
        stored.advance({f"{number:012x}": mark for number in range(MARKS_IN_A_ROW)}, "step")
    row = local.backend.table.get(Key("inbox#default", "read#0"))
    assert len(json.dumps(row.record, separators=",:")) < 400 * 1024
    assert MARKS_IN_A_ROW * 16 > MAX_QUOTA * 1.2
    with pytest.raises(InputError, match="more watches than you have"):
        stored.advance({"0fffffffffff": 1})


@pytest.mark.parametrize("mark", ["ferry", "0123456789ab:-1", "0123456789ab:" + "9" * 50])
def test_a_mark_that_no_page_gave_is_refused(person, mark):
    assert person.post("/read", read=mark).status == 422


def test_feedback_marks_and_pausing_lead_back_to_the_view_the_page_and_the_card(local, person):
    for name in ("bus", "car@ferry", "tram"):
        fares(local, name, 1, 2, tags=["news"])
    page = person.open(view := "/?tagged=news&after=2")

    def lands(path, pairs, **fields):
        return person.send("POST", path, urlencode([*pairs, *fields.items()]).encode()).headers["Location"]

    proposal = person.open(f"/watches/car@ferry/rules/new?{urlencode(page.fields('[data-watch^=car] .teach'))}")
    assert proposal.tree.css_first("form .button").attributes["href"] == f"{view}#watch-car%40ferry"
    saved = lands("/watches/car@ferry/rules", proposal.fields("main form"))
    assert saved == f"{view}&done=taught#watch-car%40ferry"
    first, second, _ = (card.id for card in page.tree.css(".thread"))
    assert unquote(lands("/read", page.fields(f"#{first} [data-mark]"))) == f"{view}#{second}"
    paused = lands("/bulk", page.fields(f"#{first} [data-mark]")[:3], id="bus", action="paused", back="inbox")
    assert paused.startswith(f"{view}&done=")


def test_the_tags_in_sight_are_those_with_most_unread_and_then_with_most_watches(local, person):
    local.save("few", tags=list("abcdef"))
    for name in ("one", "two"):
        local.save(name, tags=["shop"])
    fares(local, "ferry", 1, 2, tags=["town"])
    assert person.open("/").texts(".sift > [data-tag] bdi") == ["#a", "#b", "#c", "#shop", "#town"]


@pytest.mark.parametrize(
    ("title", "html", "repeats"),
    [
        ("Fare 1 → 2", "<p>Fare <del>1</del> <ins>2</ins></p>", True),
        ("Added “& jam” after “Tea” (and 2 more changes)", "<p>Tea <ins>&amp; jam</ins></p>", True),
        ("Ferry, Price: 1 → 2", "<p>Ferry <del>1</del> <ins>2</ins></p>", False),
        ("Post 4", "<p>Post 4 is out</p>", False),
        ("Added: Stop", "<p><ins>Stop</ins></p>" * 200, False),
    ],
    ids=["swap", "addition", "column's name", "item", "long"],
)
def test_a_title_is_left_out_only_if_a_short_diff_says_all_of_it(local, title, html, repeats):
    news = News(title=title, link="https://example.org", published=local.backend.now(), html=html)
    assert inbox.ShownEntry("id", news, None).title_repeats_body is repeats


@pytest.mark.parametrize("module", ["auto", {"value": {"kind": "price"}}], ids=["auto", "value"])
def test_a_price_is_given_a_threshold_that_the_feed_obeys(local, person, module):
    def costs(price):
        offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR"}
        data = json.dumps({"@context": "https://schema.org", "@type": "Product", "name": "Tent", "offers": offer})
        local.site.page(f"<script type=application/ld+json>{data}</script><h1>Tent</h1><p>{price} EUR</p>")
        local.fire()

    local.save(module=module)
    for price in (100, 99):
        costs(price)
    form = person.open(f"/watches/w/thresholds?{urlencode(person.open('/').fields('.teach'))}").fields("main form")
    person.post("/watches/w/thresholds", form)
    assert local.account().watch("w").module == module
    refused = person.post("/watches/w/thresholds", form, min_change="a lot", below="500")
    assert (refused.status, dict(refused.fields("main form"))["below"]) == (422, "500")
    assert refused.texts("[role=alert]")[0].startswith("Smallest change: write an amount")
    assert person.post("/watches/w/thresholds", form, min_change="5%").texts("h1") == ["Inbox"]
    assert dict(person.open("/watches/w/thresholds").fields("main form"))["min_change"] == "5%"
    for price in (98, 90):
        costs(price)
    assert person.open("/").texts(".thread h3") == ["Tent: 99 EUR → 90 EUR", "Tent: 100 EUR → 99 EUR"]
    fares(local, "ferry", 1)
    assert person.post("/watches/ferry/thresholds", below="5").status == 404


def test_an_address_wraps_between_its_parts_and_stays_text(local, person):
    local.save(title="<b> example.org/a_b?c=1.5&d")
    link = person.open("/watches").tree.css_first("tbody th a")
    assert [part.text() for part in link.iter(include_text=True) if part.text()] == [
        *("<b> example.org/", "a_", "b", "?c=", "1.5", "&d")
    ]
