"""The css, remove and xpath filters."""

import pytest

from feedscout.errors import CheckError
from feedscout.subprocesses import runner
from tests.filters.test_filters import FERRY, lines, titles

XML = "application/xml"
CANARY = "CANARY-7431"
FEED = """<?xml version="1.0" encoding="ISO-8859-1"?>
<feed xmlns="http://www.w3.org/2005/Atom" xmlns:m="urn:media"><entry><title>Fähre</title><link href="/a"/>
<m:pubDate>Monday</m:pubDate><!-- note --><summary>&lt;p>Late &lt;b>again&lt;/b></summary></entry></feed>"""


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
    ("html", "selector", "expected"),
    [
        (FERRY, "h1", ["Sailings"]),
        (FERRY, "h1, nav", ["Home", "Sailings"]),
        (FERRY, ["h1", "nav"], ["Home", "Sailings"]),
        (FERRY, "title", ["Ferry"]),
        ("<div class=a>out<div>in</div></div>", "div, .a", ["out", "in"]),
        ("<p><b>a</b><b>b</b></p>", "b", ["a", "b"]),
        ("<table><tr><td>4</td></tr></table>", "table > tbody > tr", ["4"]),
        ("<pre><code>a\nb</code></pre>", "code", ["a", "b"]),
        ("<script id=data>a = 1\nb = 2</script>", "#data", ["a = 1", "b = 2"]),
    ],
)
def test_css_keeps_each_match_once_in_page_order(html, selector, expected):
    assert lines(html, {"css": selector}) == expected


def test_remove_takes_out_elements_with_all_that_they_hold():
    assert lines(FERRY, {"remove": "main, .ad"}) == ["Home"]


def test_remove_can_take_out_one_of_the_elements_that_css_chose():
    assert lines(FERRY, {"css": "p"}, {"remove": ".ad"}) == ["North pier 07:10", "South pier 09:40", "Hits 31"]


def test_remove_need_not_match():
    assert lines("<p>calm</p>", {"remove": ".ad"}) == ["calm"]


def test_a_selector_that_finds_nothing_leaves_the_baseline_alone():
    four, five = "<main>Fare 4</main>", "<main>Fare 5</main>"
    assert titles([{"css": "main"}], four, "<p>Repairs</p>", four, five) == [[], [], [], ["Fare 4 → 5"]]


@pytest.mark.parametrize("selector", ["", "p,", "//div", "p:contains(a)"])
def test_a_selector_that_is_not_css_is_refused(selector):
    with pytest.raises(ValueError, match="not a CSS selector"):
        lines(FERRY, {"css": selector})
