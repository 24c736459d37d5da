"""What one render gives: when the page has settled, its steps, its frames and its consent dialog."""

import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from feedscout.document import parse_watch
from feedscout.errors import CheckError
from feedscout.fetch.browser_fetcher import BrowserFetcher
from feedscout.model.render import LENIENT_AFTER
from feedscout.model.settings import Settings
from feedscout.page.content_types import as_lines, read
from tests.support.apps import JOBS, LOAD, serve_app, serve_jobs

pytestmark = pytest.mark.browser

ABOUT = f"<p>{'The harbour employs four hundred people on three quays. ' * 7}</p>"
LINES = ["Vacancies", *JOBS]


class Renders:
    """Renders the site's page, each time with what the last render left."""

    def __init__(self, site):
        self.site, self.known, self.module = site, None, "auto"

    def page(self, timeout=30, **render):
        watch = {"url": f"{self.site.url}/page", "render": render, "module": self.module}
        source = parse_watch(watch, "default").source
        settings = Settings(allow_hosts=frozenset({"127.0.0.1", "localhost"}), timeout=timeout)
        now = self.known.last_render.at + timedelta(days=1) if self.known else datetime.now(UTC)  # so it is rendered
        with closing(BrowserFetcher(settings, lambda: now)) as fetcher:
            fetched = fetcher.fetch(source, self.known)
        self.known = fetched.validators
        return fetched.page

    def lines(self, **render):
        return [line.text for line in as_lines(read(self.page(**render))).lines]

    def error(self, **render):
        with pytest.raises(CheckError) as caught:
            self.page(**render)
        return str(caught.value)


@pytest.fixture
def render(site):
    serve_jobs(site)
    return Renders(site)


def test_content_that_a_timer_asks_for_is_awaited(site, render):
    serve_app(site, f"setTimeout(() => {{ {LOAD} }}, 1500);", f'{ABOUT}<div id="list"><p id="root">Hello</p></div>')
    assert render.lines()[1:] == LINES


def test_a_figure_that_counts_up_is_read_at_its_end(site, render):
    script = "let n = 0; const timer = setInterval(() => { root.textContent = `${++n} ships`; "
    serve_app(site, script + "if (n == 12) clearInterval(timer); }, 100);")
    assert render.lines() == ["12 ships"]


def test_a_stream_that_stays_open_holds_nothing_up_and_is_not_polled(site, render):
    def stream(handler):
        handler.reply("data: 1\n\n", content_type="text/event-stream", content_length=None)
        time.sleep(20)

    site.routes["/events"] = stream
    serve_app(site, f'fetch("/events"); {LOAD}')
    assert (render.lines(timeout=9), render.known.last_render.data_requests) == (LINES, ())


def test_a_page_whose_words_never_stand_still_fails(site, render):
    serve_app(site, 'let n = 0; setInterval(() => root.textContent = "Ship " + "abcdefg"[n++ % 7], 50);')
    assert render.error(timeout=3).startswith(
        "the page did not settle within 3 s: its text keeps changing, as in 'Ship"
    )


def test_a_page_that_stays_at_loading_fails_though_the_rest_of_it_is_long(site, render):
    body = f'{ABOUT}<div id="root">Loading…</div>'
    serve_app(site, body=body)
    assert render.lines()[1:] == LINES

    serve_app(site, "throw new Error();", body)
    assert render.error().startswith("the page did not settle: it still says 'Loading…'")


def test_a_script_that_newly_fails_and_takes_some_text_along_fails_the_check(site, render):
    site.serve("/alerts.js", 'alerts.textContent = "Pier two is closed.";', content_type="text/javascript")
    scripts = '<script src="/alerts.js"></script><script src="/was-never-there.js"></script>'
    serve_app(site, body=f'{ABOUT}<p id="alerts"></p><div id="root"></div>{scripts}')
    assert "Pier two is closed." in render.lines()

    serve_jobs(site, JOBS[:2])
    assert render.lines()[-2:] == JOBS[:2]

    site.serve("/alerts.js", "Gone", 404)
    assert render.error() == f"the page could not load {site.host}/alerts.js: HTTP 404 Not Found"

    render.known = replace(render.known, last_render=render.known.last_render.after(LENIENT_AFTER))
    assert "Pier two is closed." not in render.lines()


