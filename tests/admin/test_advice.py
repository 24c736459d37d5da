"""A failure's cause and advice speak of the editor's controls, and of no key of a watch document."""

import re

import pytest

from feedscout.admin.pages.explanations import cause_and_advice
from feedscout.blocked.incomplete import IncompleteError
from feedscout.blocked.phrases import Cause
from feedscout.model.credentials import WRONG_PASSWORD, password_would_leave, why_refused
from tests.support.visitors import Person

ERRORS = {
    Cause.SIGN_IN.told(): "Sign-in form",
    Cause.DENIED.told(): "Login",
    Cause.SHELL.told(): "Use a browser",
    password_would_leave("id.example"): "Address of the sign-in page",
    "login failed: the page leads to no sign-in form; give its address as the login's `url`": "Login",
    why_refused(["code"], ["password"], has_totp=False): "Key for one-time codes",
    why_refused(["code"], ["code"], has_totp=True): "Key for one-time codes",
    f"login failed: {WRONG_PASSWORD} (the site shows its sign-in form, or not the text of `signed_in`)": "Password",
    "login failed: (the page still offers to sign in; if it does so to members too, give `signed_in`)": "User name",
    "login failed: the sign-in form has a captcha; use a cookies login": "Cookies",
    "login failed: the cookies do not sign us in; copy fresh ones from a browser (HTTP 401)": "Cookies",
    "x, and `render: never` allows no browser; leave that out, or use a cookies login": "Automatically",
    "nothing found: the page has no list of items; name them with the option `item`": "Item",
    "the page's structured data has several products; give the value module a `selector`": "One price or number",
    "HTTP 404. It is lost. Give the page that links to the file as `parent`, or another `start`": "Parent page",
    "the file is gone from its parent page https://example.org/": "Parent page",
    "wait_for: 'Fares' did not appear within 30 s": "Wait for",
    "the page did not settle within 30 s; if it is complete as it is, give `wait_for` a text that it shows": "Always",
    "step 2 (click 'More') failed: it is not there": "Steps",
    "nothing found: the page stays empty in a browser too": "Steps",
    "HTTP 401 Unauthorized": "HTTP Basic",
    "HTTP 403 Forbidden": "Headers",
    "HTTP 404 Not Found": "A moving file",
}
OTHERS = [
    "the page is over the size limit of 5 MB (FEEDSCOUT_MAX_PAGE_MB)",
    "intranet is not a public address; the operator can list it in FEEDSCOUT_ALLOW_HOSTS",
    "this is JSON, so the option `link` needs a query: it is empty",
    "nothing found: the selector 'main' matches nothing on the page",
    "HTTP 503 Service Unavailable",
    str(IncompleteError("the page stops halfway")),
    "something else",
    *(cause.told() for cause in Cause),
]


@pytest.mark.parametrize("in_editor", [False, True])
@pytest.mark.parametrize("error", [*ERRORS, *OTHERS])
def test_no_key_or_setting_is_named(error, in_editor):
    cause, advice = cause_and_advice(error, in_editor=in_editor)
    assert not re.search(r"[`_<\[\]]|--", cause + advice)
    assert re.fullmatch(r"(?:[A-Z]|feedscout).*\.", advice)
    assert not (in_editor and re.search("Edit|Check now|keeps trying", advice))


def test_each_named_control_is_in_the_editor_by_that_name(local):
    editor = Person(local).open("/new?url=https://example.org/").text
    for error, label in ERRORS.items():
        cause, advice = cause_and_advice(error)
        assert f"“{label}”" in advice
        assert "nder Edit" in advice
        assert [each for each in re.findall("“(.*?)”", cause + advice) if each not in editor] == []
