import base64
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.cli.test_serve import started

FLAGS = ["--disable-gpu", "--disable-quic"]


@pytest.fixture
def function_url(aws, monkeypatch):
    """Sends the admin function an event of payload version 2.0, and gives its answer with the body decoded."""
    monkeypatch.setenv("FEEDSCOUT_FETCH_FUNCTION", "fetch")
    monkeypatch.setenv("FEEDSCOUT_NOTIFY_FUNCTION", "notify")

    def send(method, path, query="", headers=(), **parts):
        event = {
            "version": "2.0",
            "rawPath": path,
            "rawQueryString": query,
            "headers": {"host": "admin.example", **dict(headers)},
            "requestContext": {"http": {"method": method, "protocol": "HTTP/1.1", "sourceIp": "127.0.0.1"}},
        }
        answer = aws.invoke("admin", event | parts)
        assert answer["isBase64Encoded"]
        return answer | {"body": base64.b64decode(answer["body"]).decode()}

    return send


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    assert program, "install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=FLAGS)


@pytest.fixture
def page(browser, cli, monkeypatch, request):
    """Signed in at `page.base`. The test fails if a script does, or if the browser asks any other host for anything."""
    monkeypatch.setenv("FEEDSCOUT_ALLOW_HOSTS", "127.0.0.1")
    expect.set_options(timeout=30_000)
    options, faults = getattr(request, "param", {}), []
    with (
        started("serve") as printed,
        browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options) as context,
    ):
        link, page = printed["Sign in to the web app"], context.new_page()
        base = page.base = link.partition("/sign-in")[0]
        page.on("pageerror", faults.append)
        page.on("console", lambda message: "Content Security Policy" in message.text and faults.append(message.text))
        page.on("request", lambda sent: sent.url.startswith(f"{base}/") or faults.append(sent.url))
        page.goto(link)
        yield page
    assert faults == []
