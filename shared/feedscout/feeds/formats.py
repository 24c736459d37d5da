"""Names the three published formats and a feed's web page, and gives the path and address of each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Format:
    file_name: str
    media_type: str

    def path(self, token: str) -> str:
        """The key in the bucket, and the path in the feed's address."""
        return f"feeds/{token}/{self.file_name}"

    def url(self, base: str, token: str) -> str:
        return f"{base}/{self.path(token)}"


FORMATS = {
    "rss": Format("rss.xml", "application/rss+xml; charset=utf-8"),
    "atom": Format("atom.xml", "application/atom+xml; charset=utf-8"),
    "json": Format("feed.json", "application/feed+json; charset=utf-8"),
}
WEB_PAGE = Format("index.html", "text/html; charset=utf-8")
"""The feed for a person with a browser."""
RAW = "raw"
"""The query with which a browser gets a feed's own file, and is not sent on to the page."""
CACHE_CONTROL = "max-age=60"
"""Short, so that publishing needs no CloudFront invalidation."""


def download_path(token: str) -> str:
    """A file watch's permanent address. It stands beside the feeds, and is rotated with them."""
    return f"feeds/{token}/file"


def paths_of(token: str) -> list[str]:
    """Every key that a feed may have in the bucket."""
    return [*(form.path(token) for form in (*FORMATS.values(), WEB_PAGE)), download_path(token)]


def web_page_of(feed_url: str) -> str:
    """The address of a feed's web page, from that of any of its formats."""
    return f"{feed_url.rpartition('/')[0]}/{WEB_PAGE.file_name}"
