"""Names the three published formats, and gives the path and address of each."""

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
CACHE_CONTROL = "max-age=60"
"""Short, so that publishing needs no CloudFront invalidation."""


def download_path(token: str) -> str:
    """A file watch's permanent address. It stands beside the feeds, and is rotated with them."""
    return f"feeds/{token}/file"
