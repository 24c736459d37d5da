"""Runs a function in a child process, with limits on its time and memory.

Lexbor, libxml2, PDFium and JMESPath take no time limit, and a short query or a small file can keep them busy for hours.
PDFium is not thread-safe either, and a crash in it would take every other check along.
"""

import pickle
import signal
import subprocess
import sys
from collections.abc import Callable
from typing import NamedTuple, TypeVar, TypeVarTuple

from feedscout.cpu_limit import TooSlowError, add_cpu_time, check_cpu_limit
from feedscout.errors import CheckError
from feedscout.subprocesses import main
from feedscout.text.strings import one_line

TIME_LIMIT = 8.0
"""Seconds for one job, with the start of its process."""
_WALL_TIME_LIMIT = 60.0
"""Seconds for a job whose processor time is capped. Long, so that a busy machine is not taken for a costly page."""

R = TypeVar("R")
A = TypeVarTuple("A")


class Cap(NamedTuple):
    cpu_seconds: float = 0
    """0 for a job that has TIME_LIMIT instead."""
    memory: int = 1024**3


USUAL = Cap()


def run_in_subprocess(what: str, job: Callable[[*A], R], *arguments: *A, cap: Cap = USUAL) -> R:
    """Calls `job`, a function of this package. `what` names the work in the CheckError of any failure."""
    check_cpu_limit()
    call = pickle.dumps((sys.path, sys.modules[job.__module__].__file__, job.__name__, arguments))
    command = [sys.executable, "-I", "-S", main.__file__, *map(str, cap)]
    is_metered = bool(cap.cpu_seconds) and sys.platform != "win32"
    seconds = _WALL_TIME_LIMIT if is_metered else TIME_LIMIT
    try:
        done = subprocess.run(command, input=call, capture_output=True, timeout=seconds, check=False)
    except subprocess.TimeoutExpired:
        add_cpu_time(seconds)
        raise TooSlowError(f"{what} ran for over {seconds:g} s, which is the limit") from None
    if is_metered and done.returncode == -signal.SIGPROF:
        add_cpu_time(cap.cpu_seconds)
        raise TooSlowError(f"{what} ran for over {cap.cpu_seconds:g} s, which is the limit")
    if done.returncode:
        last_line = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        cause = "it ran out of memory" if "MemoryError" in last_line else last_line or "it crashed"
        raise CheckError(f"{what} failed: {one_line(cause, 200)}")
    outcome: tuple[R, str | None, float] = pickle.loads(done.stdout)
    result, refusal, spent = outcome
    add_cpu_time(spent)
    if refusal is not None:
        raise CheckError(f"{what} failed: {one_line(refusal, 200)}")
    return result
