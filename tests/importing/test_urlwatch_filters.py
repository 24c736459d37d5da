"""Imported urlwatch filters, checked against urlwatch's own."""

import html
import json
import re
from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
import yaml
from urlwatch.filters import FilterBase
from urlwatch.jobs import UrlJob

from feedscout import URLData
from feedscout.importing.formats import read_jobs
from feedscout.modules.recipe import Recipe
from feedscout.page.content_types import as_lines

SHOP = """<!doctype html>
<html><head><title>Corner shop</title><meta name="release" content="4.2"></head>
<body>
<nav><ul>
<li><a href="/">Home</a></li>
<li><a href="/jobs">Jobs</a></li>
</ul></nav>
<div id="main" class="wide page">
<h1>Prices &amp; hours</h1>
<p class="ad">Try our app</p>
<p class="note">Open from 8
</p>
<p class="note small">Closed on Sunday</p>
<p style="color: red">Sale ends soon</p>
<table id="prices">
<tr><td>Tea</td> <td>4 EUR</td></tr>
<tr><td>Cake</td> <td>6 EUR</td></tr>
<tr><td>Bun</td> <td>2 EUR</td></tr>
</table>
<ul id="news">
<li><a href="/files/v1.10.tar.gz">Version 1.10</a> <span class="age">today</span></li>
<li class="ad">Sponsored</li>
<li><a href="/files/v1.9.tar.gz">Version 1.9</a> <span class="age">in May</span></li>
<li><a href="/files/v1.8.tar.gz">Version 1.8</a> <span class="age">in May</span></li>
</ul>
<b class="last ">Call us</b>
<p id="a:b">Visitors: 1041</p>
</div>
</body></html>"""
FEED = """<?xml version="1.0"?>
<rss xmlns:m="urn:m"><channel><title>Log</title>
<item><title>One</title><link>https://example.org/1</link><m:size>5</m:size></item>
<item><title>Two</title><link>https://example.org/2</link><m:size>7</m:size></item>
</channel></rss>"""
NOTES = "pear 3\nApple 12\n# a remark\npear 3\nfig 7\n"
DATA = {"app": {"version": "2.1", "built": "09:00"}, "built": {"by": "ci"}, "rows": [{"n": 1, "a-b": "x"}, {"n": 5}]}
PAGES = {
    "shop": (SHOP, "text/html"),
    "feed.xml": (FEED, "application/xml"),
    "notes.txt": (NOTES, "text/plain"),
    "stray": ("<p>One</p></p>\n<p>Two</p>\n<p>Three</p>", "text/html"),
    "api": (json.dumps(DATA), "application/json"),
}


def imported(filters, page="shop", key="filter"):
    (job,) = read_jobs("urls.yaml", yaml.dump({"name": "n", "url": f"example.org/{page}", key: filters}).encode()).jobs
    return job


def our_lines(job, page="shop"):
    text, kind = PAGES[page]
    data = URLData(
        url=job.document["url"], body=text.encode(), headers={"content-type": kind}, fetched_at=datetime.now(UTC)
    )
    return [line.text for line in as_lines(Recipe.of(job.document.get("filters", []), "diff").view(data)).lines]


def their_text(filters, page="shop"):
    text, state = PAGES[page][0], SimpleNamespace(job=UrlJob(url="https://example.org/"))
    for kind, options in FilterBase.normalize_filter_list(filters):
        text = FilterBase.process(kind, options, state, text)
    return html.unescape(re.sub("<[^>]*>", " ", text))


def words(text):
    return text.replace(" | ", " ").split()


