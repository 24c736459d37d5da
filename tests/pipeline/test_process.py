"""From a page to its feeds."""

import json
from datetime import timedelta

from feedscout.model.state import KEPT_ENTRIES, KEPT_VERSIONS
from tests.support.reading import parsed, swaps


def watch(world, *contents, name="w", **document):
    """Saves a watch and checks it once for each content."""
    world.save(name, **document)
    for content in contents:
        world.site.page(content, document.get("path", "/page"))
        world.check_now(name)


def test_the_first_check_gives_a_notice_and_a_change_gives_one_entry_in_each_format(world):
    watch(world, "<p>Lanes open: 4")
    assert (world.notices(), world.changes()) == (["Now watching"], [])
    world.site.page("<p>Lanes open: 5")
    world.fire()
    world.fire()
    (rss,), (atom,) = world.changes(), world.changes(form="atom")
    item = json.loads(world.feed(form="json"))["items"][0]
    assert swaps([rss]) == [("4", "5")]
    assert rss.title == atom.title == item["title"] == "Lanes open: 4 → 5"
    assert rss.id == atom.id == item["id"]
    assert rss.link == atom.link == item["url"] == world.site.url + "/page"
    assert parsed(world.feed()).feed.title == "Harbour"


def test_a_change_that_repeats_gets_a_new_id_each_time(world):
    watch(world, "<p>Gate: open", "<p>Gate: shut", "<p>Gate: open", "<p>Gate: shut")
    assert swaps(world.changes()) == [("open", "shut"), ("shut", "open"), ("open", "shut")]
    assert len({entry.id for entry in world.changes()}) == 3
    before = world.feed()
    world.check_now()
    world.save(triggers="every 2h")
    assert world.feed() == before


def test_hidden_markup_is_no_change(world):
    watch(world, "<p>Open<input type=hidden value=1><script>a()</script>", "<p class=x>Open<script>b()</script>")
    assert world.changes() == []


def test_a_change_is_not_hidden_by_an_etag_that_was_saved_while_the_filter_failed(world):
    site = world.site
    site.page("<p id=fee>Mooring: 10", etag='"v1"')
    world.save(filters={"css": "#fee"})
    world.check_now()
    site.page("<p id=fee>Mooring: 12", etag='"v2"')
    world.save(filters={"css": "#typo"})
    assert "#typo" in world.check_now().error
    world.save(filters={"css": "#fee"})
    assert len(world.check_now().news) == 1
    last = world.check_now()
    assert (last.error, last.news, site.requests[-1].headers["If-None-Match"]) == (None, [], '"v2"')
    assert swaps(world.changes()) == [("10", "12")]


def test_editing_the_filters_is_no_change_and_hides_none(world):
    watch(world, "<h1>Tides</h1><p>High at 6")
    watch(world, "<h1>Tides</h1><p>High at 6", filters={"css": "p"})
    assert world.changes() == []
    watch(world, "<h1>Tides</h1><p>High at 7", filters=[])
    assert swaps(world.changes()) == [("6", "7")]


def test_a_selector_mended_after_a_redesign_shows_what_changed_meanwhile(world):
    watch(world, "<p id=old>Fare 4", "<p id=new>Fare 5", filters={"css": "#old"})
    watch(world, "<p id=new>Fare 5", filters={"css": "#new"})
    assert swaps(world.changes()) == [("4", "5")]


def test_a_new_address_starts_a_new_baseline_and_keeps_the_feed(world):
    watch(world, "<p>One", "<p>Two")
    address = world.show()["feed_url"]
    watch(world, "<p>Another page", path="/other")
    assert (swaps(world.changes()), world.show()["feed_url"]) == ([("One", "Two")], address)
    assert len(world.objects("snapshots/")) == 1


def test_tags_and_users_have_feeds_of_their_own(world):
    watch(world, "<p>A 1", "<p>A 2", name="a", path="/a", tags=["Sea"], title="First")
    watch(world, "<p>B 1", "<p>B 2", name="b", path="/b", title="Second")
    world.save("a", "/a", owner="other")
    assert [entry.title for entry in world.changes(None)] == ["Second: B 1 → 2", "First: A 1 → 2"]
    assert [entry.title for entry in world.changes(None, tag="sea")] == ["First: A 1 → 2"]
    assert world.changes(None, owner="other") == []
    world.save("a", "/a", title="First")
    assert world.changes(None, tag="sea") == []


def test_entries_and_snapshots_are_kept_within_bounds(local):
    local.save()
    for number in range(KEPT_ENTRIES + 5):
        local.site.page(f"<p>Count {number}")
        local.wait(hours=2)
        local.check_now()
    assert swaps(local.changes())[-1] == (str(KEPT_ENTRIES + 3), str(KEPT_ENTRIES + 4))
    assert len(local.changes()) == len(local.changes(None)) == KEPT_ENTRIES
    assert sum(pk.startswith("news#") for pk, _ in local.rows()) == KEPT_ENTRIES
    assert (len(local.objects("snapshots/")), len(local.objects("baselines/"))) == (2, KEPT_VERSIONS + 2)  # memories


def test_a_weekly_watch_keeps_its_baseline_while_a_busy_one_churns_the_snapshots(world):
    watch(world, "<p>Day 0", name="weekly", triggers="0 8 * * MON")
    world.save("busy")
    for day in range(1, 4):
        world.site.page(f"<p>Day {day}")
        world.now += world.backend.snapshot_grace + timedelta(hours=1)
        world.fire("busy")
    world.fire("weekly")
    assert swaps(world.changes("weekly")) == [("0", "3")]
