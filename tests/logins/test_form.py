"""Finding a sign-in form and its fields."""

from datetime import UTC, datetime
from urllib.parse import parse_qsl

import pytest

from feedscout import URLData
from feedscout.document import parse_watch
from feedscout.errors import InputError
from feedscout.logins.base import ScriptedFormError
from feedscout.logins.form import FormLogin, Totp
from feedscout.text.sign_in_words import is_sign_in_url

NOW = datetime(2030, 1, 1, tzinfo=UTC)
ORIGIN = "https://example.org"
PAIR = '<input name="u"><input type="password" name="p">'
SENT = {"u": "demo", "p": "sécret"}


def sent_by(html, charset="utf-8", **options):
    requests = []

    def browse(source):
        requests.append(source)
        body = "<a href=/logout>Log out</a>" if len(requests) > 1 else html
        headers = {"Content-Type": f"text/html; charset={charset}"}
        return URLData(url=source.url, body=body.encode(charset), headers=headers, fetched_at=NOW)

    FormLogin(url=f"{ORIGIN}/account/login", username="demo", password="sécret", **options).sign_in(
        browse, ORIGIN, lambda: NOW
    )
    return requests[-1].url.removeprefix(ORIGIN), dict(parse_qsl(requests[-1].body, True, encoding=charset))


@pytest.mark.parametrize(
    ("html", "action", "extra"),
    [
        (f"<form method=POST>{PAIR}</form>", "/account/login", {}),
        (f"<table><form method=post action=do><tr><td>{PAIR}</td></tr></form></table>", "/account/do", {}),
        (f"<base href=/app/><form method=post action=do>{PAIR}</form>", "/app/do", {}),
        (f"<form method=post action=/register>{PAIR}</form><form method=post action=/in>{PAIR}</form>", "/in", {}),
        (
            f"<form method=post action=/a>{PAIR}<input type=password name=again></form>"
            f"<form method=post action=/b>{PAIR}</form>",
            "/b",
            {},
        ),
        ("<form id=f method=post action=/a></form><input form=f name=u><input form=f type=password name=p>", "/a", {}),
        (f"<form method=post action=/a><input name=email style='display:none'>{PAIR}</form>", "/a", {"email": ""}),
        (
            f"<form method=post action=/a>{PAIR}<input type=checkbox name=remember><input type=checkbox name=news>"
            "<select name=realm><option value=1><option value=2 selected></select><input name=off disabled>"
            "<input type=submit name=op value=Go><input type=submit name=cancel></form>",
            "/a",
            {"remember": "on", "realm": "2", "op": "Go"},
        ),
        *(
            (f"<form method=post action={action}>{PAIR}</form>", action, {})
            for action in ("/sessions/create", "/subscriber/login", "/research/login")
        ),
        (f"<form method=post action=/a class=login-or-register>{PAIR}<button>Log in</button></form>", "/a", {}),
        (
            f"<form method=post action=/login>{PAIR}<button>Register</button></form>"
            f"<form method=post action=/b>{PAIR}</form>",
            "/b",
            {},
        ),
        *(
            (
                f"<form method=post action=/a>{controls}<button name=go value=1>Continue</button></form>",
                "/a",
                {"go": "1"},
            )
            for controls in (
                f"<input type=submit name=find value=Go>{PAIR}",
                f"{PAIR}<input type=submit name=lost value='Forgot password'>",
                f"{PAIR}<button name=provider value=g>Sign in with Google</button>",
            )
        ),
        ("<form method=post action=/a><input name=u><input type=password name=p id=rootpw></form>", "/a", {}),
        (f"<form method=post action=/a>{PAIR}<input name=branch></form>", "/a", {"branch": ""}),
    ],
)
def test_the_form_is_filled_in_as_a_person_would(html, action, extra):
    assert sent_by(html) == (action, SENT | extra)


def test_the_form_is_sent_in_the_pages_charset():
    assert sent_by(f"<form method=post>{PAIR}</form>", "iso-8859-2")[1] == SENT


def test_each_guess_can_be_overridden():
    html = f"<form method=post action=/login>{PAIR}</form><form id=staff method=post action=/s>"
    html += "<input name=user><input name=x1><input name=x2><input name=firm></form>"
    options = {"selector": "#staff", "username_field": "x1", "password_field": "x2", "fields": {"firm": "7"}}
    assert sent_by(html, **options) == ("/s", {"user": "", "x1": "demo", "x2": "sécret", "firm": "7"})


def test_a_form_that_a_script_makes_is_named_as_the_cause():
    with pytest.raises(ScriptedFormError, match="needs JavaScript"):
        sent_by("<div id=app></div><script src=app.js></script>")


def test_one_time_codes_agree_with_the_standard():
    """RFC 6238, appendix B."""
    address = "otpauth://totp/x?secret=GEZDGNBVGY3TQOJQGEZDGNBVGY3TQOJQ&digits=8"
    codes = [Totp.read(address).at(datetime.fromtimestamp(time, UTC)) for time in (59, 1111111109)]
    assert codes == ["94287082", "07081804"]


def test_an_article_about_signing_in_is_no_sign_in_page():
    paths = ["/login", "/users/sign_in", "/wp-login.php", "/oauth2/authorize", "/help/login-problems", "/blogin"]
    assert [is_sign_in_url(ORIGIN + path) for path in paths] == [True] * 4 + [False] * 2


@pytest.mark.parametrize("url", ["/login", "../login", "example.org/login", " HTTPS://Example.org/login "])
def test_the_sign_in_address_may_be_written_in_any_usual_way(url):
    login = {"Form": {"URL": url, "Username": " demo ", "password": 1234}}
    watch = parse_watch({"url": f"{ORIGIN}/a/b", "login": login}, "me")
    assert watch.login == {"form": {"url": f"{ORIGIN}/login", "username": "demo", "password": "1234"}}


@pytest.mark.parametrize(
    ("login", "message"),
    [
        ({"from": {}}, "did you mean 'form'"),
        ("marker", "write one `kind: options` pair"),
        ({"basic": "demo:marker"}, "as a mapping"),
        ({"basic": {"username": "a", "pasword": "marker"}}, "did you mean 'password'"),
        ({"basic": {"username": "a", "password:marker": None}}, "a space after each colon"),
        ({"form": {"url": "/", "username": "a"}}, "password: this is required"),
        ({"form": {"url": "file:/marker", "username": "a", "password": "b"}}, "scheme file: is not allowed"),
        ({"form": {"url": "/", "username": "a", "password": "b", "selector": "a["}}, "not a CSS selector"),
        ({"bearer": {"secret": "../marker"}}, "a secret's name"),
        ({"bearer": ["marker"]}, "write text in quotes"),
    ],
)
def test_a_bad_login_is_refused_without_repeating_its_values(login, message):
    with pytest.raises(InputError, match=message) as refusal:
        parse_watch({"url": ORIGIN, "login": login}, "me")
    assert "marker" not in str(refusal.value)
