"""The filters that rewrite and order lines, and the conditions."""

import pytest

from feedscout import replay
from feedscout.errors import CheckError
from feedscout.filters import patterns
from feedscout.modules.recipe import Recipe
from feedscout.page.content import Unmet
from tests.filters.test_filters import FERRY, URL, lines, page, titles


def paragraphs(*texts):
    return "".join(f"<p>{text}</p>" for text in texts)


def holds(body, *filters, **options):
    return not isinstance(Recipe.of(filters, "diff").view(page(body, **options)), Unmet)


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
    ("options", "is_found"),
    [
        ("NORTH  pier", True),
        ("Sailings North", True),
        (["gale", 31], True),
        ("a (hat", False),
        ({"pattern": r"^Hits \d+$"}, True),
        ({"text": "gale", "pattern": "^hits"}, False),
    ],
)
def test_a_text_condition_looks_for_any_of_its_texts(options, is_found):
    assert holds(FERRY, {"if_contains": options}) == is_found
    assert holds(FERRY, {"if_lacks": options}) != is_found


def test_a_condition_that_holds_leaves_the_markup_for_later_selectors():
    assert titles([{"if_contains": "pier"}, {"css": "h1"}], FERRY, FERRY.replace("Sailings", "Boats")) == [
        [],
        ["Sailings → Boats"],
    ]


def test_a_condition_tells_each_time_that_it_comes_to_hold_and_is_silent_otherwise():
    versions = ["<p>Sold out", "<p>Sold out for good", "<p>Book now", "<p>Book now", "<p>Sold out", "<p>Book now"]
    assert [len(found) for found in titles([{"if_lacks": "sold out"}], *versions)] == [0, 0, 1, 0, 0, 1]


@pytest.mark.parametrize(
    ("html", "step", "expected"),
    [
        ("<p>1.299,00 €", {"if_above": 1000}, True),
        ("<p>€100", {"if_below": "100"}, False),
        ("<p>€99.99", {"if_below": 100}, True),
        ("<p>−4 °C", {"if_below": 0}, True),
        ("<p><del>€120</del> €89", {"if_above": 100}, False),
        ("<p>Save €10: now €120", {"if_below": 100}, False),
        ("<p>$19<sup>99</sup>", {"if_below": 20}, True),
        ("<p>Sold out", {"if_below": 100}, False),
        ("<p>1,799", {"if_below": {"bound": 2, "decimal": ","}}, True),
    ],
)
def test_a_number_condition_reads_numbers_as_the_page_writes_them(html, step, expected):
    assert holds(html, step) == expected


def test_the_language_of_the_page_lasts_through_line_filters():
    steps = [{"keep_lines": "Diesel"}, "sort", "unique", {"extract": r"\d\S+"}, {"if_below": 2}]
    assert holds("<html lang=de><p>Diesel 1,799", *steps)


def test_the_path_of_a_json_value_is_not_one_of_its_numbers():
    assert not holds('[{"id": 1, "eur": 1.234}]', {"keep_lines": "eur"}, {"if_below": 1.1}, content_type="text/json")
    assert not holds("[1.234]", {"if_above": 2}, content_type="text/json")


@pytest.mark.parametrize("step", ["if_contains", {"if_lacks": " "}, {"if_lacks": []}, {"if_above": "1,5"}, "if_below"])
def test_a_condition_that_asks_nothing_clear_is_refused(step):
    with pytest.raises(ValueError, match="filters, item 1: if_"):
        replay({"url": URL, "filters": [step]}, [])
