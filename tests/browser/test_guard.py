"""What a page in the browser can reach, read and leave behind."""

import json
import os
import re
import select
import socket
import ssl
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import trustme
from playwright.sync_api import sync_playwright

from feedscout.browser import process
from feedscout.browser.installation import find_browser
from feedscout.errors import CheckError
from feedscout.fetch.guard import Guard
from feedscout.model.render import Target
from tests.support.apps import DRAW, JOBS, LOAD, serve_jobs
from tests.support.loopback import Site
from tests.support.renders import TEXT, failure_of, job_for, page_of, processes_in

pytestmark = pytest.mark.browser

PAGE = (Path(__file__).parent / "routes.html").read_text()
ROUTES = re.findall(r"(?m)^    (\w+): \(", PAGE)
OVER_UDP = ("web_transport", "stun")
SCRIPT = "text/javascript"


@pytest.fixture
def listeners():
    with ExitStack() as stack:
        found = {}
        for name in ROUTES:
            found[name] = stack.enter_context(
                socket.socket(type=socket.SOCK_DGRAM if name in OVER_UDP else socket.SOCK_STREAM)
            )
            found[name].bind(("127.0.0.1", 0))
            if name not in OVER_UDP:
                found[name].listen()
        yield found


def routes_page(site, listeners):
    to = {name: f"127.0.0.1:{each.getsockname()[1]}" for name, each in listeners.items()}
    site.serve("/redirect", status=302, location=f"http://{to['redirect']}/")
    site.serve("/worker.js", f"new WebSocket('ws://{to['worker_web_socket']}/')", content_type=SCRIPT)
    site.serve("/service.js", f"fetch('http://{to['service_worker']}/')", content_type=SCRIPT)
    site.serve("/shared.js", f"fetch('http://{to['shared_worker']}/')", content_type=SCRIPT)
    return f"{TEXT}<script>const to = {json.dumps(to)}</script>{PAGE}"


def reached(listeners):
    ready = select.select(list(listeners.values()), [], [], 0)[0]
    return {name for name, each in listeners.items() if each in ready}


def test_without_the_guard_the_page_gets_out_by_all_16_routes(site, listeners):
    url = site.page("<body>" + routes_page(site, listeners))
    no_names = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"  # so that it stays on this machine
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=find_browser(None), args=[no_names]).new_page()
        page.goto(url, wait_until="commit")
        found, end = set(), time.monotonic() + 20
        while len(found) < len(ROUTES) and time.monotonic() < end:
            page.wait_for_timeout(100)
            for name in reached(listeners):
                found.add(name)
                if name not in OVER_UDP:
                    listeners[name].accept()[0].close()

    assert found == set(ROUTES)
    assert len(ROUTES) == 16


@pytest.mark.parametrize("screenshot", [False, True])
def test_no_route_gets_out_and_the_browser_asks_for_nothing_of_its_own(site, listeners, screenshot):
    asked, guard = set(), Guard(frozenset([site.host]))

    def connect(host, port, deadline):
        asked.add((host, port))
        if host != "127.0.0.1":
            raise CheckError("no name is looked up in a test")
        return guard.connect(host, port, deadline)

    job = job_for(site, routes_page(site, listeners), screenshot=screenshot, wait_for=Target(text="Tried 16 routes"))
    outcome = process.render(job, find_browser(None), connect, lambda fault, _: str(fault))

    assert outcome.page, outcome.failure
    assert reached(listeners) == set()
    assert {host for host, _ in asked} == {"127.0.0.1"}
    refused = {name for name, each in listeners.items() if each.getsockname() in asked}
    assert refused >= {"fetch", "redirect", "iframe", "beacon", "web_socket", "worker_web_socket", "shared_worker"}
    assert ("image" in refused) == screenshot


def test_a_page_whose_data_is_refused_names_the_setting(site, other_site):
    url = serve_jobs(other_site)
    app = f"<div id=root></div><script>{DRAW}{LOAD.replace('/api/jobs', url)}</script>"

    assert failure_of(job_for(site, app)).message == (
        f"the page could not load {other_site.host}/api/jobs: "
        "127.0.0.1 is not a public address; the operator can list it in FEEDSCOUT_ALLOW_HOSTS"
    )
    assert other_site.requests == []


@pytest.fixture
def private_file(tmp_path):
    (file := tmp_path / "private.html").write_text("<p>The key is under the mat")
    return file.as_uri()


def test_a_page_can_neither_read_nor_go_to_a_file_or_a_page_of_the_browser(site, private_file):
    script = """
    for (const address of ADDRESSES) {
      const frame = document.body.appendChild(document.createElement("iframe"));
      frame.contentDocument.write("<p>A frame"), frame.contentDocument.close();
      try { frame.contentWindow.location = address } catch {}
      fetch(address).then((reply) => reply.text()).then((text) => document.body.append(text));
      try { location = address } catch {}
    }""".replace("ADDRESSES", json.dumps([private_file, f"view-source:{private_file}", "chrome://version"]))

    page = page_of(job_for(site, f"{TEXT}<script>{script}</script>"))

    assert page.url == f"{site.url}/page"
    assert "under the mat" not in page.html
    assert "--proxy-server" not in page.html


