"""What a message says as plain text, and how it is cut."""

from dataclasses import replace

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from feedscout.modules import notices
from feedscout.notify.plain_text import headline, plain_text
from tests.support.listings import TITLES, cards, site
from tests.support.messages import NOW, URL, message, news, news_of, section, with_a_minor_change

PRODUCT = (
    '<script type="application/ld+json">{{"@type": "Product", "name": "{0}", "offers": {{"@type": "Offer", "price": '
    '"{1}", "priceCurrency": "EUR", "availability": "https://schema.org/{2}"}}}}</script>'
    "<h1>{0}</h1><p class=price>€{1}</p><button>Add to cart</button><p>It boils a litre in three minutes.</p>"
)
LONG_NAME = "Quickboil 3000 cordless steel kettle with filter, 1.7 l, brushed"
FARES = "<h1>Fares</h1><table><tr><th>Ticket<th>Fare<tr><td>Adult<td>€{}<tr><td>Child<td>€2.00</table>{}"
BOAT = "<p>The first boat leaves the north pier at 07:{} on weekdays."


def told(*items, name="Harbour"):
    text = plain_text(message(section(*items, name=name)))
    return [text.title, *text.body(1024).split("\n")]


@pytest.mark.parametrize(
    ("product", "watch", "title", "first_line"),
    [
        ("Steel kettle", "Steel kettle | Eastmere Stores", "Steel kettle | Eastmere Stores", "49.90 EUR → 39.90 EUR"),
        (LONG_NAME, f"{LONG_NAME} | Eastmere", LONG_NAME[:59] + "…", "49.90 EUR → 39.90 EUR"),
        ("Steel kettle", "Kettle", "Kettle", "49.90 EUR → 39.90 EUR"),
        ("Steel kettle", "Present", "Present", "Steel kettle: 49.90 EUR → 39.90 EUR"),
    ],
)
def test_a_price_leads_on_a_lock_screen(product, watch, title, first_line):
    items = news_of(*(PRODUCT.format(product, price, "InStock") for price in ("49.90", "39.90")))
    assert told(*items, name=watch) == [title, first_line, "Down by 10 (20.0%)", URL]
    assert headline(message(section(*items, name=watch))).index("39.90") < 60


def test_a_product_that_is_back():
    items = news_of(*(PRODUCT.format("Steel kettle", "49.90", stock) for stock in ("OutOfStock", "InStock")))
    assert told(*items, name="Steel kettle") == ["Steel kettle", "out of stock → in stock", URL]


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        (FARES.format("4.00", ""), FARES.format("4.50", ""), ["Adult, Fare: €4.00 → €4.50"]),
        (BOAT.format(10), BOAT.format(25), ["The first boat leaves the north pier at 07:10 → 07:25 on weekdays."]),
        (
            FARES.format("4.00", BOAT.format(10) + "<p>Dogs travel free"),
            FARES.format("4.50", BOAT.format(25)),
            [
                "Adult, Fare: €4.00 → €4.50",
                "The first boat leaves the north pier at 07:10 → 07:25 on weekdays.",
                "Removed: Dogs travel free",
            ],
        ),
        ("<p>Bikes 1, dogs 3", "<p>Bikes 2, dogs 4", ["Bikes 1 → 2, dogs 3 → 4"]),
        ("<p>Open on all days", "<p>Open on nearly all days", ["Open on [added: nearly] all days"]),
        (
            "<p>料金は五百円です。時間は午前九時から午後五時までです",
            "<p>料金は五百円です。時間は午前十時から午後五時までです",
            ["料金は五百円です。時間は午前九 → 十時から午後五時までです"],
        ),
        (
            "<p>Dune<p>Alien<p>Heat",
            "<p>Alien<p>Heat<p>Dune Part Two",
            ["Added: Dune Part Two", "Removed: Dune"],
        ),
        (
            "<h2>API</h2><p>Operational<h2>Site</h2><p>Operational<h2>Billing</h2><p>$20 a month",
            "<h2>API</h2><p>Major outage<h2>Site</h2><p>Operational<h2>Billing</h2><p>$25 a month",
            ["Operational → Major outage (below “API”)", "$20 → $25 a month (below “Billing”)"],
        ),
        ("<p>Write to us", "<p>Write to us<p>&lt;b&gt; &amp; [x](y)", ["Added: <b> & [x](y)"]),
    ],
)
def test_a_diff_gives_each_changed_line_once_and_no_unchanged_one(old, new, lines):
    assert told(*news_of(old, new)) == ["Harbour", *lines, URL]


