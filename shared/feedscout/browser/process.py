"""Runs one render in a child process, within limits on time, bytes and memory, and leaves no process behind.

Each render has a browser and a folder of its own. So nothing carries over from one page to the next, memory cannot
creep up, and a page that hangs or crashes the browser fails its own check alone.
"""

import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from tempfile import TemporaryDirectory

import psutil

from feedscout.browser.job import Failure, Outcome, RenderError, RenderJob
from feedscout.browser.proxy import MAX_TRANSFER_MB, Connect, Proxy
from feedscout.model.records import from_record, to_record
from feedscout.text.strings import one_line

MAX_MEMORY_MB = 1500
PARALLEL_RENDERS = 2
START_SECONDS = 15
"""For starting and closing the browser, beside the page's own time."""

_LOOK_SECONDS = 0.25
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "FONTCONFIG_PATH", "PLAYWRIGHT_NODEJS_PATH", "SYSTEMROOT", "DISPLAY")
"""A page that broke out of the browser would find no key in its environment."""
_turns = threading.BoundedSemaphore(PARALLEL_RENDERS)


def render(job: RenderJob, browser: str, connect: Connect, explain: Callable[[Exception, str], str]) -> Outcome:
    """Renders with the program at `browser`. `explain` words why `connect` did not reach an address."""
    with _turns, TemporaryDirectory(prefix="feedscout-", ignore_cleanup_errors=True) as folder:
        deadline = time.monotonic() + job.seconds + START_SECONDS
        # The second is for what the browser asks of its maker by itself.
        with Proxy(connect, deadline) as proxy, Proxy(None, deadline) as closed:
            try:
                outcome = _run_worker(job, [browser, proxy.url, closed.url], folder, proxy, deadline)
            except RenderError as error:
                return Outcome(failure=error.failure)
    failure = outcome.failure
    if failure and failure.url and not failure.status and (fault := proxy.fault_at(failure.url)):
        return Outcome(failure=replace(failure, message=f"{failure.message}: {explain(fault, failure.url)}"))
    return outcome


def _run_worker(job: RenderJob, arguments: list[str], folder: str, proxy: Proxy, deadline: float) -> Outcome:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= dict.fromkeys(("HOME", "TMPDIR", "TEMP", "USERPROFILE"), folder)
    environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    command = [sys.executable, "-P", "-m", "feedscout.browser.worker", *arguments]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment, cwd=folder) as worker:
        family = _Family(worker.pid)
        answers: list[tuple[bytes, bytes]] = []
        call = json.dumps(to_record(job)).encode()
        reader = threading.Thread(target=lambda: answers.append(worker.communicate(call)), daemon=True)
        reader.start()
        try:
            while reader.join(_LOOK_SECONDS) or reader.is_alive():  # type: ignore[func-returns-value]
                _require_within_limits(job, family, proxy, deadline)
        finally:
            family.end()
            reader.join()
    if proxy.is_over_limit:
        raise RenderError(_TOO_MANY_BYTES)
    output, errors = answers[0]
    if not output.endswith(b"\n"):
        last_line = errors.decode(errors="replace").strip().rpartition("\n")[2]
        return Outcome(failure=Failure(message=f"the browser crashed ({one_line(last_line, 150) or 'no message'})"))
    return from_record(Outcome, json.loads(output))


_TOO_MANY_BYTES = f"the page loads over {MAX_TRANSFER_MB} MB, which is the limit"


def _require_within_limits(job: RenderJob, family: "_Family", proxy: Proxy, deadline: float) -> None:
    if family.memory() > MAX_MEMORY_MB * 1_000_000:
        raise RenderError(f"the page took over {MAX_MEMORY_MB:,} MB of memory, which is the limit")
    if proxy.is_over_limit:
        raise RenderError(_TOO_MANY_BYTES)
    if time.monotonic() > deadline:
        raise RenderError(f"timed out: the browser did not finish within {job.seconds:g} s")


class _Family:
    """A process and all that it has started. They are remembered, since an orphan can no longer be traced."""

    def __init__(self, pid: int) -> None:
        self._head = psutil.Process(pid)
        self._known: set[psutil.Process] = set()

    def memory(self) -> int:
        """In bytes. What the processes share, such as the browser's code, counts once."""
        self._look()
        own, shared = 0, 0
        for process in self._known:
            with suppress(psutil.Error):
                used = process.memory_info()
                own += used.rss - getattr(used, "shared", 0)
                shared = max(shared, getattr(used, "shared", 0))
        return own + shared

    def end(self) -> None:
        self._look()
        for process in (*self._known, self._head):
            with suppress(psutil.Error):
                process.kill()  # psutil checks that the id has not been given to another process

    def _look(self) -> None:
        with suppress(psutil.Error):
            self._known.update(self._head.children(recursive=True))
