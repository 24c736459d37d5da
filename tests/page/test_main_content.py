"""What is a page's content, and what stands around it."""

import pytest

from feedscout import replay
from feedscout.page.main_content import BOILERPLATE, CONTENT, DOUBTFUL, content_scores
from tests.page.test_page import node, page_of
from tests.support.listings import SENTENCE, TITLES, URL, cards, response, site, titles


def test_the_content_is_told_from_what_stands_around_it():
    related = f"<section><h2>You may also like</h2>{cards()}</section>"
    page = page_of(site(f"<p>{SENTENCE * 12}</p><div class=share>Tell a friend</div>{related}"))
    scores = {each: content_scores(page)[node(page, each).start] for each in ("p", ".share", "article", "nav")}
    assert scores == {"p": CONTENT, ".share": DOUBTFUL, "article": BOILERPLATE, "nav": BOILERPLATE}


@pytest.mark.parametrize("name", ["recommendation", "recommends", "similarity", "tag_popular", "category_related"])
def test_a_name_that_only_resembles_that_of_teasers_hides_no_change(name):
    advice = ("We advise <a href=/a>ibuprofen</a> as first treatment.", "Use <a href=/b>paracetamol</a> only.")
    pages = [response(site(f'<p>{SENTENCE * 12}</p><div class="{name}"><p>{each}</p></div>')) for each in advice]
    assert len(replay({"url": URL, "module": "diff"}, pages)[1]) == 1


@pytest.mark.parametrize("heading", ["Most viewed", "People who make it happen", "Les plus lus", "人気記事"])
def test_a_page_may_exist_for_its_list_of_popular_items(heading):
    assert titles(site(f"<section><h2>{heading}</h2>{cards().replace('h2', 'h3')}</section>")) == [TITLES[:5]]
