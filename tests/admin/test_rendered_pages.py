"""Previews, picks and settings of pages that need a browser. A stand-in draws the pages."""

from dataclasses import dataclass, field

import pytest

from feedscout.admin.pages.explanations import cause_and_advice
from feedscout.blocked.phrases import Cause
from feedscout.browser.job import Failure, Outcome, Rendered
from feedscout.document import parse_watch
from feedscout.service.request_limits import FETCHES_A_MINUTE, FETCHES_A_RENDER, count_fetches
from tests.admin.test_api import Described
from tests.admin.test_pages import HOSTILE, written
from tests.support.apps import count_renders
from tests.support.drawn_sites import DrawnSite
from tests.support.members import PASSWORD
from tests.support.renders import TEXT
from tests.support.visitors import Person

SCRIPT = '<script src="/app.js"></script>'
SHELL = f'<div id="root"></div>{SCRIPT}'
FARES = f'<h1>Fares</h1><p id="fare">Adult €4</p><p class="weather">Sunny</p>{TEXT}'
UNFINISHED = f'<h1>Fares</h1><p id="fare">Ask at the desk</p><main>Loading…</main>{SCRIPT}'
RENDERS = [
    "auto",
    "always",
    "never",
    {"wait_for": "#list > li", "viewport": "390x844", "screenshot": True},
    {"wait_for": {"text": "{3} 'results'"}},
    {"wait_for": "'quoted'"},
    {"steps": [{"click": "#more"}, {"click": "[data-tab='a: b']"}, {"click": "{braces}"}, {"click": "3"}]},
    {"steps": [{"click": {"text": "Next, please", "times": 3, "optional": True}}, {"click": "two\nlines\x1b"}]},
    {"steps": [{"scroll": "bottom"}, {"scroll": 3}, {"scroll": {}}, {"wait": 1.5}, {"wait": {"seconds": 0.25}}]},
    {"steps": [{"press": "Enter"}, {"press": {"key": ":", "selector": "//input[@name='q']"}}, {"wait": {"text": "2"}}]},
    {"steps": [{"fill": {"selector": "#q", "value": value}} for value in ("", " 007 ", "null", "no", "a\n\\\"é'😀")]},
    {"steps": [{"select": {"text": "Size", "value": "L"}}, {"fill": {"target": "PIN", "value": {"secret": "pin"}}}]},
]


@dataclass
class Browser:
    """Draws `html`, or fails."""

    html: str = FARES
    failure: Failure | None = None
    jobs: list = field(default_factory=list)

    def __call__(self, job):
        if self.failure:
            return Outcome(failure=self.failure)
        return Outcome(page=Rendered(url=job.url, html=f"<!doctype html><body>{self.html}", text="", size=400))


def browser_of(world):
    browser = Browser()
    browser.jobs = count_renders(world, browser)
    return browser


@pytest.fixture
def browser(local):
    return browser_of(local)


@pytest.fixture
def person(local):
    return Person(local)


def with_css(person, page, selector):
    return person.press(page, "refresh", filter="css", **{"filter.0.selector": selector})


def framed(person, page):
    return person.open(page.tree.css_first("#result").attributes["data-page"]).body.decode()


def test_a_shell_is_rendered_once_for_a_preview_and_all_its_edits(world, site):
    browser, person = browser_of(world), Person(world)
    page = person.post("/new", url=site.page(SHELL))
    assert page.texts("#browser") == ["Read in a browser just now, because the page is empty without its scripts."]
    world.wait(minutes=20)
    assert with_css(person, page, "#fare").texts(".scrolls p") == ["Adult €4"]
    wrong = with_css(person, page, "#fair")
    assert "Nothing found" in wrong.text
    assert "Adult €4" in framed(person, wrong)
    assert "Sunny" not in person.pick(page, "ignore", "Sunny").texts(".scrolls p")
    assert (len(browser.jobs), site.paths.count("/page")) == (1, 2)

    browser.html = FARES.replace("€4", "€5")
    assert "Adult €5" in person.press(page, "preview").text


