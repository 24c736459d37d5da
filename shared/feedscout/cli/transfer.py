"""`feedscout import` and `feedscout export`."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from feedscout.cli.printing import say
from feedscout.cli.watchlist import read_up_to
from feedscout.errors import InputError
from feedscout.importing.changedetection_backup import MAX_ARCHIVE_BYTES
from feedscout.importing.formats import FORMAT_NAMES
from feedscout.service.account import Account
from feedscout.service.transfer import export_opml, export_yaml, import_watches

_EXPORTS = {"yaml": export_yaml, "opml": export_opml}


def describe_import(command: ArgumentParser) -> None:
    command.add_argument("file", type=Path, metavar="FILE")
    command.add_argument("--dry-run", action="store_true", help="print the result, and save nothing")
    command.add_argument("--format", type=str.lower, choices=FORMAT_NAMES, help="default: told by the content")


def describe_export(command: ArgumentParser) -> None:
    command.add_argument("--format", type=str.lower, choices=list(_EXPORTS), default="yaml", help="default: yaml")


def import_file(account: Account, arguments: Namespace) -> int:
    """Exits with 1 if every job is refused."""
    path, is_dry = arguments.file, arguments.dry_run
    data = _content(path)
    report = import_watches(account, str(path), data, dry_run=is_dry, trusted=True, format_name=arguments.format)
    words = {"added": "would be added" if is_dry else "added", "exists": "already there", "refused": "refused"}
    say(f"Read as {report.kind}.")
    for job in report.jobs:
        named = f" as {job.id}" if job.id and job.id != job.label else ""
        say("\n  - ".join((f"{job.label}: {words[job.outcome]}{named}", *job.notes)))
    for note in report.notes:
        say(f"Note: {note}.")
    counts = Counter[str](job.outcome for job in report.jobs)
    totals = ", ".join(f"{counts[outcome]} {word}" for outcome, word in words.items() if counts[outcome])
    is_saved = counts["added"] and not is_dry
    say(f"{totals}. {'`feedscout list` gives the feed addresses.' if is_saved else 'Nothing was saved.'}")
    return int(counts["refused"] == len(report.jobs))


def export(account: Account, arguments: Namespace) -> int:
    sys.stdout.buffer.write(_EXPORTS[arguments.format](account))
    return 0


def _content(path: Path) -> bytes:
    try:
        size = path.stat().st_size if path.is_file() else None  # a pipe has none
        if size and size > MAX_ARCHIVE_BYTES:
            raise InputError(f"a file may take at most {MAX_ARCHIVE_BYTES:,} bytes; pack a backup's JSON files alone")
        return read_up_to(path, size or MAX_ARCHIVE_BYTES)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
