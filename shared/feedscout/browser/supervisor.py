"""A small process above a render's worker, which ends all that the render started and removes its folder.

It does so when the worker ends, and when its standard input closes, as it does if feedscout is killed. It is run by its
path and imports nothing of the package, to start quickly.
"""

import ctypes
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress

import psutil

END_SECONDS = 5

_PR_SET_CHILD_SUBREAPER = 36


class Descendants:
    """All that a process has started. They are remembered, since an orphan cannot be traced on every system."""

    def __init__(self, pid: int) -> None:
        self._head = psutil.Process(pid)
        self._known: set[psutil.Process] = set()

    def find(self) -> set[psutil.Process]:
        with suppress(psutil.Error):
            self._known.update(self._head.children(recursive=True))
        self._known = {process for process in self._known if process.is_running()}
        return self._known

    def memory(self) -> int:
        """In bytes. What the processes share, such as the browser's code, counts once."""
        own, shared = 0, 0
        for process in self.find():
            with suppress(psutil.Error):
                used = process.memory_info()
                own += used.rss - getattr(used, "shared", 0)
                shared = max(shared, getattr(used, "shared", 0))
        return own + shared

    def kill(self) -> bool:
        """Returns whether there were any."""
        for process in (found := self.find()):
            with suppress(psutil.Error):
                process.kill()  # psutil checks that the id has not been given to another process
        return bool(found)


def adopt_orphans() -> None:
    """Chromium's crash handlers leave their parent, and in a container the first process may never reap them."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _reap() -> None:
    if sys.platform != "win32":
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass


def _supervise(folder: str, command: list[str]) -> None:
    """The first line of standard input is passed to the worker, which writes to our own output."""
    adopt_orphans()
    descendants, is_over = Descendants(os.getpid()), threading.Event()
    job = sys.stdin.buffer.readline()
    worker = subprocess.Popen(command, stdin=subprocess.PIPE, cwd=folder)

    def await_worker() -> None:
        worker.communicate(job)
        is_over.set()

    def await_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        is_over.set()

    for wait in (await_worker, await_parent):
        threading.Thread(target=wait, daemon=True).start()
    is_over.wait()
    end = time.monotonic() + END_SECONDS
    while descendants.kill() and time.monotonic() < end:
        time.sleep(0.01)
        _reap()
    shutil.rmtree(folder, ignore_errors=True)


if __name__ == "__main__":
    _supervise(sys.argv[1], sys.argv[2:])