def test_words_that_may_mean_loading_are_waited_on_and_then_taken_for_the_page(site, render):
    serve_app(site, 'setTimeout(() => root.textContent = "Order received", 3500);', '<p id="root">Checking order…</p>')
    assert render.lines() == ["Order received"]
    serve_app(site, 'root.textContent = "Preparing it…";')
    assert render.lines() == ["Preparing it…"]


def test_a_chart_whose_data_fails_is_a_failed_check(site, render):
    serve_app(site, 'fetch("/api/jobs");', f'{ABOUT}<canvas width="300"></canvas>')
    render.module = "visual"
    render.page()
    site.serve("/api/jobs", "Down", 503)
    assert render.error() == f"the page could not load {site.host}/api/jobs: HTTP 503 Service Unavailable"


def test_a_list_that_has_run_empty_is_no_unfinished_page(site, render):
    script = LOAD.replace("draw(data.jobs)", "data.jobs.length && draw(data.jobs)")
    serve_app(site, script, '<p>Work with us</p><div id="root"></div>')
    assert render.lines() == ["Work with us", *LINES]
    serve_jobs(site, [])
    assert render.lines() == ["Work with us"]


def test_a_page_that_stays_empty_fails(site, render):
    serve_app(site, "")
    assert render.error() == "nothing found: the page stays empty in a browser too"


def test_wait_for_takes_a_text_or_a_selector(site, render):
    serve_app(site, f"setTimeout(() => {{ {LOAD} }}, 3500);", '<p>Welcome</p><div id="root">Hello</div>')
    assert render.lines(wait_for="Crane operator") == ["Welcome", *LINES]
    assert render.error(wait_for="li.new", timeout=2) == "wait_for: 'li.new' did not appear within 2 s"


FORM = """
<label>Port <input id="port"></label> <select id="day"><option>Monday<option value="tue">Tuesday</select>
<button disabled>Book</button><p id="root">Choose</p><div style="height: 3000px"></div><div id="end"></div>
"""
SEARCH = """
port.onkeydown = (event) => { if (event.key == "Enter") root.textContent = `${port.value} on ${day.value}`; };
let pages = 0;
onscroll = () => {
  if (scrollY + innerHeight > document.body.scrollHeight - 100 && pages < 2)
    end.insertAdjacentHTML("beforeend", `<p style="height: 2000px">More ${++pages} at ${innerWidth}</p>`);
};
"""


def test_steps_are_taken_in_order(site, render):
    serve_app(site, SEARCH, FORM)
    steps = [
        {"click": {"text": "No such offer", "optional": True}},
        {"select": {"selector": "#day", "value": "Tuesday"}},
        {"fill": {"text": "Port", "value": "Oslo <b>"}},
        {"press": "Enter"},
        {"wait": "on tue"},
        {"scroll": 9},
    ]
    assert render.lines(steps=steps, viewport="800x600")[-3:] == ["Oslo <b> on tue", "More 1 at 800", "More 2 at 800"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"click": "#gone"}, "step 2 (click '#gone') failed: nothing visible matched it within"),
        ({"click": {"selector": "div[["}}, "step 2 (click 'div[[') failed: 'div[[' is not a valid selector"),
        ({"click": "Book"}, "step 2 (click 'Book') failed: it is disabled"),
        ({"select": {"selector": "#day", "value": "Caturday"}}, "step 2 (select '#day') failed: it has no such option"),
        ({"fill": {"selector": "#root", "value": "x"}}, "step 2 (fill '#root') failed: it cannot be typed in"),
        ({"press": "Any"}, 'step 2 (press Any) failed: Unknown key: "Any"'),
    ],
)
def test_a_failed_step_names_itself_and_the_cause(site, render, step, message):
    serve_app(site, SEARCH, FORM)
    assert render.error(steps=[{"wait": 0.1}, step], timeout=4).startswith(message)


