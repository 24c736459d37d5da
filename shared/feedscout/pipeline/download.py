"""One fetch of a file source, streamed into the bucket."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from feedscout.fetch import replies
from feedscout.fetch.client import Client
from feedscout.fetch.download import Download
from feedscout.model.source import Copy, Source
from feedscout.pipeline.backend import Backend

DOWNLOAD_SECONDS = 600
"""With the scout's other requests, this fits the spider function's time."""


class _UnchangedError(Exception):
    """Abandons the upload. A file that fits one part of it has then cost no write at all."""


def download(backend: Backend, client: Client, source: Source, number: int, copy: Copy | None) -> Copy:
    """Raises CheckError if the site is at fault, and then has stored nothing."""
    with client.open(source, copy.validators if copy else None, DOWNLOAD_SECONDS) as stream:
        if stream is None:
            assert copy, "a site can say 'not modified' only of a copy that we hold"
            return copy
        file, validators = Download(stream, source.url), replies.validators_of(stream.response)

        def chunks() -> Iterator[bytes]:
            yield from file.chunks(backend.settings.max_file_mb)
            if copy and copy.digest == file.facts.sha256:
                raise _UnchangedError

        with suppress(_UnchangedError):
            backend.archive.save_download(source.key, number, chunks())
            return Copy(snapshot=number, digest=file.facts.sha256, validators=validators, file=file.facts)
    assert copy, "only a copy that we hold can be unchanged"
    return replace(copy, validators=validators)
