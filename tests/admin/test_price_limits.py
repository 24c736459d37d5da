"""A threshold or a condition on a product's page holds back only what the user chose not to hear."""

import json

import pytest

from tests.admin.test_history import checked
from tests.admin.test_picking import Picking
from tests.support.visitors import Person

THRESHOLDS = "/watches/w/thresholds"


def tent(price, more=""):
    offer = {"@type": "Offer", "price": price, "priceCurrency": "EUR"}
    data = json.dumps({"@context": "https://schema.org", "@type": "Product", "name": "Tent", "offers": offer})
    body = f"<h1>Tent</h1><p class=price>€{price}</p>{more}<button>Add to cart</button>"
    return f"<script type=application/ld+json>{data}</script><main>{body}</main>"


def told(local, *pages):
    for page in pages:
        local.site.page(page)
        local.check_now()
    return [entry.title for entry in reversed(local.changes())]


def save(local, **typed):
    person = Person(local)
    return person.post(THRESHOLDS, person.open(THRESHOLDS).fields("main form"), **typed)


@pytest.mark.parametrize("module", ["auto", "value", {"value": {"below": 80}}])
def test_the_form_says_above_save_what_a_threshold_silences(local, module):
    checked(local, tent(100), module=module)
    (note,) = Person(local).open(THRESHOLDS).texts("main form:has(.note ~ .actions) .note")
    assert "other changes" in note
    assert "are not told" in note


def test_clearing_the_last_threshold_tells_the_other_changes_again(local):
    checked(local, tent(100, "<p>Sleeps two.</p>"))
    save(local, min_change="5%", below="80")
    save(local, below="")
    assert local.account().watch("w").module == {"value": {"min_change": "5%"}}
    assert told(local, tent(99, "<p>Sleeps two.</p>")) == []
    save(local, min_change="")
    assert local.account().watch("w").module == "auto"
    (title,) = told(local, tent(99, "<p>Recalled: the poles may snap.</p>"))
    assert "Recalled" in title


def test_a_user_who_unticks_automatic_keeps_the_module_even_after_a_refusal(local):
    checked(local, tent(100), module={"value": {"below": 80}})
    form = save(local, below="cheap", or_auto="").fields("main form")
    Person(local).post(THRESHOLDS, [pair for pair in form if pair[0] != "csrf"], below="")
    assert local.account().watch("w").module == "value"
    save(local)
    assert local.account().watch("w").module == "value"


def test_a_selector_is_dropped_only_on_request(local):
    checked(local, tent(100), module={"value": {"selector": ".price", "below": 80}})
    assert "drops these settings" in Person(local).open(THRESHOLDS).texts("main .check")[0]
    save(local, below="")
    assert local.account().watch("w").module == {"value": {"selector": ".price"}}
    save(local, or_auto="on")
    assert local.account().watch("w").module == "auto"


@pytest.mark.parametrize(
    ("condition", "amounts"), [({"if_below": 50}, (80, 70, 45)), ({"if_above": 120}, (80, 70, 145))]
)
def test_another_amount_of_money_meets_a_condition(local, condition, amounts):
    local.save(filters=[condition])
    *unmet, met = (tent(100, f"<p>Used from €{each}</p><p>Sleeps 2, 200 sold</p>") for each in amounts)
    assert told(local, *unmet) == []
    assert len(told(local, met)) == 1
    assert f"Used from €{amounts[-1]}" in local.changes()[0].summary


def test_an_old_price_or_a_saving_meets_no_condition(local):
    local.save(filters=[{"if_below": 50}])
    assert told(local, tent(100), tent(90, "<p>Save €10</p><p><s>€45</s></p>")) == []


def test_a_long_page_does_not_fail_a_condition_on_its_price(local):
    local.save(filters=[{"if_below": 50}])
    long = f"<p>{'It keeps the rain out. ' * 50}</p>" * 100
    assert told(local, tent(100, long), tent(40, long)) == ["Tent: 100 EUR → 40 EUR"]


AD = "<p class=ad>Pegs for €4</p>"
FALLS = ["Tent: 90 EUR → 40 EUR", "Tent: 60 EUR → 30 EUR"]


def test_a_removal_before_a_condition_keeps_the_old_price(local):
    local.save(filters=[{"remove": ".ad"}, {"if_below": 50}])
    assert told(local, *(tent(price, AD) for price in (100, 90, 40, 60, 30))) == FALLS


def test_an_ignoring_pick_before_a_condition_keeps_the_old_price(local, site):
    Picking(local, site).begin(tent(100, AD), ignore="Pegs for €4")
    local.save(filters=[*local.account().watch("w").filters, {"if_below": 50}])
    assert told(local, *(tent(price, AD) for price in (100, 90, 40, 60, 30))) == FALLS
