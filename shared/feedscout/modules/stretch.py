"""Knowing that a listing's items have not moved, without looking for the list. That is most of a check's time."""

from collections.abc import Sequence

from feedscout.model.records import fingerprint
from feedscout.page.content import Content, Line, Lines, Markup

Stretch = list[int | str]
"""The list's first line, the one after its last, and a fingerprint of them."""


def stretch_of(text: Lines, listed: Sequence[int]) -> Stretch | None:
    """With a line to spare at each end, since one that is added there may belong to an item."""
    if not listed:
        return None
    start, end = max(listed[0] - 1, 0), listed[-1] + 2
    return [start, end, _mark(text.lines[start:end])]


def carried_over(stretch: object, old: Lines, new: Lines) -> Stretch | None:
    """Where the list is now, if it stands unchanged and no link has come or gone anywhere: an item needs one."""
    match stretch:
        case [int(start), int(end), str(mark)] if old.base == new.base and _mark(old.lines[start:end]) == mark:
            before, after = ([(line.text, line.links) for line in text.lines] for text in (old, new))
            if [each for each in before if each[1]] == [each for each in after if each[1]]:
                for shift in (0, len(after) - len(before)) if start else (0,):
                    if start + shift >= 0 and after[start + shift : end + shift] == before[start:end]:
                        return [start + shift, end + shift, mark]
    return None


def has_same_links(old: Content | None, new: Content) -> bool:
    """A link around a picture has no line, and may still make an item."""
    if not (isinstance(old, Markup) and isinstance(new, Markup)):
        return False
    before, after = ([a.attrs.get("href") for root in each.nodes for a in root.css("a[href]")] for each in (old, new))
    return before == after


def _mark(lines: Sequence[Line]) -> str:
    return fingerprint([(line.text, line.links) for line in lines])
