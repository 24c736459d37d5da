"""The items module's requests for further pages and full texts."""

import pytest

from feedscout.listing.pagination import next_page
from feedscout.page.content_types import read
from tests.support.listings import SENTENCE, TITLES, URL, cards, response, slug
from tests.support.listings import site as page

ONE, TWO = TITLES[:3], TITLES[3:6]


def paged(titles, onward):
    return page(cards(titles) + f'<a href="{onward}">Next</a>')


def told(world):
    return [entry.title for entry in world.changes()]


@pytest.mark.parametrize(
    "pager",
    [
        '<a rel="next" href="?page=2">2</a>',
        '<a href="?page=9">9</a><a href="?page=2">2</a>',
        '<a href="?page=2">Ältere Beiträge</a>',
        '<a href="?page=2" aria-label="Next page"></a>',
    ],
)
def test_the_next_page_is_found(pager):
    assert next_page(read(response(page(cards() + pager)))) == URL + "?page=2"


def test_the_next_page_is_never_on_another_host():
    assert next_page(read(response(paged(ONE, "https://other.example/?page=2")))) is None


def test_pages_are_read_to_the_bound_and_then_only_while_they_hold_news(local, site):
    site.serve("/page", paged(ONE, "/two"))
    site.serve("/two", paged(TWO, "/three"))
    local.save(module={"items": {"pages": 2}})
    local.check_now()
    site.serve("/page", paged(ONE[::-1], "/two"))
    local.check_now()
    assert told(local) == ONE + TWO
    assert [path for path in site.paths if path != "/robots.txt"] == ["/page", "/two", "/page"]


def test_pages_that_link_in_a_circle_are_read_once(local, site):
    site.serve("/page", paged(ONE, "/two"))
    site.serve("/two", paged(TWO, "/page"))
    local.save(module={"items": {"pages": 10}})
    local.check_now()
    assert (site.paths.count("/page"), site.paths.count("/two")) == (1, 1)


def test_a_further_page_that_fails_is_read_when_the_first_next_changes(local, site):
    site.serve("/page", paged(ONE, "/two"))
    site.serve("/two", "Busy", 500)
    local.save(module={"items": {"pages": 2}})
    local.check_now()
    assert told(local) == ONE
    site.serve("/page", paged(ONE[::-1], "/two"))
    site.serve("/two", page(cards(TWO)))
    local.check_now()
    assert told(local) == TWO + ONE


def test_full_text_is_fetched_once_and_falls_back_to_the_summary(local, site):
    story = f'<article><p>{SENTENCE}</p><p>The whole story, with <a href="/map">a map</a>. {SENTENCE}</p></article>'
    site.serve("/page", page(cards(ONE)))
    site.serve(f"/{slug(ONE[0])}", page(story + "<script>track()</script>"))
    local.save(module={"items": {"full_text": True}})
    local.check_now()
    site.serve("/page", page(cards(ONE[::-1])))
    local.check_now()
    whole, short, _ = (entry.summary for entry in local.changes())
    assert "The whole story" in whole
    assert f'href="{site.url}/map"' in whole
    assert "Fares" not in whole
    assert short == f"<p>{SENTENCE.strip()}</p>"
    assert site.paths.count(f"/{slug(ONE[0])}") == 1