def test_frames_of_the_same_site_are_part_of_the_page_and_others_are_not(site, other_site, render):
    other_site.page(
        '<p>Berth <a href="berths/4">four</a> is free.</p><iframe srcdoc="<p>Tide is low."></iframe>', "/a/"
    )
    other_site.page("<p>Buy a yacht.</p>", "/advert")
    advert = other_site.url.replace("127.0.0.1", "localhost") + "/advert"
    far_down = f'<hr style="height: 9000px"><iframe loading="lazy" src="{other_site.url}/a/"></iframe>'
    others = f'<iframe src="{advert}"></iframe><iframe src="file:///nothing"></iframe>'
    site.page(f"<h1>Berths</h1>{far_down}{others}<p>End.</p>")

    page = render.page()
    assert [line.text for line in as_lines(read(page)).lines] == [
        "Berths",
        "Berth four is free.",
        "Tide is low.",
        "End.",
    ]
    assert f'href="{other_site.url}/a/berths/4"'.encode() in page.body


def test_what_scripts_draw_stays_text_and_what_styles_hide_is_marked(site, render):
    script = 'root.textContent = "<script>alert(1)</script> &amp; Ærø"; root.title = `"><img src=x>`;'
    body = (
        '<style>.x { display: none }</style><div id="root"></div><p class="x">Sold out</p><noscript>Enable</noscript>'
    )
    serve_app(site, script, f'<meta charset="utf-8">{body}')

    page = read(render.page())
    assert [line.text for line in as_lines(page).lines] == ["<script>alert(1)</script> &amp; Ærø", "Sold out"]
    assert ([node.text() for node in page.css("[hidden]")], page.css("img")) == (["Sold out"], [])


def dialog(*buttons):
    pressed = "".join(f"<button onclick=\"answer('{each}')\">{each}</button>" for each in buttons)
    return f'<div id="box" style="position: fixed; inset: 0">We and our 812 partners use cookies. {pressed}</div>'


ANSWER = 'window.answer = (text) => { fetch("/answer/" + text.split(" ")[0]); box.remove(); %s };'


def answers(site):
    return [path.removeprefix("/answer/") for path in site.paths if path.startswith("/answer/")]


def test_a_consent_dialog_is_declined_where_it_can_be(site, render):
    serve_app(site, ANSWER % LOAD, f'<div id="root"></div>{dialog("Accept all", "Reject all")}')
    script = site.routes["/page.js"]
    site.routes["/page.js"] = lambda asked: time.sleep(1) or script(asked)
    assert (render.lines(), answers(site)) == (LINES, ["Reject"])


def test_one_that_only_offers_yes_is_left_out_unanswered_and_the_page_behind_it_is_not_hidden(site, render):
    serve_app(site, ANSWER % "" + LOAD, f'<main aria-hidden="true">{ABOUT}<div id="root"></div></main>{dialog("OK")}')
    page = render.page()
    assert (b"partners" in page.body, b"aria-hidden" in page.body, answers(site)) == (False, False, [])


def test_it_is_accepted_if_the_page_shows_nothing_without(site, render):
    serve_app(site, ANSWER % LOAD, f'<div id="root"></div>{dialog("Alle akzeptieren")}')
    assert (render.lines(), answers(site)) == (LINES, ["Alle"])


def test_a_step_may_answer_it_instead(site, render):
    serve_app(site, ANSWER % LOAD, f'<div id="root"></div>{dialog("Accept all", "Reject all")}')
    assert (render.lines(steps=[{"click": "Accept all"}]), answers(site)) == (LINES, ["Accept"])


def test_a_page_about_cookies_is_no_dialog(site, render):
    recipe = '<div class="cookie-recipe" id="root"><h1>Oat cookies</h1><p>Bake ten minutes.</p><a href="/">OK</a></div>'
    serve_app(site, "", f'<header style="position: sticky"><a href="/c">Cookie recipes</a></header>{recipe}')
    assert render.lines() == ["Cookie recipes", "Oat cookies", "Bake ten minutes.", "OK"]
