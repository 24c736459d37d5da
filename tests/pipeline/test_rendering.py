"""When a watch is moved to a browser, and what that does to its feed. The browser is stood in for."""

import json
from contextlib import suppress
from itertools import count

import pytest

from feedscout.browser.job import Exchange, Failure, Outcome, Rendered
from feedscout.errors import PlatformError
from feedscout.pipeline.process import process
from feedscout.service.doctor import examine
from tests.pipeline.test_commit import queued_job
from tests.support.apps import JOBS, count_renders, serve_json
from tests.support.spies import Crash, spied

SCRIPT = '<script src="/app.js"></script>'
SHELL = f'<div id="root"></div>{SCRIPT}'
TEXT = "<h1>Fares</h1><p>A single ticket costs {} euros.</p>"
WIDGET = "<p>Questions about the crossing are answered in our chat.</p>"


class Browser:
    def __init__(self, world):
        self.html, self.failure = TEXT.format(4), None
        self.jobs = count_renders(world, self._render)

    def _render(self, job):
        html = self.html(job) if callable(self.html) else self.html
        page = Rendered(url=job.url, html=f"<!doctype html><title>Harbour</title>{html}{SCRIPT}", text="")
        return Outcome(failure=self.failure) if self.failure else Outcome(page=page)


@pytest.fixture
def browser(world):
    if hasattr(world, "add_dead_letter_queues"):  # for `examine`
        world.add_dead_letter_queues()
    return Browser(world)


def changes(world, name="w"):
    checked = world.check_now(name)
    assert checked.error is None
    return [news.title for news in checked.news if "status" not in news.categories]


def sources(world):
    return {key[0] for key in world.rows() if key[0].startswith("source#")}


FIVE = ["A single ticket costs 4 → 5 euros."]


@pytest.mark.parametrize(
    ("page", "filters"),
    [
        (SHELL, []),
        (f'<h1>Fares</h1><div id="list">Loading…</div>{SCRIPT}', []),
        (f"<nav><a href=/>Home</a></nav><main><h1>Fares</h1></main>{SCRIPT}", []),
        (f'<h1>Fares</h1><div id="list">Bezig met laden…</div>{SCRIPT}', []),
        (f"{WIDGET}{SCRIPT}", [{"css": "h1 + p"}]),
        (f"{WIDGET}<h1>Fares</h1><p>Please wait</p>{SCRIPT}", [{"css": "h1 + p"}]),
    ],
)
def test_auto_moves_a_new_watch_in_its_first_check_and_remembers(world, site, browser, page, filters):
    site.page(page)
    world.save(filters=filters)
    assert (changes(world), world.notices(), len(browser.jobs)) == ([], ["Now watching"], 1)
    assert (world.show()["render"], world.show()["rendering"]["chosen_by"]) == ("auto", "auto")

    browser.html = TEXT.format(5)
    assert (changes(world), len(browser.jobs), len(sources(world))) == (FIVE, 2, 1)
    assert examine(world.backend) == []


@pytest.mark.parametrize(
    "page",
    [
        TEXT.format(4) + SCRIPT,
        "<h1>Closed today</h1>",
        SHELL + '<script id="__NEXT_DATA__" type="application/json">{"props": {"pageProps": {"text": '
        '"A single ticket costs four euros on every route, and children under six travel free of charge."}}}</script>',
    ],
)
def test_auto_leaves_a_page_that_serves_as_it_is_on_plain_http(world, site, browser, page):
    site.page(page)
    world.save()
    assert (changes(world), world.show()["rendering"], browser.jobs) == ([], None, [])


