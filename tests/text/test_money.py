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


@pytest.mark.parametrize("text", ["TOP 10", "10 KM", "ALL 5 sizes", "AMD 7800", "Room 12 B"])
def test_a_word_that_is_also_a_currency_makes_no_price(text):
    assert prices(text) == []


@pytest.mark.parametrize(("one", "other", "is_same"), [("€", "EUR", True), ("$", "CAD", True), ("£", "USD", False)])
def test_a_sign_stands_for_its_codes(one, other, is_same):
    assert is_same_currency(one, other) is is_same
