"""What every module is made from."""

from abc import abstractmethod
from dataclasses import dataclass
from datetime import datetime

from feedscout.filters.base import Configurable
from feedscout.filters.content import Content
from feedscout.model.news import News


@dataclass(frozen=True, kw_only=True)
class Comparison:
    old: Content | None
    """None on a watch's first check."""
    new: Content
    link: str
    at: datetime


class FeedgenModule(Configurable):
    @abstractmethod
    def prepare(self, content: Content) -> Content:
        """Filtered content in the form that `news` compares. Raises CheckError if it is of no use."""

    @abstractmethod
    def news(self, comparison: Comparison) -> list[News]:
        """The entries for what changed, in the order that the feed lists them."""
