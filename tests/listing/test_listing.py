"""Finding a page's main list, and leaving other pages alone."""

import pytest

from tests.support.listings import SENTENCE, TITLES, URL, cards, each, link, listing_of, news, site

FIVE = TITLES[:5]
PROSE = f"<p>{SENTENCE * 2}</p>"
TEASERS = each('<div><img src="{n}.jpg"><h3><a href="{href}">{title}</a></h3><p>{day} August 2026</p></div>')
PRODUCTS = each('<li><img src="{n}.jpg"><h3><a href="{href}">{title}</a></h3><p>€{day}.00</p><button>Add</button></li>')
INCIDENTS = each('<div><h3><a href="{href}">{title}</a></h3><p>' + SENTENCE + "</p><p>Aug {day}, 2026</p></div>")

SHAPES = {
    "cards": cards(),
    "bare links": "<ul>" + each('<li><a href="{href}">{title}</a>') + "</ul>",
    "dated links": "<ul>" + each('<li>2026-08-{day} <a href="{href}">{title}</a>') + "</ul>",
    "links between line breaks": each('{day}.08.2026 - <a href="{href}">{title}</a><br>'),
    "headings and paragraphs": each('<h2><a href="{href}">{title}</a></h2><p>{day} August 2026</p>' + PROSE),
    "terms and descriptions": "<dl>" + each('<dt>{day} Aug 2026<dd><a href="{href}">{title}</a>') + "</dl>",
    "a table": "<table>" + each('<tr><td>{day}/08/2026<td><a href="{href}">{title}</a><td>Board') + "</table>",
    "a table with a link column": "<table>"
    + each('<tr><td>{day}/08/2026<td>{title}<td><a href="{href}">Download</a>')
    + "</table>",
    "cards that are links": each('<a href="{href}"><span class="tag">Port</span><h3>{title}</h3>' + PROSE + "</a>"),
    "read more": each("<div><h3>{title}</h3>" + PROSE + '<a href="{href}">Read more</a></div>'),
    "read more after the summary": each("<div><h3>{title}</h3><p>" + SENTENCE + '<a href="{href}">Read more</a></div>'),
    "an empty link over each card": each("<div><h3>{title}</h3>" + PROSE * 2 + '<a href="{href}"></a></div>'),
    "authors and tags": each(
        '<article><a href="/tag/t{n}">Ports and piers {n}</a><h2><a href="{href}">{title}</a></h2>'
        '<a href="/people/p{n}">Harbour master number {n}</a> <a href="{href}#comments">{n} comments</a></article>'
    ),
    "a count of comments in the heading": each(
        '<div><h2><a href="{href}">{title}</a> <a href="{href}#c">Discuss</a></h2>' + PROSE + "</div>"
    ),
    "whole posts": each('<article><h2><a href="{href}">{title}</a></h2>' + PROSE * 9 + "</article>"),
    "a featured item": f'<section><h2><a href="{link(FIVE[0])}">{FIVE[0]}</a></h2>{PROSE}</section>'
    + f"<div>{cards(FIVE[1:])}</div>",
    "a long introduction": PROSE * 2 + TEASERS,
    "a sidebar": cards() + f'<div class="sidebar">{cards(TITLES[5:])}</div>',
    "a long archive": cards()
    + "<ul>"
    + each('<li><a href="/{href}">{title}</a>', [f"An older story, number {n}" for n in range(300)])
    + "</ul>",
    "a link to the feed among the items": '<div><a href="rss.xml"><img src="rss.png"></a></div>'
    + each('<div><a href="{href}">{title}</a> {day} August 2026</div>'),
    "a shop's shelf": f'<div class="price-filter"><p>€0</p><p>€50</p></div><label>In stock</label><ul>{PRODUCTS}</ul>',
    "a count of vacancies": f"<p>5 jobs available</p>{cards()}",
    "two rows for each item": "<table>"
    + each(
        '<tr><td class="title"><a href="{href}">{title}</a> (<a href="from?site={n}">site{n}.example</a>)'
        '<tr><td class="sub">by <a href="user?id={n}">ann{n}</a> <a href="item?id={n}">{day} hours ago</a>'
    )
    + "</table>",
    "a subject ahead of each title": each('<a href="{href}"><p>Announcements</p><p>{title}</p>' + PROSE + "</a>"),
    "fields in one link": each(
        '<li><a href="{href}"><span>{title}</span><span>Berlin</span><span>Full time</span></a>'
    ),
    "a bold title and its summary in one link": each('<p><a href="{href}"><b>{title}</b> ' + SENTENCE + "</a>"),
    "a bold title and more": each("<p><b>{title}</b><br>" + SENTENCE + '<a href="{href}">more</a>'),
    "titles that are cut short": each('<li><a href="{href}" title="{title}">{title:.15}...</a> 2026-08-{day}'),
    "more stories": f"{cards(FIVE[:1])}<section><h2>More stories</h2><div>{cards(FIVE[1:])}</div></section>",
    "an advert among the items": cards()
    + f'<article><h2><a rel="sponsored" href="https://ads.example/">The best deck chairs</a></h2>{PROSE}</article>',
    "a link to the archive": each('<li><a href="{href}">{title}</a> 2026-08-{day}') + '<li><a href="/all">View all</a>',
    "vacancies": each(
        '<div><h3>{title}</h3><p>Full time</p><p>£3{n},000</p><a href="{href}">View job</a></div>',
    ),
}