@pytest.mark.parametrize(
    "body",
    [
        '<p>Cross with us.</p><div id="fares"></div>',
        "<p>Cross with us.</p><ul><li>{{ fare.name }}</ul>",
        '<p>0 results</p><div class="skeleton"></div>',
        f'<div id="fares"></div><div role="dialog"><p>{"We use cookies to count. " * 12}</p><button>OK</button></div>',
    ],
)
def test_a_few_words_and_a_place_to_fill_are_tried_and_more_than_a_widget_decides(local, site, body):
    browser = Browser(local)
    site.page(body + SCRIPT)
    for name, drawn in (("clock", "<p>Cross with us.</p><p>It is 12:00</p>"), ("w", TEXT.format(4) + WIDGET)):
        browser.html = drawn
        local.save(name)
        changes(local, name)
    assert [bool(local.show(name)["rendering"]) for name in ("clock", "w")] == [False, True]


def test_a_failing_browser_holds_up_a_page_that_is_unfinished_and_not_one_that_may_be_whole(local, site):
    Browser(local).failure = Failure(message="the page did not settle")
    for name, body in (("w", '<p>Closed today.</p><div id="modal"></div>'), ("bare", "<h1>Fares</h1>")):
        site.page(body + SCRIPT, f"/{name}")
        local.save(name, f"/{name}")
    assert [local.check_now(name).error for name in ("w", "bare")] == [None, "the page did not settle"]


def test_a_list_that_is_empty_today_is_followed_in_the_browser(local, site):
    Browser(local).html = "<h1>Incidents</h1><p>Known faults are listed here.</p>"
    site.page(f'<h1>Incidents</h1><p>Known faults are listed here.</p><div id="list">Loading…</div>{SCRIPT}')
    local.save()
    assert (changes(local), bool(local.show()["rendering"])) == ([], True)


def test_a_selector_that_finds_nothing_in_either_is_the_error_and_the_watch_stays_plain(world, site, browser):
    site.page(WIDGET + SCRIPT)
    world.save(filters=[{"css": ".gone"}])
    assert world.check_now().error == "nothing found: the selector '.gone' matches nothing on the page"
    assert (world.show()["rendering"], len(browser.jobs), len(sources(world))) == (None, 1, 1)


@pytest.mark.parametrize("page", [WIDGET, f'{WIDGET}<script type="application/ld+json">{{}}</script>'])
def test_a_page_without_scripts_is_never_tried(world, site, browser, page):
    site.page(page)
    world.save(filters=[{"css": ".gone"}])
    assert (world.check_now().error is not None, browser.jobs) == (True, [])


def test_never_renders_nothing(world, site, browser):
    site.page(SHELL)
    world.save(render="never")
    assert ("empty JavaScript shell" in world.check_now().error, browser.jobs) == (True, [])


@pytest.mark.parametrize("render", ["auto", "always"])
@pytest.mark.parametrize("status", [200, 403])
def test_a_bot_check_never_reaches_the_browser(world, site, browser, render, status):
    site.serve("/page", "<title>Just a moment...</title><script>window._cf_chl_opt = {}</script>", status)
    world.save(render=render)
    assert ("a bot check blocked the fetch" in world.check_now().error, browser.jobs) == (True, [])


def test_what_is_not_html_is_read_as_it_is(world, site, browser):
    world.save(render="always")
    for fare in (4, 5):
        site.serve("/page", f"A single ticket costs {fare} euros.", content_type="text/plain")
        found = changes(world)
    assert (found, browser.jobs) == (FIVE, [])


@pytest.mark.parametrize("page", [SHELL, f'<h1>Fares</h1><div id="list">Loading…</div>{SCRIPT}'])
def test_with_no_browser_the_error_has_the_command_and_the_watch_mends_once_there_is_one(local, site, page):
    site.page(page)
    local.save()
    error = local.check_now().error
    assert error.startswith("nothing found: the page is an empty JavaScript shell, and there is no browser")
    assert error.endswith("chromium`")

    Browser(local)
    assert (changes(local), local.show()["status"]) == ([], "ok")


def test_one_shell_does_not_move_a_watch_that_has_worked(world, site, browser):
    site.page(TEXT.format(4))
    world.save()
    changes(world)
    for status in (503, 200):
        site.page(SHELL, status=status)
        assert world.check_now().error
    site.page(TEXT.format(5))
    assert (changes(world), world.show()["rendering"], browser.jobs) == (FIVE, None, [])


