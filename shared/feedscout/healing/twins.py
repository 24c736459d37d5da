"""Elements whose words are just the same on two pages."""

from collections import defaultdict
from collections.abc import Sequence

from feedscout.healing.words import Box, Phrase, Sheet


def twins(old: Sheet, chosen: Sequence[Box], new: Sheet) -> dict[Box, Box]:
    """The innermost new element for each old one that has a twin.

    Words that stand several times pair off in order, but only if they stand as often as they did. Otherwise nothing
    tells which copy went or came.
    """
    texts = {box: old.text(box) for box in chosen}
    before, now = (_holders(sheet, set(texts.values())) for sheet in (old, new))
    paired = {
        (text, start): twin
        for text, holders in before.items()
        if len(holders) == len(now[text])
        for start, twin in zip(holders, now[text].values(), strict=True)
    }
    return {box: paired[text, box.start] for box, text in texts.items() if (text, box.start) in paired}


def _holders(sheet: Sheet, texts: set[Phrase]) -> dict[Phrase, dict[int, Box]]:
    """For each text, the innermost element at each place where one holds just that."""
    outlines = {(len(text), text[0], text[-1]) for text in texts}
    found: dict[Phrase, dict[int, Box]] = defaultdict(dict)
    for box in sheet.boxes.values():
        is_a_wrapper = any(child.size == box.size for child in box.children)
        may_match = box.size and (box.size, sheet.words[box.start], sheet.words[box.end - 1]) in outlines
        if may_match and not is_a_wrapper and (text := sheet.text(box)) in texts:
            found[text][box.start] = box
    return found
