"""Writes the entries that are made as a feed is published: a batch of status entries, and "entries were left out"."""

from collections.abc import Sequence
from datetime import UTC, datetime
from html import escape

from feedscout.model import retention
from feedscout.model.collection import Batch
from feedscout.model.news import STATUS, FeedEntry, Kind, LeftOut, News, stable_id
from feedscout.text.strings import counted, one_line

_NAMED_AS_WATCHED = 100


def named_in(batch: Batch) -> Sequence[str]:
    """The paths of the entries that the batch names. It names every watch that has something to tell."""
    return batch.paths[-_NAMED_AS_WATCHED:] if batch.group[0] is Kind.WATCHING else batch.paths


def batch_entry(feed_uid: str, batch: Batch, named: Sequence[FeedEntry], link: str) -> FeedEntry:
    (kind, hour), count = batch.group, len(batch.paths)
    title = {
        Kind.WATCHING: f"Now watching {counted(count, 'more page')}",
        Kind.BROKEN: f"{counted(count, 'more watch is', 'more watches are')} broken",
        Kind.BACK: f"{counted(count, 'more watch is', 'more watches are')} back",
    }.get(kind, f"{counted(count, 'more notice')} about your watches")
    rows = [f"<li>{_row(entry, kind)}</li>" for entry in named]
    rest = f"<p>And {count - len(named):,} more.</p>\n" if count > len(named) else ""
    html = f"<ul>{''.join(rows)}</ul>\n{rest}<p>Each watch's own feed has the whole entry.</p>"
    return _entry(stable_id(feed_uid, kind, str(hour), str(batch.version)), title, link, batch.number, html)


def left_out_entry(feed_uid: str, left_out: LeftOut, link: str, *, is_mixed: bool) -> FeedEntry:
    advice = (
        "What first checks found went first, then the older entries of the busiest watches. "
        "Look in the watches' own feeds, or spread the watches over the feeds of several tags."
        if is_mixed
        else "The oldest went first. A filter can narrow the watch to what you need."
    )
    html = (
        f"<p>This feed has room for {retention.MAX_ENTRIES:,} entries, or {retention.MAX_KILOBYTES // 1000} MB, from "
        f"the last {retention.RECENT_HOURS} hours. More came, so your reader may have missed some. {advice}</p>\n"
        "<p>This is said at most once a day, and holds for the 24 hours that follow.</p>"
    )
    entry_id = stable_id(feed_uid, "left out", str(left_out.told))
    return _entry(entry_id, "Some entries were left out of this feed", link, left_out.told, html)


def _row(entry: FeedEntry, kind: Kind) -> str:
    news = entry.news
    detail = {Kind.BROKEN: news.title.partition(": ")[2], Kind.NOTICE: news.title}.get(kind)
    name = escape(one_line(entry.origin, 80))
    # The address is left out if it is huge, since nothing else bounds the entry's size.
    named = f'<a href="{escape(news.link)}">{name}</a>' if len(news.link) < 300 else name
    return named + (f": {escape(one_line(detail, 120))}" if detail else "")


def _entry(entry_id: str, title: str, link: str, number: int, html: str) -> FeedEntry:
    at = datetime.fromtimestamp((number + 1) / 1000, UTC)  # just after the entries that it follows
    return FeedEntry(
        id=entry_id, origin="", news=News(title=title, link=link, published=at, html=html, categories=(STATUS,))
    )
