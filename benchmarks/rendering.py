"""What a check of a JavaScript page costs, beside a plain one. With --renders, whether many renders leave anything."""

import argparse
import ctypes
import json
import multiprocessing
import os
import resource
import socket
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import replace
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from pathlib import Path
from typing import Any

import psutil

from feedscout.browser.installation import find_browser
from feedscout.browser.job import Outcome, RenderError, RenderJob
from feedscout.fetch.browser_fetcher import LONGEST_UNRENDERED, BrowserFetcher, render_here
from feedscout.local.machine import Machine
from feedscout.model.settings import Settings
from feedscout.service.account import Account

ITEMS = 500
_CHEAP_CHECKS, _RENDERS = 200, 10
_FAILING_EVERY = 10
_FAILING_SECONDS = 2
_PR_SET_CHILD_SUBREAPER = 36

_ROLES = ("Harbour pilot", "Crane operator", "Ferry engineer", "Lock keeper", "Customs clerk")
_JOBS = [{"id": number, "title": f"{_ROLES[number % 5]} at berth {number}"} for number in range(ITEMS, 0, -1)]
_PAGE = '<!doctype html><title>Vacancies</title><body><h1>Vacancies</h1><ul id="root">{}</ul><script>{}</script>'
_DRAW = """fetch("{}").then((reply) => reply.json()).then((data) => {{ root.innerHTML = data.jobs.map(
  (job) => `<li><a href="/jobs/${{job.id}}">${{job.title}}</a></li>`).join("") }})"""
_FAILING = {
    "endless-script": "for (;;);",
    "memory-hog": "for (const kept = []; ; ) kept.push(new Uint8Array(1e7).fill(1))",
    "endless-download": "fetch('/endless').then((reply) => reply.text())",
    "lost-data": _DRAW.format("/api/lost"),
    "endless-alerts": "for (;;) alert('Again')",
}
_PAGES = {
    "plain": _PAGE.format("".join(f'<li><a href="/jobs/{job["id"]}">{job["title"]}</a></li>' for job in _JOBS), ""),
    "app": _PAGE.format("", _DRAW.format("/api/jobs")),
    **{name: _PAGE.format("", script) for name, script in _FAILING.items()},
}


class _Handler(BaseHTTPRequestHandler):
    """It sends no ETag, so every check reads the whole reply."""

    protocol_version, disable_nagle_algorithm = "HTTP/1.1", True

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()

    def do_GET(self) -> None:
        is_data = self.path == "/api/jobs"
        body = (json.dumps({"jobs": _JOBS}) if is_data else _PAGES.get(self.path[1:], "")).encode()
        is_endless = self.path == "/endless"
        self.send_response(200 if body or is_endless else 500)
        self.send_header("Content-Type", "application/json" if is_data else "text/html; charset=utf-8")
        self.send_header("Content-Length", str(10**12 if is_endless else len(body)))
        self.end_headers()
        self.wfile.write(body)
        while is_endless:
            self.wfile.write(b" " * 65_536)

    def log_message(self, *_: object, **__: object) -> None:
        pass


def _serve(listener: socket.socket) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
    server.socket = listener
    server.serve_forever()


