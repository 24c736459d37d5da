"""Filters: ordered steps from content to content. Pure: no network, clock or storage."""

from feedscout.filters.base import Filter
from feedscout.filters.lines import DropLines, KeepLines
from feedscout.filters.selectors import Css, Remove

FILTERS: dict[str, type[Filter]] = {kind.name: kind for kind in (Css, Remove, KeepLines, DropLines)}
