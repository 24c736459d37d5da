"""Modules: from old and new content to News. Pure: no network, clock or storage."""

from feedscout.modules.auto import Auto
from feedscout.modules.base import FeedgenModule
from feedscout.modules.diff import Diff
from feedscout.modules.file import File
from feedscout.modules.items import Items

MODULES: dict[str, type[FeedgenModule]] = {kind.name: kind for kind in (Auto, Diff, Items, File)}
