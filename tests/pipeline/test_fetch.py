"""Many users, one polite fetch."""

import threading

from feedscout.model.settings import Settings
from tests.support.reading import swaps


def test_watches_of_one_page_share_a_request_and_a_host_gets_one_connection(world):
    for name, path in (("a", "/1"), ("b", "/1"), ("c", "/1#part"), ("d", "/2")):
        world.site.page("<p>Text", path)
        world.save(name, path)
    world.fire("a", "b", "c", "d")
    assert world.site.paths == ["/1", "/2"]
    assert len({request.connection for request in world.site.requests}) == 1
    assert {status["status"] for status in world.account().show_all()} == {"ok"}


def test_other_request_options_are_another_source(world):
    world.site.page("<p>Text")
    world.save("a")
    world.save("b", headers={"Accept-Language": "hu"})
    world.save("c", method="POST", body="q=1")
    world.fire("a", "b", "c")
    assert [(r.method, r.headers["Accept-Language"], r.body) for r in world.site.requests] == [
        ("GET", None, b""),
        ("GET", "hu", b""),
        ("POST", None, b"q=1"),
    ]


def test_hosts_are_fetched_in_parallel(local, other_site):
    both_asked = threading.Barrier(2, timeout=20)
    for name, site in (("a", local.site), ("b", other_site)):
        site.routes["/"] = lambda handler: (both_asked.wait(), handler.reply("<p>Text"))
        local.save(name, url=site.url)
    local.fire("a", "b")
    assert [status["status"] for status in local.account().show_all()] == ["ok", "ok"]


def test_the_second_round_reaches_only_watches_that_ask_for_it(world):
    world.site.page("<p>Stock 1")
    world.save("hourly")
    world.save("eager", owner="other", always_refresh=True, triggers="@weekly")
    world.save("asleep", always_refresh=True)
    world.save("weekly", triggers="@weekly")
    world.fire("hourly", "weekly")
    world.account().set_paused(["asleep"], True)
    for stock in (2, 3):
        world.site.page(f"<p>Stock {stock}")
        world.fire("hourly")
    assert swaps(world.changes("eager", owner="other")) == swaps(world.changes("hourly")) == [("1", "2"), ("2", "3")]
    assert world.changes("weekly") == world.changes("asleep") == []
    assert len(world.site.requests) == 3
    world.fire("weekly")
    assert swaps(world.changes("weekly")) == [("1", "3")]


def test_a_trigger_inside_the_minimum_period_uses_the_latest_fetch(world):
    world.configure(min_period=60)
    world.site.page("<p>Stock 1")
    world.save("a")
    world.save("b")
    world.fire("a", "b")
    world.wait(seconds=60)
    world.site.page("<p>Stock 2")
    assert world.fire("a") + world.fire("b") == ["fetched", "reused"]
    assert swaps(world.changes("b")) == [("1", "2")]
    assert "minimum period" in world.check_now("a").note
    assert len(world.site.requests) == 2


def test_the_operator_sets_periods_and_delays_by_pattern(world):
    world.configure(rules=Settings.from_environment({"FEEDSCOUT_RULES": "127.0.0.1/slow* period=600 delay=5"}).rules)
    for name in ("slow", "quick"):
        world.site.page("<p>Text", f"/{name}")
        world.save(name, f"/{name}")
    world.fire("slow", "quick")
    assert sum(world.slept) == 5
    world.wait(seconds=500)
    assert world.fire("slow", "quick") == ["reused", "fetched"]


def test_a_429_postpones_the_whole_host_and_the_postponed_watch_gets_a_retry(world, other_site):
    world.site.page("", "/busy", status=429, retry_after="7200")
    world.site.page("<p>Text", "/calm")
    world.save("busy", "/busy")
    world.save("calm", "/calm", triggers="0 8 29 2 *")
    world.save("elsewhere", url=other_site.page("<p>Text"))
    world.fire("busy")
    assert world.fire("calm", "elsewhere") == ["postponed", "fetched"]
    assert (world.site.paths, world.show("calm")["error_count"]) == (["/busy"], 0)
    world.wait(hours=2)
    assert world.fire("calm", cause="retry") == ["fetched"]
