"""Reads an HTTP response: its body, redirect, validators and Retry-After, or the reason why none came."""

import re
import socket
import ssl
import string
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import IncompleteRead
from itertools import chain
from urllib.parse import quote, urlsplit

import brotli  # type: ignore[import-untyped]
from requests import Response
from urllib3.exceptions import DecodeError, ProtocolError
from w3lib.html import get_meta_refresh

from feedscout.blocked.vendors import bot_check
from feedscout.errors import CheckError
from feedscout.fetch.fetcher import StatusError
from feedscout.model.backoff import LONGEST_RETRY_AFTER
from feedscout.model.files import HEAD_BYTES
from feedscout.model.records import fingerprint
from feedscout.model.source import Validators

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_REDIRECTS = {301, 302, 303, 307, 308}
_BOT_CHECK_STATUSES = {401, 403, 405, 429, 503}
_LONGEST_ETAG = 256
_CHUNK = 65_536
_MOST_ENCODINGS = 5
_MOST_BROTLI_KEPT = 4_000_000
_LONGEST_MAGIC = 4


class HttpStream:
    """The `FileStream` of an HTTP response."""

    def __init__(
        self, response: Response, site_errors: Callable[[], AbstractContextManager[None]], *, is_file: bool
    ) -> None:
        """`site_errors` turns a network error into a CheckError."""
        self._response, self.url = response, response.url
        self.headers: Mapping[str, str] = response.headers
        self.validators = validators_of(response)
        self.has_marked_end: bool = response.raw.chunked or response.raw.length_remaining is not None
        self._site_errors = site_errors
        self._rest: Iterator[bytes] = response.raw.stream(_CHUNK, decode_content=False)
        encodings = _encodings(response)
        if len(encodings) > _MOST_ENCODINGS:
            raise CheckError(f"the reply is compressed more than {_MOST_ENCODINGS} times over")
        # Some servers call a .gz file's own compression its encoding. Browsers save it as it is.
        is_archive = is_file and encodings[:1] == [_Gzip] and urlsplit(response.url).path.endswith((".gz", ".tgz"))
        self._is_encoded = len(encodings) > is_archive
        for encoding in reversed(encodings[is_archive:]):
            self._rest = _decompressed(self._rest, encoding, may_be_empty=self.has_marked_end)
        if is_archive:
            self._rest = _checked_archive(self._rest)
        self.head = b""
        while len(self.head) < HEAD_BYTES and (chunk := self._next()):
            self.head += chunk

    def chunks(self, megabytes: float, refusal: str) -> Iterator[bytes]:
        """Yields the body. The limit counts after decompression."""
        room, chunk = megabytes * 1_000_000, self.head
        announced = 0 if self._is_encoded else self._response.raw.length_remaining or 0
        while chunk:
            room -= len(chunk)
            if room < announced:
                raise CheckError(refusal)
            yield chunk
            chunk, announced = self._next(), 0

    def beginning(self, size: int) -> bytes:
        """Reads the first `size` bytes, and leaves the rest unread."""
        body = bytearray(self.head)
        while len(body) < size and (chunk := self._next()):
            body += chunk
        return bytes(body[:size])

    def _next(self) -> bytes:
        """Empty only at the end. The deadline is checked at each step, since much input may give no output."""
        chunk: bytes | None = b""
        while chunk == b"":
            with self._site_errors():
                try:
                    chunk = next(self._rest, None)
                except _UnfinishedStreamError:
                    if not _is_an_early_range(self._response):
                        raise
                except (zlib.error, brotli.error, zstd.ZstdError) as error:
                    raise DecodeError from error
        return chunk or b""


class _UnfinishedStreamError(ProtocolError):
    """A compressed stream lacks its end. urllib3's decoders give what there is of it, and say nothing."""


class _Decoder:
    """Decompresses one stream, in pieces of limited size."""

    magic: tuple[bytes, ...] = ()
    """How a further stream begins, in a format that may have several in a row."""
    unused: bytes | None = None
    """What came after the stream's end. None until then."""

    def __init__(self, start: bytes) -> None:
        """`start` shows the variant of the format. It is fed afterwards."""

    @classmethod
    def may_begin(cls, data: bytes) -> bool:
        return any(magic.startswith(data[: len(magic)]) for magic in cls.magic)

    def feed(self, data: bytes) -> Iterator[bytes]:
        raise NotImplementedError

    def lacks_only_its_checksum(self) -> bool:
        return False


