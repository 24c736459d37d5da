"""Finds the watch that an earlier import made of each job, and gives every other job an id.

Nothing records where a watch came from but its id, which is made from the job. Jobs that make the same id are told
apart by their titles and settings, and never by their order in the file.
"""

import json
import re
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from feedscout.document import default_id
from feedscout.importing.job import Job
from feedscout.model.headers import plain_headers
from feedscout.model.records import fingerprint
from feedscout.model.watch import WATCH_KEYS, UserURL

_NUMBERED = re.compile(r"(.*?)(?:-(\d{1,5}))?")


@dataclass(eq=False)
class Wanted:
    """A job's watch, before it is known whether the user has it."""

    job: Job
    watch: UserURL
    as_stored: UserURL
    """With references in the place of its secrets."""
    id: str = ""
    is_new: bool = False
    taken_id: str | None = None
    """The id that it would have had, if a watch of another address has that."""

    @property
    def is_named(self) -> bool:
        return bool(self.job.document.get("id"))

    @property
    def has_key(self) -> bool:
        """The file says what the job is called, so its id says nothing of what it watches."""
        return self.is_named or bool(self.job.key)

    @cached_property
    def stem(self) -> str:
        """An id that is the same on each import, so that a watch is known again however it has been edited since.

        For another tool's job it is never the id that `add` gives, which another watch of the address may have.
        """
        return self._stem_from(self.as_stored)

    @cached_property
    def earlier_stem(self) -> str:
        """Earlier releases left a secret in an address or a body where it was, so it went into the stem."""
        return self._stem_from(self.watch)

    def _stem_from(self, watch: UserURL) -> str:
        key = self.job.key
        if self.job.is_native:
            return watch.id
        what = [key] if key else [watch.url, watch.method, plain_headers(watch.headers), watch.filters, watch.module]
        body = [] if key or watch.body is None else [fingerprint(watch.body)[:2]]  # too little to guess a password by
        return f"{_slug(default_id(watch.url))}-{fingerprint(what, body)[:8]}".lstrip("-")

    @cached_property
    def own_stem(self) -> str:
        """The stem, and a mark of the filters that were left out. Earlier releases gave no such mark."""
        return f"{self.stem}-f{self.job.written[:4]}" if self.job.is_partial and self.job.written else self.stem


def _slug(watch_id: str) -> str:
    return watch_id.rpartition("-")[0]


def settings_key(watch: UserURL, keys: Iterable[str]) -> str:
    return json.dumps([getattr(watch, key) for key in keys], sort_keys=True)


_CONTENT = tuple(key.name for key in WATCH_KEYS.values() if key.affects != "neither")
"""What a watch asks for, and what it makes of the reply."""
_TIMES = ("triggers", "timezone")
SETTINGS = tuple(key for key in WATCH_KEYS if key not in ("id", "title", "tags"))
_BY_CONTENT = (("title", *SETTINGS), ("title", *_CONTENT), SETTINGS, (*_CONTENT, *_TIMES), _CONTENT)
_BUT_ONE = (tuple(key for key in (*_CONTENT, *_TIMES) if key != edited) for edited in _CONTENT if edited != "filters")
_LIKENESSES = (*_BY_CONTENT[:2], ("title",), *_BY_CONTENT[2:], *_BUT_ONE, ("filters",), _TIMES, ())
"""The keys in which a job and its watch may still agree after edits, the most telling first."""


def give_ids(jobs: list[Wanted], stored: Mapping[str, UserURL], ids: Collection[str]) -> None:
    """Sets each job's `id` and `is_new`. `ids` has those of invalid watches too, which `stored` lacks."""
    for each in jobs:
        if each.has_key:
            _find_by_key(each, stored, ids)
    matcher = _Matcher(jobs, stored)
    plain = sorted((each for each in jobs if not each.has_key), key=lambda each: each.job.is_partial)
    matcher.pair([each for each in plain if each.own_stem != each.stem], lambda each: each.own_stem, _stem_of)
    matcher.pair(plain, lambda each: each.stem, _stem_of)
    matcher.pair(plain, lambda each: each.earlier_stem, _stem_of)
    # What remains may have been added by hand. But a marked id shows that its watch is another job's.
    marked = tuple({f"{each.stem}-f" for each in plain if each.job.is_partial})
    by_hand = [*plain, *(each for each in jobs if each.taken_id)]
    matcher.pair(by_hand, lambda _: "", lambda watch: None if watch.id.startswith(marked) else "", _BY_CONTENT)
    given = {each.id for each in jobs}
    numbers = defaultdict[str, Iterator[int]](lambda: count(2))
    for each in (each for each in jobs if not each.id):
        stem = each.id = _id_with_address(each) if each.taken_id else each.own_stem
        while each.id in given or each.id in stored:
            each.id = f"{stem}-{next(numbers[stem])}"
        each.is_new = each.id not in ids
        given.add(each.id)


def _find_by_key(wanted: Wanted, stored: Mapping[str, UserURL], ids: Collection[str]) -> None:
    """The id is the job's unless a watch of another address has it, which would leave this address unwatched."""
    other = stored.get(wanted.stem) or stored.get(wanted.earlier_stem)
    if other and other.url == wanted.as_stored.url:
        wanted.id = other.id
    elif _id_with_address(wanted) in ids:
        wanted.id = _id_with_address(wanted)
    elif other is None:
        wanted.id, wanted.is_new = wanted.stem, wanted.stem not in ids
    elif not wanted.is_named and _slug(default_id(other.url)) != _slug(other.id):
        wanted.id = other.id  # its id was made from the job's address, so it is the user who has moved it
    else:
        wanted.taken_id = other.id


def _id_with_address(wanted: Wanted) -> str:
    return f"{wanted.stem[:51]}-{fingerprint(wanted.stem, wanted.as_stored.url)[:6]}"


def _stem_and_number(watch_id: str) -> tuple[str, int]:
    found = _NUMBERED.fullmatch(watch_id)
    return (found[1], int(found[2] or 1)) if found else (watch_id, 1)


def _stem_of(watch: UserURL) -> str:
    return _stem_and_number(watch.id)[0]


class _Matcher:
    """Gives each stored watch to one job at most."""

    def __init__(self, jobs: list[Wanted], stored: Mapping[str, UserURL]) -> None:
        given = {each.id for each in jobs}
        self._free = {name: stored[name] for name in sorted(stored, key=_stem_and_number) if name not in given}

    def pair(
        self,
        jobs: list[Wanted],
        family_of_job: Callable[[Wanted], str],
        family_of_watch: Callable[[UserURL], str | None],
        likenesses: Iterable[tuple[str, ...]] = _LIKENESSES,
    ) -> None:
        """Within each family, pairs the most alike first, so that a new job cannot take an old one's watch."""
        for keys in likenesses:
            jobs = [each for each in jobs if not each.id]
            families = set(map(family_of_job, jobs))
            alike = defaultdict[tuple[str | None, str], deque[str]](deque)
            for watch in self._free.values():
                if (family := family_of_watch(watch)) in families and (watch.title or "title" not in keys):
                    alike[family, settings_key(watch, keys)].append(watch.id)
            for each in jobs if alike else ():
                if found := alike.get((family_of_job(each), settings_key(each.as_stored, keys))):
                    each.id = found.popleft()
                    del self._free[each.id]
