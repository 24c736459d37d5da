"""A selector that a redesign broke follows its content, says so once, and fails as before when in doubt."""

import json
import re
from datetime import UTC, datetime, timedelta

import pytest

from feedscout import URLData
from feedscout.document import parse_watch
from feedscout.errors import CheckError
from feedscout.modules.review import PreviousCheck, review
from feedscout.page.selectors import alternatives
from tests.support.reading import swaps

URL = "https://harbour.example/"
NOTICE = "<p>The north crane is out of use until the end of May.</p><p>Ships should moor at the east quay instead.</p>"
ABOUT = (
    "<div class=about><p>The harbour has served the town since the railway came, and employs forty people.</p></div>"
)
ADVERT = "<p>Fresh fish every morning at the market hall, straight from the boats.</p>"
JOBS = ["Crane driver for the night shift", "Pilot with a coastal licence", "Clerk in the customs office"]


def site(content):
    menu = '<nav><a href="/">Home</a> <a href="/tides">Tides</a></nav>'
    return (
        f"<!doctype html><title>Harbour</title>{menu}<h1>Port of Ely</h1>{content}{ABOUT}<footer>Harbour Board</footer>"
    )


class Watch:
    def __init__(self, **settings):
        self.past, self.now = None, datetime(2031, 5, 1, tzinfo=UTC)
        self.edit(**settings)

    def edit(self, **settings):
        self.watch = parse_watch({"url": URL, "module": "diff"} | settings, "ann")

    def sees(self, content):
        self.now += timedelta(hours=1)
        reviewed = review(self.watch, URLData(url=URL, body=site(content).encode(), fetched_at=self.now), self.past)
        self.past = PreviousCheck(
            reviewed.past.page, reviewed.past.filters, json.loads(json.dumps(reviewed.past.memory))
        )
        return reviewed


def after(old, new, **settings):
    watch = Watch(**settings)
    watch.sees(old)
    return watch.sees(new)


def selectors(reviewed):
    return [healed.selector for healed in reviewed.healed]


def told(reviewed):
    return " ".join(news.html for news in reviewed.verdict.news)


def cases(table):
    return pytest.mark.parametrize("case", table.values(), ids=table.keys())


def jobs(titles, card="job", heading="role"):
    link = '<div class={0}><a href="/about">Harbour Board</a> <a class={1} href="/jobs/{2}">{3}</a></div>'
    return "".join(link.format(card, heading, title.split()[0], title) for title in titles)


OLD, NEW = f"<div id=news>{NOTICE}</div>", f"<section class=notices>{NOTICE}</section>"


@cases(
    {
        "a new id": (f"<div id=bulletin>{NOTICE}</div>", "#bulletin"),
        "a new tag and class": (NEW, ".notices"),
        "new wrappers": (f"<div class=row><div class=notices><div>{NOTICE}</div></div></div>", ".notices"),
        "a name with a hash": (f"<div class=News_body__x7Kq2>{NOTICE}</div>", '[class*="News_body__"]'),
        "nothing but a hash": (f"<div><div>Tides</div><div class=css-1x9k2>{NOTICE}</div></div>", ".css-1x9k2"),
        "the old element left empty": (f"<div id=news></div>{NEW}", ".notices"),
    }
)
def test_a_selector_follows_its_content_through_a_redesign(case):
    reviewed = after(OLD, case[0], filters={"css": "#news"})
    assert (selectors(reviewed), reviewed.verdict.news, len(reviewed.notices)) == ([case[1]], [], 1)


def test_healing_is_told_once_and_changes_go_on_being_told(world):
    world.site.serve("/page", site(OLD))
    world.save(filters={"css": "#news"})
    for content in (OLD, NEW, NEW.replace("east", "west"), OLD.replace("east", "west"), NEW.replace("east", "south")):
        world.site.serve("/page", site(content))
        assert world.check_now().error is None
    assert world.notices() == ["Now watching", "Selector healed"]
    assert b"Selector healed: now .notices" in world.feed()
    assert swaps(world.changes()) == [("east", "west"), ("west", "south")]


@cases(
    {
        "a changed word": (NEW.replace("May", "June"), "June"),
        "a new last paragraph": (NEW.replace("</section>", "<p>Dues rise by a tenth.</p></section>"), "Dues rise"),
        "a new paragraph beside a new wrapper": (
            f"<section class=notices><p>Dues rise by a tenth.</p><div class=older>{NOTICE}</div></section>",
            "Dues rise",
        ),
    }
)
def test_a_change_that_comes_with_the_redesign_is_told(case):
    assert case[1] in told(after(OLD, case[0], filters={"css": "#news"}))


