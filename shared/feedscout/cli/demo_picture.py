"""The demo's changing picture, drawn without an imaging library."""

import struct
import zlib
from collections.abc import Sequence

Colour = tuple[int, int, int]

_WATER, _QUAY, _BOAT = (205, 228, 245), (120, 110, 100), (200, 70, 50)


def berth_plan(berth: int) -> bytes:
    """A quay with four berths, and a boat in one of them."""

    def colour(x: int, y: int) -> Colour:
        if y < 12 or (x % 60 < 4 and y < 70):
            return _QUAY
        return _BOAT if x // 60 == berth and abs(x % 60 - 32) < min(14, (y - 14) // 2) and y < 66 else _WATER

    return png([[colour(x, y) for x in range(244)] for y in range(90)])


def png(rows: Sequence[Sequence[Colour]]) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), 8, 2, 0, 0, 0)
    pixels = b"".join(b"\0" + bytes(part for colour in row for part in colour) for row in rows)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(pixels)) + chunk(b"IEND", b"")
