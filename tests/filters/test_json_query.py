"""The json filter."""

import json

import pytest

from feedscout import replay
from feedscout.errors import CheckError
from tests.filters.test_filters import FERRY, URL, lines, page, titles

JSON = "application/json"
SHOP = {
    "open": True,
    "note": None,
    "closures": [],
    "fares": [{"name": "Adult", "eur": 4.5}, {"name": "Child", "eur": 2}],
    "banner": "<p>Hello</p><p class=x>Gale</p>",
}


def queried(query, *more, data=SHOP):
    return lines(json.dumps(data), {"json": query}, *more, content_type=JSON)


@pytest.mark.parametrize(
    ("jmespath", "jsonpath", "expected"),
    [
        ("fares[0].eur", "$.fares[0].eur", ["4.5"]),
        ("fares[*].name", "$..name", ["Adult", "Child"]),
        ("fares[?eur < `3`].name", "$.fares[?(@.eur < 3)].name", ["Child"]),
        ("fares[-1]", "$['fares'][-1]", ["eur: 2", 'name: "Child"']),
        ("note", "$.note", ["null"]),
        ("fares[?eur > `9`].name", "$.fares[?(@.eur > 9)].name", []),
        ("fares[?discount].name", "$.fares[?(@.discount)].name", []),
        ("closures[*].day", "$.closures[*].day", []),
    ],
)
def test_json_takes_jmespath_and_jsonpath(jmespath, jsonpath, expected):
    assert queried(jmespath) == queried(jsonpath) == expected


@pytest.mark.parametrize(
    "query",
    [
        *("gone", "fares[*].gone", "fares[7]", "gone[?eur > `1`]", "{a: gone}", "length(gone)", "open[*]"),
        *("$.gone", "$.fares[*].gone", "$.fares[7]", "$.gone[?(@.eur > 1)]", "$..gone", "$.open[*]"),
    ],
)
def test_a_query_for_what_is_not_there_fails_the_check(query):
    with pytest.raises(CheckError, match="nothing found"):
        queried(query)


def test_a_value_that_becomes_null_is_a_change():
    pages = [page(body, JSON) for body in ('{"fare": 4}', '{"error": 1}', '{"fare": null}')]
    found = replay({"url": URL, "filters": [{"json": "fare"}]}, pages)
    assert [[news.title for news in each] for each in found] == [[], [], ["4 → null"]]


def test_html_inside_json_takes_selectors():
    assert queried("banner", {"css": ".x"}) == ["Gale"]


def test_json_reads_the_scripts_of_a_page():
    html = """<script type="application/ld+json">{broken</script><script type=application/json>{"a": 1}</script>
    <script type="application/ld+json">{"fare": 4}</script><script id=s>var x = {"fare": 5};</script><p>Text"""
    assert lines(html, {"json": "fare"}) == ["4"]
    assert lines(html, {"css": "#s"}, {"extract": r"\{.*\}"}, {"json": "fare"}) == ["5"]
    assert lines("<div data-p='{\"fare\": 6}'>x</div>", {"xpath": "//@data-p"}, {"json": "fare"}) == ["6"]


def test_json_lines_are_queried_one_by_one():
    assert lines('{"a": "x"}\n{"b": 1}\n{"a": "y"}', {"json": "a"}, content_type="application/x-ndjson") == ["x", "y"]


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        (".fares", "jq is not read"),
        ("a-b", "double quotes"),
        ("env(@)", "not a function"),
        ("$.a[", "not JSONPath"),
        ("$[?@ == 1e999]", "bad pattern or number"),
    ],
)
def test_a_wrong_query_is_refused_on_save(query, reason):
    with pytest.raises(ValueError, match=reason):
        titles([{"json": query}])


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("sum(fares[*].name)", r"sum\(\) takes"),
        ("fares[?name > `1`]", "compares a number with a text"),
        (" | ".join(["[@, @]"] * 60), "over the size limit"),
    ],
    ids=["type", "comparison", "doubling"],
)
def test_a_query_that_cannot_run_fails_with_the_cause(query, reason):
    with pytest.raises(CheckError, match=reason):
        queried(query)


def test_json_on_a_page_without_any_fails_the_check():
    with pytest.raises(CheckError, match="needs JSON"):
        lines(FERRY, {"json": "fare"})