@pytest.mark.parametrize(
    "chain",
    [
        "[css: '#main', html2text]",
        "[css: 'h1, .note', html2text: re, strip]",
        "[css: '#main', css: 'p.note', html2text, striplines]",
        "[css: title]",
        "[css: 'table > tr:nth-child(2)', html2text]",
        "[css: '#prices>tr>td:last-child', html2text]",
        "[css: 'li:contains(\"version 1.9\")', html2text]",
        "[css: {selector: '#main', exclude: '.ad, .age'}, html2text]",
        "[css: {selector: a, exclude: nav}, html2text]",
        "[css: {selector: '#news li:nth-child(3)', exclude: '.ad, .age'}, html2text]",
        "[css: {selector: 'li:first-child', exclude: nav}, html2text]",
        "[css: {selector: '#news li', exclude: .ad, skip: 1, maxitems: 1}, html2text]",
        "[css: {selector: tr, maxitems: 2}, html2text]",
        "[xpath: '//div[@id=\"main\"]/p[2]', html2text]",
        "[xpath: '/html/body/div/table/tr[3]/td[1]', html2text]",
        "[xpath: '//*[@id=\"prices\"]/tr[1]', html2text]",
        "[xpath: '//ul[@id=\"news\"]//a/@href']",
        "[xpath: '//h1/text() | //meta/@content']",
        "[xpath: {path: '//li', skip: 2, maxitems: 2}, html2text]",
        "[xpath: {path: '//*[@id=\"news\"]', exclude: '//span[@class=\"age\"] | //li[2]'}, html2text]",
        "[xpath: {path: '//ul/li[1]', exclude: '//*[contains(@class, \"age\")]'}, html2text]",
        "[css: '#news', xpath: '/html/body/ul/li[1]/a', html2text]",
        "[element-by-id: prices, html2text]",
        "[element-by-id: 'a:b', html2text]",
        "[element-by-class: note, html2text]",
        "[element-by-class: 'last ', html2text]",
        "[css: {selector: p, skip: 1, maxitems: 2}, html2text]",
        "[element-by-class: wide page, element-by-tag: h1, html2text]",
        "[element-by-style: 'color: red', html2text]",
        "[html2text, grep: EUR]",
        "[html2text, grep: {re: '(?i)^version'}, grepi: May]",
        "[css: body, html2text, grepi: '^Visitors: \\d+']",
        "[css: '#news', grep: Version, html2text]",
        "[css: '#news', re.sub: '<[^>]*>', grep: '1\\.9']",
        "[css: '#news', html2text, re.sub: ' (today|in \\w+)']",
        "[css: tr, html2text, re.sub: {pattern: '(\\d+) EUR', repl: '€\\1'}]",
        "[css: '#news a', html2text, re.sub: '(?m)^Version ']",
        "[html2text, re.findall: 'Version (\\d+)\\.(\\d+)']",
        "[html2text, re.findall: {pattern: 'Version ([\\d.]+)', repl: '\\1'}]",
        "[html2text, re.findall: {pattern: 'Version (\\d+)\\.(?P<minor>\\d+)', repl: '\\g<minor>/\\1'}]",
        "[xpath: '//a/@href', grep: 'tar\\.gz', re.findall: '\\d\\.\\d+']",
        "[css: 'td:first-child', html2text, sort]",
        "[css: .age, html2text, remove-duplicate-lines, sort: {reverse: true}]",
        "'element-by-id:main,html2text,grepi:app'",
        "feed.xml [xpath: {path: //item/title, method: xml}]",
        "feed.xml [xpath: {path: '//m:size/text()', method: xml, namespaces: {m: 'urn:m'}, skip: 1}]",
        "feed.xml [css: {selector: 'item > link, item m|size', method: xml, namespaces: {m: 'urn:m'}}]",
        "notes.txt [grepi: '^#', remove-duplicate-lines, sort]",
        "stray [css: {selector: p, maxitems: 2}, html2text]",
        "notes.txt [grep: 'pear|fig']",
    ],
)
def test_the_same_words_are_selected_in_the_same_order(chain):
    page, _, rest = chain.partition(" ")
    page, filters = (page, yaml.safe_load(rest)) if page in PAGES else ("shop", yaml.safe_load(chain))
    job, expected = imported(filters, page), words(their_text(filters, page))
    assert expected
    assert words("\n".join(our_lines(job, page))) == expected
    assert not [note for note in job.notes if "left out" in note]


