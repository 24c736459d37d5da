"""Whether a page that the spider has read may be the file's parent."""

from collections.abc import Sequence
from dataclasses import dataclass

from feedscout.filters.patterns import matching
from feedscout.homing.links import Link
from feedscout.homing.resemblance import PARENT_THRESHOLD, resemblance
from feedscout.model.urldata import URLData


@dataclass(frozen=True)
class Lead:
    """A page that links to the file or to something close to it."""

    page: URLData
    score: float


def lead_in(page: URLData, links: Sequence[Link], known_url: str, pattern: str | None) -> Lead | None:
    """Raises CheckError if the pattern runs too long."""
    urls = list(dict.fromkeys(link.url for link in links))
    score = 1.0 if known_url in urls else max((resemblance(known_url, url) for url in urls), default=0.0)
    return Lead(page, score) if score >= PARENT_THRESHOLD or (pattern and matching([pattern], urls)) else None
