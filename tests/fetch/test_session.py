"""Pages behind a login, through the whole pipeline."""

import hashlib
from base64 import b64encode
from datetime import datetime, timedelta

import pytest
from requests.utils import parse_dict_header

from feedscout.logins.form import Totp
from feedscout.model.backoff import LONGEST_FIRST_WAIT
from feedscout.model.credentials import FIRST_HOLD, MANUAL_TRIES
from tests.support.members import FORM, PASSWORD, Members, cookie, posted
from tests.support.publisher import Publisher
from tests.support.reading import swaps


@pytest.fixture
def members(site):
    return Members(site)


def backoff(world, name="w"):
    return datetime.fromisoformat(world.show(name)["disabled_before"]) - world.now


def test_the_session_lasts_until_the_site_ends_it(world, members):
    members.page("<p>Loans due: 1")
    world.save(login=members.login())
    world.fire()
    world.fire()
    assert members.posts == 1
    members.sign_out()
    members.page("<p>Loans due: 2")
    world.fire()
    assert members.posts == 2
    assert swaps(world.changes()) == [("1", "2")]
    assert b"Sign in" not in world.feed()


@pytest.mark.parametrize("way", ["form in place", "401", "403", "public version", "refresh"])
def test_each_way_of_being_signed_out_is_noticed(local, members, way):
    otherwise = {
        "form in place": members.show_form,
        "401": lambda handler: handler.reply("No", 401),
        "403": lambda handler: handler.reply("No", 403),
        "public version": lambda handler: handler.reply('<p>Welcome, guest. <a href="/login">Log in</a>'),
        "refresh": lambda handler: handler.reply('<meta http-equiv="refresh" content="0; url=/login">'),
    }[way]
    members.page("<p>Loans due: 1", otherwise=otherwise)
    local.save(login=members.login())
    local.fire()
    members.sign_out()
    local.fire()
    assert (members.posts, local.show()["error_count"], local.changes()) == (2, 0, [])


SIGN_OUT = '<a href="/logout">Log out</a>'
QUIET_ENDS = {
    "notice": {"body": "<p>Your session has expired."},
    "script": {"body": "<script>location = '/login'</script>"},
    "name first": {"body": "<form method=post action=/login><input name=email><button>Next</button></form>"},
    "link": {"body": '<p>Guest <a href="/account">Log in</a>'},
    "SAML": {"body": "<form method=post action=/idp><input type=hidden name=SAMLRequest></form><p>Continue"},
    "home": {"body": "", "status": 302, "location": "/"},
    **{str(status): {"body": "No", "status": status} for status in (404, 419, 440)},
}


@pytest.mark.parametrize("way", QUIET_ENDS)
def test_a_session_that_ends_with_no_password_field_in_sight_is_renewed(local, site, members, way):
    site.page("<p>Welcome to the club", "/")
    local.save(login=members.login())
    for number in (1, 2):
        members.page(f"<p>Loans due: {number}", otherwise=lambda handler: handler.reply(**QUIET_ENDS[way]))
        members.sign_out()
        local.fire()
    assert (members.posts, swaps(local.changes())) == (2, [("1", "2")])


def test_a_page_that_stops_offering_to_sign_out_is_doubted_once(world, members):
    world.save(login=members.login(), filters=[{"css": "p"}])
    members.page(f"<p>Price 5</p>{SIGN_OUT}", otherwise=lambda handler: handler.reply("<p>Price 9"))
    world.fire()
    members.sign_out()
    world.fire()
    assert (members.posts, world.changes()) == (2, [])
    members.page("<p>Price 6")
    world.fire()
    world.fire()
    assert (members.posts, swaps(world.changes())) == (3, [("5", "6")])


def test_a_refusal_that_shows_no_form_anywhere_is_still_no_content(local, site, members):
    members.page(f"<p>One</p>{SIGN_OUT}", otherwise=lambda handler: handler.reply(**QUIET_ENDS["notice"]))
    local.save(login=members.login())
    local.fire()
    members.sign_out()
    site.routes["/login"] = lambda h: h.reply("<p>Oops") if h.command == "POST" else members.show_form(h)
    assert "refused" in local.check_now().error
    assert (members.posts, backoff(local), local.changes()) == (2, FIRST_HOLD, [])


