"""The items module: what is new, and what its options do."""

import json
import random
from dataclasses import replace

import pytest

from feedscout import replay
from feedscout.document import parse_watch
from feedscout.errors import CheckError, FormatError, InputError
from feedscout.listing import seen_items
from feedscout.listing.item import MAX_ITEMS
from feedscout.modules.review import PreviousCheck, review
from tests.support.listings import NOW, SENTENCE, TITLES, URL, cards, each, link, news, response, site, slug, titles

FOUR, FIFTH = TITLES[:4], TITLES[4]
FIRST = site(cards(FOUR))


def watch(**options):
    return parse_watch({"url": URL, "module": {"items": options}}, "ann")


def rows(*items):
    """A list from (href, title, what follows)."""
    return site("<ul>" + "".join(f'<li><a href="{href}">{title}</a> {rest}' for href, title, rest in items) + "</ul>")


STANDING = [(slug(title), title, "2026-01-05") for title in FOUR]


def test_the_first_check_publishes_the_items_and_later_ones_only_what_is_new():
    assert titles(FIRST, FIRST, site(cards([FIFTH, *FOUR]))) == [FOUR, [], [FIFTH]]


def test_each_item_is_told_once_however_the_list_is_shuffled_and_cut():
    chance = random.Random(1)
    told = titles(*(site(cards(chance.sample(TITLES, 4))) for _ in range(25)))
    assert sorted(title for found in told for title in found) == sorted(TITLES)


@pytest.mark.parametrize(
    "query",
    ["?utm_source={}", "?fbclid={}", ";jsessionid={}", "?PHPSESSID={}", "?sid={}", "?ref={}", "?k={}", "#at_x={}"],
)
def test_tracking_and_session_parameters_make_no_new_item(query):
    first, second = cards(FOUR, query.format("a81f3c9e77b2")), cards([FIFTH, *FOUR], query.format("09dd41be5a6c"))
    assert titles(site(first), site(second)) == [FOUR, [FIFTH]]


def test_campaign_tags_and_sessions_are_not_published():
    (found,) = news(site(cards(FOUR, "?id=7&utm_medium=web&PHPSESSID=abc")))
    assert found[0].link == link(FOUR[0]) + "?id=7"


@pytest.mark.parametrize("href", ["job?id={}", "job?ref={}", "job/{}", "#/job/{}"])
def test_a_vacancy_with_the_name_of_an_old_one_is_new(href):
    old, new = ((href.format(n), "Deckhand for the summer season", f"2026-0{n}-01") for n in (3, 4))
    assert titles(rows(old, *STANDING), rows(new, *STANDING), item="main li")[1] == [new[1]]


def test_a_redesign_with_new_addresses_tells_only_the_new_item():
    table = each('<tr><td><a href="https://www.harbour.example/p/{href}.html">{title}</a>', [FIFTH, *FOUR])
    assert titles(FIRST, site(f"<table>{table}</table>")) == [FOUR, [FIFTH]]


def test_a_corrected_title_is_no_new_item():
    assert titles(FIRST, FIRST.replace("on Monday<", "on Tuesday<"))[1] == []


@pytest.mark.parametrize(("href", "dates"), [("agenda.pdf", ("", "")), ("latest", ("2026-03-01", "2026-04-01"))])
def test_a_new_edition_at_the_old_address_is_new(href, dates):
    march, april = (
        rows((href, "Agenda for March", dates[0]), *STANDING),
        rows((href, "Agenda for April", dates[1]), *STANDING),
    )
    assert titles(march, april, april)[1:] == [["Agenda for April"], []]


def test_a_redesign_that_rewords_every_files_title_is_no_news():
    before, after = (rows(*((f"{n}.pdf", title + note, "") for n, title in enumerate(FOUR))) for note in ("", " (PDF)"))
    assert titles(before, after)[1] == []


def test_items_without_links_go_by_their_words():
    first, second = "<li>Baker, 2 days ago<li>Driver", "<li>Driver<li>Cook<li>Baker, 3 days ago"
    found = news(first, second, item="li")[1]
    assert [(entry.title, entry.link) for entry in found] == [("Cook", URL)]


def test_a_page_without_its_list_fails_and_nothing_is_told_again_after():
    empty = site("<p>Nothing here.</p>")
    assert titles(FIRST, empty, FIRST) == [FOUR, [], []]
    with pytest.raises(CheckError, match="no list of items; name them with the option `item`"):
        review(watch(), response(empty), None)


@pytest.mark.parametrize("url", ["https://bücher.example/nächste/", "https://xn--bcher-kva.example/n%C3%A4chste/"])
def test_international_addresses_are_encoded_once(url):
    page = response('<article><a href="März plan">Spring list</a></article>', url=url)
    ((entry,),) = replay({"url": url, "module": {"items": {"item": "article"}}}, [page])
    assert entry.link == "https://xn--bcher-kva.example/n%C3%A4chste/M%C3%A4rz%20plan"


