"""The commonest check that gets as far as parsing: the bytes differ, and nothing that a reader sees does."""

from feedscout.modules.auto import MEMORY_KEY, Auto
from feedscout.modules.base import FeedgenModule, Memory, Verdict
from feedscout.modules.diff import Diff
from feedscout.noise.icons import icons_in
from feedscout.page.content import Content, Markup, Unmet
from feedscout.page.layout import read_alike


def unmoved(module: FeedgenModule, old: Content | Unmet | None, new: Content, memory: Memory) -> Verdict | None:
    """The verdict, if it is sure to be "no change". Other modules read attributes, so they are always asked."""
    chosen = (memory.get(MEMORY_KEY) or {}).get("chosen") if isinstance(module, Auto) else None
    goes_by_text = bool(chosen) or isinstance(module, Diff)
    if goes_by_text and isinstance(old, Markup) and isinstance(new, Markup) and read_alike(old, new):
        before, after = ([icon[1:] for icon in icons_in(each)] for each in (old, new))
        return Verdict(news=[], chosen=chosen) if before == after else None
    return None
