"""Acting at a deadline, from one thread that many requests share in turn."""

import threading
import time
from collections.abc import Callable


class Watchdog:
    """Starting a thread for each request would cost a tenth of an unchanged check."""

    def __init__(self, act: Callable[[], None]) -> None:
        self._act = act
        self._changed = threading.Condition()
        self._deadline: float | None = None
        self._wakes_at: float | None = None
        """None while no thread runs."""

    def set(self, deadline: float | None) -> None:
        """By `time.monotonic`. Once this returns, no earlier deadline is acted on."""
        with self._changed:
            self._deadline = deadline
            if deadline is not None and self._wakes_at is None:
                threading.Thread(target=self._watch, daemon=True).start()
                self._wakes_at = deadline
            elif deadline is not None and self._wakes_at is not None and deadline < self._wakes_at:
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._deadline = None
            self._changed.notify()

    def _watch(self) -> None:
        with self._changed:
            while self._deadline is not None and (left := self._deadline - time.monotonic()) > 0:
                self._wakes_at = self._deadline
                self._changed.wait(left)
            self._wakes_at = None
            if self._deadline is not None:
                self._act()