def test_selectors_override_each_part():
    card = (
        '<div class="x"><h2><a href="wrong{n}">Wrong</a></h2><b>{title}</b><a class="go" href="{href}">Go</a>'
        '<time>1 May 2020</time><i>{day} August 2026</i><q>Short</q><img src="a.png"><img class="p" src="b.png"></div>'
    )
    entry = news(site(each(card)), item=".x", link=".go", title="b", date="i", summary="q", picture=".p")[0][0]
    assert (entry.title, entry.link, str(entry.published.date())) == (TITLES[0], link(TITLES[0]), "2026-08-20")
    assert entry.html == f'<p><img src="{URL}b.png" alt=""></p>\n<p>Short</p>\n<p>20 August 2026</p>'


def test_a_part_can_be_overridden_in_a_list_that_was_found_unaided():
    assert titles(FIRST, title="p")[0] == [SENTENCE.strip()] * 4


@pytest.mark.parametrize("part", ["item", "link", "title"])
def test_a_selector_that_items_depend_on_must_match(part):
    with pytest.raises(CheckError, match=r"nothing found.*'\.gone'"):
        review(watch(**{part: ".gone"}), response(FIRST), None)


def test_another_selector_that_matches_nothing_is_named():
    assert review(watch(date=".gone"), response(FIRST), None).verdict.found.endswith("date selector matches nothing")