def test_a_figure_that_changes_with_the_redesign_is_known_by_its_neighbours():
    line = "<p>Diesel at the quay costs <span class={}>{}</span> a litre today.</p>"
    reviewed = after(line.format("price", "1.62"), line.format("amount", "1.71"), filters={"css": ".price"})
    assert (selectors(reviewed), reviewed.verdict.watched, len(reviewed.verdict.news)) == ([".amount"], ("1.71",), 1)


ROW = "<div><h2>{}</h2><span class={}>In stock</span></div>"
ARCHIVE = "<h2>Current</h2>{}<h2>Archive</h2><div class=past>{}</div>"


@cases(
    {
        "the content is gone": (OLD, "", "#news"),
        "other content stands there": (OLD, f"<div id=bulletin>{ADVERT}</div>", "#news"),
        "it stands twice": (OLD, f"{NEW}<div class=mobile>{NOTICE}</div>", "#news"),
        "only a copy that was there before is left": (OLD + NEW, NEW, "#news"),
        "it went to the archive": (ARCHIVE.format(OLD, ""), ARCHIVE.format("", NOTICE), "#news"),
        "the same words are about another thing": (ROW.format("Rope", "rope"), ROW.format("Chain", "chain"), ".rope"),
        "it is in another state": (jobs(JOBS, '"job open"'), jobs(JOBS, '"job filled"'), ".job.open"),
        "a list was emptied": (jobs(JOBS), "<p>No openings at present.</p>", ".job"),
        "another list stands there": (jobs(JOBS), jobs(["Summer fair on the pier", "Boat show"], "event"), ".job"),
        "a price gave way to another's": (
            "<p>Diesel <b class=diesel>1.62</b></p><p>Petrol <b>1.80</b></p>",
            "<p>Petrol <b>1.62</b></p>",
            ".diesel",
        ),
    }
)
def test_in_doubt_the_check_fails_as_before(case):
    with pytest.raises(CheckError, match="nothing found"):
        after(case[0], case[1], filters={"css": case[2]})


def test_a_healed_selector_covers_an_edge_that_the_page_repeats_elsewhere():
    content = f"<div class={{}}><p>Harbour Board</p><div class=text>{NOTICE}</div></div>"
    assert selectors(after(content.format("news"), content.format("notices"), filters={"css": ".news"})) == [".notices"]


def test_a_selector_for_many_elements_takes_in_a_new_one():
    reviewed = after(jobs(JOBS), jobs(["Diver for the lock gates", *JOBS], "vacancy"), filters={"css": ".job"})
    assert selectors(reviewed) == [".vacancy"]
    assert "Diver" in told(reviewed)


def test_one_part_of_a_list_of_selectors_heals_while_the_rest_match():
    reviewed = after(OLD, NEW, filters={"css": "h1, #news"})
    assert ([(each.original, each.selector) for each in reviewed.healed], told(reviewed)) == (
        [("#news", ".notices")],
        "",
    )


def test_a_selector_list_splits_only_at_its_own_commas():
    assert alternatives(r'a:is(b, c), [title="x, (y"], .a\,b') == ["a:is(b, c)", '[title="x, (y"]', r".a\,b"]


def test_each_selector_of_a_chain_heals():
    old = f"<div id=news>{NOTICE}<div class=ad>{ADVERT}</div></div>"
    new = old.replace("id=news", "id=bulletin").replace("class=ad", "class=sponsor")
    reviewed = after(old, new, filters=[{"css": "#news"}, {"remove": ".ad"}])
    assert (selectors(reviewed), told(reviewed)) == (["#bulletin", ".sponsor"], "")
    assert "Fresh fish" not in "".join(node.text() for node in reviewed.markup.roots)


@cases(
    {
        "a class that hid it": ("hidden", "shown", ".hidden"),
        "one class of several": ("box later", "box today", ".later"),
        "a class that it lost": ("box teaser", "box", ".teaser"),
        "a class that watched content has too": ("teaser", "about", ".teaser"),
    }
)
def test_remove_lets_through_what_may_have_become_news(case):
    old, new = (f'<div class="{name}">{NOTICE}</div>' for name in case[:2])
    reviewed = after(old, new, filters={"remove": case[2]})
    assert selectors(reviewed) == []
    assert "north crane" in told(reviewed)


def test_a_healed_selector_heals_again():
    watch = Watch(filters={"css": "#news"})
    *_, last = (watch.sees(content) for content in (OLD, NEW, NEW.replace("notices", "alerts")))
    assert ([(each.original, each.selector) for each in last.healed], len(last.notices)) == ([("#news", ".alerts")], 1)


def test_a_healed_selector_that_finds_nothing_fails():
    watch = Watch(filters={"css": "#news"})
    watch.sees(OLD), watch.sees(NEW)
    with pytest.raises(CheckError, match="nothing found"):
        watch.sees("")
    assert watch.sees(NEW).notices == []


