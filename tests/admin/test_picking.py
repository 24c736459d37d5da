"""A pick means the thing that was clicked: pick in the editor, shift the page, and read the feed."""

import random
import re
from dataclasses import dataclass, field

import pytest
import yaml

from feedscout.document import parse_watch
from feedscout.errors import InputError
from feedscout.filters.picks import MAX_PICKS
from tests.support.reading import marked
from tests.support.visitors import Person

UNSURE = "A picked part is no longer sure"


class Picking:
    def __init__(self, world, site):
        self.world, self.site, self.person, self.seen = world, site, Person(world), set()

    def begin(self, html, **picks):
        """`keep` and `ignore` each have the words of the innermost element, or a selector after `css:`."""
        page = self.person.post("/new", url=self.site.page(html), id="w")
        for action, targets in picks.items():
            for target in [targets] if isinstance(targets, str) else targets:
                page = self.person.pick(page, action, target)
                assert page.status == 200, page.texts("#errors p")
        self.person.press(page, "save")
        self.seen = {entry.id for entry in self.world.changes()}
        return page

    def told(self, html):
        """The titles and marked words of the entries that this page gives."""
        self.site.page(html)
        self.world.check_now()
        fresh = [entry for entry in self.world.changes() if entry.id not in self.seen]
        self.seen |= {entry.id for entry in fresh}
        return " ".join(" ".join([each.title, *marked(each, "del"), *marked(each, "ins")]) for each in fresh)

    @property
    def health(self):
        shown = self.world.show()
        return "unsure" if shown["unsure_picks"] else shown["status"]


@pytest.fixture
def picking(local, site):
    return Picking(local, site)


@pytest.mark.parametrize("price", ['<span class="price">{}</span>', "<strong>{}</strong>", "<b class=font-bold>{}</b>"])
@pytest.mark.parametrize("ignore", [["Free shipping"], []], ids=["ignored", "not ignored"])
def test_a_price_in_the_banner_is_not_the_picked_one(picking, price, ignore):
    def shop(banner, own):
        return f'<div class="banner">{banner}</div><main><h1>Steel kettle</h1>{own and price.format(own)}</main>'

    mugs = f"Mugs now only {price.format('€5.00')}"
    picking.begin(shop("Free shipping", "€49.90"), keep="€49.90", ignore=ignore)
    assert (picking.told(shop(mugs, "€49.90")), picking.health) == ("", "ok")
    assert "€49.90 → €39.90" in picking.told(shop(mugs, "€39.90"))
    assert (picking.told(shop(mugs, "")), picking.health) == ("", "failing")


@pytest.mark.parametrize(
    "story",
    [
        '<article><h2><a href="/{0}">The {0} is closed for repairs</a></h2><p>Work on the {0} begins.</p></article>',
        "<article><h2>The {0} is closed for repairs</h2><p>Work on the {0} begins.</p></article>",
        "<article>The {0} is closed for repairs</article>",
    ],
)
@pytest.mark.parametrize("first", ["<article", '<article class="featured"'])
def test_an_ignored_story_does_not_swallow_the_next_top_story(picking, story, first):
    def front(*subjects):
        return "<h1>News</h1>" + "".join(map(story.format, subjects)).replace("<article", first, 1)

    picking.begin(front("bridge", "library", "pool"), ignore="css:article")
    assert "bridge" not in (told := picking.told(front("school", "bridge", "library", "pool")))
    assert "school" in told
    assert "museum" in picking.told(front("museum", "school", "library", "pool"))


def test_an_ignored_row_that_goes_away_takes_nothing_with_it(picking):
    sale, kettle = '<div class="row">Summer sale on now</div>', '<div class="row">Steel kettle <b>€{}</b></div>'
    picking.begin(f"<h1>Shop</h1>{sale}{kettle.format(49)}", ignore="Summer sale on now")
    assert (picking.told(f"<h1>Shop</h1>{kettle.format(49)}"), picking.health) == ("", "ok")
    assert "39" in picking.told(f"<h1>Shop</h1>{kettle.format(39)}")
    assert picking.told(f"<h1>Shop</h1>{sale}{kettle.format(39)}") == ""