def test_cookies_have_ended_when_the_page_stops_offering_to_sign_out(local, site):
    site.page(f"<p>Price 5</p>{SIGN_OUT}")
    local.save(login={"cookies": "sid=1"})
    local.fire()
    site.page("<p>Price 9")
    assert ("copy fresh ones" in local.check_now().error, local.changes()) == (True, [])


def test_a_page_that_is_really_gone_is_no_refusal(local, site, members):
    members.page("<p>One")
    local.save(login=members.login())
    local.fire()
    del site.routes["/page"]
    assert (local.check_now().error, members.posts) == ("HTTP 404 Not Found", 2)


def test_a_304_does_not_make_a_pages_usual_offer_to_sign_in_a_new_one(local, site, members):
    local.save(login=members.login())
    for number in (1, 1, 2):
        site.page(f'<p>Loans due: {number} <a href="/login">Log in</a>', etag=f'"{number}"')
        local.fire()
    assert (members.posts, swaps(local.changes())) == (1, [("1", "2")])


def test_a_page_that_always_offers_to_sign_in_costs_one_sign_in(local, members):
    members.page('<p>Loans due: 1 <a href="/login">Log in</a>')
    local.save(login=members.login())
    for _ in range(3):
        local.fire()
    assert (members.posts, local.show()["status"]) == (1, "ok")


def test_the_text_of_signed_in_settles_what_no_sign_would(local, members):
    members.page("<p>Hello demo. Price 5", otherwise=lambda handler: handler.reply("<p>Price 9"))
    local.save(login=members.login(signed_in="Hello demo"))
    local.fire()
    members.sign_out()
    local.fire()
    assert (members.posts, local.changes()) == (2, [])


@pytest.mark.parametrize("status", [200, 401, 403])
def test_a_wrong_password_is_named_and_not_sent_again_for_hours(world, site, status):
    members = Members(site, wrong_status=status)
    members.page("<p>One")
    members.page("<p>Two", "/other")
    for name, path in (("w", "/page"), ("other", "/other")):
        world.save(name, path, login=members.login(password="wrong"), triggers="every 1m")
    world.fire("w", "other")
    assert "refused the user name and password" in world.show()["last_error"]
    assert backoff(world) == backoff(world, "other") == FIRST_HOLD
    world.now += FIRST_HOLD - timedelta(hours=1)
    world.fire("w", "other")
    assert members.posts == 1
    world.wait(hours=1)
    world.fire("w", "other")
    assert (members.posts, backoff(world)) == (2, 2 * FIRST_HOLD)

    world.save(login=members.login(), triggers="every 1m")
    world.fire()
    assert world.show()["status"] == "ok"


def test_checking_by_hand_tries_a_refused_password_only_a_few_times(local, members):
    members.page("<p>One")
    local.save(login=members.login(password="wrong"))
    assert all("refused" in local.check_now().error for _ in range(2 * MANUAL_TRIES))
    assert members.posts == MANUAL_TRIES


def test_a_site_that_refuses_without_a_word_is_a_refusal_too(local, site, members):
    members.page("<p>One")
    site.routes["/login"] = lambda h: h.reply("<p>Oops") if h.command == "POST" else members.show_form(h)
    local.save(login=members.login())
    assert "refused" in local.check_now().error
    assert (members.posts, backoff(local)) == (1, FIRST_HOLD)


def test_an_outage_of_the_sign_in_page_is_no_refusal(local, site, members):
    members.page("<p>One")
    working = site.routes["/login"]
    site.routes["/login"] = lambda h: h.reply("Down", 502) if h.command == "POST" else working(h)
    local.save(login=members.login())
    assert "502" in local.check_now().error
    assert backoff(local) <= LONGEST_FIRST_WAIT
    site.routes["/login"] = working
    local.wait(hours=1)
    local.fire()
    assert local.show()["status"] == "ok"


def test_one_forbidden_page_leaves_the_logins_other_watches_alone(local, site, members):
    members.page("<p>One")
    site.page("No", "/staff", status=403)
    local.save(login=members.login())
    local.save("staff", "/staff", login=members.login())
    local.fire()
    assert "not for this address" in local.check_now("staff").error
    members.sign_out()
    members.page("<p>Two")
    local.fire()
    assert swaps(local.changes()) == [("One", "Two")]


