"""From a response to the lines that a watch compares."""

from datetime import UTC, datetime

import pytest

from feedscout import URLData, replay
from feedscout.errors import CheckError
from feedscout.modules.recipe import Recipe
from feedscout.page.content_types import as_lines
from feedscout.page.layout import MAX_DEPTH, MAX_LINES

URL = "https://example.org/ferry"
FERRY = """<title>Ferry</title><nav>Home</nav>
<main><h1>Sailings</h1><p>North pier 07:10</p><p class=ad>Buy a hat</p><p>South pier 09:40</p><p>Hits 31</p></main>"""


def page(body, content_type="text/html; charset=utf-8"):
    return URLData(
        url=URL,
        body=body.encode() if isinstance(body, str) else body,
        headers={"Content-Type": content_type} if content_type else {},
        fetched_at=datetime(2027, 1, 1, tzinfo=UTC),
    )


def lines(body, *filters, **options):
    return [line.text for line in as_lines(Recipe.of(filters, "diff").view(page(body, **options))).lines]


def titles(filters, *bodies):
    found = replay({"url": URL, "filters": filters}, map(page, bodies))
    return [[news.title for news in entries] for entries in found]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<p>one</p><p>two<br>three</p>", ["one", "two", "three"]),
        ("<p>un<b>broken</b>\n  and&nbsp;spaced</p>", ["unbroken and spaced"]),
        ("<div>before<ul><li>a<li>b</ul>after</div>", ["before", "a", "b", "after"]),
        ("<table><tr><th>Day<th>Fare<tr><td>Mon<td>4</table>", ["Day | Fare", "Mon | 4"]),
        ("<table><tr><td><td>Mon<td><td>4<td></table>", ["Mon | | 4"]),
        ("<pre>a  b\nc</pre>", ["a b", "c"]),
        ("<title>t</title><style>p{}</style><script>x</script><!-- c --><template>t</template>seen", ["seen"]),
        ("<p hidden>second tab</p>", ["second tab"]),
        ("<input type=hidden value=t0k><input type=submit value=Book><button>Go</button>", ["Book Go"]),
        ("<p>time&shy;table&#x200b;&#x200e;\x01</p><p>\x02</p>", ["timetable"]),
        ("<p>form\ffeed</p>", ["form feed"]),
    ],
)
def test_a_page_is_read_as_the_lines_that_a_browser_shows(html, expected):
    assert lines(html) == expected


def test_a_mark_that_moves_to_another_column_is_a_change():
    before, after = "<table><tr><td>Ann<td>x<td></table>", "<table><tr><td>Ann<td><td>x</table>"
    assert len(titles([], before, after)[1]) == 1


def test_filters_run_in_the_order_given():
    html = "<p>first</p><p class=ad>ad</p><p>last</p>"
    assert lines(html, {"css": "p:nth-child(2)"}, {"remove": "aside"}) == ["ad"]
    assert lines(html, {"remove": ".ad"}, {"css": "p:nth-child(2)"}) == ["last"]


@pytest.mark.parametrize(
    ("body", "filters"),
    [(FERRY, [{"css": "#gone"}]), ("<main> </main>text", [{"css": "main"}]), ("<script>x</script>", []), (" \n", [])],
)
def test_finding_nothing_fails_the_check(body, filters):
    with pytest.raises(CheckError, match="nothing found"):
        lines(body, *filters)


@pytest.mark.parametrize(
    ("body", "content_type", "text"),
    [
        ("<p>Паром".encode("koi8-r"), "text/html; charset=KOI8-R", "Паром"),
        ("<meta charset=shift_jis><p>渡し船".encode("shift_jis"), "text/html", "渡し船"),
        ("<meta charset=utf-8><p>Révkalauz ő".encode("iso-8859-2"), "text/html; charset=iso-8859-2", "Révkalauz ő"),
        ("<p>€4".encode("cp1252"), "text/html; charset=iso-8859-1", "€4"),
        ("<p>Fähre".encode("utf-16"), "text/html; charset=utf-8", "Fähre"),
        ("<p>Fähre".encode(), "text/html", "Fähre"),
        ("<p>Fähre".encode(), None, "Fähre"),
        ("<p>Fähre".encode(), "text/html, text/html", "Fähre"),
        (b"<p>a\xffb", "text/html; charset=utf-8", "a\ufffdb"),
    ],
)
def test_charsets_are_read_as_a_browser_reads_them(body, content_type, text):
    assert lines(body, content_type=content_type) == [text]


def test_plain_text_is_not_read_as_html():
    assert lines("a <b> c\r\n\r\nd\x01", content_type="text/plain") == ["a <b> c", "d"]


def test_xml_gets_a_line_for_each_element_and_takes_selectors():
    body = "<fares><adult>4</adult><child>2</child></fares>"
    assert lines(body, {"keep_lines": "adult"}, content_type="text/xml") == ["<adult>4</adult>"]
    assert lines(body, {"css": "child"}, content_type="text/xml") == ["2"]


@pytest.mark.parametrize("step", [{"css": "p"}, {"keep_lines": "a"}])
def test_a_filter_on_a_binary_file_fails_and_names_its_type(step):
    with pytest.raises(CheckError, match="this is application/pdf"):
        lines(b"%PDF-1.7", step, content_type="application/pdf")


def test_a_page_with_too_many_lines_fails_the_check():
    with pytest.raises(CheckError, match="over 100,000 lines"):
        lines("a\n" * (MAX_LINES + 1), content_type="text/plain")


def test_a_page_may_nest_deeper_than_python_does():
    assert lines("<div>" * 2000 + "deep") == ["deep"]


@pytest.mark.parametrize("tags", ["<div>", "<main>", "<x-box>", "<div/>", "<div></span>", "<ul><li>", "<table><td>"])
def test_a_page_that_nests_without_end_fails_the_check(tags):
    with pytest.raises(CheckError, match="3,000 deep"):
        lines(tags * MAX_DEPTH + "deep")


@pytest.mark.parametrize(
    ("start", "row", "end"),
    [
        ("<table>", "<tr><td><font size=2>a<td><b>b", "</table>"),
        ("<ul>", "<li><span>a<br><img src=a>", "</ul>"),
        ("<svg>", "<path/><path/><path/>", "</svg>"),
        ("<script>", "put('<div><div><div>');", "</script>"),
    ],
)
def test_a_long_page_with_unclosed_tags_is_not_taken_for_a_deep_one(start, row, end):
    assert lines(f"{start}{row * 2 * MAX_DEPTH}{end}<h6>end</h6>", {"css": "h6"}) == ["end"]
