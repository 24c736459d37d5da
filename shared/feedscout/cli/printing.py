"""Prints text and the results of checks, and reads secrets. No control character reaches the terminal."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import datetime
from getpass import getpass
from html import unescape
from typing import TextIO

from feedscout.cli.terminal import Progress
from feedscout.errors import InputError
from feedscout.model.credentials import MAX_SECRET_BYTES
from feedscout.model.messages import SendReport
from feedscout.model.news import STATUS
from feedscout.service.checks import Checked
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


def moment(time: datetime) -> str:
    """A time in this machine's zone, which is named."""
    return f"{time.astimezone():%Y-%m-%d %H:%M:%S %Z}"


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
        parts += [f"not delivered: {report.error}"] if report.error else []
        if report.next_try:
            parts.append(f"next {'try' if report.error else 'message'} at {moment(report.next_try)}")
        if parts:
            say(f"channel {report.channel}: {'; '.join(parts)}")


def report_checks(results: list[Checked]) -> int:
    """Prints how each check ended, and returns the exit status."""
    say("\n".join(map(_summary, results)) or "There is no watch to check.")
    return int(any(checked.error for checked in results))


def _summary(checked: Checked) -> str:
    """A line on how a check ended, and below it the title of each change."""
    changes = [news for news in checked.news if STATUS not in news.categories]
    if checked.error:
        outcome = f"failed: {checked.error}"
    elif checked.is_held:
        outcome = "not checked"
    elif changes:
        outcome = counted(len(changes), "change")
    elif checked.news:  # a notice says it all in its first paragraph
        outcome = unescape(checked.news[0].html.partition("</p>")[0].removeprefix("<p>"))
    elif checked.found_minor:
        outcome = "only minor changes"
    else:
        outcome = "no change"
    heading = f"{checked.id}: {outcome}" + (f" ({checked.note})" if checked.note else "")
    return "\n  ".join([heading, *(news.title for news in changes)])