@pytest.mark.parametrize("options", [{"pages": 0}, {"pages": 11}, {"item": "a["}, {"include": "("}, {"exclude": " "}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=next(iter(options))):
        watch(**options)


def test_include_and_exclude_choose_items_and_say_why():
    verdict = review(watch(include="(?i)ferry|pier", exclude="repairs"), response(FIRST), None).verdict
    assert [entry.title for entry in verdict.news] == [TITLES[1]]
    assert {each.text: each.reason for each in verdict.ignored}[TITLES[2]] == "it matches `exclude`"


def test_an_item_is_told_when_it_comes_to_match():
    waiting, open_ = (rows(("cruise", "Evening cruise", state), *STANDING) for state in ("Soon", "Book now"))
    assert titles(waiting, open_, waiting, open_, include="Book") == [[], ["Evening cruise"], [], []]


def test_an_edit_of_the_options_is_no_news():
    past = review(watch(include="ferry"), response(FIRST), None).past
    assert review(watch(), response(FIRST), past).verdict.news == []


def test_text_stays_text_and_scripts_are_no_links():
    page = '<li><a href="javascript:alert(1)">&lt;b&gt;Bold&lt;/b&gt; move</a>'
    ((entry,),) = news(page, item="li")
    assert (entry.title, entry.link, entry.html) == ("<b>Bold</b> move", URL, "<p>&lt;b&gt;Bold&lt;/b&gt; move</p>")


def shelf(offer):
    return rows(
        ("kettle", "Copper kettle", f"<p>{offer}</p>"), *((href, title, "<p>€5</p>") for href, title, _ in STANDING)
    )


@pytest.mark.parametrize(
    ("old", "new"), [("€24.00", "€19.00"), ("€24, 5 in stock", "€24, 4 in stock"), ("1 200 Kč", "1 200 Kč, Sold out")]
)
def test_prices_tells_each_change_of_price_or_stock(old, new):
    told = titles(shelf(old), shelf(new), shelf(new), shelf(old), prices=True)[1:]
    assert told == [[f"Copper kettle: {old} → {new}"], [], [f"Copper kettle: {new} → {old}"]]
    assert titles(shelf(old), shelf(new))[1] == []


@pytest.mark.parametrize(("old", "new"), [("€1,200", "1.200,00 €"), ("€5, 3 days left", "€5, 2 days left")])
def test_the_same_price_in_other_words_is_no_news(old, new):
    assert titles(shelf(old), shelf(new), prices=True)[1] == []


def test_a_list_past_the_limit_is_refused():
    with pytest.raises(CheckError, match="over 5,000 items"):
        review(watch(item="li"), response("".join(f"<li>Item {n}" for n in range(MAX_ITEMS + 1))), None)


def test_a_feed_with_too_many_ampersands_is_refused():
    feed = f"<rss><channel><item><title>{'&' * 2_000_001}</title></item></channel></rss>"
    page = replace(response(feed), headers={"content-type": "application/rss+xml"})
    with pytest.raises(CheckError, match="over 2,000,000 entities and ampersands"):
        review(watch(), page, None)


def test_memory_is_bounded_and_keeps_the_latest(monkeypatch):
    monkeypatch.setattr(seen_items, "REMEMBERED", 6)
    past = None
    for some in (FOUR, TITLES[4:], FOUR):
        reviewed = review(watch(), response(site(cards(some))), past)
        past = PreviousCheck(reviewed.past.page, (), json.loads(json.dumps(reviewed.past.memory)))
    assert [entry.title for entry in reviewed.verdict.news] == FOUR[2:]
    assert len(past.memory["items"]["seen"]) == 6


def test_memory_from_a_later_release_is_refused():
    with pytest.raises(FormatError, match="upgrade feedscout"):
        review(watch(), response(FIRST), PreviousCheck(response(FIRST), (), {"items": {"version": 2}}))


RSS = """<?xml version="1.0"?><rss version="2.0"><channel><title>Harbour</title>{}</channel></rss>"""
RSS_ITEM = """<item><title>{title}</title><link>{href}</link><guid isPermaLink="false">{title}</guid>
<pubDate>{day} Aug 2026 09:30:00 +0200</pubDate><category>Topic {n}</category>
<description>&lt;p onclick="x()"&gt;Fish &amp;amp; chips&lt;script&gt;x()&lt;/script&gt;</description></item>"""
ATOM_ENTRY = """<entry><title>{title}</title><link href="{href}"/><id>{title}</id><category term="Topic {n}"/>
<published>2026-08-{day}T09:30:00+02:00</published>
<content type="html">&lt;p&gt;Fish &amp;amp; chips</content></entry>"""
JSON_ITEM = """{{"id": "{title}", "title": "{title}", "url": "{href}", "tags": ["Topic {n}"],
"date_published": "2026-08-{day}T09:30:00+02:00", "content_html": "<p>Fish &amp; chips"}},"""
FEEDS = {
    "application/rss+xml": lambda some: RSS.format(each(RSS_ITEM, some)),
    "application/atom+xml": lambda some: f'<feed xmlns="http://www.w3.org/2005/Atom">{each(ATOM_ENTRY, some)}</feed>',
    "application/feed+json": lambda some: (
        f'{{"version": "https://jsonfeed.org/version/1.1", "items": [{each(JSON_ITEM, some)[:-1]}]}}'
    ),
}


@pytest.mark.parametrize("media_type", FEEDS)
def test_a_feed_is_a_listing(media_type):
    feed = FEEDS[media_type]
    nothing, first, second = news(feed([]), feed(FOUR), feed([FIFTH, *FOUR]), media_type=media_type)
    assert (nothing, [entry.title for entry in second]) == ([], [FIFTH])
    assert (first[0].link, first[0].published.isoformat()) == (link(FOUR[0]), "2026-08-20T09:30:00+02:00")
    assert first[0].html == "<p>Fish &amp; chips</p>"


@pytest.mark.parametrize("media_type", FEEDS)
def test_a_feed_can_be_refined_by_category(media_type):
    assert titles(FEEDS[media_type](FOUR), media_type=media_type, include="^Topic 2$") == [[FOUR[2]]]


def test_a_feed_that_is_not_quite_xml_is_read():
    feed = RSS.format("<item><title>Fish & chips&nbsp;today</title><link>/a?b=1&c=2</link></item>")
    ((entry,),) = news("\n" + feed, media_type="text/html")
    assert (entry.title, entry.link, entry.published) == (
        "Fish & chips today",
        "https://harbour.example/a?b=1&c=2",
        NOW,
    )


def test_a_reference_to_no_character_spoils_only_itself():
    feed = RSS.format("<item><title>Caf&#233; &#xD83D; &#60;open&#x3e; &#1;today</title></item>")
    assert titles(feed, media_type="application/rss+xml") == [["Café \ufffd <open> today"]]


def test_a_feed_cannot_read_files(tmp_path):
    (secret := tmp_path / "secret").write_text("hunter2")
    entity = f'<!DOCTYPE rss [<!ENTITY e SYSTEM "{secret.as_uri()}">]>'
    feed = f"{entity}<rss><channel><item><title>&e;</title></item></channel></rss>"
    assert titles(feed, media_type="application/rss+xml") == [["&e;"]]


def test_line_filters_refine_a_page():
    assert titles(FIRST, filters=[{"keep_lines": "ferry"}]) == [[TITLES[1]]]


def test_line_filters_refine_a_feed():
    feed = FEEDS["application/rss+xml"](FOUR)
    (found,) = news(feed, media_type="application/rss+xml", filters=[{"keep_lines": "ferry"}])
    assert [(entry.title, entry.link) for entry in found] == [(TITLES[1], link(TITLES[1]))]


def test_a_price_that_an_earlier_release_could_not_read_is_no_change_and_its_next_change_is_told():
    def shop(price, titles=TITLES[:5]):
        return response(site(each(f'<article><h2><a href="{{href}}">{{title}}</a></h2><p>{price}</article>', titles)))

    watch = parse_watch({"url": URL}, "ann")
    past = review(watch, shop("990 Ft", TITLES[:6]), None).past
    stored = past.memory["items"]
    unpriced = {"version": stored["version"], "seen": [row.removesuffix("990 Ft") for row in stored["seen"]]}
    past = replace(past, page=shop("990 Ft"), memory={"auto": past.memory["auto"], "items": unpriced})

    told = [news.title for news in review(watch, shop("890 Ft", TITLES[:6]), past).verdict.news]
    assert told == [f"{title}: 990 Ft → 890 Ft" for title in TITLES[:5]]
