"""One schedule: a seed's watches, changes, edits, faults and order of calls, and then the invariants."""

import random
from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import partial
from types import SimpleNamespace

from feedscout.model.messages import CheckRequest, ProcessJob, SpiderJob
from feedscout.model.records import from_record
from feedscout.pipeline.fetch import fetch
from feedscout.pipeline.process import process
from feedscout.pipeline.publish import publish_collection
from feedscout.pipeline.spider import run_spider_job
from feedscout.pipeline.sync import sync
from feedscout.service.doctor import examine, repair
from tests.simulation import platforms
from tests.simulation.broker import Broker
from tests.simulation.invariants import check_feeds, leftovers
from tests.simulation.monitor import Monitor
from tests.simulation.sites import FakeTransport, Web
from tests.simulation.user import User
from tests.simulation.workers import FAULTS, Worker

_START = datetime(2040, 1, 1, tzinfo=UTC)  # ahead of the real clock, which the AWS scheduler also reads
_EVENTS = 5
_MOST_WORKERS = 3
_MOST_CALLS = 20_000


def simulate(platform, seed, trace=None):
    """Raises AssertionError if an invariant breaks. Returns a count of what happened."""
    with platforms.opened(platform) as (world, patch):
        tokens = random.Random(seed)
        patch.setattr("secrets.token_hex", lambda size: tokens.randbytes(size).hex())
        patch.setattr("feedscout.fetch.http_fetcher.Transport", FakeTransport)
        platforms.remember_pure_results(patch)
        simulation = Simulation(world, seed, [] if trace is None else trace)
        try:
            return simulation.run()
        except Exception as error:
            error.add_note(f"Replay it with: python -m tests.simulation --{platform} 1 --first {seed} --trace")
            raise


