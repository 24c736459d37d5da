"""A file whose address keeps moving, from the crawl to the feed."""

import hashlib
import json
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import count

import pytest

from feedscout.model.messages import SpiderJob
from feedscout.model.records import from_record
from feedscout.pipeline.spider import run_spider_job
from feedscout.service.account import FeedChoice
from feedscout.service.pins import pin_as_operator
from tests.support.publisher import Publisher
from tests.support.spies import Crash, Outbox, spied


@pytest.fixture
def shop(site):
    return Publisher(site)


def follow(world, file, name="w", **options):
    world.save(name, f"/files/{file}", module={"file": options})
    return world.check_now(name)


def editions(world, name="w", **choice):
    """The names that the entries link to, oldest first."""
    return [entry.link.rpartition("/")[2] for entry in reversed(world.changes(name, **choice))]


def test_a_dead_address_leads_to_the_current_file_and_then_to_each_new_one(world, shop):
    shop.offer("terms.pdf", "rates-2031-08.pdf")
    assert follow(world, "rates-2031-05.pdf").error is None
    status = world.show()
    assert (status["parent_url"], status["file_url"]) == (shop.parent, shop.url("rates-2031-08.pdf"))
    assert [other["url"] for other in status["runners_up"]] in ([], [shop.url("terms.pdf")])

    shop.offer("terms.pdf", "rates-2031-09.pdf")
    world.site.requests.clear()
    world.fire()
    world.fire()
    assert world.site.paths == ["/downloads", "/files/rates-2031-09.pdf"] * 2
    assert world.site.requests[-1].headers["If-None-Match"]
    assert (editions(world), world.notices()) == (["rates-2031-08.pdf", "rates-2031-09.pdf"], ["Now watching"])


def test_an_entry_has_the_enclosure_size_hash_and_address_in_each_format(world, shop):
    shop.offer("rates-1.pdf")
    follow(world, "rates-1.pdf")
    content = shop.content("rates-1.pdf")
    (attachment,) = next(item for item in json.loads(world.feed(form="json"))["items"])["attachments"]
    assert (attachment["mime_type"], attachment["size_in_bytes"]) == ("application/pdf", len(content))
    assert world.download(attachment["url"]) == content
    for entry in (*world.changes(), *world.changes(form="atom"), *world.changes(None)):
        assert entry.enclosures == [{"href": attachment["url"], "type": "application/pdf", "length": str(len(content))}]
        for fact in (hashlib.sha256(content).hexdigest(), f"{len(content)} bytes", shop.url("rates-1.pdf")):
            assert fact in entry.summary


def test_an_edition_is_its_content_and_the_permanent_address_gives_the_last(world, shop):
    shop.offer("rates-1.pdf", content=b"first")
    follow(world, "rates-1.pdf", keep=2)
    permanent = world.show()["download_url"]
    assert permanent.encode() in world.feed()
    for name, content in (("rates-2.pdf", b"first"), ("rates-2.pdf", b"second"), ("rates-2.pdf", b"third")):
        shop.offer(name, content=content)
        world.fire()
        assert (world.download(permanent), world.show()["file_url"]) == (content, shop.url(name))
    assert editions(world) == ["rates-1.pdf", "rates-2.pdf", "rates-2.pdf"]
    assert [world.download(entry.enclosures[0].href) for entry in world.changes()] == [b"third", b"second", None]
    assert len(world.objects("downloads/")) == 1

    world.account().rotate(FeedChoice("w"))
    assert (world.download(permanent), world.download(world.show()["download_url"])) == (None, b"third")