@pytest.mark.parametrize(
    ("on_sale", "after"),
    [
        ('<del>€49</del> <span class="sale">€39</span>', '<span class="price">€49</span>'),
        ('<span class="price old">€49</span> <span class="price sale">€39</span>', '<span class="price">€49</span>'),
        (
            "<del><span><bdi><span>€</span>49</bdi></span></del> <ins><span><bdi><span>€</span>39</bdi></span></ins>",
            "<span><bdi><span>€</span>49</bdi></span>",
        ),
        ('<s>€49</s> <em class="reduziert">€39</em>', "<span>€49</span>"),
    ],
)
@pytest.mark.parametrize("begins_on_sale", [True, False])
def test_a_picked_price_is_followed_into_and_out_of_a_sale(picking, on_sale, after, begins_on_sale):
    def shop(price):
        return f'<main><h1>Steel kettle</h1><p>{price}</p><p>Delivery <span class="fee">€4</span></p></main>'

    states = [(on_sale, "€39"), (after, "€49")][:: 1 if begins_on_sale else -1]
    picking.begin(shop(states[0][0]), keep=states[0][1])
    for (_, was), (html, now) in zip(states * 2, (states * 2)[1:], strict=False):
        assert f"{was} → {now}" in picking.told(shop(html))
        assert picking.health == "ok"


@pytest.mark.parametrize(
    ("template", "first", "later"),
    [
        ("<p>Boats leave hourly</p><p>{}</p><p>Dogs go free</p>", "Open", ["Closed", "No service today", "Open"]),
        ("<p>Wind: 4</p><p>Status: <b>{}</b></p><p>Tide: <b>low</b></p>", "running", ["stopped", "late"]),
        ("<dl><dt>Size<dd>2 l<dt>Colour<dd>{}<dt>Brand<dd>Acme</dl>", "Grey", ["Blue", "Black"]),
        (
            "<table><tr><td>Latest<td><a href=/{0}>{0}</a><tr><td>Oldest<td><a href=/v0>v0</a></table>",
            "v1",
            ["v2", "v3"],
        ),
        ('<h1>Kettle</h1><p class="in-stock">{}</p><p>Made of steel</p>', "In stock", ["Sold out", "In stock"]),
    ],
)
def test_new_words_in_a_picked_part_are_told(picking, template, first, later):
    picking.begin(template.format(first), keep=first)
    for words in later:
        assert words.split()[0] in picking.told(template.format(words))
        assert picking.health == "ok"


@pytest.mark.parametrize(
    ("template", "first", "later"),
    [
        ('<p class="weather">{}</p>', "Sunny", "Rain all day"),
        ("<p>{}</p>", "Visitors: 12", "Visitors: many"),
        ("<p>{}</p>", "17 people are looking", "230 people are looking"),
        ("<h2>Weather</h2><p>{}</p>", "Sunny", "Rain all day"),
        (
            '<article class="sponsored"><a href="/{0}">{0}</a></article><article><a href=/a>Tides</a></article>',
            "Mugs",
            "Cars",
        ),
    ],
)
def test_an_ignored_part_stays_ignored_when_its_words_change(picking, template, first, later):
    page = f"<h1>Ferry</h1><p>Boats leave hourly</p><p>Dogs go free</p>{template}"
    picking.begin(page.format(first), ignore="css:.sponsored" if "sponsored" in template else first)
    assert (picking.told(page.format(later)), picking.health) == ("", "ok")


def test_an_ignored_line_with_wholly_new_words_is_told_with_the_reason(picking):
    picking.begin("<h1>Ferry</h1><p>Sunny all day</p><p>Dogs go free</p>", ignore="Sunny all day")
    assert "No boats" in picking.told("<h1>Ferry</h1><p>No boats until May</p><p>Dogs go free</p>")
    assert picking.world.notices().count(UNSURE) == 1


def test_a_pick_that_could_be_two_things_watches_both_and_says_so_once(picking):
    def shop(*prices):
        return "<main><h1>Kettle</h1>" + "".join(f'<p class="price">€{price}</p>' for price in prices) + "</main>"

    picking.begin(shop(49), keep="€49")
    picking.told(shop(5, 49))
    assert ("39" in picking.told(shop(5, 39)), picking.health) == (True, "unsure")
    assert "could now be any of 2 parts" in picking.person.open("/watches/w").text
    picking.told(shop(39))
    assert (picking.health, picking.world.notices().count(UNSURE)) == ("ok", 1)


