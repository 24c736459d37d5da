"""Exports the library: `replay`, `locate`, and the types that they take and give.

The names below, and those in `feedscout.plugin`, are the library's public surface. Every other submodule is internal.
"""

from feedscout.library import locate, replay
from feedscout.model.news import News
from feedscout.model.urldata import URLData

__all__ = ["News", "URLData", "locate", "replay"]
