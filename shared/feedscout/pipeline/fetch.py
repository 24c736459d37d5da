"""The fetch stage: from due watches to work for the later stages. It parses nothing and changes no watch."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import datetime, timedelta

from feedscout.model.messages import Cause, CheckRequest, Job, Report
from feedscout.model.state import WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.dispatch import second_round, send_job, start_errand
from feedscout.pipeline.visit import Visit, visit
from feedscout.web.client import Client

log = logging.getLogger(__name__)

PARALLEL_HOSTS = 10
_EARLY = timedelta(seconds=5)
"""How far the scheduler's clock may run ahead of ours."""


@dataclass(frozen=True)
class _Due:
    state: WatchState
    is_manual: bool


def fetch(backend: Backend, requests: Iterable[CheckRequest]) -> list[Report]:
    """One report for each watch asked for. `crashed` means that our own storage failed: ask again."""
    causes: dict[WatchRef, set[Cause]] = defaultdict(set)
    for request in requests:
        causes[request.watch].add(request.cause)
    states, began = backend.store.states(causes), backend.now()
    reports: dict[WatchRef, Report] = {}
    hosts: dict[str, dict[str, list[_Due]]] = defaultdict(lambda: defaultdict(list))
    for watch, its_causes in causes.items():
        if reason := _reason_to_skip(states.get(watch), its_causes, began):
            reports[watch] = Report(watch=watch, outcome="skipped", note=reason)
        elif states[watch].watch.source.is_file:
            number = start_errand(backend, states[watch], "manual" if "manual" in its_causes else "scheduled", began)
            reports[watch] = Report(watch=watch, outcome="queued", awaits=number)
        else:
            source = states[watch].watch.source
            hosts[source.host][source.key].append(_Due(states[watch], "manual" in its_causes))
    with ThreadPoolExecutor(PARALLEL_HOSTS) as pool:
        for done in pool.map(lambda sources: list(_check_host(backend, sources.values(), began)), hosts.values()):
            reports.update((report.watch, report) for report in done)
    return [reports[watch] for watch in causes]


def _reason_to_skip(state: WatchState | None, causes: set[Cause], now: datetime) -> str | None:
    if state is None:
        return "there is no such watch"
    if "manual" in causes:
        return None
    if state.watch.paused:
        return "the watch is paused"
    if "retry" in causes and state.retry_at and state.retry_at <= now + _EARLY:
        return None
    if "trigger" not in causes:
        return "no retry is due"
    return "the watch is backing off" if state.backing_off(now) else None


def _check_host(backend: Backend, sources: Iterable[list[_Due]], began: datetime) -> Iterator[Report]:
    with ExitStack() as stack:
        clients: dict[bool, Client] = {}  # a connection to a private host is not for untrusted watches
        for due in sources:
            source = due[0].state.watch.source
            if source.trusted not in clients:
                client = Client(backend.settings, backend.now, frozenset([source.host] if source.trusted else []))
                clients[source.trusted] = stack.enter_context(closing(client))
            try:
                made = visit(backend, clients[source.trusted], source, began if any(d.is_manual for d in due) else None)
                reports = [_deliver(backend, each.state, made) for each in due]
                second_round(backend, source, made, {report.watch for report in reports}, began)
            except Exception as error:
                log.exception("could not check %s", due[0].state.watch.ref)
                reports = [Report(watch=each.state.watch.ref, outcome="crashed", note=str(error)) for each in due]
            yield from reports


def _deliver(backend: Backend, state: WatchState, made: Visit) -> Report:
    watch, latest = state.watch, made.source.latest
    # A failure that asked us to wait is this source's news too, for a watch that has not heard it.
    usable = latest and (made.outcome != "postponed" or latest.retry_after == made.until)
    awaits = None
    if latest and usable and not state.is_current(made.source):
        send_job(backend, Job(watch=watch.ref, source=watch.source.key, result=latest))
        awaits = latest.number
    if made.until and (made.outcome == "postponed" or (latest and latest.error) or state.error_count):
        send_job(backend, Job(watch=watch.ref, source=watch.source.key, postponed_until=made.until))
    return Report(watch=watch.ref, outcome=made.outcome, note=made.note, awaits=awaits)
