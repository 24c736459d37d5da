"""A source's embedded files. Each is asked for once for each fetch of the page, however many watches want it."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from feedscout.errors import CheckError, platform_faults
from feedscout.fetch.fetcher import Fetcher, Purpose
from feedscout.model.files import media_type_of, require_file
from feedscout.model.resources import MAX_RESOURCE_MB, PIXEL, CachedResource, Resource, ResourceCache, kind_of
from feedscout.model.source import Source
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.rate_limits import RateLimitedError, respecting_rate_limits
from feedscout.text.strings import one_line

LONGEST_ROUND = timedelta(seconds=20)
"""No download begins later than this after the first. Those that are left go first the next time."""
SECONDS_EACH = 10


class ImageCache:
    """For one fetch of one source. It touches nothing until a watch asks."""

    def __init__(self, backend: Backend, fetcher: Fetcher, source: Source, fetch: int) -> None:
        self._backend, self._fetcher, self._source, self._fetch = backend, fetcher, source, fetch
        self._cache: ResourceCache | None = None
        self._end: datetime | None = None

    def get(self, urls: Sequence[str]) -> tuple[Resource, ...]:
        if not urls:
            return ()
        with platform_faults():
            self._cache = self._cache or self._backend.store.resource_cache(self._source.key).get() or ResourceCache()
            entries = {url: CachedResource(resource=Resource(url)) for url in urls}
            entries |= {cached.resource.url: cached for cached in self._cache.entries if cached.resource.url in entries}
            stale = sorted(
                (cached for cached in entries.values() if cached.fetch < self._fetch), key=lambda cached: cached.fetch
            )
            if taken := [new for cached in stale if (new := self._retaken(cached))]:
                self._file(taken)
        entries |= {cached.resource.url: cached for cached in taken}
        return tuple(entries[url].resource for url in urls)

    def forget(self, sha256: str) -> None:
        """Its bytes are gone from the bucket, and a 304 would never bring them back."""
        entries = (self._backend.store.resource_cache(self._source.key).get() or ResourceCache()).entries
        self._file(
            [
                replace(cached, validators=None, is_stored=False)
                for cached in entries
                if cached.resource.sha256 == sha256
            ]
        )

    def _retaken(self, cached: CachedResource) -> CachedResource | None:
        backend, url = self._backend, cached.resource.url
        delay = backend.settings.delay_for(url)
        if self._end and backend.now() + delay > self._end:
            return None
        self._end = self._end or backend.now() + delay + LONGEST_ROUND
        try:
            with respecting_rate_limits(backend, url):
                backend.sleep(delay.total_seconds())
                new, data = retaken(self._fetcher, self._source, cached)
        except RateLimitedError:
            return None
        except CheckError as error:
            return replace(cached.failed(one_line(str(error), 120)), fetch=self._fetch)
        sha256, kind = new.resource.sha256, new.resource.kind
        if data and sha256 and kind != PIXEL and not (cached.is_stored and sha256 == cached.resource.sha256):
            backend.archive.save_resource(self._source.key, sha256, data)
        return replace(new, fetch=self._fetch)

    def _file(self, entries: list[CachedResource]) -> None:
        dropped: set[str] = set()

        def including(old: ResourceCache | None) -> ResourceCache:
            new = (old or ResourceCache()).including(entries)
            dropped.clear()
            dropped.update((old or ResourceCache()).hashes - new.hashes)
            return new

        self._cache = self._backend.store.resource_cache(self._source.key).update(including)
        self._backend.archive.delete_resources(self._source.key, dropped)


def retaken(fetcher: Fetcher, page: Source, cached: CachedResource) -> tuple[CachedResource, bytes | None]:
    """The shot as it is now, and its bytes unless the site says that they are the same. Raises CheckError."""
    known = cached.resource
    source = replace(page.linking_to(known.url), is_file=True)
    with fetcher.open_file(source, cached.validators, SECONDS_EACH, Purpose.LINKED) as stream:
        if stream is None:
            assert known.sha256, "a site can say 'not modified' only of a copy that we hold"
            return cached.taken(known.sha256, known.kind), None
        data = b"".join(stream.chunks(MAX_RESOURCE_MB, f"it is over the size limit of {MAX_RESOURCE_MB} MB"))
        headers, validators = stream.headers, stream.validators
    if data:
        require_file("", media_type_of(headers.get("content-type")), data)
    elif cached.resource.sha256 not in (None, hashlib.sha256(b"").hexdigest()):
        raise CheckError("the reply is empty")
    return replace(cached.taken(hashlib.sha256(data).hexdigest(), kind_of(data)), validators=validators), data
