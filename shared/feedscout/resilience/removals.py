"""Whether `remove` may follow its content. A wrong guess here would hide changes, so it takes more than for `css`."""

import re
from collections.abc import Sequence

from feedscout.resilience.sheet import Box, Sheet

_CONDITION = re.compile(
    r"hid(?:e|den)|none|invisible|inactive|disabled|collapsed|closed|sold|unavailable|expired|draft|stock",
    re.IGNORECASE,
)
_ONE_NAME = re.compile(r"[\w-]*(?:[.#][\w-]+|\[[^\]]*\])")


def names_a_condition(selector: str) -> bool:
    """An element that is no longer `.hidden` or `.sold` has not been renamed. It has become news."""
    return _CONDITION.search(selector) is not None


def is_a_new_name(selector: str, old: Sheet, chosen: Sequence[Box], new: Sheet) -> bool:
    """The elements traded a name for one that the old page did not have, so nothing that was watched is lost.

    A selector that goes by position or by tag would sooner or later take out something else.
    """
    if not _ONE_NAME.fullmatch(selector) or old.select(selector):
        return False
    return not _classes(chosen) & _classes(new.select(selector)) or _was_restyled(old, new)


def _classes(boxes: Sequence[Box]) -> set[str]:
    return {name for box in boxes for name in box.classes}


def _was_restyled(old: Sheet, new: Sheet) -> bool:
    """When one element swaps one class of several, its state has changed. When many do, the design has."""
    before, now = (_classes(list(sheet.boxes.values())) for sheet in (old, new))
    return len(before - now) >= max(3, len(before) / 4)
