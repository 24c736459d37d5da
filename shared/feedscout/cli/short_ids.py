"""Shortens the ids that do not fit a terminal, and takes them back when they are pasted into a command."""

from feedscout.cli.terminal import cells, cut
from feedscout.errors import InputError
from feedscout.service.checks import WatchIndex

_ELLIPSIS = "…"
_KEPT_END = 8
"""An id that is made from an address ends with a hash of this length."""


def shortened(watch_id: str, width: int) -> str:
    if cells(watch_id) <= width:
        return watch_id
    end = watch_id[-_KEPT_END:]
    return cut(watch_id, width - cells(end)) + end


def in_full(typed: str, index: WatchIndex) -> str:
    """The one id that a shortened one stands for. Anything else comes back as it is."""
    start, ellipsis, end = typed.partition(_ELLIPSIS)
    if not (ellipsis and len(end) == _KEPT_END):
        return typed
    found = [each for each in index.ids() if each.startswith(start) and each.endswith(end)]
    if len(found) > 1:
        raise InputError(f"{typed!r} could be {found[0]!r} or {found[1]!r}; `feedscout list --feeds` gives whole ids")
    return found[0] if found else typed
