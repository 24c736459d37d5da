"""Defines the stored state of a feed that mixes watches, and chooses what it lists."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from feedscout.model.news import Kind, LeftOut, kind_of, number_of
from feedscout.model.records import ONLY_IF_SET, stored_as
from feedscout.model.retention import HOUR, latest_number, noting_cut, recent_since, room_for
from feedscout.model.state import KEPT_ENTRIES

SINGLE_STATUSES = 5
"""How many status entries of one kind and hour stand by themselves. The rest make one entry."""
MAX_SINGLE_STATUSES = 200
MAX_BATCHED_STATUSES = 2000

_Group = tuple[Kind, int]
"""A kind of status entry, and an hour."""


@dataclass(frozen=True)
class Batch:
    """Status entries of one kind and hour, which the feed shows as one."""

    paths: tuple[str, ...]
    version: int
    """Part of its id. It is new whenever a reader who has seen the batch must see it again."""
    number: int
    """Its date, as a fetch number."""

    @property
    def group(self) -> _Group:
        return _group(self.paths[0])


@dataclass(frozen=True, kw_only=True)
class Collection:
    """The feed of a tag, or of all of a user's watches."""

    uid: str
    feed_token: str
    retired_tokens: tuple[str, ...] = ()
    feed_version: int = field(default=1, metadata=stored_as("edition"))
    entries: tuple[str, ...] = ()
    """`uid/key` of each entry, newest first."""
    batches: tuple[Batch, ...] = field(default=(), metadata=ONLY_IF_SET)
    left_out: LeftOut | None = field(default=None, metadata=ONLY_IF_SET)
    first_key: str | None = None
    """Earlier keys are never listed: a release that kept only 100 had dropped them, and they would pass for news.

    None while the row is as that release left it.
    """
    has_files: bool = False
    summarised_until: datetime | None = None
    """The end of the last week whose minor changes were gathered into an entry."""

    @property
    def paths(self) -> list[str]:
        """Of the batched entries too."""
        return [*self.entries, *(path for batch in self.batches for path in batch.paths)]

    def listing(self, uid: str, keys: Iterable[str], now: datetime, left_out: LeftOut | None = None) -> "Collection":
        """The collection with these as all the entries of `uid`, as far as there is room. Safe to repeat.

        `left_out` is what the watch's own feed says. The caller raises `feed_version`.
        """
        first_key = self.first_key
        if first_key is None:
            first_key = _key(self.entries[-1]) if len(self.entries) >= KEPT_ENTRIES else ""
        offered = {f"{uid}/{key}" for key in keys if key >= first_key}
        gone = {path for path in self.paths if path.startswith(f"{uid}/")} - offered
        single, added = {*self.entries} - gone, _newest_first(offered - {*self.paths})
        batched = {*self.paths} - single - gone
        latest = latest_number(map(_key, (*single, *batched, *added)), now)
        since = recent_since(latest)

        groups = Counter(_group(path) for path in single if _is_status(path) and _number(path) >= since)
        for path in reversed(added):
            if not _is_status(path):
                single.add(path)
            elif _number(path) >= since:  # an older one may have been in a batch
                has_room = groups[_group(path)] < SINGLE_STATUSES and groups.total() < MAX_SINGLE_STATUSES
                (single if has_room else batched).add(path)
                groups[_group(path)] += has_room

        entries = _with_room(_newest_first(single), since)
        batches = self._batches(path for path in batched if _number(path) // HOUR >= since // HOUR)
        new = replace(self, entries=entries, batches=batches, first_key=first_key)
        cut = [*map(_number, (single | batched) - {*new.paths}), *([left_out.newest] if left_out else ())]
        return replace(new, left_out=noting_cut(self.left_out, cut, latest))

    def _batches(self, paths: Iterable[str]) -> tuple[Batch, ...]:
        """A batch keeps its id while it only loses entries, or only gains "Now watching"."""
        by_worth = sorted(_newest_first(paths), key=lambda path: kind_of(_key(path)) is Kind.WATCHING)
        members: dict[_Group, list[str]] = defaultdict(list)
        for path in by_worth[:MAX_BATCHED_STATUSES]:
            members[_group(path)].append(path)
        earlier, batches = {batch.group: batch for batch in self.batches}, []
        for group, listed in sorted(members.items()):
            old = earlier.get(group)
            if old and (group[0] is Kind.WATCHING or {*listed} <= {*old.paths}):
                batches.append(replace(old, paths=tuple(listed)))
            else:
                batches.append(Batch(tuple(listed), self.feed_version, _number(listed[0])))
        return tuple(batches)


def _with_room(paths: Sequence[str], since: int) -> tuple[str, ...]:
    """Of paths that are newest first, those that stay.

    Recent changes have the first claim, then the newest of the older ones, then what first checks found. Watches take
    turns, so the busiest lose their oldest entries before a quiet one loses any.
    """
    newest, changes = {*paths[:KEPT_ENTRIES]}, [path for path in paths if kind_of(_key(path)) is Kind.CHANGE]
    wanted = [path for path in paths if _number(path) >= since or path in newest]
    statuses, older = filter(_is_status, wanted), (path for path in changes[:KEPT_ENTRIES] if _number(path) < since)
    found_first = (path for path in wanted if kind_of(_key(path)) is Kind.FIRST)
    ranked = [*_in_turns(path for path in changes if _number(path) >= since), *older, *_in_turns(found_first)]
    kept = {*statuses, *ranked[: room_for([*map(_key, ranked)])]}
    return tuple(path for path in paths if path in kept)


def _in_turns(paths: Iterable[str]) -> list[str]:
    """Each watch's first, then each one's second, and so on."""
    taken, turns = Counter[str](), {}
    for path in paths:
        taken[uid := path.partition("/")[0]] += 1
        turns[path] = taken[uid]
    return sorted(turns, key=turns.__getitem__)


def _newest_first(paths: Iterable[str]) -> list[str]:
    return sorted(paths, key=lambda path: path.split("/")[::-1], reverse=True)


def _key(path: str) -> str:
    return path.partition("/")[2]


def _number(path: str) -> int:
    return number_of(_key(path))


def _group(path: str) -> _Group:
    return kind_of(_key(path)), _number(path) // HOUR


def _is_status(path: str) -> bool:
    return kind_of(_key(path)) not in (Kind.CHANGE, Kind.FIRST)
