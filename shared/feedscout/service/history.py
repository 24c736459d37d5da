"""Reads a watch's past: its entries, its log of changes, its kept versions and their differences, and its values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from urllib.parse import quote

from feedscout.errors import CheckError, MissingError
from feedscout.feeds.render import with_public_addresses
from feedscout.filters import FILTERS
from feedscout.healing.replacements import Replacements
from feedscout.model.change_log import ChangeLog, PartChange
from feedscout.model.files import FileFacts
from feedscout.model.memory import Memory
from feedscout.model.news import STATUS, FeedEntry
from feedscout.model.state import PageVersion, WatchState
from feedscout.model.urldata import URLData
from feedscout.model.watch import Step, WatchRef, name_of
from feedscout.modules.base import Verdict
from feedscout.modules.review import PreviousCheck, review
from feedscout.pipeline.archive import edition_key
from feedscout.pipeline.backend import Backend
from feedscout.values.value import Point, history

_MORE_CHANGES = re.compile(r" \(and [\d,]+ more changes?\)$")


@dataclass(frozen=True)
class LoggedEntry:
    """An entry, with the log's record of each part of the page that it tells of."""

    entry: FeedEntry
    changes: Sequence[PartChange]


@dataclass(frozen=True)
class WatchHistory:
    backend: Backend
    state: WatchState

    @classmethod
    def of(cls, backend: Backend, watch: WatchRef) -> "WatchHistory":
        state = backend.store.states([watch]).get(watch)
        if state is None:
            raise MissingError(f"the watch {watch.id!r} has no history, as it has never been valid")
        return cls(backend, state)

    def entries(self, after: str, limit: int) -> tuple[list[FeedEntry], str | None]:
        """A page of the entries older than the key `after`, if given. Also the next page's `after`, if there is one."""
        keys, base = [key for key in self.state.entries if not after or key < after], self.backend.feed_base()
        entries = [
            replace(entry, news=replace(entry.news, html=with_public_addresses(entry.news.html, base)))
            for entry in self.backend.store.entries(f"{self.state.uid}/{key}" for key in keys[:limit])
        ]
        return entries, keys[limit - 1] if len(keys) > limit else None

    def all_entries(self) -> list[FeedEntry]:
        return self.entries("", len(self.state.entries))[0]

    @cached_property
    def change_log(self) -> ChangeLog:
        return ChangeLog.of(self._memory)

    def logged(self, entries: Sequence[FeedEntry]) -> list[LoggedEntry]:
        """Those of the entries that tell of changes in the log, newest first.

        One check may also make entries for items and pictures, so among several the title decides.
        """
        found = []
        for at in dict.fromkeys(each.at for each in self.change_log.told):
            changes = [each for each in self.change_log.told if each.at == at]
            titles = {_MORE_CHANGES.sub("", each.title) for each in changes}
            made = [each for each in entries if each.news.published == at and STATUS not in each.news.categories]
            made = [each for each in made if len(made) == 1 or _MORE_CHANGES.sub("", each.news.title) in titles]
            found += [LoggedEntry(each, changes) for each in made[-1:]]
        return found

    def editions(self) -> list[tuple[FileFacts, str]]:
        """A file watch's kept editions, newest first, each with its address."""
        kept, base = self.state.file_state.editions if self.state.file_state else (), self.backend.feed_base()
        return [(facts, f"{base}/{quote(edition_key(self.state.uid, facts))}") for facts in kept]

    def values(self) -> list[Point]:
        """The values that a watch of a value or of a product has seen, oldest first."""
        return history(self._memory) if "value" in (name_of(self.state.watch.module), self.state.chosen) else []

    def difference(self, old: int, new: int, *, strict: bool = False) -> Verdict:
        """Compares two versions, by their numbers, with the watch's present filters but not its conditions.

        Raises CheckError if one of them cannot be read so.
        """
        watch = self.state.watch
        filters = tuple(step for step in watch.filters if not FILTERS[name_of(step)].is_condition)
        module: Step = {"diff": {"strict": strict}}
        if name_of(watch.module) == "visual":  # its page may have no text
            module = {"visual": 0} if strict else watch.module
        as_diff = replace(watch, filters=filters, module=module, check_embedded_resources=False)
        as_diff = replace(as_diff, rules=() if strict else watch.rules)
        earlier, later = self._page(old), self._page(new)
        # The minor changes count as shown, so that they come in the verdict alone and are not folded under its entry.
        memory = Replacements.from_memory(self._memory).into(ChangeLog(shown_until=later.fetched_at).to_memory())
        reviewed = review(as_diff, later, PreviousCheck(earlier, filters, memory), has_lasted=True)
        if reviewed.is_first:
            raise CheckError("the watch's filters find nothing in the first of the two versions")
        return reviewed.verdict

    def _page(self, number: int) -> URLData:
        kept: PageVersion | None = next((each for each in self.state.versions if each.snapshot == number), None)
        page = self.backend.archive.baseline(self.state.uid, kept) if kept else None
        if not (kept and page):
            raise MissingError(f"the version {number} is not kept")
        return replace(page, fetched_at=kept.at)

    @cached_property
    def _memory(self) -> Memory:
        return self.backend.archive.memory(self.state.uid, self.state.baseline) if self.state.baseline else {}
