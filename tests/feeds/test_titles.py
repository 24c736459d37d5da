"""Titles say a watch's name once, and a small edit reads well with or without styles."""

import re
from html import unescape

import pytest

from feedscout.feeds.titles import name_and_title, named_title
from tests.diff.test_diff import entry
from tests.notify.test_plain_text import told


@pytest.mark.parametrize(
    ("name", "title", "product", "whole"),
    [
        ("Kettle", "Kettle: €49 → €39", None, "Kettle: €49 → €39"),
        ("cafe-creme", "Café Crème: 3 → 4", None, "cafe-creme: 3 → 4"),
        (
            "Kettle | Harbour shop",
            "Kettle: €39 is already below 40",
            None,
            "Kettle | Harbour shop: €39 is already below 40",
        ),
        ("Tides: Dover", "Tides: Dover: 3 → 4", None, "Tides: Dover: 3 → 4"),
        ("Kettle", "Steel kettle: €49 → €39", "Steel kettle", "Kettle: €49 → €39"),
        ("Gift", "Steel kettle: €49 → €39", "Steel kettle", "Gift: Steel kettle: €49 → €39"),
        ("Kettle with filter", "Kettle: €49 → €39", "Kettle", "Kettle with filter: €49 → €39"),
        ("Python", "Python 3.15 is out", None, "Python 3.15 is out"),
        ("Kettle", "Kettle", None, "Kettle"),
        ("Kettle", "Kettles are back", None, "Kettle: Kettles are back"),
        ("Removed products", "Removed: Oar", None, "Removed products: Removed: Oar"),
        ("News", "Good news: fares fall", None, "News: Good news: fares fall"),
        ("🚢", "⚓: 2 → 3", None, "🚢: ⚓: 2 → 3"),
    ],
)
def test_the_name_is_said_once(name, title, product, whole):
    assert named_title(*name_and_title(name, title, product)) == whole


def test_mixed_feeds_say_the_name_once_and_keep_the_entrys_id(world):
    world.save(title="Kettle", tags=["shop"])
    for state in ("In stock", "Out of stock"):
        world.site.page(f"<p>Kettle: {state}")
        world.fire()
    found = [world.changes(*choice, tag=tag)[0] for choice, tag in (([], None), ([None], None), ([None], "shop"))]
    assert {(each.title, each.id) for each in found} == {("Kettle: In stock → Out of stock", found[0].id)}


def test_a_notification_says_the_name_once_and_the_phrases_whole():
    news = entry("<p>Kettle: In stock", "<p>Kettle: Out of stock")
    assert told(news, name="Kettle")[:2] == ["Kettle", "In stock → Out of stock"]


@pytest.mark.parametrize(
    ("old", "new", "title"),
    [
        ("In stock", "Out of stock", "In stock → Out of stock"),
        ("Availability: Out of stock.", "Availability: In stock.", "Availability: Out of stock → In stock"),
        ("Kettle in stock", "Kettle out of stock", "Kettle in stock → Kettle out of stock"),
        ("Open today, call us", "Closed today, call us", "Open today → Closed today, call us"),
        ("Auf Lager", "Nicht auf Lager", "Auf Lager → Nicht auf Lager"),
        ("3 places left", "2 places left", "3 → 2 places left"),
        ("The pool is open", "The pool is closed", "The pool is open → closed"),
    ],
)
def test_a_small_edit_reads_as_phrases(old, new, title):
    assert entry(f"<p>{old}", f"<p>{new}", module="diff").title == title


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("<p>Fare 2 euros", "<p>Fare 3 euros", "Fare 2 → 3 euros"),
        ("<p>Dogs are not allowed", "<p>Dogs are allowed", "Dogs are [− not] allowed"),
        ("<p>Dogs are allowed", "<p>Dogs are not allowed", "Dogs are [+ not] allowed"),
        ("<p>Notes", "<p>Notes<p>The lift is shut", "+ The lift is shut"),
        ("<p>Notes<p>The lift is shut", "<p>Notes", "− The lift is shut"),
    ],
)
def test_a_diff_is_readable_in_a_reader_that_drops_styles_and_tags(old, new, line):
    assert unescape(re.sub("<[^>]*>", "", entry(old, new).html)).splitlines()[-1] == line
