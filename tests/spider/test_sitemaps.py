"""How the spider reads sitemaps."""

import gzip
from datetime import UTC, datetime

import pytest

from feedscout.model.urldata import URLData
from feedscout.spider import sitemaps

SITE = "https://example.org"


def listed(body: bytes) -> list[str]:
    page = URLData(url=f"{SITE}/sitemap.xml", body=body, fetched_at=datetime(2026, 9, 1, tzinfo=UTC))
    return [url.removeprefix(SITE) for url in sitemaps.read_sitemap(page).urls]


@pytest.mark.parametrize(
    ("body", "paths"),
    [
        (b"<urlset><loc>\n /a?x=1&amp;y=2&region=3 </loc><loc><![CDATA[/b]]></loc>", ["/a?x=1&y=2&region=3", "/b"]),
        (b"<s:urlset><s:loc>/a</s:loc><image:loc>/picture</image:loc><s:loc>/cut-o", ["/a"]),
        (b"https://example.org/a\r\nhttps://example.org/b\r\n", ["/a", "/b"]),
        (b"<urlset><loc>mailto:a@example.org</loc><loc>https://[</loc></urlset>", []),
        (b"<html>Not found</html>", []),
        (b"\x1f\x8b broken", []),
    ],
)
def test_sitemaps_are_read_as_far_as_they_make_sense(body, paths):
    assert listed(body) == paths


def test_a_gzipped_sitemap_is_unpacked_only_up_to_the_cap():
    assert listed(gzip.compress(b"<loc>/a</loc>" + b" " * sitemaps.MAX_BYTES + b"<loc>/b</loc>", 1)) == ["/a"]
