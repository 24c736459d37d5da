"""The xpath and json filters."""

import json

import pytest

from feedscout import replay
from feedscout.errors import CheckError
from feedscout.subprocesses import runner
from tests.filters.test_filters import FERRY, URL, lines, page, titles

XML, JSON = "application/xml", "application/json"
CANARY = "CANARY-7431"
FEED = """<?xml version="1.0" encoding="ISO-8859-1"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:m="urn:media"><entry><title>Fähre</title><link href="/a"/>
<m:pubDate>Monday</m:pubDate><!-- note --><summary>&lt;p>Late &lt;b>again&lt;/b></summary></entry></feed>"""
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
    ("html", "path", "expected"),
    [
        (FERRY, "//h1 | //nav", ["Home", "Sailings"]),
        (FERRY, "/html/body/main/p[last()]", ["Hits 31"]),
        (FERRY, "//p[contains(., 'pier') and (not(@class))]/text()", ["North pier 07:10", "South pier 09:40"]),
        (FERRY, "//p[re:test(., '^hits', 'i')]", ["Hits 31"]),
        (FERRY, "//p/@class | //h1", ["Sailings", "ad"]),
        (FERRY, "count(//p)", ["4"]),
        (FERRY, "count(//table)", ["0"]),
        (FERRY, "boolean(//table)", ["false"]),
        (FERRY, "substring-after(//p, 'pier')", ["07:10"]),
        ("<p>doc(x) $4</p>", "//p[. = 'doc(x) $4']", ["doc(x) $4"]),
        ("<div>out<div>in</div></div>", "//div", ["out", "in"]),
        ("<table><tr><td>4</td></tr></table>", "//table/tbody/tr", ["4"]),
        ("<p>a<b>b</b>c<!-- x -->d</p>", "//p/text()", ["a", "cd"]),
        ('<o:p @click=a "=b é=c>\x01x\x0c<a"b>y</o:p>', "//body/*", ["x y"]),
        ("<div>" * 2000 + "<p>deep", "//p", ["deep"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_xpath_reads_the_tree_that_a_browser_builds(html, path, expected):
    assert lines(html, {"xpath": path}) == expected


def test_xpath_and_css_narrow_each_other():
    assert lines(FERRY, {"css": "main"}, {"xpath": "//nav | //h1"}) == ["Sailings"]
    assert lines(FERRY, {"css": "p"}, {"xpath": "p[2]"}) == ["Buy a hat"]
    assert lines(FERRY, {"xpath": "//main"}, {"remove": "p"}) == ["Sailings"]


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        ("//entry/title", ["Fähre"]),
        ("//m:pubDate", ["Monday"]),
        ("//link/@href", ["/a"]),
        ("//entry", ["Fähre", 'link href="/a"', "Monday", "<p>Late <b>again</b>"]),
        ({"path": "//a:title", "namespaces": {"a": "http://www.w3.org/2005/Atom"}}, ["Fähre"]),
    ],
)
def test_xpath_reads_xml_as_xml(step, expected):
    assert lines(FEED.encode("latin-1"), {"xpath": step}, content_type=f"{XML}; charset=iso-8859-1") == expected


def test_html_inside_xml_takes_selectors():
    assert lines(FEED, {"xpath": "//summary"}, {"css": "b"}, content_type=XML) == ["again"]


@pytest.mark.parametrize("path", ["//table", "//p/@id", "string(//table)", "number(//h1)"])
def test_an_xpath_that_finds_nothing_fails_the_check(path):
    with pytest.raises(CheckError, match="nothing found"):
        lines(FERRY, {"xpath": path})


@pytest.mark.parametrize("path", ["", "//p[", "p > a[", "//p[@id=$x]", "//p[ends-with(., 'a')]"])
def test_what_is_not_xpath_is_refused_on_save(path):
    with pytest.raises(ValueError, match="xpath: "):
        titles([{"xpath": path}])


@pytest.mark.parametrize("function", ["unparsed-text", "doc", "document", "fn:doc", "collection"])
def test_xpath_cannot_open_a_file(function, tmp_path):
    (file := tmp_path / "canary.xml").write_text(f"<a>{CANARY}</a>")
    with pytest.raises(ValueError, match="can read nothing but the page") as refusal:
        titles([{"xpath": f"{function}('{file.as_uri()}')"}], FERRY)
    assert CANARY not in str(refusal.value)


@pytest.mark.parametrize(
    "doctype",
    ['[<!ENTITY x SYSTEM "{text}">]', 'SYSTEM "{dtd}"', '[<!ENTITY % p SYSTEM "{dtd}"> %p;]'],
)
@pytest.mark.parametrize("place", ["file", "server"])
def test_an_xml_page_cannot_make_xpath_open_a_file_or_an_address(doctype, place, tmp_path, site):
    (tmp_path / "text").write_text(CANARY)
    (tmp_path / "dtd").write_text(f'<!ENTITY x "{CANARY}">')
    base = tmp_path.as_uri() if place == "file" else site.url
    body = f"<!DOCTYPE a {doctype.format(text=f'{base}/text', dtd=f'{base}/dtd')}><a>&x;</a>"
    with pytest.raises(CheckError) as failure:
        lines(body, {"xpath": "/a"}, content_type=XML)
    assert CANARY not in str(failure.value)
    assert not site.requests


def test_a_runaway_xpath_fails_its_check_and_is_named(monkeypatch):
    monkeypatch.setattr(runner, "TIME_LIMIT", 0.5)
    with pytest.raises(CheckError, match=r"the XPath .* ran for over"):
        lines("<p>a</p>" * 500, {"xpath": "//p[count(//p[count(//p[count(//p[count(//p)])])])]"})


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
