"""A fetch that was recorded reaches its watches, even if its worker dies before it has queued their jobs.

Otherwise the next fetch would take its place, and a page that changed and changed back would go untold. The debts
ride on the write that records the fetch, and the next one clears them, so they cost no write of their own.
"""

from collections.abc import Collection, Sequence

from feedscout.model.messages import Job
from feedscout.model.records import to_record
from feedscout.model.source import Recipient, Source, SourceState
from feedscout.model.state import WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend


def send_job(backend: Backend, job: Job) -> None:
    backend.jobs.send(str(job.watch), to_record(job))


def with_debts(backend: Backend, source: Source, recorded: SourceState, due: Sequence[WatchState]) -> SourceState:
    """`recorded` holds a fetch that is about to be written."""
    latest, states = recorded.latest, {state.watch.ref: state for state in due}
    if latest is None or latest.error or source.is_file:
        return recorded.owing(())
    if latest.number == recorded.same_since:
        eager = _states(backend, backend.store.followers(source.key, always_refresh=True), due)
        states |= {state.watch.ref: state for state in eager if not state.watch.paused}
    behind = (state for state in states.values() if _is_behind(state, source, recorded))
    return recorded.owing(Recipient(state.watch.owner, state.watch.id, state.uid) for state in behind)


def pay_debts(backend: Backend, source: Source, stored: SourceState, due: Sequence[WatchState]) -> None:
    """Before `stored.latest` is replaced. A job that is still in the queue is sent twice, which does no harm."""
    owed = {WatchRef(each.owner, each.id): each.uid for each in stored.owed}
    for state in _states(backend, owed, due):
        if state.uid == owed[state.watch.ref] and _is_behind(state, source, stored):
            send_job(backend, Job(watch=state.watch.ref, source=source.key, result=stored.latest, is_spare=True))


def _is_behind(state: WatchState, source: Source, stored: SourceState) -> bool:
    return state.watch.source.key == source.key and not state.has_handled(stored.same_since)


def _states(backend: Backend, watches: Collection[WatchRef], due: Sequence[WatchState]) -> list[WatchState]:
    """Reads only those that are not at hand."""
    states = {state.watch.ref: state for state in due}
    if others := {*watches} - states.keys():
        states |= backend.store.states(others)
    return [states[watch] for watch in watches if watch in states]