def test_a_card_that_loses_its_price_is_told_whole(picking):
    def shop(price):
        card = '<li><a href="/{0}">The {0}</a> {1}</li>'
        return f"<ul>{card.format('kettle', price)}{card.format('toaster', '<b class=price>€20</b>')}</ul>"

    picking.begin(shop("<b class=price>€49</b>"), keep="€49")
    assert "Ask us" in picking.told(shop("<i>Ask us</i> <i>by phone</i>"))
    assert picking.health == "unsure"
    assert ("45" in picking.told(shop("<b class=price>€45</b>")), picking.health) == (True, "ok")


def test_picks_outlast_a_redesign(picking):
    notice = "<p>The north crane is out of use until the end of {}.</p><p>Ships should moor at the east quay.</p>"
    old = f'<h1>Port</h1><div id="news">{notice}<p class="ad">Fresh fish every single morning</p></div><p>About us</p>'
    new = (
        old.replace('<div id="news">', "<section class=bulletin>").replace("</div>", "</section>").replace('"ad"', "x1")
    )
    picking.begin(old.format("May"), keep="css:#news", ignore="Fresh fish every single morning")
    assert (picking.told(new.format("May")), picking.health) == ("", "ok")
    assert "June" in picking.told(new.format("June"))
    assert len(picking.person.press(picking.person.open("/watches/w/edit"), "preview").texts(".scrolls p")) == 2


def rows(row, text, before="", after=""):
    """`text` has a line for each row, with commas between its cells."""
    return f"<h1>Today</h1>{before}{''.join(row.format(*line.split(',')) for line in text.split(';'))}{after}"


ROWS = {
    "table": ("<tr><td>{}<td>{}", "<table>", "</table>"),
    "headed table": ("<tr><td>{}<td>{}", "<table><tr><th>What<th>How", "</table>"),
    "grid": ("<div class=row><div class=col>{}</div><div class=col>{}</div></div>", "", ""),
    "badges": ('<li>{} <span class="badge">{}</span>', "<ul>", "</ul>"),
    "components": ('<div class="component"><span class=name>{}</span> <span class=state>{}</span></div>', "", ""),
}


@pytest.mark.parametrize("shape", ROWS)
@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        ("North lift,Closed;South lift,Running", "North lift,Running;South lift,Closed", "Running"),
        ("Mail,Up;Web,Closed;Chat,Up", "Mail,Closed;Web,Major outage;Chat,Down", "Major outage"),
        ("08:15,On time;09:15,Closed", "09:15,Cancelled;10:15,Closed", "Cancelled"),
        ("41,Sold out;42,Closed;43,Sold out", "42,In stock;43,Closed;44,Sold out", "In stock"),
        ("Phone 15,Closed;Tablet 9,Open", "Phone 16,Closed;Phone 15,Open;Tablet 9,Open", "Open"),
    ],
)
def test_a_watched_cell_stays_that_of_its_row(picking, shape, before, after, words):
    row, *around = ROWS[shape]
    picking.begin(rows(row, before, *around), keep="Closed")
    assert (f"Closed → {words}" in picking.told(rows(row, after, *around)), picking.health) == (True, "ok")


@pytest.mark.parametrize(
    ("before", "after"),
    [("08:15,Leeds;09:40,York", "09:40,York;10:15,Leeds"), ("Card 4070,€699;Chip,€299", "Card 5090,€699;Chip,€299")],
)
def test_an_ignored_row_hides_none_that_differs_in_its_figures(picking, before, after):
    row, *around = ROWS["table"]
    picking.begin(rows(row, before, *around), ignore="css:tr")
    assert re.search("10:15|5090", picking.told(rows(row, after, *around)))


def test_an_ignored_entry_of_a_list_hides_none_with_another_date(picking):
    events = "<h1>Events</h1><ul><li>{} Exams begin<li>The library is open</ul>"
    picking.begin(events.format("12.03."), ignore="12.03. Exams begin")
    assert "19.09." in picking.told(events.format("19.09."))


def test_the_only_price_of_a_list_does_not_pass_to_another_row(picking):
    price, none = "<span class=price>€{}</span>".format, "<i>Ask us</i>"
    picking.begin(f"<ul><li>Kettle {price(49)}<li>Toaster {none}</ul>", keep="€49")
    assert "€49 → Ask us" in picking.told(f"<ul><li>Kettle {none}<li>Toaster {price(20)}</ul>")


