"""The filters that pass the content on or hold it back."""

import pytest

from feedscout import replay
from feedscout.modules.recipe import Recipe
from feedscout.page.content_types import Unmet
from tests.filters.test_filters import FERRY, URL, page, titles


def holds(body, *filters, **options):
    return not isinstance(Recipe.of(filters, "diff").view(page(body, **options)), Unmet)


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
