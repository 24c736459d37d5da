"""Modules: from old and new content to News. Pure: no network, clock or storage."""

from feedscout.modules.base import FeedgenModule
from feedscout.modules.diff import Auto, Diff

MODULES: dict[str, type[FeedgenModule]] = {kind.name: kind for kind in (Auto, Diff)}
