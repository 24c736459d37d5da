"""A FIFO queue, in SQLite."""

import json
import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from feedscout.local.database import Database
from feedscout.pipeline.ports import Record

log = logging.getLogger(__name__)

MAX_ATTEMPTS = 10
"""A message that fails this often stays in the table as a dead letter, and its group moves on."""
_RETRY_SECONDS = 30

_NEXT = f"""
SELECT id, grp, body, attempts FROM messages AS this
WHERE queue = ? AND id > ? AND attempts < {MAX_ATTEMPTS} AND not_before <= ? AND NOT EXISTS (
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

    def drain(self, handle: Callable[[Record], object], now: datetime | None, until: Callable[[], bool] = bool) -> None:
        """Tries each message once. With no `now`, failed ones are tried without their wait. One drain at a time."""
        last, run = 0, self.database.run
        while not until() and (found := run(_NEXT, [self.name, last, now.timestamp() if now else float("inf")])):
            ((last, group, body, attempts),) = found
            # Counted first, so that a message that kills the process cannot do so for ever.
            run("UPDATE messages SET attempts = attempts + 1 WHERE id = ?", [last])
            try:
                handle(json.loads(body))
            except Exception as error:
                log.error("%s failed for %s: %s", self.name, group, error, exc_info=log.isEnabledFor(logging.INFO))
                wait = now.timestamp() + _RETRY_SECONDS * (attempts + 1) if now else 0
                run("UPDATE messages SET not_before = ? WHERE id = ?", [wait, last])
            else:
                run("DELETE FROM messages WHERE id = ?", [last])
