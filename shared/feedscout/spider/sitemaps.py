"""Reads the addresses in a sitemap: XML or plain text, gzipped or not."""

import re
import zlib
from dataclasses import dataclass
from itertools import islice

from feedscout.model.urldata import URLData
from feedscout.text.address import WEB_SCHEMES, resolve, without_fragment, xml_unescaped

MAX_BYTES = 10 * 1024 * 1024
MAX_ENTRIES = 50_000

# Not an XML parser: sitemaps are often ill-formed, the size cap cuts them short, and entities must not expand.
_LOCATION = re.compile(r"<(?:(?!image:|video:)\w{1,20}:)?loc>\s*+(?:<!\[CDATA\[([^<>]*)\]\]>|([^<>]++)<)")
_INDEX = re.compile(r"<(?:\w{1,20}:)?sitemapindex\b")
_LINE = re.compile(r"^https?://\S+", re.MULTILINE)


@dataclass(frozen=True)
class Sitemap:
    urls: list[str]
    is_index: bool
    """Whether the addresses are those of more sitemaps."""


def read_sitemap(page: URLData) -> Sitemap:
    """Parses a sitemap. Anything else, such as a site's answer to every unknown address, reads as an empty one."""
    text = _unzipped(page.body).decode("utf-8-sig", errors="replace")
    if text.lstrip().startswith("<"):
        written = (found[1] or xml_unescaped(found[2] or "") for found in _LOCATION.finditer(text))
    else:
        written = (found[0] for found in _LINE.finditer(text))
    urls = (resolve(page.url, entry.strip()) for entry in islice(written, MAX_ENTRIES))
    return Sitemap(
        [without_fragment(url) for url in urls if url and url.startswith(WEB_SCHEMES)], bool(_INDEX.search(text))
    )


def _unzipped(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body[:MAX_BYTES]
    try:
        return zlib.decompressobj(wbits=31).decompress(body, MAX_BYTES)
    except zlib.error:
        return b""
