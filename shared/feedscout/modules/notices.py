"""Writes the entries about a watch itself: now watching, broken, back and healed."""

from datetime import datetime
from html import escape

from feedscout.healing.replacements import Replacement
from feedscout.model.news import STATUS, News
from feedscout.text.strings import counted, one_line


def now_watching(url: str, at: datetime, found: str) -> News:
    return _notice("Now watching", url, at, f"Found {escape(found)}. Each change from here on gets an entry.")


def now_following(url: str, at: datetime, parent: str | None, crawl_ending: str | None) -> News:
    if parent:
        text = f"Found the file on {escape(parent)}. Each new edition gets an entry."
    else:
        text = (
            f"Found the file, but no page that links to it, so a move would be noticed late or not at all. "
            f"{escape(crawl_ending or '')} If you know the page, give it as the parent."
        )
    return _notice("Now watching", url, at, text)


def broken(url: str, at: datetime, error_count: int, error: str) -> News:
    text = (
        f"The last {error_count} checks failed: {escape(error.rstrip('.'))}. "
        "feedscout keeps trying, and will say so here when the watch works again."
    )
    return _notice(f"Watch is broken: {one_line(error, 100)}", url, at, text)


def back(url: str, at: datetime, error_count: int) -> News:
    return _notice(
        "Watch is back", url, at, f"The page can be read again after {counted(error_count, 'failed check')}."
    )


def selector_healed(url: str, at: datetime, healed: Replacement) -> News:
    text = (
        f"The selector <code>{escape(healed.original)}</code> ({escape(healed.step)}) stopped matching, but its "
        f"content is still on the page. feedscout now follows it with the CSS selector "
        f"<code>{escape(healed.selector)}</code>. To keep that for good, or to choose another, edit the watch."
    )
    return _notice(f"Selector healed: now {one_line(healed.selector, 100)}", url, at, text)


def _notice(title: str, url: str, at: datetime, html: str) -> News:
    page = f'<p><a href="{escape(url)}">{escape(url)}</a></p>'
    return News(title=title, link=url, published=at, html=f"<p>{html}</p>\n{page}", categories=(STATUS,))