@pytest.mark.parametrize(
    "address",
    ["'about:blank'", f"URL.createObjectURL(new Blob(['{TEXT}'], {{type: 'text/html'}}))"],
    ids=["about", "blob"],
)
def test_a_page_that_leaves_the_web_fails(site, address):
    failure = failure_of(job_for(site, f"{TEXT}<script>location = {address}</script>"))
    assert re.search(r"the scheme (about|blob):, which is not allowed|stays empty|did not settle", failure.message)


@pytest.mark.parametrize("scheme", ["file", "data"])
def test_a_redirect_that_leaves_the_web_fails(site, private_file, scheme):
    site.serve("/away", status=302, location=private_file if scheme == "file" else f"data:text/html,{TEXT}")
    failure = failure_of(job_for(site, f"{TEXT}<script>location = '/away'</script>"))
    assert re.search(r"could not load|which failed|which is not allowed", failure.message)


@pytest.fixture
def temporary(tmp_path, monkeypatch):
    """Its path is too long for a socket's, as on a Mac."""
    (folder := tmp_path / ("t" * 60)).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def test_nothing_is_downloaded_or_carried_over_and_no_process_sees_a_key(site, temporary, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "key-of-the-operator")
    site.serve("/kept.js", "", content_type=SCRIPT, cache_control="max-age=3600", set_cookie="a=1; Max-Age=3600")
    site.serve("/file", b"a download" * 1000, content_type="application/zip", content_disposition="attachment")
    environments, written = [], []

    def look(handler):
        environments.extend(str(each.environ()) for each in processes_in(temporary))
        for folder, _, names in os.walk(temporary):
            written.extend(name for name in names if b"a download" in read_if_there(Path(folder, name)))
        handler.reply("")

    site.routes["/look"] = look
    script = """(async () => {
      const found = [document.cookie, localStorage.length, (await caches.keys()).length,
                     (await indexedDB.databases()).length];
      [document.cookie, localStorage.seen] = ["b=1; Max-Age=3600", 1];
      await caches.open("seen"), indexedDB.open("seen");
      await import("/kept.js");
      Object.assign(document.createElement("a"), {href: "/file", download: "file.zip"}).click();
      await new Promise((resolve) => setTimeout(resolve, 500));
      await fetch("/look");
      document.body.append("Found " + JSON.stringify(found));
    })()"""
    job = job_for(site, f"{TEXT}<script>{script}</script>", wait_for=Target(text="Found"))

    for _ in range(2):
        assert 'Found ["",0,0,0]' in page_of(job).text
        assert list(temporary.iterdir()) == []
    assert (site.paths.count("/kept.js"), site.paths.count("/file"), written) == (2, 2, [])
    assert len(environments) > 8
    assert not [each for each in environments if "AWS_" in each or "key-of-the-operator" in each]


def read_if_there(path):
    try:
        return path.read_bytes()
    except OSError:
        return b""


def test_our_list_of_disabled_features_covers_the_one_of_playwright_that_it_replaces(site, temporary):
    commands = []

    def look(handler):
        commands.extend(" ".join(each.cmdline()) for each in processes_in(temporary))
        handler.reply("", content_type=SCRIPT)

    site.routes["/look"] = look
    page_of(job_for(site, f"{TEXT}<script src=/look></script>"))

    command = next(each for each in commands if "--remote-debugging-pipe" in each and "--type=" not in each)
    *theirs, ours = (set(each.split(",")) for each in re.findall(r"--disable-features=(\S+)", command))
    assert {name for name in set().union(*theirs) - ours if not name.startswith("ms")} == set()  # those are Edge's
    assert "--ignore-certificate-errors" not in command


def tls_site(certificate):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    certificate.configure_cert(context)
    return Site(context)


def test_https_is_verified_by_the_operators_authorities(tmp_path, monkeypatch):
    authority, stranger = trustme.CA(), trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "bundle.pem")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", "bundle.pem")
    forged = stranger.issue_cert("127.0.0.1")
    forged.private_key_and_cert_chain_pem = trustme.Blob(
        forged.private_key_and_cert_chain_pem.bytes() + authority.cert_pem.bytes()
    )
    with (
        tls_site(authority.issue_cert("127.0.0.1")) as site,
        tls_site(authority.issue_cert("harbour.example")) as misnamed,
        tls_site(forged) as untrusted,
    ):
        serve_jobs(site)
        scripts = "".join(f"<script src={each.url}/script></script>" for each in (misnamed, untrusted))
        app = f"{TEXT}<div id=root></div>{scripts}<script>{DRAW}{LOAD}</script>"
        assert JOBS[0] in page_of(job_for(site, app, allowed=[misnamed, untrusted])).text
        assert misnamed.requests == untrusted.requests == []

        monkeypatch.delenv("REQUESTS_CA_BUNDLE")
        site.requests.clear()
        failure = failure_of(job_for(site, f"<div id=root></div><script>{DRAW}{LOAD}</script>"))
        assert failure.message.startswith(f"the page could not load {site.host}/api/jobs")
        assert site.requests == []