@pytest.mark.parametrize(
    ("story", "box"),
    [
        ('<li><a href="/{0}">About the {0}</a>', "<div class=card><ul>{}</ul></div>"),
        ('<h3><a href="/{0}">About the {0}</a></h3><p>More on the {0}.</p>', "<div class=col-md-6>{}</div>"),
    ],
)
def test_a_box_of_stories_is_not_taken_for_its_first(picking, story, box):
    def town(*lists):
        return "<h1>Town</h1>" + "".join(box.format("".join(map(story.format, each.split()))) for each in lists)

    picking.begin(town("bridge park", "cats dogs"), keep="css:div")
    assert "school" in picking.told(town("school bridge park", "cats dogs"))
    assert ("pool" in picking.told(town("pool school", "birds cats")), picking.health) == (True, "ok")


DOWNLOADS = '<ul><li><a href="/{0}.exe">Tool {0} for Windows</a><li><a href="/{0}.dmg">Tool {0} for Mac</a></ul>'
MENU = "<h2>Menu for {}</h2><ul><li>Soup<li>{}</ul><h2>Drinks</h2><ul><li>Tea</ul>"


@pytest.mark.parametrize(
    ("before", "target", "after", "words"),
    [
        (
            "<form><button class=off disabled>Sold out</button></form>",
            "Sold out",
            "<form><button>Buy it</button></form>",
            "Buy",
        ),
        ("<div id=jobs><p class=none>No jobs</p></div>", "No jobs", "<div id=jobs><ul><li>Tester</ul></div>", "Tester"),
        (DOWNLOADS.format("1.2"), "Tool 1.2 for Windows", DOWNLOADS.format("1.3"), "1.3"),
        (MENU.format("31 May", "Fish"), "css:ul", MENU.format("1 June", "Pie"), "Pie"),
    ],
)
def test_what_a_picked_part_gives_way_to_is_told(picking, before, target, after, words):
    picking.begin(f"<h1>Here</h1>{before}", keep=target)
    assert (words in picking.told(f"<h1>Here</h1>{after}"), picking.health) == (True, "ok")


@pytest.mark.parametrize(
    "layout",
    [
        "<div class=row><div>{}</div><div><b class=price>{}</b></div></div><div class=row><i>Post</i><i>Slow</i></div>",
        "<p>{} <strong>{}</strong> today.</p><p>Read <a href=/terms>our terms</a> first.</p>",
        "<table><tr><td>{}<td><b class=level>{}</b></table>",
    ],
)
def test_a_price_does_not_depend_on_the_words_that_happen_to_stand_beside_it(picking, layout):
    picking.begin(f"<h1>Kettle</h1>{layout}".format("Spring offer", "€49"), keep="€49")
    assert "€49 → €39" in picking.told(f"<h1>Kettle</h1>{layout}".format("Last chance", "€39"))


def test_the_value_that_a_page_marks_as_its_latest_is_not_held_to_its_row(picking):
    def rates(*values):
        rows = "".join(f"<tr><td>Week {value[2:]}<td><b>{value}</b>" for value in values)
        return f"<h1>Rates</h1><table>{rows.replace('<b>', '<b class=latest>', 1)}</table>"

    picking.begin(rates("4.25", "4.10"), keep="4.25")
    assert "4.25 → 4.50" in picking.told(rates("4.50", "4.25", "4.10"))


@pytest.mark.parametrize(
    ("instead", "health"),
    [
        ("<div class=advert>Buy our mugs</div><p class=visits>We had 120 visitors</p>", "failing"),
        ("<p class=visits>We had 150 visitors</p><p>Follow us</p>", "failing"),
        ("<p class=weather>Sunny all day</p><p class=visits>We had 120 visitors</p>", "unsure"),
    ],
)
def test_a_notice_that_has_gone_does_not_quietly_become_something_else(picking, instead, health):
    box = "<h1>Pool</h1><section class=info>{}</section>".format
    notice = "<p class=notice>Closed until {}</p><p class=visits>We had 120 visitors</p>"
    picking.begin(box(notice.format("May")), keep="css:.notice")
    picking.told(box(instead))
    assert picking.health == health
    assert ("June" in picking.told(box(notice.format("June"))), picking.health) == (True, "ok")


