"""Our parsers raise only errors that are written for users. `fuzz.py` searches much further."""

import random

import pytest

from feedscout import replay
from feedscout.logins.html_forms import FieldNames, forms_of
from feedscout.model.files import file_name
from feedscout.text.numbers import amounts
from tests.support.fuzz_targets import SITE, TARGETS, attempt, mutated, page


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_read_or_refused(name):
    seeded, (parser, seeds) = random.Random(1), TARGETS[name]
    parser(seeds[0])  # or every damaged copy might be refused at the door
    for _ in range(40):
        attempt(name, mutated(seeded.choice(seeds), seeded))


@pytest.mark.parametrize("disposition", ["a; filename*0*=\0'y'%40", "a; filename*=b; filename*0*=c"])
def test_a_file_name_that_cannot_be_read_gives_way_to_the_address(disposition):
    assert file_name(disposition, f"{SITE}rates.pdf") == "rates.pdf"


@pytest.mark.parametrize("junk", ["<![CDATton>", "<![ x]>", "<![if IE]>"])
def test_a_marked_section_does_not_hide_a_form(junk):
    (form,) = forms_of(page(f"{junk}<form><input name=user><input type=password name=word></form>"), FieldNames())
    assert (form.username, form.password) == ("user", "word")


def test_two_kinds_of_decimal_mark_make_no_number():
    assert [str(amount.number) for amount in amounts("١٢٫٥9,50 or ١٢٫٥")] == ["12.5"]


def test_a_feed_with_a_wordless_entry_can_be_compared_with_text():
    pages = [page(text, "application/xml") for text in ("<rss><channel><item/></channel></rss>", "<p>Moved</p>")]
    assert [len(news) for news in replay({"url": SITE, "module": "auto"}, pages)] == [1, 1]


def test_a_page_may_end_in_the_middle_of_a_meta_tag():
    pages = [page("<p>Open"), page("<p>Closed<META")]
    assert [len(news) for news in replay({"url": SITE}, pages)] == [0, 1]
    assert forms_of(pages[1], FieldNames()) == []
