"""The filters that choose, order and rewrite lines."""

import pytest

from feedscout.errors import CheckError
from feedscout.filters import patterns
from feedscout.modules.recipe import Recipe
from tests.filters.test_filters import FERRY, lines, page, titles


def paragraphs(*texts):
    return "".join(f"<p>{text}</p>" for text in texts)


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"\d\d:\d\d", ["07:10", "09:40"]),
        (r"^(\w+) pier (\S+)$", ["North 07:10", "South 09:40"]),
        (r"Sailings\s+(\w+)", ["North"]),
        (r"(Home)|Hits (\d+)", ["Home", "31"]),
        ("Cancelled", []),
    ],
)
def test_extract_gives_a_line_for_each_match(pattern, expected):
    assert lines(FERRY, {"extract": pattern}) == expected


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (r" \(.*\)", ["Tea 4, Cake 6"]),
        ({"pattern": r"(\w+) (?P<eur>\d)\b", "replacement": r"€\g<eur> \1"}, ["€4 Tea, €6 Cake (seen 9x)"]),
        ({"pattern": ", ", "replacement": r"\n"}, ["Tea 4", "Cake 6 (seen 9x)"]),
        ({"pattern": "^", "replacement": "> "}, ["> Tea 4, Cake 6 (seen 9x)"]),
        ({"pattern": " ", "replacement": None}, ["Tea4,Cake6(seen9x)"]),
        ({"pattern": 4, "replacement": 5}, ["Tea 5, Cake 6 (seen 9x)"]),
        ("^Tea.*", []),
    ],
)
def test_replace_rewrites_each_line(options, expected):
    assert lines("<p>Tea 4, Cake 6 (seen 9x)", {"replace": options}) == expected


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        (".*", "hide every change"),
        ({"pattern": r"\S+", "replacement": "x"}, "hide every change"),
        ("", "at least 1"),
        ({"pattern": "(a)", "replacement": r"\2"}, "no such group"),
        ({"pattern": "a", "replacement": r"C:\x"}, "means nothing"),
        ("(?:a{1000}){1000}", "repeats more than"),
    ],
)
def test_a_replacement_that_is_a_slip_is_refused_on_save(options, reason):
    with pytest.raises(ValueError, match=reason):
        titles([{"replace": options}])


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"replace": r"\d+ views: "}, [("* Get plan, map", "plan", "a.pdf"), ("* Get plan, map", "map", "b.pdf")]),
        ({"strip": "*"}, [("12 views: Get plan, map", "plan", "a.pdf"), ("12 views: Get plan, map", "map", "b.pdf")]),
        (
            {"replace": {"pattern": ".*Get |, ", "replacement": r"\n"}},
            [("plan", "plan", "a.pdf"), ("map", "map", "b.pdf")],
        ),
    ],
)
def test_links_stay_on_their_words_through_an_edit(step, expected):
    text = Recipe.of([step], "diff").view(page("* 12 views: Get <a href=a.pdf>plan</a>, <a href=b.pdf>map</a>"))
    found = [(line.text, line.text.replace(" ", "")[a:b], href) for line in text.lines for a, b, href in line.links]
    assert found == expected


@pytest.mark.parametrize("name", ["extract", "replace"])
def test_a_runaway_pattern_fails_its_check(name, monkeypatch):
    monkeypatch.setattr(patterns, "TIME_LIMIT", 0.2)
    with pytest.raises(CheckError, match="ran for over"):
        lines(f"<p>{'7' * 80} berths</p>", {name: r"^(\d|\d\d)+$"})


@pytest.mark.parametrize("step", [{"extract": "(?=(a.*))a"}, {"replace": {"pattern": "a", "replacement": "b" * 50}}])
def test_a_filter_cannot_multiply_a_page_without_end(step, monkeypatch):
    monkeypatch.setattr("feedscout.filters.lines.MAX_CHARACTERS", 1000)
    with pytest.raises(CheckError, match="over 1,000 characters"):
        lines("<p>" + "a" * 100, step)


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("strip", ["* a *", "**"]),
        ({"strip": "*"}, ["a"]),
        ({"strip": {"chars": "*", "side": "left"}}, ["a *"]),
        ({"strip": {"chars": "*", "side": "right"}}, ["* a"]),
    ],
)
def test_strip_takes_characters_off_the_ends(step, expected):
    assert lines(paragraphs("* a *", "**"), step) == expected


def test_sort_orders_lines_as_a_person_would():
    expected = ["Bay 9", "bay 9", "Bay 10", "Écluse", "Ferry"]
    assert lines(paragraphs(*reversed(expected)), "sort") == expected
    assert lines(paragraphs(*expected), {"sort": "descending"}) == expected[::-1]


def test_unique_keeps_the_first_of_equal_lines():
    assert lines(paragraphs(*"baBab"), {"unique": None}) == ["b", "a", "B"]
    assert lines(paragraphs(*"baBab"), {"unique": {"ignore_case": True}}) == ["b", "a"]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ({"keep_lines": "pier"}, ["North pier 07:10", "South pier 09:40"]),
        ({"keep_lines": ["^Hits", "(?i)^home"]}, ["Home", "Hits 31"]),
        ({"keep_lines": 31}, ["Hits 31"]),
        ({"drop_lines": r"\d"}, ["Home", "Sailings", "Buy a hat"]),
        ({"drop_lines": "^(?!.*South)"}, ["South pier 09:40"]),
        ({"drop_lines": "^[^:]*$"}, ["North pier 07:10", "South pier 09:40"]),
        ({"keep_lines": "^.{0,4}$"}, ["Home"]),
    ],
)
def test_line_filters_search_each_line(step, expected):
    assert lines(FERRY, step) == expected


def test_a_line_filter_that_matches_nothing_gives_empty_content():
    quiet, alarm = "<p>All sailing</p>", "<p>Cancelled: 07:10</p>"
    found = titles([{"keep_lines": "Cancelled"}], quiet, alarm, quiet)
    assert found == [[], ["Added: Cancelled: 07:10"], ["Removed: Cancelled: 07:10"]]
