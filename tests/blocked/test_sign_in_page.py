"""A first check takes no sign-in page for content, and no page with a sign-in box for a sign-in page."""

import pytest

from feedscout.blocked.phrases import Cause
from tests.blocked.test_blocked import (
    FERRIES,
    MENU,
    SIGN_IN_FORM,
    SIGN_INS,
    TIMES,
    cases,
    cause_of,
    framed,
    html,
    page,
    reviewed,
)
from tests.support.sites import MARKUP, SUBJECTS, site_page

NAME_FIRST = "<form method=post action=/sessions><input type=email name=id><button>Next</button></form>"
PROVIDERS = "<a href=/auth/a>Continue with Alder ID</a> <a href=/auth/b>Sign in with Birch</a>"
SMALL_PRINT = (
    "<p>The harbour board runs nine piers, two lighthouses and a museum of knots, all open in summer.</p>" * 30
)


def among_chrome(body, title="Harbour"):
    chrome = f"<div class=top-menu>{MENU}</div><div class=content>{body}</div><div id=footer>{SMALL_PRINT}</div>"
    return html(title, f"<div class=has-sidebar>{chrome}</div>")


WALLS = SIGN_INS | {
    "among much chrome": among_chrome(f"<h1>Log in</h1>{SIGN_IN_FORM}"),
    "among much chrome, under a lesser heading": framed("Harbour", f"<h3>Member login</h3>{SIGN_IN_FORM}")
    + SMALL_PRINT,
    "with a sales talk": framed("Sign in – Harbour", f"<h1>Sail more</h1>{SMALL_PRINT[:900]}{SIGN_IN_FORM}"),
    "no heading": framed("Harbour", f"{SIGN_IN_FORM}<a href=/reset>Forgot your password?</a>"),
    "a table of fields": html("", "<form><table><tr><td>Name:<td><input name=n><tr><td>PIN:<td><input type=password>"),
    "a welcome": framed("Harbour", f"<h1>Welcome back</h1><p>Enter your details below.</p>{SIGN_IN_FORM}"),
    "only an e-mail field": framed("Harbour", f"<h1>Welcome</h1>{NAME_FIRST}"),
    "single sign-on": framed("Harbour", f"<h1>Sign in to Harbour</h1>{PROVIDERS}"),
    "single sign-on with no heading": html("Harbour", "<img src=/logo.png><button>Log in with SSO</button>"),
    "a plea and a link": framed("Ferries", "<h1>Ferries</h1><p>You must <a href=/u>log in</a> to view this page.</p>"),
    "a protected post": framed(
        "Ferries", "<h1>Protected: Ferries</h1><form><p>This content is password protected.<input type=password></form>"
    ),
    "a wrong password": framed("Harbour", f"<h1>Sign in</h1><p>That did not match our records.</p>{SIGN_IN_FORM}"),
    "an unlisted language": html(
        "Höfnin", "<h1>Innskráning</h1><p>Velkomin aftur til okkar.<form><input type=password><button>Innskráning"
    ),
    **{
        heading: among_chrome(f"<h1>{heading}</h1><p>Lorem ipsum dolor sit amet.</p>{NAME_FIRST}")
        for heading in ("Anmelden", "Se connecter", "Logga in", "Zaloguj się", "Giriş yap", "Вход", "ログイン", "登录")
    },
}
BOX = f"<div><h2>Log in</h2>{SIGN_IN_FORM}</div>"
PAGES = {
    "a box in the header": html("Ferries", f"<header>{BOX}</header>{TIMES}"),
    "a box in a sidebar": html("Ferries", f"<div class=sidebar>{BOX}</div><h1>Ferries</h1><p>None today"),
    "a box before the text": html("Ferries", BOX + TIMES),
    "a box beside one figure": html("Level", f"{BOX}<p>4.2"),
    "a box beside a picture": html("Webcam", f"<h1>Webcam</h1><img src=/now.jpg>{BOX}"),
    "a box beside headlines": html(
        "News", BOX + "".join(f"<p><a href=/{n}>Pier {n} is closed today</a>" for n in "123")
    ),
    "a closed dialog": html("Ferries", f"<h1>No ferries today</h1><div class=modal>{BOX}</div>"),
    "a newsletter": framed("Harbour", "<h1>Sold out</h1><form><input type=email><button>Subscribe</button></form>"),
    "a button to sign in": html("Harbour", "<h1>Sold out</h1><button>Log in</button>"),
    "signing in to comment": framed("Ferries", f"{TIMES}<p>Please <a href=/login>log in</a> to comment.</p>"),
    "signing in for prices": framed("Rope", "<h1>Rope</h1><p>In stock</p><p><a href=/login>Log in</a> to see prices"),
    "news of signing in": framed("New login | Harbour", "<h1>New login</h1><p>It comes in May. <a href=/x>Log in</a>"),
    "registration": framed("Harbour", "<h1>Registration is open</h1><form><input type=password><button>Go</button>"),
}


@cases(WALLS)
def test_a_sign_in_page_in_place_fails_a_first_check_and_a_later_one(case):
    assert cause_of(case) is cause_of(FERRIES, case) is Cause.SIGN_IN


@pytest.mark.parametrize("address", ["/login", "/users/sign_in", "/portti?returnUrl=%2Fferries"])
def test_a_redirect_to_a_form_fails_however_much_the_page_says(address):
    body = html("Harbour", f"<h1>Harbour</h1>{SMALL_PRINT}{SIGN_IN_FORM}")
    assert cause_of(page(body, f"https://harbour.example{address}")) is Cause.SIGN_IN


def test_an_address_that_a_signed_out_browser_was_sent_to_is_no_page_to_watch():
    url = "https://harbour.example/login?next=/ferries"
    assert cause_of(page(WALLS["a form"], url), url=url) is Cause.SIGN_IN


@cases(PAGES)
def test_a_page_with_a_way_to_sign_in_is_content(case):
    assert reviewed(case).verdict.watched


@pytest.mark.parametrize("markup", MARKUP)
@pytest.mark.parametrize("place", ["top", "side", "inside"])
def test_a_box_anywhere_on_a_full_page_leaves_it_content(markup, place):
    assert all(reviewed(site_page(markup, subject, **{place: BOX})).verdict.watched for subject in SUBJECTS)


def test_a_page_that_has_moved_may_have_a_box():
    assert reviewed(page(PAGES["a box in the header"], "https://harbour.example/en/ferries?redirect=/ferries")).is_first


def test_a_long_page_with_a_box_is_content_though_its_address_names_the_one_asked_for():
    body = html("Harbour", f"<header>{SIGN_IN_FORM}</header><main><h1>News</h1>{SMALL_PRINT}</main>")
    assert reviewed(page(body, "https://harbour.example/aktuell?redirected_from=/ferries")).verdict.watched


def test_a_box_on_a_page_that_scripts_have_yet_to_draw_does_not_keep_it_from_the_browser():
    shell = html("Harbour", f"<div id=root></div>{SIGN_IN_FORM}<script src=/app.js></script>")
    assert reviewed(shell).is_first
    assert cause_of(shell.replace("<div id=root></div>", "")) is Cause.SIGN_IN
