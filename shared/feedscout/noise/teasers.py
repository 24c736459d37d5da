"""Finds the lines that are in a teaser, and the teasers that gave way to others in one check.

A box of teasers has a fixed length, so it loses one whenever it gains one. A page's own list mostly grows or shrinks.
"""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from feedscout.diff.changes import Change, Side
from feedscout.page.blocks import Block
from feedscout.page.main_content import PAGE_TAGS
from feedscout.page.nodes import Node
from feedscout.page.signs import QUESTION_MARKS, has_a_twin, leads_with_a_link
from feedscout.text.words import word_count

CARD = 400
"""The most characters in a teaser."""
_ENTRY_WORDS, _HEADLINE_WORDS = 3, 4
_NEAR, _DEPTH = 6, 12
_SEVERAL = 3
_MOST_CHANGES = 300


def is_in_a_teaser(side: Side) -> bool:
    """It is in one of several small cards that lead elsewhere, and is more than a menu's entry."""
    if not (side.page and isinstance(side.line, Block)):
        return False
    blocks, is_long = side.page.blocks, word_count(side.line.text) > _ENTRY_WORDS
    cards = (node for node in islice(side.line.element.outward(), _NEAR) if 0 < node.linked <= node.size <= CARD)
    cards = (node for node in cards if node.classes or (node.parent and node.parent.tag not in PAGE_TAGS))
    return any(
        (is_long or node.height > 1) and leads_with_a_link(node, blocks) and has_a_twin(node, blocks) for node in cards
    )


class Swap(NamedTuple):
    box: str
    """Names the box by the elements round it."""
    is_wholesale: bool
    """Several went, and as many came: they are drawn at random."""


class Swaps:
    """The boxes in which a headline came and another went, among a check's changes."""

    def __init__(self, changes: Sequence[Change]) -> None:
        self._changes = changes

    def of(self, change: Change) -> Swap | None:
        """The one that the change is part of."""
        card = _card_of(change.latest)
        return self._by_box.get(_box(card)) if card else None

    @cached_property
    def _by_box(self) -> dict[str, Swap]:
        headlines: dict[str, tuple[set[str], set[str]]] = defaultdict(lambda: (set(), set()))
        for change in self._changes[:_MOST_CHANGES]:
            for side in () if change.is_reworded else change.sides:
                if (card := _card_of(side)) and (headline := _headline(side, card)):
                    headlines[_box(card)][side is change.new].add(headline)
        counts = {box: (len(gone - come), len(come - gone)) for box, (gone, come) in headlines.items()}
        return {box: Swap(box, gone == come >= _SEVERAL) for box, (gone, come) in counts.items() if gone and come}


def _card_of(side: Side) -> Node | None:
    """The smallest element round the line that has a link. A question leads to its answer without one."""
    if not isinstance(line := side.line, Block) or line.is_table_row:
        return None
    if line.text.endswith(QUESTION_MARKS):
        return line.element
    return next((node for node in islice(line.element.outward(), _NEAR) if node.linked and node.size <= CARD), None)


def _headline(side: Side, card: Node) -> str:
    blocks = side.page.blocks[card.first_block : card.end_block] if side.page else []
    text = " ".join(each.text for each in blocks if each.links or not card.linked)
    return text if word_count(text) >= _HEADLINE_WORDS else ""


def _box(card: Node) -> str:
    return " ".join(".".join((node.tag, *node.classes[:1])) for node in islice(card.outward(), _DEPTH))
