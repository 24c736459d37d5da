"""The table, in SQLite."""

import json
import secrets
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from feedscout.local.database import Database
from feedscout.pipeline.ports import ConflictError, Key, Record, Row


@dataclass(frozen=True)
class SqliteTable:
    database: Database

    def get(self, key: Key) -> Row | None:
        return next(iter(self._select("pk = ? AND sk = ?", *key)), None)

    def get_many(self, keys: Iterable[Key]) -> list[Row]:
        return [row for key in set(keys) if (row := self.get(key))]

    def query(self, pk: str, prefix: str = "") -> list[Row]:
        return self._select("pk = ? AND sk >= ? AND sk < ? ORDER BY sk", pk, prefix, prefix + "\U0010ffff")

    def keys(self, prefix: str = "") -> list[Key]:
        statement = "SELECT pk, sk FROM items WHERE pk >= ? AND pk < ? ORDER BY pk, sk"
        return [Key(*key) for key in self.database.run(statement, [prefix, prefix + "\U0010ffff"])]

    def swap(self, key: Key, record: Record, revision: str | None) -> str:
        new = secrets.token_hex(8)
        change = "UPDATE items SET record = :record, revision = :new WHERE pk = :pk AND sk = :sk AND revision = :old"
        addition = (
            "INSERT INTO items VALUES (:pk, :sk, :record, :new) "
            "ON CONFLICT (pk, sk) DO UPDATE SET record = :record, revision = :new WHERE revision IS :old"
        )
        values = {"pk": key.pk, "sk": key.sk, "record": json.dumps(record), "new": new, "old": revision}
        if not self.database.change(change if revision else addition, values, waits=not _is_page_check(key, record)):
            raise ConflictError(str(key))
        return new

    def put_all(self, records: Mapping[Key, Record]) -> None:
        with self.database.transaction():
            for key, record in records.items():
                self._write(key, record)

    def delete(self, keys: Iterable[Key]) -> None:
        if doomed := list(keys):
            with self.database.transaction():
                for key in doomed:
                    self.database.run("DELETE FROM items WHERE pk = ? AND sk = ?", key)

    def discard(self, key: Key, revision: str) -> bool:
        with self.database.transaction():
            self.database.run("DELETE FROM items WHERE pk = ? AND sk = ? AND revision = ?", [*key, revision])
            return self.get(key) is None

    def _write(self, key: Key, record: Record) -> None:
        revision = secrets.token_hex(8)
        self.database.run("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?)", [*key, json.dumps(record), revision])

    def _select(self, condition: str, *values: str) -> list[Row]:
        found = self.database.run(f"SELECT pk, sk, record, revision FROM items WHERE {condition}", values)
        return [Row(Key(pk, sk), json.loads(record), revision) for pk, sk, record, revision in found]


def _is_page_check(key: Key, record: Record) -> bool:
    """A power cut that loses the last few of these costs only another fetch. A job that follows one flushes it too."""
    return key.sk == "source" and not (record.get("copy") or {}).get("file")