@pytest.mark.parametrize(
    ("chain", "cause"),
    [
        ("[css: '#main', grep: 'class=\"note', html2text]", "written for the page's HTML source"),
        ("[css: '#main', grep: note, html2text]", "written for the page's HTML source"),
        ("[css: '#main', html2text, grep: '&amp;']", "spaced or escaped"),
        ("[css: '#main', grepi: Sponsored, css: li, html2text]", "a later selector"),
        ("[css: '#main', html2text, re.sub: '(?s)Tea.*', grepi: '^Sale']", "with the 1 filter after it"),
        ("[css: '#main', html2text, re.sub: '^.*']", "written for the whole text"),
        ("[css: '#main', html2text, re.sub: {pattern: '\\s+', repl: ' '}, grep: Tea]", "broken into other lines"),
        ("[css: '#main', html2text: bs4, grep: Tea]", "broken into other lines"),
        ("[xpath: {path: //li, exclude: '//li[a = \"Home\"]', maxitems: 2}, html2text]", "CSS cannot say"),
        ("[css: {selector: td, sort: true}, html2text]", "only lines can be sorted"),
    ],
)
def test_what_cannot_be_carried_over_leaves_the_watch_reading_more(chain, cause):
    filters = yaml.safe_load(chain)
    job, theirs = imported(filters), words(their_text(filters))
    assert cause in " ".join(job.notes)
    ours = "".join(words("\n".join(our_lines(job))))
    assert theirs
    assert [word for word in theirs if word not in ours] == []


def test_an_element_with_no_text_is_watched_for_its_attributes():
    assert our_lines(imported([{"css": "meta[name=release]"}])) == ["release", "4.2"]


@pytest.mark.parametrize(
    ("filters", "lines"),
    [
        ([{"jq": ".app.version"}], ["2.1"]),
        ([{"jq": {"query": '.rows[0]["a-b"]'}}], ["x"]),
        ([{"jq": ".rows[] | select(.n > 2) | .n"}], ["[0]: 5"]),
        ([{"jq": ".rows | .[1:] | .[].n"}], ["[0]: 5"]),
        ([{"jq": ".app | {version}"}], ['built: "09:00"', 'version: "2.1"']),
        (["format-json", {"grep": '"version":'}], ['app.version: "2.1"']),
        (
            ["format-json", {"grepi": '"built"'}, {"grepi": '"n"'}],
            ['app.version: "2.1"', 'built.by: "ci"', 'rows[0].a-b: "x"'],
        ),
    ],
)
def test_json_is_queried_and_searched_by_its_paths(filters, lines):
    assert our_lines(imported(filters, "api"), "api") == lines


@pytest.mark.parametrize("query", [".a, .b", ".a as $x | .b", "map(.n)", ".a // .b", ".a |= 1"])
def test_jq_that_is_not_understood_leaves_all_the_json_watched(query):
    job = imported([{"jq": query}], "api")
    assert "filters" not in job.document
    assert "only paths and `select`" in job.notes[0]


@pytest.mark.parametrize(
    ("filters", "lines"),
    [
        ([{"keep_lines_containing": "1.1"}], ["Version 1.10 today"]),
        ([{"css": "#news"}, "html2text", {"delete_lines_containing": {"re": "May|Spon"}}], ["Version 1.10 today"]),
        (["html2text", {"between": {"start": "Sale", "end": "Bun"}}], ["Tea | 4 EUR", "Cake | 6 EUR"]),
        (["html2text", {"between": {"end": "Prices"}}], ["Home", "Jobs"]),
        (["html2text", {"between": {"start": r"(1\.8)"}}], ["Call us", "Visitors: 1041"]),
        ([{"css": "h1"}, "html2text", {"keep_lines_containing": "# Prices"}], ["Prices & hours"]),
    ],
)
def test_the_filters_that_only_webchanges_has(filters, lines):
    assert our_lines(imported(filters, key="filters")) == lines


def test_a_command_is_neither_kept_nor_repeated():
    job = imported([{"css": "h1"}, {"shellpipe": "curl -u ann:hunter2"}, {"grep": "x"}])
    assert job.document["filters"] == [{"css": "h1"}]
    assert "runs a command" in job.notes[0]
    assert "hunter2" not in str(job.notes) + str(job.document)
