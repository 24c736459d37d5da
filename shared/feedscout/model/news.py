"""Feed entries."""

from dataclasses import dataclass
from datetime import datetime

STATUS = "status"
"""The category of entries about the watch itself: now watching, broken, back."""


@dataclass(frozen=True, kw_only=True)
class News:
    """One feed entry. `title` is plain text; `html` is markup that is safe to show."""

    title: str
    link: str
    published: datetime
    html: str
    categories: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Entry:
    """News as it is stored. Nothing in it ever changes."""

    id: str
    origin: str
    """What the watch was called at the time, for feeds that mix watches."""
    news: News
