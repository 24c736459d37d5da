"""Finds the value to follow in a page, in what a selector chose, or in JSON."""

from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Literal

from feedscout.errors import CheckError, NothingFoundError
from feedscout.page.amounts import figures
from feedscout.page.content_types import Content, Lines, Plain, as_lines, text_lines
from feedscout.page.json_data import is_scalar, leaves, parse_json
from feedscout.page.page import Page
from feedscout.text.money import is_doubtful
from feedscout.text.numbers import NO_LANGUAGE, Mark
from feedscout.text.stock import BEST_FIRST, GONE, named_state, worded_state
from feedscout.text.strings import one_line
from feedscout.values.product import offer_on
from feedscout.values.value import Reading

Kind = Literal["auto", "price", "number", "stock"]

MAX_STATE = 200
"""Characters."""
_ADVICE = "give the value module a `selector`, or narrow the page with a filter"


def read_value(content: Content, kind: Kind, mark: Mark | None) -> Reading:
    """Raises CheckError if the content holds no value of that kind."""
    if isinstance(content, Page) and (content.selector is None or all(n.tag == "script" for n in content.roots)):
        if offer := offer_on(content, mark):
            return _part(offer, kind)
        if content.selector is None and not _is_bare_number(content, mark):
            raise NothingFoundError(f"the page has no price or stock state of one product; {_ADVICE}")
    text = _text(content)
    return _from_text(text, kind, mark) if text.lines else Reading()


def _is_bare_number(page: Page, mark: Mark | None) -> bool:
    """Some devices answer `21.5` and call it HTML. On any fuller page, a number that we chose would be a guess."""
    text = as_lines(page)
    return len(text.lines) == 1 and [each.amount.text for each in figures(text, mark)] == [text.lines[0].text]


def _part(offer: Reading, kind: Kind) -> Reading:
    if kind == "auto":
        return offer
    if kind == "stock" and offer.state:
        return Reading(state=offer.state, subject=offer.subject)
    if kind != "stock" and offer.number is not None:
        return replace(offer, state="")
    if kind != "stock" and offer.state in GONE:
        return offer
    lacking = "stock state" if kind == "stock" else "price"
    raise NothingFoundError(f"the page gives no {lacking} for its product; {_ADVICE}")


def _text(content: Content) -> Lines:
    if isinstance(content, Plain) and content.media_type.endswith("json"):
        with suppress(ValueError):
            data = parse_json(content.text)
            if len([*islice(leaves(data), 2)]) > 1 and not (isinstance(data, list) and all(map(is_scalar, data))):
                raise CheckError("the JSON holds several values; choose one with a json filter")
    if isinstance(content, Page) and not as_lines(content, may_be_empty=True).lines:
        names = ("content", "value", "href")
        given = [next(filter(None, map(node.attributes.get, names)), "") for node in content.roots]
        if lines := text_lines(given):
            return Lines(lines, content.base, NO_LANGUAGE)
    return as_lines(content)


def _state(words: str) -> str | None:
    is_name = " " not in words and named_state(words) in BEST_FIRST  # such as https://schema.org/InStock
    return named_state(words) if is_name else worded_state(words)


def _from_text(text: Lines, kind: Kind, mark: Mark | None) -> Reading:
    words = " ".join(line.text for line in text.lines)
    state = _state(words) if len(words) <= 10 * MAX_STATE else None
    found = [] if kind == "stock" else figures(text, mark)
    current = [each.amount for each in found if not each.is_aside] or [each.amount for each in found]
    prices = [each for each in current if each.currency and not is_doubtful(each.currency) and kind != "number"]
    is_count_for_price = kind == "price" and not prices and state in GONE
    if current and not is_count_for_price:
        amount = (prices or current)[0]
        others = {other.number: other.text for other in prices or current if other.number != amount.number}
        return Reading(
            number=amount.number,
            currency=amount.currency,
            written=amount.text,
            state=(state or "") if kind == "auto" else "",
            others=others,
        )
    if kind in ("price", "number") and state not in GONE:
        raise NothingFoundError(f"there is no {kind} in {one_line(words, 60)!r}")
    if not state and len(words) > MAX_STATE:
        raise CheckError(f"nothing found: the text names no value, and is too long to be one; {_ADVICE}")
    return Reading(state=state or words)
