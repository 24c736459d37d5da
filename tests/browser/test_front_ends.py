"""Pages made with React, Vue, Lit and Next.js, from the address to the feed. `make test-browser` builds them."""

import json
import mimetypes
import time

import pytest

from tests.support.apps import JOBS, count_renders, serve_json
from tests.support.worlds import ROOT

pytestmark = pytest.mark.browser

BUILT = ROOT / ".tools/front_ends/out"
OLDER = ["Cook for the staff canteen", "Diver for hull inspections", "Clerk in the customs shed"]


@pytest.fixture
def renders(local, site):
    """Serves what was built, and gives the list of renders."""
    assert BUILT.is_dir(), "run make test-browser"
    for file in (each for each in BUILT.rglob("*") if each.is_file()):
        path = f"/{file.relative_to(BUILT).as_posix()}".removesuffix(".html")
        site.serve(path, file.read_bytes(), content_type=mimetypes.guess_type(file)[0] or "text/plain")
    return count_renders(local)


def titles(checked):
    assert checked.error is None
    return [news.title for news in checked.news if "status" not in news.categories]


class Board:
    def __init__(self, site):
        self.site, self.ids = site, {}
        site.page('<div id="root"></div><script src="/jobs.js"></script>')
        site.routes = Routes(site.routes)
        self.show(JOBS)

    def show(self, *pages, delay=0):
        for number, names in enumerate(pages, start=1):
            jobs = [{"id": self.ids.setdefault(name, len(self.ids) + 1), "title": name} for name in names]
            self.site.routes[f"/api/jobs?page={number}"] = self._answer(jobs, number < len(pages), delay)

    def _answer(self, jobs, more, delay):
        def answer(handler):
            time.sleep(delay)
            reply = {"jobs": jobs, "more": more, "requestId": f"r{time.monotonic_ns():x}", "now": int(time.time())}
            handler.reply(json.dumps(reply), content_type="application/json")

        return answer


class Routes(dict):
    def get(self, path, default):
        if path.startswith("/api/ping"):
            return lambda handler: handler.reply(json.dumps({"at": time.time()}), content_type="application/json")
        return super().get(path, default)


def test_a_react_list_is_followed_by_its_api_and_not_by_its_heartbeat(local, site, renders):
    board = Board(site)
    local.save()
    assert titles(local.check_now()) == JOBS

    site.requests.clear()
    assert titles(local.check_now()) == []
    assert (site.paths, len(renders)) == (["/api/jobs?page=1"], 1)

    board.show(["Lighthouse keeper for the winter", *JOBS])
    assert titles(local.check_now()) == ["Lighthouse keeper for the winter"]


def test_an_api_that_fails_is_a_failed_check_though_the_page_says_that_there_is_nothing(local, site, renders):
    board = Board(site)
    local.save(module="diff")
    local.check_now()

    site.serve("/api/jobs?page=1", "Down", 503)
    failed = local.check_now()
    assert failed.error == f"the page could not load {site.host}/api/jobs: HTTP 503 Service Unavailable"

    board.show(JOBS)
    assert (titles(local.check_now()), local.changes()) == ([], [])


def test_load_more_is_pressed_until_it_has_gone_and_every_page_is_followed(local, site, renders):
    board = Board(site)
    board.show(JOBS, OLDER[:2], OLDER[2:])
    local.save(render={"steps": [{"click": {"text": "Load more", "times": 10}}]})
    assert titles(local.check_now()) == JOBS + OLDER
    assert (titles(local.check_now()), len(renders)) == ([], 1)

    board.show(JOBS, OLDER[:2], [*OLDER[2:], "Welder in the dry dock"])
    assert titles(local.check_now()) == ["Welder in the dry dock"]


def test_a_slow_reply_is_awaited_and_one_that_is_too_slow_is_no_change(local, site, renders):
    board = Board(site)
    board.show(JOBS, delay=2)
    local.save()
    assert titles(local.check_now()) == JOBS

    board.show(JOBS, delay=12)
    local.configure(timeout=5)
    local.wait(days=1)
    waited_for = f"{site.host}/api/jobs has not answered"
    assert local.check_now().error == f"the page did not settle within 5 s: {waited_for}"
    assert len(local.changes()) == len(JOBS)


def serve_kettle(site, small=4990, large=6990, stock=True):
    def answer(handler):
        asked = json.loads(site.requests[-1].body)["variables"]["id"]
        product = {"name": f"Steel {asked}", "cents": {"small": small, "large": large}, "stock": stock}
        handler.reply(json.dumps({"data": {"product": product}}), content_type="application/json")

    site.page('<div id="app"></div><script src="/product.js"></script>')
    site.routes["/graphql"] = answer


def test_a_vue_product_behind_a_fragment_tells_its_price_and_stock(local, site, renders):
    serve_kettle(site)
    local.save(path="/page#/kettle")
    local.check_now()
    assert (titles(local.check_now()), len(renders)) == ([], 1)

    serve_kettle(site, small=4490)
    assert titles(local.check_now()) == ["Steel kettle: 49.90 € → 44.90 €"]

    serve_kettle(site, small=4490, stock=False)
    (title,) = titles(local.check_now())
    assert "out of stock" in title.lower()


def test_a_step_chooses_the_size_whose_price_is_watched(local, site, renders):
    serve_kettle(site)
    steps = [{"select": {"selector": "#size", "value": "2 litres"}}]
    local.save(path="/page#/kettle", render={"steps": steps}, filters=[{"css": ".price"}])
    local.check_now()

    serve_kettle(site, small=100, large=5990)
    (title,) = titles(local.check_now())
    assert "€69.90 → €59.90" in title


def test_web_components_are_read_and_a_list_that_was_empty_is_followed_too(local, site, renders):
    site.page('<status-board></status-board><script src="/status.js"></script>')
    services = [{"name": "Ticket shop", "state": "Operational"}, {"name": "Timetable", "state": "Operational"}]
    serve_json(site, "/api/services", services)
    serve_json(site, "/api/incidents", [])
    local.save()
    local.check_now()
    assert (titles(local.check_now()), len(renders)) == ([], 1)

    serve_json(site, "/api/incidents", [{"text": "Card payments are failing at the east gate."}])
    assert titles(local.check_now()) == ["Added: Card payments are failing at the east gate."]

    serve_json(site, "/api/services", [services[0] | {"state": "Degraded"}, services[1]])
    assert titles(local.check_now()) == ["Ticket shop: Operational → Degraded"]


def test_next_js_is_rendered_only_where_its_server_leaves_the_content_out(local, site, renders):
    local.save("fares", "/fares")
    assert (local.check_now("fares").error, local.show("fares")["rendering"], renders) == (None, None, [])

    stories = [{"slug": f"story-{len(title)}", "title": title} for title in JOBS]
    serve_json(site, "/api/news", stories)
    local.save("news", "/news")
    assert titles(local.check_now("news")) == JOBS
    assert (titles(local.check_now("news")), len(renders)) == ([], 1)

    serve_json(site, "/api/news", [{"slug": "storm", "title": "The ferry stays in port on Friday"}, *stories])
    assert titles(local.check_now("news")) == ["The ferry stays in port on Friday"]
