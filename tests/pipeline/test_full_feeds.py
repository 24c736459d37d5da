"""A reader who polls daily misses nothing, up to the limit; past it, the feed says so."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest

from feedscout.model.collection import MAX_BATCHED_STATUSES, SINGLE_STATUSES, Collection
from feedscout.model.news import Kind, News, described_key, entry_key
from feedscout.model.records import to_record
from feedscout.model.retention import MAX_ENTRIES, MAX_KILOBYTES
from feedscout.model.source import FetchResult, number_at
from feedscout.model.watch import WatchRef
from feedscout.modules import notices
from feedscout.pipeline.commit import CheckResult, commit_check
from feedscout.service.doctor import examine, repair
from tests.support.listings import NOW

LEFT_OUT = "Some entries were left out of this feed"
FEEDS = [{"name": None}, {"name": None, "tag": "shop"}]


class Reader:
    """Shows each id once."""

    def __init__(self, world, **feed):
        self.world, self.feed, self.seen = world, feed or {"name": None}, set()

    def poll(self):
        items = json.loads(self.world.feed(form="json", **self.feed))["items"]
        new = [item for item in items if item["id"] not in self.seen]
        self.seen |= {item["id"] for item in items}
        return new

    def titles(self):
        return [item["title"] for item in self.poll()]


def add(world, names):
    """At the start of an hour, since each hour has its own batches."""
    world.now = world.now.replace(minute=0, second=0) + timedelta(hours=1)
    account = world.account()
    account.save(
        [account.parse({"id": n, "url": f"{world.site.url}/{n}", "title": n, "tags": ["shop"]}) for n in names]
    )
    return names


def tell(world, name, *news, is_first=False):
    """Commits these as one check's entries."""
    world.wait(seconds=1)
    fetch = FetchResult(number=number_at(world.now), at=world.now)
    dated = [replace(each, published=world.now) for each in news]
    check = lambda state: CheckResult(state, dated, fetch, is_first)  # noqa: E731
    commit_check(world.backend, WatchRef("default", name), check, is_redelivery=False)


def items(count, word="Item", size=10):
    return [
        News(title=f"{word} {n}", link="https://shop.example/", published=NOW, html="x" * size) for n in range(count)
    ]


def test_300_new_watches_leave_a_price_alert_and_then_130_changes_all_appear(local):
    add(local, ["kettle"])
    for price in (49, 39):
        local.site.page(f"<p>Price €{price}", "/kettle")
        local.fire("kettle")
    names = add(local, [f"w{n}" for n in range(300)])
    for name in names:
        local.site.page("<p>Fare 2", f"/{name}")
    local.fire(*names)
    readers = [Reader(local, **feed) for feed in FEEDS]
    for reader in readers:
        titles = reader.titles()
        assert titles[-2:] == ["kettle: Price €49 → €39", "kettle: Now watching"]
        assert ("Now watching 295 more pages" in titles, len(titles)) == (True, 2 + SINGLE_STATUSES + 1)
    assert local.notices("w299") == ["Now watching"]

    for name in names[:130]:
        local.site.page("<p>Fare 3", f"/{name}")
    local.fire(*names[:130])
    for reader in readers:
        assert sorted(reader.titles()) == sorted(f"{name}: Fare 2 → 3" for name in names[:130])
    assert examine(local.backend) == []


def test_a_batch_is_shown_again_only_when_another_watch_has_broken(local):
    names, reader = add(local, [f"w{n}" for n in range(9)]), Reader(local)

    def begin_and_break(name):
        tell(local, name, notices.now_watching("https://a.example/", NOW, "text"))
        tell(local, name, notices.broken("https://a.example/", NOW, 3, "HTTP <500>"))

    for name in names[:8]:
        begin_and_break(name)
    assert {"3 more watches are broken", "Now watching 3 more pages"} < {*reader.titles()}
    tell(local, "w6", *items(1))
    local.account().remove(["w7"])
    assert reader.titles() == ["w6: Item 0"]

    begin_and_break("w8")
    (batch,) = reader.poll()
    assert (batch["title"], batch["tags"]) == ("3 more watches are broken", ["status"])
    assert ("w8</a>: HTTP &lt;500&gt;" in batch["content_html"], "w7" in batch["content_html"]) == (True, False)
    assert local.notices("w8") == ["Now watching", "Watch is broken"]

    local.wait(days=3)
    tell(local, "w8", *items(1))
    assert reader.titles() == ["w8: Item 0"]


def test_status_entries_of_each_kind_are_known_by_their_titles(local):
    add(local, ["w"])
    made = [notices.now_watching("u", NOW, ""), notices.broken("u", NOW, 3, "e"), notices.back("u", NOW, 3)]
    tell(local, "w", *made, notices.channel_test("c", "u", NOW))
    keys = local.backend.store.state(WatchRef("default", "w")).get().entries
    assert [key[-1] for key in keys] == [Kind.WATCHING, Kind.BROKEN, Kind.BACK, Kind.NOTICE]


