"""Prints text and the results of checks, and reads secrets. No control character reaches the terminal."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from getpass import getpass
from html import unescape
from typing import TextIO

from feedscout.cli.terminal import Progress
from feedscout.errors import InputError
from feedscout.model.credentials import MAX_SECRET_BYTES
from feedscout.model.messages import SendReport
from feedscout.service.checks import Checked
from feedscout.text.local_time import local_moment, with_local_times
from feedscout.text.strings import counted, printable

_under_way: list[Progress] = []


def say(text: str) -> None:
    _print(text, sys.stdout)


def warn(text: str) -> None:
    """Prints on standard error, which keeps a remark out of what a script reads."""
    _print(text, sys.stderr)


def _print(text: str, stream: TextIO) -> None:
    with _under_way[-1].out_of_the_way() if _under_way else nullcontext():
        print(printable(text), file=stream, flush=True)


@contextmanager
def progress(doing: str, if_interrupted: str = "") -> Iterator[Progress]:
    """Shows on standard error how far the work within is, if it takes long. Gives a function of `done` and `total`.

    `if_interrupted` is printed after Ctrl-C, to say what that leaves.
    """
    with Progress(doing, sys.stderr) as shown:
        _under_way.append(shown)
        try:
            yield shown
        except KeyboardInterrupt as interrupt:
            interrupt.add_note(if_interrupted)
            raise
        finally:
            _under_way.remove(shown)


def note_stopping() -> None:
    """Has the line of progress say that Ctrl-C was heard. It prints nothing itself, so a signal handler may call it."""
    for shown in _under_way:
        shown.is_stopping = True


def can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def is_agreed(question: str) -> bool:
    """Asks on the terminal. Anything but yes is no."""
    print(printable(f"{question} [y/N] "), end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().casefold() in ("y", "yes")


def read_secret() -> str:
    """Reads a value from standard input, since the shell's history and `ps` would show an argument."""
    if sys.stdin.isatty():
        return getpass("Value: ")
    try:
        return sys.stdin.buffer.read(2 * MAX_SECRET_BYTES).decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise InputError("the secret is not UTF-8 text") from None


def how_rendered(data_requests: Sequence[str]) -> str:
    """Says when a page that is read in a browser is rendered."""
    if not data_requests:
        return "No data request stands in for the page, so each check renders it."
    words = "Checks ask only for its data, and render it when an answer changes, and once a day:"
    return "\n  ".join([words, *data_requests])


def report_deliveries(reports: list[SendReport]) -> None:
    for report in reports:
        parts = [f"sent {counted(report.sent, 'message')}"] if report.sent else []
        parts += [f"not delivered: {with_local_times(report.error)}"] if report.error else []
        if report.next_try:
            parts.append(f"next {'try' if report.error else 'message'} at {local_moment(report.next_try)}")
        if parts:
            say(f"channel {report.channel}: {'; '.join(parts)}")


def report_checks(results: list[Checked]) -> int:
    """Prints how each check ended, and returns the exit status."""
    say("\n".join(map(_summary, results)) or "There is no watch to check.")
    return int(any(checked.error for checked in results))


def _summary(checked: Checked) -> str:
    """A line on how a check ended, and below it the title of each change."""
    changes = checked.changes
    if checked.error:
        outcome = f"failed: {with_local_times(checked.error)}"
    elif checked.is_held:
        outcome = "not checked"
    elif changes:
        outcome = counted(len(changes), "change")
    elif checked.news:  # a notice says it all in its first paragraph
        outcome = unescape(checked.news[0].html.partition("</p>")[0].removeprefix("<p>"))
    elif checked.found_minor:
        outcome = "only minor changes"
    else:
        outcome = f"no change ({checked.unmet})" if checked.unmet else "no change"
    heading = f"{checked.id}: {outcome}" + (f" ({with_local_times(checked.note)})" if checked.note else "")
    return "\n  ".join([heading, *(news.title for news in changes)])
