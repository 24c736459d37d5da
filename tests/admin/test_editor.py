"""Nothing that a user did in the editor, or elsewhere meanwhile, is lost; and errors are in the form's own words."""

import json
from urllib.parse import quote

import pytest

from feedscout.admin.pages.widgets import Widget, split_tags
from tests.support.members import PASSWORD
from tests.support.visitors import Person, Program

FARES = "<h1>Fares</h1><p>Adult €4</p><p class=weather>Sunny</p>"


@pytest.fixture
def person(local):
    return Person(local)


def test_an_open_form_keeps_what_was_changed_elsewhere(world, site):
    person, api = Person(world), Program(world)
    site.page(FARES)
    world.save(tags=["old"])
    form = person.open("/watches/w/edit")
    api("POST", "/api/watches/w/pause")
    api("PATCH", "/api/watches/w", {"tags": ["a, b"], "filters": [{"remove": ".weather"}], "module": "diff"})
    page = person.press(person.press(form, "preview"), "save", title="Ferry")
    watch = world.account().watch("w")
    assert (watch.title, watch.paused, watch.tags) == ("Ferry", True, ("a, b",))
    assert (watch.filters, watch.module) == (({"remove": ".weather"},), "diff")
    assert "those changes have been kept" in page.text


def test_two_edits_of_one_setting_are_a_conflict_that_the_user_decides(person, local):
    api = Program(local)
    local.save(paused=True)
    form = person.open("/watches/w/edit")
    api("PATCH", "/api/watches/w", {"title": "Theirs", "tags": ["new"]})
    page = person.press(form, "save", title="Mine")
    assert (page.status, "“Title” is now “Theirs”" in page.text, local.show()["title"]) == (409, True, "Theirs")
    assert person.press(page, "save").status == 409
    api("PATCH", "/api/watches/w", {"title": "Theirs again"})
    page = person.press(page, "overwrite")
    assert (page.status, "“Theirs again”" in page.text) == (409, True)
    person.press(page, "overwrite")
    assert (local.show()["title"], local.show()["tags"]) == ("Mine", ["new"])


def test_a_form_that_is_sent_twice_saves_once_and_reports_no_failure(person, local, site):
    new = person.open(f"/new?url={site.page(FARES)}")
    assert [person.press(new, "save", id="w").status for _ in range(2)] == [200, 200]
    edit = person.open("/watches/w/edit")
    assert [person.press(edit, "save", title="Ferry").status for _ in range(2)] == [200, 200]
    assert (local.account().ids(), local.show()["title"]) == (["w"], "Ferry")


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PUT", "", {"url": "example.org"}),
        ("PATCH", "", {"title": "B"}),
        ("POST", "/resume", None),
        ("DELETE", "", None),
    ],
)
def test_if_match_refuses_a_change_to_a_watch_that_has_changed(world, site, method, path, body):
    api = Program(world)
    site.page(FARES)
    world.save()

    def send(version):
        return api.send(method, f"/api/watches/w{path}", json.dumps(body).encode(), If_Match=version)

    first = api.send("GET", "/api/watches/w").headers["ETag"]
    world.check_now()
    assert api.send("GET", "/api/watches/w").headers["ETag"] == first
    second = api.send("POST", "/api/watches/w/pause", If_Match="*").headers["ETag"]
    before = world.account().watch("w")
    assert ([send(first).status, send("nonsense").status], world.account().watch("w")) == ([412, 412], before)
    assert send(f"{first}, W/{second}").status < 300


def test_a_link_previews_its_address_unless_that_names_a_secret(person, local, site):
    url = site.page(FARES)
    assert person.open(f"/new?url={url}").texts(".scrolls p") == ["Fares", "Adult €4", "Sunny"]
    local.account().set_secret("shop", PASSWORD)
    assert person.open("/new?url=" + quote(url + "?k=${secret:shop}")).texts(".scrolls p") == []
    assert person.open("/new?url=ftp://example.org").texts("#errors p")[0].startswith("Address: ")
    assert site.paths == ["/page"]


@pytest.mark.parametrize(
    ("fields", "control", "message"),
    [
        ({"triggers": "daily\noften"}, "triggers", "Triggers, line 2: 'often'"),
        ({"timezone": "Mars"}, "timezone", "Time zone: unknown time zone 'Mars'"),
        ({"title": "x" * 300}, "title", "Title: write at most 200 characters"),
        ({"tags": ",".join("abcdefghijklm")}, "tags", "Tags: give at most 10"),
        (
            {"module": "items", "module.items.pages": "many"},
            "module.items.pages",
            "New items of a list, Pages of the list to read: write a whole number",
        ),
        (
            {"filter": ["pick", "extract", "css"], "filter.2.selector": "a_b[["},
            "filter.2.selector",
            "Keep a part (CSS): 'a_b[[' is not a CSS selector",
        ),
        (
            {"filter": ["pick", "sort", "remove"], "filter.2.selector": "p"},
            "filters",
            "Filters: “Ignore a part (CSS)” needs HTML, so it must come before “Sort lines”",
        ),
        ({"notify": "only"}, "notify", "Notifications: tick a channel"),
    ],
)
def test_a_wrong_setting_is_named_as_the_form_does_and_the_preview_and_picks_stay(
    person, site, fields, control, message
):
    page = person.press(person.pick(person.open(f"/new?url={site.page(FARES)}"), "ignore", "Sunny"), "save", **fields)
    (error,) = page.tree.css("#errors p")
    assert (page.status, error.attributes["data-control"], error.text()[: len(message)]) == (422, control, message)
    assert (sorted(page.texts(".scrolls p")), len(page.texts(".picked"))) == (["Adult €4", "Fares"], 1)
    assert site.paths == ["/page"]


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"body": "a=1"}, "Body: a body needs “Method: POST” or “Method: PUT”"),
        ({"login": "basic", "login.basic.password": "x"}, "Login"),
        ({"url": "http://"}, "Address: "),
    ],
)
def test_a_wrong_request_is_not_sent_and_the_page_can_still_be_picked_from(person, site, fields, message):
    page = person.press(person.open(f"/new?url={site.page(FARES)}"), "refresh", **fields)
    assert page.texts("#errors p")[0].startswith(message)
    assert len(person.pick(page, "ignore", "Sunny").texts(".picked")) == 1
    assert site.paths == ["/page"]


def test_a_wrong_line_of_the_headers_leaves_the_others(person, site):
    page = person.post("/new", url=site.url, headers=f"Accept: text/html\n{PASSWORD}", action="save")
    assert (page.status, dict(page.fields("#editor"))["headers"]) == (422, "Accept: text/html")


@pytest.mark.parametrize(
    ("typed", "tags"),
    [
        ("#shop,  home ,,", ["shop", "home"]),
        ('"tea, coffee", #milk', ["tea, coffee", "milk"]),
        ("#Pots, Pans", ["pots, pans"]),
        ("#1, c#", ["#1", "c#"]),
    ],
)
def test_tags_are_read_as_people_type_them(typed, tags):
    known = ["pots, pans", "#1"]
    assert split_tags(typed, known) == tags
    assert split_tags(Widget("tags", "commas").text(tags), known) == tags
