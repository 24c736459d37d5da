"""Runs the whole pipeline on one data folder."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path

from filelock import FileLock, Timeout

from feedscout.errors import PlatformError
from feedscout.local.bucket import FolderBucket
from feedscout.local.database import Database, SqliteTable
from feedscout.local.notify_queue import SqliteNotifyQueue
from feedscout.local.queue import MergingQueue, SqliteDeadLetters, SqliteQueue
from feedscout.local.scheduler import SqliteScheduler
from feedscout.local.vault import FileVault
from feedscout.model.messages import CheckRequest, NotifyJob, ProcessJob, Report, SendReport, SpiderJob
from feedscout.model.monitor import Monitor
from feedscout.model.records import from_record
from feedscout.model.settings import Settings
from feedscout.model.state import WatchState
from feedscout.model.watch import WatchRef
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.fetch import fetch
from feedscout.pipeline.ports import Key, Record
from feedscout.pipeline.secret_moves import holds_secrets, rewrite
from feedscout.pipeline.store import DOCUMENT, USER, watch_of

DEFAULT_PORT = 8470
DEFAULT_BASE = f"http://127.0.0.1:{DEFAULT_PORT}"
_SYNCS_BETWEEN_REPORTS = 10
_SECRETS_MOVED = "secrets_moved"
SNAPSHOT_GRACE = timedelta(hours=1)
PARALLEL_CHANNELS = 50
_JOBS_BETWEEN_PUBLISHING = 200
"""The feeds of tags and users are written after a run of jobs, since each takes longer than a job does."""


class Machine:
    def __init__(self, home: Path, settings: Settings) -> None:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.home, self.monitor = home, Monitor()
        self._database = Database(home / "feedscout.db")
        self._table = SqliteTable(self._database)
        self._saved = SqliteQueue(self._database, "sync")
        self._jobs = SqliteQueue(self._database, "process")
        self._spider_jobs = SqliteQueue(self._database, "spider")
        self._publish_jobs = MergingQueue(self._database, "publish")
        self.notify_jobs = SqliteNotifyQueue(self._database, home / "locks")
        self.bucket = FolderBucket(home / "objects")
        self.timers = SqliteScheduler(self._database)
        self.backend = Backend(
            table=self._table,
            bucket=self.bucket,
            vault=FileVault(home / "secrets.json"),
            jobs=self._jobs,
            spider_jobs=self._spider_jobs,
            notify_jobs=self.notify_jobs,
            dead_letters=SqliteDeadLetters(self._database),
            scheduler=self.timers,
            settings=settings,
            feed_base=lambda: self._address("feed_base"),
            app_base=lambda: self._address("feed_base"),
            snapshot_grace=SNAPSHOT_GRACE,
            is_local=True,
            oldest_job=self._oldest_job,
        )
        if not self._database.value("SELECT value FROM settings WHERE name = ?", [_SECRETS_MOVED]):
            self._move_secrets()

    def _move_secrets(self) -> None:
        """Has the sync stage move the secrets that an earlier release left in watches' addresses and bodies."""
        keys = [key for key in self._table.keys(USER) if key.sk.startswith(DOCUMENT)]
        rows = [row for row in self._table.get_many(keys) if holds_secrets(row.record)]
        if rows:
            self.drain(None)  # the jobs that wait are of the sources that those watches will leave
            for row in rows:
                rewrite(self.backend, row, row.record)
            self.drain(None)
        self._set(_SECRETS_MOVED, "yes")

    def close(self) -> None:
        self._database.close()

    def check(
        self, requests: Sequence[CheckRequest], states: Mapping[WatchRef, WatchState] | None = None
    ) -> list[Report]:
        monitor, numbers = self.monitor, count(1)
        monitor.on_progress("fetch", 0, len(requests))

        def on_report(_: Report) -> None:
            monitor.on_progress("fetch", next(numbers), len(requests))

        return fetch(self.backend, requests, states=states, on_report=on_report, until=monitor.is_stopped)

    def settle(self, is_done: Callable[[], bool]) -> None:
        self.drain(None, meanwhile=is_done)
        while not is_done() and not self.run_spider_jobs(None, until=is_done):
            pass  # another process is running them, and comes to ours in its turn
        if not (self.drain(None) and is_done()):
            raise PlatformError("the work could not be finished; it stays queued, and the next command tries again")

    def drain(self, now: datetime | None, meanwhile: Callable[[], object] = lambda: None) -> bool:
        """Runs the sync and process stages until their queues are empty. The lock keeps each watch's jobs in order.

        Returns whether the feeds of tags and users are written. `meanwhile` is called after every few syncs.
        """
        with FileLock(self.home / "worker.lock"):
            if all(queue.is_empty() for queue in (self._saved, self._jobs, self._publish_jobs)):
                return True
            self._run_jobs(now, meanwhile)
            return self._publish_jobs.is_empty()

    def _run_jobs(self, now: datetime | None, meanwhile: Callable[[], object]) -> None:
        # Imported here, because an unchanged check needs no parser.
        from feedscout.pipeline.process import process
        from feedscout.pipeline.publish import publish_collection

        backend, numbers = replace(self.backend, publish_jobs=self._publish_jobs), count(1)

        def publish_collections() -> None:
            self._publish_jobs.drain(lambda feed, _: publish_collection(backend, feed["owner"], feed["tag"]), now)

        def run(job: Record, is_redelivery: bool) -> None:
            done = next(numbers)
            self.monitor.on_progress("process", done - 1, max(done, waiting))
            process(backend, from_record(ProcessJob, job), is_redelivery=is_redelivery)
            if done % _JOBS_BETWEEN_PUBLISHING == 0:
                publish_collections()

        if not self._saved.is_empty():
            from feedscout.pipeline.sync import sync  # it validates documents, which a check need not

            def run_sync(key: Record, _: bool) -> None:
                sync(backend, watch_of(Key(**key)))
                if next(synced) % _SYNCS_BETWEEN_REPORTS == 0:
                    meanwhile()

            synced = count(1)
            self._saved.drain(run_sync, now)
        waiting = self._jobs.size()
        self._jobs.drain(run, now)
        publish_collections()

    def run_spider_jobs(self, now: datetime | None, until: Callable[[], bool]) -> bool:
        """Runs the spider stage, unless another process does. Its own lock, so that no page waits for a download."""
        from feedscout.pipeline.spider import run_spider_job

        numbers = count()

        def run(job: Record, is_redelivery: bool) -> None:
            done = next(numbers)
            self.monitor.on_progress("spider", done, done + self._spider_jobs.size())
            run_spider_job(self.backend, from_record(SpiderJob, job), is_redelivery=is_redelivery)

        try:
            with FileLock(self.home / "spider.lock", timeout=0.2):
                self._spider_jobs.drain(run, now, until)
        except Timeout:
            return False
        return True

    def send_test(self, job: NotifyJob) -> SendReport:
        from feedscout.pipeline.deliver import send_test

        return send_test(self.backend, job)

    def deliver(self, owner: str, *, is_asked: bool = True) -> list[SendReport]:
        """Runs the notify stage for all that is due, and returns what came of this user's channels.

        With `is_asked`, those are tried past our own backoff.
        """
        jobs, failing, stop = self.notify_jobs.all(), set[str](), threading.Event()
        own = {group: job for group, job in jobs.items() if job.get("owner") == owner}
        for group, job in own.items():
            if is_asked and (state := self.backend.store.channel_state(group).get()) and state.next_try:
                self.notify_jobs.send(group, job)
                failing.add(group)
        if not (due := self.notify_jobs.due(self.backend.now()) if jobs else []):
            return []

        def run(group: str) -> list[SendReport]:
            reports = self.run_notify_jobs(group, is_asked=group in failing, until=stop.is_set)
            # A slow channel's job has queued the rest of its messages.
            while (
                reports and reports[-1].sent and group in self.notify_jobs.due(self.backend.now()) and not stop.is_set()
            ):
                reports += self.run_notify_jobs(group, until=stop.is_set) or [SendReport(channel=reports[-1].channel)]
            return [replace(reports[-1], sent=sum(each.sent for each in reports))] if reports and group in own else []

        with ThreadPoolExecutor(PARALLEL_CHANNELS) as pool:
            try:
                return sorted((each for done in pool.map(run, due) for each in done), key=lambda each: each.channel)
            finally:
                stop.set()  # after Ctrl-C, only the messages that are on their way are awaited

    def run_notify_jobs(
        self, group: str, *, is_asked: bool = False, until: Callable[[], bool] = bool
    ) -> list[SendReport]:
        """Runs the notify stage for one channel."""
        from feedscout.pipeline.deliver import run_notify_job

        backend, reports = self.backend, list[SendReport | None]()
        self.notify_jobs.run(
            group, lambda job: reports.append(run_notify_job(backend, job, is_asked=is_asked, until=until)), backend.now
        )
        return list(filter(None, reports))

    def is_served(self) -> bool:
        """Whether `feedscout serve` is running on this folder."""
        try:
            with FileLock(self.home / "serve.lock", blocking=False):
                return False
        except Timeout:
            return True

    def move_feeds(self, base: str) -> None:
        """Writes every feed again if the server's address has changed, since feeds name their own address."""
        self._set("feed_base", base)
        if base == self._address("published_base"):
            return
        from feedscout.pipeline.publish import publish, publish_collections

        self._set("published_base", "moving")
        for watch in sorted(watch_of(key) for key in self._table.keys(USER) if key.sk.startswith(DOCUMENT)):
            publish(replace(self.backend, publish_jobs=self._publish_jobs), watch)
        for owner in {key.pk.removeprefix(USER) for key in self._table.keys(USER)}:
            publish_collections(self.backend, owner)
        self._set("published_base", base)

    def _oldest_job(self) -> datetime | None:
        return datetime.fromisoformat(at) if (at := self._jobs.oldest("$.result.at")) else None

    def _address(self, setting: str) -> str:
        stored = self._database.value("SELECT value FROM settings WHERE name = ?", [setting])
        return str(stored or DEFAULT_BASE)

    def _set(self, name: str, value: str) -> None:
        self._database.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", [name, value])