def test_watches_share_a_fetch_only_with_identical_credentials(world, site, members):
    members.accounts["other"] = "another-password"
    site.routes["/page"] = lambda h: h.reply(f"<p>Hello {members.sessions.get(cookie(h, 'sid'), 'guest')} {round_}")
    logins = {"a": members.login(), "b": members.login(), "c": members.login("other", "another-password"), "d": None}
    for owner, login in logins.items():
        world.save(owner=owner, login=login, always_refresh=True)
    round_ = "one"
    for owner in logins:
        world.fire(owner=owner)
    round_ = "two"
    world.fire(owner="a")
    assert [len(world.changes(owner=owner)) for owner in logins] == [1, 1, 0, 0]

    posts = members.posts
    world.save(owner="b", login=members.login(password="new and wrong"), always_refresh=True)
    world.fire(owner="b")
    world.fire(owner="a")
    assert (world.show(owner="a")["status"], world.show(owner="b")["status"]) == ("ok", "failing")
    assert members.posts == posts + 1


def test_the_same_name_and_password_of_another_kind_is_another_source(local, site):
    site.page("<p>One")
    for kind in ("basic", "digest"):
        local.save(kind, login={kind: {"username": "demo", "password": PASSWORD}})
    local.fire("basic", "digest")
    assert site.paths == ["/page", "/page"]


def demanding(site, header, wanted, challenge='Basic realm="members"'):
    site.routes["/page"] = lambda h: (
        h.reply("<p>Inside") if h.headers[header] == wanted else h.reply("No", 401, www_authenticate=challenge)
    )


@pytest.mark.parametrize(
    ("document", "header", "value"),
    [
        (
            {"login": {"basic": {"username": "zoë", "password": PASSWORD}}},
            "Authorization",
            "Basic " + b64encode(f"zoë:{PASSWORD}".encode()).decode(),
        ),
        ({"login": {"bearer": "t0ken"}}, "Authorization", "Bearer t0ken"),
        ({"login": {"bearer": {"token": " Bearer t0ken "}}}, "Authorization", "Bearer t0ken"),
        ({"login": {"cookies": "Cookie: a=1;b=2\r\n"}}, "Cookie", "a=1; b=2"),
        ({"login": {"cookies": {"a": "1", "b": 2}}}, "Cookie", "a=1; b=2"),
        ({"headers": {"X-Api-Key": "k3y"}}, "X-Api-Key", "k3y"),
    ],
)
def test_a_header_is_sent_to_the_watchs_origin_and_no_other(local, site, other_site, document, header, value):
    demanding(site, header, value)
    local.save(**document)
    assert local.check_now().error is None
    site.serve("/page", status=307, location=other_site.page("<p>Elsewhere"))
    assert local.check_now().error is None
    assert other_site.requests[0].headers[header] is None


def test_a_wrong_basic_password_gets_the_long_backoff_and_a_wrong_token_does_not(local, site):
    demanding(site, "Authorization", "nothing")
    local.save(login={"basic": {"username": "demo", "password": "wrong"}})
    local.save("token", login={"bearer": "wrong"})
    local.fire("w", "token")
    assert "refused the token" in local.show("token")["last_error"]
    assert backoff(local, "token") < backoff(local) == FIRST_HOLD


@pytest.mark.parametrize("algorithm", ["MD5", "SHA-256"])
def test_digest(local, site, algorithm):
    def hashed(*parts):
        return hashlib.new(algorithm.replace("-", ""), ":".join(parts).encode()).hexdigest()

    def answer(handler):
        sent = parse_dict_header((handler.headers["Authorization"] or "").removeprefix("Digest "))
        parts = ("n0nce", sent.get("nc", ""), sent.get("cnonce", ""), "auth", hashed("GET", "/page?a=1"))
        if sent.get("response") == hashed(hashed("demo", "members", PASSWORD), *parts):
            return handler.reply("<p>Inside")
        challenge = f'Basic realm="x", Digest realm="members", nonce="n0nce", qop="auth", algorithm={algorithm}'
        return handler.reply("No", 401, www_authenticate=challenge)

    site.routes["/page?a=1"] = answer
    for password, error in ((PASSWORD, "None"), ("wrong", "refused the user name and password")):
        local.save(path="/page?a=1", login={"digest": {"username": "demo", "password": password}})
        assert error in str(local.check_now().error)
    assert len(site.requests) == 4


