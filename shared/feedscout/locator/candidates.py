"""The parent page now and as it was, seen from the known file."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from heapq import nlargest

from rapidfuzz.fuzz import ratio

from feedscout.locator.editions import Edition, Order, order
from feedscout.locator.shape import Shape
from feedscout.locator.wording import MAX_LENGTH
from feedscout.page.links import Link
from feedscout.text.name_dates import likeliest_style

MAX_NEIGHBOURS = 500


class Scene:
    def __init__(
        self, known_url: str, links: Sequence[Link], before: Sequence[Link] | None, exclude: Collection[str]
    ) -> None:
        shapes: dict[str, Shape] = {}
        key = Shape(known_url).key
        self.now = _editions(links, shapes)
        earlier = _editions(before or (), shapes)
        self.listed: Edition | None = self.now.pop(key, None)
        """The known address on the page now."""
        self.known = earlier.pop(key, self.listed or Edition(Shape(known_url)))
        self.has_past = self.known is not self.listed and bool(self.known.texts)
        """An earlier page without the known link does not show what stood beside it."""
        self.siblings = earlier if self.has_past else {}
        taken = (Shape(url) for url in exclude)
        self.taken = {s.key: earlier.get(s.key) or self.now.get(s.key) or Edition(s) for s in taken if s.key != key}
        """What other watches are locked on."""

    def is_new(self, link: Edition) -> bool:
        return self.has_past and link.shape.key not in self.siblings

    def order(self, one: Edition, other: Edition) -> Order | None:
        return order(one, other, self._style)

    def step(self, one: Edition, other: Edition) -> int:
        found = self.order(one, other)
        return found.step if found else 0

    def nearest(self, links: Collection[Edition]) -> list[Edition]:
        """On a huge page, only the links spelt most like the known one are read as its neighbours."""
        if len(links) <= MAX_NEIGHBOURS:
            return list(links)
        known = self.known.shape.url[-MAX_LENGTH:]
        return nlargest(MAX_NEIGHBOURS, links, key=lambda link: ratio(known, link.shape.url[-MAX_LENGTH:]))

    @cached_property
    def series(self) -> list[Edition]:
        """The links, now or before, whose names differ from the known one only in figures and months."""
        known = self.known.shape
        others = self.nearest(
            [link for link in (self.siblings | self.now).values() if link.shape.format == known.format]
        )
        return [link for link in others if link.shape.name.words == known.name.words]

    @cached_property
    def _style(self) -> str:
        dates = (
            link.shape.name.date or link.shape.folder.date or link.caption.date for link in (self.known, *self.series)
        )
        return likeliest_style(date for date in dates if date)

    @cached_property
    def old_captions(self) -> dict[str, list[Edition]]:
        """The siblings that had each text."""
        return _by_caption(self.siblings.values())

    @cached_property
    def new_captions(self) -> dict[str, list[Edition]]:
        return _by_caption(self.now.values())


def _by_caption(links: Iterable[Edition]) -> dict[str, list[Edition]]:
    found = defaultdict(list)
    for link in links:
        for caption in link.captions:
            found[caption].append(link)
    return dict(found)


def _editions(links: Iterable[Link], shapes: dict[str, Shape]) -> dict[str, Edition]:
    found: dict[str, Edition] = {}
    for link in links:
        shape = shapes.get(link.url) or shapes.setdefault(link.url, Shape(link.url))
        edition = found.get(shape.key) or found.setdefault(shape.key, Edition(shape))
        edition.texts.append(link.text)
        if link.url not in edition.spellings and len(edition.spellings) < 3:
            edition.spellings.append(link.url)
    return found
