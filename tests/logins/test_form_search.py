"""A form login with no address, through the whole pipeline and in previews."""

import pytest

from feedscout.document import document_of, parse_watch
from feedscout.logins.form_search import MAX_SEARCH_REQUESTS
from feedscout.service.user_previews import UserPreviews
from tests.support.members import FORM, PASSWORD, Members
from tests.support.reading import swaps

LOGIN = {"form": {"username": "demo", "password": PASSWORD}}
WRONG = {"form": {"username": "demo", "password": "not-the-password"}}
LOANS = '<p>Loans due: {}</p><a href="/logout">Log out</a>'
SEARCH = "<form action=/find><input name=q></form>"


@pytest.fixture
def members(site):
    return Members(site)


def replying(body, status=200, **headers):
    return lambda handler: handler.reply(body, status, **headers)


def ways(members):
    members.site.page(
        '<a href="/auth/alder">Log in with Alder</a> <a href="/login">Log in with a password</a>', "/door"
    )
    return {
        "redirect": members.send_away,
        "in place": members.show_form,
        "in place, 401": lambda handler: members.show_form(handler, 401),
        "in place, 403": lambda handler: members.show_form(handler, 403),
        "refresh": replying('<meta http-equiv="refresh" content="0; url=/login">'),
        "slow refresh": replying('<meta http-equiv="refresh" content="5; url=/login"><p>Redirecting'),
        "link": replying(f'{SEARCH}<p>Welcome, guest. <a href="/join">Sign up</a> <a href="/login">Log in</a>'),
        "link, 403": replying('<p>Ei pääsyä. <a href="/door">Kirjaudu sisään</a>', 403),
    }


WAYS = ["redirect", "in place", "in place, 401", "in place, 403", "refresh", "slow refresh", "link", "link, 403"]


def previewed(world, login=None):
    watch = parse_watch({"url": f"{world.site.url}/page", "login": login}, "default", trusted=True)
    return UserPreviews(world.backend, world.account()).run(watch)


@pytest.mark.parametrize("way", WAYS)
def test_the_page_leads_to_the_form_at_first_and_when_the_session_ends(local, site, members, way):
    otherwise = ways(members)[way]
    members.page(LOANS.format(1), otherwise=otherwise)
    local.save(login=LOGIN)
    local.fire()
    site.requests.clear()
    local.fire()
    assert site.paths == ["/page"]

    members.sign_out()
    members.page(LOANS.format(2), otherwise=otherwise)
    local.fire()
    assert (members.posts, swaps(local.changes())) == (1, [("1", "2")])
    assert not any(path.startswith(("/find", "/join", "/auth")) for path in site.paths)


def test_a_page_that_asks_for_the_name_first_is_signed_in_to_again_when_the_session_ends(local, site, members):
    name_first = "<h1>Kirjaudu</h1><form method=post action=/nimi><input type=email name=id><button>Seuraava</form>"
    site.routes["/nimi"] = members.show_form
    members.page(LOANS.format(1), otherwise=replying(name_first))
    local.save(login=LOGIN)
    local.fire()
    members.sign_out()
    members.page(LOANS.format(2), otherwise=replying(name_first))
    local.fire()
    assert (len(members.issued), swaps(local.changes())) == (2, [("1", "2")])


def test_a_file_behind_the_login_leads_to_the_form(local, site, members):
    site.routes["/rota-1.pdf"] = replying(b"%PDF-1.4 rota %%EOF", content_type="application/pdf")
    members.protect("/rota-1.pdf")
    members.page('<a href="/rota-1.pdf">Rota</a>')
    local.save(path="/rota-1.pdf", login=LOGIN, module={"file": {"parent": f"{site.url}/page"}})
    local.check_now()
    assert (members.posts, len(local.changes())) == (1, 1)


def test_a_bare_refusal_gives_way_to_the_front_page(world, site, members):
    site.page('<h1>Library</h1><a href="/login">Sign in</a>', "/")
    members.page(LOANS.format(1), otherwise=replying("No", 403))
    world.save(login=LOGIN)
    world.fire()
    assert (members.posts, world.show()["error_count"]) == (1, 0)


