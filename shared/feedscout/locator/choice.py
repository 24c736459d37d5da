"""The second phase of the lock: which link on the parent page is the file now?"""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from heapq import nlargest

from feedscout.filters.patterns import matching
from feedscout.locator.candidates import Scene
from feedscout.locator.editions import Edition
from feedscout.locator.kinship import closeness
from feedscout.locator.succession import Heir, Succession
from feedscout.model.file_state import FileClaim
from feedscout.page.links import Link

MAX_PROBES = 8
MAX_RUNNERS_UP = 5
DEAD = "The link is dead."


@dataclass(frozen=True)
class Candidate:
    url: str
    reason: str
    """Why it was not taken."""


@dataclass(frozen=True)
class Choice:
    url: str | None
    """None if the file is gone or candidates tie: a wrong file is worse than none."""
    reason: str
    runners_up: tuple[Candidate, ...] = ()
    is_tie: bool = False
    is_waiting: bool = False
    """A better link is on the page but does not work yet. Keep the old `before`, or it will pass for a sibling."""


def choose(
    known_url: str,
    links: Sequence[Link],
    *,
    before: Sequence[Link] | None = None,
    is_alive: Callable[[str], bool] | None = None,
    exclude: Collection[str] = (),
    pattern: str | None = None,
) -> Choice:
    """The file's address among a page's links.

    `before` holds the links of that page when `known_url` was current, and `exclude` the locks of other watches.
    `is_alive` is asked about the best few addresses only, once each. Raises CheckError if `pattern` is too slow.
    """
    scene = Scene(known_url, links, before, exclude)
    succession = Succession(scene)
    decision = _Decision(succession, is_alive)
    if pattern is None:
        return decision.among(succession.by_likeness(), scene.listed, "No link on the page can stand for the file.")
    pool = [*([scene.listed] if scene.listed else []), *scene.now.values()]
    matches = [pool[position] for position in sorted(matching([pattern], [link.spellings[0] for link in pool]))]
    return decision.among(succession.by_pattern(matches), None, "No working link on the page matches the pattern.")


class _Decision:
    """Spends the few network requests that one choice may make."""

    def __init__(self, succession: Succession, is_alive: Callable[[str], bool] | None) -> None:
        self._succession = succession
        self._is_alive = is_alive
        self._answers: dict[str, bool] = {}
        self._dead: list[Edition] = []

    def among(self, heirs: list[Heir], listed: Edition | None, if_none: str) -> Choice:
        if listed:
            # One request is kept back, so that a row of dead links cannot cost a lock that works.
            if choice := self._best_of(list(filter(self._succession.displaces, heirs)), heirs, MAX_PROBES - 1):
                return choice
            if url := self._working(listed, MAX_PROBES):
                others = [(heir.link, "Nothing shows that it replaces the file.") for heir in heirs]
                return self._choice(url, "It is still on the page, and nothing newer is.", others)
            if_none = "The file's link is dead, and no other on the page can stand for it."
        return self._best_of(heirs, heirs, MAX_PROBES) or self._choice(None, if_none, [])

    def _best_of(self, heirs: list[Heir], field: list[Heir], budget: int) -> Choice | None:
        for position, heir in enumerate(heirs):
            if not (url := self._working(heir.link, budget)):
                continue
            equals = (other for other in heirs[position + 1 :] if self._succession.preference(heir, other) <= 0)
            # A link that could not be tried may be alive.
            if tied := next((o for o in equals if self._working(o.link, budget) or o.link not in self._dead), None):
                pair = [(link, "It fits as well as another.") for link in (heir.link, tied.link)]
                return self._choice(None, "Two or more links fit equally well.", pair, is_tie=True)
            others = [(other.link, "Another link is newer or fits better.") for other in field if other is not heir]
            if (listed := self._succession.scene.listed) and listed is not heir.link:
                others.insert(0, (listed, "It is the file's earlier address."))
            return self._choice(url, self._succession.reason_for(heir), others)
        return None

    def _working(self, link: Edition, budget: int) -> str | None:
        known_url = self._succession.scene.known.shape.url
        for url in sorted(link.spellings, key=lambda url: url != known_url):
            if url not in self._answers:
                if len(self._answers) >= budget:
                    return None
                self._answers[url] = self._is_alive is None or self._is_alive(url)
            if self._answers[url]:
                return url
        if link not in self._dead:
            self._dead.append(link)
        return None

    def _choice(self, url: str | None, reason: str, others: list[tuple[Edition, str]], is_tie: bool = False) -> Choice:
        scene = self._succession.scene
        why_not = dict(self._succession.refused)
        closest = nlargest(MAX_RUNNERS_UP, scene.nearest(why_not), key=lambda link: closeness(scene.known, link))
        refused = [(link, why_not[link]) for link in closest]
        dead = [(link, DEAD) for link in self._dead]
        reasons: dict[str, str] = {}
        for link, why in (others + dead if is_tie else dead + others) + refused:
            reasons.setdefault(link.spellings[0], why)
        runners_up = tuple(Candidate(*pair) for pair in reasons.items() if pair[0] != url)[:MAX_RUNNERS_UP]
        is_waiting = any(link is not scene.listed for link in self._dead)
        return Choice(url, reason, runners_up, is_tie, is_waiting)


@dataclass(frozen=True)
class Standing:
    known_url: str
    """The address to go on from."""
    exclude: frozenset[str]


def standing(mine: FileClaim, claims: Iterable[FileClaim], on_page: Collection[str]) -> Standing:
    """Two watches of one file must not shut each other out, and two watches of twins must."""
    rivals = [other for other in claims if other.watch != mine.watch and _is_twin(mine, other, on_page)]
    known_url = mine.locks[0] if mine.locks else mine.given
    # The twin looked like a newer edition, until the user watched it too.
    if any(other.given == known_url for other in rivals):
        known_url = mine.given
    taken = {other.locks[0] if other.locks else other.given for other in rivals}
    return Standing(known_url, frozenset(taken - {known_url}))


def _is_twin(mine: FileClaim, other: FileClaim, on_page: Collection[str]) -> bool:
    if mine.given == other.given:
        return False
    if mine.given in on_page and other.given in on_page:
        return True
    return {mine.given, *mine.locks}.isdisjoint({other.given, *other.locks})