class Simulation:
    def __init__(self, world, seed, trace):
        self.world, self.random, self.trace, self.tally = world, random.Random(seed), trace, Counter()
        self.web, self.monitor, self.user, self.sources = Web(), Monitor(self), User(self), {}
        self.broker = Broker(most_receipts=self.random.choice((2, 5, 5)))
        self._workers, self._fault_rate, self._may_leave_orphans = [], 0, False
        world.now, self._publish_jobs, self._has_cut_step = _START, None, False
        if world.backend.is_local:  # the broker holds what would be in the queue's table
            world.backend = replace(world.backend, oldest_job=self._oldest_job)
            if seed % 2:  # as in the local worker. Commands and the spider write tags' feeds at once.
                self._publish_jobs = SimpleNamespace(send=partial(self.broker.send, "publish"))
        world.configure(min_period=self.random.choice((0, 60)))

    def run(self):
        self.user.begin()
        if self.random.random() < 0.7:
            self.world.wait(seconds=10)
            self._settle()
        self._fault_rate = self.random.choice((0, 0.01, 0.02, 0.05))
        events = [self._change] * 5 + [self._check] * 2 + [self._wait, self._outage, self._doctor]
        events += [self._edit] * self.random.choice((0, 4, 12))
        for _ in range(_EVENTS):
            self.random.choice(events)()
            for _ in range(self.random.choice((0, 2, 5, 10, 30))):
                self._step()
        for _ in range(self.random.choice((0, 40))):
            self._step()
        self._fault_rate = 0
        self._recover()
        return self.tally + Counter(schedules=1, calls=len(self.trace), feeds=self.monitor.feeds_read)

    def _recover(self):
        for page in self.web.pages.values():
            page.status = 200
        self.user.resume_all()
        self._settle()
        self.broker.redrive()
        self._settle()
        have_begun = all(each.has_begun for each in self.world.backend.store.states(self.user.documents).values())
        for is_last in (True,) if have_begun else (False, True):
            for page in self.web.pages.values() if is_last else ():
                page.change()
            self.world.wait(days=1)
            for watch in self.user.documents:
                assert self._trigger(watch), f"{watch} has no schedule"
            self._settle()
        if self.tally["dead letters"]:  # whoever redrives them runs `doctor`, which also rewrites feeds
            self._repair()
        check_feeds(self)
        if left := leftovers(self):
            assert self._may_leave_orphans, f"left behind: {left}"
            self.tally["schedules that left orphans for doctor"] += 1
            self._repair()
            assert not (left := leftovers(self)), f"doctor left behind: {left}"
            check_feeds(self)
        elif self.random.random() < 0.1:
            assert not (found := examine(self.world.backend)), f"doctor finds drift: {found}"

    def fault(self):
        if self._fault_rate and self.random.random() < self._fault_rate:
            self.tally[fault := self.random.choice(FAULTS)] += 1
            return fault
        return None

    def command(self, name, work):
        """Whoever sees a command fail runs it again."""
        self._start(name, work, lambda is_ok: is_ok or self.command(name, work))

    def _oldest_job(self):
        jobs = [from_record(ProcessJob, each.body) for each in self.broker.waiting("process")]
        return min((job.result.at for job in jobs if job.result), default=None)

    def _change(self):
        page = self.random.choice(list(self.web.pages.values()))
        page.change(back=self.random.random() < 0.3)
        self.trace.append(("site", "changes", page.url, page.version))
        self.world.wait(seconds=self.random.choice((1, 58, 90, 90, 4000)))
        self._check(page.url)

    def _check(self, url=None):
        watches = [watch for watch, document in self.user.documents.items() if url in (None, document["url"])]
        watches = [watch for watch in watches if self.random.random() < 0.8]
        if watches and self.random.random() < 0.25:
            requests = [CheckRequest(watches[0], "manual")]
            self._start("check", lambda backend: _fetch(backend, requests), lambda _: None).requests = requests
        else:
            for watch in watches:
                self._trigger(watch)

    def _edit(self):
        """Mostly while a worker is stalled partway, since that is where the races are."""
        if self.random.random() < 0.8:
            self._stall_a_worker()
        self.tally["edits"] += 1
        self._may_leave_orphans |= self._has_cut_step  # its repeat may now visit other sources
        self.user.act()
        for _ in range(self.random.choice((0, 10, 30))):
            self._step()

    def _stall_a_worker(self):
        self._change()
        stages = self.random.choice(
            (("fetch", "check", "spider"), ("process", "spider"), ("process", "spider", "sync"))
        )
        while not (found := [each for each in self._workers if each.name.endswith(stages)]):
            if not self._step(most_calls=3):
                return
        worker = found[-1]
        worker.pace = 0.1
        self._advance(worker, self.random.randint(1, 30 if "spider" in worker.name else 12) ** 2 // 8 + 1)

    def _wait(self):
        self.world.wait(minutes=self.random.choice((1, 12, 70)))
        self._fire_one_offs()

    def _outage(self):
        page = self.random.choice(list(self.web.pages.values()))
        page.status = self.random.choice((429, 500, 503)) if page.status == 200 else 200
        self.trace.append(("site", "answers", page.url, page.status))
        self._check(page.url)

    def _doctor(self):
        if self.random.random() < 0.3:
            self.command("doctor", _run_doctor)

    def _repair(self):
        self.command("doctor", _run_doctor)
        self._settle()

    def _trigger(self, watch):
        plans = self.world.backend.scheduler.list_schedules([watch]).get(watch)
        if is_scheduled := bool(plans and plans.triggers):
            self._request(watch, "trigger")
        return is_scheduled

    def _fire_one_offs(self):
        for watch in self.world.take_one_offs():
            self._request(watch, "retry")

    def _request(self, watch, cause):
        state = self.world.backend.store.state(watch).get()
        self.broker.send("fetch", state.watch.source.host if state else "gone", CheckRequest(watch, cause))

    def _settle(self):
        while True:
            while self._step():
                pass
            self._fire_one_offs()
            if not (waiting := self.broker.heads()):
                return
            self.world.now = max(self.world.now, min(each.hidden_until or _START for each in waiting))

    def _step(self, most_calls=40):
        """Starts a worker, or lets one make some calls. Returns False if there is nothing to do."""
        assert len(self.trace) < _MOST_CALLS, "the work never ends"
        self.world.now += timedelta(milliseconds=3)
        messages = self.broker.visible(self.world.now) if len(self._workers) < _MOST_WORKERS else []
        if messages and (all(each.pace < 1 for each in self._workers) or self.random.random() < 0.5):
            self._deliver(self.random.choice(messages))
        if not self._workers:
            return False
        (worker,) = self.random.choices(self._workers, [each.pace for each in self._workers])
        self._advance(worker, min(most_calls, self.random.choice((1, 2, 4, 8, 40))))
        return True

    def _advance(self, worker, calls):
        worker.calls_left = calls
        worker.switch()
        if worker.dead:
            self._workers.remove(worker)

    def _start(self, name, work, when_done):
        def done(is_ok):
            # Only a worker that is cut short can leave an orphan, and only if the watch changes under it.
            self._may_leave_orphans |= not is_ok and self.tally["edits"] > 0
            self._has_cut_step |= not is_ok and name == "spider"
            when_done(is_ok)

        self.tally["workers"] += 1
        worker = Worker(self, f"{self.tally['workers']} {name}", work, done)
        worker.pace = self.random.choice((1, 20, 20))  # a slow one is overtaken by whole checks
        self._workers.append(worker)
        return worker

    def _deliver(self, message):
        self.broker.receive(message)
        body, again = message.body, message.receipts > 1
        work = {
            "sync": lambda backend: sync(replace(backend, publish_jobs=self._publish_jobs), body),
            "fetch": lambda backend: _fetch(backend, [body]),
            "process": lambda backend: process(
                replace(backend, publish_jobs=self._publish_jobs), from_record(ProcessJob, body), is_redelivery=again
            ),
            "publish": lambda backend: publish_collection(backend, body["owner"], body["tag"]),
            "spider": lambda backend: run_spider_job(backend, from_record(SpiderJob, body), is_redelivery=again),
        }[message.stage]

        def done(is_ok):
            is_repeated = is_ok and self._fault_rate > 0 and self.random.random() < 0.05
            self.tally["repeats"] += is_repeated
            if self.broker.finish(message, self.world.now, is_deleted=is_ok and not is_repeated):
                self._given_up(message)

        worker = self._start(message.stage, work, done)
        worker.requests = [body] if message.stage == "fetch" else []

    def _given_up(self, message):
        """A later job may now overtake it, and tell both changes as one."""
        self.tally["dead letters"] += 1
        if message.stage == "process" and (result := message.body["result"]):
            for uid, state in self.monitor.states.items():
                if state.watch.ref == from_record(ProcessJob, message.body).watch:
                    self.monitor.excuse(uid, lambda each: each.number == result["number"])


def _run_doctor(backend):
    return repair(SimpleNamespace(backend=backend, settle=lambda _: None))


def _fetch(backend, requests):
    return all(report.outcome != "crashed" for report in fetch(backend, requests))
