"""The list of watches and its actions on several, as a person without scripts uses them."""

from urllib.parse import urlencode

import pytest

from feedscout.admin.pages.watch_list import PAGE_SIZE
from feedscout.admin.pages.widgets import Widget, split_tags
from feedscout.model.watch import WatchRef
from feedscout.pipeline.store import document_key
from feedscout.service.account import FeedChoice
from feedscout.service.bulk import MAX_SELECTED
from feedscout.service.request_limits import FETCHES_A_MINUTE, count_fetches
from tests.support.visitors import Person


@pytest.fixture
def person(local):
    return Person(local)


def names(person, **query):
    return person.open(f"/watches?{urlencode(query)}").texts("tbody th > a:first-child")


def report(page):
    return page.texts("#report :is(p, li)")


def save_many(world, count, **settings):
    account = world.account()
    documents = ({"id": f"w{n}", "url": f"https://example.org/{n}"} | settings for n in range(count))
    account.save(list(map(account.parse, documents)))


@pytest.mark.parametrize(
    ("title", "search"),
    [
        ("Café Müller", "cafe muller"),
        ("Cafe Muller", "CAFÉ MÜLLER"),
        ("Café", "cafe\u0301"),
        ("Hauptstraße", "hauptstrasse"),
        ("Hauptstrasse", "straße"),
        ("Tromsø", "tromso"),
        ("Lodz", "Łódź"),
        ("Færge", "faerge"),
        ("İzmir", "izmir"),
        ("Issue #12", "#12"),
    ],
)
def test_a_search_ignores_accents_both_ways(local, person, title, search):
    local.save(title=title)
    local.save("other", title="Other")
    assert names(person, q=search) == [title]


def test_a_hash_asks_for_the_whole_tag(local, person):
    local.save("a", title="Kettle", tags=["Shop", "home, garden"])
    local.save("b", title="Shop news", tags=["shopping", "home"])
    for query in (
        {"q": "#shop"},
        {"q": "kett #SHOP"},
        {"q": "#home, garden"},
        {"q": "#garden"},
        {"tag": "#shop"},
        {"tag": "home, garden"},
    ):
        assert names(person, **query) == ["Kettle"], query
    assert person.open("/watches?tag=%23shop").texts("section h2") == ["One feed for #Shop"]


def test_tags_with_commas_and_hashes_are_added_and_removed(local, person):
    local.save("a", tags=["home, garden"])
    local.save("b")

    def tags_after(action, typed):
        person.post("/bulk", id="b", action=action, name=typed)
        return local.show("b")["tags"]

    assert tags_after("tagged", "home, garden") == ["home, garden"]
    assert tags_after("tagged", '#shop, "x, y"') == ["home, garden", "shop", "x, y"]
    assert tags_after("untagged", "#Home, Garden") == ["shop", "x, y"]
    assert tags_after("untagged", "#shop") == ["x, y"]
    assert report(person.post("/bulk", id="b", action="tagged")) == ["Nothing was changed: type the tag first."]
    assert report(person.post("/bulk", id="b", action="tagged", name="x" * 61))[0].startswith("Nothing was changed")


def test_every_one_of_200_tags_is_offered_and_a_few_are_in_sight(local, person):
    for number in range(20):
        local.save(f"w{number}", tags=[f"t{number * 10 + each:03}" for each in range(10)])
    page = person.open("/watches?tag=t199")
    assert page.texts(".all-tags a bdi") == [f"#t{number:03}" for number in range(200)]
    assert page.texts(".sift > [aria-current]") == ["#t199 1"]
    assert len(page.tree.css(".sift > a")) < 10


def test_watches_are_named_by_title_or_address_and_sorted_by_that(local, person, site):
    site.page("<p>Text")
    local.save("a")
    local.check_now("a")
    local.save(generated := "example-org-caf-0a1b2c3d", url="https://www.example.org/caf%C3%A9/")
    local.save("c", title="Éclairs")
    local.backend.table.put_all({document_key(WatchRef("default", "d")): {"title": "Invalid", "ulr": "x"}})
    local.settle(lambda: True)
    assert names(person, order="name") == ["Éclairs", "Harbour", "Invalid", "www.example.org/café"]
    assert person.open("/watches?order=name").texts(".orders [aria-current]") == ["Name"]
    question = person.post("/bulk", id=["a", generated], action="ask")
    assert question.texts("main li bdi") == ["Harbour", "www.example.org/café"]


def test_all_matches_beyond_the_page_are_acted_on(local, person):
    save_many(local, PAGE_SIZE + 3, tags=["old"])
    local.save("kept")
    ids = person.open("/watches?tag=old").tree.css_first("[data-all=matches]").attributes["value"]
    assert report(person.post("/bulk", ids=ids, tag="old", action="paused")) == ["Paused 53 watches."]
    question = person.post("/bulk", ids=ids, tag="old", action="ask")
    local.save("later", tags=["old"])
    assert report(person.post("/bulk", question.fields("main form"), action="deleted")) == ["Deleted 53 watches."]
    assert local.account().ids() == ["kept", "later"]


def test_too_many_at_once_are_refused(person):
    ids = " ".join(f"w{n}" for n in range(MAX_SELECTED + 1))
    assert "at most 1,000 watches" in person.post("/bulk", ids=ids, action="deleted").text


