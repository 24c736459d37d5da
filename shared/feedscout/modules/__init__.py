"""Modules turn old and new content into News. `review` runs one for a watch."""

from feedscout.filters.base import Registry
from feedscout.modules.auto import Auto
from feedscout.modules.base import FeedgenModule
from feedscout.modules.diff import Diff
from feedscout.modules.file import File
from feedscout.modules.items import Items
from feedscout.modules.plugin import Module
from feedscout.modules.value import Value
from feedscout.modules.visual import Visual

MODULES = Registry[FeedgenModule]((Auto, Diff, Items, Value, Visual, File), "feedscout.modules", Module)
