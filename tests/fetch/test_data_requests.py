"""Which requests stand in for a render, and when the page is rendered all the same. The browser is stood in for."""

import json
import time
import tracemalloc
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count
from urllib.parse import urljoin

import pytest
import requests

from feedscout.browser.job import Exchange, Outcome, Rendered
from feedscout.errors import CheckError
from feedscout.fetch.browser_fetcher import BrowserFetcher
from feedscout.fetch.fetcher import StatusError
from feedscout.model.render import LENIENT_AFTER, RenderOptions
from feedscout.model.settings import Settings
from feedscout.model.source import Source
from tests.support.apps import JOBS, serve_app, serve_jobs, serve_json


class App:
    """A page that makes the requests in `calls`, and shows `text`."""

    def __init__(self, site):
        self.site, self.known, self.later = site, None, timedelta(0)
        self.calls, self.text, self.options = [{"url": "/api/jobs"}], "\n".join(JOBS), RenderOptions()
        self.after_render = lambda: None
        serve_app(site)
        serve_jobs(site)

    def is_rendered(self):
        """Checks once."""
        settings = Settings(allow_hosts=frozenset({"127.0.0.1", "localhost"}))
        fetcher = BrowserFetcher(settings, lambda: datetime.now(UTC) + self.later, renderer=self._render)
        with closing(fetcher):
            fetched = fetcher.fetch(Source(url=f"{self.site.url}/page", render=self.options), self.known)
        self.known = fetched.validators
        return fetched.page is not None

    def learn(self):
        assert self.is_rendered()
        return [each.url.removeprefix(self.site.url) for each in self.known.last_render.data_requests]

    def _render(self, job):
        exchanges = tuple(map(self._exchange, self.calls))
        self.after_render()
        return Outcome(page=Rendered(url=job.url, html="<p>Drawn", text=self.text, exchanges=exchanges))

    def _exchange(self, call):
        call = {"kind": "data", "method": "GET", **call, "url": urljoin(self.site.url, call["url"])}
        if "reply" not in call:
            with requests.Session() as session:
                session.trust_env = False
                reply = session.request(call["method"], call["url"], headers=call.get("headers"), data=call.get("body"))
            call["reply"] = reply.content.decode()
        return Exchange(**call)


@pytest.fixture
def app(site):
    return App(site)


def answering(site, path, answer):
    site.routes[path] = lambda handler: handler.reply(json.dumps(answer(handler)), content_type="application/json")


def test_the_page_is_rendered_when_the_answer_changes_on_an_error_and_once_a_day(app, site):
    assert (app.learn(), app.is_rendered()) == (["/api/jobs"], False)

    serve_jobs(site, JOBS[::-1])
    assert (app.is_rendered(), app.is_rendered()) == (True, False)

    app.later = timedelta(hours=23)
    assert not app.is_rendered()
    app.later = timedelta(hours=24)
    assert (app.is_rendered(), app.is_rendered()) == (True, False)

    site.serve("/api/jobs", "Gone", 404)
    assert app.is_rendered()


def test_a_clock_that_was_set_back_does_not_put_off_the_daily_render(app):
    app.learn()
    app.later = timedelta(days=-3)
    assert app.is_rendered()


def test_a_request_to_wait_is_not_answered_with_a_render(app, site):
    app.learn()
    site.serve("/api/jobs", "Slow down", 429)
    with pytest.raises(StatusError):
        app.is_rendered()


def test_the_poll_is_conditional(app, site):
    serve_json(site, "/api/jobs", JOBS, etag='"1"')
    app.learn()
    assert (app.is_rendered(), site.requests[-1].headers["If-None-Match"]) == (False, '"1"')


def test_the_order_of_keys_and_fields_that_differ_in_every_answer_do_not_count(app, site):
    serial, titles = count(), list(JOBS)

    def answer(_):
        jobs = [{"title": title, "click": f"tok{next(serial)}"} for title in titles]
        fields = [
            ("jobs", jobs),
            ("now", int(time.time())),
            ("r", 1 / (next(serial) + 3.1416)),
            ("at", datetime.now(UTC).isoformat(timespec="seconds")),
        ]
        return dict(fields[:: 1 if next(serial) % 2 else -1])

    answering(site, "/api/jobs", answer)
    assert (app.learn(), app.is_rendered()) == (["/api/jobs"], False)
    titles[1] = "Diver"
    assert app.is_rendered()