def test_a_link_that_comes_before_its_file_is_a_failure_and_then_an_edition(world, shop):
    shop.offer("guide.pdf", "readings-0829.csv")
    follow(world, "readings-0829.csv")
    shop.offer("guide.pdf", "readings-0911.csv")
    world.site.page("<h1>No such file</h1>", "/files/readings-0911.csv")
    assert "a web page in place of the file" in world.check_now().error
    assert editions(world) == ["readings-0829.csv"]
    shop.offer("guide.pdf", "readings-0911.csv")
    assert world.check_now().error is None
    assert editions(world) == ["readings-0829.csv", "readings-0911.csv"]
    assert "/files/guide.pdf" not in world.site.paths


def test_versions_go_in_order_and_no_beta_or_signature_is_fetched(local, shop):
    def release(*versions):
        shop.offer(*(f"kit-{version}.zip{suffix}" for version in sorted(versions) for suffix in ("", ".sig")))

    release("1.8.0", "1.9.0")
    follow(local, "kit-1.9.0.zip")
    for versions in (["1.10.0-beta1"], ["1.10.0-beta1", "1.10.0"]):
        release("1.8.0", "1.9.0", *versions)
        local.fire()
    assert editions(local) == ["kit-1.9.0.zip", "kit-1.10.0.zip"]
    assert [path for path in local.site.paths if "beta" in path or ".sig" in path] == []


def test_a_stale_link_before_the_live_one_is_passed_over(local, shop):
    shop.offer("plan-a81f03c2.pdf", "plan-77be90d4.pdf", dead=["plan-a81f03c2.pdf"])
    follow(local, "plan-a81f03c2.pdf")
    assert editions(local) == ["plan-77be90d4.pdf"]


def test_a_passing_fault_of_the_newest_edition_does_not_lock_an_older_one(local, shop):
    shop.offer("rates-2031.pdf", "rates-2032.pdf")
    local.site.serve("/files/rates-2032.pdf", status=503)
    assert "HTTP 503" in follow(local, "rates-2030.pdf").error
    assert editions(local) == []


def test_twins_each_stay_on_their_own(world, shop):
    shop.offer("north-2031-01.pdf", "south-2031-01.pdf")
    for side in ("north", "south"):
        follow(world, f"{side}-2031-01.pdf", side)
    shop.offer("south-2031-02.pdf")
    world.fire("north", "south")
    assert editions(world, "south") == ["south-2031-01.pdf", "south-2031-02.pdf"]
    assert (editions(world, "north"), world.show("north")["status"]) == (["north-2031-01.pdf"], "failing")


@pytest.mark.parametrize("together", [True, False])
def test_a_twin_that_looks_like_a_newer_edition_stays_with_its_own_watch(local, shop, together):
    shop.offer("budget-2031.pdf", "budget-2032.pdf")
    if together:
        local.save("b", "/files/budget-2032.pdf", module={"file": {}})
    follow(local, "budget-2031.pdf", "a")
    follow(local, "budget-2032.pdf", "b")
    local.fire("a", "b")
    assert [local.show(name)["file_url"] for name in "ab"] == [shop.url(f"budget-{year}.pdf") for year in (2031, 2032)]


def test_watches_of_one_file_share_its_download_and_all_follow_it(world, shop):
    shop.offer("rates-1.pdf")
    follow(world, "rates-1.pdf", "a")
    follow(world, "rates-1.pdf", "b")
    world.save("eager", "/files/rates-1.pdf", owner="other", module="file", always_refresh=True)
    world.check_now("eager", "other")
    shop.offer("rates-2.pdf")
    world.site.requests.clear()
    world.fire("a", "b")
    assert world.site.paths == ["/downloads", "/files/rates-2.pdf"]
    assert editions(world, "a") == editions(world, "b") == ["rates-1.pdf", "rates-2.pdf"]
    assert editions(world, "eager", owner="other") == ["rates-1.pdf", "rates-2.pdf"]


