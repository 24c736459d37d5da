"""A file as it streams by: named, checked and hashed."""

import hashlib
from collections.abc import Iterator

from feedscout.errors import CheckError
from feedscout.fetch.http_response import Stream
from feedscout.model.files import TAIL_BYTES, FileFacts, file_name, looks_cut_off, media_type_of, require_file


class Download:
    def __init__(self, stream: Stream, link: str) -> None:
        """Raises GoneError if the reply is not the file."""
        headers = stream.response.headers
        self._stream, self._hash, self._size = stream, hashlib.sha256(), 0
        self._name = file_name(headers.get("content-disposition"), stream.response.url, link)
        self._media_type = media_type_of(headers.get("content-type"))
        # Judged by the link's name: a missing file often redirects to error.html.
        require_file(file_name(None, link), self._media_type, stream.head)

    def chunks(self, megabytes: float) -> Iterator[bytes]:
        """Raises CheckError unless the whole file came."""
        refusal, tail = f"the file is over the size limit of {megabytes:g} MB (FEEDSCOUT_MAX_FILE_MB)", b""
        is_doubtful = not self._stream.has_marked_end
        for chunk in self._stream.chunks(megabytes, refusal):
            self._hash.update(chunk)
            self._size += len(chunk)
            tail = (tail + chunk)[-TAIL_BYTES:] if is_doubtful else b""
            yield chunk
        if "content-range" in self._stream.response.headers or (is_doubtful and looks_cut_off(self._stream.head, tail)):
            raise CheckError("the transfer was cut off before the end of the file")

    @property
    def facts(self) -> FileFacts:
        """Once `chunks` has ended."""
        return FileFacts(name=self._name, media_type=self._media_type, size=self._size, sha256=self._hash.hexdigest())
