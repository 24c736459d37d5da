"""Messages made of the entries that the real modules give."""

from datetime import UTC, datetime, timedelta

from feedscout import News, URLData, replay
from feedscout.model.news import FeedEntry
from feedscout.notify.message import Message, Section
from tests.support.sites import site_page

NOW = datetime(2030, 5, 6, 7, 8, tzinfo=UTC)
URL = "https://harbour.example/page"


def news_of(*bodies, **document):
    """The entries for the last page."""
    pages = [
        URLData(url=URL, body=body.encode(), headers={"content-type": "text/html"}, fetched_at=NOW + timedelta(hours=n))
        for n, body in enumerate(bodies)
    ]
    return replay({"url": URL} | document, pages)[-1]


def with_a_minor_change():
    (entry,) = news_of(*(site_page("landmarks", "answer", inside=f"<p>Fare {n}", footer=f"Board {n}") for n in (1, 2)))
    assert "<details>" in entry.html
    return entry


def news(title, html="", link=URL):
    return News(title=title, link=link, published=NOW, html=html)


def section(*items, name="Harbour", minor=()):
    entries = tuple(FeedEntry(id=f"urn:{name}:{n}", origin=name, news=each) for n, each in enumerate(items))
    return Section(watch_id=name, name=name, url=URL, entries=entries, minor=minor)


def message(*sections, kind="entries", notes=()):
    bases = {"app_base": "https://app.example", "feed_base": "https://feeds.example"}
    return Message(id="msg_1", kind=kind, created=NOW, sections=sections, notes=notes, **bases)
