"""Checking watches now, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from feedscout.model.messages import CheckRequest, Report
from feedscout.model.news import News
from feedscout.model.state import WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.store import Store
from feedscout.service.platform import Platform


@dataclass(frozen=True)
class Checked:
    id: str
    error: str | None
    note: str | None
    """Why the page was not fetched just now."""
    is_held: bool
    news: list[News]
    running: int | None = None
    """The number of a file watch's check that was not awaited."""


def check_now(
    platform: Platform, watches: Sequence[WatchRef], *, even_paused: bool, awaits_files: bool
) -> list[Checked]:
    store = platform.backend.store
    platform.settle(lambda: True)
    before = store.states(watches)
    watches = [watch for watch in watches if even_paused or watch not in before or not before[watch].watch.paused]
    reports = platform.check([CheckRequest(watch, "manual") for watch in watches])
    running = {report.watch for report in reports if report.outcome == "queued" and not awaits_files}
    awaited = {report.watch: report.awaits for report in reports if report.awaits and report.watch not in running}

    def is_done() -> bool:
        for watch, state in (states := store.states(awaited)).items():
            if state.is_past(awaited[watch]) and state.published == state.edition:
                del awaited[watch]
        return not awaited.keys() & states.keys()

    platform.settle(is_done)
    unmoved = {report.watch for report in reports if report.outcome == "fetched" and not report.awaits} & before.keys()
    after = store.states({*watches} - unmoved) | {watch: before[watch] for watch in unmoved}
    return [
        Checked(report.watch.id, None, None, False, [], running=report.awaits)
        if report.watch in running
        else _checked(store, report, before.get(report.watch), after.get(report.watch))
        for report in reports
    ]


def _checked(store: Store, report: Report, before: WatchState | None, after: WatchState | None) -> Checked:
    watch = report.watch
    if after is None or report.outcome == "crashed":
        receipt = store.receipt(watch).get()
        return Checked(watch.id, (receipt and receipt.error) or report.note or "it was removed", None, False, [])
    known = set(before.entries if before else ())
    fresh = [f"{after.uid}/{key}" for key in after.entries if key not in known]
    is_held, note = report.outcome == "postponed", report.note
    if report.outcome == "queued" and after.trail:
        is_held, note = after.trail.is_held, after.trail.note
    news = [entry.news for entry in store.entries(fresh)]
    return Checked(watch.id, None if is_held else after.last_error, note, is_held, news)
