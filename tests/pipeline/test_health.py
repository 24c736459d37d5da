"""An outage is never a change, and a watch never gives up."""

import gzip
from datetime import datetime, timedelta

from feedscout.model.backoff import LONGEST_WAIT
from tests.support.reading import swaps


def wait_out(world, name="w"):
    """Moves the clock past the backoff, and gives its length."""
    wait = datetime.fromisoformat(world.show(name)["disabled_before"]) - world.now
    world.now += wait
    return wait


def test_a_long_outage_is_told_once_with_growing_waits_and_hides_no_change(world):
    site, waits = world.site, []
    site.page("<p>Tank 80%")
    world.save()
    world.fire()
    site.page("<h1>Down for repairs", status=503)
    for count in range(1, 8):
        assert world.fire() == ["fetched"]
        assert (world.show()["error_count"], world.show()["last_error"]) == (count, "HTTP 503 Service Unavailable")
        assert world.fire() == ["skipped"]
        waits.append(wait_out(world))
    assert waits[:4] == sorted(set(waits[:4]))
    assert LONGEST_WAIT * 0.7 < waits[-1] <= LONGEST_WAIT

    site.page("<p>Too fast", status=429, retry_after="86400")
    world.fire()
    asked_at, requests = world.now, len(site.requests)
    site.page("<p>Tank 35%")
    assert "Retry-After" in world.check_now().note
    assert len(site.requests) == requests
    wait_out(world)
    assert world.now - asked_at >= timedelta(days=1)

    world.fire()
    assert swaps(world.changes()) == [("80", "35")]
    assert b"repairs" not in world.feed()
    assert world.notices() == ["Now watching", "Watch is broken", "Watch is back"]
    status = world.show()
    assert (status["error_count"], status["last_error"], status["disabled_before"]) == (0, None, None)
    assert datetime.fromisoformat(status["next_check"]) - world.now <= timedelta(hours=1)


def test_a_selector_that_finds_nothing_fails_and_leaves_the_baseline(world):
    whole = "<h1>Quay</h1><div id=news><p>Crane out of use.</div>"
    world.site.page(whole)
    world.save(filters={"css": "#news"})
    world.check_now()
    for broken in ("<h1>Quay</h1>", "<h1>Quay</h1><div id=news></div>", ""):
        world.site.serve("/page", broken)
        assert "nothing found" in world.check_now().error
        world.site.page(whole)
        assert world.check_now().error is None
    assert (world.changes(), world.notices()) == ([], ["Now watching"])


def test_a_line_filter_that_matches_nothing_is_valid_content(world):
    world.save(filters={"keep_lines": "Warning"})
    for content in ("<p>Calm", "<p>Warning: gale"):
        world.site.page(content)
        assert world.check_now().error is None
    assert swaps(world.changes()) == [("", "Warning: gale")]


def test_the_size_limit_counts_after_decompression(world):
    world.configure(max_page_mb=1)
    world.save()
    world.site.page("<p>Brief")
    world.check_now()
    stored = world.objects("snapshots/")
    world.site.serve("/page", gzip.compress(b"<p>long " * 250_000), content_encoding="gzip")
    assert "size limit of 1 MB" in world.check_now().error
    assert world.objects("snapshots/") == stored
    world.site.page("<p>Brief")
    assert (world.check_now().error, world.changes()) == (None, [])


def test_a_runaway_pattern_fails_its_own_watch_only(world, monkeypatch):
    monkeypatch.setattr("feedscout.filters.patterns.TIME_LIMIT", 0.2)
    world.site.page("<p>" + "a" * 60 + "!")
    world.save("runaway", filters={"drop_lines": "^(a|aa)+$"})
    world.save("plain")
    world.fire("runaway", "plain")
    assert "^(a|aa)+$" in world.show("runaway")["last_error"]
    assert world.show("plain")["status"] == "ok"


def test_a_rarely_checked_watch_gets_a_retry_of_its_own(world):
    world.site.page("<p>Issue 1")
    world.save(triggers="0 8 29 2 *")
    world.check_now()
    one_offs = world.schedules().count("retry")
    world.site.page("", status=500)
    world.fire()
    assert world.schedules().count("retry") == one_offs + 1
    assert world.fire(cause="retry") == ["skipped"]
    world.site.page("<p>Issue 2")
    wait_out(world)
    world.fire(cause="retry")
    assert swaps(world.changes()) == [("1", "2")]


def test_a_manual_check_passes_our_own_backoff(world):
    world.site.page("", status=500)
    world.save()
    world.fire()
    world.site.page("<p>Up")
    assert (world.check_now().error, world.show()["status"]) == (None, "ok")


def test_a_private_host_is_refused_unless_the_operator_allows_it(world):
    world.configure(allow_hosts=frozenset())
    world.save()
    assert "not a public address" in world.check_now().error
    assert world.site.requests == []
