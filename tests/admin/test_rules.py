"""Teaching a watch through the API and the pages, and how they show minor changes."""

import json
from html import escape
from urllib.parse import urlencode

import pytest

from feedscout.admin.routing import MAX_JSON_BYTES
from feedscout.model.watch import WatchRef
from feedscout.pipeline.store import document_key
from tests.admin.test_api import Described
from tests.admin.test_pages import HOSTILE
from tests.support.ferry_page import FerryPage
from tests.support.visitors import Person

WATCH = "/api/watches/w"
IGNORE, TELL = "Not news: ignore this part", "Always tell me this"
SKIPPER = {"ignore": {"like": "The skipper on duty is *"}}


@pytest.fixture
def ferry(site):
    return FerryPage(site)


def proposed(person, place):
    """The page behind the first teaching button in a place of the watch's page."""
    page = person.open("/watches/w")
    fields = page.fields(f"{place} form.teach")[:2]
    return person.open(f"{page.tree.css_first('form.teach').attributes['action']}?{urlencode(fields)}")


def save(person, page, card=1):
    return person.post("/watches/w/rules", page.fields(f"form[aria-labelledby=change-{card}]"))


def test_the_api_previews_adds_lists_and_removes_rules(world, ferry):
    api = Described(world)
    ferry.watched(world, {"skipper": "Ben", "fare": "€5", "office": "Quay Street"})
    entry = {"action": "ignore", "change": api("GET", f"{WATCH}/history")["entries"][0]["id"]}
    skipper, _ = api("POST", f"{WATCH}/rules/preview", entry)["proposals"]
    assert (skipper["rule"]["written"], skipper["effects"][0]["outcome"]) == (SKIPPER, "shortened")
    assert skipper["change"] in api("POST", f"{WATCH}/rules", entry, 422)["error"]
    assert api("POST", f"{WATCH}/rules", entry | {"change": skipper["change"]}) == skipper
    office = api("POST", f"{WATCH}/rules", {"action": "tell", "change": api("GET", WATCH)["minor"][0]["id"]})
    assert api("GET", f"{WATCH}/rules") == {"rules": [skipper["rule"], office["rule"]]}

    ferry.show(skipper="Cleo", rearrange=True)
    checked = api("POST", f"{WATCH}/check")
    assert (checked["entries"], checked["found_minor"]) == ([], True)
    ferry.show(office="High Road")
    api("POST", f"{WATCH}/check")
    assert world.changes()[0].title == "Our office is in Quay Street → High Road"
    api("DELETE", f"{WATCH}/rules/{office['rule']['id']}", status=204)
    api("DELETE", f"{WATCH}/rules/{office['rule']['id']}", status=404)
    assert api("PUT", WATCH, api("GET", WATCH))["rules"] == [SKIPPER]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"action": "ignor", "change": "a"}, 422, "did you mean 'ignore'"),
        ({"action": "tell", "change": 5}, 422, '"change"'),
        ([], 422, '"action"'),
        ({"action": "tell", "change": "a"}, 404, "no recent change"),
    ],
)
def test_the_api_names_what_is_wrong(local, ferry, body, status, cause):
    ferry.watched(local)
    assert cause in Described(local)("POST", f"{WATCH}/rules", body, status)["error"]


def test_a_rule_leaves_the_operators_private_host_allowed(local, ferry):
    ferry.watched(local, {"skipper": "Ben"})
    account = local.account()
    account.save([account.parse({"id": "w", "url": ferry.show()}, trusted=True)])
    Described(local)("POST", f"{WATCH}/rules", {"action": "ignore", "change": local.changes()[0].id})
    assert (account.watch("w").trusted, account.watch("w").rules) == (True, (SKIPPER,))


def test_a_person_chooses_a_part_of_an_entry_to_ignore(world, ferry):
    person = Person(world)
    ferry.watched(world, {"skipper": "Ben"}, {"skipper": "Cleo", "fare": "€5"})
    assert person.open("/watches/w").texts(".entry button") == [IGNORE, IGNORE]
    page = proposed(person, ".entry")
    assert page.texts("form h2") == ["The skipper on duty is Ben → Cleo", "A single ticket costs €4 → €5"]
    assert page.texts("form h3")[:2] == ["1 entry would not have been made", "1 entry would only have been shortened"]
    page = save(person, page)
    assert page.texts("#rules li span") == ["Ignore lines like “The skipper on duty is *”"]
    assert page.texts(".teach") == [IGNORE, "A rule now ignores this."]

    ferry.show(skipper="Dora", rearrange=True)
    page = person.post("/watches/w", action="check")
    assert ("only minor changes" in page.text, len(world.changes())) == (True, 2)
    assert "It replaces your rule to ignore" in proposed(person, "#minor").text
    rule = page.tree.css_first("#rules button").attributes["value"]
    assert person.post("/watches/w/rules", page.fields("#rules"), rule=rule).texts("#rules") == []


