"""Telling that two pages read alike without reading them, for a fraction of the cost."""

from collections.abc import Iterator
from itertools import zip_longest

from selectolax.lexbor import LexborNode

from feedscout.filters.blocks import UNSEEN, Surroundings, button_label, surroundings_of
from feedscout.filters.content import Markup

_BATCH = 200
"""Bones compared at a time, so that an early difference spares the rest of the walk."""


def read_alike(one: Markup, other: Markup) -> bool:
    """True only if both give the same lines with the same links. False proves nothing."""
    if one.base != other.base or len(one.nodes) != len(other.nodes):
        return False
    return all(ours == theirs for ours, theirs in zip_longest(_bones(one), _bones(other)))


def _bones(markup: Markup) -> Iterator[list[object]]:
    """All that `block_lines` looks at, in its order: texts, the tags around them, links and buttons."""
    known: dict[int, Surroundings] = {}
    bones: list[object] = []
    for root in markup.nodes:
        bones.append(surroundings_of(root, known))
        open_elements: list[LexborNode] = []
        node: LexborNode | None = root
        while True:
            if node is None:
                node = open_elements.pop()
                bones.append(None)
                if len(bones) > _BATCH:
                    yield bones
                    bones = []
            elif (tag := node.tag) == "-text":
                bones.append(node.text_content or "")
            elif tag not in UNSEEN or not open_elements:
                detail = node.attributes.get("href") if tag == "a" else button_label(node) if tag == "input" else None
                bones.append((tag, detail))
                open_elements.append(node)
                node = node.child
                continue
            if not open_elements:
                break
            node = node.next
    yield bones
