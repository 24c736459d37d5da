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
        with self.database.transaction():
            found = self.database.run("SELECT revision FROM items WHERE pk = ? AND sk = ?", key)
            if (found[0][0] if found else None) != revision:
                raise ConflictError(str(key))
            return self._write(key, record)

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

    def _write(self, key: Key, record: Record) -> str:
        revision = secrets.token_hex(8)
        self.database.run("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?)", [*key, json.dumps(record), revision])
        return revision

    def _select(self, condition: str, *values: str) -> list[Row]:
        found = self.database.run(f"SELECT pk, sk, record, revision FROM items WHERE {condition}", values)
        return [Row(Key(pk, sk), json.loads(record), revision) for pk, sk, record, revision in found]
