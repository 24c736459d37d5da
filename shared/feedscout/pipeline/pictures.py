"""A watch's own copies of its page's embedded files, which its entries show."""

from collections.abc import Mapping, Sequence
from typing import Any

from feedscout.model.messages import Job
from feedscout.model.resources import Resource
from feedscout.model.state import WatchState
from feedscout.page.pictures import INLINE
from feedscout.pictures.changes import Gallery, shown_in
from feedscout.pictures.check import Viewer
from feedscout.pipeline.archive import pictures_folder
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.image_cache import ImageCache


def viewer_for(state: WatchState, job: Job, image_cache: ImageCache) -> Viewer:
    """What the fetch saw counts, though the file may have changed again while the job waited."""

    def look(urls: Sequence[str]) -> list[Resource]:
        seen = {each.url: each for each in job.resources}
        seen |= {each.url: each for each in image_cache.look([url for url in urls if url not in seen])}
        return [seen[url] for url in urls]

    return Viewer(look, pictures_folder(state.uid))


def keep_copies(backend: Backend, state: WatchState, memory: Mapping[str, Any], image_cache: ImageCache) -> None:
    """At first sight, since the site will not have the old picture when it is wanted for "before"."""
    folder, gallery = pictures_folder(state.uid), Gallery.load(memory) or Gallery()
    kept = set(backend.bucket.keys(folder))
    for picture in {each.copy: each for each in gallery.pictures if not each.url.startswith(INLINE)}.values():
        key = folder + picture.copy
        if key not in kept and not backend.archive.keep_resource(state.watch.source.key, picture.sha256, key):
            image_cache.forget(picture.sha256)


def prune_copies(backend: Backend, state: WatchState) -> None:
    memory = backend.archive.memory(state.uid, state.baseline) if state.baseline else {}
    present = (picture.copy for picture in (Gallery.load(memory) or Gallery()).pictures)
    backend.archive.prune_pictures(state.uid, keep=(*present, *shown_in(memory)))