OTHER_PAGES = {
    "an article with teasers": site(PROSE * 8 + TEASERS),
    "a short article with teasers": site("<p>3 August 2026</p>" + PROSE + TEASERS),
    "a short article that says so to search engines": site(
        PROSE + TEASERS, head='<script type="application/ld+json">{"@type": "NewsArticle"}</script>'
    ),
    "a notice with related pages": site(f"<p>Closed today.</p><h2>Related articles</h2>{TEASERS}"),
    "an article that cites many pages": site(each(f'<p>{SENTENCE}See: <a href="{{href}}">{{title}}</a>.</p>{PROSE}')),
    "a policy with a link in each section": site(
        each(f'<section><h2>Clause {{n}}</h2>{PROSE * 2}<p><a href="{{href}}">{{title}}</a></section>')
    ),
    "a policy with a table of contents": site(
        each('<p><a href="#s{n}">{title}</a></p>') + each('<h2 id="s{n}">{title}</h2>' + PROSE)
    ),
    "a product with accessories": site(f"<p>€24.00</p><button>Add to basket</button><ul>{PRODUCTS}</ul>", "Kettle"),
    "a product without a price": site(f"<p>Only 3 left in stock</p><ul>{PRODUCTS}</ul>", "Kettle"),
    "a product whose price is in its buy box": site(
        f'<form class="cart"><p>Price: <b>24,00</b> €</p></form><ul>{PRODUCTS}</ul>', "Kettle"
    ),
    "plans and their prices": site(
        each(
            "<div><h2>{title}</h2><p>€{day} a month</p><ul><li>{day} crossings<li>{n} bicycles</ul>"
            '<a href="/signup?plan={n}">Choose this plan</a></div>',
            ["Basic", "Commuter", "Family"],
        ),
        "Prices",
    ),
    "a status page with past incidents": site(
        f"<div>Booking <span>Operational</span></div><div>Payments <span>Major outage</span></div>{INCIDENTS}"
    ),
    "a status page with one state": site(f"<p>All systems are go</p>{INCIDENTS}", "Harbour status"),
    "a status page with plain words": site(f"<table><tr><td>Booking<td>Up</table>{INCIDENTS}", "Harbour status"),
    "services that link to their pages": site(each('<div><h3><a href="{href}">{title}</a></h3>Operational</div>')),
    "incidents that move through stages": site(
        each('<div><h3><a href="{href}">{title}</a></h3><p>Resolved - It works again.<p>Aug {day}, 2026</div>')
    ),
    "a league table": site(
        "<table>"
        + each('<tr><td><a href="{href}">{title}</a><td>{day}<td>{n}', [f"Harbour Rovers {c}" for c in "ABCDEFGH"])
        + "</table>"
    ),
    "a page with nothing but menus": site("<p>Open from 9 to 5.</p>"),
    "a list without links": site("<ul>" + each("<li>{title}") + "</ul>"),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_the_main_list_is_found_unaided(shape):
    listing = listing_of(site(SHAPES[shape]))
    assert [(item.title, item.link) for item in listing.items] == [(title, link(title)) for title in FIVE]


@pytest.mark.parametrize("kind", OTHER_PAGES)
def test_a_page_that_only_has_a_list_is_no_listing(kind):
    assert listing_of(OTHER_PAGES[kind]) is None


def test_menus_made_of_the_same_tags_are_left_out():
    menu = each('<li><a href="/{href}">{title}</a>', [f"About the harbour, part {c}" for c in "ABCDEF"])
    dated = each('<li><a href="{href}">{title}</a> 2026-08-{day}')
    assert [item.title for item in listing_of(f"<ul>{menu}</ul><ul>{dated}</ul>").items] == FIVE


@pytest.mark.parametrize("href", ["/node/202{n}", "/topic/1{n}", "/page/{href}", "/index.php?page={href}"])
def test_items_whose_addresses_look_like_an_index_are_kept(href):
    assert [entry.title for entry in news(site(each(f'<li><a href="{href}">{{title}}</a>')), item="main li")[0]] == FIVE
    assert len(listing_of(site(each(f'<h2><a href="{href}">{{title}}</a></h2>'))).items) == 5


def test_a_list_past_the_limit_is_left_to_a_diff():
    assert listing_of(site(each('<li><a href="s{n}">{title}</a>', ["A story"] * 5001))) is None


def test_a_young_blog_with_two_posts_is_a_listing():
    posts = each('<article><h2><a href="{href}">{title}</a></h2><p>{day} August 2026</p></article>', TITLES[:2])
    assert len(listing_of(site(posts)).items) == 2


def test_the_items_module_takes_the_best_list_of_any_page():
    (found,) = news(OTHER_PAGES["an article with teasers"])
    assert [entry.title for entry in found] == FIVE


def test_an_item_has_its_summary_and_picture():
    card = (
        '<article><img class="avatar" src="ann.png"><img src="data:," data-src="/img/{n}.jpg">'
        f'<h2><a href="{{href}}">{{title}}</a></h2><p>{SENTENCE}</p><a href="{{href}}">Read more</a></article>'
    )
    item = listing_of(site(each(card))).items[0]
    assert (item.summary, item.picture) == (SENTENCE.strip(), "https://harbour.example/img/0.jpg")


def test_links_follow_the_base_element():
    assert listing_of(site(cards(), head='<base href="/old/">')).items[0].link.startswith(URL.replace("news", "old"))


def dates(texts, language="en", around="{}"):
    rows = "".join(f'<li><a href="{n}">{TITLES[n]}</a> <span>{text}</span>' for n, text in enumerate(texts))
    (found,) = news(site(around.format(f"<ul>{rows}</ul>"), language=language))
    return [entry.published.isoformat() for entry in found]


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("en", "April 3rd, 2026"),
        ("en", "Friday 3 Apr 2026"),
        ("en", "03-Apr-26"),
        ("en", "Apr 3"),
        ("en-US", "04/03/2026"),
        ("en-GB", "03/04/2026"),
        ("de", "3. April 2026"),
        ("de", "03.04.26"),
        ("fr", "le 3 avril 2026"),
        ("fr", "3 avr. 2026"),
        ("es", "3 de abril de 2026"),
        ("pt-BR", "03/04/2026"),
        ("it", "3 aprile 2026"),
        ("pl", "3 kwietnia 2026"),
        ("cs", "3. 4. 2026"),
        ("fi", "3. huhtikuuta 2026"),
        ("hu", "2026. április 3."),
        ("hu", "2026. 04. 03."),
        ("ru", "3 апреля 2026 г."),
        ("uk", "3 квітня 2026"),
        ("el", "3 Απριλίου 2026"),
        ("tr", "3 Nisan 2026"),
        ("ar", "3 أبريل 2026"),
        ("hi", "3 अप्रैल 2026"),
        ("ja", "2026年4月3日"),
        ("ja", "令和8年4月3日"),
        ("ko", "2026년 4월 3일"),
        ("vi", "3 tháng 4, 2026"),
        ("", "3 avril 2026"),
        ("en", "3 kwietnia 2026"),
    ],
)
def test_dates_are_read_in_the_pages_language(language, text):
    assert dates([text] * 3, language)[0] == "2026-04-03T00:00:00+00:00"


@pytest.mark.parametrize(
    ("language", "text"), [("en", "2 days ago"), ("de", "vor 2 Tagen"), ("zh", "2天前"), ("en", "2d ago")]
)
def test_a_relative_date_counts_from_the_check(language, text):
    assert dates([text] * 3, language)[0] == "2026-08-30T12:00:00+00:00"


def test_one_clear_date_settles_the_order_of_day_and_month():
    assert dates(["25/04/2026", "03/04/2026", "01/04/2026"], "en-US")[1].startswith("2026-04-03")


def test_a_date_without_a_year_takes_that_of_its_heading():
    assert dates(["Apr 3"] * 3, around="<h2>2019</h2>{}")[0].startswith("2019-04-03")


def test_a_stamp_gives_the_time_and_the_zone():
    assert dates(['<time datetime="2026-04-03T09:30+02:00">Friday</time>'] * 3)[0] == "2026-04-03T09:30:00+02:00"


@pytest.mark.parametrize("text", ["", "5 min read", "v1.2.26", "31/31/2026", "30 February 2026"])
def test_an_item_without_a_date_has_the_time_of_the_check(text):
    assert dates([text] * 3)[0] == "2026-09-01T12:00:00+00:00"