def test_lines_with_the_same_words_are_both_told():
    html = "<p>Pier <del>1</del> <ins>2</ins></p><p>Pier <del>2</del> <ins>1</ins></p>"
    assert told(news("Pier 1 → 2 (and 1 more change)", html))[1:3] == ["Pier 1 → 2", "Pier 2 → 1"]


@pytest.mark.parametrize("module", ["diff", {"value": "p"}])
def test_a_label_stays_though_the_watchs_name_has_its_words(module):
    items = news_of("<p>Silver: 5", "<p>Silver: 6", module=module)
    assert told(*items, name="Gold and silver prices")[1] == items[0].title


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(
    *[st.lists(st.lists(st.sampled_from(["north", "road", "open", "4", "5"]), min_size=1, max_size=4), max_size=5)] * 2
)
def test_every_marked_word_is_told(old, new):
    pages = ("<h1>Roads</h1>" + "".join(f"<p>{' '.join(line)}" for line in lines) for lines in (old, new))
    for entry in news_of(*pages, module={"diff": {"strict": True}}):
        html, lines = LexborHTMLParser(entry.html), told(entry)[1:-1]
        assert len(lines) == len(html.css("p:has(del, ins)"))
        assert all(any(mark.text() in line for line in lines) for mark in html.css("del, ins"))


_PIECES = ["<p>", '<p style="color:#777">', "<del>", "</del>", "<ins>", "</ins>", " ", " → ", "€5", "<td>", "<svg>"]


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(st.lists(st.sampled_from(_PIECES), max_size=12).map("".join))
@example('<p style="color:#777">a</p><p><ins></ins></p>')
def test_any_markup_can_be_told(html):
    lines = told(news("Changed", html))
    assert (lines[1], lines[-1]) == ("Changed", URL)


def test_a_long_line_keeps_all_its_edits_where_there_is_room_and_is_not_cut_at_an_arrow():
    pages = (
        "<p>" + "".join(f"Route {n} to the harbour costs {n + more} euros. " for n in range(40)) for more in (100, 200)
    )
    text = plain_text(message(section(*news_of(*pages))))
    assert text.body(4000).count(" → ") == 40
    assert not any(line.text.startswith("→") or line.text.endswith("→") for line in text.lines)


def test_a_cut_counts_what_did_not_fit_in_the_entry_too():
    entry = news_of(*("".join(f"<p>Clause {n} says {word}" for n in range(3000)) for word in ("yes", "no")))
    *lines, rest, _ = told(*entry)[1:]
    assert rest == f"… and {3000 - len(lines):,} more lines"


def test_of_several_entries_the_newest_and_any_notice_come_first_and_in_full_where_there_is_room():
    (edits,) = news_of("<p>Fee 4<p>Due 3 May", "<p>Fee 5<p>Due 9 May")
    broken = section(notices.broken(URL, NOW, 3, "HTTP 404"), name="Pier")
    text = plain_text(message(section(news("Fee 3 → 4"), edits), broken))
    start = f"Pier\n• Watch is broken: HTTP 404\n{URL}\n\nHarbour\n"
    assert text.body(1000).startswith(f"{start}• Fee 4 → 5\n   Due 3 → 9 May\n• Fee 3 → 4\n{URL}")
    assert text.body(160).startswith("Pier\n• Watch is broken: HTTP 404\n\nHarbour\n• Fee 4 → 5 (and 1 more change)\n")