class _Deflate(_Decoder):
    """With the zlib wrapper that the standard asks for, or without it, as some servers send it."""

    def __init__(self, start: bytes) -> None:
        self._is_raw = start[0] & 0x8F != zlib.DEFLATED or int.from_bytes(start[:2]) % 31 != 0
        self._inflater = zlib.decompressobj(-zlib.MAX_WBITS if self._is_raw else zlib.MAX_WBITS)
        self._checksum = zlib.adler32(b"")

    def feed(self, data: bytes) -> Iterator[bytes]:
        while not self._inflater.eof and (piece := self._inflater.decompress(data, _CHUNK)):
            self._add_to_checksum(piece)
            data = self._inflater.unconsumed_tail
            yield piece
        self.unused = self._inflater.unused_data if self._inflater.eof else None

    def lacks_only_its_checksum(self) -> bool:
        """Then the content is whole, and browsers show it. zlib tells by ending once it is given the missing bytes."""
        trailer = self._trailer()
        for start in range(len(trailer)):
            with suppress(zlib.error):
                trial = self._inflater.copy()
                if not trial.decompress(trailer[start:]) and trial.eof:
                    return True
        return False

    def _add_to_checksum(self, piece: bytes) -> None:
        self._checksum = zlib.adler32(piece, self._checksum)

    def _trailer(self) -> bytes:
        return b"" if self._is_raw else self._checksum.to_bytes(4)


class _Gzip(_Deflate):
    magic = (b"\x1f\x8b\x08",)

    def __init__(self, start: bytes) -> None:
        self._inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
        self._checksum = self._size = 0

    def _add_to_checksum(self, piece: bytes) -> None:
        self._checksum, self._size = zlib.crc32(piece, self._checksum), (self._size + len(piece)) % 2**32

    def _trailer(self) -> bytes:
        return self._checksum.to_bytes(4, "little") + self._size.to_bytes(4, "little")


class _Zstandard(_Decoder):
    magic = (b"\x28\xb5\x2f\xfd", *(bytes([skippable]) + b"\x2a\x4d\x18" for skippable in range(0x50, 0x60)))

    def __init__(self, start: bytes) -> None:
        self._decompressor = zstd.ZstdDecompressor()

    def feed(self, data: bytes) -> Iterator[bytes]:
        yield self._decompressor.decompress(data, _CHUNK)
        while not (self._decompressor.eof or self._decompressor.needs_input):
            yield self._decompressor.decompress(b"", _CHUNK)
        self.unused = self._decompressor.unused_data if self._decompressor.eof else None


class _Brotli(_Decoder):
    def __init__(self, start: bytes) -> None:
        self._decompressor = brotli.Decompressor()
        self._read: bytearray | None = bytearray()
        """The input so far, unless it is too long to keep."""
        self._size = 0

    def feed(self, data: bytes) -> Iterator[bytes]:
        try:
            for piece in self._output([data]):
                self._size += len(piece)
                yield piece
        except brotli.error:
            if self._read is None:
                raise
            yield from self._read_again(bytes(self._read), data)
        if self._read is not None:
            self._read += data
            self._read = self._read if len(self._read) <= _MOST_BROTLI_KEPT else None
        self.unused = b"" if self._decompressor.is_finished() else None

    def _read_again(self, earlier: bytes, data: bytes) -> Iterator[bytes]:
        """The library takes bytes after the stream's end for damage. Given one at a time, it stops at the end."""
        self._decompressor, known = brotli.Decompressor(), self._size
        for piece in self._output(chain([earlier], (data[n : n + 1] for n in range(len(data))))):
            yield piece[known:]
            known = max(known - len(piece), 0)

    def _output(self, inputs: Iterable[bytes]) -> Iterator[bytes]:
        for data in inputs:
            while not self._decompressor.is_finished() and (
                piece := self._decompressor.process(data, output_buffer_limit=_CHUNK)
            ):
                data = b""
                yield piece


_DECODERS: dict[str, type[_Decoder]] = {
    "gzip": _Gzip,
    "x-gzip": _Gzip,
    "deflate": _Deflate,
    "br": _Brotli,
    "zstd": _Zstandard,
}


class _Streams:
    """Decompresses a body of one encoding: its streams in a row. Other bytes after them are left, as in a browser."""

    def __init__(self, encoding: type[_Decoder]) -> None:
        self._encoding = encoding
        self._decoder: _Decoder | None = None
        """Of the latest stream."""
        self._waiting = b""
        """The bytes that are too few to show what begins with them."""
        self._is_over = False

    def feed(self, data: bytes, *, is_last: bool = False) -> Iterator[bytes]:
        data, self._waiting = self._waiting + data, b""
        while data and not self._is_over:
            if self._decoder is None or self._decoder.unused is not None:
                if len(data) < _LONGEST_MAGIC and not is_last:
                    self._waiting = data
                    return
                if self._decoder and not self._encoding.may_begin(data):
                    self._is_over = True
                    return
                self._decoder = self._encoding(data)
            yield from self._decoder.feed(data)
            data = self._decoder.unused or b""

    @property
    def has_begun(self) -> bool:
        return self._decoder is not None

    @property
    def has_ended(self) -> bool:
        return self._decoder is not None and self._decoder.unused is not None

    def lacks_only_its_checksum(self) -> bool:
        return self._decoder is not None and self._decoder.lacks_only_its_checksum()


def _encodings(response: Response) -> list[type[_Decoder]]:
    """In the order in which they were applied. Servers also write `identity`, `none` or a charset here."""
    names = (name.strip() for name in response.headers.get("content-encoding", "").lower().split(","))
    return [_DECODERS[name] for name in names if name in _DECODERS]


