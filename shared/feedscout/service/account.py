"""One user's watches and feeds."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from feedscout.document import document_of, parse_watch
from feedscout.errors import InputError, MissingError, PlatformError, Remedy, TakenError
from feedscout.feeds.formats import FORMATS
from feedscout.model.records import fingerprint
from feedscout.model.watch import UserURL, WatchRef
from feedscout.modules.recipe import file_module
from feedscout.pipeline.ports import Key, Record
from feedscout.pipeline.publish import rotate_collection, rotate_watch
from feedscout.pipeline.store import document_key, watch_of
from feedscout.pipeline.sync import record_of, watch_in
from feedscout.service.checks import Roster, missing
from feedscout.service.platform import Platform
from feedscout.service.secrets import Secrets
from feedscout.service.status import statuses_of


@dataclass(frozen=True)
class FeedChoice:
    """A watch's feed, a tag's, or with neither the feed of all the user's watches."""

    watch: str | None = None
    tag: str | None = None


class Account(Roster):
    def __init__(self, platform: Platform, owner: str) -> None:
        super().__init__(platform, owner)
        self.secrets = Secrets(platform.backend, owner)

    def parse(self, document: object, *, trusted: bool = False) -> UserURL:
        """`trusted`: the operator typed it, so on their own machine its host may be private."""
        watch = parse_watch(document, self.owner, trusted=trusted and self._backend.is_local)
        self.secrets.credentials_of(watch)
        return watch

    def add(self, watch: UserURL) -> None:
        """Adding the very same watch again is fine. Another under its id would be lost, so that is refused."""
        row = self._backend.table.get(document_key(watch.ref))
        if row and row.record != record_of(self.secrets.sealed(watch, {})):
            raise TakenError(f"the watch {watch.id!r} exists with other settings", Remedy.CHOOSE_ID)
        self.save([watch])

    def save(self, watches: Sequence[UserURL]) -> dict[str, str]:
        """Creates or updates. Returns "created", "updated" or "unchanged" by id."""
        values: dict[str, str] = {}
        records = {document_key(watch.ref): record_of(self.secrets.sealed(watch, values)) for watch in watches}
        self.secrets.put_away(values)
        stored = {row.key: row.record for row in self._backend.table.get_many(records)}
        self._write({key: new for key, new in records.items() if stored.get(key) != new or not self._is_live(key, new)})
        return {
            watch_of(key).id: "created" if key not in stored else "unchanged" if stored[key] == record else "updated"
            for key, record in records.items()
        }

    def set_secret(self, name: str, value: str) -> list[str]:
        """Returns the ids of the watches that use it, and now have the new value."""
        ids = self.secrets.set(name, value)
        self._write({row.key: row.record for row in map(self._document, ids)})
        return ids

    def set_paused(self, ids: Sequence[str], paused: bool) -> None:
        rows = [self._document(watch_id) for watch_id in ids]
        self._write({row.key: row.record | {"paused": paused} for row in rows})
        for watch in (watch_of(row.key) for row in rows):
            if (receipt := self._store.receipt(watch).get()) and receipt.error:
                raise InputError(f"the watch {watch.id!r} is invalid, so nothing changed: {receipt.error}")

    def pin(self, watch_id: str, url: str, *, trusted: bool = False) -> None:
        """Tells a file watch that this address is its file now."""
        watch = self.watch(watch_id)
        options = file_module(watch).model_dump(exclude_defaults=True) | {"pin": url}
        self.save([self.parse(document_of(watch) | {"module": {"file": options}}, trusted=trusted and watch.trusted)])

    def remove(self, ids: Sequence[str]) -> None:
        keys = [self._document(watch_id).key for watch_id in ids]
        self._backend.table.delete(keys)
        cells = [cell(watch_of(key)) for key in keys for cell in (self._store.state, self._store.receipt)]
        self._platform.settle(lambda: not self._backend.table.get_many(cell.key for cell in cells))

    def show(self, watch_id: str) -> dict[str, Any]:
        return statuses_of(self._backend, [self.ref(watch_id)])[0]

    def show_all(self) -> list[dict[str, Any]]:
        return statuses_of(self._backend, self._refs())

    def watch(self, watch_id: str) -> UserURL:
        """As it is stored. Raises InputError if it was written straight into the table, and wrongly."""
        return watch_in(self._document(watch_id), is_local=self._backend.is_local)

    def watches(self) -> list[UserURL]:
        """The valid ones, as they are stored."""
        found = []
        for row in self._store.documents(self.owner):
            with suppress(InputError):
                found.append(watch_in(row, is_local=self._backend.is_local))
        return found

    def feed(self, choice: FeedChoice, format_name: str) -> bytes:
        data = self._backend.bucket.get(FORMATS[format_name].path(self._token(choice)))
        if data is None:
            raise PlatformError("this feed has not been published yet", Remedy.CHECK_WATCH)
        return data

    def feed_url(self, choice: FeedChoice, format_name: str = "rss") -> str:
        return FORMATS[format_name].url(self._backend.feed_base(), self._token(choice))

    def rotate(self, choice: FeedChoice) -> None:
        self._token(choice)
        if choice.watch:
            rotate_watch(self._backend, WatchRef(self.owner, choice.watch))
        else:
            rotate_collection(self._backend, self.owner, choice.tag)

    def _token(self, choice: FeedChoice) -> str:
        if choice.watch:
            state = self._store.state(watch_of(self._document(choice.watch).key)).get()
            if state is None:
                raise InputError(f"the watch {choice.watch!r} has no feed", Remedy.SHOW_WATCH)
            return state.feed_token
        collection = self._store.collection(self.owner, choice.tag).get()
        if collection is None:
            tags = self._store.tags(self.owner)
            raise missing("tag", choice.tag, tags) if choice.tag else MissingError("there are no watches yet")
        return collection.feed_token

    def _write(self, records: dict[Key, Record]) -> None:
        # The same document may be written again, and its old receipt would pass for the new answer.
        self._backend.table.delete(
            self._store.receipt(watch_of(key)).key for key, new in records.items() if self._answered(key, new)
        )
        self._backend.table.put_all(records)
        waiting = list(records)

        def is_done() -> bool:
            while waiting and self._answered(waiting[-1], records[waiting[-1]]):
                waiting.pop()
            return not waiting

        self._platform.settle(is_done)

    def _is_live(self, key: Key, record: Record) -> bool:
        """Otherwise it is written again, which wakes the sync stage."""
        receipt, state = self._store.receipt(watch_of(key)).get(), self._store.state(watch_of(key)).get()
        if not (receipt and state and receipt.document == fingerprint(record) and receipt.error is None):
            return False
        return not state.watch.login_hash or self.secrets.is_admitted(state.watch)

    def _answered(self, key: Key, record: Record) -> bool:
        receipt = self._store.receipt(watch_of(key)).get()
        return receipt is not None and receipt.document == fingerprint(record)
