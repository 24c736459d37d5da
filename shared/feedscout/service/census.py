"""What the table holds, for all users."""

from dataclasses import dataclass
from typing import Self

from feedscout.model.records import from_record
from feedscout.model.state import Collection, WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.ports import Key, Table
from feedscout.pipeline.store import USER

_OF_A_WATCH = ("watch#", "state#", "receipt#", "claim#")


@dataclass(frozen=True)
class Census:
    keys: list[Key]
    watches: list[WatchRef]
    """Those that have a row of any kind."""
    states: dict[WatchRef, WatchState]
    """Those of half-removed watches too."""
    collections: dict[tuple[str, str | None], Collection]
    """By owner and tag."""

    @classmethod
    def of(cls, table: Table) -> Self:
        """Raises FormatError for a later release's rows, so that what they name is never taken for an orphan."""
        keys = table.keys()
        users = [key for key in keys if key.pk.startswith(USER)]
        rows = table.get_many(key for key in users if key.sk.startswith(("state#", "feed#")))
        rows.sort(key=lambda row: row.key)
        return cls(
            keys=keys,
            watches=sorted({_watch(key) for key in users if key.sk.startswith(_OF_A_WATCH)}),
            states={
                _watch(row.key): from_record(WatchState, row.record) for row in rows if row.key.sk.startswith("state#")
            },
            collections={
                (row.key.pk.removeprefix(USER), row.key.sk.partition("#tag#")[2] or None): from_record(
                    Collection, row.record
                )
                for row in rows
                if row.key.sk.startswith("feed#")
            },
        )


def _watch(key: Key) -> WatchRef:
    return WatchRef(key.pk.removeprefix(USER), key.sk.partition("#")[2])
