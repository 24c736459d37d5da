"""A source's embedded files. Each is asked for once for each fetch of the page, however many watches want it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from feedscout.errors import CheckError, platform_faults
from feedscout.fetch.client import Client
from feedscout.fetch.resources import retaken
from feedscout.model.resources import PIXEL, Album, Resource, Shot
from feedscout.model.source import Source
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.holds import RestingError, minding_holds
from feedscout.text.strings import one_line

LONGEST_ROUND = timedelta(seconds=20)
"""No download begins later than this after the first. Those that are left go first the next time."""


class ImageCache:
    """For one fetch of one source. It touches nothing until a watch asks."""

    def __init__(self, backend: Backend, client: Client, source: Source, fetch: int) -> None:
        self._backend, self._client, self._source, self._fetch = backend, client, source, fetch
        self._album: Album | None = None
        self._end: datetime | None = None

    def look(self, urls: Sequence[str]) -> tuple[Resource, ...]:
        if not urls:
            return ()
        with platform_faults():
            self._album = self._album or self._backend.store.album(self._source.key).get() or Album()
            shots = {url: Shot(resource=Resource(url)) for url in urls}
            shots |= {shot.resource.url: shot for shot in self._album.shots if shot.resource.url in shots}
            stale = sorted((shot for shot in shots.values() if shot.fetch < self._fetch), key=lambda shot: shot.fetch)
            if taken := [new for shot in stale if (new := self._retaken(shot))]:
                self._file(taken)
        shots |= {shot.resource.url: shot for shot in taken}
        return tuple(shots[url].resource for url in urls)

    def forget(self, sha256: str) -> None:
        """Its bytes are gone from the bucket, and a 304 would never bring them back."""
        shots = (self._backend.store.album(self._source.key).get() or Album()).shots
        self._file(
            [replace(shot, validators=None, is_stored=False) for shot in shots if shot.resource.sha256 == sha256]
        )

    def _retaken(self, shot: Shot) -> Shot | None:
        backend, url = self._backend, shot.resource.url
        delay = backend.settings.delay_for(url)
        if self._end and backend.now() + delay > self._end:
            return None
        self._end = self._end or backend.now() + delay + LONGEST_ROUND
        try:
            with minding_holds(backend, url):
                backend.sleep(delay.total_seconds())
                new, data = retaken(self._client, self._source, shot)
        except RestingError:
            return None
        except CheckError as error:
            return replace(shot.failed(one_line(str(error), 120)), fetch=self._fetch)
        sha256, kind = new.resource.sha256, new.resource.kind
        if data and sha256 and kind != PIXEL and not (shot.is_stored and sha256 == shot.resource.sha256):
            backend.archive.save_resource(self._source.key, sha256, data)
        return replace(new, fetch=self._fetch)

    def _file(self, shots: list[Shot]) -> None:
        dropped: set[str] = set()

        def including(old: Album | None) -> Album:
            new = (old or Album()).including(shots)
            dropped.clear()
            dropped.update((old or Album()).hashes - new.hashes)
            return new

        self._album = self._backend.store.album(self._source.key).update(including)
        self._backend.archive.delete_resources(self._source.key, dropped)
