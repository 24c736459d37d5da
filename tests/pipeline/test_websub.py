import json
from urllib.parse import parse_qsl

import pytest

from feedscout.pipeline.websub import MAX_TRIES
from feedscout.service.account import FeedChoice
from feedscout.service.doctor import examine
from tests.support.reading import parsed
from tests.support.receivers import Hook


@pytest.fixture
def hub(other_site):
    return Hook(other_site, "/hub")


def change(world, fare):
    world.site.page(f"<p>Fare {fare}")
    world.fire()


def test_feeds_name_the_hub_which_is_told_once_the_caches_have_expired(world, hub):
    world.configure(websub_hub=hub.url)
    world.now = world.now.replace(second=0)
    world.wait(minutes=1)
    world.save(tags=["Ferry"])
    change(world, 1)
    change(world, 2)
    for form in ("rss", "atom"):
        feed = parsed(world.feed(form=form)).feed
        links = sorted((link.rel, link.href) for link in feed.links if link.rel in ("hub", "self"))
        assert links == [("hub", hub.url), ("self", world.account().feed_url(FeedChoice("w"), form))]
        assert feed.link == f"{world.site.url}/page"
    assert json.loads(world.feed(form="json"))["hubs"] == [{"type": "WebSub", "url": hub.url}]
    world.wait(seconds=60)
    world.deliver()
    assert hub.tries == []
    world.wait(seconds=70)
    world.deliver()
    choices = (FeedChoice("w"), FeedChoice(tag="ferry"), FeedChoice())
    topics = [world.account().feed_url(each, form) for each in choices for form in ("rss", "atom", "json")]
    pings = sorted(parse_qsl(request.body.decode()) for request in hub.tries)
    assert pings == sorted([("hub.mode", "publish"), ("hub.url", topic)] for topic in topics)


def test_a_hub_that_fails_is_asked_a_few_times_and_the_log_has_no_feed_address(local, hub, caplog):
    local.configure(websub_hub=hub.url)
    local.save()
    change(local, 1)
    hub.answer(500, f"cannot fetch {local.show()['feed_url']}")
    for _ in range(MAX_TRIES + 2):
        local.wait(hours=1)
        local.deliver()
    assert len(hub.tries) == 2 * MAX_TRIES
    assert "500 from the hub" in caplog.text
    assert local.show()["feed_url"] not in caplog.text
    assert examine(local.backend) == []


def test_without_a_hub_nothing_is_named_or_queued(local):
    local.save()
    change(local, 1)
    assert (b"hub" in local.feed(), local.machine.notify_jobs.all()) == (False, {})
