"""All that another package needs to add a filter or a module. docs/extending.md shows how."""

from feedscout.errors import CheckError
from feedscout.filters.plugin import PageText as Page
from feedscout.filters.plugin import TextFilter
from feedscout.modules.plugin import Entry, Module

__all__ = ["CheckError", "Entry", "Module", "Page", "TextFilter"]
