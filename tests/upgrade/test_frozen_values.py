"""Field names, keys and hashes that stand in users' data. `formats/1/frozen.json` has what release 0.1.0 computed.

Never edit that file. A failure here means that an upgrade would lose a baseline, or tell old items again.
"""

import json
from datetime import timedelta
from functools import partial
from pathlib import Path

import pytest

from feedscout import News
from feedscout.document import parse_watch
from feedscout.fetch.parent_search import SearchProgress
from feedscout.model.collection import Collection
from feedscout.model.content_hash import content_hash
from feedscout.model.credentials import Credentials, Session
from feedscout.model.file_state import FileClaim
from feedscout.model.messages import CheckRequest, ProcessJob, Report, SpiderJob
from feedscout.model.news import FeedEntry, entry_key, stable_id
from feedscout.model.records import from_record, to_record
from feedscout.model.resources import Resource, ResourceCache
from feedscout.model.source import RateLimit, SourceState
from feedscout.model.state import Receipt, WatchState
from feedscout.model.triggers import Timetable
from feedscout.model.urldata import digest
from feedscout.modules.review import review
from feedscout.pictures import PictureSource
from feedscout.service.access import Grant, User
from tests.support.listings import NOW, SENTENCE, TITLES, URL, cards, each, response, site

FROZEN = json.loads((Path(__file__).parents[1] / "formats/1/frozen.json").read_bytes())

RECORDS = {
    "watch state": WatchState,
    "receipt": Receipt,
    "collection": Collection,
    "source": SourceState,
    "pictures of a source": ResourceCache,
    "hold": RateLimit,
    "claim": FileClaim,
    "entry": FeedEntry,
    "credentials": Credentials,
    "session": Session,
    "check request": CheckRequest,
    "process job": ProcessJob,
    "spider job": SpiderJob,
    "report": Report,
    "timetable": Timetable,
    "crawl findings": SearchProgress,
    "user": User,
    "grant": Grant,
}
WATCHES = {
    "plain": {"url": "Example.org/Prices?b=1&a=é#top"},
    "request": {"url": URL, "method": "POST", "body": "q=1", "headers": {"Accept": "text/html", "X-Token": "t"}},
    "filtered": {"url": URL, "filters": [{"css": "main"}, "sort"], "module": {"diff": {"strict": True}}},
    "pictures": {"url": URL, "check_embedded_resources": True},
    "file": {"url": f"{URL}tides.pdf", "module": {"file": {"start": "/"}}},
}
LINKS = (
    "https://www.harbour.example/news//a/index.html?utm_source=x&b=2&a=1#part",
    "/item.php;jsessionid=AB12?id=7&ref=home&mtm_campaign=y&sid=4",
    "/files/agenda.pdf?token=9f8e7d6c5b4a3210&X-Amz-Signature=abc",
    "/week-12/caf%C3%A9/?q=a+b#!/route",
    "http://other.example:8080/p?PHPSESSID=1#at_pco=x",
)
ARTICLE = f"<p>{SENTENCE * 12}</p>"
RSS = "<rss><channel>{}</channel></rss>".format(
    each("<item><title>{title}</title><link>/{href}</link><guid>https://h.example/{n}?utm_id=1</guid></item>")
)
PRODUCT = (
    '<script type="application/ld+json">{{"name": "Oar", "offers": {{"price": {}, "priceCurrency": "EUR"}}}}</script>'
)
HISTORIES = {
    "listing": ({}, [site(cards()), site(cards(TITLES[2:]))]),
    "selected listing": ({"filters": [{"css": "main"}]}, [site(cards())]),
    "links": (
        {"module": {"items": {"item": "li", "exclude": "Pier"}}},
        [
            "".join(
                f'<li><a href="{link}">{title}</a> €{len(title)}.50' for link, title in zip(LINKS, TITLES, strict=False)
            )
        ],
    ),
    "dated items": (
        {"module": "items"},
        [site(each('<p><a href="{href}">{title}</a> <span>{day} August 2026</span>'))],
    ),
    "items without links": (
        {"module": {"items": {"item": "li"}}},
        [each("<li><h3>{title}</h3><p>Posted {day} hours ago · {n} comments · Yesterday")],
    ),
    "feed": ({}, [response(RSS, "application/rss+xml")]),
    "text": ({}, [response("Open", "text/plain")]),
    "lines": ({"filters": ["sort"]}, ["<p>Open"]),
    "binary": ({}, [response("\0", "image/png")]),
    "versions": (
        {"module": {"diff": {"ignore_versions": 3}}},
        [f'<p>Berth {n} <a href="/{n}.pdf">plan</a><p>Updated {n + 2} hours ago' for n in range(3)],
    ),
    "flicker": ({"module": "diff"}, [f"{strip}<main>{ARTICLE}</main>" for strip in ("", "<div>Our new app</div>", "")]),
    "value": (
        {"module": {"value": {"min_change": "5"}}},
        [PRODUCT.format(price) + "<p>Oar" for price in (10, 20.5, 21)],
    ),
    "healed": (
        {"filters": [{"css": ".story"}], "module": "diff"},
        [f'<p>Menu</p><div class="{name}">{SENTENCE}</div>' for name in ("story", "report")],
    ),
    "pictures": ({"check_embedded_resources": True}, [f'<p>Map<img src="/{n}.png" alt="Map">' for n in range(2)]),
}


def keys_of(document):
    watch = parse_watch(document, "default")
    return [watch.id, watch.source.key, watch.source.subject, watch.recipe, watch.timetable.seed]


def memory_after(document, pages):
    watch, past = parse_watch({"url": URL, **document}, "default"), None
    picture_source = PictureSource(lambda urls: [Resource(url, url[-5] * 64, "png") for url in urls])
    for n, page in enumerate(pages):
        respond = partial(response, at=NOW + timedelta(days=n))
        past = review(watch, respond(page) if isinstance(page, str) else page, past, picture_source=picture_source).past
    return json.loads(json.dumps(past.memory))


def ids():
    key = entry_key(1_800_000_000_000, 3, 1, News(title="Añadido", link=URL, published=NOW, html="<p>x</p>"))
    page = response("<!doctype html><script>var t = 1</script><input type=hidden value=2><p>Open")
    return [key, stable_id("uid", key), stable_id("uid"), digest(page), content_hash(page)]


def within(found, frozen):
    """`found` without the keys that were added since. Those need a default."""
    if isinstance(found, dict) and isinstance(frozen, dict):
        return {key: within(value, frozen[key]) for key, value in found.items() if key in frozen}
    if isinstance(found, list) and isinstance(frozen, list) and len(found) == len(frozen):
        return list(map(within, found, frozen))
    return found


@pytest.mark.parametrize("name", RECORDS)
def test_a_stored_record_keeps_every_field(name):
    frozen = FROZEN["records"][name]
    assert within(to_record(from_record(RECORDS[name], frozen)), frozen) == frozen


@pytest.mark.parametrize("name", WATCHES)
def test_a_watch_keeps_its_id_source_key_and_recipe(name):
    assert keys_of(WATCHES[name]) == FROZEN["watches"][name]


@pytest.mark.parametrize("name", HISTORIES)
def test_a_module_remembers_in_the_same_form_and_by_the_same_hashes(name):
    frozen = FROZEN["memory"][name]
    assert within(memory_after(*HISTORIES[name]), frozen) == frozen


def test_entry_keys_ids_and_page_hashes_stay():
    assert ids() == FROZEN["ids"]
