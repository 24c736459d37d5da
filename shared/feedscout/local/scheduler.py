"""The scheduler, in SQLite: when each watch is next due."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

from feedscout.local.database import Database
from feedscout.model.messages import CheckRequest
from feedscout.model.records import from_record, to_record
from feedscout.model.triggers import Timetable
from feedscout.model.watch import UserURL, WatchRef
from feedscout.pipeline.ports import Schedules

_TRIGGERS = "triggers"
_WATCH = "owner = ? AND watch = ?"


@dataclass(frozen=True)
class Timer:
    watch: WatchRef
    name: str
    host: str
    due: float
    timetable: str | None

    @property
    def request(self) -> CheckRequest:
        return CheckRequest(self.watch, "trigger" if self.timetable else "retry")


@dataclass(frozen=True)
class SqliteScheduler:
    database: Database

    def set(self, watch: UserURL, now: datetime) -> None:
        key, timetable = [watch.owner, watch.id, _TRIGGERS], _timetable(watch)
        with self.database.transaction():
            # An edit must not swallow a trigger that is due and has not run yet.
            overdue = self.database.run(
                f"SELECT due FROM timers WHERE {_WATCH} AND name = ? AND due <= ?", [*key, now.timestamp()]
            )
            self.database.run(f"DELETE FROM timers WHERE {_WATCH} AND name = ?", key)
            following = watch.timetable.next_after(now)
            if due := (overdue[0][0] if overdue else following and following.timestamp()):
                self.database.run(
                    "INSERT INTO timers VALUES (?, ?, ?, ?, ?, ?)", [*key, watch.source.host, due, timetable]
                )

    def once(self, watch: UserURL, at: datetime) -> None:
        values = [watch.owner, watch.id, at.isoformat(), watch.source.host, at.timestamp()]
        self.database.run("INSERT OR REPLACE INTO timers VALUES (?, ?, ?, ?, ?, NULL)", values)

    def clear(self, watch: WatchRef) -> None:
        self.database.run(f"DELETE FROM timers WHERE {_WATCH}", [watch.owner, watch.id])

    def list_schedules(self, known: Iterable[WatchRef]) -> dict[WatchRef, Schedules]:
        found: dict[WatchRef, Schedules] = {}
        for owner, name, timetable in self.database.run("SELECT owner, watch, timetable FROM timers"):
            schedules = found.get(watch := WatchRef(owner, name), Schedules())
            found[watch] = (
                replace(schedules, triggers=frozenset([timetable]))
                if timetable
                else replace(schedules, has_one_off=True)
            )
        return found

    def triggers_of(self, watch: UserURL, now: datetime) -> frozenset[str]:
        return frozenset([_timetable(watch)] if watch.timetable.next_after(now) else [])

    def due(self, now: datetime) -> list[Timer]:
        """The timers that are due.

        One stays so until it is `done`, so a crash repeats a check rather than losing it.
        """
        found = self.database.run("SELECT * FROM timers WHERE due <= ? ORDER BY due", [now.timestamp()])
        return [Timer(WatchRef(owner, watch), *rest) for owner, watch, *rest in found]

    def done(self, timer: Timer, began: datetime) -> None:
        """Moves a timer to its next time. One check stands for all the triggers missed while the machine was off."""
        with self.database.transaction():
            key = [timer.watch.owner, timer.watch.id, timer.name, timer.due]
            found = self.database.run(f"SELECT timetable FROM timers WHERE {_WATCH} AND name = ? AND due = ?", key)
            timetable = found[0][0] if found else None  # read again, as the watch may have been edited meanwhile
            self.move(timer, from_record(Timetable, json.loads(timetable)).next_after(began) if timetable else None)

    def move(self, timer: Timer, to: datetime | None) -> None:
        which = f"{_WATCH} AND name = ? AND due = ?"
        key = [timer.watch.owner, timer.watch.id, timer.name, timer.due]
        if to:
            self.database.run(f"UPDATE timers SET due = ? WHERE {which}", [to.timestamp(), *key])
        else:
            self.database.run(f"DELETE FROM timers WHERE {which}", key)


def _timetable(watch: UserURL) -> str:
    return json.dumps(to_record(watch.timetable))
