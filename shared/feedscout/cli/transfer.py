"""`feedscout import` and `export`, and the reading of a watch list for `apply`."""

import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from feedscout.cli.printing import say
from feedscout.errors import InputError
from feedscout.importing.changedetection_backup import MAX_ARCHIVE_BYTES
from feedscout.importing.native import documents_in, name_in
from feedscout.importing.syntax import MAX_LIST_BYTES
from feedscout.model.watch import UserURL
from feedscout.service.account import Account
from feedscout.service.transfer import export_opml, export_yaml, import_watches
from feedscout.text.strings import counted

_MAX_ERRORS = 10


def import_file(account: Account, arguments: Namespace) -> int:
    """Imports a file, and prints what became of each job and channel. Exits with 1 if all are refused."""
    path, is_dry = arguments.file, arguments.dry_run
    data = _read_import_file(path)
    report = import_watches(
        account, str(path), data, dry_run=is_dry, trusted=True, format_name=arguments.format, needs_confirming=False
    )
    words = {"added": "would be added" if is_dry else "added", "exists": "already there", "refused": "refused"}
    say(f"Read as {report.kind}.")
    for job in report.jobs:
        named = f" as {job.id}" if job.id and job.id != job.label else ""
        say("\n  - ".join((f"{job.label}: {words[job.outcome]}{named}", *job.notes)))
    if report.channels:
        say("\n  - ".join(("Channels:", *report.channels)))
    for note in report.notes:
        say(f"Note: {note}.")
    counts = Counter[str](job.outcome for job in report.jobs)
    totals = [f"{counts[outcome]} {word}" for outcome, word in words.items() if counts[outcome]]
    for outcome, names in (("added", report.new_channels), ("exists", report.known_channels)):
        totals += [f"{counted(len(names), 'channel')} {words[outcome]}"] if names else []
    advice = ["`feedscout list` gives the feed addresses."] if counts["added"] else []
    advice += ["`feedscout channel test NAME` tries a channel."] if report.new_channels else []
    ending = " ".join(advice) if advice and not is_dry else "Nothing was saved."
    say(f"{', '.join(totals) or 'No channel can be added'}. {ending}")
    return int(counts["refused"] == len(report.jobs) and not (report.new_channels or report.known_channels))


def export(account: Account, arguments: Namespace) -> int:
    sys.stdout.buffer.write(export_opml(account) if arguments.format == "opml" else export_yaml(account))
    return 0


def _read_import_file(path: Path) -> bytes:
    try:
        size = path.stat().st_size if path.is_file() else None  # a pipe has none
        if size and size > MAX_ARCHIVE_BYTES:
            raise InputError(f"a file may take at most {MAX_ARCHIVE_BYTES:,} bytes; pack a backup's JSON files alone")
        return _read_up_to(path, size or MAX_ARCHIVE_BYTES)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def read_watches(path: Path, parse: Callable[[object], UserURL]) -> list[UserURL]:
    """Reads a YAML or JSON list. Raises InputError, naming the file and each watch that is wrong."""
    try:
        documents = documents_in(_read_up_to(path, MAX_LIST_BYTES), is_json=path.suffix.lower() == ".json")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    watches: dict[str, UserURL] = {}
    errors = []
    for number, document in enumerate(documents, start=1):
        try:
            watch = parse(document)
            if watches.setdefault(watch.id, watch) is not watch:
                raise InputError(f"an earlier watch has the id {watch.id!r} too; give each its own `id`")
        except InputError as error:
            name = name_in(document)
            errors.append(f"{path}: watch {number}{f' ({name})' if name else ''}: {error}")
    if errors:
        more = [f"and {len(errors) - _MAX_ERRORS} more"] if len(errors) > _MAX_ERRORS else []
        raise InputError("\n".join([*errors[:_MAX_ERRORS], *more, "Nothing was saved."]))
    return list(watches.values())


def _read_up_to(path: Path, limit: int) -> bytes:
    """Reads at most one byte over the limit, which is enough for the caller to refuse the file."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InputError((error.strerror or "it cannot be read").lower()) from None
