"""When a sign-in goes to the browser, and what the session keeps of it. A stand-in renderer plays the browser."""

import json
from datetime import datetime

import pytest

from feedscout.browser.job import Exchange, Failure, Outcome, Rendered, Visit
from feedscout.fetch.http_request import HttpAuth, prepared
from feedscout.logins.form import FormLogin
from feedscout.logins.tokens import belongs_to_session, tokens_of
from feedscout.model.credentials import FIRST_HOLD, MAX_SECRET_BYTES, Cookie, Credentials, ScriptValue, Session
from feedscout.model.records import from_record, to_record
from feedscout.model.source import Source
from tests.support.apps import JOBS, count_renders, serve_app, serve_jobs
from tests.support.members import PASSWORD, Members

LOGIN = {"form": {"url": "/login", "username": "demo", "password": PASSWORD}}
PAIR = "<input name=u><input type=password name=p><button>Sign in</button>"
TOKEN = "t0ken-of-the-session-7431"
REFUSED = Outcome(failure=Failure(message="the site refused the user name and password", is_refusal=True))


def drawn(job, exchanges=(), **visit):
    items = "".join(f'<li><a href="/jobs/{number}">{title}</a>' for number, title in enumerate(JOBS))
    html = f"<title>Harbour</title><h1>Vacancies</h1><p>Welcome aboard<ul>{items}</ul>"
    page = Rendered(url=job.url, html=html, text="\n".join(JOBS), exchanges=exchanges)
    return Outcome(page=page, visit=Visit(url=job.url, **visit))


def session_of(world):
    (login_hash,) = world.backend.secret_store.login_hashes()
    return world.backend.secret_store.session(login_hash)


def sign_ins(renders):
    return sum(job.sign_in is not None for job in renders)


def check_slowly(world, name="w"):
    """The stage that tries a render begins later than the one that signed in."""
    world.fire(name, settle=False)
    world.wait(seconds=5)
    world.settle(lambda: True)


@pytest.fixture
def app(site):
    serve_app(site)
    serve_app(site, path="/login")


@pytest.mark.parametrize(
    ("form", "is_scripted"),
    [
        (f"<form>{PAIR}</form>", True),
        (f'<form method=post onsubmit="enter(); return false">{PAIR}</form>', True),
        (f"<form method=post @submit.prevent=enter>{PAIR}</form>", True),
        (f'<form method=post action="javascript:enter()">{PAIR}</form>', True),
        (f"<form method=post action=/nowhere>{PAIR}</form>", True),
        ("<form method=post action=/enter><input id=u><input type=password id=p></form>", True),
        (f"<form method=post action=/enter>{PAIR}</form>", False),
        (f'<form method=post onsubmit="if (!valid()) return false">{PAIR}</form>', False),
    ],
)
def test_only_a_form_that_needs_its_scripts_goes_to_the_browser(local, site, form, is_scripted):
    renders = count_renders(local, lambda _: REFUSED)
    site.page(f"{form}<script src=/app.js></script>", "/login")
    site.page("<p>Loans due: 1", "/enter")
    local.save(login=LOGIN)
    local.fire()
    assert sign_ins(renders) == is_scripted
    assert [path for path in site.paths if PASSWORD in path] == []


def test_a_doubtful_form_that_has_worked_without_a_browser_still_does(local, site):
    members = Members(site)
    members.page("<p>Loans due: 1")
    local.save(login=members.login())
    local.fire()
    members.sign_out()
    form = f"<form method=post hx-post=/login>{PAIR}</form><script src=/app.js></script>"
    site.routes["/login"] = lambda h: h.reply(form) if h.command == "GET" else members.admit(h, "demo")
    local.fire()
    assert (members.posts, local.show()["error_count"]) == (2, 0)


def test_with_no_browser_the_error_gives_the_command_and_no_wait_begins(local, app):
    local.save(login=LOGIN)
    local.fire()
    assert "the sign-in form needs JavaScript, and there is no browser" in local.show()["last_error"]
    assert "install one with `" in local.show()["last_error"]
    assert (session_of(local).refusals, session_of(local).held_until) == (0, None)


