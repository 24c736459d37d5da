"""Downloads a source's embedded files, each once for each fetch of the page, however many watches want it."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from feedscout.errors import CheckError, platform_faults
from feedscout.fetch.fetcher import Fetcher, Purpose
from feedscout.model.files import media_type_of, require_file
from feedscout.model.resources import MAX_RESOURCE_MB, PIXEL, CachedResource, Resource, ResourceCache, kind_of
from feedscout.model.source import Source
from feedscout.pipeline.archive import resource_key
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.rate_limits import RateLimitedError, respecting_rate_limits
from feedscout.text.strings import one_line

LONGEST_ROUND = timedelta(seconds=20)
"""No download begins later than this after the first. Those that are left go first the next time."""
SECONDS_EACH = 10


class ImageCache:
    """The embedded files for one fetch of one source. It touches nothing until a watch asks."""

    def __init__(self, backend: Backend, fetcher: Fetcher, source: Source, fetch: int) -> None:
        self._backend, self._fetcher, self._source, self._fetch = backend, fetcher, source, fetch
        self._cell = backend.store.resource_cache(source.key)
        self._cache: ResourceCache | None = None
        self._end: datetime | None = None

    def get(self, urls: Sequence[str]) -> tuple[Resource, ...]:
        """Gives the files at these addresses, and downloads those that this fetch has not checked yet."""
        if not urls:
            return ()
        with platform_faults():
            self._cache = self._cache or self._cell.get() or ResourceCache()
            entries = {url: CachedResource(resource=Resource(url)) for url in urls}
            entries |= {entry.resource.url: entry for entry in self._cache.entries if entry.resource.url in entries}
            stale = sorted((each for each in entries.values() if each.fetch < self._fetch), key=lambda each: each.fetch)
            if downloaded := [new for entry in stale if (new := self._refreshed(entry))]:
                self._save(downloaded)
        entries |= {entry.resource.url: entry for entry in downloaded}
        return tuple(entries[url].resource for url in urls)

    def forget(self, sha256: str) -> None:
        """Makes the next check download a file whose bytes are gone from the bucket. A 304 would not bring them."""
        gone = [entry for entry in (self._cell.get() or ResourceCache()).entries if entry.resource.sha256 == sha256]
        self._save([replace(entry, validators=None, is_stored=False) for entry in gone])

    def _refreshed(self, entry: CachedResource) -> CachedResource | None:
        backend, url = self._backend, entry.resource.url
        delay = backend.settings.delay_for(url)
        if self._end and backend.now() + delay > self._end:
            return None
        self._end = self._end or backend.now() + delay + LONGEST_ROUND
        try:
            with respecting_rate_limits(backend, url):
                backend.sleep(delay.total_seconds())
                new, data = _download(self._fetcher, self._source, entry)
        except RateLimitedError:
            return None
        except CheckError as error:
            return replace(entry.failed(one_line(str(error), 120)), fetch=self._fetch)
        sha256, kind = new.resource.sha256, new.resource.kind
        if data and sha256 and kind != PIXEL and not (entry.is_stored and sha256 == entry.resource.sha256):
            backend.bucket.put(resource_key(self._source.key, sha256), data, "application/octet-stream")
        return replace(new, fetch=self._fetch)

    def _save(self, entries: list[CachedResource]) -> None:
        dropped: set[str] = set()

        def including(old: ResourceCache | None) -> ResourceCache:
            nonlocal dropped
            new = (old or ResourceCache()).including(entries)
            dropped = (old or ResourceCache()).hashes - new.hashes
            return new

        self._cache = self._cell.update(including)
        self._backend.bucket.delete(resource_key(self._source.key, sha256) for sha256 in dropped)


def _download(fetcher: Fetcher, page: Source, entry: CachedResource) -> tuple[CachedResource, bytes | None]:
    """Returns the entry as it is now, and its bytes unless the site says that they are the same. Raises CheckError."""
    known = entry.resource
    source = replace(page.linking_to(known.url), is_file=True)
    with fetcher.open_file(source, entry.validators, SECONDS_EACH, Purpose.LINKED) as stream:
        if stream is None:
            assert known.sha256, "a site can say 'not modified' only of a copy that we hold"
            return entry.downloaded(known.sha256, known.kind), None
        data = b"".join(stream.chunks(MAX_RESOURCE_MB, f"it is over the size limit of {MAX_RESOURCE_MB} MB"))
        headers, validators = stream.headers, stream.validators
    if data:
        require_file("", media_type_of(headers.get("content-type")), data)
    elif entry.resource.sha256 not in (None, hashlib.sha256(b"").hexdigest()):
        raise CheckError("the reply is empty")
    return replace(entry.downloaded(hashlib.sha256(data).hexdigest(), kind_of(data)), validators=validators), data
