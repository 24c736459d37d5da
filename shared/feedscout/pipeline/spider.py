"""The spider stage: a file watch's check, one step to a message.

A step is a look by the scout or a slice of a crawl. The scout goes first, calls for a crawl if it must, and has
the last word. Each step ends in one conditional write of the state, so a repeated message only repeats a step.
"""

from contextlib import closing
from dataclasses import replace

from feedscout.errors import CheckError
from feedscout.fetch.client import Client
from feedscout.model.backoff import BROKEN_AFTER
from feedscout.model.file_state import RunnerUp, Trail
from feedscout.model.messages import Errand
from feedscout.model.source import FetchResult
from feedscout.model.state import WatchState
from feedscout.modules.recipe import file_module
from feedscout.pipeline import health
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.commit import start_again, tidied, with_news
from feedscout.pipeline.crawling import crawl_on
from feedscout.pipeline.dispatch import second_round, send_errand
from feedscout.pipeline.editions import locked
from feedscout.pipeline.ports import ConflictError
from feedscout.pipeline.publish import publish, publish_collections
from feedscout.pipeline.scout import HeldError, Scout, Sighting
from feedscout.text.strings import one_line

_MOST_SOURCES = 20


def run_errand(backend: Backend, errand: Errand, *, is_redelivery: bool = False) -> WatchState | None:
    """Safe to repeat. Returns the watch's state afterwards, or None if it is no file watch now."""
    if is_redelivery:
        publish(backend, errand.watch)
        publish_collections(backend, errand.watch.owner)
    cell = backend.store.state(errand.watch)
    state, revision = cell.read()
    if state is None or state.removed or not state.watch.source.is_file:
        return None
    if state.is_past(errand.number):
        return tidied(backend, state, None)
    if state.watch.paused and errand.cause != "manual":
        return state
    new = _Step(backend, state, errand).take()
    if new.retry_at and new.retry_at != state.retry_at and not new.watch.paused:
        backend.scheduler.once(new.watch, new.retry_at)
    try:
        cell.swap(new, revision)
    except ConflictError:
        return start_again(backend, new, errand)
    if not new.is_past(errand.number):
        send_errand(backend, new.watch, errand)
    return tidied(backend, new, state)


class _Step:
    def __init__(self, backend: Backend, state: WatchState, errand: Errand) -> None:
        options = file_module(state.watch)
        aim = replace(options.aim(state.watch.url), login_hash=state.watch.login_hash)
        self._backend, self._state, self._errand, self._options = backend, state, errand, options
        self._trail = state.trail.aimed_at(aim) if state.trail else Trail(aim=aim, parent=aim.parent)

    def take(self) -> WatchState:
        backend, trail = self._backend, self._trail
        typed = trail.aim.hosts | self._state.watch.typed_hosts if self._state.watch.trusted else frozenset()
        with closing(backend.client(typed, self._errand.since, is_manual=self._errand.cause == "manual")) as client:
            if trail.crawls.running:
                return self._crawled(client)
            if trail.parent is None and self._may_crawl(is_urgent=False):
                return self._calling_for_crawl()
            scout = Scout(backend, client, self._state, trail, self._errand)
            try:
                state = self._sighted(scout, scout.look())
            except HeldError as held:
                state = self._held(held)
            for source, made in scout.visits.values() if self._errand.cause != "shared" else ():
                second_round(backend, client, source, made, {self._errand.watch}, self._errand.since)
        assert state.trail, "every step leaves one"
        visited = tuple(scout.visits)
        if state.trail.is_held or state.error_count:  # what a failed check did not reach is still in use
            visited = tuple(dict.fromkeys(visited + trail.sources))[:_MOST_SOURCES]
        stale = tuple(sorted({*state.stale_sources, *trail.sources} - set(visited)))
        return replace(state, trail=replace(state.trail, sources=visited), stale_sources=stale)

    def _crawled(self, client: Client) -> WatchState:
        trail, parent = self._trail, None
        try:
            search = crawl_on(self._backend, client, self._state, trail, self._options)
            if search.next_url:
                return replace(self._state, trail=trail)
            parent, ending = search.findings.parent, search.ending
        except HeldError as held:
            return self._held(held)
        except CheckError as error:
            ending = f"The spider stopped: {error}."
        crawls = trail.crawls.finished(self._errand.number, None if parent else ending, self._backend.now())
        return replace(self._state, trail=replace(trail, parent=parent or trail.parent, crawls=crawls))

    def _sighted(self, scout: Scout, sighting: Sighting) -> WatchState:
        backend, trail, number = self._backend, self._trail, self._errand.number
        rested = next((made for _, made in scout.visits.values() if made.until), None)
        if rested and rested.until and sighting.error and (self._state.last_error or "").startswith(sighting.error):
            # The same fetch, whose failure has been counted.
            state = replace(self._state, trail=replace(trail, note=rested.note, is_held=False))
            return health.set_aside(state, number, rested.until)
        if self._has_lost_the_way(sighting) and self._may_crawl(is_urgent=self._errand.cause == "manual"):
            return self._calling_for_crawl()
        choice = sighting.choice
        runners_up = tuple(RunnerUp(each.url, each.reason) for each in choice.runners_up) if choice else ()
        note = rested.note if rested else None
        trail = replace(
            trail, reason=choice.reason if choice else None, runners_up=runners_up, note=note, is_held=False
        )
        state, error = replace(self._state, trail=trail), sighting.error
        result = FetchResult(number=number, at=backend.now(), retry_after=sighting.retry_after)
        if error is None:
            try:
                return with_news(backend, *locked(backend, state, self._options, scout, sighting, result), result)
            except CheckError as fault:
                error = str(fault)
        if trail.crawls.ending and (sighting.is_lost or trail.parent is None):
            error += f". {trail.crawls.ending} Give the page that links to the file as `parent`, or another `start`"
        return with_news(backend, *health.failed(state, result, one_line(error, 600), result.at), result)

    def _has_lost_the_way(self, sighting: Sighting) -> bool:
        keeps_failing = sighting.choice is None and self._state.error_count + 1 >= BROKEN_AFTER
        return sighting.error is not None and not sighting.retry_after and (sighting.is_lost or keeps_failing)

    def _may_crawl(self, *, is_urgent: bool) -> bool:
        crawls = self._trail.crawls
        if self._trail.aim.parent or crawls.served >= self._errand.number:
            return False
        return is_urgent or crawls.not_before is None or crawls.not_before <= self._backend.now()

    def _calling_for_crawl(self) -> WatchState:
        crawls = replace(self._trail.crawls, running=self._errand.number)
        return replace(self._state, trail=replace(self._trail, crawls=crawls))

    def _held(self, held: HeldError) -> WatchState:
        state = replace(self._state, trail=replace(self._trail, note=held.note, is_held=True))
        return health.set_aside(state, self._errand.number, held.until or self._backend.now(), is_turn=held.is_in_line)