def test_render_never_rules_out_the_browser_and_shares_the_plain_source(local, app):
    renders = count_renders(local, drawn)
    local.save(login=LOGIN, render="never")
    local.save("other", login=LOGIN)
    local.fire()
    assert (renders, "`render: never` allows no browser" in local.show()["last_error"]) == ([], True)
    assert local.account().watch("w").source.key == local.account().watch("other").source.key


@pytest.mark.parametrize("options", [{}, {"signed_in": "Welcome aboard"}])
def test_shells_get_to_their_render_with_one_sign_in(world, site, app, options):
    renders = count_renders(world, drawn)
    serve_app(site, body='<div id="root"></div><script>const away = () => location = "/login"</script>', path="/b")
    for name, path in (("a", "/page"), ("b", "/b")):
        world.save(name, path, login={"form": LOGIN["form"] | options})
        check_slowly(world, name)
        world.check_now(name)
        assert (world.show(name)["error_count"], world.show(name)["rendering"]["chosen_by"]) == (0, "auto")
    assert sign_ins(renders) == 1


def test_a_shell_does_not_end_a_run_of_refusals(local, app):
    renders = count_renders(local, lambda job: drawn(job, shows_form=not job.sign_in))
    local.save(login=LOGIN)
    waits = []
    for _ in range(2):
        check_slowly(local)
        waits.append(round((session_of(local).held_until - local.now) / FIRST_HOLD))
        local.now = max(session_of(local).held_until, datetime.fromisoformat(local.show()["disabled_before"]))
    assert (waits, sign_ins(renders)) == ([1, 2], 2)


@pytest.mark.parametrize("sign", [{"shows_form": True}, {"was_denied": True}, {"offers_sign_in": True}, {}])
def test_a_render_that_fails_signed_out_signs_in_once(local, app, sign):
    ended = []

    def renderer(job):
        if job.sign_in:
            ended.clear()
        failure = Failure(message="wait_for: 'ul' did not appear")
        return Outcome(failure=failure, visit=Visit(url=job.url, **sign)) if ended else drawn(job)

    renders = count_renders(local, renderer)
    local.save(login=LOGIN, render={"wait_for": "ul"})
    local.check_now()
    ended.append(True)
    local.check_now()
    assert (sign_ins(renders), local.show()["error_count"]) == ((2, 0) if sign else (1, 1))


def test_a_request_that_members_are_denied_too_costs_no_sign_in(local, app):
    renders = count_renders(local, lambda job: drawn(job, was_denied=True))
    local.save(login=LOGIN, render="always")
    for _ in range(3):
        local.check_now()
    assert (sign_ins(renders), local.show()["error_count"]) == (1, 0)


def test_the_token_stays_when_the_storage_is_too_large_for_the_vault(local, site, app):
    entries = {"token": TOKEN * 120, "user": "a b " * 700, "account": "c d " * 600, "jobs": '["cached"]'}
    storage = tuple(ScriptValue(site.url, "localStorage", *each) for each in entries.items())
    renders = count_renders(local, lambda job: drawn(job, storage=storage if job.sign_in else None))
    local.save(login=LOGIN, render="always")
    local.check_now()
    local.check_now()
    assert [each.name for each in renders[-1].storage] == ["account", "token"]
    assert len(json.dumps(to_record(session_of(local)))) <= MAX_SECRET_BYTES


@pytest.mark.parametrize(
    ("query", "sent", "is_adopted"),
    [
        ("?page=1", {}, True),
        ("", {"headers": {"authorization": f"Bearer {TOKEN}"}}, True),
        (f"?s={TOKEN}", {}, False),
        (f"?p={PASSWORD}", {}, False),
        ("?access_token=held-in-memory-5520", {}, False),
        ("", {"headers": {"x-visitor": TOKEN}}, False),
        ("", {"method": "POST", "body": json.dumps({"s": TOKEN})}, False),
    ],
)
def test_no_poll_holds_a_secret(local, site, app, query, sent, is_adopted):
    url = serve_jobs(site, path=f"/api/jobs{query}")
    reply = json.dumps({"jobs": [{"id": len(JOBS) - place, "title": title} for place, title in enumerate(JOBS)]})
    exchanges, cookies = (
        (Exchange(kind="data", url=url, reply=reply, **sent),),
        (Cookie("127.0.0.1", "/", "sid", TOKEN, False),),
    )
    count_renders(local, lambda job: drawn(job, exchanges, cookies=cookies))
    local.save(login=LOGIN, render="always")
    local.check_now()
    assert local.show()["rendering"]["data_requests"] == ([url] if is_adopted else [])