@pytest.mark.parametrize("is_first", [False, True])
def test_busy_listings_and_first_checks_do_not_push_out_a_change(local, is_first):
    add(local, ["kettle", "a", "b", "c"])
    tell(local, "kettle", *items(1, "Cheaper"))
    for name in "abc":
        tell(local, name, *items(400), is_first=is_first)
    for feed in FEEDS:
        titles = Reader(local, **feed).titles()
        assert (titles[0], titles[-1], len(titles)) == (LEFT_OUT, "kettle: Cheaper 0", MAX_ENTRIES + 1)
    assert (len(local.changes("a")), examine(local.backend)) == (400, [])


@pytest.mark.parametrize("name", ["w", None])
def test_a_feed_lists_two_days_and_says_once_a_day_that_it_is_too_full(local, name):
    add(local, ["w"])
    reader = Reader(local, name=name)
    for word in "AB":
        tell(local, "w", *items(MAX_ENTRIES // 2, word))
        local.wait(hours=11)
    assert len(reader.titles()) == MAX_ENTRIES

    def news_after(count=1, **time):
        local.wait(**time)
        tell(local, "w", *items(count))
        return [title.removeprefix("w: ") for title in reader.titles()][:2]

    assert news_after() == [LEFT_OUT, "Item 0"]
    assert news_after(hours=1) == ["Item 0"]
    assert news_after(600, hours=24) == [LEFT_OUT, "Item 0"]
    assert news_after(days=3) == ["Item 0"]
    assert len(Reader(local, name=name).titles()) == 100


def test_large_entries_fill_a_feed_sooner(local):
    add(local, ["a", "b"])
    for name in "ab":
        tell(local, name, *items(80, size=60_000))
    titles = Reader(local).titles()
    assert (titles[0], len(titles) - 1) == (LEFT_OUT, MAX_KILOBYTES // 60)


def test_the_fullest_row_fits_a_dynamodb_item():
    feed, (news,) = Collection(uid="0" * 32, feed_token="0" * 32, first_key=""), items(1, size=5000)
    for n, kind in enumerate(Kind):
        numbers = (number_at(NOW - timedelta(minutes=minute)) for minute in range(2 * MAX_ENTRIES))
        feed = feed.listing(f"{n:032}", [described_key(entry_key(at, 1, 0, news), kind, news) for at in numbers], NOW)
    assert sum(len(batch.paths) for batch in feed.batches) == MAX_BATCHED_STATUSES
    assert feed.left_out
    assert 250_000 < len(json.dumps(to_record(feed))) < 300_000


def test_an_upgrade_brings_back_nothing_that_the_old_limit_dropped(local):
    add(local, ["a", "b"])
    for name in "ab":
        tell(local, name, *items(80))
    reader, cell = Reader(local), local.backend.store.collection("default", None)
    cell.update(lambda feed: replace(feed, entries=feed.entries[:100], first_key=None, feed_version=99))
    assert examine(local.backend) == []
    local.account().save(local.account().watches())
    assert len(reader.titles()) >= 100
    tell(local, "a", *items(1, "New"))
    assert (reader.titles(), len(local.changes(None)), examine(local.backend)) == (["a: New 0"], 101, [])


def test_doctor_finds_and_lists_a_recent_entry_that_a_mixed_feed_lacks(local):
    add(local, ["w"])
    tell(local, "w", *items(2))
    local.backend.store.collection("default", "shop").update(lambda feed: replace(feed, entries=feed.entries[1:]))
    (drift,) = repair(local)
    assert (drift.problem, drift.remains) == ("its feed lacks recent entries, and does not say so", False)
    assert len(local.changes(None, tag="shop")) == 2


def test_on_aws_a_run_of_changes_writes_a_long_feed_once(aws, monkeypatch):
    names = add(aws, list("abcd"))
    for name in names:
        aws.site.page("<p>Fare 2", f"/{name}")
    aws.fire(*names)
    monkeypatch.setattr("feedscout.pipeline.publish.KEPT_ENTRIES", 3)
    for name in names:
        aws.site.page("<p>Fare 3", f"/{name}")
    written, bucket = [], type(aws.backend.bucket)
    monkeypatch.setattr(bucket, "put", lambda *call, real=bucket.put: written.append(call[1]) or real(*call))
    aws.fire(*names)
    token = aws.backend.store.collection("default", None).get().feed_token
    assert (len(aws.changes(None)), written.count(f"feeds/{token}/rss.xml")) == (4, 1)
