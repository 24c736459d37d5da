"""The other tools' browser jobs become watches with `render`."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from feedscout.document import parse_watch
from feedscout.errors import InputError
from feedscout.importing.formats import read_jobs
from feedscout.model.credentials import SecretText
from feedscout.service.transfer import export_yaml, import_watches
from tests.importing.test_changedetection import archive

URL = "https://example.org/shop"
PASSWORD = "correct horse"


def yaml_job(text):
    (job,) = read_jobs("jobs.yaml", text.encode()).jobs
    return job


def backup(*steps, application=None, **watch):
    rows = [dict(zip(("operation", "selector", "optional_value"), (*step, "", ""), strict=False)) for step in steps]
    watch = {"url": URL, "fetch_backend": "html_webdriver", "browser_steps": rows} | watch
    return json.dumps({"watching": {"w": watch}, "settings": {"application": application or {}}}).encode()


def watch_job(*steps, **watch):
    (job,) = read_jobs("url-watches.json", backup(*steps, **watch)).jobs
    return job


def steps_of(job):
    return parse_watch(job.document, "default").render["steps"]


@pytest.mark.parametrize(
    ("text", "render"),
    [
        (f"url: {URL}", None),
        (f"url: {URL}\nuse_browser: false", None),
        (f"navigate: {URL}\nwait_until: networkidle\nbrowser: chromium", "always"),
        (f"kind: browser\nnavigate: {URL}\nwait_for: .price", {"wait_for": {"selector": ".price"}}),
        (f"navigate: {URL}\nwait_for: text=In stock", {"wait_for": {"text": "In stock"}}),
        (f"navigate: {URL}\nwait_for: '\"In stock\"'", {"wait_for": {"text": "In stock"}}),
        (f"navigate: {URL}\nwait_for: css=a[rel=next]", {"wait_for": {"selector": "a[rel=next]"}}),
        (f"navigate: {URL}\nwait_for: //h2", {"wait_for": {"selector": "//h2"}}),
        (f"navigate: {URL}\nwait_for: xpath=id('a')", {"wait_for": {"selector": "xpath=id('a')"}}),
        (f"navigate: {URL}\nwait_for: data-testid=sum", {"wait_for": {"selector": '[data-testid="sum"]'}}),
        (f"url: {URL}\nuse_browser: chrome\nwait_for: 2", {"steps": [{"wait": {"seconds": 2}}]}),
        (
            f"url: {URL}\nuse_browser: true\nwait_for_timeout: 1.5\nwait_for_selector: [h1, {{selector: td}}]",
            {"steps": [{"wait": {"selector": "h1"}}, {"wait": {"selector": "td"}}, {"wait": {"seconds": 1.5}}]},
        ),
    ],
)
def test_a_job_waits_for_what_it_waited_for(text, render):
    job = yaml_job(text)
    assert (job.document.get("render"), job.notes, job.refusal) == (render, [], None)


def test_a_browser_jobs_agent_referer_and_credentials_are_its_request():
    job = yaml_job(f"navigate: {URL}\nuseragent: Kiosk\nreferer: https://example.net/\nhttp_credentials: ann:a:b")
    assert job.document["headers"] == {"User-Agent": "Kiosk", "Referer": "https://example.net/"}
    assert (job.document["login"], job.notes) == ({"basic": {"username": "ann", "password": "a:b"}}, [])


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("wait_for_function: hunter2()", "wait_for_function was left out"),
        ("wait_for: () => hunter2", "no JavaScript"),
        ("initialization_url: https://example.org/?key=hunter2", "initialization_url was left out"),
        ("initialization_js: signIn('hunter2')", "initialization_js was left out"),
        ("init_script: hunter2", "init_script was left out"),
        ("wait_for_url: '**/hunter2'", "wait_for_url was left out"),
        ("user_data_dir: hunter2", "give the watch a login"),
        ("switches: [--hunter2]", "switches was left out"),
        ("browser: firefox", "Chromium"),
        ("wait_for_selector: {selector: .spinner, state: hidden}", "to be visible"),
        ("wait_for: role=button", "not CSS, XPath or a text"),
        ("wait_for: li >> nth=2", "a chain"),
        ("wait_for: #main", "quote a value that begins with #"),
        ("wait_for_timeout: soon", "not a number"),
    ],
)
def test_what_a_job_loses_is_named_and_it_is_still_rendered(line, said):
    job = yaml_job(f"url: {URL}\nuse_browser: true\n{line}")
    (note,) = job.notes
    assert (said in note, "hunter2" in note, job.document["render"]) == (True, False, "always")


def test_an_address_that_another_page_fills_in_is_refused():
    job = yaml_job(f"url: {URL}?s={{session}}\nuse_browser: true\ninitialization_url: https://example.org/")
    assert "filled in from initialization_url" in job.refusal


@pytest.mark.parametrize(
    ("watch", "default", "render"),
    [
        ({"fetch_backend": "html_webdriver"}, "html_requests", "always"),
        ({"fetch_backend": "extra_browser_far"}, "html_requests", "always"),
        ({"fetch_backend": "system"}, "html_webdriver", "always"),
        ({"fetch_backend": None}, "html_webdriver", "always"),
        ({"fetch_backend": "system"}, "html_requests", None),
        ({"fetch_backend": "html_requests", "webdriver_delay": 5}, "html_webdriver", None),
        ({"url": f"{URL}.PDF"}, "html_webdriver", None),
        ({"webdriver_delay": 5}, "", {"steps": [{"wait": {"seconds": 5}}]}),
        ({"notification_screenshot": True}, "", {"screenshot": True}),
        ({"fetch_backend": "html_requests", "notification_screenshot": True}, "", None),
    ],
)
def test_the_backend_is_the_watchs_or_the_global_one(watch, default, render):
    job = watch_job(("Goto site",), ("Choose one",), application={"fetch_backend": default}, **watch)
    assert job.document.get("render") == render


@pytest.mark.parametrize(
    ("options", "filters", "module", "notes"),
    [
        ({"min_change_percentage": 2}, [{"css": "#map"}], {"visual": {"threshold": "2%"}}, 0),
        ({"bounding_box": "0,0,90,90", "min_change_percentage": 0.1}, None, "visual", 1),
    ],
)
def test_a_comparison_of_screenshots_becomes_visual(options, filters, module, notes):
    watch = {"url": URL, "processor": "image_ssim_diff", "include_filters": ["#map", "p"], "ignore_text": ["Today"]}
    (job,) = read_jobs("backup.zip", archive({"w/watch.json": watch, "w/image_ssim_diff.json": options})).jobs
    assert (job.document.get("filters"), job.document["module"], len(job.notes)) == (filters, module, notes)
    assert parse_watch(job.document, "default").source.render.compares_pixels


def test_each_operation_has_its_step():
    job = watch_job(
        ("Goto site",),
        ("Click element if exists", "#accept"),
        ("Click element", "//button[2]"),
        ("Click element containing text", "", "More"),
        ("Enter text in field", "#q", "green tea"),
        ("Press Enter",),
        ("<select> by option text", "#size", "Large"),
        ("Scroll down",),
        ("Scroll down",),
        ("Wait for seconds", "", " 2.5 "),
        ("Remove elements", ".ad"),
        ("Wait for text", "", "Results"),
        subtractive_selectors=["footer"],
    )
    assert steps_of(job) == [
        {"click": {"selector": "#accept", "optional": True}},
        {"click": {"selector": "//button[2]"}},
        {"click": {"text": "More", "optional": True}},
        {"fill": {"selector": "#q", "value": "green tea"}},
        {"press": {"key": "Enter"}},
        {"select": {"selector": "#size", "value": "Large"}},
        {"scroll": {"times": 2}},
        {"wait": {"seconds": 2.5}},
    ]
    assert job.document["render"]["wait_for"] == {"text": "Results"}
    assert (job.document["filters"], job.notes) == ([{"remove": "footer, .ad"}], [])


@pytest.mark.parametrize("operation", ["Execute JS", "Click X,Y", "Make all child elements visible"])
def test_a_step_with_no_counterpart_is_named(operation):
    job = watch_job(("Click element", "a"), (operation, "", "{{ hunter2 }}"), webdriver_js_execute_code="hunter2()")
    assert ["its JavaScript was" in job.notes[0], f"browser step 2 ({operation})" in job.notes[1]] == [True, True]
    assert (steps_of(job), "hunter2" in str(job.notes)) == ([{"click": {"selector": "a"}}], False)


def test_the_address_that_a_first_step_opens_is_watched():
    job = watch_job(("Wait for seconds",), ("Goto URL", "", f"{URL}/tea"), ("Click element", "a"))
    assert (job.document["url"], steps_of(job)) == (f"{URL}/tea", [{"click": {"selector": "a"}}])
    assert job.notes == ["it watches the address that browser step 2 opened"]


def test_steps_that_sign_in_before_opening_an_address_become_a_login():
    sign_in = ("Enter text in field", "#email", "ann"), ("Enter text in field", "#f2", PASSWORD), ("Press Enter",)
    job = watch_job(*sign_in, ("Goto URL", "", f"{URL}/orders"))
    assert job.document["login"] == {"form": {"url": URL, "username": "ann", "password": PASSWORD}}
    assert (job.document["url"], job.document["render"]) == (f"{URL}/orders", "always")
    assert PASSWORD not in str(job.notes)


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([("Click element", "#north"), ("Goto URL", "", f"{URL}/prices")], "browser step 2 opens an address"),
        ([("Check checkbox", "#net"), ("Goto site",)], "browser step 2 opens an address"),
        ([("Goto URL", "", "javascript:hunter2()")], "not a web address"),
        ([("Enter text in field", "#day", "{% now 'utc' %} hunter2")], "Jinja"),
    ],
)
def test_a_watch_that_would_follow_another_page_is_refused(steps, cause):
    refusal = watch_job(*steps).refusal
    assert (cause in refusal, "hunter2" in refusal) == (True, False)


def test_too_many_steps_and_too_long_pauses_are_cut_with_a_note():
    paced = watch_job(*[("Click element", ".more"), ("Wait for seconds",)] * 20)
    assert (len(steps_of(paced)), paced.notes) == (20, ["its pauses were left out: a watch has at most 30 steps"])
    long = watch_job(*[("Click element", ".more")] * 32)
    assert (len(steps_of(long)), "(2 steps) was left out" in long.notes[0]) == (30, True)
    slow = watch_job(("Wait for seconds", "", "60"), ("Press Enter",), webdriver_delay=30)
    assert [step.get("wait") for step in steps_of(slow)] == [{"seconds": 20}, None, {"seconds": 10}]
    assert "shortened" in slow.notes[0]


@pytest.mark.parametrize(
    ("fields", "secrets"),
    [
        ({"#password": "tea"}, ["tea"]),
        ({"#user": "ann", "form > input:nth-child(2)": "tea", "#q": "pots"}, ["tea"]),
        ({"//input[1]": "ann@example.org", "//input[2]": "t@ea"}, ["t@ea"]),
        ({"#f": "Tr0ub4dor&3"}, ["Tr0ub4dor&3"]),
        ({"#q": "green tea", "#zip": "SW1A1AA"}, []),
    ],
)
def test_a_password_is_known_by_its_field_its_place_or_its_look(fields, secrets):
    steps = steps_of(watch_job(*(("Enter text in field", *field) for field in fields.items())))
    assert [value for step in steps if isinstance(value := step["fill"]["value"], SecretText)] == secrets


def test_a_typed_password_is_saved_as_a_secret_and_a_second_import_adds_nothing(local):
    data = backup(("Enter text in field", "#user", "ann"), ("Enter text in field", "#f2", PASSWORD))
    first, second = (import_watches(local.account(), "url-watches.json", data) for _ in range(2))
    assert [(job.outcome, job.notes) for job in (*first.jobs, *second.jobs)] == [("added", ()), ("exists", ())]
    exported = export_yaml(local.account()).decode()
    assert ("secret: auto-" in exported, PASSWORD in exported + str(local.rows()) + str(first)) == (True, False)


OPERATIONS = ["Goto URL", "Goto site", "Click element", "Enter text in field", "Wait for seconds", "Uncheck checkbox"]
OPERATIONS += ["Wait for text in element", "Remove elements", "Select by label", "Scroll down", None]
VALUES = st.sampled_from([URL, "#user", "text=", "0.1", "29.9", "1e9", "-1", "x" * 2000, None, 3, [], {"secret": "a"}])


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.sampled_from(OPERATIONS), VALUES | st.text(max_size=5), VALUES), max_size=40))
def test_any_steps_give_a_valid_watch_or_a_refusal(steps):
    job = watch_job(*steps)
    assert job.refusal or parse_watch(job.document, "default").source.render
    assert not any("each browser step" in note for note in job.notes)


@pytest.mark.parametrize(
    "option", ["wait_for: ul #jobs", "steps:\n    - fill:\n        text: Room\n        value: No #4"]
)
def test_a_render_option_that_a_comment_cuts_is_refused(option):
    with pytest.raises(InputError, match="for a comment"):
        read_jobs("watches.yaml", f"- url: {URL}\n  render:\n    {option}".encode())