def test_a_trial_that_was_of_no_use_is_not_repeated_and_the_plain_page_stays(person, browser, site):
    page = person.post("/new", url=site.page(FARES + SCRIPT))
    assert (browser.jobs, page.texts("#browser")) == ([], [])
    browser.html += "<p>Drawn"
    for selector in ("#fair", "#fear", "#fare"):
        page = with_css(person, page, selector)
        assert "Drawn" not in framed(person, page)
    assert (len(browser.jobs), page.texts("#browser"), page.texts(".scrolls p")) == (1, [], ["Adult €4"])
    assert ("render", "auto") in person.pick(page, "keep", "Sunny").fields("#editor")


def test_a_selector_that_only_scripts_satisfy_is_previewed_in_the_browser(person, browser, site):
    page = with_css(person, person.post("/new", url=site.page(TEXT + SCRIPT)), "#fare")
    assert "because what the watch looks for is drawn by scripts" in page.text
    assert page.texts(".scrolls p") == ["Adult €4"]


@pytest.mark.parametrize("lacks_browser", [False, True])
def test_a_failed_render_is_tried_again_only_when_asked(person, browser, site, lacks_browser):
    browser.failure = Failure(message="the page did not settle within 30 s", lacks_browser=lacks_browser)
    page = person.post("/new", url=site.page(SHELL))
    again = person.press(page, "refresh")
    assert "did not settle" in page.text
    assert (again.texts("#result"), len(browser.jobs)) == (page.texts("#result"), 1)
    browser.failure = None
    assert "Adult €4" in person.press(person.press(again, "preview"), "refresh").text


def test_a_pick_on_the_rendered_page_is_not_judged_by_the_plain_one(person, browser, local, site):
    page = person.post("/new", url=site.page(UNFINISHED), id="w")
    page = person.pick(page, "keep", "Adult €4")
    assert (page.texts(".scrolls p"), len(browser.jobs)) == (["Adult €4"], 1)
    person.press(page, "save")
    browser.html = FARES.replace("€4", "€5")
    assert [news.title for news in local.check_now().news] == ["Adult €4 → €5"]


def test_the_preview_of_an_edit_agrees_with_the_check_that_follows(person, browser, local, site):
    site.page(UNFINISHED)
    local.save(render="never")
    local.check_now()
    page = person.press(person.open("/watches/w/edit"), "preview", render="auto")
    person.press(page, "save")
    local.check_now()
    assert (page.texts("#browser"), local.show()["rendering"], browser.jobs) == ([], None, [])

    site.page(SHELL)
    local.check_now()
    local.check_now()
    site.page(FARES + SCRIPT)
    assert local.show()["rendering"]["chosen_by"] == "auto"
    assert "its checks have found" in person.press(person.open("/watches/w/edit"), "preview").text


def test_renders_count_against_the_users_rate(browser, local, site):
    api = Described(local)
    local.now = local.now.replace(second=0)
    document = {"url": site.page(SHELL), "render": "always"}
    allowed = FETCHES_A_MINUTE // (FETCHES_A_RENDER + 1)
    for _ in range(allowed):
        assert api("POST", "/api/watches/preview", document)["why_rendered"] == "the watch asks for one"
    assert "a page in a browser counts as" in api("POST", "/api/watches/preview", document, 429)["error"]
    assert len(browser.jobs) == allowed


def test_a_lists_further_pages_are_rendered_and_counted_too(local, site, person):
    drawn, rows = DrawnSite(local), '<article><h2><a href="/{0}">Minutes of meeting number {0}</a></h2></article>'
    drawn.draw("/page", "".join(map(rows.format, "123")) + '<a rel="next" href="/page?page=2">Next</a>')
    drawn.draw("/page?page=2", "".join(map(rows.format, "456")))
    local.now = local.now.replace(second=0)
    typed = {"url": f"{site.url}/page", "module": "items", "module.items.item": "article", "module.items.pages": "2"}
    page = person.post("/new", **typed)
    assert len(page.tree.css(".entry")) == 6
    count_fetches(local.backend, "default", FETCHES_A_MINUTE - 2 * FETCHES_A_RENDER - 2)
    assert "a page in a browser counts as" in person.press(page, "refresh").text
    assert drawn.rendered == ["/page", "/page?page=2"]


