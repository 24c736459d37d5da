"""A bot check never runs in the browser, and every other document passes the test for one unharmed."""

import gzip
from dataclasses import replace

import brotli
import pytest

from feedscout.model.render import Target
from tests.support.apps import JOBS, serve_jobs
from tests.support.renders import TEXT, failure_of, job_for, page_of

pytestmark = pytest.mark.browser

RUN = "<script>fetch('/ran')</script>"
CHALLENGE = f"<!doctype html><title>Just a moment...</title><script>window._cf_chl_opt = {{}}</script>{RUN}"


def foreign(site):
    """The same server as another site, which Chromium gives a process of its own."""
    return site.url.replace("127.0.0.1", "localhost")


@pytest.mark.parametrize(
    ("way", "status"),
    [("<script>location = '/away'</script>", 403), ("<iframe src=/check></iframe>", 200)],
    ids=["redirect", "own frame"],
)
def test_a_bot_check_in_place_of_the_page_or_a_part_fails_it_and_is_not_run(site, way, status):
    site.serve("/away", status=302, location="/check")
    site.serve("/check", CHALLENGE, status)

    failure = failure_of(job_for(site, TEXT + way))

    assert (failure.is_bot_check, failure.status) == (True, status if status != 200 else None)
    assert "Cloudflare" in failure.message
    assert "/ran" not in site.paths


def test_no_foreign_frame_or_popup_runs_a_bot_check(site, other_site):
    checks = {
        "gzip": {"body": gzip.compress(CHALLENGE.encode()), "content_encoding": "gzip"},
        "brotli": {"body": brotli.compress(CHALLENGE.encode()), "content_encoding": "br"},
        "latin": {"body": f"{CHALLENGE}<![é]>é".encode("latin-1"), "content_type": "TEXT/HTML; charset=latin1"},
        "untyped": {"body": CHALLENGE, "content_type": None},
        "header": {"body": RUN, "cf_mitigated": "challenge"},
        "headline": {"body": f"<title>Just a moment...</title><!-- /cdn-cgi/challenge-platform/ -->{RUN}"},
    }
    for name in (*checks, "nested", "later", "popup"):
        other_site.serve(f"/check/{name}", **checks.get(name, {"body": CHALLENGE}))
    other_site.page("<iframe src=/check/nested></iframe>", "/outer")
    other_site.page("<script>location = '/check/later'</script>", "/forward")
    paths = [*(f"check/{name}" for name in checks), "outer", "forward"]
    frames = "".join(f"<iframe src={foreign(other_site)}/{path}></iframe>" for path in paths)
    popup = (
        f"<script>open('{other_site.url}/check/popup'); setTimeout(() => document.body.append('End'), 1500)</script>"
    )

    page = page_of(job_for(site, TEXT + frames + popup, allowed=[other_site], wait_for=Target(text="End")))

    assert "east quay" in page.text
    assert {f"/check/{name}" for name in (*checks, "nested", "later")} <= set(other_site.paths)
    assert "/ran" not in other_site.paths


def test_ordinary_documents_are_shown_whatever_their_encoding_size_and_scripts(site):
    padding = f"<!-- {'x' * 5_000_000} -->"
    documents = {
        "Loads a script": {"body": "<p>Loads a script<script src=/cdn-cgi/challenge-platform/main.js></script>"},
        "Quotes _cf_chl_opt": {"body": "<p>Quotes <code>_cf_chl_opt</code>"},
        "Has a form": {"body": "<p>Has a form<form><input name=mail><div id=px-captcha></div></form>"},
        "Is long": {"body": f"<meta name=robots content=noindex><p>Is long{TEXT * 8}<div id=px-captcha></div>"},
        "Is gzipped": {"body": gzip.compress(b"<p>Is gzipped"), "content_encoding": "gzip"},
        "Is in Brotli": {"body": brotli.compress(b"<p>Is in Brotli"), "content_encoding": "br"},
        "港のフェリー": {"body": "<p>港のフェリー".encode("sjis"), "content_type": "text/html; charset=shift_jis"},
        "Причал": {"body": "<meta charset=windows-1251><p>Причал".encode("cp1251"), "content_type": "text/html"},
        "Is large": {"body": f"{padding}<p>Is large"},
        "Unpacks large": {"body": gzip.compress(f"{padding}<p>Unpacks large".encode()), "content_encoding": "gzip"},
    }
    urls = [site.serve(f"/{number}", **reply) for number, reply in enumerate(documents.values())]
    site.page("".join(f"<iframe src={url}></iframe>" for url in urls), "/frames")
    job = job_for(site, "<script>location = '/frames'</script>")

    shown = page_of(replace(job, max_page_mb=20)).text

    assert [text for text in documents if text not in shown] == []


def test_a_strict_content_security_policy_holds_for_the_page_and_does_not_hinder_us(site):
    policy = "default-src 'none'; script-src 'self'; connect-src 'self'; require-trusted-types-for 'script'"
    script = 'fetch("/api/jobs").then((r) => r.json()).then((data) => document.body.append(data.jobs[0].title))'
    site.serve("/app.js", script, content_type="text/javascript")
    serve_jobs(site)
    content = f"{TEXT}{RUN}<script src=/app.js></script>"

    page = page_of(job_for(site, content, headers={"content-security-policy": policy}, screenshot=True))

    assert JOBS[0] in page.html
    assert page.screenshot
    assert "/ran" not in site.paths
