"""Implements `ports.Bucket`, which holds snapshots, feeds and files, on a folder."""

import os
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

_CHUNK = 1 << 20
_ABANDONED_SECONDS = 3600


@dataclass(frozen=True)
class FolderBucket:
    root: Path

    def get(self, key: str) -> bytes | None:
        try:
            return (self.root / key).read_bytes()
        except FileNotFoundError:
            return None

    def put(self, key: str, data: bytes, media_type: str = "application/zstd") -> None:
        self._write(key, [data])

    def upload(self, key: str, chunks: Iterable[bytes]) -> None:
        self.delete_abandoned_drafts()
        self._write(key, chunks)

    def delete_abandoned_drafts(self) -> None:
        """Deletes the partial files that killed processes left. Those of downloads are large."""
        for draft in self.root.glob("draft-*"):
            with suppress(FileNotFoundError):
                if draft.stat().st_mtime < time.time() - _ABANDONED_SECONDS:
                    draft.unlink()

    def copy_as_attachment(self, key: str, original: str) -> bool:
        if (file := self.open(original)) is None:
            return False
        with file:
            self._write(key, iter(partial(file.read, _CHUNK), b""))
        return True

    def link(self, key: str, attachment: str) -> None:
        """Stores the other object's key, which the server follows."""
        self.put(key, attachment.encode())

    def open(self, key: str) -> BinaryIO | None:
        try:
            return (self.root / key).open("rb")
        except FileNotFoundError:
            return None

    def _write(self, key: str, chunks: Iterable[bytes]) -> None:
        self.root.mkdir(mode=0o700, exist_ok=True)
        write_whole(self.root / key, chunks, self.root)

    def keys(self, folder: str) -> list[str]:
        found: list[str] = []
        with suppress(FileNotFoundError), os.scandir(self.root / folder) as entries:
            for entry in entries:
                found += self.keys(f"{folder}{entry.name}/") if entry.is_dir() else [folder + entry.name]
        return sorted(found)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            (self.root / key).unlink(missing_ok=True)
            with suppress(OSError):  # it is not empty yet
                (self.root / key).parent.rmdir()


def write_whole(path: Path, chunks: Iterable[bytes], drafts: Path) -> None:
    """Writes a private file atomically, and flushes it to disk, since the database is about to point at it."""
    descriptor, draft = tempfile.mkstemp(dir=drafts, prefix="draft-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.writelines(chunks)
            file.flush()
            os.fsync(descriptor)
        made = _move(Path(draft), path)
    except BaseException:
        Path(draft).unlink(missing_ok=True)
        raise
    for folder in (path.parent, *(folder.parent for folder in made)):
        _flush_folder(folder)


def _move(draft: Path, path: Path) -> list[Path]:
    """Moves a file into place, and returns the folders that it made.

    Another worker may remove an empty one meanwhile.
    """
    made: list[Path] = []
    while True:
        try:
            draft.replace(path)
        except FileNotFoundError:
            if not draft.exists():
                raise
            made += takewhile(lambda folder: not folder.exists(), path.parents)
            with suppress(FileNotFoundError, FileExistsError):
                path.parent.mkdir(parents=True)
        else:
            return made


def _flush_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