def test_a_person_has_a_minor_change_told(local, ferry):
    person = Person(local)
    ferry.watched(local, {"office": "Quay Street"}, {"office": "High Road"})
    page = person.open("/watches/w")
    assert (page.texts("#minor ins"), page.texts("#minor button")) == (["High Road", "Quay Street"], [TELL])
    page = proposed(person, "#minor")
    assert page.texts("form h3") == ["2 minor changes would have been told in an entry"]
    assert save(person, page).texts("#minor .teach") == ["A rule now tells this."]
    ferry.show(office="Pier Head", rearrange=True)
    page = person.post("/watches/w", action="check")
    assert "Pier Head" in local.changes()[0].summary
    assert page.texts(".entry summary") == ["2 minor changes since the last entry"]


def test_a_pages_words_stay_text_in_a_rule(local, site):
    person = Person(local)
    local.save()
    for day in ("Monday", "Friday"):
        site.page(f"<p>{escape(HOSTILE)} {day}")
        local.check_now()
    proposal = proposed(person, ".entry")
    for page in (proposal, save(person, proposal)):
        assert ('lines like “"><img src=x' in page.text, page.tree.css("main :is(img, script)")) == (True, [])


def test_the_editor_sets_sensitivity_and_keeps_a_rule_that_was_added_while_it_was_open(local, ferry):
    person, first = Person(local), {"tell": {"within": "#foot .tel", "like": "a, b: *"}}
    ferry.watched(local, {"skipper": "Ben"}, rules=[first])
    editor = person.open("/watches/w/edit")
    save(person, proposed(person, ".entry"))
    person.press(person.press(editor, "preview"), "save", sensitivity="high")
    assert [local.show()[key] for key in ("rules", "sensitivity")] == [[first, SKIPPER], "high"]


def test_the_editor_says_that_it_drops_invalid_rules_and_keeps_the_others(local, ferry):
    item = {"url": ferry.show(), "rules": [SKIPPER, {"hide": "all"}]}
    local.backend.table.put_all({document_key(WatchRef("default", "w")): item})
    local.settle(lambda: True)
    person = Person(local)
    editor = person.open("/watches/w/edit")
    assert "saving drops them: some rules" in editor.text
    person.press(editor, "save")
    assert local.show()["rules"] == [SKIPPER]


def test_a_comparison_shows_the_minor_changes_once(local, ferry):
    ferry.watched(local, {"fare": "€5", "office": "Quay Street"})
    page, api = Person(local).open("/watches/w/compare"), Described(local)
    assert (page.texts(".entry ins"), page.texts("#minor ins")) == (["5"], ["Quay Street"])
    new, old = (each["number"] for each in api("GET", f"{WATCH}/history")["versions"])
    assert [each["reason"] for each in api("GET", f"{WATCH}/diff?from={old}&to={new}")["minor"]] == ["the footer"]
    assert api("GET", f"{WATCH}/diff?from={old}&to={new}&strict=true")["minor"] == []


def test_a_page_that_has_mostly_gone_is_explained_as_a_possible_outage(local, ferry, site):
    ferry.watched(local)
    site.page("<html><main>Accepted</main></html>")
    person = Person(local)
    page = person.post("/watches/w", action="check")
    assert page.texts(".note.warn h2") == ["Most of the page has gone"]
    advice, seen = page.texts(".note.warn p")
    assert ("for 2 hours" in advice, "in 3 checks" in advice, seen.startswith("First seen just now.")) == (True,) * 3
    assert ["something new" in person.post("/watches/w", action="check").text for _ in range(2)] == [False, True]


def test_a_watch_with_many_minor_changes_can_be_sent_back_as_it_was_read(local, ferry):
    for day in range(6):
        ferry.watched(local, {"office": "</p><p>".join([f"{chr(0x3042 + day) * 200} {n}" for n in range(20)])})
    api = Described(local)
    watch = api("GET", WATCH)
    assert len(json.dumps(watch)) > MAX_JSON_BYTES
    assert api("PUT", WATCH, watch | {"title": "Ferry"})["title"] == "Ferry"
    assert "200,000 bytes" in api("PUT", WATCH, watch | {"body": "x" * MAX_JSON_BYTES}, 413)["error"]
