"""The search for a parent page, over HTTP."""

from feedscout.fetch.linked_pages import LinkedPages
from feedscout.fetch.parent_search import ParentSearch, SearchProgress, SearchTarget
from feedscout.model.file_state import FileClaim
from feedscout.model.settings import Settings
from feedscout.model.source import Source
from feedscout.spider.crawl import Crawl
from tests.fetch.test_http_fetcher import NOW, client


def test_robots_and_sitemaps_of_any_size_and_type_are_read_from_their_start(site):
    padding, small = "\n" * 600_000, {"max_page_mb": 0.1}
    site.serve("/robots.txt", f"User-agent: *\nDisallow: /private{padding}", content_type="application/x-robots")
    site.serve("/sitemap.xml", f"{site.url}/private\n{site.url}/rates{padding}", content_type="text/plain")
    site.page("Home", "/")
    site.page('<a href="/rates.pdf">Rates</a>', "/rates")
    url = site.serve("/rates.pdf", "%PDF-1.7", content_type="application/pdf")
    with client(**small) as opened:
        wanted = SearchTarget(source=Source(url=url), claim=FileClaim(watch="rates", given=url))
        search = ParentSearch(opened, Settings(), wanted, Crawl.begin(url), SearchProgress())
        while next_url := search.next_url:
            search.step(next_url)
        assert search.progress.parent == f"{site.url}/rates"
        fetch_linked = LinkedPages(opened, Settings(), Source(url=site.url), lambda: NOW, lambda _: None)
        assert b"Rates" in fetch_linked(f"{site.url}/rates").body
    assert "/private" not in site.paths