def test_cookies_that_the_site_renews_are_kept(world, site):
    def answer(handler):
        if cookie(handler, "sid") != f"v{len(site.requests)}":
            return handler.reply(FORM)
        return handler.reply("<p>Inside", set_cookie=f"sid=v{len(site.requests) + 1}")

    site.routes["/page"] = answer
    world.save(login={"cookies": "sid=v1; lang=hu"})
    assert [world.check_now().error for _ in range(3)] == [None] * 3
    assert site.requests[-1].headers["Cookie"] == "lang=hu; sid=v3"
    site.serve("/page", FORM)
    assert "copy fresh ones" in world.check_now().error
    assert world.changes() == []


def test_the_session_does_not_follow_a_redirect_to_another_port(local, site, other_site, members):
    site.serve("/page", status=302, location=other_site.page("<p>Elsewhere"))
    local.save(login=members.login())
    local.fire()
    assert members.issued
    assert {request.headers["Cookie"] for request in other_site.requests} == {None}


@pytest.mark.parametrize("way", ["action", "307"])
def test_the_password_goes_to_no_other_origin(local, site, other_site, members, way):
    members.page("<p>One")
    elsewhere = other_site.page("<p>Thanks", "/login")
    form = FORM.replace('"/login"', f'"{elsewhere}"') if way == "action" else FORM
    site.routes["/login"] = lambda h: h.reply(form) if h.command == "GET" else h.reply("", 307, location=elsewhere)
    local.save(login=members.login())
    assert other_site.host in local.check_now().error
    assert other_site.requests == []


def test_name_password_and_code_on_three_pages(local, site, members):
    key, seen = "JBSW Y3DP EHPK 3PXP", []

    def step(handler):
        seen.append(posted(handler))
        forms = [
            '<input type="email" name="identifier"><button name="go" value="1">Next</button>',
            '<input type="hidden" name="state" value="s1"><input type="password" name="Passwd">',
            '<input type="hidden" name="state" value="s2"><input name="pin" autocomplete="one-time-code">',
        ]
        if len(seen) > len(forms):
            return members.admit(handler, "demo")
        return handler.reply(
            f'<form action="/search"><input name="q"></form><form method="post">{forms[len(seen) - 1]}'
        )

    site.routes["/login"] = step
    members.page("<p>One")
    local.save(login=members.login(totp=key))
    assert local.check_now().error is None
    assert seen[1:] == [
        {"identifier": "demo", "go": "1"},
        {"state": "s1", "Passwd": PASSWORD},
        {"state": "s2", "pin": Totp.read(key).at(local.now)},
    ]


def test_a_listings_further_pages_and_full_text_use_the_login(local, site, members):
    def listing(numbers, more=""):
        rows = (f'<article><h2><a href="/item{n}">Minutes of meeting number {n}</a></h2></article>' for n in numbers)
        return f"<main>{''.join(rows)}</main>{more}"

    members.page(listing([1, 2, 3], '<a rel="next" href="/page2">Next</a>'))
    members.page(listing([4, 5, 6]), "/page2")
    for n in range(1, 7):
        members.page(f"<article><p>The board resolved on motion {n}, after a long and thorough debate.", f"/item{n}")
    local.save(login=members.login(), module={"items": {"item": "article", "pages": 2, "full_text": True}})
    local.fire()
    assert [f"motion {n}" in entry.summary for n, entry in enumerate(local.changes(), start=1)] == [True] * 6
    assert members.posts == 1


def test_the_spider_the_scout_and_downloads_use_the_login(world, site, members):
    shop = Publisher(site)

    def offer(name):
        shop.offer(name)
        members.protect(*(path for path in site.routes if not path.startswith("/login")))

    offer("rates-2031-08.pdf")
    world.save(url=shop.url("rates-2031-05.pdf"), module="file", login=members.login())
    assert world.check_now().error is None
    members.sign_out()
    offer("rates-2031-09.pdf")
    assert world.check_now().error is None
    assert world.download(world.show()["download_url"]) == shop.content("rates-2031-09.pdf")
    assert members.posts == 2


def test_a_crawl_sends_a_wrong_password_once(local, site, members):
    shop = Publisher(site)
    shop.offer("rates-2031-08.pdf")
    members.protect(*(path for path in site.routes if path != "/login"))
    local.save(url=shop.url("rates-2031-05.pdf"), module="file", login=members.login(password="wrong"))
    assert "refused the user name and password" in local.check_now().error
    assert (members.posts, backoff(local)) == (1, FIRST_HOLD)
