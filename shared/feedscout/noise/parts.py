"""Says what part of a page a change is in, in the terms of a rule, and groups a check's changes by part."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import islice

from feedscout.diff.changes import Change, Side, joined
from feedscout.model.rules import ANY, LONGEST_CONDITION, NAME, Part, Place, is_like
from feedscout.page.blocks import Block
from feedscout.page.element_names import names_of
from feedscout.page.main_content import PAGE_TAGS
from feedscout.page.nodes import HEADINGS, Node
from feedscout.page.page import Page, fact
from feedscout.page.regions import standing_of
from feedscout.page.subject import subject_of
from feedscout.text.words import word_count

_LONGEST_TEXT = 300
_MOST_ANCESTORS = 40
_PATTERN_WORDS = 8
_LABEL_WORDS = 5
_STURDY = 3
"""The highest cost of a name that a rule is made from."""
_LANDMARKS = frozenset({"nav", "header", "footer", "aside", "dialog", "select", "form"})
_FIGURE = re.compile(r"\S*\d\S*")
_WILDCARDS = re.compile(r"\*(?:\W*\*)+")


def place_of(side: Side) -> Place:
    line = side.line
    if not (side.page and isinstance(line, Block)):
        return Place(line.text[:_LONGEST_TEXT])
    under = (_heading_of(line, side.page), _label_of(line))
    return Place(line.text[:_LONGEST_TEXT], _names_round(side.page, line.element), tuple(filter(None, under)))


def _names_round(page: Page, element: Node) -> str:
    names = (name for node in islice(element.outward(), _MOST_ANCESTORS) for name in _names(page, node))
    return "\n".join(dict.fromkeys(name for name, _ in names))


@fact
def _names(page: Page, node: Node) -> list[tuple[str, bool]]:
    """Each with whether it is sturdy enough to make a rule from, the best first."""
    if node.tag in PAGE_TAGS:
        return []
    found = ((name.selector, name.cost <= _STURDY or name.selector in _LANDMARKS) for name in sorted(names_of(node)))
    return [each for each in found if NAME.fullmatch(each[0])]


@fact
def _headings(page: Page) -> list[Node]:
    found = (page.node_of(each) for each in page.css(", ".join(sorted(HEADINGS))))
    return [node for node in found if node and node.size]


def _heading_of(line: Block, page: Page) -> str:
    """The last heading before it, if that heads an element which holds it."""
    headings = _headings(page)
    end = bisect_left(headings, line.number, key=lambda node: node.first_block)
    for heading in reversed(headings[max(end - _PATTERN_WORDS, 0) : end]):
        section = next((node for node in heading.ancestors() if node.height > heading.height), None)
        if section and line.number < section.end_block:
            return page.blocks[heading.first_block].text[:LONGEST_CONDITION]
    return ""


def _label_of(line: Block) -> str:
    """The line above a bare value."""
    above = line.text_above
    return above if word_count(line.text) <= 2 and 0 < word_count(above) <= _LABEL_WORDS else ""


def part_of(change: Change, changed: Sequence[Change]) -> Part:
    """The narrowest part that will hold the like of this change next time. `changed` are all of its check.

    A wider one could swallow the price beside a counter.
    """
    side, like = change.latest, _lasting_words(change)
    if not (side.page and isinstance(line := side.line, Block)):
        return Part(like=like or _pattern(side.line.text))
    page, lines = side.page, (each.line for other in changed for each in other.sides if each.page is side.page)
    numbers = {each.number for each in lines if isinstance(each, Block)}
    if like:
        is_clear = not any(is_like(each.text, like) for each in page.blocks if each.number not in numbers)
        if is_clear:
            return Part(like=like)
        return Part(next(_boxes(page, line), ("", line.element))[0], _pattern(_heading_of(line, page)), like)
    if (
        change.old
        and change.new
        and (label := _label_of(line))
        and is_like(change.old.line.text_above, _pattern(label))
    ):
        return Part(under=_pattern(label))
    is_around = standing_of(line, page).evidence > 0
    for within, box in _boxes(page, line):
        if is_around or 2 * sum(n in numbers for n in range(box.first_block, box.end_block)) >= box.height:
            return Part(within)
    heading, title = _heading_of(line, page), None if page.selector else subject_of(page).title
    if heading and not (title and heading == page.blocks[title.first_block].text[:LONGEST_CONDITION]):
        return Part(under=_pattern(heading))
    return Part(like=_pattern(line.text) if word_count(line.text) else line.text[:LONGEST_CONDITION])


def _lasting_words(change: Change) -> str:
    """A pattern of the words that an edit left alone. Empty if there are none."""
    if not (change.old and change.new):
        return ""
    pieces = (
        f" {ANY} " if each.changed else f" {joined(each.new[: 4 * _PATTERN_WORDS])} " for each in change.stretches
    )
    pattern = _pattern("".join(islice(pieces, 4 * _PATTERN_WORDS)))
    fits = all(is_like(side.line.text[:_LONGEST_TEXT], pattern) for side in change.sides)
    return pattern if fits and word_count(pattern) else ""


def _pattern(text: str) -> str:
    """Its first words, with any figure."""
    words = _WILDCARDS.sub(ANY, re.sub(r"\d(?:[\d.,:]*\d)?", ANY, text)).split()
    pattern = " ".join(words[:_PATTERN_WORDS])
    is_cut = len(words) > _PATTERN_WORDS or len(pattern) > LONGEST_CONDITION - 2
    return _WILDCARDS.sub(ANY, f"{pattern[: LONGEST_CONDITION - 2]} {ANY}") if is_cut else pattern


def _boxes(page: Page, line: Block) -> Iterator[tuple[str, Node]]:
    """The elements round a line that have a name of their own, from the inside out, short of the subject itself."""
    subject = None if page.selector else subject_of(page)
    for node in islice(line.element.outward(), _MOST_ANCESTORS):
        if node.parent is None or node.tag in PAGE_TAGS or (subject and subject.is_held_by(node)):
            return
        for name, is_sturdy in _names(page, node):
            if is_sturdy and len(page.css(name)) == 1:
                yield name, node
                break
