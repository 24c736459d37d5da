"""Handing work to the process and spider stages."""

from collections.abc import Sequence
from datetime import datetime

from feedscout.fetch.client import Client
from feedscout.model.messages import Errand, ErrandCause, Job
from feedscout.model.records import to_record
from feedscout.model.source import Source
from feedscout.model.state import WatchState
from feedscout.model.watch import UserURL, WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.image_cache import ImageCache
from feedscout.pipeline.pending_jobs import send_job
from feedscout.pipeline.visit import Visit


def send_errand(backend: Backend, watch: UserURL, errand: Errand) -> None:
    backend.errands.send(watch.source.host, to_record(errand))


def start_errand(backend: Backend, state: WatchState, cause: ErrandCause, since: datetime) -> int:
    """Returns its number."""
    errand = Errand(watch=state.watch.ref, cause=cause, since=since, number=state.errand_number(since))
    send_errand(backend, state.watch, errand)
    return errand.number


def hand_over(backend: Backend, client: Client, watches: Sequence[WatchState], made: Visit) -> set[WatchRef]:
    """Sends the source's latest fetch to those of its watches that it gives work, and returns them."""
    latest, sent = made.source.latest, set[WatchRef]()
    if latest is None or not watches:
        return sent
    source = watches[0].watch.source
    urls = {each.url: None for state in watches if state.watch.check_embedded_resources for each in state.resources}
    looked = ImageCache(backend, client, source, latest.number).look(() if latest.error else list(urls))
    found = {each.url: each for each in looked}
    for state in watches:
        own = state.resources if state.watch.check_embedded_resources else ()
        resources = tuple(found.get(each.url, each) for each in own)
        if not state.is_current(made.source) or (resources != own and not state.is_past(latest.number)):
            send_job(backend, Job(watch=state.watch.ref, source=source.key, result=latest, resources=resources))
            sent.add(state.watch.ref)
    return sent


def second_round(
    backend: Backend, client: Client, source: Source, made: Visit, served: set[WatchRef], since: datetime
) -> None:
    """Runs after a reused fetch too, in case the worker that made it died before this point."""
    latest = made.source.latest
    if made.outcome == "postponed" or latest is None or latest.error:
        return
    others = set(backend.store.followers(source.key, always_refresh=True)) - served
    states = [state for state in backend.store.states(others).values() if not state.watch.paused]
    for state in states:
        if state.watch.source.is_file and made.outcome == "fetched" and latest.snapshot == latest.number:
            start_errand(backend, state, "shared", since)
    pages = [state for state in states if state.watch.source.key == source.key and not source.is_file]
    hand_over(backend, client, pages, made)
