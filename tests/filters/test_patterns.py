"""Users' regular expressions are refused or stopped if they are wrong or too costly."""

import pytest

from feedscout.errors import CheckError
from feedscout.filters import patterns
from tests.filters.test_filters import FERRY, lines, titles


@pytest.mark.parametrize("on_page", ["Caf\u00e9", "Cafe\u0301"])
@pytest.mark.parametrize("pattern", ["Caf\u00e9", "Cafe\u0301"])
def test_an_accent_matches_however_it_is_encoded(on_page, pattern):
    assert lines(f"<p>{on_page}</p><p>Deck</p>", {"keep_lines": pattern}) == ["Caf\u00e9"]


@pytest.mark.parametrize("blank", ["", " ", "\t"])
def test_a_blank_pattern_is_refused_rather_than_hiding_every_change(blank):
    with pytest.raises(ValueError, match="blank pattern"):
        titles([{"drop_lines": ["Hits", blank]}], FERRY)


@pytest.mark.parametrize("pattern", ["Hits|", "|Hits", "Hits$|", "x*", "^", ".", ".*", "^.+$"])
def test_a_pattern_that_matches_every_line_is_refused(pattern):
    with pytest.raises(ValueError, match="matches every line"):
        lines(FERRY, {"drop_lines": pattern})


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("(open", "not a regular expression"),
        ("(?au)a", "not a regular expression"),
        ("(?:a{1000}){1000}", "repeats more than"),
        ("(?R)", "calls itself"),
        ("((?1))", "calls itself"),
        ("a" * 1001, "at most 1000"),
    ],
)
def test_a_pattern_that_is_wrong_or_too_costly_is_refused(pattern, reason):
    with pytest.raises(ValueError, match=reason):
        lines(FERRY, {"keep_lines": pattern})


def test_an_optional_bracket_is_no_recursion():
    assert lines("<p>(030) 12</p><p>none</p>", {"keep_lines": r"\(?030"}) == ["(030) 12"]


def test_a_runaway_pattern_fails_its_own_check_and_is_named(monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.2)
    runaway = r"^(\d|\d\d)+$"
    with pytest.raises(CheckError, match="ran for over") as failure:
        lines(f"<p>{'7' * 80} berths</p>", {"drop_lines": runaway})
    assert runaway in str(failure.value)
    assert lines(FERRY, {"keep_lines": "Home"}) == ["Home"]
