"""What a scout's sighting does to a file watch: its lock, its editions and its news."""

from dataclasses import replace

from feedscout.model.file_state import Crawls, Trail
from feedscout.model.files import FileFacts
from feedscout.model.news import Enclosure, News
from feedscout.model.source import FetchResult
from feedscout.model.state import Baseline, WatchState
from feedscout.modules import notices
from feedscout.modules.base import Comparison
from feedscout.modules.file import File
from feedscout.page.content import Opaque
from feedscout.pipeline import health
from feedscout.pipeline.archive import edition_key
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.scout import Scout, Sighting
from feedscout.pipeline.snapshots import give_up_copy


def locked(
    backend: Backend, state: WatchState, options: File, scout: Scout, sighting: Sighting, result: FetchResult
) -> tuple[WatchState, list[News]]:
    """Stores the edition, unseen until the state is written. Raises CheckError if the download is gone."""
    trail, file = state.trail, sighting.file
    assert trail, "a step begins by making one"
    assert file, "the scout found the file"
    copy = scout.visits[file.key][1].source.copy
    if copy is None or copy.file is None:
        give_up_copy(backend, file.key, 0)
    facts, old = copy.file, next(iter(trail.editions), None)
    comparison = Comparison(
        old=_content(old, "") if old else None, new=_content(facts, file.url), link=file.url, at=result.at
    )
    news, editions = options.compare(comparison).news, trail.editions
    if news:
        key = edition_key(state.uid, facts)
        if not backend.archive.keep_download(file.key, copy.snapshot, key):
            give_up_copy(backend, file.key, copy.snapshot)
        news = [replace(item, enclosure=Enclosure(key, facts.size, facts.media_type)) for item in news]
        editions = tuple(dict.fromkeys((facts, *editions)))
    healthy, notice = health.succeeded(state, result)
    if not trail.locks:
        notice.append(notices.now_following(file.url, result.at, trail.parent, trail.crawls.ending))
    trail = replace(trail.locked_on(file.url), editions=editions[: options.keep])
    trail = replace(trail, crawls=Crawls()) if trail.parent else trail
    healthy = replace(healthy, trail=trail, page_title=state.page_title or facts.name)
    return _remembering_parent(backend, healthy, trail, scout, sighting), news + notice


def _content(facts: FileFacts, url: str) -> Opaque:
    return Opaque(facts.sha256, facts.size, facts.media_type, facts.name, url)


def _remembering_parent(
    backend: Backend, state: WatchState, trail: Trail, scout: Scout, sighting: Sighting
) -> WatchState:
    """The parent page is a file watch's baseline: what stood beside the file then is no successor."""
    if not (trail.parent and sighting.parent) or (sighting.choice and sighting.choice.is_waiting):
        return state
    source = state.watch.source.leading_to(trail.parent)
    copy = scout.visits[source.key][1].source.copy
    assert copy, "the parent was read from it"
    baseline = Baseline(source=source.key, snapshot=copy.snapshot, subject=state.watch.source.subject, filters=())
    if baseline == state.baseline:
        return state
    backend.archive.save_baseline(state.uid, baseline, sighting.parent)
    return replace(state, baseline=baseline, previous=state.baseline)
