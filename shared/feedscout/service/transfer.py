"""Bringing watches in from a file, and taking them out again."""

from dataclasses import dataclass
from typing import Literal

from feedscout.service.account import Account


@dataclass(frozen=True)
class Imported:
    label: str
    """The job's name or address, safe to print."""
    id: str | None
    outcome: Literal["added", "exists", "refused"]
    notes: tuple[str, ...]
    """What could not be carried over, or why the job was refused."""


@dataclass(frozen=True)
class ImportReport:
    kind: str
    """The format, in words."""
    jobs: tuple[Imported, ...]
    notes: tuple[str, ...]
    """About the file as a whole."""


def import_watches(
    account: Account,
    name: str,
    data: bytes,
    *,
    dry_run: bool = False,
    trusted: bool = False,
    room: int | None = None,
    format_name: str | None = None,
) -> ImportReport:
    """Raises InputError, saving nothing, if the file cannot be read or over `room` watches would be added."""
    raise NotImplementedError


def export_yaml(account: Account) -> bytes:
    raise NotImplementedError


def export_opml(account: Account) -> bytes:
    raise NotImplementedError