def test_a_written_anchor_needs_no_surroundings(picking):
    html = "<main><h1>Lunch</h1><div class=menu><p lang=en>Soup <b class=cook>by the {}</b></p></div></main>"
    picking.world.save(filters=[{"pick": {"watch": [{"element": "[lang]"}], "ignore": [{"element": "b.cook"}]}}])
    assert [picking.told(html.format(cook)) for cook in ("owner", "apprentice")] == ["", ""]
    assert "Soup → Pie" in picking.told(html.replace("Soup", "Pie"))


CARDS = [
    '<li class="card{state}" data-sku="{sku}"><a href="/p/{slug}">{name}</a> <span class="price">{price}</span></li>',
    '<article class="{state}"><h2><a href="/{slug}?utm_source={token}">{name}</a></h2><b>{price}</b></article>',
    '<div class="flex p-4"><a href="/{slug}"><img></a><h3>{name}</h3><div class="font-bold">{price}</div></div>',
    '<div class="row" id="item-{place}"><div>{name}</div><div>{price}</div></div>',
    '<div class="css-1x9k2" data-index="{place}"><p>{name}<p>{price}</p><button data-id="{sku}">Buy</button></div>',
    "<tr><td>{place}</td><td>{name}</td><td>{price}</td><td>€{place}.00</td></tr>",
    "<p>{name}: <b>{price}</b></p>",
    '<a class="tile" href="/item?id={sku}"><span>{name}</span><br><span>{price}</span></a>',
    "<section><h2>{name}</h2><dl><dt>Price</dt><dd>{price}</dd><dt>Delivery</dt><dd>€4.00</dd></dl></section>",
]
NAMES = [f"{a} {b}" for a in ("Steel", "Glass", "Copper", "Travel") for b in ("kettle", "toaster", "mug", "whisk")]


@dataclass
class Shop:
    """A category page, in one of the ways that shops write theirs."""

    chance: random.Random
    card: str
    prices: dict = field(default_factory=dict)
    banner: str = "Free shipping"
    wrappers: int = 0

    def __post_init__(self):
        self.unused, self.figures = self.chance.sample(NAMES, len(NAMES)), iter(range(11, 99))
        for _ in range(self.chance.randint(2, 4)):
            self.add()

    def next_price(self):
        return f"€{next(self.figures)}.90"

    def add(self):
        listed = list(self.prices.items())
        listed.insert(self.chance.choice([0, 0, len(listed)]), (self.unused.pop(), self.next_price()))
        self.prices = dict(listed)

    def shift(self, picked):
        """Changes anything but the picked product."""
        others, way = [name for name in self.prices if name != picked], self.chance.randrange(6)
        if way == 0:
            self.add()
        elif way == 1 and others:
            del self.prices[self.chance.choice(others)]
        elif way == 2:
            self.prices = dict(self.chance.sample(list(self.prices.items()), len(self.prices)))
        elif way == 3 and others:
            self.prices[self.chance.choice(others)] = self.next_price()
        elif way == 4:
            self.banner = (
                f'Now only <span class="price">{self.next_price()}</span> <strong>{self.next_price()}</strong>'
            )
        else:
            self.wrappers = 1 - self.wrappers

    @property
    def html(self):
        cards = "".join(
            self.card.format(
                name=name,
                price=price,
                slug=name.lower().replace(" ", "-"),
                sku=4000 + NAMES.index(name),
                place=place,
                token=self.chance.random(),
                state=" first" * (place == 1),
            )
            for place, (name, price) in enumerate(self.prices.items(), 1)
        )
        head = "<tr><th>No.<th>Product<th>Price<th>Delivery"
        cards = {"<tr": f"<table>{head}{cards}</table>", "<li": f"<ul>{cards}</ul>"}.get(self.card[:3], cards)
        cards = f'<div class="grid">{cards}</div>' if self.wrappers else cards
        return f'<div class="banner">{self.banner}</div><main><h1>Kitchen</h1>{cards}</main><footer>The shop</footer>'


def seeded(test):
    return pytest.mark.parametrize("seed", range(3 * len(CARDS)))(test)


@seeded
def test_a_watched_price_stays_that_of_its_product(picking, seed):
    shop = Shop(random.Random(seed), CARDS[seed % len(CARDS)])
    picked = shop.chance.choice(list(shop.prices))
    picking.begin(shop.html, keep=shop.prices[picked])
    for _ in range(6):
        was = shop.prices[picked]
        shop.shift(picked)
        shop.shift(picked)
        now = shop.prices[picked] = shop.chance.choice([was, shop.next_price()])
        told = picking.told(shop.html)
        assert (f"{was} → {now}" in told if now != was else told == "", picking.health) == (True, "ok"), shop.html
    del shop.prices[picked]
    shop.add()
    assert (picking.told(shop.html), picking.health) == ("", "failing"), shop.html


