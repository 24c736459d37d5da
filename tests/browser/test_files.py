"""Files, further pages and imported steps on sites that need JavaScript, with a real browser."""

import json

import pytest

from feedscout.service.transfer import import_watches
from tests.support.apps import JOBS, count_renders, serve_app, serve_jobs, serve_json
from tests.support.publisher import Publisher

pytestmark = pytest.mark.browser

DOWNLOADS = """fetch("/api/files").then((reply) => reply.json()).then((data) => root.innerHTML =
  `<h1>Downloads</h1><p>${data.about}</p><a href="${data.file}">Download the rates</a>`);"""


def test_a_file_is_found_on_a_site_of_scripts_and_followed_by_its_data(local, site):
    renders, shop = count_renders(local), Publisher(site)

    def publish(name):
        shop.offer(name)
        serve_app(site, DOWNLOADS, path="/downloads")
        serve_json(site, "/api/files", {"about": "What it costs to moor in the harbour", "file": f"/files/{name}"})

    menu = "root.innerHTML = '<h1>The harbour</h1><a href=/downloads>Downloads</a>';"
    site.page(f'<div id="root"></div><script>{menu}</script>', "/")
    publish("rates-2031-08.pdf")
    local.save(path="/files/rates-2031-05.pdf", module="file")
    assert (local.check_now().error, local.show()["parent_url"]) == (None, shop.parent)

    site.requests.clear()
    renders.clear()
    assert local.check_now().news == []
    assert (site.paths, renders) == (["/api/files", "/files/rates-2031-08.pdf"], [])

    publish("rates-2031-09.pdf")
    assert [news.link for news in local.check_now().news] == [shop.url("rates-2031-09.pdf")]


def test_a_link_that_a_request_with_no_visible_text_brings_is_followed(local, site):
    shop = Publisher(site)
    script = """fetch("/api/latest").then((reply) => reply.json()).then((data) => rates.href = data.path);
      fetch("/api/jobs").then((reply) => reply.json()).then((data) => draw(data.jobs));"""

    def publish(*names):
        shop.offer(*names)
        serve_app(site, script, '<a id="rates">Download the rates</a><div id="root"></div>')
        serve_json(site, "/api/latest", {"path": f"/files/{names[0]}"})

    serve_jobs(site)
    publish("rates-2031-08.pdf")
    local.save(path="/files/rates-2031-08.pdf", module={"file": {"parent": "/page"}})
    assert local.check_now().error is None
    publish("rates-2031-09.pdf", "rates-2031-08.pdf")
    assert [news.link for news in local.check_now().news] == [shop.url("rates-2031-09.pdf")]


def test_the_full_text_of_a_rendered_lists_item_is_rendered(local, site):
    serve_app(site)
    serve_jobs(site, JOBS[:1])
    story = "We look for someone who knows the tides, and who does not mind the weather. " * 6
    serve_app(site, f"root.innerHTML = '<article><h1>A vacancy</h1><p>{story}</p></article>';", path="/jobs/1")
    local.save(module={"items": {"item": "li", "full_text": True}})
    local.check_now()
    assert ["knows the tides" in entry.summary for entry in local.changes()] == [True]


def test_imported_steps_do_what_they_did(local, site):
    boxes = "<input type=checkbox id=a><input type=checkbox id=b checked><input type=checkbox id=c checked>"
    form = f"{boxes}<input id=user><input id=f2><select id=size><option value=1>Small<option value=2>Large</select>"
    script = """onkeydown = () => setTimeout(() => {
      fetch(`/sent/${[a.checked, b.checked, c.checked, size.value, f2.value].join("-")}`);
      out.textContent = 'The "order" is ready';
    }, 200);"""
    serve_app(site, script, f'<h1>Is my order ready?</h1>{form}<p id="out"></p>')
    site.serve(sent := "/sent/true-true-false-2-teapot", "")
    steps = [
        ("Check checkbox", "#a", ""),
        ("Check checkbox", "#b", ""),
        ("Uncheck checkbox", "#c", ""),
        ("<select> by option text", "#size", "Large"),
        ("Enter text in field", "#user", "ann"),
        ("Enter text in field", '//*[@id="f2"]', "teapot"),
        ("Press Enter", "", ""),
        ("Wait for text in element", "#out", '"order" is ready'),
    ]
    rows = [dict(zip(("operation", "selector", "optional_value"), step, strict=True)) for step in steps]
    watch = {"uuid": "w", "url": f"{site.url}/page", "fetch_backend": "html_webdriver", "browser_steps": rows}
    (job,) = import_watches(local.account(), "watch.json", json.dumps(watch).encode()).jobs
    assert (job.notes, local.check_now(job.id).error, sent in site.paths) == ((), None, True)
