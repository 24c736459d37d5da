"""The file module: one entry for each edition of a file whose address may move."""

import hashlib
from datetime import datetime
from html import escape
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from feedscout.filters.patterns import Pattern
from feedscout.model.file_state import FileTarget, RunnerUp
from feedscout.model.files import HEAD_BYTES, file_name, media_type_of, require_file
from feedscout.model.news import STATUS, News
from feedscout.model.urldata import URLData
from feedscout.modules.base import Comparison, FeedgenModule, Verdict
from feedscout.page.content_types import Opaque
from feedscout.text.address import normalise, resolve, without_fragment
from feedscout.text.strings import byte_size, counted

PIN_FAILED = "The pinned address gives no file"


def _address(text: str) -> str:
    """A path stays as it is, and is later read against the watch's address."""
    text = text.strip()
    whole = normalise(resolve("https://example.org/", text) or text) if text.startswith("/") else normalise(text)
    return text if text.startswith("/") else whole


def _unless_blank(value: object) -> object:
    return None if isinstance(value, str) and not value.strip() else value


Address = Annotated[Annotated[str, AfterValidator(_address)] | None, BeforeValidator(_unless_blank)]


class File(FeedgenModule):
    """Follow a file whose address keeps moving, and keep its editions."""

    name = "file"

    start: Address = None
    parent: Address = None
    pattern: Annotated[Pattern | None, BeforeValidator(_unless_blank)] = None
    pin: Address = None
    keep: Annotated[int, Field(ge=1, le=100)] = 5
    max_pages: Annotated[int, Field(ge=1, le=5000)] = 500
    max_depth: Annotated[int, Field(ge=0, le=50)] = 8

    def target(self, url: str) -> FileTarget:
        def absolute(address: str | None) -> str | None:
            return address and without_fragment(resolve(url, address) or address)

        start, parent, pin = map(absolute, (self.start, self.parent, self.pin))
        return FileTarget(url=without_fragment(url), start=start, parent=parent, pattern=self.pattern, pin=pin)

    def read(self, page: URLData) -> Opaque:
        name = file_name(page.header("content-disposition"), page.url)
        media_type = media_type_of(page.header("content-type"))
        require_file(name, media_type, page.body[:HEAD_BYTES])
        return Opaque(hashlib.sha256(page.body).hexdigest(), len(page.body), media_type, name, page.url)

    def compare(self, comparison: Comparison) -> Verdict:
        old, new = comparison.old, comparison.new
        assert isinstance(new, Opaque), "`read` gives nothing else, and a file watch has no filters"
        if isinstance(old, Opaque) and old.sha256 == new.sha256:
            return Verdict(news=[])
        was = f", was {old.size:,}" if isinstance(old, Opaque) and old.size != new.size else ""
        html = (
            f'<p>Address: <a href="{escape(new.url)}">{escape(new.url)}</a></p>\n'
            f"<p>Size: {counted(new.size, 'byte')}{was}</p>\n"
            f"<p>SHA-256: <code>{new.sha256}</code></p>"
        )
        title = f"{'New edition: ' if old else ''}{new.name} ({byte_size(new.size)})"
        return Verdict(news=[News(title=title, link=new.url, published=comparison.at, html=html)], found="the file")


def pin_failed(pin: RunnerUp, followed: str | None, at: datetime) -> News:
    """The entry which says that a pin was not taken or has died, and what is `followed` in its place."""
    outlook = f"feedscout follows {followed} instead." if followed else "feedscout carries on without the pin."
    html = f"<p>{escape(pin.reason[:1].upper() + pin.reason[1:].rstrip('.'))}. {escape(outlook)}</p>"
    return News(title=PIN_FAILED, link=followed or pin.url, published=at, html=html, categories=(STATUS,))
