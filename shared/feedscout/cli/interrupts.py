"""Lets a long command stop at a point where it can say exactly what was done."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from feedscout.cli.printing import note_stopping


@contextmanager
def stop_requests() -> Iterator[Callable[[], bool]]:
    """Gives a function that says whether Ctrl-C was pressed. A second Ctrl-C interrupts as it always does."""
    pressed: list[int] = []

    def on_signal(number: int, _: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        pressed.append(number)
        note_stopping()

    is_main = threading.current_thread() is threading.main_thread()
    is_ours = is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler  # a background job ignores it
    if is_ours:
        signal.signal(signal.SIGINT, on_signal)
    try:
        yield lambda: bool(pressed)
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
