"""A user's own tokens, sessions and time zone."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest

from feedscout.admin.pages.browser_names import browser_name
from feedscout.service.access import MAX_SESSIONS, Access
from feedscout.service.own_keys import MAX_TOKENS
from tests.support.visitors import Person, Program, Stranger

FIREFOX = "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0"
WEBKIT = "AppleWebKit/537.36 (KHTML, like Gecko)"
TOKEN = re.compile(r"fs_[0-9a-f]{12}_[0-9a-f]{48}")


def token_form(person, label="Backup"):
    return dict(person.open("/account").fields("#tokens form:not(li form)")) | {"label": label}


def shown_token(page):
    return "".join(TOKEN.findall(page.body.decode()))


def api_status(world, token):
    return Stranger(world).send("GET", "/api/watches", authorization=f"Bearer {token}").status


def grants(world, kind, owner="default"):
    return [grant for grant in Access(world.backend).grants(owner) if grant.kind == kind]


def test_a_users_token_opens_their_own_account_until_they_revoke_it(world):
    world.save("theirs")
    ann = Person(world, "ann")
    world.save("hers", owner="ann")
    token = shown_token(ann.post("/account/tokens", **token_form(ann, "<b>Backup")))
    listed = Stranger(world).send("GET", "/api/watches", authorization=f"Bearer {token}").json
    assert [watch["id"] for watch in listed["watches"]] == ["hers"]
    assert token[-48:] not in str(world.backend.table.query("access"))
    page = ann.open("/account")
    assert re.match(r"<b>Backup fs_\w+… Made just now · used in the last hour", page.texts("#tokens li")[0])
    for _ in range(2):
        assert "Revoked." in ann.post("/account/revoke", page.fields("#tokens li")).text
    assert api_status(world, token) == 401


def test_a_token_is_shown_once_and_no_repeated_request_makes_another(world):
    person = Person(world)
    form = token_form(person)
    address = person.send("POST", "/account/tokens", urlencode(form).encode()).headers["Location"]
    assert shown_token(Person(world).open(address)) == ""
    token = shown_token(person.open(address))
    assert (api_status(world, token), token[-48:] in address) == (200, False)
    world.wait(seconds=5)
    for again in (person.open(address), person.post("/account/tokens", **form)):
        assert (shown_token(again), "was shown once" in again.text) == ("", True)
    assert len(grants(world, "token")) == 1


def test_a_double_click_ends_on_a_page_with_the_one_token(local):
    person = Person(local)
    form = token_form(person)
    dropped, kept = (shown_token(person.post("/account/tokens", **form)) for _ in range(2))
    assert (dropped, api_status(local, kept), len(grants(local, "token"))) == (kept, 200, 1)


def test_an_old_form_cannot_bring_back_a_revoked_token(local):
    person = Person(local)
    form = token_form(person)
    token = shown_token(person.post("/account/tokens", **form))
    person.post("/account/revoke", id=grants(local, "token")[0].id)
    person.post("/account/tokens", **form)
    assert api_status(local, token) == 401


def test_tokens_have_a_stated_limit_and_need_a_name(local):
    person = Person(local)
    for label in (" ", "x" * 81):
        refused = person.post("/account/tokens", **token_form(person, label))
        assert (refused.status, refused.texts("[role=alert]")) == (
            422,
            ["Give the token a name of 1 to 80 characters."],
        )
    old_form = token_form(person)
    for _ in range(MAX_TOKENS):
        page = person.post("/account/tokens", **token_form(person))
    assert (f"{MAX_TOKENS} of {MAX_TOKENS}" in page.text, page.tree.css("[name=ticket]")) == (True, [])
    assert person.post("/account/tokens", **old_form).status == 422
    assert len(grants(local, "token")) == MAX_TOKENS


def test_nobody_sees_or_ends_another_users_keys(world):
    ann, program, bob = Person(world, "ann"), Program(world, "ann"), Person(world, "bob")
    hers = Access(world.backend).grants("ann")
    assert [grant for grant in hers if grant.id.encode() in bob.open("/account").body] == []
    for path in ("revoke", "sessions/end", "sessions/end-others"):
        for grant_id in ("", *(grant.id for grant in hers)):
            bob.post(f"/account/{path}", id=grant_id)
    assert Access(world.backend).grants("ann") == hers
    assert (ann.open("/").status, api_status(world, program.token)) == (200, 200)


def test_sessions_are_listed_with_their_browser_and_one_can_be_ended(local):
    person = Person(local)
    cookie = Stranger(local).send("GET", f"/sign-in?key={person.key}", user_agent=FIREFOX).headers["Set-Cookie"]
    other = {"cookie": cookie.partition(";")[0]}
    local.wait(days=2)
    Stranger(local).send("GET", "/", **other)
    local.wait(hours=3)
    page = person.open("/account")
    this, that = page.texts("#sessions li")
    assert "This one" in this
    assert that == "Firefox on Linux Signed in 2 days ago with a link · active 3 hours ago End"
    assert len(person.post("/account/sessions/end", page.fields("#sessions li")).texts("#sessions li")) == 1
    assert Stranger(local).send("GET", "/", **other).status == 303


def test_ending_all_others_keeps_this_session_and_the_tokens_and_lets_no_link_back_in(local):
    person, others, program = Person(local), [Person(local), Person(local)], Program(local)
    assert "signed out everywhere else" in person.post("/account/sessions/end-others").text
    for other in others:
        other.open("/", 303)
        other.open(f"/sign-in?key={other.key}", 401)
    assert api_status(local, program.token) == 200


def test_revoking_the_link_that_one_came_by_signs_one_out(local):
    person = Person(local)
    page = person.open("/account")
    assert "revoking it signs you out" in page.texts("#links li")[0]
    assert "You are signed out." in person.post("/account/revoke", page.fields("#links li")).text


def test_one_session_too_many_ends_the_one_that_was_idle_longest(local):
    active, idle, program = Person(local), Person(local), Program(local)
    local.wait(hours=2)
    active.open("/")
    for _ in range(MAX_SESSIONS - 1):
        Access(local.backend).open_session(program.token, "token")
    assert (active.send("GET", "/").status, idle.send("GET", "/").status) == (200, 303)


def test_use_of_a_key_is_written_once_an_hour(local):
    person, program = Person(local), Program(local)
    program("GET", "/api/watches")
    before = local.backend.table.query("access")
    local.wait(minutes=58)
    person.open("/account")
    program("GET", "/api/watches")
    assert local.backend.table.query("access") == before


@pytest.mark.parametrize(
    ("header", "name"),
    [
        (f"Mozilla/5.0 (Windows NT 10.0) {WEBKIT} Chrome/140.0 Safari/537.36 Edg/140.0", "Edge on Windows"),
        (f"Mozilla/5.0 (Linux; Android 10; K) {WEBKIT} Chrome/140.0 Mobile Safari/537.36", "Chrome on Android"),
        (f"Mozilla/5.0 (iPhone; CPU iPhone OS 18_0 like Mac OS X) {WEBKIT} Safari/604.1", "Safari on iPhone"),
        (f"Mozilla/5.0 (iPad; CPU OS 18_0 like Mac OS X) {WEBKIT} Mobile/15E148", "A browser on iPad"),
        ("curl/8.5.0", "curl"),
        ("", ""),
    ],
)
def test_a_browser_is_named(header, name):
    assert browser_name(header) == name


def test_the_browsers_zone_is_taken_once_and_the_users_choice_stays(world):
    person, access = Person(world), Access(world.backend)
    assert person.open("/").tree.css("[data-tell-zone]")
    for zone in ("Asia/Calcutta", "Europe/Paris"):
        assert person.post("/account/time-zone", timezone=zone, detected="yes").status == 204
    assert (access.user("default").timezone, person.open("/").tree.css("[data-tell-zone]")) == ("Asia/Calcutta", [])
    person.post("/account/time-zone", timezone=" america/new york")
    access.set_quota("default", 5)
    for wrong in ("", "Mars/Base", "../../etc/passwd", "localtime"):
        assert "Unknown time zone" in person.post("/account/time-zone", timezone=wrong).text
    assert access.user("default").timezone == "America/New_York"


@pytest.mark.parametrize(
    ("zone", "month", "shown"),
    [
        ("Europe/Budapest", 1, "09:00:00 CET"),
        ("Europe/Budapest", 7, "10:00:00 CEST"),
        ("Asia/Dubai", 1, "12:00:00 UTC+04"),
    ],
)
def test_times_are_shown_in_the_users_zone(local, zone, month, shown):
    local.now = datetime(2027, month, 1, 8, tzinfo=UTC)
    person = Person(local)
    Access(local.backend).set_zone("default", zone)
    page = person.open("/account")
    assert f"It is now 2027-{month:02}-01 {shown}." in page.text
    assert page.tree.css_first("#sessions time").attributes["title"].endswith(shown)


def test_a_time_in_a_stored_error_is_in_the_users_zone_and_one_in_a_pages_text_is_not(local, site):
    local.now = datetime(2027, 1, 1, 8, tzinfo=UTC)
    local.save()
    for text in ("The ferry is cancelled", "The ferry leaves at 2027-03-04 05:06:07 UTC from the north pier"):
        site.page(f"<p>{text}")
        local.check_now()
    state = local.backend.store.state(local.account().ref("w"))
    state.update(lambda old: replace(old, error_count=3, last_error="it rests until 2027-01-01 11:30:00 UTC"))
    person = Person(local)
    person.post("/account/time-zone", timezone="Asia/Tokyo")
    for path in ("/", "/watches", "/watches/w"):
        text = person.open(path).text
        assert ("until 2027-01-01 20:30:00 JST" in text, "11:30:00" in text) == (True, False), path
    assert "05:06:07 UTC" in text
