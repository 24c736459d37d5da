"""Decompresses a reply's body piece by piece, and requires each stream's end, since a cut body is half a page."""

import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

import brotli  # type: ignore[import-untyped]
from urllib3.exceptions import ProtocolError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

CHUNK = 65_536
DAMAGE_ERRORS = (zlib.error, brotli.error, zstd.ZstdError)
_MOST_BROTLI_KEPT = 4_000_000
_LONGEST_MAGIC = 4


class UnfinishedStreamError(ProtocolError):
    """A compressed stream lacks its end. urllib3's decoders give what there is of it, and say nothing."""


class Decoder:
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


class _Deflate(Decoder):
    """With the zlib wrapper that the standard asks for, or without it, as some servers send it."""

    def __init__(self, start: bytes) -> None:
        self._is_raw = start[0] & 0x8F != zlib.DEFLATED or int.from_bytes(start[:2]) % 31 != 0
        self._inflater = zlib.decompressobj(-zlib.MAX_WBITS if self._is_raw else zlib.MAX_WBITS)
        self._checksum = zlib.adler32(b"")

    def feed(self, data: bytes) -> Iterator[bytes]:
        while not self._inflater.eof and (piece := self._inflater.decompress(data, CHUNK)):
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


class Gzip(_Deflate):
    magic = (b"\x1f\x8b\x08",)

    def __init__(self, start: bytes) -> None:
        self._inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
        self._checksum = self._size = 0

    def _add_to_checksum(self, piece: bytes) -> None:
        self._checksum, self._size = zlib.crc32(piece, self._checksum), (self._size + len(piece)) % 2**32

    def _trailer(self) -> bytes:
        return self._checksum.to_bytes(4, "little") + self._size.to_bytes(4, "little")


class _Zstandard(Decoder):
    magic = (b"\x28\xb5\x2f\xfd", *(bytes([skippable]) + b"\x2a\x4d\x18" for skippable in range(0x50, 0x60)))

    def __init__(self, start: bytes) -> None:
        self._decompressor = zstd.ZstdDecompressor()

    def feed(self, data: bytes) -> Iterator[bytes]:
        yield self._decompressor.decompress(data, CHUNK)
        while not (self._decompressor.eof or self._decompressor.needs_input):
            yield self._decompressor.decompress(b"", CHUNK)
        self.unused = self._decompressor.unused_data if self._decompressor.eof else None


class _Brotli(Decoder):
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
                piece := self._decompressor.process(data, output_buffer_limit=CHUNK)
            ):
                data = b""
                yield piece


_DECODERS: dict[str, type[Decoder]] = {
    "gzip": Gzip,
    "x-gzip": Gzip,
    "deflate": _Deflate,
    "br": _Brotli,
    "zstd": _Zstandard,
}


class _Streams:
    """Decompresses a body of one encoding: its streams in a row. Other bytes after them are left, as in a browser."""

    def __init__(self, encoding: type[Decoder]) -> None:
        self._encoding = encoding
        self._decoder: Decoder | None = None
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


def encodings_in(header: str) -> list[type[Decoder]]:
    """In the order in which they were applied. Servers also write `identity`, `none` or a charset here."""
    names = (name.strip() for name in header.lower().split(","))
    return [_DECODERS[name] for name in names if name in _DECODERS]


def decompressed(chunks: Iterator[bytes], encoding: type[Decoder], *, may_be_empty: bool) -> Iterator[bytes]:
    """Yields at least once for each chunk, if only nothing. Raises if the chunks end within a stream."""
    streams = _Streams(encoding)
    for chunk in chunks:
        yield from streams.feed(chunk)
        yield b""
    yield from streams.feed(b"", is_last=True)
    if not (streams.has_ended or streams.lacks_only_its_checksum() or (may_be_empty and not streams.has_begun)):
        raise UnfinishedStreamError


def checked_archive(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Yields a gzip file as it is. Raises if it lacks any of its end, since gunzip would refuse it."""
    streams, start = _Streams(Gzip), b""
    for chunk in chunks:
        yield chunk
        start += chunk[: _LONGEST_MAGIC - len(start)]
        if Gzip.may_begin(start):
            yield from (b"" for _ in streams.feed(chunk))
    if start and Gzip.may_begin(start):
        yield from (b"" for _ in streams.feed(b"", is_last=True))
        if not streams.has_ended:
            raise UnfinishedStreamError
