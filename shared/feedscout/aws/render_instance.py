"""Keeps one instance of the render function: unpacks its programs, and clears what each render leaves.

Lambda gives an instance the pages of any user, one after another. Its scratch disk outlasts even a crash.
"""

import fcntl
import gzip
import io
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

import brotli  # type: ignore[import-untyped]
import psutil

from feedscout.browser.supervisor import adopt_orphans

_PREFIX = "render-"
_CHUNK = 1 << 20
_ARCHIVES = ("al2023.tar.br", "fonts.tar.br", "swiftshader.tar.br")
_FONTS_CONF = """<fontconfig>
  <dir prefix="relative">fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>
"""
"""The browser's own names folders in /tmp, which one render could fill for the next."""


class RenderInstance:
    """Takes over the process: its temporary folder, its children and the Node that Playwright starts."""

    def __init__(self, packed: Path) -> None:
        """`packed` is the folder of compressed programs that shared/Makefile builds."""
        self._packed, self._unpacked = packed, dict[Path, tuple[int, int]]()
        scratch = Path(tempfile.gettempdir())
        _remove_abandoned(scratch)
        folder = Path(tempfile.mkdtemp(prefix=_PREFIX, dir=scratch))
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX)  # until this process ends
        self._programs, self._work = folder / "programs", folder / "work"
        tempfile.tempdir = str(self._work)
        os.environ["PLAYWRIGHT_NODEJS_PATH"] = str(self._programs / "node")
        adopt_orphans()  # an orphan stays a child, and so can be found

    @contextmanager
    def browser(self) -> Iterator[str]:
        """Gives the browser's path for one render. It is unpacked afresh if any file has been touched since."""
        if not self._unpacked or _stamps(self._programs) != self._unpacked:
            _remove(self._programs)
            _unpack(self._packed, self._programs)
            self._unpacked = _stamps(self._programs)
        self._work.mkdir(exist_ok=True)
        try:
            yield str(self._programs / "browser.sh")
        finally:
            _end_children()
            _remove(self._work)


def _unpack(packed: Path, folder: Path) -> None:
    (folder / "locales").mkdir(parents=True)  # or the browser would make it, which counts as a change
    with ThreadPoolExecutor(1) as pool:
        node = pool.submit(_gunzip, packed / "node.gz", folder / "node")
        with (folder / "chromium").open("wb") as target:
            target.writelines(_unbrotli(packed / "chromium.br"))
        node.result()
    for name in _ARCHIVES:
        with tarfile.open(fileobj=io.BytesIO(b"".join(_unbrotli(packed / name)))) as archive:
            for member in archive:
                if content := archive.extractfile(member):  # without owners and modes
                    (folder / member.name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / member.name).write_bytes(content.read())
    (folder / "fonts.conf").write_text(_FONTS_CONF)
    shutil.copyfile(packed / "browser.sh", folder / "browser.sh")
    for name in ("node", "chromium", "browser.sh"):
        (folder / name).chmod(0o500)


def _gunzip(source: Path, path: Path) -> None:
    with gzip.open(source) as content, path.open("wb") as target:
        shutil.copyfileobj(content, target, _CHUNK)


def _unbrotli(path: Path) -> Iterator[bytes]:
    with path.open("rb") as source:
        yield from map(brotli.Decompressor().process, iter(partial(source.read, _CHUNK), b""))


def _stamps(folder: Path) -> dict[Path, tuple[int, int]]:
    """The inode and its change time for all that is in the folder. No program can set that time back."""
    found = {path: path.lstat() for path in folder.rglob("*")}
    return {path: (status.st_ino, status.st_ctime_ns) for path, status in found.items()}


def _end_children() -> None:
    while children := psutil.Process().children():  # theirs become ours as they end
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()
        psutil.wait_procs(children)


def _remove_abandoned(scratch: Path) -> None:
    """Removes the folders of runtimes that Lambda has ended, as after a timeout. Two would fill the disk."""
    for folder in scratch.glob(f"{_PREFIX}*/programs"):
        with suppress(OSError):
            handle = os.open(folder.parent, os.O_RDONLY)
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
                _remove(folder.parent)
            finally:
                os.close(handle)


def _remove(folder: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)
