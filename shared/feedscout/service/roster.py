"""One user's watches by name, and checking them. It loads no parser, so `feedscout check` starts quickly."""

from collections.abc import Sequence
from difflib import get_close_matches

from feedscout.model.errors import MissingError
from feedscout.model.watch import WatchRef
from feedscout.pipeline.ports import Row
from feedscout.pipeline.store import document_key, watch_of
from feedscout.service.checking import Checked, check_now
from feedscout.service.platform import Platform


class Roster:
    def __init__(self, platform: Platform, owner: str) -> None:
        self._platform = platform
        self._backend = platform.backend
        self._store = platform.backend.store
        self.owner = owner

    def ref(self, watch_id: str) -> WatchRef:
        """Raises MissingError unless the user has this watch."""
        return watch_of(self._document(watch_id).key)

    def ids(self) -> list[str]:
        return [watch.id for watch in self._refs()]

    def check(self, ids: Sequence[str], *, awaits_files: bool = True) -> list[Checked]:
        """With no ids, every watch that is not paused. A crawl may take minutes, so a caller need not await it."""
        watches = list(dict.fromkeys(map(self.ref, ids))) or self._refs()
        return check_now(self._platform, watches, even_paused=bool(ids), awaits_files=awaits_files)

    def _refs(self) -> list[WatchRef]:
        return [watch_of(row.key) for row in self._store.documents(self.owner)]

    def _document(self, watch_id: str) -> Row:
        # Anything longer is no id, and might be no valid key either.
        is_plausible = 0 < len(watch_id) <= 200 and watch_id.isprintable()
        row = self._backend.table.get(document_key(WatchRef(self.owner, watch_id))) if is_plausible else None
        if row is None:
            raise missing("watch", watch_id, self.ids())
        return row


def missing(kind: str, name: str, known: list[str]) -> MissingError:
    nearest = get_close_matches(name[:200], known, n=1) or [other for other in known if other.startswith(name)]
    return MissingError(f"there is no {kind} {name[:70]!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else ""))