def test_a_session_that_ends_with_no_way_back_in_is_found_again_as_a_stranger(local, members):
    def otherwise(handler):
        return (
            handler.reply("<p>Your session has expired.") if handler.headers["Cookie"] else members.send_away(handler)
        )

    members.page(LOANS.format(1), otherwise=otherwise)
    local.save(login=LOGIN)
    local.fire()
    members.sign_out()
    local.fire()
    assert (members.posts, local.show()["error_count"], local.changes()) == (2, 0, [])


@pytest.mark.parametrize("way", ["redirect", "refresh", "link", "action"])
def test_another_origin_is_named_and_gets_nothing_until_its_address_is_given(local, site, other_site, way):
    foreign, address = Members(other_site), f"{other_site.url}/login"
    site.routes["/page"] = {
        "redirect": replying("", 302, location=f"{address}?state=marker-state"),
        "refresh": replying(f'<meta http-equiv="refresh" content="3; url={address}">'),
        "link": replying(f'<a href="{address}">Log in</a>'),
        "action": replying(FORM.replace("/login", address)),
    }[way]
    other_site.routes["/login?state=marker-state"] = foreign.show_form
    local.save(login=LOGIN)
    local.fire()
    error = local.show()["last_error"]
    assert address.split("/")[2] in error
    assert ("if you trust that site" in error, "marker-state" in error, foreign.posts) == (True, False, 0)

    local.save(login={"form": LOGIN["form"] | {"url": address}})
    local.check_now()
    assert len(foreign.sessions) == 1


def test_a_page_that_leads_nowhere_says_so_after_a_few_requests(local, site):
    for number in range(10):
        site.page(f'{SEARCH}<a href="/{number + 1}">Log in</a>', f"/{number}")
    site.page('<a href="/0">Log in</a>')
    local.save(login=LOGIN)
    local.fire()
    assert "the page leads to no sign-in form" in local.show()["last_error"]
    assert len(site.requests) == MAX_SEARCH_REQUESTS


@pytest.mark.parametrize("way", WAYS)
def test_a_wrong_password_is_sent_once_and_previews_nothing(local, members, way):
    members.page(LOANS.format(1), otherwise=ways(members)[way])
    for result in (previewed(local, WRONG), previewed(local, WRONG)):
        assert (result.needs_login, result.page, "refused the user name" in result.error) == (True, None, True)
    assert members.posts == 1
    assert previewed(local, LOGIN).review.verdict.watched[0] == "Loans due: 1"


def test_a_site_that_refuses_quietly_does_not_get_its_public_page_watched(local, site, members):
    members.page(LOANS.format(1), otherwise=ways(members)["link"])
    back = replying("", 303, location="/page")
    site.routes["/login"] = lambda handler: (back if handler.command == "POST" else members.show_form)(handler)
    result = previewed(local, WRONG)
    assert (result.needs_login, "still offers to sign in" in result.error) == (True, True)


@pytest.mark.parametrize("login", [None, {"bearer": "marker-token-5512"}, {"cookies": "sid=stale"}])
@pytest.mark.parametrize("way", WAYS[:6])
def test_a_preview_that_meets_the_form_asks_for_a_login(local, members, way, login):
    members.page(LOANS.format(1), otherwise=ways(members)[way])
    result = previewed(local, login)
    assert (result.needs_login, result.review, result.page) == (True, None, None)


@pytest.mark.parametrize("status", [403, 404, 500])
def test_other_failures_ask_for_no_login(local, site, status):
    site.routes["/page"] = replying("No", status)
    result = previewed(local)
    assert (result.needs_login, str(status) in result.error) == (False, True)


def test_a_given_address_may_answer_401_with_its_form(local, site, members):
    members.page(LOANS.format(1))
    site.routes["/door"] = lambda handler: members.show_form(handler, 401)
    assert previewed(local, members.login(url="/door")).review


def test_a_login_is_stored_with_no_address_that_was_not_given():
    assert document_of(parse_watch({"url": "example.org", "login": LOGIN}, "ann"))["login"] == LOGIN
