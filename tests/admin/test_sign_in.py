"""Signing in and out, the page that follows, the header and the error pages."""

from urllib.parse import quote, urlencode

import pytest

from feedscout.service.access import LINK_LIFE, SESSION_LIFE, Access, id_in
from tests.support.visitors import Person, Program, Stranger

BOOKMARKED = "/new?" + urlencode({"url": "https://example.org/é?a=1&b=%20#c"})


def cookie_of(answer):
    return answer.headers["Set-Cookie"].partition(";")[0]


def test_revoking_a_link_ends_its_sessions_and_no_others_even_after_it_has_expired(world):
    early, late, other = Person(world), Person(world), Person(world)
    Access(world.backend).revoke(id_in(early.key))
    early.open("/", 303)
    world.now += LINK_LIFE
    Program(world)  # which clears away the expired links
    late.open("/")
    Access(world.backend).revoke(id_in(late.key))
    assert (late.send("GET", "/").status, other.send("GET", "/").status) == (303, 200)


def test_a_link_that_is_revoked_while_it_is_being_opened_gives_no_session(local, monkeypatch):
    access, store = Access(local.backend), Access.store
    link, key = access.issue("default", "link", life=LINK_LIFE)
    monkeypatch.setattr(Access, "store", lambda self, grant: access.revoke(link.id) and store(self, grant))
    assert (access.open_session(key, "link"), access.grants()) == (None, [])


@pytest.mark.parametrize("mishap", ["stale value", "no value", "expired", "revoked", "second click", "no cookie"])
def test_sign_out_always_works(local, mishap):
    person = Person(local)
    if mishap in ("stale value", "no value"):
        person.csrf = Person(local).csrf if mishap == "stale value" else ""
    elif mishap == "expired":
        local.now += SESSION_LIFE
    elif mishap == "revoked":
        Access(local.backend).revoke(id_in(person.key))
    else:
        person.post("/sign-out")
    if mishap == "no cookie":
        del person.headers["Cookie"]
    assert "You are signed out." in person.post("/sign-out").text
    person.open("/", 303)


def test_another_site_cannot_sign_anyone_out(local):
    person = Person(local)
    for headers in ({"sec_fetch_site": "cross-site"}, {"sec_fetch_site": "same-site"}, {"origin": "http://a.example"}):
        assert person.send("POST", "/sign-out", **headers).status == 403
    assert "Set-Cookie" not in Stranger(local).send("POST", "/sign-out", origin="null").headers
    person.open("/")
    assert "Max-Age=0" in person.send("POST", "/sign-out", origin="null").headers["Set-Cookie"]


@pytest.mark.parametrize("root", ["", "/app"])
def test_signing_in_by_the_form_or_by_a_link_leads_to_the_page_that_was_asked_for(local, root):
    browser, key = Stranger(local, f"https://admin.example{root}"), Person(local).key
    form = browser.send("GET", browser.send("GET", BOOKMARKED).headers["Location"].removeprefix(root))
    refused = browser.send("POST", "/sign-in", urlencode(dict(form.fields("main form")) | {"key": "wrong"}).encode())
    pasted = dict(refused.fields("main form")) | {"key": f"https://admin.example/sign-in?key={key}"}
    by_form = browser.send("POST", "/sign-in", urlencode(pasted).encode())
    by_link = browser.send("GET", f"/sign-in?key={key}", cookie=cookie_of(form))
    by_reload = browser.send("GET", f"/sign-in?next={quote(BOOKMARKED)}", cookie=cookie_of(by_form))
    assert {answer.headers["Location"] for answer in (by_form, by_link, by_reload)} == {root + BOOKMARKED}


def test_a_form_or_a_scripts_request_is_not_returned_to(local):
    for method, headers in (("POST", {}), ("GET", {"sec_fetch_dest": "empty"}), ("GET", {"sec_fetch_dest": "iframe"})):
        assert Stranger(local).send(method, "/new", **headers).headers["Location"] == "/sign-in"


def test_only_a_page_of_the_app_is_returned_to(local):
    key = Person(local).key

    def after(target):
        return Stranger(local).send("GET", f"/sign-in?{urlencode({'key': key, 'next': target})}").headers["Location"]

    outside = ["https://a.example/", "//a.example", "/%2Fa.example", "a.example", "javascript:alert(1)", "/a/../../b"]
    assert {after(target) for target in (*outside, "/%2e%2e/b", "/sign-in?key=x", "/sign-out", "/feeds/x", "?a")} == {
        "/"
    }
    assert [after(target) for target in ("/\\a.example", "/\t/a.example", "/watches/hűtő?q=a b\r\n")] == [
        "/%5Ca.example",
        "/%09/a.example",
        "/watches/h%C5%B1t%C5%91?q=a%20b%0D%0A",
    ]


def test_signing_in_again_replaces_the_browsers_session_and_a_dead_link_does_not(local):
    person = Person(local, "ann")
    assert "signed in as ann" in person.open("/sign-in?key=fs_old", 401).text
    person.open(f"/sign-in?key={person.key}", 303)
    assert [grant.kind for grant in Access(local.backend).grants()].count("session") == 1


def test_no_advice_leads_a_user_into_the_default_account(local):
    assert "Account page" in Stranger(local).send("GET", "/api/watches").json["error"]
    assert Stranger(local).send("GET", "/sign-in").texts("code") == ["feedscout sign-in --user NAME", "default"]
    person = Person(local, "ann")
    assert [path for path in ("/", "/account", "/transfer") if "token create" in person.open(path).text] == []


def test_the_header_marks_the_current_section(local):
    person = Person(local, "ann")
    local.save(owner="ann")
    for path, name, kind in [
        ("/", "Inbox", "page"),
        ("/watches", "Watches", "page"),
        ("/watches/w", "Watches", "true"),
        ("/new", "Watches", "true"),
        ("/channels", "Channels", "page"),
        ("/transfer", "Import", "page"),
        ("/account", "Account ann", "page"),
    ]:
        (current,) = person.open(path).tree.css("header [aria-current]")
        assert (current.text(), current.attributes["aria-current"]) == (name, kind)


def test_an_error_page_offers_a_way_on(local):
    local.save()
    person = Person(local)

    def ways(answer):
        return [link.attributes["href"] for link in answer.tree.css("main a")]

    assert ways(person.open("/watches/gone/edit", 404)) == ways(person.open("/nowhere", 404)) == ["/watches", "/"]
    assert ways(person.post("/watches/w/edit", [("csrf", "stale")])) == ["/watches/w", "/watches", "/"]
    assert ways(person.open("/account/tokens", 405)) == ["/account", "/"]
    assert ways(Stranger(local).send("GET", "/nowhere")) == ["/"]