def test_a_site_that_moves_to_javascript_is_followed_there_and_loses_no_change(world, site, browser):
    site.page(TEXT.format(4))
    world.save()
    changes(world)
    site.page(SHELL)
    browser.html = TEXT.format(5)
    assert world.check_now().error
    assert (changes(world), world.show()["rendering"]["chosen_by"]) == (FIVE, "auto")


def test_with_no_browser_a_page_that_has_some_text_is_watched_and_later_moves_without_an_entry(local, site):
    site.page(f'<h1>Fares</h1>{WIDGET}<p>Tickets are sold on board.</p><div id="list">Loading…</div>{SCRIPT}')
    local.save()
    (notice,) = local.check_now().news
    assert "seems to need JavaScript" in notice.html

    Browser(local)
    local.save(render="always")
    assert (changes(local), local.notices()) == ([], ["Now watching"])


def test_a_trial_that_fails_is_made_again(world, site, browser):
    site.page(TEXT.format(4))
    world.save()
    changes(world)
    site.page(SHELL)
    browser.failure = Failure(message="the page crashed the browser")
    world.check_now()
    assert world.check_now().error.endswith("an empty JavaScript shell, and the page crashed the browser")
    browser.html, browser.failure = TEXT.format(5), None
    assert changes(world) == FIVE


def test_two_watches_of_one_page_each_take_the_way_that_they_need(world, site, browser):
    site.page(WIDGET + SCRIPT)
    for name, filters in (("plain", []), ("w", [{"css": "h1 + p"}]), ("same", [{"css": "h1 + p"}])):
        world.save(name, filters=filters)
        changes(world, name)
    assert [bool(world.show(name)["rendering"]) for name in ("plain", "w", "same")] == [False, True, True]

    browser.html, before = TEXT.format(5), len(browser.jobs)
    world.fire("plain", "w", "same")
    assert (len(browser.jobs) - before, [len(world.changes(name)) for name in ("plain", "w", "same")]) == (1, [0, 1, 1])


def test_an_edit_keeps_the_choice_unless_it_changes_what_is_looked_for(world, site, browser):
    site.page(WIDGET + SCRIPT)
    browser.html += WIDGET
    world.save(filters=[{"css": "h1 + p"}])
    changes(world)
    world.save(filters=[{"css": "h1 + p"}], title="Fares", headers={"Accept-Language": "de"})
    assert (bool(world.show()["rendering"]), examine(world.backend)) == (True, [])

    world.save()
    assert (changes(world), world.show()["rendering"], len(sources(world))) == ([], None, 1)


def test_an_edit_of_the_filters_on_a_shell_loses_no_change(world, site, browser):
    site.page(SHELL)
    world.save()
    changes(world)
    world.save(filters=[{"css": "p"}])
    browser.html = TEXT.format(5)
    assert changes(world) == FIVE


def test_an_edit_of_render_is_no_change_and_hides_none(world, site, browser):
    site.page(TEXT.format(4))
    world.save()
    changes(world)
    site.page(TEXT.format(5))
    browser.html = TEXT.format(5) + WIDGET
    world.save(render="always")
    assert changes(world) == FIVE

    browser.html = lambda job: TEXT.format(5) + WIDGET + "<p>Dogs cross for nothing.</p>" * len(job.options.steps)
    world.save(render={"steps": [{"click": "More"}]})
    assert (changes(world), changes(world), world.notices()) == ([], [], ["Now watching"])


def test_a_change_that_comes_while_such_an_edit_is_checked_is_told_once(world, site, browser):
    site.page(TEXT.format(4))
    world.save()
    changes(world)
    world.save(render="always")
    world.fire(settle=False)
    site.page(TEXT.format(5))
    browser.html = TEXT.format(5)
    world.settle(lambda: True)
    assert (changes(world), [entry.title for entry in world.changes()]) == ([], FIVE)


