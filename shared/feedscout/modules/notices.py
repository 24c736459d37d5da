"""Entries about the watch itself."""

from datetime import datetime
from html import escape

from feedscout.model.news import STATUS, News
from feedscout.model.text import counted, one_line


def now_watching(url: str, at: datetime, found: str) -> News:
    return _notice("Now watching", url, at, f"Found {escape(found)}. Each change from here on gets an entry.")


def broken(url: str, at: datetime, error_count: int, error: str) -> News:
    text = (
        f"The last {error_count} checks failed: {escape(error)}. "
        "feedscout keeps trying, and will say so here when the watch works again."
    )
    return _notice(f"Watch is broken: {one_line(error, 100)}", url, at, text)


def back(url: str, at: datetime, error_count: int) -> News:
    return _notice(
        "Watch is back", url, at, f"The page can be read again after {counted(error_count, 'failed check')}."
    )


def _notice(title: str, url: str, at: datetime, html: str) -> News:
    page = f'<p><a href="{escape(url)}">{escape(url)}</a></p>'
    return News(title=title, link=url, published=at, html=f"<p>{html}</p>\n{page}", categories=(STATUS,))