def _decompressed(chunks: Iterator[bytes], encoding: type[_Decoder], *, may_be_empty: bool) -> Iterator[bytes]:
    """Yields at least once for each chunk, if only nothing. Raises if the chunks end within a stream."""
    streams = _Streams(encoding)
    for chunk in chunks:
        yield from streams.feed(chunk)
        yield b""
    yield from streams.feed(b"", is_last=True)
    if not (streams.has_ended or streams.lacks_only_its_checksum() or (may_be_empty and not streams.has_begun)):
        raise _UnfinishedStreamError


def _checked_archive(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yields a gzip file as it is. Raises if it lacks any of its end, since gunzip would refuse it."""
    streams, start = _Streams(_Gzip), b""
    for chunk in chunks:
        yield chunk
        start += chunk[: _LONGEST_MAGIC - len(start)]
        if _Gzip.may_begin(start):
            yield from (b"" for _ in streams.feed(chunk))
    if start and _Gzip.may_begin(start):
        yield from (b"" for _ in streams.feed(b"", is_last=True))
        if not streams.has_ended:
            raise _UnfinishedStreamError


def _is_an_early_range(response: Response) -> bool:
    """The request asked for a part that stops before the body's end, and all of that part came."""
    part = re.fullmatch(r"bytes 0-(\d{1,15})/(\d{1,15}|\*)", response.headers.get("content-range", ""))
    if response.status_code != HTTPStatus.PARTIAL_CONTENT or not part:
        return False
    size = int(part[1]) + 1
    return str(size) != part[2] and response.headers.get("content-length") == str(size)


def status_error(response: Response, now: datetime, body: bytes) -> StatusError:
    cause = bot_check(response.headers, body) if response.status_code in _BOT_CHECK_STATUSES else None
    return StatusError(response.url, response.status_code, bot_check=cause, retry_after=retry_after(response, now))


def redirect_target(response: Response) -> str | None:
    location = response.headers.get("location")
    if response.status_code not in _REDIRECTS or location is None:
        return None
    # Servers put raw UTF-8 here, which http.client has read as Latin-1.
    return quote(location.encode("latin-1"), safe=string.punctuation + " ")


def refresh_target(response: Response, body: bytes) -> str | None:
    """Where a `<meta http-equiv=refresh>` sends a browser at once. A slower one is a page in its own right."""
    head = body[:HEAD_BYTES]
    if "html" not in response.headers.get("content-type", "").lower() or b"refresh" not in head.lower():
        return None
    try:
        seconds, target = get_meta_refresh(head.decode(errors="replace"), response.url)
    except ValueError:
        return None
    return target if seconds is not None and seconds <= 1 else None


def validators_of(response: Response) -> Validators | None:
    etag = response.headers.get("etag", "")
    modified, sent = (_date(response.headers.get(name, "")) for name in ("last-modified", "date"))
    # A page can change twice within the second that Last-Modified names, and a 304 would hide the second change.
    is_settled = modified is not None and sent is not None and modified < sent
    found = Validators(
        address=fingerprint(response.url),
        etag=etag if 0 < len(etag) <= _LONGEST_ETAG and etag.isprintable() else None,
        last_modified=" ".join(response.headers["last-modified"].split())[:64] if is_settled else None,
    )
    return found if found.etag or found.last_modified else None


def retry_after(response: Response, now: datetime) -> datetime | None:
    text = response.headers.get("retry-after", "").strip()
    if text.isascii() and text.isdigit():
        wait = timedelta(seconds=int(text.lstrip("0")[:10] or 0))
    elif until := _date(text):
        wait = until - now
    else:
        return None
    return now + min(wait, LONGEST_RETRY_AFTER) if wait > timedelta(0) else None


def why_no_reply(error: BaseException, host: str) -> str:
    """Words a network error for the user. The libraries' messages hold object addresses and parts of the request."""
    causes = list(_causes(error))
    for cause in causes:
        match cause:
            case socket.gaierror() | UnicodeError():
                return f"the name {host} was not found in DNS"
            case ssl.SSLCertVerificationError():
                return f"the certificate of {host} is not valid: {cause.verify_message.rstrip('.')}"
            case ssl.SSLError():
                return f"the TLS connection to {host} failed ({cause.reason or 'closed early'})"
            case ConnectionRefusedError():
                return f"{host} refused the connection"
            case TimeoutError():
                return f"timed out: {host} stopped answering"
            case _UnfinishedStreamError():
                return f"the compressed data from {host} ended before the reply was complete"
            case DecodeError():
                return f"{host} sent a reply that cannot be decompressed"
        # urllib3 has no class for a chunked body that lacks its last chunk.
        is_unfinished = isinstance(cause, ProtocolError) and "ended prematurely" in str(cause)
        if is_unfinished or isinstance(cause, IncompleteRead | ConnectionError):
            return f"{host} closed the connection before the reply was complete"
    reason = next((cause.strerror for cause in causes if isinstance(cause, OSError) and cause.strerror), None)
    return f"{host} could not be reached: {reason.lower()}" if reason else f"{host} sent no valid HTTP reply"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _date(text: str) -> datetime | None:
    try:
        time = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
