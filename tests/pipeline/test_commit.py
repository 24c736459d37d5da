"""No change is lost and none is told twice, whatever crashes, repeats or arrives late."""

from contextlib import suppress
from dataclasses import replace
from itertools import count

import pytest

from feedscout.model.messages import ProcessJob, SpiderJob
from feedscout.model.records import from_record
from feedscout.pipeline.cleanup import remove
from feedscout.pipeline.process import process
from feedscout.pipeline.scout import SLICE
from feedscout.pipeline.spider import run_spider_job
from tests.support.publisher import Publisher
from tests.support.reading import swaps
from tests.support.spies import Crash, Outbox, spied


def queued_job(world, content, name="w", path="/page"):
    """Fetches a new version, and keeps its job out of the queue."""
    backend, outbox = world.backend, Outbox()
    world.backend = replace(backend, jobs=outbox)
    world.site.page(content, path)
    world.fire(name)
    world.backend = backend
    return from_record(ProcessJob, outbox[-1])


@pytest.fixture
def started(world):
    world.site.page("<p>Level 0")
    world.save(tags=["t"])
    world.check_now()
    return world


def test_a_worker_may_die_at_any_call_while_it_processes(started):
    for calls in count():
        job = queued_job(started, f"<p>Level {calls + 1}")
        crash = Crash(after=calls)
        with suppress(Crash):
            process(spied(started.backend, crash), job)
        process(started.backend, job)
        expected = [(str(level), str(level + 1)) for level in range(calls + 1)]
        assert swaps(started.changes()) == swaps(started.changes(None, tag="t", form="atom")) == expected
        if not crash.happened:
            break
    assert calls > 10


def test_a_worker_may_die_at_any_call_while_it_fetches(started):
    backend = started.backend
    for calls in count():
        started.site.page(f"<p>Level {calls + 1}", etag=f'"{calls}"')
        started.backend = spied(backend, crash := Crash(after=calls))
        with suppress(Crash):
            started.fire(settle=False)
        started.backend = backend
        started.fire()
        assert swaps(started.changes()) == [(str(level), str(level + 1)) for level in range(calls + 1)]
        if not crash.happened:
            break
    assert calls > 5


@pytest.mark.parametrize("is_redelivery", [True, False])
@pytest.mark.parametrize(
    ("module", "queue", "kind", "run"),
    [("diff", "jobs", ProcessJob, process), ("file", "spider_jobs", SpiderJob, run_spider_job)],
)
def test_a_repeated_job_runs_the_work_that_an_interrupted_commit_owes(local, module, queue, kind, run, is_redelivery):
    local.site.serve("/rates.csv", "fare,2", content_type="text/csv")
    local.save(path="/rates.csv", module=module)
    local.check_now()
    local.site.serve("/rates.csv", "fare,3", content_type="text/csv")
    backend, told = local.backend, len(local.changes())
    local.backend = replace(backend, **{queue: (outbox := Outbox())})
    local.fire()
    local.backend, job = backend, from_record(kind, outbox[0])
    before = backend.store.state(job.watch).get()

    def die_after_the_commit(call):
        if backend.store.state(job.watch).get().entries != before.entries:
            raise Crash(0)

    with pytest.raises(Crash):
        run(spied(backend, die_after_the_commit), job)
    assert len(local.changes()) == told
    run(backend, job, is_redelivery=is_redelivery)
    assert len(local.changes()) == len(local.changes(None)) == told + 1


def test_a_watch_that_is_removed_during_a_slice_of_its_crawl_leaves_no_progress(local):
    Publisher(local.site).offer("rates-2.pdf")
    local.site.serve("/robots.txt", f"User-agent: *\nCrawl-delay: {SLICE.seconds}", content_type="text/plain")
    local.save(path="/files/rates-1.pdf", module="file")
    backend = local.backend
    local.backend = replace(backend, spider_jobs=(outbox := Outbox()))
    local.fire()
    job = from_record(SpiderJob, outbox[0])
    run_spider_job(local.backend, job)  # starts the crawl

    def remove_before_the_progress_is_saved(call):
        if call == "bucket.put":
            remove(backend, job.watch)

    assert run_spider_job(spied(local.backend, remove_before_the_progress_is_saved), job) is None
    assert local.objects("crawls/") == []


def test_a_late_job_does_not_move_the_baseline_back(started):
    first, second = (queued_job(started, f"<p>Level {level}") for level in (1, 2))
    for job in (second, first, second):
        process(started.backend, job)
    assert swaps(started.changes()) == [("0", "2")]


def test_a_page_that_changes_back_while_its_job_waits_gives_both_changes(started):
    for job in [queued_job(started, f"<p>Level {level}") for level in (1, 0)]:
        process(started.backend, job)
    assert swaps(started.changes()) == [("0", "1"), ("1", "0")]


def test_a_job_that_was_lost_is_made_good_by_the_next_check(started):
    queued_job(started, "<p>Level 1")
    started.fire()
    assert swaps(started.changes()) == [("0", "1")]


def test_two_workers_that_publish_one_feed_lose_nothing(local):
    for name in "ab":
        local.site.page(f"<p>{name} 0", f"/{name}")
        local.save(name, f"/{name}")
        local.check_now(name)
    for turn in count(1):
        first, second = (queued_job(local, f"<p>{name} {turn}", name, f"/{name}") for name in "ab")
        calls = count(1)

        def overtake(_, turn=turn, calls=calls, second=second):
            if next(calls) == turn:
                process(local.backend, second)

        process(spied(local.backend, overtake), first)
        if next(calls) <= turn:
            break
        assert len(local.changes(None)) == len(local.changes(None, form="atom")) == 2 * turn
    assert turn > 10


def test_a_job_of_a_removed_watch_leaves_nothing_behind(started):
    job = queued_job(started, "<p>Level 1")
    started.account().remove(["w"])
    assert process(started.backend, job) is None
    assert started.objects("baselines/") == started.objects("snapshots/") == []


@pytest.mark.parametrize("headers", [{}, {"etag": '"same"'}])
def test_an_unchanged_check_makes_two_table_writes_and_touches_nothing_else(world, headers):
    world.site.page("<p>Still", **headers)
    world.save()
    world.fire()
    calls = []
    world.backend = spied(world.backend, calls.append)
    world.fire(settle=False)
    assert [call for call in calls if not call.startswith(("table.get", "table.query"))] == ["table.swap"] * 2