def test_a_scripts_header_does_not_follow_a_polls_redirect(local, site, other_site, app):
    url = site.serve("/api/jobs", status=302, location=serve_jobs(other_site))
    exchange = Exchange(kind="data", url=url, reply=json.dumps(JOBS), headers={"x-auth-token": TOKEN})
    count_renders(local, lambda job: drawn(job, (exchange,)))
    local.save(login=LOGIN, render="always")
    local.check_now()
    assert [each.headers["X-Auth-Token"] for each in (site.requests[-1], other_site.requests[-1])] == [TOKEN, None]


@pytest.mark.parametrize(
    ("name", "value", "is_kept", "tokens"),
    [
        ("jwt", f'"{TOKEN}"', True, {TOKEN}),
        ("persist:root", json.dumps({"me": json.dumps({"refreshToken": TOKEN})}), True, {TOKEN}),
        ("lastOrder", "ORD-2031-000123456", True, set()),
        ("session", '{"sessionTitle": "Internationalisation", "sessionStart": "2031-01-01T10"}', True, set()),
        ("loggedIn", "yes", True, set()),
        ("products", '[{"key": "kettle-2000-watt-steel"}]', False, set()),
    ],
)
def test_what_of_the_storage_is_kept_and_masked(name, value, is_kept, tokens):
    entry = ScriptValue("https://example.org", "localStorage", name, value)
    assert (belongs_to_session(entry), tokens_of(entry)) == (is_kept, tokens)


@pytest.mark.parametrize("host", ["intranet", "nas.local", "example.org"])
def test_a_hosts_cookies_pass_to_the_browser_and_back(host):
    auth = HttpAuth(Credentials(origin=f"http://{host}", login={"cookies": "a=1"}))
    auth.take_from_browser([cookie := Cookie(host, "/", "sid", TOKEN, False, http_only=True)], [])
    auth.restore(auth.cookies)
    assert auth.cookies_for_browser == [cookie]
    assert (
        prepared(Source(url=f"http://{host}/"), auth.jar_for(f"http://{host}/"), None).headers["Cookie"]
        == f"sid={TOKEN}"
    )


def test_a_session_of_an_earlier_release_opens_and_is_written_the_same():
    cookie = {"domain": "example.org", "path": "/", "name": "sid", "value": "1", "secure": True}
    stored = {"cookies": [cookie], "is_open": True, "tried_at": None, "pages": {"0123456789n": True}, "refusals": 0}
    stored |= {"refusal": None, "held_until": None, "format": 1}
    assert to_record(from_record(Session, stored)) == stored


def test_a_sign_in_route_in_the_fragment_leaves_the_apps_other_routes_alone():
    login = FormLogin(url="https://example.org/#/enter", username="demo", password=PASSWORD)
    routes = ("#/enter?next=1", "#!/login", "#/orders", "", "help#login")
    assert [login.leads_to_sign_in(f"https://example.org/{each}") for each in routes] == [True] * 2 + [False] * 3


@pytest.mark.parametrize("render", ["auto", "never"])
def test_with_no_browser_a_form_that_scripts_only_improve_is_posted_plainly(local, site, render):
    members = Members(site)
    members.page("<p>Loans due: 1")
    form = f"<form method=post hx-post=/login>{PAIR}</form><script src=/app.js></script>"
    site.routes["/login"] = lambda asked: asked.reply(form) if asked.command == "GET" else members.admit(asked, "demo")
    local.save(login=members.login(), render=render)
    assert local.check_now().error is None


def test_a_shell_that_a_password_opened_ends_the_wait_after_a_refusal(local, site):
    data = json.dumps({"props": {"pageProps": {"text": "A single ticket costs four euros on every route. " * 3}}})
    shell = f'<div id="root"></div><script src=/a.js></script><script id="__NEXT_DATA__" type="application/json">{data}'
    local.save(login={"basic": {"username": "demo", "password": PASSWORD}})
    for status in (200, 401, 200):
        site.page(f"{shell}</script>", status=status)
        assert (local.check_now().error is None) == (status == 200)
    local.fire()
    assert local.show()["last_error"] is None
