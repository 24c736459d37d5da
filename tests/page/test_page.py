"""The one model of a page: its blocks, its nodes and its facts."""

import gc

import pytest

from feedscout import replay
from feedscout.page import page as page_module
from feedscout.page.content_types import read
from feedscout.page.nodes import Node
from feedscout.page.page import Page, fact
from tests.support.listings import SENTENCE, TITLES, URL, cards, response, site


def page_of(html):
    return read(response(html))


def node(page, selector):
    return page.node_of(page.css(selector)[0])


def test_a_page_is_read_as_the_lines_that_a_reader_sees():
    page = page_of(
        "<h1>Fares <script>x()</script></h1><p>Adult: <b>4</b>.50<br>Child: 2</p><pre>a\nb</pre>"
        "<table><tr><td>Pier<td><td>open</table><input type=submit value=Buy>"
    )
    lines = ["Fares", "Adult: 4.50", "Child: 2", "a", "b", "Pier | | open", "Buy"]
    assert [block.text for block in page.blocks] == lines


def test_blocks_and_nodes_lead_to_each_other():
    page = page_of('<h1>Fares</h1><ul><li>See <a href="/a">the list</a><li>Ask</ul><p>End')
    listed, (_, first, second, _) = node(page, "ul"), page.blocks
    assert page.blocks[listed.first_block : listed.end_block] == [first, second]
    assert (first.element, first.links) == (node(page, "li"), ((3, 10, "/a"),))
    assert (listed.size, listed.linked, listed.word_count) == (14, 8, 4)


def test_what_few_readers_see_is_in_a_block_but_not_in_an_elements_text():
    page = page_of('<p>Timetable <span class="sr-only">opens in a new tab</span></p>')
    assert (page.blocks[0].text, page.text_in(node(page, "p"))) == ("Timetable opens in a new tab", "Timetable")


def test_a_watch_of_one_part_lays_out_only_that_part(monkeypatch):
    tags, lay_out = [], page_module.lay_out
    monkeypatch.setattr(page_module, "lay_out", lambda roots: tags.append(roots[0].tag) or lay_out(roots))
    pages = [response(site(f"<p id=fare>Fare: {fare}</p>" + f"<p>{SENTENCE}</p>" * 100)) for fare in (4, 5)]
    assert len(replay({"url": URL, "filters": [{"css": "#fare"}]}, pages)[1]) == 1
    assert set(tags) == {"p"}


def test_a_fact_is_worked_out_once_for_each_page_and_argument():
    asked = []

    @fact
    def count_of(page, tag):
        asked.append(tag)
        return len(page.css(tag))

    one, other = page_of("<p>a<p>b<hr>"), page_of("<p>a")
    assert [count_of(one, "p"), count_of(one, "p"), count_of(one, "hr"), count_of(other, "p")] == [2, 2, 1, 1]
    assert asked == ["p", "hr", "p"]


def test_a_page_without_some_elements_leaves_the_whole_one_empty():
    page = page_of("<p>Fare</p><p class=ad>Advert</p>")
    assert len(page.blocks) == 2
    rest = page.without(page.css(".ad"))
    assert ([block.text for block in rest.blocks], page.blocks) == (["Fare"], [])


CHANGES = {
    "a listing": (site(cards(TITLES[1:6])), site(cards(TITLES[:5]))),
    "a short page": (site("<p>The pier is open."), site("<p>The pier is closed.")),
    "an article": (site(f"<p>{SENTENCE * 30}"), site(f"<p>{SENTENCE * 30}<p>The pier is closed.")),
}


@pytest.mark.parametrize("kind", CHANGES)
def test_a_check_frees_its_pages_without_the_cycle_collector(kind):
    """The collector cannot see how much memory the parser holds for a page, so it would come too late."""

    def alive():
        return sum(isinstance(each, Page | Node) for each in gc.get_objects())

    gc.collect()
    gc.disable()
    try:
        before = alive()
        replay({"url": URL}, map(response, CHANGES[kind]))
        assert alive() == before
    finally:
        gc.enable()