def test_a_shown_value_that_differs_in_every_answer_is_not_ignored(app, site):
    cents = count(4990)
    answering(site, "/api/jobs", lambda _: {"title": JOBS[0], "cents": next(cents)})
    app.text += "\n€49.90"
    assert app.learn() == []


def test_a_price_that_is_not_shown_as_it_is_sent_is_not_ignored_either(app, site):
    net = count(4100)
    answering(site, "/api/jobs", lambda _: {"title": JOBS[0], "net": next(net)})
    app.text += "\n€49.61"
    assert app.learn() == []


@pytest.mark.parametrize(
    ("before", "after"), [({"left": 3, "open": True}, {"left": 3, "open": False}), ({"items": []}, {"items": [1]})]
)
@pytest.mark.parametrize("path", ["/api/jobs", "/api/other"])
def test_an_answer_that_changed_just_after_the_render_is_not_taken_for_the_same(app, site, path, before, after):
    shown = {"jobs": JOBS} if path == "/api/jobs" else {}
    app.calls = [{"url": each} for each in {"/api/jobs", path}]
    serve_json(site, path, shown | before)
    app.after_render = lambda: serve_json(site, path, shown | after)
    assert app.learn() == []


def test_every_answer_that_may_bring_content_is_polled_and_no_heartbeat_or_beacon(app, site):
    beats = count(70000)
    answering(site, "/api/beat", lambda _: {"n": next(beats)})
    serve_json(site, "/api/alerts", [])
    serve_json(site, "/collect", {"ok": True})
    app.calls += [{"url": "/api/beat"}, {"url": "/api/alerts"}, {"url": "/collect", "method": "POST", "body": "seen"}]
    assert app.learn() == ["/api/jobs", "/api/alerts"]
    assert site.paths.count("/collect") == 1


@pytest.mark.parametrize("reply", ['{"inStock": false}', '{"price": 1500}', '{"status": "sold_out"}', "[]"])
@pytest.mark.parametrize("call", [{"method": "POST"}, {"url": "/api/for-members"}])
def test_a_reply_that_may_stand_for_something_shown_and_cannot_be_polled_rules_polling_out(app, site, call, reply):
    site.serve("/api/stock", reply)
    app.calls.append({"url": "/api/stock", "reply": reply} | call)
    assert app.learn() == []


@pytest.mark.parametrize("reply", [{"inStock": False}, {"status": "sold_out"}, [], True])
def test_another_sites_short_reply_is_polled_and_its_long_settings_are_not(app, site, other_site, reply):
    app.site.url, far = site.url.replace("127.0.0.1", "localhost"), other_site.url
    serve_json(other_site, "/stock", reply)
    serve_json(other_site, "/settings", {"vendors": list(range(1000, 2000))})
    app.calls += [{"url": f"{far}/stock"}, {"url": f"{far}/settings"}]
    assert app.learn() == ["/api/jobs", f"{far}/stock"]


def test_a_time_that_is_content_counts_even_when_it_is_now(app, site):
    serve_jobs(site, next_departure=int(time.time()) + 60)
    assert (app.learn(), app.is_rendered()) == (["/api/jobs"], False)
    serve_jobs(site, next_departure=int(time.time()) + 90)
    assert app.is_rendered()


def test_what_the_table_could_not_hold_is_not_kept(app, site):
    serial = count()
    answering(site, "/api/jobs", lambda _: {"jobs": JOBS, "\ud800": f"tok{next(serial)}"})
    assert app.learn() == []


def test_a_long_name_above_a_long_list_takes_little_memory(app, site):
    serve_jobs(site, **{"k" * 10_000: [0] * 20_000})
    tracemalloc.start()
    learned, (_, peak) = app.learn(), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (learned, peak < 50_000_000) == (["/api/jobs"], True)


def test_a_query_is_posted_as_the_page_posted_it_but_for_secret_headers(app, site):
    headers = {"content-type": "application/json", "x-locale": "en", "authorization": "Bearer visitor", "sec-ch": "1"}
    app.calls = [{"url": "/api/jobs", "method": "POST", "body": '{"query": "jobs"}', "headers": headers}]
    app.learn()
    assert not app.is_rendered()
    sent = site.requests[-1]
    assert (sent.method, sent.body, sent.headers["x-locale"]) == ("POST", b'{"query": "jobs"}', "en")
    assert "visitor" not in repr(app.known)


