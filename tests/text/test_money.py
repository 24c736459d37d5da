"""Prices are known in every currency, and to every feature alike."""

from decimal import Decimal

import pytest
from babel.numbers import format_currency

from feedscout import replay
from feedscout.text.money import is_same_currency
from feedscout.text.numbers import prices
from tests.support.listings import TITLES, URL, each, response, site, titles

SHOPS = [
    *(("en_US", "USD"), ("en_GB", "GBP"), ("de_DE", "EUR"), ("de_CH", "CHF"), ("fr_FR", "EUR"), ("hu_HU", "HUF")),
    *(("pl_PL", "PLN"), ("cs_CZ", "CZK"), ("sv_SE", "SEK"), ("da_DK", "DKK"), ("ro_RO", "RON"), ("tr_TR", "TRY")),
    *(("pt_BR", "BRL"), ("ru_RU", "RUB"), ("uk_UA", "UAH"), ("ja_JP", "JPY"), ("ko_KR", "KRW"), ("zh_CN", "CNY")),
    *(("en_IN", "INR"), ("id_ID", "IDR"), ("vi_VN", "VND"), ("th_TH", "THB")),
]


def written(amount, locale, currency):
    return " ".join(format_currency(amount, currency, locale=locale).split())


@pytest.mark.parametrize(("locale", "currency"), SHOPS)
def test_a_price_is_read_as_its_country_writes_it(locale, currency):
    (price,) = prices(f"Now {written(12990, locale, currency)} at the quay")
    assert price.number == Decimal(12990)
    assert is_same_currency(price.currency, currency)


@pytest.mark.parametrize(("locale", "currency"), SHOPS)
def test_a_value_and_a_listing_tell_the_same_price(locale, currency):
    old, new = (written(amount, locale, currency) for amount in (12990, 11990))
    watch = {"url": URL, "module": {"value": {"selector": "p", "kind": "price"}}}
    _, (told,) = replay(watch, [response(site(f"<p>{price}</p>")) for price in (old, new)])
    assert told.title == f"{old} → {new}"

    shop = site(each(f'<article><h2><a href="{{href}}">{{title}}</a></h2><p>{old}</p></article>'))
    assert titles(shop, shop.replace(old, new, 1), prices=True)[1] == [f"{TITLES[0]}: {old} → {new}"]


@pytest.mark.parametrize("text", ["TOP 10", "10 KM", "ALL 5 sizes", "AMD 7800", "Room 12 B", "12 AWG", "25 KGS"])
def test_a_word_that_is_also_a_currency_makes_no_price(text):
    assert prices(text) == []


@pytest.mark.parametrize(
    ("one", "other", "is_same"), [("€", "EUR", True), ("$", "CAD", True), ("£", "USD", False), ("R$", "$", False)]
)
def test_a_sign_stands_for_its_codes(one, other, is_same):
    assert is_same_currency(one, other) is is_same


@pytest.mark.parametrize("goods", ["12 AWG wire", "NAD 3020 amplifier", "RF 24.70 lens", "12.50 KM away"])
def test_a_unit_or_brand_that_is_also_a_currency_never_outranks_the_price(goods):
    watch = {"url": URL, "module": {"value": {"selector": "p", "below": 350}}}
    _, (told,) = replay(watch, [response(site(f"<p>{goods} {price}</p>")) for price in ("$399", "$299")])
    assert told.title == "$399 → $299"


@pytest.mark.parametrize("price", ["{} Lei", "{} pln", "{} ZŁ", "chf {}", "EUR. {}"])
def test_a_price_in_a_sidebar_is_told_in_any_letter_case(price):
    pages = [
        response(site("<p>Open daily") + f'<aside><ul><li><a href="/pass">Day pass {price.format(n)}</a></ul></aside>')
        for n in (49, 59)
    ]
    assert len(replay({"url": URL, "module": "diff"}, pages)[1]) == 1


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("3 M left", "2 M left", "3 M left → 2 M left"),
        ("€19.99", "€19.99 Sold out", "€19.99 → €19.99, Sold out"),
        ("€5 verfügbar", "€5 nicht mehr verfügbar", "€5, verfügbar → €5, nicht mehr verfügbar"),
        ("1.234.56 €", "1.234.57 €", "1.234.56 € → 1.234.57 €"),
        ("5 zł.", "4 zł.", "5 zł → 4 zł"),
        ("3 days left", "2 days left", None),
    ],
)
def test_an_items_price_and_stock_are_read_apart(old, new, told):
    shop = site(each(f'<article><h2><a href="{{href}}">{{title}}</a></h2><p>{old}</p></article>'))
    assert titles(shop, shop.replace(old, new, 1), prices=True)[1] == ([f"{TITLES[0]}: {told}"] if told else [])


@pytest.mark.parametrize(("old", "new"), [("45/60/90", "45/60/95"), ("10-12-14 cm", "11-12-14 cm")])
def test_three_figures_that_are_no_date_are_still_watched(old, new):
    watch = {"url": URL, "module": {"value": {"selector": "p"}}}
    assert len(replay(watch, [response(site(f"<p>{text}</p>")) for text in (old, new)])[1]) == 1
