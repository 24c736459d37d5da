"""Signing in, tokens and uploads, through the deployed Function URL."""

from http.cookies import SimpleCookie
from urllib.parse import urlsplit

import pytest

from feedscout.admin.routing import MAX_BODY_BYTES
from tests.support.emulator import NAME, eventually
from tests.support.reading import changes_in, swaps
from tests.support.visitors import Answered

pytestmark = pytest.mark.stack


class Browser:
    """Keeps cookies and follows redirects. A real jar would send none, since the emulator has no TLS."""

    def __init__(self, stack):
        self.stack, self.cookies, self.path = stack, SimpleCookie(), ""

    def open(self, path, method="GET", site="same-origin", **body):
        cookies = "; ".join(f"{name}={kept.coded_value}" for name, kept in self.cookies.items() if kept.value)
        answer = self.stack.admin(method, path, headers={"Cookie": cookies, "Sec-Fetch-Site": site}, **body)
        for header in answer.raw.headers.getlist("Set-Cookie"):
            self.cookies.load(header)
        if answer.status_code == 303:
            return self.open(answer.headers["Location"])
        self.path = path
        return Answered(answer.status_code, dict(answer.headers), answer.content)


@pytest.fixture
def link(stack, cli, monkeypatch):
    """The path of a sign-in link for a user who is removed afterwards."""
    monkeypatch.setenv("FEEDSCOUT_STACK", NAME)
    cli("user", "add", "editors")
    parts = urlsplit(cli("sign-in", "--user", "Editors").strip())
    yield f"{parts.path}?{parts.query}"
    cli("user", "remove", "editors", "--with-watches")


def test_a_user_signs_in_makes_a_token_and_is_signed_out(stack, cli, link):
    browser, other = Browser(stack), Browser(stack)
    assert "Sign in" in browser.open("/account?from=a%2Cb").text
    account = browser.open(link)
    assert (browser.path, "Signed in as editors" in account.text) == ("/account?from=a%2Cb", True)
    cookie = browser.cookies["__Host-feedscout"]
    assert (cookie["secure"], cookie["httponly"], cookie["samesite"]) == (True, True, "Lax")

    form = dict(account.fields("#tokens form")) | {"label": "Árlista"}
    token = browser.open("/account/tokens", "POST", data=form).tree.css_first("#new-token").attributes["value"]
    assert stack.admin("GET", "/api/watches", headers={"Authorization": f"Bearer {token}"}).status_code == 200
    assert len(browser.open("/account/tokens", "POST", data=form).texts("#tokens li")) == 1

    assert "This one" in other.open("/sign-in", "POST", data={"key": token, "next": "/account"}).text
    assert other.open("/sign-out", "POST", site="cross-site").status == 403
    assert "You are signed out." in other.open("/sign-out", "POST", data={"csrf": "stale"}).text
    assert "1 session" in cli("token", "revoke", link)
    assert browser.open("/account").texts("h1") == ["Sign in"]


def test_an_uploaded_list_becomes_watches_whose_changes_reach_cloudfront(stack, cli, site, link):
    browser = Browser(stack)
    browser.open(link)
    form = {"csrf": browser.open("/transfer").tree.css_first("[name=csrf]").attributes["value"], "action": "import"}
    url = site.page("<p>Fare 2")
    listed = f"- id: ferry\r\n  url: {url}\r\n  title: Hűtő és komp\r\n  triggers: 0 8 29 2 *\r\n".encode("utf-16")

    def upload(content, **fields):
        return browser.open("/transfer", "POST", data=form | fields, files={"file": ("lista.yaml", content)})

    assert (upload(listed, csrf="stale").status, upload(b"\xff" * (MAX_BODY_BYTES + 1)).status) == (403, 413)
    assert "Added 1" in upload(listed).text
    cli("check", "ferry", "--user", "editors")
    site.page("<p>Fare 3")
    cli("check", "ferry", "--user", "editors")
    watch = browser.open("/watches/ferry")
    assert "Hűtő és komp" in watch.text
    feed_url = watch.tree.css_first("#feed").attributes["value"]
    assert swaps(eventually(lambda: changes_in(stack.get(feed_url).content))) == [("2", "3")]
