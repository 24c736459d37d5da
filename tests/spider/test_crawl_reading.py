"""How the spider reads sitemaps, robots.txt and addresses."""

import gzip
from datetime import UTC, datetime

import pytest

from feedscout.model.urldata import URLData
from feedscout.spider import robots, sitemaps
from feedscout.spider.territory import roots_of
from feedscout.spider.traps import is_worth_asking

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


def test_a_line_of_robots_txt_that_the_cap_cuts_is_dropped():
    head, kept = b"User-agent: *\nDisallow: /\n#", b"\nAllow: /p"
    body = head + b"x" * (robots.MAX_BYTES - len(head) - len(kept)) + kept + b"ublic\n"
    assert not robots.Robots.read(body).allows(f"{SITE}/private")


@pytest.mark.parametrize("host", ["files.com", "cdn.co.uk", "shop.example.org", "127.0.0.1:8000"])
def test_only_a_file_host_under_an_owned_domain_suggests_other_hosts(host):
    assert roots_of(f"https://{host}/a.pdf") == [f"https://{host}/"]


@pytest.mark.parametrize(
    "url", ["https://example.zip/", f"{SITE}/index.php?option=com_content&view=article&id=5", f"{SITE}/docs/v1.2"]
)
def test_pages_that_only_look_like_files_or_traps_are_asked_for(url):
    assert is_worth_asking(url)


@pytest.mark.parametrize("path", ["/a/b/a/b/a/b/", "/list?f=1&f=2&f=3", "/" + "x" * 1000])
def test_addresses_that_have_run_away_are_not(path):
    assert not is_worth_asking(SITE + path)
