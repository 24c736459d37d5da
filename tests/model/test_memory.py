"""The one codec of what modules remember."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

import pytest

from feedscout.errors import FormatError
from feedscout.model.memory import Slot


class Visit(NamedTuple):
    at: datetime
    note: str | None


@dataclass(frozen=True)
class Visits:
    visits: tuple[Visit, ...] = ()
    total: int = 0


KEPT = Visits((Visit(datetime(2026, 9, 1, tzinfo=UTC), None),), 3)
SLOTS = pytest.mark.parametrize("slot", [Slot("visits", Visits), Slot("visits", Visits, "version")])


@SLOTS
def test_what_is_written_is_read_back_through_json(slot):
    assert slot.read(json.loads(json.dumps(slot.write(KEPT)))) == KEPT


@SLOTS
def test_a_slot_reads_only_its_own_key(slot):
    assert slot.read(Slot("other", Visits).write(KEPT)) is None


@SLOTS
def test_a_field_that_an_earlier_release_lacked_has_its_default(slot):
    memory = slot.write(KEPT)
    del memory["visits"]["total"]
    assert slot.read(memory) == Visits(KEPT.visits)


@SLOTS
def test_what_a_later_release_wrote_is_refused_rather_than_forgotten(slot):
    memory = slot.write(KEPT)
    memory["visits"][slot.format_key] += 1
    with pytest.raises(FormatError):
        slot.read(memory)
