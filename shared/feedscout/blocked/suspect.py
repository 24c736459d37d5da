"""A brief page, with all that may speak for or against it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from feedscout.blocked import vendors
from feedscout.blocked.glance import Glance, glance
from feedscout.blocked.phrases import Cause, Claim, claims, plain, speaks_of_the_site
from feedscout.errors import CheckError
from feedscout.model.urldata import URLData
from feedscout.page.reading import read

A_FEW_WORDS = 200
A_PARAGRAPH = 700
STATES = (Cause.UNAVAILABLE, Cause.MAINTENANCE)
"""What a real page may say of some other thing."""


@dataclass(frozen=True)
class Suspect:
    page: URLData
    seen: Glance
    earlier: URLData | None
    """The last good page."""
    asked: str
    """The address before any redirect."""
    sought: Sequence[str]
    """The words that the watch looks for."""

    @cached_property
    def source(self) -> str:
        return vendors.source_of(self.page.body) if self.seen.root else ""

    @cached_property
    def before(self) -> Glance | None:
        """Parsed only once there is a suspicion."""
        try:
            return (glance(read(self.earlier)) or Glance()) if self.earlier else None
        except CheckError:
            return None

    @cached_property
    def claims(self) -> list[Claim]:
        return claims_of(self.seen)

    @cached_property
    def carries_on(self) -> bool:
        """An impostor takes the place of the content. A page that keeps half of it has only gained a notice."""
        if not self.before or not self.before.size:
            return False
        here = {passage.text for passage in self.seen.passages}
        # A heading that repeats the title is often the site's name, which its error pages have too.
        content = [line for line in self.before.own if line not in self.before.title] or self.before.own
        return 2 * sum(len(line) for line in content if line in here) >= sum(map(len, content))

    @property
    def is_retitled(self) -> bool:
        return self.before is not None and self.before.title != self.seen.title


def claims_of(seen: Glance) -> list[Claim]:
    """Under a heading of its own, such as a product's name, "unavailable" is about that thing."""
    first, second, *_ = *seen.headings, "", ""
    is_subordinate = plain(first) not in ("oops", "sorry") and not speaks_of_the_site(second)
    lower = [claim for claim in claims(second) if not (is_subordinate and claim.cause in STATES)]
    lower = lower if seen.size <= A_PARAGRAPH else []  # further down a full page, it is the title of a section
    return sorted([*claims(seen.title), *claims(first), *lower], key=lambda claim: not claim.is_plain)
