"""Filters: ordered steps from content to content. Pure: no network, clock or storage."""

from feedscout.filters.base import Filter, Registry
from feedscout.filters.conditions import IfAbove, IfBelow, IfContains, IfLacks
from feedscout.filters.json_query import Json
from feedscout.filters.lines import DropLines, Extract, KeepLines, Replace, Sort, Strip, Unique
from feedscout.filters.picks import Pick
from feedscout.filters.plugin import TextFilter
from feedscout.filters.selectors import Css, Remove, XPath

_SELECTORS = (Pick, Css, Remove, XPath, Json)
_LINE_FILTERS = (KeepLines, DropLines, Extract, Replace, Strip, Sort, Unique)
_CONDITIONS = (IfContains, IfLacks, IfAbove, IfBelow)

FILTERS = Registry[Filter]((*_SELECTORS, *_LINE_FILTERS, *_CONDITIONS), "feedscout.filters", TextFilter)
