"""The compression of stored pages. Zstandard takes a fifth of gzip's time, on every change."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

DamagedError = zstd.ZstdError


def compressed(data: bytes) -> bytes:
    settings = {zstd.CompressionParameter.compression_level: 1, zstd.CompressionParameter.checksum_flag: 1}
    return zstd.compress(data, options=dict(settings.items()))


def decompressed(data: bytes) -> bytes:
    return zstd.decompress(data)
