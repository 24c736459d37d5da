"""Renders a page of a loopback site without the pipeline, and finds what a render leaves behind."""

import threading
from base64 import b64encode
from contextlib import suppress

import psutil

from feedscout.browser.job import RenderJob
from feedscout.fetch.browser_fetcher import render_here
from feedscout.model.render import RenderOptions

TEXT = "<p>" + "The ferry leaves the east quay on the hour, and takes bicycles at no charge. " * 5 + "</p>"
"""Enough that the page counts as complete."""


def job_for(site, content, *, seconds=20, allowed=(), headers=None, **options):
    """Only the site's own host and port may be reached, and those of the `allowed` sites."""
    return RenderJob(
        url=f"{site.url}/page",
        document=b64encode(f"<!doctype html><title>Harbour</title><body>{content}".encode()).decode(),
        document_headers={"content-type": "text/html; charset=utf-8", **(headers or {})},
        options=RenderOptions(**options),
        seconds=seconds,
        max_page_mb=10,
        user_agent="feedscout",
        allow_hosts=tuple(each.host for each in (site, *allowed)),
    )


def page_of(job):
    outcome = render_here(job)
    assert outcome.page, outcome.failure
    return outcome.page


def failure_of(job, browser=None):
    outcome = render_here(job, browser)
    assert outcome.failure, outcome.page.text[:300]
    return outcome.failure


def processes_in(folder):
    """Those of the renders whose temporary folders are in this one, whoever their parent now is."""
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if any(str(folder) in place for place in (process.cwd(), *process.cmdline())):
                found.append(process)
    return found


def own_resources():
    """This process's children, and its threads and descriptors other than those of the tests' sites."""
    me = psutil.Process()
    threads = {each for each in threading.enumerate() if "process_request" not in each.name}
    connections = me.net_connections("tcp")
    listening = {each.laddr.port for each in connections if each.status == psutil.CONN_LISTEN}
    accepted = [each for each in connections if each.raddr and each.laddr.port in listening]
    return {"children": set(me.children()), "threads": threads, "descriptors": me.num_fds() - len(accepted)}
