"""Saving, pausing, rotating and removing watches."""

import pytest

from feedscout.errors import InputError
from feedscout.pipeline.ports import Key
from feedscout.service.account import FeedChoice
from tests.support.reading import swaps


def put_directly(world, record, name="w"):
    world.backend.table.put_all({Key("user#default", f"watch#{name}"): record})
    world.settle(lambda: True)
    return world.backend.table.get(Key("user#default", f"receipt#{name}")).record


def test_a_bare_address_put_into_the_table_becomes_a_scheduled_watch_with_a_feed(world):
    receipt = put_directly(world, {"url": world.site.page("<p>Text")})
    assert (receipt["error"], receipt["feed_url"]) == (None, world.show()["feed_url"])
    assert (world.schedules(), world.changes(), world.site.requests) == (["retry", "trigger"], [], [])
    world.wait(seconds=10)
    world.fire(cause="retry")
    assert world.notices() == ["Now watching"]


def test_an_invalid_item_gets_a_readable_error_and_an_invalid_edit_leaves_the_watch_running(world):
    url = world.site.page("<p>Text")
    assert "did you mean 'triggers'" in put_directly(world, {"url": url, "trigers": "every 1h"})["error"]
    assert (world.show()["status"], world.schedules()) == ("invalid", [])
    put_directly(world, {"url": url})
    assert "file:" in put_directly(world, {"url": "file:/notes.txt"})["error"]
    assert (world.fire(), world.show()["url"]) == (["fetched"], url)


def test_a_paused_watch_has_no_schedule_and_hears_of_the_change_when_resumed(world):
    world.site.page("<p>Fare 1")
    world.save()
    world.check_now()
    world.account().set_paused(["w"], True)
    world.site.page("<p>Fare 2")
    assert (world.schedules(), world.fire()) == ([], ["skipped"])
    world.account().set_paused(["w"], False)
    assert world.schedules() == ["trigger"]
    world.fire()
    assert swaps(world.changes()) == [("1", "2")]


def test_removing_a_watch_takes_away_what_only_it_used(world):
    world.save("a")
    world.save("b")
    for fare in (1, 2):
        world.site.page(f"<p>Fare {fare}")
        world.fire("a", "b")
    world.account().remove(["a"])
    assert len(world.changes(None)) == 1
    assert world.objects("snapshots/")
    world.account().remove(["b"])
    assert (world.schedules(), world.rows()) == ([], [("user#default", "feed#all")])
    assert len(world.objects()) == len(world.objects("feeds/")) == 3 + (not world.backend.is_local)  # its page


@pytest.mark.parametrize("choice", [FeedChoice("w"), FeedChoice(tag="t"), FeedChoice()])
def test_rotation_ends_the_old_address_and_keeps_the_entry_ids(world, choice):
    world.save(tags=["t"])
    for fare in (1, 2):
        world.site.page(f"<p>Fare {fare}")
        world.fire()
    account = world.account()
    old, (entry,) = account.feed_url(choice), world.changes(choice.watch, tag=choice.tag)
    account.rotate(choice)
    assert account.feed_url(choice) != old
    assert world.backend.bucket.get(old.split("/", 3)[3]) is None
    assert [found.id for found in world.changes(choice.watch, tag=choice.tag)] == [entry.id]


def test_one_user_cannot_reach_the_watch_of_another(world):
    world.save()
    with pytest.raises(InputError, match="there is no watch 'w'"):
        world.show(owner="other")