def test_mending_a_step_loses_nothing_that_changed_while_it_was_broken(local, site):
    def renderer(job):
        if job.options.steps[0].target.text != label:
            return Outcome(failure=Failure(message="step 1 failed"))
        return Outcome(page=Rendered(url=job.url, html=TEXT.format(fare), text=""))

    count_renders(local, renderer)
    site.page(SHELL)
    label, fare = "More", 4
    local.save(render={"steps": [{"click": label}]})
    changes(local)
    label, fare = "Show more", 5
    assert local.check_now().error
    local.save(render={"steps": [{"click": label}]})
    assert changes(local) == FIVE


def test_a_render_that_failed_its_watch_is_made_again_though_its_data_is_the_same(world, site):
    def renderer(job):
        html = f"<h1>{JOBS[0]}</h1>" + ("" if len(jobs) == 2 else WIDGET)
        data = Exchange(kind="data", url=f"{site.url}/api", reply=json.dumps(JOBS))
        return Outcome(page=Rendered(url=job.url, html=html, text=JOBS[0], size=10**60, exchanges=(data,)))

    jobs = count_renders(world, renderer)
    site.page(SHELL)
    serve_json(site, "/api", JOBS)
    world.save(render="always", filters=[{"css": "p"}])
    changes(world)
    world.wait(days=1)
    assert world.check_now().error
    assert (changes(world), changes(world), len(jobs)) == ([], [], 3)


def test_items_that_an_edit_brings_into_view_are_not_new(world, site, browser):
    def listing(*numbers):
        return "<h1>Jobs</h1>" + "".join(f'<li><a href="/jobs/{n}">Pilot for berth {n} at night</a>' for n in numbers)

    site.page(SHELL)
    browser.html = lambda job: listing(*range(9, 5 - 3 * len(job.options.steps), -1))
    world.save()
    assert len(changes(world)) == 4
    world.save(render={"steps": [{"click": "More"}]})
    assert changes(world) == []

    browser.html = listing(*range(10, 2, -1))
    assert changes(world) == ["Pilot for berth 10 at night"]


def test_a_failed_render_leaves_the_baseline_alone(world, site, browser):
    site.page(SHELL)
    world.save()
    changes(world)
    browser.failure = Failure(message="the page crashed the browser")
    assert world.check_now().error == "the page crashed the browser"
    browser.failure = None
    assert (changes(world), world.changes()) == ([], [])


def test_a_data_request_that_asks_us_to_wait_holds_its_host(world, site, browser):
    site.page(SHELL)
    browser.failure = Failure(message="the page could not load x", url=f"{site.url}/api", status=429, retry_after="600")
    world.save(render="always")
    assert world.check_now().error == "the page could not load x: HTTP 429 Too Many Requests"
    assert (world.check_now().is_held, len(browser.jobs)) == (True, 1)


@pytest.mark.parametrize("move", ["auto", "edit"])
def test_a_worker_may_die_at_any_call_while_it_moves_a_watch(local, site, move):
    browser = Browser(local)
    browser.html = TEXT.format(5)
    for calls in count():
        name = f"w{calls}"
        site.page(TEXT.format(4), f"/{name}")
        local.save(name, f"/{name}")
        changes(local, name)
        if move == "auto":
            site.page(SHELL, f"/{name}")
            local.check_now(name)
            local.wait(hours=1)
        else:
            local.save(name, f"/{name}", render="always")
        job = queued_job(local, SHELL if move == "auto" else TEXT.format(5), name, f"/{name}")
        with suppress(Crash, PlatformError):
            process(spied(local.backend, crash := Crash(after=calls)), job)
        process(local.backend, job, is_redelivery=True)
        assert (changes(local, name), [entry.title for entry in local.changes(name)]) == ([], FIVE)
        assert (bool(local.show(name)["rendering"]), len(sources(local))) == (True, calls + 1)
        if not crash.happened:
            break
    assert calls > 10
