"""Summarises all of a user's watches for lists, and searches them."""

from dataclasses import dataclass, replace
from datetime import datetime

from feedscout.model.records import from_record
from feedscout.model.state import WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.store import watch_of
from feedscout.service.status import status_name

_NOT_IN_SUMMARY = ("entries", "ignored", "healed", "resources", "versions", "previous")


@dataclass(frozen=True)
class WatchSummary:
    """What the list of watches shows of one."""

    id: str
    status: str
    state: WatchState | None = None
    """Without its lists. None while the watch has never been valid."""
    invalid: str | None = None

    @property
    def name(self) -> str:
        return self.state.name if self.state else self.id

    @property
    def tags(self) -> tuple[str, ...]:
        return self.state.watch.tags if self.state else ()

    @property
    def last_change(self) -> datetime | None:
        return self.state.last_change if self.state else None

    def matches(self, search: str, tag: str, statuses: tuple[str, ...]) -> bool:
        """Whether it has the tag and a status, and each word of the search is in its name, id, address or tags."""
        text = " ".join([self.name, self.id, self.state.watch.url if self.state else "", *self.tags]).casefold()
        return (
            all(word in text for word in search.casefold().split())
            and (not tag or tag.casefold() in map(str.casefold, self.tags))
            and (not statuses or self.status in statuses)
        )


def summaries_of(backend: Backend, owner: str) -> list[WatchSummary]:
    """Summarises all of a user's watches, in the order of their ids, with three queries."""
    store = backend.store

    def records(key: tuple[str, str]) -> dict[str, dict[str, object]]:
        return {row.key.sk.removeprefix(key[1]): row.record for row in backend.table.query(*key)}

    anyone = WatchRef(owner, "")
    states, receipts = records(store.state(anyone).key), records(store.receipt(anyone).key)
    summaries = []
    for watch_id in (watch_of(row.key).id for row in store.documents(owner)):
        summary = WatchSummary(watch_id, "new")
        if (record := states.get(watch_id)) and not record.get("removed"):
            state = from_record(WatchState, {key: value for key, value in record.items() if key not in _NOT_IN_SUMMARY})
            summary = WatchSummary(watch_id, status_name(state), state)
        error = receipts.get(watch_id, {}).get("error")
        summaries.append(replace(summary, status="invalid", invalid=str(error)) if error else summary)
    return summaries
