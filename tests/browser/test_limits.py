"""A page or a browser that goes wrong fails its own check, and leaves nothing behind."""

import ctypes
import os
import signal
import subprocess
import sys
import tempfile
import threading
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from feedscout.browser import process, proxy
from feedscout.browser.installation import find_browser
from tests.support.apps import JOBS, serve_app, serve_jobs
from tests.support.renders import TEXT, failure_of, job_for, own_resources, page_of, processes_in

pytestmark = [pytest.mark.browser, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

PR_SET_CHILD_SUBREAPER = 36
SCRIPT = "text/javascript"
WAITING = f"{TEXT}<script src=/wait></script>"


@pytest.fixture(autouse=True)
def temporary(tmp_path, site, monkeypatch):
    """The folder for temporary files. Orphans come to this process, which reaps none, as in many a container."""
    (folder := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    before = own_resources()
    yield folder
    after = own_resources()
    ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 0, 0, 0, 0)
    assert after["children"] <= before["children"]
    assert after["threads"] <= before["threads"]
    assert after["descriptors"] <= before["descriptors"]
    assert list(folder.iterdir()) == []


def in_mid_render(site, action):
    """Calls `action` when a page asks for /wait."""

    def answer(handler):
        action()
        handler.reply("", content_type=SCRIPT)

    site.routes["/wait"] = answer


def running(folder, word):
    found = []
    for each in processes_in(folder):
        with suppress(psutil.Error):
            found += [each] if word in " ".join(each.cmdline()) else []
    return found


@pytest.mark.parametrize(
    "content",
    [
        "<script>for (;;);</script>",
        "<script>onload = () => setTimeout(() => { for (;;); }, 100)</script>",
        "<iframe srcdoc='<script>for (;;);</script>'></iframe>",
        "<script>for (;;) alert('Again')</script>",
        "<script>location = '/reload'</script>",
    ],
    ids=["before load", "after load", "in a frame", "alerts", "reloads"],
)
def test_a_page_that_never_rests_fails_at_the_time_limit(site, content):
    site.page("<script>location.reload()</script>", "/reload")
    message = failure_of(job_for(site, TEXT + content, seconds=1)).message
    assert message.startswith(("timed out: the page's scripts kept", "the page did not settle within 1 s"))


def test_a_busy_worker_does_not_hold_up_its_page_and_ends_with_it(site):
    site.serve("/worker.js", "for (;;);", content_type=SCRIPT)
    script = "new Worker(URL.createObjectURL(new Blob(['importScripts(location.origin + `/worker.js`)'])))"
    assert "east quay" in page_of(job_for(site, f"{TEXT}<script>{script}</script>")).text
    assert "/worker.js" in site.paths


def test_endless_redirects_fail(site):
    site.serve("/round", status=302, location="/round")
    assert f"{site.host}/round" in failure_of(job_for(site, f"{TEXT}<script>location = '/round'</script>")).message


def test_an_endless_download_fails_at_the_limit_on_bytes(site, monkeypatch):
    monkeypatch.setattr(proxy, "MAX_TRANSFER_MB", 2)

    def endless(handler):
        handler.reply("", content_length=None, content_type="application/json")
        while True:
            handler.wfile.write(b" " * 65_536)

    site.routes["/endless"] = endless
    job = job_for(site, f"{TEXT}<script>fetch('/endless').then((reply) => reply.text())</script>")
    assert failure_of(job).message == "the page loads over 2 MB, which is the limit"


def test_too_many_connections_fail(site, monkeypatch):
    monkeypatch.setattr(proxy, "MAX_OPEN_CONNECTIONS", 3)
    site.routes["/open"] = lambda handler: handler.rfile.read()
    job = job_for(site, f"{TEXT}<script>for (let n = 0; n < 5; n++) fetch('/open', {{method: 'POST'}})</script>")
    assert failure_of(job).message == "the page opens over 3 connections at once, which is the limit"


def test_a_memory_hog_fails_at_the_limit(site, monkeypatch):
    monkeypatch.setattr(process, "MAX_MEMORY_MB", 800)
    in_mid_render(site, lambda: None)
    script = "const kept = []; while (kept.length < 100) kept.push(new Uint8Array(1e7).fill(1)); for (;;);"
    failure = failure_of(job_for(site, f"{WAITING}<script>{script}</script>"))
    assert (failure.message, site.paths) == ("the page took over 800 MB of memory, which is the limit", ["/wait"])


def test_a_huge_document_fails_at_the_size_limit(site):
    script = "document.body.innerHTML += `<div hidden>${`<p>${'quay '.repeat(200)}</p>`.repeat(12_000)}</div>`"
    assert "over the size limit of 10 MB" in failure_of(job_for(site, f"{TEXT}<script>{script}</script>")).message


@pytest.mark.parametrize(
    "word", ["--type=renderer", "--remote-debugging-pipe --no-startup", "run-driver", "-P -m feedscout.browser.worker"]
)
def test_a_process_that_is_killed_fails_the_render(site, temporary, monkeypatch, word):
    monkeypatch.delenv("REQUESTS_CA_BUNDLE", raising=False)
    killed = []

    def kill():
        killed.extend(each for each in running(temporary, word) if each.ppid() != os.getpid())
        for each in killed:
            each.kill()

    in_mid_render(site, kill)
    message = failure_of(job_for(site, WAITING)).message

    assert killed
    assert message.startswith(("the page crashed the browser", "the browser failed", "the browser crashed")), message


@pytest.mark.parametrize(
    ("program", "message"),
    [("exit 3", "did not start"), ("(setsid sleep 600 &); sleep 600", "timed out: the browser did not finish")],
    ids=["exits", "hangs"],
)
def test_a_program_that_is_no_browser_fails(site, tmp_path, monkeypatch, program, message):
    monkeypatch.setattr(process, "START_SECONDS", 15 if program == "exit 3" else 2)
    assert message in failure_of(job_for(site, TEXT, seconds=1), script(tmp_path / "browser", program)).message


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def test_a_failed_render_fails_its_own_check_alone(local, site, monkeypatch):
    monkeypatch.setattr(proxy, "MAX_TRANSFER_MB", 1)
    site.serve("/large", b" " * 2_000_000)
    serve_app(site, "fetch('/large').then((reply) => reply.text())", path="/greedy")
    serve_app(site)
    serve_jobs(site)
    local.save("greedy", "/greedy", render="always")
    local.save("jobs", render="always")

    _, jobs = local.account().check(["greedy", "jobs"])

    assert "the page loads over 1 MB" in str(local.show("greedy"))
    assert [news.title for news in jobs.news][:3] == JOBS
    local.close()


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT], ids=["killed", "Ctrl-C"])
def test_the_browser_ends_with_feedscout(site, temporary, tmp_path, number):
    is_rendering, others = threading.Event(), own_resources()["children"]
    in_mid_render(site, is_rendering.set)
    url = site.page(f"{WAITING}<script>for (;;);</script>")
    code = "import sys; from feedscout.cli.main import main; sys.exit(main(sys.argv[1:]))"
    environment = os.environ | {"TMPDIR": str(temporary), "FEEDSCOUT_HOME": str(tmp_path), "FEEDSCOUT_TIMEOUT": "3"}
    command = [sys.executable, "-c", code, "add", url, "--render", "always"]

    with subprocess.Popen(command, env=environment, start_new_session=True) as feedscout:
        assert is_rendering.wait(60)
        assert running(temporary, "--type=renderer")
        os.killpg(feedscout.pid, number)

    orphans = own_resources()["children"] - others
    assert len(orphans) <= 1  # the supervisor, which ends last
    assert psutil.wait_procs(orphans, 20)[1] == []
    assert processes_in(temporary) == []


