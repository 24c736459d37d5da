"""Which module `auto` chooses, and what it tells on a listing besides the new items."""

import pytest
from test_noise import PROSE, marked, verdicts

TRADES = ["baker", "driver", "gardener", "cook", "joiner", "nurse", "printer"]


def job(trade, detail="", link=None):
    return (
        f"<article><h2><a href='{link or f'/jobs/{trade}'}'>Wanted: an experienced {trade}</a></h2>"
        f"<p>The town is looking for a {trade} to join a small team.</p>{detail}</article>"
    )


def board(jobs, notice="Apply by post.", after=""):
    cards = "".join(each if "<" in each else job(each) for each in jobs)
    return f"<nav><a href=/>Home</a></nav><main><h1>Jobs</h1><p>{notice}</p><div>{cards}</div>{after}</main>"


def titles(*bodies, **options):
    return [[news.title for news in verdict.news] for verdict in verdicts(*bodies, module="auto", **options)]


def test_a_listing_gives_its_new_items_and_nothing_for_those_that_leave_move_or_return():
    pages = board(TRADES[1:6]), board(TRADES[:5]), board(TRADES[4::-1]), board(TRADES[:6])
    assert titles(*pages) == [["Wanted: an experienced baker"], [], []]


def test_a_change_outside_the_list_is_told_beside_the_new_item():
    found = titles(board(TRADES[1:]), board(TRADES, notice="Apply by email."))
    assert found == [["Wanted: an experienced baker", "Apply by post → email"]]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("6 open jobs", "7 open jobs"),
        ("Showing 1–6 of 41", "Showing 1–7 of 44"),
        ("<a href='?town=1'>Leeds (3)</a>", "<a href='?town=1'>Leeds (4)</a>"),
        ("<a href='?p=2'>2</a>", "<a href='?p=2'>2</a> <a href='?p=3'>3</a>"),
    ],
)
def test_counts_and_pagers_that_follow_the_list_are_no_second_entry(old, new):
    assert titles(board(TRADES[1:], old), board(TRADES, new)) == [["Wanted: an experienced baker"]]


def test_another_figure_that_grows_with_the_list_is_told():
    (found,) = titles(board(TRADES[1:], "Weeks of notice: 3"), board(TRADES, "Weeks of notice: 4"))
    assert found[1:] == ["Weeks of notice: 3 → 4"]


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        (job("baker"), job("baker").replace("an experienced", "a trainee"), "trainee"),
        (job("baker"), job("baker").replace("small", "large"), "large"),
        (job("baker"), job("baker", "<p>Cancelled</p>"), "Cancelled"),
        (job("baker", "<p>Places: 4</p>"), job("baker", "<p>Places: 3</p>"), "3"),
        (job("baker", "<time>3 May 2026</time>"), job("baker", "<time>9 May 2026</time>"), "9"),
        (job("baker", "<a href=a.pdf>Form</a>"), job("baker", "<a href=b.pdf>Form</a>"), "b.pdf"),
        (job("baker", "<p>€24.00</p>"), job("baker", "<p>€19.00</p>"), "19.00"),
    ],
)
def test_an_edit_of_a_known_item_is_one_entry(old, new, shown):
    (verdict,) = verdicts(board([old, *TRADES[1:]]), board([new, *TRADES[1:]]), module="auto")
    assert (verdict.chosen, len(verdict.news)) == ("items", 1)
    assert shown in " ".join(marked(verdict, "ins"))


@pytest.mark.parametrize("detail", ["<p>{} hours ago</p>", "<p>{} comments</p>", "<p>{} stars</p>", "<p>{}</p>"])
def test_what_ticks_in_every_item_is_noise(detail):
    pages = [board([job(trade, detail.format(n + step)) for n, trade in enumerate(TRADES)]) for step in (2, 3)]
    assert titles(*pages) == [[]]


def test_stock_counts_are_told_though_every_item_changes():
    pages = [board([job(trade, f"<p>{count} places left</p>") for trade in TRADES]) for count in (9, 8)]
    (verdict,) = verdicts(*pages, module="auto")
    assert " ".join(marked(verdict, "ins")).count("8") == len(TRADES)


def test_tokens_in_the_links_of_a_list_are_noise():
    pages = [board([job(trade, link=f"/jobs/{trade}?utm_source={n}") for trade in TRADES]) for n in (1, 2)]
    assert titles(*pages) == [[]]


def test_the_choice_of_items_outlasts_a_list_that_shrinks_and_empties():
    pages = board(TRADES[:5]), board(TRADES[4:6]), board([], after="<p>No vacancies</p>"), board(TRADES[2:])
    assert {verdict.chosen for verdict in verdicts(*pages, module="auto")} == {"items"}
    assert titles(*pages) == [
        ["Wanted: an experienced nurse"],
        ["Added: No vacancies"],
        ["Wanted: an experienced printer", "Removed: No vacancies"],
    ]


def test_the_choice_of_diff_outlasts_a_page_that_gains_a_list():
    (verdict,) = verdicts(board([], after=PROSE), board(TRADES), module="auto")
    assert (verdict.chosen, len(verdict.news)) == ("diff", 1)
    assert "Wanted: an experienced baker" in marked(verdict, "ins")


def test_a_change_of_hidden_markup_keeps_the_choice():
    (verdict,) = verdicts(*(board(TRADES) + f"<script>t={n}</script>" for n in (1, 2)), module="auto")
    assert (verdict.chosen, verdict.news) == ("items", [])


def test_a_feed_is_a_listing():
    def feed(trades):
        items = "".join(f"<item><title>{each}</title><link>https://example.org/{each}</link></item>" for each in trades)
        return f"<?xml version='1.0'?><rss><channel><title>Jobs</title>{items}</channel></rss>"

    assert titles(feed(TRADES[1:]), feed(TRADES), content_type="application/rss+xml") == [["baker"]]
