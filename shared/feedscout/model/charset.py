"""A response's bytes as text."""

from w3lib.encoding import html_to_unicode


def decoded(content_type: str | None, body: bytes, url: str) -> tuple[str, str]:
    """The encoding and the text."""
    # On a page that ends just there, w3lib's sniffer panics, and a panic is not an Exception: it would end the worker.
    return html_to_unicode(content_type, body + b" " if body[-5:].lower() == b"<meta" else body, url=url)
