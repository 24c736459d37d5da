"""Checks and previews run end to end on a Fetcher that is not HTTP."""

from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

import pytest

from feedscout.fetch.fetcher import FetchedPage, Purpose, StatusError
from feedscout.fetch.session import LoginSession
from feedscout.logins import module_of
from feedscout.model.credentials import Cookie
from feedscout.model.urldata import URLData
from feedscout.service.preview import find_file, preview
from tests.support.pictures import square
from tests.support.reading import swaps

HOME = "https://harbour.example"
FORM = '<form method="post" action="/login"><input name="user"><input name="password" type="password"></form>'


class MemoryFetcher:
    """Answers from a dictionary of paths: text is a page, and bytes are a file."""

    def __init__(self, content, sign_ins, settings, now, typed_hosts, logins):
        self._content, self._sign_ins, self._now, self._logins = content, sign_ins, now, logins

    def fetch(self, source, known, purpose=Purpose.WATCHED, cut_at=None):
        if not source.login_hash:
            return FetchedPage(self._page(source.url))
        auth = MemoryAuth(self._logins.store.credentials(source.login_hash))
        session = LoginSession(self._logins, source.login_hash, auth, self._now)

        def request():
            page = self._page(source.url if auth.cookies else f"{HOME}/login")
            session.check_reply(source, purpose, page)
            return FetchedPage(page)

        def browse(step):
            if step.body is None:
                return self._page(step.url)
            self._sign_ins.append(dict(parse_qsl(step.body)))
            auth.restore([Cookie("harbour.example", "/", "session", "1", True)])
            return self._page(source.url)

        return session.run(source, purpose, request, browse)

    def open_file(self, source, known, seconds, purpose=Purpose.WATCHED):
        data = self._look_up(source.url)
        return nullcontext(
            SimpleNamespace(
                url=source.url, headers={}, head=data, validators=None, has_marked_end=True, chunks=lambda *_: [data]
            )
        )

    def crawl(self, source, wanted_types, cut_at=None):
        return self._page(source.url) if isinstance(self._look_up(source.url), str) else None

    def close(self):
        pass

    def _page(self, url):
        body = self._look_up(url).encode()
        return URLData(url=url, body=body, headers={"Content-Type": "text/html"}, fetched_at=self._now())

    def _look_up(self, url):
        if (path := urlsplit(url).path) not in self._content:
            raise StatusError(url, 404)
        return self._content[path]


class MemoryAuth:
    def __init__(self, credentials):
        self.login, self.origin, self.cookies = module_of(credentials.login), credentials.origin, ()

    def covers(self, url):
        return url.startswith(self.origin)

    def restore(self, cookies):
        self.cookies = tuple(cookies)


@pytest.fixture
def sign_ins():
    return []


@pytest.fixture
def content(local, sign_ins, monkeypatch):
    """What the fetcher serves. Any use of HTTP fails the test before a name is looked up."""
    monkeypatch.setattr("feedscout.fetch.guard.Guard.connect", lambda *_: pytest.fail("a connection was attempted"))
    served = {}
    local.backend = replace(local.backend, make_fetcher=partial(MemoryFetcher, served, sign_ins))
    return served


def test_a_page_gives_an_entry_when_it_changes_and_an_error_when_it_is_gone(local, content):
    local.save(url=f"{HOME}/fares")
    for fare in (2, 2, 3):
        content["/fares"] = f"<p>Fare {fare}"
        local.fire()
    assert swaps(local.changes()) == [("2", "3")]
    content.clear()
    assert local.check_now().error == "HTTP 404 Not Found"


def test_pictures_come_through_it(local, content):
    content["/roster"] = '<h1>Duty roster</h1><img src="/roster.png" alt="roster">'
    local.save(url=f"{HOME}/roster", check_embedded_resources=True)
    for shade in (1, 2):
        content["/roster.png"] = square(shade)
        local.fire()
    (entry,) = local.changes()
    assert entry.summary.count("<img") == 2


def test_a_listings_next_page_comes_through_it(local, content):
    content["/news"] = '<article><a href="/a">The pier opens</a></article><a rel="next" href="/older">Next</a>'
    content["/older"] = '<article><a href="/b">The ferry is late</a></article>'
    local.save(url=f"{HOME}/news", module={"items": {"item": "article", "pages": 2}})
    local.fire()
    assert [entry.title for entry in local.changes()] == ["The pier opens", "The ferry is late"]


def test_the_spider_finds_a_file_and_the_scout_downloads_it(local, content):
    content |= {"/": '<a href="/rates-2.pdf">Rates</a>', "/rates-2.pdf": b"%PDF-1.7 rates"}
    local.save(url=f"{HOME}/rates-1.pdf", module="file")
    local.fire()
    assert local.download(local.show()["download_url"]) == content["/rates-2.pdf"]


def test_a_session_signs_in_through_it_once(local, content, sign_ins):
    content["/login"] = FORM
    local.save(url=f"{HOME}/fares", login={"form": {"url": "/login", "username": "ann", "password": "dummy-password"}})
    for fare in (2, 3):
        content["/fares"] = f'<p>Fare {fare}<p><a href="/logout">Sign out</a>'
        local.fire()
    assert (swaps(local.changes()), sign_ins) == ([("2", "3")], [{"user": "ann", "password": "dummy-password"}])


def test_previews_come_through_it(local, content):
    content |= {"/": '<title>Harbour</title><a href="/rates-2.pdf">Rates</a>', "/rates-2.pdf": b"%PDF-1.7 rates"}
    backend, parse = local.backend, local.account().parse
    page, file = parse({"url": HOME}), parse({"url": f"{HOME}/rates-1.pdf", "module": "file"})
    _, review = preview(page, None, backend.settings, backend.now, make_fetcher=backend.make_fetcher)
    found = find_file(file, None, backend.settings, backend.now, make_fetcher=backend.make_fetcher)
    assert (review.title, found.choice.url) == ("Harbour", f"{HOME}/rates-2.pdf")