def test_a_tie_holds_until_the_user_pins_a_candidate(world, shop):
    shop.offer("plan-a81f03c2.pdf")
    follow(world, "plan-a81f03c2.pdf")
    shop.offer("plan-77be90d4.pdf", "plan-0c5d19ee.pdf")
    assert "fit equally well" in world.check_now().error
    tied = [other["url"] for other in world.show()["runners_up"]]
    assert (sorted(tied), len(editions(world))) == ([shop.url("plan-0c5d19ee.pdf"), shop.url("plan-77be90d4.pdf")], 1)
    pin_as_operator(world.account(), "w", shop.url("plan-0c5d19ee.pdf"))
    assert world.check_now().error is world.check_now().error is None
    shop.offer("plan-77be90d4.pdf", "plan-f2e6ab38.pdf")
    world.fire()
    assert editions(world) == ["plan-a81f03c2.pdf", "plan-0c5d19ee.pdf", "plan-f2e6ab38.pdf"]


def test_a_parent_skips_the_crawl_and_a_pattern_follows_a_rename(local, shop):
    shop.offer("terms.pdf", "tariff.pdf")
    assert "gone from its parent" in follow(local, "rates.pdf", parent="/downloads").error
    follow(local, "rates.pdf", parent="/downloads", pattern="tariff")
    assert (editions(local), set(local.site.paths)) == (["tariff.pdf"], {"/downloads", "/files/tariff.pdf"})


def test_the_file_may_live_on_another_host_than_its_parent(local, other_site):
    for number in (1, 2):
        link = other_site.serve(f"/files/rates-{number}.pdf", f"edition {number}", content_type="application/pdf")
        local.site.page(f'<a href="{link}">Rates</a>', "/")
        local.save(url=other_site.url + "/files/rates-1.pdf", module={"file": {"start": local.site.url}})
        local.check_now()
    assert editions(local) == ["rates-1.pdf", "rates-2.pdf"]


def test_the_spider_looks_past_an_old_news_item_that_links_to_the_file(local, shop):
    shop.offer("rates-2031-09.pdf")
    old = local.site.serve("/files/rates-2031-05.pdf", "old", content_type="application/pdf")
    local.site.page(f'<a href="{old}">New rates</a> <a href="/downloads">Downloads</a>', "/")
    follow(local, "rates-2031-05.pdf")
    assert (local.show()["parent_url"], editions(local)) == (shop.parent, ["rates-2031-09.pdf"])


def test_the_spider_runs_again_when_the_parent_dies(world, shop):
    shop.offer("rates-1.pdf")
    follow(world, "rates-1.pdf")
    shop.move_to("/documents")
    shop.offer("rates-2.pdf")
    world.fire()
    assert (world.show()["parent_url"], editions(world)) == (shop.parent, ["rates-1.pdf", "rates-2.pdf"])
    assert world.show()["error_count"] == 0


def test_a_file_that_is_gone_is_said_so_and_the_spider_backs_off(local, shop):
    shop.offer("rates-1.pdf")
    follow(local, "rates-1.pdf")
    shop.offer("terms.pdf")
    crawled_at = []
    for hour in range(0, 24 * 8, 7):
        local.site.requests.clear()
        local.fire()
        crawled_at += [hour] * local.site.paths.count("/robots.txt")
        local.wait(hours=7)
    assert crawled_at == [0, 7, 14, 21, 35, 56, 91, 161]
    assert "gone from its parent" in local.show()["last_error"]
    assert (editions(local), local.notices()) == (["rates-1.pdf"], ["Now watching", "Watch is broken"])


def test_a_file_that_no_page_links_to_is_watched_at_its_address(local, shop):
    shop.offer()
    for content in ("one", "two"):
        local.site.serve("/files/rates.csv", content, content_type="text/csv")
        assert follow(local, "rates.csv").error is None
    assert (editions(local), local.site.paths.count("/robots.txt")) == (["rates.csv"] * 2, 1)
    assert b"no page that links to it" in local.feed()