def test_the_shown_page_keeps_the_attributes_that_its_styles_select_by(person, browser, site):
    own = 'data-n="1" data-mark="css" data-feedscout-box="1 2 3 4"'
    browser.html = f"<style>p[data-v-7a] {{ color: red }}</style><p data-v-7a _ngcontent-ng-c1 {own}>Hi</p>{FARES}"
    html = framed(person, person.post("/new", url=site.page(SHELL)))
    assert "p[data-v-7a] { color: red }" in html
    assert ' data-v-7a="" _ngcontent-ng-c1="">Hi' in html


@pytest.mark.parametrize("render", RENDERS)
def test_every_value_passes_through_the_editor_and_the_api(person, local, render):
    api = Described(local)
    local.account().set_secret("pin", PASSWORD)
    local.save(render=render, paused=True)
    before = local.account().watch("w")
    assert before.render == render
    page = person.open("/watches/w/edit")
    assert "Saved." in person.press(page, "save").text
    assert local.account().watch("w") == before

    person.post("/new", page.fields("#editor"), action="save", id="typed")
    assert local.account().watch("typed").render == render

    api("PUT", "/api/watches/w", api("GET", "/api/watches/w"))
    assert local.account().watch("w") == before


def test_options_are_dropped_with_always(person, local):
    local.save(render={"wait_for": "Fares"}, paused=True)
    person.press(person.open("/watches/w/edit"), "save", render="never")
    assert local.show()["render"] == "never"


def test_a_secret_that_a_step_types_is_used_and_never_sent_back(person, browser, local, site):
    typed = {"url": site.page(SHELL), "id": "w", "render": "always"}
    steps = f"fill: {{selector: '#town', value: Eastmere}}\nfill: {{selector: '#password', value: {PASSWORD}}}"
    pages = [person.post("/new", **typed, **{"render.steps": steps})]
    assert "Adult €4" in pages[0].text
    assert "value: Eastmere" in dict(pages[0].fields("#editor"))["render.steps"]
    assert "give its “selector” and its “value”" in person.press(pages[0], "save").text
    assert "Adult €4" in person.press(pages[0], "refresh", **{"render.steps": steps}).text
    assert "Press Preview" in person.press(pages[0], "refresh", **{"render.steps": steps.replace("7431", "")}).text
    assert len(browser.jobs) == 1
    wrong = [f"fill: #a {PASSWORD}", f"type: #a {PASSWORD}", f"fill: {{selector: #a, value: {PASSWORD}}}"]
    wrong += [f"fil: {{selector: a, value: {PASSWORD}}}", f"fill: {{value: {PASSWORD}}}"]
    wrong.append(f"fill: {{selector: a, value: x,{PASSWORD.lower()}}}")
    pages += [person.post("/new", **typed, **{"render.steps": line}) for line in wrong]
    pages.append(person.post("/new", action="save", **typed, **{"render.steps": steps}))
    pages.append(editor := person.open("/watches/w/edit"))
    assert editor.tree.css("[data-preview-at-once]") == []
    more = dict(editor.fields("#editor"))["render.steps"] + "\npress: Enter"
    pages += [person.press(editor, "save", **{"render.steps": more}), person.open("/export/watches.yaml")]
    assert [page for page in pages if b"55word" in page.body] == []
    assert {(len(job.options.steps), *job.secrets.values()) for job in browser.jobs} == {(2, PASSWORD), (3, PASSWORD)}


def test_a_missing_secret_is_named_with_its_step(person, site):
    step = "fill: {selector: '#a', value: {secret: gone}}"
    page = person.post("/new", url=site.url, render="always", **{"render.steps": step})
    assert "Steps: step 1: there is no such secret" in page.texts('[data-control="render.steps"]')[0]


