"""What a listing is made of."""

from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from feedscout.errors import CheckError
from feedscout.text.date_reader import ShownDate

MAX_ITEMS = 5000
MAX_LINKS = 30_000
MAX_BOXES = 200_000
"""Elements and texts in which a list is looked for."""
MAX_TITLE = 300
MAX_SUMMARY = 1000


class TooLongError(CheckError):
    def __init__(self, limit: int = MAX_ITEMS, of: str = "items") -> None:
        super().__init__(f"the list has over {limit:,} {of}, which is the limit; narrow it with a filter")


@dataclass(frozen=True, kw_only=True, slots=True)
class Item:
    """Texts are plain, and addresses are absolute and http(s)."""

    title: str
    link: str | None = None
    is_link_its_own: bool = True
    """False for a link that the item merely cites, which cannot tell it from other items."""
    date: ShownDate = field(default_factory=ShownDate)
    summary: str = ""
    picture: str | None = None
    text: str = ""
    """All that the item says."""
    offer: str = ""
    """The price and stock that it states, if any."""
    guid: str | None = None
    """The id that a feed gives it."""
    html: str = ""
    """A feed's own markup for it, not yet made safe."""


@dataclass(frozen=True)
class Listing:
    items: list[Item]
    """In page order."""
    nodes: list[LexborNode] = field(default_factory=list)
    """The elements, and any bare text between them, that make up the list. Empty if it was not read from HTML."""
    language: str = ""
    next_page: str | None = None
    """Set for a feed. In HTML it is looked for only when it is wanted."""
    unmatched: tuple[str, ...] = ()
    """The parts whose selectors matched in no item."""