def test_a_crawl_obeys_robots_txt_and_resumes_from_slice_to_slice(world, shop):
    site = world.site
    shop.offer("rates-2.pdf")
    site.serve("/robots.txt", "User-agent: *\nCrawl-delay: 20\nDisallow: /private", content_type="text/plain")
    site.page('<a href="/private/downloads">Downloads</a> <a href="/a">More</a>', "/")
    site.page('<a href="/downloads">Downloads</a>', "/a")
    follow(world, "rates-1.pdf")
    crawled = site.paths[:-3]
    assert (editions(world), len(crawled), "/private/downloads" in crawled) == (["rates-2.pdf"], len({*crawled}), False)
    assert sum(world.slept) >= 20 * (len(crawled) - 2) > 60
    assert world.objects("crawls/") == []


def test_a_429_suspends_the_crawl_until_the_site_allows(local, shop):
    shop.offer("rates-2.pdf")
    local.site.page("", "/downloads", status=429, retry_after="7200")
    assert follow(local, "rates-1.pdf").is_held
    asked = len(local.site.requests)
    assert (local.check_now().is_held, len(local.site.requests)) == (True, asked)
    shop.offer("rates-2.pdf")
    local.now += timedelta(hours=2)
    local.fire()
    assert (editions(local), local.site.paths.count("/")) == (["rates-2.pdf"], 1)


def test_the_scout_keeps_to_the_minimum_period(local, shop):
    local.configure(min_period=60)
    shop.offer("rates-1.pdf")
    follow(local, "rates-1.pdf")
    local.site.requests.clear()
    assert ("minimum period" in local.check_now().note, local.site.requests) == (True, [])


def test_removing_a_file_watch_leaves_nothing(world, shop):
    for number in (1, 2):
        shop.offer(f"rates-{number}.pdf")
        follow(world, "rates-1.pdf")
    world.account().remove(["w"])
    assert world.rows() == [("user#default", "feed#all")]
    assert len(world.objects()) == (3 if world.backend.is_local else 4)  # only AWS stores the feed's page


def test_a_worker_may_die_at_any_call_while_it_scouts(local, shop):
    shop.offer("rates-1.pdf")
    follow(local, "rates-1.pdf", keep=1)
    backend = local.backend
    for calls in count():
        shop.offer(name := f"rates-{calls + 2}.pdf")
        local.backend = replace(backend, spider_jobs=(outbox := Outbox()))
        local.fire()
        local.backend, job, crash = backend, from_record(SpiderJob, outbox[0]), Crash(after=calls)
        with suppress(Crash):
            run_spider_job(spied(backend, crash), job)
        run_spider_job(backend, job)
        assert editions(local) == [f"rates-{number}.pdf" for number in range(1, calls + 3)]
        assert (local.download(local.show()["download_url"]), len(local.objects("files/"))) == (shop.content(name), 1)
        if not crash.happened:
            break
    assert calls > 20


def numbered_files(site, **numbers):
    """A page for each number, with a link whose address says nothing of what the file is."""
    site.page("".join(f'<a href="/{page}">{page}</a>' for page in numbers), "/")
    for page, number in numbers.items():
        site.page(f'<a href="/files/{number}.pdf">The {page} paper</a>', f"/{page}")
        site.serve(f"/files/{number}.pdf", page.encode(), content_type="application/pdf")


def test_a_nameless_file_is_found_by_its_own_address_among_lookalikes(local):
    numbered_files(local.site, **{f"topic{letter}": 74700 + n for n, letter in enumerate("abcdefghijklmnop")})
    follow(local, "74715.pdf")
    assert (local.show()["parent_url"], editions(local)) == (f"{local.site.url}/topicp", ["74715.pdf"])


def test_a_dead_nameless_address_takes_the_only_lookalike_but_not_one_of_several(local):
    numbered_files(local.site, parking=74801, waste=74802)
    assert "nothing tells them apart" in follow(local, "74771.pdf").error
    assert editions(local) == []
    numbered_files(local.site, waste=74802)
    assert local.check_now().error is None
    assert editions(local) == ["74802.pdf"]