@pytest.mark.parametrize("has_one", [True, False])
def test_a_user_other_than_root_gets_the_sandbox_if_the_system_has_one(site, temporary, tmp_path, monkeypatch, has_one):
    as_a_user = "unshare --user --map-user=1000 --map-group=1000"
    if subprocess.run(f"{as_a_user} {as_a_user} true", shell=True, check=False).returncode:
        pytest.skip("this system has no user namespaces")
    if os.geteuid() == 0:
        monkeypatch.setattr(sys, "executable", script(tmp_path / "python", f'exec {as_a_user} {sys.executable} "$@"'))
    flags = "" if has_one else "--disable-namespace-sandbox --disable-setuid-sandbox"
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    script(tmp_path / "chromium", f'exec {find_browser(None)} {flags} "$@"')
    namespaces = []

    def look():
        namespaces.extend(Path(f"/proc/{each.pid}/ns/net").readlink() for each in renderers())

    def renderers():
        below = psutil.Process().children(recursive=True)
        return [each for each in below if each.status() != "zombie" and "--type=renderer" in " ".join(each.cmdline())]

    in_mid_render(site, look)
    assert "east quay" in page_of(job_for(site, WAITING)).text

    own = Path("/proc/self/ns/net").readlink()
    assert {each != own for each in namespaces} == {has_one}
