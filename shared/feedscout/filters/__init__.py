"""Filters: ordered steps from content to content. Pure: no network, clock or storage."""

from feedscout.filters.base import Filter
from feedscout.filters.conditions import IfAbove, IfBelow, IfContains, IfLacks
from feedscout.filters.lines import DropLines, KeepLines, Sort, Unique
from feedscout.filters.plugin import TextFilter
from feedscout.filters.query import Json
from feedscout.filters.registry import Registry
from feedscout.filters.rewriting import Extract, Replace, Strip
from feedscout.filters.selectors import Css, Remove
from feedscout.filters.xpath import XPath

_SELECTORS = (Css, Remove, XPath, Json)
_LINE_FILTERS = (KeepLines, DropLines, Extract, Replace, Strip, Sort, Unique)
_CONDITIONS = (IfContains, IfLacks, IfAbove, IfBelow)

FILTERS = Registry[Filter]((*_SELECTORS, *_LINE_FILTERS, *_CONDITIONS), "feedscout.filters", TextFilter)
