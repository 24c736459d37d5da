from dataclasses import dataclass, field
from datetime import UTC, datetime

import pytest

from feedscout.errors import FormatError
from feedscout.model.records import fingerprint, from_record, stored_as, to_record


@dataclass(frozen=True)
class Visit:
    at: datetime
    checksum: str = field(default="", metadata=stored_as("sum"))


@dataclass(frozen=True)
class Log:
    visits: tuple[Visit, ...] = field(metadata=stored_as("calls"))
    added_later: int = 7


def test_a_renamed_field_keeps_its_stored_key():
    log = Log((Visit(datetime(2026, 1, 2, tzinfo=UTC), "ab"),))
    record = to_record(log)
    assert record["calls"] == [{"at": "2026-01-02T00:00:00+00:00", "sum": "ab"}]
    assert from_record(Log, record) == log


def test_a_record_opens_without_a_newer_field_and_with_an_unknown_one():
    assert from_record(Log, {"calls": [], "dropped": 1}) == Log((), 7)


def test_a_record_of_a_later_format_is_refused():
    with pytest.raises(FormatError, match="upgrade feedscout"):
        from_record(Log, {"calls": [], "format": 99})


def test_the_fingerprint_of_a_text_is_the_one_that_stored_keys_have():
    assert fingerprint('Fähre "7"') == "56fe48397f57182279558d9f1f7b69ce"