def test_an_answer_that_needs_the_browsers_token_is_not_polled(app, site):
    answering(site, "/api/jobs", lambda handler: JOBS if handler.headers["x-token"] else [])
    app.calls = [{"url": "/api/jobs", "headers": {"x-token": "t"}}]
    assert (app.learn(), app.is_rendered()) == ([], True)


def test_the_time_is_taken_out_of_an_address_and_a_body_that_holds_it_is_not_repeated(app, site):
    now = int(time.time() * 1000)
    for path in (f"/api/jobs?page=1&_={now}", "/api/jobs?page=1"):
        serve_jobs(site, path=path)
    app.calls = [{"url": f"/api/jobs?page=1&_={now}"}]
    assert app.learn() == ["/api/jobs?page=1"]

    app.calls, app.known = [{"url": "/api/jobs", "method": "POST", "body": f'{{"until": {now}}}'}], None
    assert app.learn() == []


@pytest.mark.parametrize(
    "other",
    [
        {"kind": "stream", "url": "/socket", "reply": ""},
        {"kind": "stream", "url": "/events", "reply": None},
        {"url": "/api/binary", "reply": None},
    ],
)
def test_a_page_with_data_that_cannot_be_compared_is_always_rendered(app, other):
    app.calls.append(other)
    assert app.learn() == []


def test_so_is_one_whose_text_came_from_no_request_and_one_that_is_compared_by_pixels(app):
    app.options = RenderOptions(compares_pixels=True)
    assert app.learn() == []
    app.options, app.text = RenderOptions(), "Written into the script"
    assert app.learn() == []


def test_fragments_of_html_frames_and_jsonp_are_polled_too(app, site):
    site.serve("/rows", f"<tr><td>{JOBS[0]}</td></tr>")
    site.page(f"<p>{JOBS[1]}</p>", "/frame")
    site.serve("/data.js", f'show({{"title": "{JOBS[2]}"}});', content_type="text/javascript")
    app.calls = [{"url": "/rows"}, {"url": "/frame", "kind": "frame"}, {"url": "/data.js", "kind": "script"}]
    assert (app.learn(), app.is_rendered()) == (["/rows", "/frame", "/data.js"], False)


@pytest.mark.parametrize(
    "body",
    [
        '<p>Applications close on {}.</p><script nonce="{}"></script>',
        '<div id="root"></div><script>window.state = {{"closes": "{}"}}; // {}</script>',
    ],
)
def test_the_page_itself_is_polled_if_it_has_content_of_its_own(app, site, body):
    site.page(body.format("Friday", 1))
    app.text += "\nApplications close on Friday."
    assert (app.learn(), app.is_rendered()) == (["/page", "/api/jobs"], False)
    site.page(body.format("Monday", 1))
    assert app.is_rendered()


@pytest.mark.parametrize("path", ["/data/jobs.8f3a9c21d4.json", "/assets/jobs-DxK_qzWa.json"])
def test_and_if_it_names_the_version_of_its_data(app, site, path):
    app.calls = [{"url": serve_jobs(site, path=path).removeprefix(site.url)}]
    assert app.learn() == ["/page", path]


@pytest.mark.parametrize(
    "body",
    ['<div id="root" data-open="{}"></div><script nonce={}></script>', "<script nonce={1}>window.open={0}</script>"],
)
def test_and_if_it_hands_its_scripts_a_setting(app, site, body):
    nonces, is_open = count(), 1
    site.routes["/page"] = lambda asked: asked.reply("<!doctype html>" + body.format(is_open, next(nonces)))
    assert (app.learn(), app.is_rendered()) == (["/page", "/api/jobs"], False)
    is_open = 0
    assert app.is_rendered()


def test_a_query_that_newly_answers_with_a_servers_error_fails_the_check(app, site):
    app.calls = [{"url": "/api/jobs", "method": "POST", "body": '{"query": "jobs"}'}]
    app.learn()
    serve_jobs(site, errors=[{"message": "No such vacancy"}])
    assert app.is_rendered()
    serve_jobs(site, errors=[{"message": "Oops", "extensions": {"code": "INTERNAL_SERVER_ERROR"}}])
    with pytest.raises(CheckError, match="api/jobs: it answered with a server's error"):
        app.is_rendered()

    app.known = replace(app.known, last_render=app.known.last_render.after(LENIENT_AFTER))
    app.learn()
    app.later = timedelta(days=1)
    assert app.is_rendered()


def test_too_many_requests_are_not_kept(app, site):
    app.calls = [{"url": serve_jobs(site, path=f"/api/{n}").removeprefix(site.url)} for n in range(13)]
    assert app.learn() == []
