"""When not to follow content that still stands: its element may have changed its state rather than its name."""

import re
from collections.abc import Sequence

from feedscout.healing.words import Box, Sheet

_OUT_OF_SIGHT = re.compile(
    r"hid(?:e|den)|none|invisible|inactive|disabled|collapsed|closed|sold|unavailable|expired|draft|stock",
    re.IGNORECASE,
)
_STATE_CLASS = re.compile(
    r"\.(?:is[-_])?(?:(?:in)?active|current|selected|open|closed|(?:un)?available|(?:in|out[-_]?of)[-_]?stock"
    r"|sold(?:[-_]?out)?|today|new|live|featured|hidden|visible)(?![\w-])",
    re.IGNORECASE,
)
_ONE_NAME = re.compile(r"[\w-]*(?:[.#][\w-]+|\[[^\]]*\])")


def is_out_of_sight(selector: str) -> bool:
    """What `remove` took out as `.hidden` or `.sold`, and is so no longer, has become news."""
    return _OUT_OF_SIGHT.search(selector) is not None


def has_changed_state(selector: str, old: Sheet, new: Sheet) -> bool:
    """A slot that is no longer `.available` is not what the user chose, though its words are the same."""
    return _STATE_CLASS.search(selector) is not None and not _was_restyled(old, new)


def is_a_new_name(selector: str, old: Sheet, chosen: Sequence[Box], new: Sheet) -> bool:
    """The elements traded a name for one that the old page did not have, so nothing that was watched is lost.

    `remove` needs this, since a wrong guess there hides changes. A selector that goes by position or by tag would
    sooner or later take out something else.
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
