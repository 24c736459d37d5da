"""Handing work to the process and spider stages."""

from datetime import datetime

from feedscout.model.messages import Errand, ErrandCause, Job
from feedscout.model.records import to_record
from feedscout.model.source import Source
from feedscout.model.state import WatchState
from feedscout.model.watch import UserURL, WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.visit import Visit


def send_job(backend: Backend, job: Job) -> None:
    backend.jobs.send(str(job.watch), to_record(job))


def send_errand(backend: Backend, watch: UserURL, errand: Errand) -> None:
    backend.errands.send(watch.source.host, to_record(errand))


def start_errand(backend: Backend, state: WatchState, cause: ErrandCause, since: datetime) -> int:
    """Returns its number."""
    errand = Errand(watch=state.watch.ref, cause=cause, since=since, number=state.errand_number(since))
    send_errand(backend, state.watch, errand)
    return errand.number


def second_round(backend: Backend, source: Source, made: Visit, served: set[WatchRef], since: datetime) -> None:
    """Runs after a reused fetch too, in case the worker that made it died before this point."""
    latest = made.source.latest
    if made.outcome == "postponed" or latest is None or latest.error:
        return
    others = set(backend.store.followers(source.key, always_refresh=True)) - served
    for state in backend.store.states(others).values():
        watch = state.watch
        if watch.paused:
            continue
        if watch.source.is_file:
            if made.outcome == "fetched" and latest.snapshot == latest.number:
                start_errand(backend, state, "shared", since)
        elif watch.source.key == source.key and not state.is_current(made.source):
            send_job(backend, Job(watch=watch.ref, source=source.key, result=latest))
