"""The SQLite file that the table, the queues and the timers share."""

import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock

from feedscout.errors import FormatError

SCHEMA_VERSION = 1

# The triggers do what the table's stream does on AWS: a saved document and its wake-up call commit together.
_WAKE_SYNC = """
CREATE TRIGGER document_{event} AFTER {event} ON items WHEN {row}.pk GLOB 'user#*' AND {row}.sk GLOB 'watch#*' BEGIN
    INSERT INTO messages (queue, grp, body)
    VALUES ('sync', {row}.pk || '/' || {row}.sk, json_object('pk', {row}.pk, 'sk', {row}.sk));
END;
"""
_SCHEMA = f"""
BEGIN;
CREATE TABLE items (pk TEXT, sk TEXT, record TEXT NOT NULL, revision TEXT, PRIMARY KEY (pk, sk));
CREATE TABLE messages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, queue TEXT NOT NULL, grp TEXT NOT NULL, body TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0, not_before REAL NOT NULL DEFAULT 0
);
CREATE INDEX messages_by_group ON messages (queue, grp, id);
CREATE TABLE timers (
    owner TEXT, watch TEXT, name TEXT, host TEXT NOT NULL, due REAL NOT NULL, timetable TEXT,
    PRIMARY KEY (owner, watch, name)
);
CREATE INDEX timers_by_due ON timers (due);
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
{_WAKE_SYNC.format(event="insert", row="new")}
{_WAKE_SYNC.format(event="update", row="new")}
{_WAKE_SYNC.format(event="delete", row="old")}
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""


class Database:
    """For any number of threads and processes."""

    def __init__(self, path: Path) -> None:
        self._lock = threading.RLock()
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                path.touch(mode=0o600)
            self._connection = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
            try:
                self._prepare(path)
            except BaseException:
                self.close()
                raise

    def _prepare(self, path: Path) -> None:
        ((version,),) = self.run("PRAGMA user_version")
        if version > SCHEMA_VERSION:
            raise FormatError(
                f"{path} has format {version}, and this release reads {SCHEMA_VERSION}; upgrade feedscout"
            )
        self._connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;")
        if version == 0:
            self._connection.executescript(_SCHEMA)

    def run(self, statement: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self._lock:
            return self._connection.execute(statement, parameters).fetchall()

    def change(self, statement: str, parameters: Mapping[str, object], *, waits: bool) -> bool:
        """Whether it changed a row. Unless it `waits` for the disk, it survives a crash but maybe not a power cut."""
        with self._lock:
            if waits:
                return self._connection.execute(statement, parameters).rowcount > 0
            self._connection.execute("PRAGMA synchronous = NORMAL")
            try:
                return self._connection.execute(statement, parameters).rowcount > 0
            finally:
                self._connection.execute("PRAGMA synchronous = FULL")

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._lock, self._connection:
            self.run("BEGIN IMMEDIATE")
            yield

    def close(self) -> None:
        with self._lock:
            self._connection.close()
