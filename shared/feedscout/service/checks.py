"""Checks watches now, and reports what came of each."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from feedscout.errors import MissingError
from feedscout.model.messages import CheckRequest, Report
from feedscout.model.news import News
from feedscout.model.state import WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import Row
from feedscout.pipeline.store import Store, document_key, watch_of
from feedscout.service.platform import Platform


@dataclass(frozen=True)
class Checked:
    """What came of checking one watch now."""

    id: str
    error: str | None
    note: str | None
    """Why the page was not fetched just now."""
    is_held: bool
    news: list[News]
    running: int | None = None
    """The number of a file watch's check that was not awaited."""
    found_minor: bool = False
    """It found a minor change, with news or without."""


def check_now(
    platform: Platform, watches: Sequence[WatchRef], *, even_paused: bool, awaits_files: bool
) -> list[Checked]:
    """Runs the fetch stage, and waits until the feeds are written. A crawl may take minutes: see `awaits_files`."""
    store = platform.backend.store
    platform.settle(lambda: True)
    before = store.states(watches)
    watches = [watch for watch in watches if even_paused or watch not in before or not before[watch].watch.paused]
    reports = platform.check([CheckRequest(watch, "manual") for watch in watches], before)
    running = {report.watch for report in reports if report.outcome == "queued" and not awaits_files}
    awaited = {report.watch: report.awaits for report in reports if report.awaits and report.watch not in running}

    unchanged = before.keys() & {each.watch for each in reports if each.outcome == "fetched" and not each.awaits}
    after = {watch: before[watch] for watch in unchanged}

    def is_done() -> bool:
        for watch, state in (states := store.states(awaited)).items():
            if state.is_past(awaited[watch]) and state.published == state.feed_version:
                del awaited[watch]
                if not state.watch.source.is_file:  # a file may yet get news from another watch's job
                    after[watch] = state
        return not awaited.keys() & states.keys()

    platform.settle(is_done)
    after |= store.states({*watches} - after.keys())
    return [
        Checked(report.watch.id, None, None, False, [], running=report.awaits)
        if report.watch in running
        else _result_of(store, report, before.get(report.watch), after.get(report.watch))
        for report in reports
    ]


def _result_of(store: Store, report: Report, before: WatchState | None, after: WatchState | None) -> Checked:
    watch = report.watch
    if after is None or report.outcome == "crashed":
        receipt = store.receipt(watch).get()
        return Checked(watch.id, (receipt and receipt.refusal) or report.note or "it was removed", None, False, [])
    known = set(before.entries if before else ())
    fresh = [f"{after.uid}/{key}" for key in after.entries if key not in known]
    is_held, note = report.outcome == "postponed", report.note
    if report.outcome == "queued" and after.file_state:
        is_held, note = after.file_state.is_held, after.file_state.note
    news = [entry.news for entry in store.entries(fresh)]
    found_minor = after.last_minor != (before.last_minor if before else None)
    return Checked(watch.id, None if is_held else after.last_error, note, is_held, news, found_minor=found_minor)


class WatchIndex:
    """Finds one user's watches by id, and checks them. It is apart from `Account`, which is slow to import."""

    def __init__(self, platform: Platform, owner: str) -> None:
        self._platform = platform
        self._backend = platform.backend
        self._store = platform.backend.store
        self.owner = owner

    @property
    def backend(self) -> Backend:
        return self._backend

    def ref(self, watch_id: str) -> WatchRef:
        """Raises MissingError unless the user has this watch."""
        return watch_of(self._document(watch_id).key)

    def ids(self) -> list[str]:
        return [watch.id for watch in self._refs()]

    def check(self, ids: Sequence[str]) -> list[Checked]:
        """Checks these watches, or with no ids all that are not paused."""
        watches = list(dict.fromkeys(map(self.ref, ids))) or self._refs()
        return check_now(self._platform, watches, even_paused=bool(ids), awaits_files=True)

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
    """The error for a name that the user does not have, with the nearest that they do."""
    nearest = get_close_matches(name[:200], known, n=1) or [other for other in known if other.startswith(name)]
    return MissingError(f"there is no {kind} {name[:70]!r}" + (f"; did you mean {nearest[0]!r}?" if nearest else ""))
