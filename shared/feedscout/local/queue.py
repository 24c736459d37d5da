"""Implements the FIFO queues and their dead letters on SQLite."""

import json
import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from feedscout.errors import PlatformError
from feedscout.local.database import Database
from feedscout.pipeline.ports import ConflictError, Record

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 10
"""A message that fails this often stays in the table as a dead letter, and its group moves on."""
_RETRY_SECONDS = 30
_DEAD = f"attempts >= {MAX_ATTEMPTS}"

Handler = Callable[[Record, bool], object]
"""Takes a message, and whether it was tried before."""

# The plus keeps SQLite off the index, which would have it sort the whole queue for each message.
_NEXT = f"""
SELECT id, grp, body, attempts, not_before FROM messages AS this
WHERE +queue = ? AND id > ? AND attempts < {MAX_ATTEMPTS} AND not_before <= ? AND NOT EXISTS (
    SELECT 1 FROM messages WHERE queue = this.queue AND grp = this.grp AND id < this.id AND attempts < {MAX_ATTEMPTS}
) ORDER BY id LIMIT 1
"""


@dataclass(frozen=True)
class SqliteQueue:
    database: Database
    name: str

    def send(self, group: str, body: Record) -> None:
        self.database.run(
            "INSERT INTO messages (queue, grp, body) VALUES (?, ?, ?)", [self.name, group, json.dumps(body)]
        )

    def is_empty(self) -> bool:
        return not self.database.run(f"SELECT 1 FROM messages WHERE queue = ? AND NOT {_DEAD} LIMIT 1", [self.name])

    def size(self) -> int:
        return int(self.database.value(f"SELECT count(*) FROM messages WHERE queue = ? AND NOT {_DEAD}", [self.name]))

    def oldest(self, path: str) -> str | None:
        """The value at this JSON path in the message that has waited longest, dead letters aside."""
        statement = f"""
        SELECT json_extract(body, ?) AS value FROM messages
        WHERE +queue = ? AND NOT {_DEAD} AND json_valid(body) AND value IS NOT NULL ORDER BY id LIMIT 1
        """
        value: str | None = self.database.value(statement, [path, self.name])
        return value

    def drain(self, handle: Handler, now: datetime | None, until: Callable[[], bool] = bool) -> None:
        """Tries each message once. With no `now`, failed ones are tried without their wait. One drain at a time."""
        last, run = 0, self.database.run
        while not until() and (found := run(_NEXT, [self.name, last, now.timestamp() if now else float("inf")])):
            ((last, group, body, attempts, not_before),) = found
            with attempt(self.database, last, attempts, f"{self.name} failed for {group}", lambda: now):
                handle(json.loads(body), bool(attempts or not_before))


class MergingQueue(SqliteQueue):
    def send(self, group: str, body: Record) -> None:
        """Queues a message, unless the same one waits and is not being handled."""
        waiting = "SELECT 1 FROM messages WHERE queue = ? AND grp = ? AND body = ? AND attempts = 0"
        statement = f"INSERT INTO messages (queue, grp, body) SELECT ?, ?, ? WHERE NOT EXISTS ({waiting})"
        self.database.run(statement, [self.name, group, json.dumps(body)] * 2)


@contextmanager
def attempt(
    database: Database, message: int, attempts: int, failure: str, now: Callable[[], datetime | None]
) -> Iterator[None]:
    """Wraps the handling of a message, and deletes it. After an error, logs that with `failure`, and has it wait.

    `attempts` are those before this one.
    """
    # Counted first, so that a message that kills the process cannot do so for ever.
    database.change("UPDATE messages SET attempts = attempts + 1 WHERE id = ?", [message], waits=False)
    try:
        yield
    except Exception as error:
        log.error("%s: %s", failure, error, exc_info=log.isEnabledFor(logging.INFO))
        wait = at.timestamp() + _RETRY_SECONDS * (attempts + 1) if (at := now()) else 1
        attempts = 0 if _is_transient(error) else attempts + 1
        database.run("UPDATE messages SET attempts = ?, not_before = ? WHERE id = ?", [attempts, wait, message])
    else:  # if a power cut undoes this, the message is only delivered again
        database.change("DELETE FROM messages WHERE id = ?", [message], waits=False)


def _is_transient(error: Exception) -> bool:
    """Whether an error, such as a full disk, is not the message's fault. Such errors use up no attempts."""
    if isinstance(error, OSError):
        return error.errno is not None  # the errors of `requests` have none
    return isinstance(error, sqlite3.OperationalError | PlatformError | ConflictError)


@dataclass(frozen=True)
class SqliteDeadLetters:
    database: Database

    def count(self) -> dict[str, int]:
        return dict(self.database.run(f"SELECT queue, count(*) FROM messages WHERE {_DEAD} GROUP BY queue"))

    def redrive(self) -> None:
        """Gives each one more attempt, in its old place."""
        self.database.run(f"UPDATE messages SET attempts = {MAX_ATTEMPTS - 1}, not_before = 1 WHERE {_DEAD}")

    def discard(self) -> None:
        self.database.run(f"DELETE FROM messages WHERE {_DEAD}")
