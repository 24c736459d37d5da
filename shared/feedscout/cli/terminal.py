"""Measures and cuts text by the cells that it takes on a terminal, and draws the line that shows progress."""

import os
import threading
import time
import unicodedata
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TextIO

from feedscout.text.strings import printable

QUIET_SECONDS = 1.0
"""A command that ends sooner shows no progress."""
REDRAW_SECONDS = 0.1
PLAIN_LINE_SECONDS = 10.0
"""Between lines of progress in a file or a pipe, and half of it before the first."""

_BAR_CELLS = 20
_ERASE_LINE = "\r\x1b[K"
_EMOJI_SELECTOR = "\ufe0f"


def columns_of(stream: TextIO) -> int | None:
    """The terminal's width, or None for a file or a pipe."""
    if not stream.isatty():
        return None
    given = os.environ.get("COLUMNS", "")
    with suppress(OSError, ValueError):
        return int(given if given.isdecimal() else 0) or os.get_terminal_size(stream.fileno()).columns or 80
    return 80


def cells(text: str) -> int:
    return len(text) if text.isascii() else sum(map(_cells_of, text))


def _cells_of(character: str) -> int:
    if character == _EMOJI_SELECTOR:  # it widens the narrow symbol before it
        return 1
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1


def cut(text: str, width: int) -> str:
    """The text, or as much of it as fits with an ellipsis."""
    if cells(text) <= width:
        return text
    used = 0
    for position, character in enumerate(text):
        if (used := used + _cells_of(character)) >= width:
            return text[:position].rstrip() + "…" * (width > 0)
    return text


class Progress:
    """How far a command is. Call it with the number done and the total, from any thread.

    A thread of its own draws it, so that it also shows that a command with nothing to count is alive.
    """

    def __init__(self, doing: str, stream: TextIO) -> None:
        self._doing, self._detail, self._done, self._total = doing, "", 0, 0
        self._stream, self._began = stream, time.monotonic()
        self._redraws = stream.isatty() and os.environ.get("TERM") != "dumb"
        self._is_drawn = self.is_stopping = False
        self._lock, self._ended = threading.RLock(), threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __call__(self, done: int, total: int = 0, detail: str = "") -> None:
        """A total of 0 is unknown."""
        self._done, self._total, self._detail = done, total, detail

    def begin(self, doing: str, done: int = 0, total: int = 0) -> None:
        """Goes on to the command's next step."""
        self._doing = doing
        self(done, total)

    def __enter__(self) -> "Progress":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._thread.join()
        self._erase()

    @contextmanager
    def out_of_the_way(self) -> Iterator[None]:
        """Keeps the line off the screen while something else is printed."""
        with self._lock:
            self._erase()
            yield

    def _run(self) -> None:
        wait = QUIET_SECONDS if self._redraws else PLAIN_LINE_SECONDS / 2
        while not self._ended.wait(wait):
            wait = REDRAW_SECONDS if self._redraws else PLAIN_LINE_SECONDS
            with self._lock:
                self._is_drawn = self._redraws
                width = (columns_of(self._stream) or 80) - 1  # a full line would wrap
                self._write(f"\r{cut(self._line(), width)}\x1b[K" if self._redraws else f"{self._line()}\n")

    def _line(self) -> str:
        done, total = self._done, self._total
        count = f"{done:,} of {total:,}" if total else f"{done:,}" if done else ""
        filled = _BAR_CELLS * min(done, total) // total if total else 0
        bar = f"[{'#' * filled:.<{_BAR_CELLS}}]" if total and self._redraws else ""
        parts = [f"{self._doing}:", bar, count, f"({time.monotonic() - self._began:.0f} s)", self._detail]
        if self.is_stopping:
            parts = ["Stopping; Ctrl-C again stops at once.", parts[0], *parts[2:]]
        return printable(" ".join(" ".join(parts).split()))

    def _erase(self) -> None:
        if self._is_drawn:
            self._is_drawn = False
            self._write(_ERASE_LINE)

    def _write(self, text: str) -> None:
        with suppress(OSError):  # a closed terminal must not stop the work
            self._stream.write(text)
            self._stream.flush()