def test_the_users_own_selector_wins_when_it_works_again():
    watch = Watch(filters={"css": "#news"})
    *_, last = (watch.sees(content) for content in (OLD, NEW, OLD))
    assert (last.healed, last.notices, last.verdict.news) == ((), [], [])


def test_editing_the_selector_ends_the_healing_and_is_no_change():
    watch = Watch(filters={"css": "#news"})
    watch.sees(OLD), watch.sees(NEW)
    watch.edit(filters={"css": ".about"})
    reviewed = watch.sees(NEW)
    assert (reviewed.healed, reviewed.verdict.news, "healed" in reviewed.past.memory) == ((), [], False)


def test_the_selectors_of_items_heal_and_only_the_new_item_is_told():
    watch = Watch(module={"items": {"item": ".job", "link": ".role", "title": ".role"}})
    watch.sees(jobs(JOBS))
    more = ["Diver for the lock gates", *JOBS]
    reviewed = watch.sees(jobs(more, "vacancy", "name"))
    assert selectors(reviewed) == [".vacancy", ".name", ".name"]
    assert [(news.title, news.link) for news in reviewed.verdict.news] == [(more[0], f"{URL}jobs/Diver")]
    later = watch.sees(jobs(["Cook for the canteen", *more], "vacancy", "name"))
    assert ([news.title for news in later.verdict.news], later.notices) == (["Cook for the canteen"], [])


@pytest.mark.parametrize("path", ["//div[@id='news']", "//div[@id='news']/p", "//div[@id='news']//text()"])
def test_an_xpath_heals_to_a_css_selector(path):
    watch = Watch(filters={"xpath": path})
    watch.sees(OLD)
    healed, later = watch.sees(NEW), watch.sees(NEW.replace("east", "west"))
    assert (len(healed.notices), told(healed), later.notices) == (1, "", [])
    assert selectors(later)[0].startswith(".notices")
    assert "west" in told(later)


@pytest.mark.parametrize("path", ["//p[@id='fuel']/text()", "//p[@id='fuel']/@title"])
def test_an_xpath_that_no_css_selector_could_stand_in_for_fails(path):
    line = "<p id={} title=Fuel>Diesel at the east quay is sold <b>every day</b></p>"
    with pytest.raises(CheckError, match="nothing found"):
        after(line.format("fuel"), line.format("diesel"), filters={"xpath": path})


def test_the_selector_of_a_value_heals_and_a_new_price_is_told():
    line = "<p>Diesel at the quay costs <span class={}>€{}</span> a litre today.</p>"
    watch = Watch(module={"value": {"selector": ".price"}})
    watch.sees(line.format("price", "1.62"))
    reviews = [watch.sees(line.format("amount", price)) for price in ("1.71", "1.71", "1.80")]
    assert [(len(each.notices), len(each.verdict.news)) for each in reviews] == [(1, 1), (0, 0), (0, 1)]
    assert "1.62" in told(reviews[0])
    assert "1.71" in told(reviews[0])


def test_a_notice_gives_selectors_as_text():
    (notice,) = after(OLD, NEW, filters={"css": 'body > #news:not([title="<b>"])'}).notices
    assert "<code>body &gt; #news:not([title=&quot;&lt;b&gt;&quot;])</code>" in notice.html
    assert notice.categories == ("status",)


def test_a_review_gives_the_html_that_the_selectors_left():
    reviewed = Watch(filters=[{"css": "#news"}, {"keep_lines": "crane"}]).sees(OLD)
    assert [node.id for node in reviewed.markup.roots] == ["news"]


def cards(*products, price="price"):
    card = '<li data-sku="{0}"><a href="/{0}">Steel {0}</a> Today only <b class="{2}">€{1}</b></li>'
    return f"<ul>{''.join(card.format(*product, price) for product in products)}</ul>"


def test_a_healed_selector_names_the_product_and_not_its_place():
    watch = Watch(filters=[{"css": "[data-sku=kettle] .price"}])
    watch.sees(cards(("mug", 5), ("kettle", 49)))
    assert selectors(watch.sees(cards(("mug", 5), ("kettle", 49), price="cost"))) == ['li[data-sku="kettle"] .cost']
    assert swaps_in(watch.sees(cards(("pan", 30), ("mug", 5), ("kettle", 39), price="cost"))) == ("49", "39")


def test_a_selector_is_not_healed_onto_another_product_with_the_same_words():
    watch = Watch(filters=[{"css": "[data-sku=kettle] .price"}])
    watch.sees(cards(("kettle", 49)))
    with pytest.raises(CheckError, match="matches nothing"):
        watch.sees(cards(("toaster", 49)))


def swaps_in(reviewed):
    return tuple(re.search(f"<{tag}[^>]*>(?:<\\w+>)?(\\d+)", told(reviewed))[1] for tag in ("del", "ins"))
