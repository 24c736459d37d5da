"""Implements `ports.Bucket`, which holds snapshots, feeds and files, on a folder."""

import os
import secrets
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from feedscout.pipeline.ports import Object

_CHUNK = 1 << 20
_ABANDONED_SECONDS = 3600
_NEW_FILE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)


@dataclass(frozen=True)
class FolderBucket:
    root: Path

    def get(self, key: str) -> bytes | None:
        if (file := self.open(key)) is None:
            return None
        with file:
            return file.read()

    def put(self, key: str, data: bytes, media_type: str = "application/zstd") -> None:
        self._write({key: [data]})

    def put_many(self, objects: Iterable[Object]) -> None:
        self._write({each.key: [each.data] for each in objects})

    def copy(self, key: str, original: str) -> bool:
        """Gives the file a second name where it can, which takes no room and writes no data."""
        try:
            os.link(self._path(original), self._path(key))
        except OSError:  # the folder is new, the name is taken, or the file system has no links
            return self.copy_as_attachment(key, original)
        _flush_folder(os.path.dirname(self._path(key)))
        return True

    def upload(self, key: str, chunks: Iterable[bytes]) -> None:
        self.delete_abandoned_drafts()
        self._write({key: chunks})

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
            self._write({key: iter(partial(file.read, _CHUNK), b"")})
        return True

    def link(self, key: str, attachment: str) -> None:
        """Stores the other object's key, which the server follows."""
        self.put(key, attachment.encode())

    def open(self, key: str) -> BinaryIO | None:
        try:
            return open(self._path(key), "rb")
        except FileNotFoundError:
            return None

    def _path(self, key: str) -> str:
        return f"{self.root}/{key}"

    def _write(self, objects: Mapping[str, Iterable[bytes]]) -> None:
        if not os.path.isdir(self.root):
            self.root.mkdir(mode=0o700, exist_ok=True)
        write_whole({self._path(key): chunks for key, chunks in objects.items()}, self.root)

    def keys(self, folder: str) -> list[str]:
        found: list[str] = []
        with suppress(FileNotFoundError), os.scandir(self._path(folder)) as entries:
            for entry in entries:
                found += self.keys(f"{folder}{entry.name}/") if entry.is_dir() else [folder + entry.name]
        return sorted(found)

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            with suppress(FileNotFoundError):
                os.unlink(self._path(key))
            with suppress(OSError):  # it is not empty yet
                os.rmdir(os.path.dirname(self._path(key)))


def write_whole(files: Mapping[str, Iterable[bytes]], drafts: Path) -> None:
    """Writes private files, each atomically, and flushes them to disk, since the database is about to point at them."""
    folders = set[str]()
    for path, chunks in files.items():
        draft = f"{drafts}/draft-{secrets.token_hex(8)}"
        descriptor = os.open(draft, _NEW_FILE, 0o600)
        try:
            with open(descriptor, "wb") as file:
                file.writelines(chunks)
                file.flush()
                os.fsync(descriptor)
            folders.update(map(os.path.dirname, (path, *_move(draft, path))))
        except BaseException:
            Path(draft).unlink(missing_ok=True)
            raise
    for folder in folders:
        _flush_folder(folder)


def _move(draft: str, path: str) -> list[str]:
    """Moves a file into place, and returns the folders that it made.

    Another worker may remove an empty one meanwhile.
    """
    made: list[str] = []
    while True:
        try:
            os.replace(draft, path)
        except FileNotFoundError:
            if not Path(draft).exists():
                raise
            made += map(str, takewhile(lambda folder: not folder.exists(), Path(path).parents))
            with suppress(FileNotFoundError, FileExistsError):
                Path(path).parent.mkdir(parents=True)
        else:
            return made


def _flush_folder(folder: str) -> None:
    with suppress(OSError):  # Windows cannot open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
