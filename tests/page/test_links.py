"""Reading a page's links."""

from datetime import UTC, datetime

import pytest

from feedscout import URLData
from feedscout.page.links import Link, links_of

SITE = "https://example.org"


def found(body: str, content_type: str, path: str = "/docs/") -> list[Link]:
    headers = {"Content-Type": content_type}
    return links_of(URLData(url=SITE + path, body=body.encode(), headers=headers, fetched_at=datetime.now(UTC)))


def test_links_frames_and_embedded_files_are_found_with_their_words():
    body = """<a href="a.pdf#page=2"> Price
        list</a> <a href="mailto:x@example.org">Mail</a> <a href="/b.pdf"><img alt="Terms"></a>
        <iframe src="c.pdf" title="Map"></iframe> <embed src="d.pdf"> <object data="e.pdf"></object>"""
    assert found(body, "text/html") == [
        Link(f"{SITE}/docs/a.pdf", "Price list"),
        Link(f"{SITE}/b.pdf", "Terms"),
        Link(f"{SITE}/docs/c.pdf", "Map"),
        Link(f"{SITE}/docs/d.pdf"),
        Link(f"{SITE}/docs/e.pdf"),
    ]


@pytest.mark.parametrize(
    ("content_type", "body", "path"),
    [
        ("text/plain", f"Get it here ({SITE}/a.zip).", "/a.zip"),
        ("application/json", r'{"url": "https:\/\/example.org\/a.zip?x=1\u0026y=2"}', "/a.zip?x=1&y=2"),
        ("application/json", '{"path": "/files/a.zip", "type": "application/zip"}', "/files/a.zip"),
        ("application/rss+xml", f'<rss><enclosure url="{SITE}/a.zip?x=1&amp;copy=2"/></rss>', "/a.zip?x=1&copy=2"),
        ("text/xml", f'<feed xmlns="{SITE}/ns"><link href="{SITE}/a.zip"/></feed>', "/a.zip"),
        ("text/xml", "<ListBucketResult><Name>b</Name><Key>v1/a b.zip</Key></ListBucketResult>", "/v1/a%20b.zip"),
        ("text/xml", "<ListBucketResult><Name>docs</Name><Key>a.zip</Key></ListBucketResult>", "/docs/a.zip"),
    ],
)
def test_addresses_are_found_in_text_that_is_not_html(content_type, body, path):
    assert found(body, content_type) == [Link(SITE + path)]