@pytest.mark.parametrize(
    ("key", "text", "error"),
    [
        ("viewport", "big", "Write the width and height"),
        ("steps", "click: More\n\nclik: Next", "Step 2: unknown action 'clik'"),
        ("steps", "click: More\nLoad more", "Step 2: write “action: target”"),
        ("steps", "fill: {selector: #q, value: a}", "Step 1: write each option once, with its value in single quotes"),
        ("wait_for", "{css: a}", "Unknown option 'css'"),
    ],
)
def test_an_error_names_its_field(person, site, key, text, error):
    page = person.post("/new", url=site.url, render="always", **{f"render.{key}": text})
    (shown,) = page.texts(f'#errors [data-control="render.{key}"]')
    assert (page.status, error.lower() in shown.lower()) == (422, True)


@pytest.mark.parametrize(
    "render", [{"steps": 7}, {"Steps": [[1], {"click": [None]}], "viewport": [1]}, {"wait_for": []}]
)
def test_options_of_any_shape_can_be_opened_and_replaced(person, local, site, render):
    written(local, url=site.url, paused=True, render=render)
    person.press(person.open("/watches/w/edit"), "save", render="never")
    assert local.show()["render"] == "never"


def test_a_watchs_page_says_how_it_is_read(person, browser, local, site):
    site.page(SHELL)
    local.save()
    local.save("plain", path="/plain", paused=True)
    local.save("asked", path="/asked", render={"steps": [{"click": HOSTILE}]}, paused=True)
    local.check_now()
    (card,) = person.open("/watches/w").texts("#rendering")
    assert all(words in card for words in ("Chosen automatically", "Last rendered", "each check renders it"))
    assert person.open("/watches/asked").texts("#rendering") == ["Read in a browser This watch asks for it."]
    assert person.open("/watches/plain").texts("#rendering") == []
    assert person.open("/watches/asked/edit").tree.css("#editor img, #editor script") == []


def test_with_no_browser_the_pages_give_the_command_that_installs_one(person, local, site):
    preview = person.post("/new", url=site.page(SHELL), id="w")
    for page in (preview, person.press(preview, "save")):
        assert "no browser to run it in; install one with" in page.text
        assert "Whoever runs feedscout has to run that command" in page.text


@pytest.mark.parametrize(
    ("error", "advice"),
    [
        ("the page did not settle within 30 s: example.org/selector has not answered", "half-loaded"),
        ("step 2 (click '.limit') failed: timed out: the page's scripts kept the browser busy", "correct that step"),
        ("wait_for: 'TLS' did not appear within 30 s", "correct or empty “Wait for”"),
        ("the page could not load example.org/api: HTTP 404", "the data that it shows did not"),
        ("the page could not load example.org/api: HTTP 401", "Check the login"),
        ("the page could not load intranet/api: it is not a public address", "Only public sites"),
        ("nothing found: the page stays empty in a browser too", "a login or a click"),
        ("the page took over 1,500 MB of memory, which is the limit", "too much for the browser"),
        ("the page took all of the render function's memory", "too much for the browser"),
        ("this stack has no render function; add it with `sam deploy`", "run that command"),
        (Cause.SHELL.told(), "says “Never”"),
        ("timed out: the browser did not finish within 30 s", "too much for the browser"),
    ],
)
def test_each_failure_of_a_render_has_its_advice(error, advice):
    assert advice in cause_and_advice(error)[1]


def test_a_user_cannot_add_steps_to_the_operators_private_watch(person, local, site):
    local.configure(allow_hosts=frozenset())
    local.account().save([parse_watch({"id": "w", "url": site.url, "paused": True}, "default", trusted=True)])
    person.press(person.open("/watches/w/edit"), "save", render="always")
    assert local.account().watch("w").trusted
    person.press(person.open("/watches/w/edit"), "save", **{"render.steps": "click: Restart"})
    assert not local.account().watch("w").trusted