def test_a_summary_does_not_link_to_a_web_app_that_no_phone_can_reach():
    summary = message(section(news("a")), section(news("b"), name="Pier"))
    assert plain_text(replace(summary, app_base="http://127.0.0.1:8470")).link == URL


def test_the_minor_changes_under_an_entry_are_left_out():
    assert told(with_a_minor_change()) == ["Harbour", "Fare 1 → 2", URL]


def test_hashes_and_the_captions_of_pictures_are_left_out():
    html = f'<p>Before:<br><img src="feedscout:files/1"></p><p>Size: 5 bytes</p><p>SHA-256: <code>{"a" * 64}</code></p>'
    assert told(news("Changed", html)) == ["Harbour", "Changed", "Size: 5 bytes", URL]


def test_one_item_has_its_summary_and_several_have_their_links():
    title, first, summary, link = told(*news_of(site(cards(TITLES[1:])), site(cards(TITLES))))
    assert (title, first, summary[:17]) == ("Harbour", TITLES[0], "The harbour board")
    lines = told(*news_of(site(cards(TITLES[2:])), site(cards(TITLES))))
    assert lines[:4] + lines[5:] == ["Harbour: 2 changes", f"• {TITLES[0]}", link, f"• {TITLES[1]}", "", URL]


def test_a_notice_names_the_page_once():
    assert told(notices.back(URL, NOW, 3))[1:] == [
        "Watch is back",
        "The page can be read again after 3 failed checks.",
        URL,
    ]


def test_a_digest_is_grouped_by_watch_with_the_minor_changes_last():
    fares = section(news("Fare 1 → 2"), news("Fare 2 → 3"), minor=("Tel. 1 → 2",))
    jobs = section(news("Pilot", link=f"{URL}/1"), name="Jobs")
    text = plain_text(message(section(name="Menu", minor=("a → b",)), fares, jobs, kind="digest", notes=("Note.",)))
    assert text.title == "Digest: 3 changes on 2 pages"
    assert text.body(1024).split("\n\n") == [
        f"Harbour\n• Fare 1 → 2\n• Fare 2 → 3\n{URL}",
        f"Jobs\n• Pilot\n{URL}/1",
        "Minor changes\n• Menu: a → b\n• Harbour: Tel. 1 → 2",
        "Note.\nhttps://app.example/",
    ]


def test_a_cut_keeps_whole_lines_and_the_link_and_counts_the_rest():
    items = [news(f"Vacancy {n}", link=f"{URL}/{n}") for n in range(50)]
    body = plain_text(message(section(*items))).body(200)
    assert body.split("\n") == [*(f"• Vacancy {n}" for n in range(10)), "… and 40 more changes", "", URL]


def test_a_link_that_no_message_could_hold_gives_way_to_its_site():
    assert told(news("Pilot", link=f"{URL}?{'x' * 3000}")) == ["Harbour", "Pilot", "https://harbour.example"]


@settings(max_examples=60, derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.lists(st.text("a&é語 ", min_size=1, max_size=900), min_size=1, max_size=8), min_size=1, max_size=4),
    st.integers(400, 4096),
)
def test_a_body_is_within_its_limit_however_it_is_escaped_and_counted(titles, limit):
    sections = [
        section(*(news(each, f"<p>b{each}</p>" * 3, f"{URL}/{len(each)}") for each in some), name=str(n))
        for n, some in enumerate(titles)
    ]
    text = plain_text(message(*sections, notes=("This channel has a cap.",)))
    body = text.body(limit, lambda line: line.replace("&", "&amp;"), lambda line: len(line.encode()))
    assert len(body.encode()) <= limit
    assert body.endswith(f"This channel has a cap.\n{text.link}")
    assert body.count("\n") >= 2
