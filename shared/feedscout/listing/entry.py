"""An item as the body of a feed entry."""

from html import escape

from feedscout.listing.item import Item
from feedscout.page.parsing import refuse_costly_markup
from feedscout.text.dates import full_date
from feedscout.text.strings import printable

MAX_BODY_BYTES = 60_000
_MOST_READ = 1_000_000


def entry_html(item: Item, page_link: str, full_text: str | None = None) -> str:
    body = full_text or (safe_html(item.html, item.link or page_link) if item.html else "")
    body = body or f"<p>{escape(item.summary or item.title)}</p>{_date_html(item)}"
    if item.picture and "<img" not in body:
        return f'<p><img src="{escape(item.picture)}" alt=""></p>\n{body}'
    return body


def _date_html(item: Item) -> str:
    """It may be the day of an event, and many readers show only when an entry arrived."""
    date = full_date(item.date.text) if item.date.text != item.date.stamp else None
    return f"\n<p>{escape(date.text)}</p>" if date and date.text not in (item.summary or item.title) else ""


def offer_html(item: Item, earlier: str) -> str:
    marked = (f"<{tag}>{escape(text)}</{tag}>" for tag, text in (("del", earlier), ("ins", item.offer)) if text)
    return f"<p>{escape(item.title)}: {' '.join(marked)}</p>"


def safe_html(html: str, base: str) -> str:
    """With absolute links, and cut to size. Cleaning what was cut closes its tags again."""
    import nh3

    def cleaned(html: str) -> str:
        return nh3.clean(html, url_relative=("rewrite_with_base", base), url_schemes={"http", "https", "mailto"})

    html = html[:_MOST_READ]
    refuse_costly_markup(html)
    whole = printable(cleaned(html)).strip()
    if len(whole.encode()) <= MAX_BODY_BYTES:
        return whole
    return cleaned(whole.encode()[: MAX_BODY_BYTES - 5000].decode(errors="ignore") + "…")