@seeded
def test_an_ignored_price_hides_no_other(picking, seed):
    shop = Shop(random.Random(-seed), CARDS[seed % len(CARDS)])
    picked = next(iter(shop.prices))
    picking.begin(shop.html, ignore=shop.prices[picked])
    picking.world.account().save([_as_diff(picking.world)])
    for turn in range(6):
        shop.shift(picked)
        shop.add()
        if turn == 3:
            del shop.prices[picked]
        picking.told(shop.html)
        hidden = shop.prices.get(picked)
        shop.prices = {name: shop.next_price() for name in shop.prices} if turn % 2 else shop.prices
        told = picking.told(shop.html).replace("€", "")
        for name, price in shop.prices.items() if turn % 2 else ():
            assert (price[1:] in told) == (name != picked), (name, hidden, shop.html)


def _as_diff(world):
    """A list's entries tell of its items, and this is about every line."""
    return world.account().parse(
        {"url": world.show()["url"], "id": "w", "filters": world.show()["filters"], "module": "diff"}, trusted=True
    )


def test_a_second_pick_of_a_part_replaces_the_first_and_a_pick_can_be_taken_out(picking):
    person = picking.person
    page = person.post("/new", url=picking.site.page("<p>Boats leave hourly</p><p>Dogs go free</p><p>Cats pay</p>"))
    page = person.pick(person.pick(page, "keep", "Dogs go free"), "ignore", "Dogs go free")
    assert page.texts(".picked") == ["Ignore “Dogs go free”Known by its words. ✕"]
    assert page.texts(".scrolls p") == ["Boats leave hourly", "Cats pay"]
    page = person.press(page, page.tree.css_first(".picked button").attributes["value"])
    assert (page.texts(".picked"), len(page.texts(".scrolls p")), picking.site.paths) == ([], 3, ["/page"])


def test_a_part_that_only_its_position_tells_from_others_is_said_to_be_so(picking):
    page = picking.begin("<p>€4</p><p>€5</p><p>€6</p>", keep="€5")
    assert "Known only by its position" in page.text
    assert "€5 → €7" in picking.told("<p>€4</p><p>€7</p><p>€6</p>")
    assert (picking.told("<p>€1</p><p>€4</p><p>€7</p><p>€6</p>") != "", picking.health) == (True, "unsure")


def test_a_pick_is_refused_beside_a_selector_that_it_would_break_and_past_the_limit(picking):
    person, names = picking.person, NAMES[: MAX_PICKS + 1]
    page = person.post("/new", url=picking.site.page("".join(f"<p>{name}</p>" for name in names)))
    chosen = person.press(page, "refresh", filter="css", **{"filter.0.selector": "p"})
    assert "take it out, then pick again" in person.pick(chosen, "keep", names[0]).text
    for name in names:
        page = person.pick(page, "ignore", name)
    assert (f"You may pick {MAX_PICKS} parts" in page.text, len(page.texts(".picked"))) == (True, MAX_PICKS)


def test_picks_go_through_an_export(picking):
    picking.begin('<ul><li><a href="/k">Kettle</a> <b>€49</b><li><a href="/t">Toaster</a> <b>€20</b></ul>', keep="€49")
    (document,) = yaml.safe_load(picking.person.open("/export/watches.yaml").body)
    assert parse_watch(document, "default").filters == picking.world.account().watch("w").filters


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "names no part"),
        ({"watch": [".price"]}, "for a selector, use css"),
        ({"watch": [{"element": "p", "lable": "A"}]}, "did you mean"),
        ({"watch": [{"element": "p", "place": "first"}]}, "as in 2/3"),
        ({"ignore": [{"element": "p", "of": [{"element": "p", "of": []}]}]}, "unknown key"),
        ({"watch": [{"element": "p", "lines": 10**400}]}, "too large"),
        ({"ignore": [{"label": "A"}]}, "required"),
    ],
)
def test_a_wrongly_written_pick_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        parse_watch({"url": "example.org", "filters": [{"pick": options}]}, "default")
