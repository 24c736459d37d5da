"""Signs that a page is about one thing, whatever lists it has."""

import re
from itertools import groupby

from feedscout.listing.outline import Box, lines_of
from feedscout.listing.page import Page, Reading
from feedscout.text.dates import cut_out, full_date
from feedscout.text.numbers import has_a_price, prices
from feedscout.text.stock import STOCK_STATEMENT

_FILTER = re.compile(r"filter|facet|slider|(?<![a-z])range|refine|shipping|promo|banner")
_BASKET = re.compile(r"(?<!to[-_])(?<!to)(cart|basket)")
_COUNT_OF_ITEMS = re.compile(r"^\d+ (\w+ )?(available|verfügbar)", re.IGNORECASE)
_STATE = (
    r"operational|degraded( performance)?|(partial|major|minor)( \w+)? (outage|disruption)|under maintenance|"
    r"(service )?disrupt(ed|ion)|no (known )?(issues|incidents)( reported)?( today)?|good service|"
    r"(minor|severe) delays|"
    r"betriebsbereit|in betrieb|störung|opérationnel(le)?|operativo|operacional|работает|正常|稼働中"
)
_ENDS_IN_A_STATE = re.compile(rf"(?:{_STATE})\W*$", re.IGNORECASE)
_ENDS_IN_A_VAGUE_STATE = re.compile(
    r"\b(outage|up|down|ok|online|offline|healthy|normal|(un)?available)\W*$", re.IGNORECASE
)
_OVERALL_STATE = re.compile(r"\W*(all|some) (systems|services)\b", re.IGNORECASE)
_INCIDENT_STAGE = re.compile(r"\W*(investigating|identified|monitoring|resolved)\s*([-–—:(]|$)", re.IGNORECASE)
_STATUS = re.compile(r"status|uptime|statut", re.IGNORECASE)
_ARTICLE_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*"(?:\w*Article|BlogPosting)"')


def is_a_product(page: Page, lead: list[Box]) -> bool:
    """A price or stock of the page's own, ahead of the list, makes the list its accessories or its variants."""
    for _, each in groupby(lead, lambda box: box.line):
        boxes = list(each)
        line = " ".join(lines_of(boxes))
        if len(line) < 60 and _states_an_offer(line):
            around = [box for box in boxes[0].ancestors() if not box.holds(lead[0])]
            if not any(map(_is_shop_furniture, around)):
                return True
    return False


def _states_an_offer(line: str) -> bool:
    """It has a price or a stock state, and few other words."""
    rest = STOCK_STATEMENT.sub("", cut_out(line, prices(line)))
    return rest != line and not _COUNT_OF_ITEMS.search(line) and sum(map(str.isalpha, rest)) <= 16


def _is_shop_furniture(box: Box) -> bool:
    """A shelf has prices of its own in its filters and its basket. A form named "cart" is a product's buy box."""
    is_basket = box.tag != "form" and _BASKET.search(box.names)
    return box.tag in ("a", "label") or bool(is_basket or _FILTER.search(box.names))


def is_a_price_plan(page: Page, reading: Reading) -> bool:
    """A plan has no page of its own: it is a price, a list of features and a button. Any of them may change."""
    boxes = page.boxes_of(reading.record)
    is_linked = reading.title is not None and any(box.anchor for box in reading.title.boxes)
    has_features = sum(box.tag == "li" for box in boxes[1:]) >= 2
    return has_features and not is_linked and not reading.date and any(map(has_a_price, lines_of(boxes, " ")))


def is_a_status_page(page: Page, rest: list[Box], readings: list[Reading]) -> bool:
    """Its news is the state of each service, and the progress of incidents that are listed already."""
    title = page.outline.document.css_first("title")
    says_so = _STATUS.search(f"{page.address} {title.text() if title else ''}")

    def is_state(line: str) -> bool:
        return len(line) < 50 and bool(
            _ENDS_IN_A_STATE.search(line) or (says_so and _ENDS_IN_A_VAGUE_STATE.search(line))
        )

    def has_a_state(reading: Reading) -> bool:
        lines = lines_of([box for box in page.boxes_of(reading.record) if box.anchor not in reading.own], " ")
        return any(is_state(line) or _INCIDENT_STAGE.match(line) for line in lines)

    states = [line for line in lines_of(rest, " ") if is_state(line) or (says_so and _OVERALL_STATE.match(line))]
    if len(states) >= (1 if says_so else 2) or any(map(_OVERALL_STATE.match, states)):
        return True
    sample = readings[:20]
    return 2 * sum(map(has_a_state, sample)) > len(sample)


def is_an_article(page: Page, lead: list[Box]) -> bool:
    """An article says when it was published, to readers or to search engines. A list has no date of its own."""
    document = page.outline.document
    declared = sum(len(_ARTICLE_TYPE.findall(each.text())) for each in document.css('script[type$="ld+json"]'))
    if declared == 1 or document.css_first('meta[property="article:published_time"]'):
        return True
    return any(len(line) < 80 and full_date(line) for line in lines_of(lead, " ")[:6])
