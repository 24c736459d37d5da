"""A successful reply whose body is still on its way."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from urllib.parse import urlsplit

from requests import Response
from urllib3.exceptions import ProtocolError

from feedscout.errors import CheckError
from feedscout.model.files import HEAD_BYTES

_CHUNK = 65_536


class Stream:
    def __init__(self, response: Response, blame: Callable[[], AbstractContextManager[None]], *, is_file: bool) -> None:
        """`blame` turns what goes wrong on the line into a CheckError."""
        self.response = response
        self._blame = blame
        # Some servers call a .gz file's own compression its encoding. Browsers save it as it is.
        self._is_encoded = "content-encoding" in response.headers and not (
            is_file and urlsplit(response.url).path.endswith((".gz", ".tgz"))
        )
        self._rest = response.raw.stream(_CHUNK, decode_content=self._is_encoded)
        self.head = b""
        """At least the first 4 KB, or the whole body."""
        while len(self.head) < HEAD_BYTES and (chunk := self._next()):
            self.head += chunk

    @property
    def has_marked_end(self) -> bool:
        """Otherwise a lost connection looks like the end of the body."""
        return self.response.raw.chunked or self.response.raw.length_remaining is not None

    def chunks(self, megabytes: float, refusal: str) -> Iterator[bytes]:
        """The body, counted after decompression."""
        room, chunk = megabytes * 1_000_000, self.head
        announced = 0 if self._is_encoded else self.response.raw.length_remaining or 0
        while chunk:
            room -= len(chunk)
            if room < announced:
                raise CheckError(refusal)
            yield chunk
            chunk, announced = self._next(), 0

    def beginning(self, size: int) -> bytes:
        """The rest is left unread."""
        body = bytearray(self.head)
        while len(body) < size and (chunk := self._next()):
            body += chunk
        return bytes(body[:size])

    def _next(self) -> bytes:
        with self._blame():
            if not (chunk := next(self._rest, b"")) and self._lacks_its_end():
                raise ProtocolError("Response ended prematurely")
            return chunk

    def _lacks_its_end(self) -> bool:
        """Where only closing the connection ends a reply, gzip's own end tells a whole one. urllib3 does not look."""
        unzipper = getattr(getattr(self.response.raw, "_decoder", None), "_obj", None)
        is_gzip = self._is_encoded and self.response.headers["content-encoding"].lower() == "gzip"
        return is_gzip and not self.has_marked_end and not getattr(unzipper, "eof", True)
