"""Signs that a line around the content states a fact, or is only a label or a control."""

import re
from itertools import islice

from rapidfuzz.distance import Indel

from feedscout.filters.content import Line
from feedscout.filters.layout import Box, PlacedLine
from feedscout.noise.regions import Kind, Region
from feedscout.noise.spans import is_mostly_link, word_count
from feedscout.noise.vocabulary import counts_stock, has_a_price, names_a_state, states_in

CARD = 700
"""The most characters in a teaser."""
_CONTROLS = {"button", "select", "label"}
_LABEL_WORDS = 6
_FIGURE_WORDS = 3
_STATED = re.compile(r"(?:\b(?:v|version |release )|[^\W\d]: )(\d[\d.,]*+)(?!:)", re.IGNORECASE)


def similarity(a: Line, b: Line) -> float:
    return Indel.normalized_similarity(figureless(a.text), figureless(b.text))


def figureless(text: str) -> str:
    return re.sub(r"\d[\d.,]*", "0", text[:500])


def changes_a_fact(text: str, earlier: str) -> bool:
    """The same link gives another price, stock count or state."""
    if figureless(text) == figureless(earlier):
        return text != earlier and (has_a_price(text) or names_a_state(text) or counts_stock(text))
    return max(word_count(text), word_count(earlier)) <= _LABEL_WORDS and states_in(text) != states_in(earlier)


def restates_a_figure(text: str, earlier: str, region: Region) -> bool:
    """The same link gives another version, another value after a label, or a sidebar's figure."""
    if text == earlier or figureless(text) != figureless(earlier):
        return False
    is_a_figure = region.box.tag == "aside" and text[0].isdigit() and 0 < word_count(text) <= _FIGURE_WORDS
    return is_a_figure or _STATED.findall(text) != _STATED.findall(earlier)


def announces_a_state(line: PlacedLine) -> bool:
    """As a label does. A headline may be about anyone's outage."""
    is_heading = any(box.tag in ("h2", "h3", "h4") for box in islice(line.box.outward(), 3))
    is_headline = is_mostly_link(line) and (is_heading or word_count(line.text) > _LABEL_WORDS)
    return names_a_state(line.text) and not is_headline


def is_control(line: PlacedLine) -> bool:
    return all(any(box.tag in _CONTROLS for box in islice(own.outward(), 4)) for _, own in line.runs)


def sells(box: Box, line: PlacedLine) -> bool:
    """In the box beside a product, the buttons and the sizes to choose from are its stock."""
    lines = line.sheet[box.start : box.end] if box.tag == "aside" and box.size <= CARD else []
    return box.linked < box.size / 2 and any(has_a_price(each.text) for each in lines)


def is_menu_label(line: Line, region: Region) -> bool:
    """The word or two above a group of links."""
    is_bare = word_count(line.text) <= 3 and not re.search(r"\d|:", line.text) and not states_in(line.text)
    is_menu = region.box.linked >= 0.7 * region.box.size and not region.is_inside
    return is_bare and (is_menu or region.kind is Kind.WIDGET)
