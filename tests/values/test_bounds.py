"""What a value watch with a bound says of stock, and on its first check."""

import pytest

from tests.support import whole_pages
from tests.values.test_values import Watching, linked, offer, product, shown


def titles(options, *offers):
    watching = Watching(options)
    return [[news.title for news in watching.check(linked(product(each))).news] for each in offers]


@pytest.mark.parametrize(
    ("options", "first", "wanted"),
    [
        ({"below": 50}, offer(45, "InStock"), ["Kettle: 45 EUR is already below 50"]),
        ({"below": 50}, offer(45, "SoldOut"), ["Kettle: 45 EUR is already below 50, but out of stock"]),
        ({"above": 40}, offer(45), ["Kettle: 45 EUR is already above 40"]),
        ({"below": 50}, offer(50), []),
        ({}, offer(45), []),
    ],
)
def test_a_value_that_is_past_the_bound_at_the_first_check_is_told_once(options, first, wanted):
    assert titles(options, first, first) == [wanted, []]


def test_a_bound_that_an_edit_adds_is_no_change():
    watching = Watching("#v")
    watching.titles("€45")
    watching.edit({"selector": "#v", "below": 50})
    assert watching.titles("€45") == []


def test_a_price_under_the_bound_says_that_it_cannot_be_bought_and_then_that_it_can():
    assert titles({"below": 50}, offer(59, "SoldOut"), offer(45, "SoldOut"), offer(45, "InStock"))[1:] == [
        ["Kettle: 59 EUR → 45 EUR, out of stock"],
        ["Kettle: out of stock → in stock"],
    ]


def test_selling_out_above_the_bound_is_told_and_then_so_is_coming_back():
    there, gone = offer(59, "InStock"), offer(59, "SoldOut")
    found = titles({"below": 50}, there, gone, there, gone, offer(45, "InStock"), gone)
    assert [len(each) for each in found] == [0, 1, 1, 1, 1, 1]
    assert found[1:3] == [["Kettle: in stock → out of stock"], ["Kettle: out of stock → in stock"]]


def test_a_product_that_was_never_told_as_sold_out_comes_back_silently_above_the_bound():
    found = titles({"below": 50}, offer(59, "SoldOut"), offer(59, "InStock"), offer(45, "InStock"))
    assert found == [[], [], ["Kettle: 59 EUR → 45 EUR"]]


def test_a_selected_price_takes_the_stock_of_its_page():
    watching = Watching({"selector": "#v", "below": 50})
    pages = (linked(product(offer(price, "SoldOut")), body=shown(f"€{price}")) for price in (59, 45))
    assert [news.title for page in pages for news in watching.check(page).news] == ["€59 → €45, out of stock"]


def test_a_corrected_reading_of_a_whole_page_keeps_the_history():
    watching = Watching()
    watching.check(linked(product(offer(45))))
    watching.past.memory["value"]["points"][0][1] = "4500"
    assert watching.check(linked(product(offer(45)))).news == []
    assert [number for _, number in watching.history()] == [4500, 45]


@pytest.mark.parametrize(("options", "filters"), [({"selector": ".price"}, []), ({}, [{"css": ".price"}])])
def test_a_chosen_price_says_that_it_is_sold_out_and_then_that_it_no_longer_is(options, filters):
    offers = (("65", "Add to cart"), ("45", "Sold out"), ("45", "Add to cart"))
    page = "<h1>Kettle</h1><p class=price>€{}</p><button>{}</button>"
    pages = (whole_pages.whole_page(page.format(*each)) for each in offers)
    assert whole_pages.titles(*pages, module={"value": {"below": 50} | options}, filters=filters) == [
        ["€65 → €45, out of stock"],
        ["€45, out of stock → €45, no longer sold out"],
    ]