@pytest.mark.parametrize(
    ("action", "first", "second"),
    [
        ("deleted", "Deleted 1 watch. 1 watch had", "2 watches had been deleted already."),
        ("paused", "Paused 1 watch. 1 watch had", "1 watch was paused already. 1 watch had been deleted already."),
        ("tagged", "Added #x to 1 watch. 1 watch had", "1 watch had #x already. 1 watch had been deleted already."),
    ],
)
def test_an_action_sent_twice_and_on_a_deleted_watch_tells_the_truth(world, action, first, second):
    person = Person(world)
    world.save()
    said = [report(person.post("/bulk", id=["w", "gone"], action=action, name="x")) for _ in range(2)]
    assert said == [[f"{first} been deleted already."], [second]]


def test_the_question_of_deleting_is_a_page_that_can_be_reloaded(local, person):
    local.save()
    address = person.send("POST", "/bulk", f"csrf={person.csrf}&id=w&action=ask".encode()).headers["Location"]
    person.post("/bulk", person.open(address).fields("main form"), action="deleted")
    assert person.open(address).texts("h1") == ["Nothing is left to delete"]


def test_resuming_names_the_watch_that_cannot_and_does_the_rest(local, person):
    local.save("a", paused=True)
    local.save("locked", title="Members", paused=True, login={"bearer": {"secret": "token"}})
    local.save("z", paused=True)
    assert report(person.post("/bulk", id=["a", "locked", "z"], action="resumed")) == [
        "Resumed 2 watches. 1 watch could not be resumed.",
        "Members: stays paused, as it lacks the secret token. Enter it",
    ]
    assert [each["paused"] for each in local.account().show_all()] == [False, True, False]


def test_an_invalid_watch_keeps_no_other_from_being_tagged(local, person):
    save_many(local, 3)
    local.backend.table.put_all({document_key(WatchRef("default", "typo")): {"ulr": "x"}})
    local.settle(lambda: True)
    said, why = report(person.post("/bulk", id=["w0", "typo", "w1", "w2"], action="tagged", name="x"))
    assert (said, why[:5]) == ("Added #x to 3 watches. 1 watch could not be changed.", "typo:")


def test_checking_says_what_came_of_it(local, person, site):
    for name in ("changed", "same", "gone"):
        local.save(name, f"/{name}", title=name)
        site.page("<p>Fare 1", f"/{name}")
        local.check_now(name)
    site.page("<p>Fare 2", "/changed")
    del site.routes["/gone"]
    said, failed, changed = report(person.post("/bulk", id=["changed", "same", "gone"], action="checked"))
    assert said == "Checked 3 watches: 1 changed, 1 failed, 1 with nothing new."
    assert (failed[:5], "404" in failed, changed) == ("gone:", True, "changed: 1 new entry")


def test_checking_does_what_the_rate_allows_and_offers_the_rest(local, person, site):
    save_many(local, 8, url=site.page("<p>Text"))
    local.wait(seconds=60 - local.now.second)
    count_fetches(local.backend, "default", FETCHES_A_MINUTE - 5)
    page = person.post("/bulk", id=local.account().ids(), action="checked")
    assert report(page)[0].startswith("Checked 5 watches: 5 read for the first time. 3 watches were not checked yet")
    local.wait(minutes=1)
    assert report(person.post("/bulk", page.fields("#report"), action="checked"))[0].startswith("Checked 3 watches")
    assert {each["status"] for each in local.account().show_all()} == {"ok"}


def test_a_mixed_feeds_address_is_replaced_after_asking_and_only_once(local, person):
    def address():
        return local.account().feed_url(FeedChoice(tag="a, b"))

    local.save(tags=["a, b"])
    old, page = address(), person.open("/watches?tag=a,+b")
    question = person.open(page.tree.css_first("a[href^='/rotate']").attributes["href"])
    assert address() == old
    person.post("/rotate", question.fields("main form"))
    new = address()
    again = person.post("/rotate", question.fields("main form"))
    assert old != new == address() == again.tree.css_first("#feed").attributes["value"]


@pytest.mark.parametrize(
    ("typed", "tags"),
    [
        ("#a #b", ["a", "b"]),
        ("shop #new arrivals, c#", ["shop", "new arrivals", "c#"]),
        ("#2026 #2027", ["2026", "2027"]),
        ("issue #12", ["issue #12"]),
        ('"a #b" #c', ["a #b", "c"]),
        ("#x #küche, bad #y", ["x", "Küche, Bad", "y"]),
    ],
)
def test_a_further_hash_begins_another_tag(typed, tags):
    assert split_tags(typed, ["Küche, Bad"]) == tags
    assert split_tags(Widget("tags", "commas").text(tags)) == tags


def test_a_row_that_is_unticked_after_ticking_all_is_left_alone(local, person):
    save_many(local, PAGE_SIZE + 3)
    for tick, number in (("page", PAGE_SIZE - 1), ("matches", PAGE_SIZE + 2)):
        ticked = [pair for pair in person.open(f"/watches?tick={tick}").fields("#watches") if pair != ("id", "w0")]
        assert report(person.post("/bulk", ticked, action="tagged", name=tick)) == [
            f"Added #{tick} to {number} watches."
        ]
    person.post("/bulk", person.post("/bulk", ticked, action="ask").fields("main form"), action="deleted")
    assert (local.account().ids(), local.show("w0")["tags"]) == (["w0"], [])
