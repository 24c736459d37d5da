"""Stores how far a user has read each watch.

A mark is a `feed_version`: the entries staged in it or before it are read. That number rises with each commit, whatever
an entry's date, so a mark never covers an entry that came after it was chosen. The marks are spread over 16 rows by the
first digit of the watch's uid, which keeps a write small, and a row within DynamoDB's limit at the largest quota.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from feedscout.errors import InputError
from feedscout.model.records import from_record
from feedscout.model.state import WatchState
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import Key
from feedscout.pipeline.store import Cell

MARKS_IN_A_ROW = 8000
_MOST_STALE = 20
_ROWS, _BEGUN = "read#", "begun"

Marks = Mapping[str, int]
"""By `mark_name`."""


def mark_name(state: WatchState) -> str:
    return state.uid[:12]


@dataclass(frozen=True)
class _Row:
    marks: dict[str, int] = field(default_factory=dict)
    undo_name: str = ""
    undo: dict[str, int] = field(default_factory=dict)
    """What the marks were that the step called `undo_name` moved."""


class ReadMarks:
    """One user's marks. Each write is conditional and names only its own watches, so tabs do not undo each other."""

    def __init__(self, backend: Backend, owner: str) -> None:
        self._table, self._partition = backend.table, _partition(owner)

    def all(self) -> Marks | None:
        """Reads them with one query. None until `begin`."""
        rows = {row.key.sk: from_record(_Row, row.record) for row in self._table.query(self._partition)}
        return {name: mark for row in rows.values() for name, mark in row.marks.items()} if _BEGUN in rows else None

    def begin(self, marks: Marks) -> None:
        self.advance(marks)
        Cell(self._table, Key(self._partition, _BEGUN), _Row).update(lambda _: _Row())

    def advance(self, marks: Marks, undo_name: str = "") -> None:
        """Marks as read up to these. With `undo_name`, `undo` can take it back until the next step that has one."""

        def advanced(given: Marks, row: _Row) -> _Row:
            before = {name: row.marks.get(name, 0) for name, mark in given.items() if mark > row.marks.get(name, 0)}
            row = replace(row, marks=row.marks | {name: given[name] for name in before})
            if len(row.marks) > MARKS_IN_A_ROW:
                raise InputError("these are more watches than you have; reload the page")
            return replace(row, undo_name=undo_name, undo=before) if undo_name and before else row

        self._update(marks, advanced)

    def take_back(self, marks: Marks) -> None:
        """Marks as unread what came after these."""
        self._update(marks, _taken_back)

    def undo(self, undo_name: str) -> bool:
        """Returns whether that step was still on record."""
        rows = (from_record(_Row, row.record) for row in self._table.query(self._partition, _ROWS))
        before = {name: mark for row in rows if row.undo_name == undo_name for name, mark in row.undo.items()}
        self.take_back(before)
        return bool(before)

    def drop_stale(self, marks: Marks, live: Collection[str]) -> None:
        """Forgets removed watches, once there are many. `marks` must have been read before `live`."""

        def without(given: Marks, row: _Row) -> _Row:
            return replace(row, marks={name: mark for name, mark in row.marks.items() if name not in given})

        if len(stale := {name: mark for name, mark in marks.items() if name not in live}) > _MOST_STALE:
            self._update(stale, without)

    def _update(self, marks: Marks, change: Callable[[Marks, _Row], _Row]) -> None:
        def changed(given: Marks, old: _Row | None) -> _Row | None:
            new = change(given, old or _Row())
            return new if old or new.marks else None

        for digit in sorted({name[0] for name in marks}):
            given = {name: mark for name, mark in marks.items() if name[0] == digit}
            Cell(self._table, Key(self._partition, _ROWS + digit), _Row).update(partial(changed, given))


def _taken_back(given: Marks, row: _Row) -> _Row:
    return replace(row, marks={name: min(mark, given.get(name, mark)) for name, mark in row.marks.items()})


def forget_read_marks(backend: Backend, owner: str) -> None:
    backend.table.delete([row.key for row in backend.table.query(_partition(owner))])


def _partition(owner: str) -> str:
    return f"inbox#{owner}"