@contextmanager
def _site() -> Iterator[str]:
    """In a process of its own, so that its CPU and threads are not counted."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = multiprocessing.get_context("fork").Process(target=_serve, args=[listener], daemon=True)
        server.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
    server.terminate()
    server.join()


class _Bench:
    """The real pipeline on SQLite, with a watch for each page."""

    def __init__(self, machine: Machine, site: str) -> None:
        machine.backend = replace(machine.backend, make_fetcher=partial(BrowserFetcher, renderer=self._render))
        self._machine, self._account = machine, Account(machine, "default")
        self.renders, self.failures = 0, Counter[str]()
        documents: list[dict[str, Any]] = [{"id": name, "url": f"{site}/{name}"} for name in ("plain", "app")]
        documents += [{"id": name, "url": f"{site}/{name}", "render": "always"} for name in _FAILING]
        self._account.save([self._account.parse(each, trusted=True) for each in documents])
        for name in ("plain", "app", "plain", "app"):
            self.check(name)
        if self.failures or not self._account.show("app")["rendering"]["data_requests"]:
            sys.exit(f"The page's data request was not learned. {dict(self.failures)}")

    def _render(self, job: RenderJob) -> Outcome:
        is_failing = job.url.rpartition("/")[2] in _FAILING
        outcome = render_here(
            replace(job, seconds=_FAILING_SECONDS) if is_failing else job, self._machine.backend.settings.browser
        )
        self.renders += 1
        self.failures.update([outcome.failure.message] if outcome.failure else [])
        return outcome

    def check(self, name: str) -> None:
        self._account.check([name])

    def check_a_day_later(self, name: str) -> None:
        """Which renders the page, though its data is the same."""
        later = self._machine.backend.now() + LONGEST_UNRENDERED
        self._machine.backend = replace(self._machine.backend, now=lambda: later)
        self.check(name)


def _cpu() -> float:
    """Seconds, with all the processes that have ended. A render reaps its orphans, so they count too."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def _compare(bench: _Bench, samples: int) -> None:
    cases = {
        "unchanged plain page": (partial(bench.check, "plain"), _CHEAP_CHECKS, 0),
        "unchanged, by its data request": (partial(bench.check, "app"), _CHEAP_CHECKS, 0),
        "rendered": (partial(bench.check_a_day_later, "app"), samples, samples),
    }
    print(f"A list of {ITEMS} items. Medians of one check, with all child processes.")
    print(f"{'':32}{'checks':>8}{'CPU ms':>10}{'wall ms':>10}")
    medians = []
    for name, (check, times, renders) in cases.items():
        before, spent = bench.renders, []
        for _ in range(times):
            cpu, wall = _cpu(), time.perf_counter()
            check()
            spent.append((_cpu() - cpu, time.perf_counter() - wall))
        if bench.failures or bench.renders - before != renders:
            sys.exit(f"{name}: {bench.renders - before} renders instead of {renders}. {dict(bench.failures)}")
        medians.append([statistics.median(column) * 1000 for column in zip(*spent, strict=True)])
        print(f"{name:32}{times:8}{medians[-1][0]:10.1f}{medians[-1][1]:10.1f}", flush=True)
    plain, polled, rendered = medians
    for label, one, other in (("Polling to plain", polled, plain), ("Rendering to polling", rendered, polled)):
        print(f"{label}: {one[0] / other[0]:.1f} times the CPU, {one[1] / other[1]:.1f} times the wall time")


def _endure(bench: _Bench, renders: int, temporary: Path) -> None:
    """Orphans come to this process, which reaps none, so every process that a render leaves is counted."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    me, failing, first = psutil.Process(), cycle(_FAILING), bench.renders
    own = set(me.children())

    def report() -> int:
        left = len(set(me.children(recursive=True)) - own), len(list(temporary.rglob("*")))
        counts = (bench.renders - first, bench.failures.total(), round(me.memory_info().rss / 1e6, 1))
        print("".join(f"{each:>12}" for each in (*counts, threading.active_count(), me.num_fds(), *left)), flush=True)
        return sum(left)

    print(
        "".join(f"{each:>12}" for each in ("renders", "failed", "MB", "threads", "descriptors", "processes", "files"))
    )
    left = report()
    for number in range(1, renders + 1):
        bench.check_a_day_later("app" if number % min(_FAILING_EVERY, max(2, renders // 5)) else next(failing))
        if number % max(1, renders // 10) == 0 or number == renders:
            left = report()
    for message, times in bench.failures.most_common():
        print(f"{times:4} times: {message}")
    if left:
        sys.exit("Something was left behind.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renders", type=int, help="render this often in one process; every tenth page or more fails")
    parser.add_argument("--samples", type=int, default=_RENDERS, help="how many renders are timed")
    arguments = parser.parse_args()
    settings = Settings(min_period=0, browser=os.environ.get("FEEDSCOUT_BROWSER"))
    try:
        find_browser(settings.browser)
    except RenderError as error:
        sys.exit(f"This renders a page, and {error}")
    with _site() as site, tempfile.TemporaryDirectory() as home, closing(Machine(Path(home), settings)) as machine:
        (temporary := Path(home, "temporary")).mkdir()
        tempfile.tempdir = str(temporary)
        bench = _Bench(machine, site)
        if arguments.renders:
            _endure(bench, arguments.renders, temporary)
        else:
            _compare(bench, max(1, arguments.samples))


if __name__ == "__main__":
    main()
