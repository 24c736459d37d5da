"""The first phase of the lock: does this link suggest that its page is the file's parent?"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from feedscout.filters.patterns import matching
from feedscout.locator.shape import Shape
from feedscout.locator.wording import overlap, wording_of
from feedscout.model.urldata import URLData
from feedscout.page.links import Link

PARENT_THRESHOLD = 0.7

_known_shape = lru_cache(maxsize=16)(Shape)


def resemblance(known_url: str, url: str) -> float:
    """From 0 to 1, which only the same address gets. Other editions of the file pass the threshold."""
    known, shape = _known_shape(known_url), Shape(url)
    if known.key == shape.key:
        return 1.0
    if known.format != shape.format:
        return 0.0 if shape.is_page or not shape.format else 0.5 * overlap(known.name, shape.name)
    if known.is_nameless or shape.is_nameless:
        return PARENT_THRESHOLD if known.outline == shape.outline else 0.0
    if not known.name.words and not shape.name.words:
        # A name that is only a date leaves it to the folder to say which file this is.
        return 0.8 * overlap(known.folder, shape.folder)
    place = 0.7 * overlap(known.folder, shape.folder) + 0.3 * (known.host == shape.host)
    return 0.78 * overlap(known.name, shape.name) + 0.2 * place


def is_vouched_for(known_url: str, links: Sequence[Link], before: Sequence[Link]) -> bool:
    """Whether more than an address's form ties a page to the file: /file/74771 looks like every file on its site."""
    known = _known_shape(known_url)
    if not known.is_nameless:
        return True
    kin = [link for link in links if resemblance(known_url, link.url) >= PARENT_THRESHOLD]
    labels = {wording_of(link.text).skeleton for link in before if link.url == known_url and link.text}
    return any(Shape(link.url).key == known.key or wording_of(link.text).skeleton in labels for link in kin)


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
