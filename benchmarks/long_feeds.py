"""Measures the feed of all watches when every watch begins, and then changes, at once.

It runs the commit and publishing as on AWS, web pages and queued feed jobs included, but on SQLite and a folder.
"""

import json
import math
import tempfile
import time
import tracemalloc
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, cast

from feedscout.feeds.formats import FORMATS, WEB_PAGE
from feedscout.local.machine import Machine
from feedscout.model.messages import FeedJob
from feedscout.model.news import News
from feedscout.model.records import from_record, to_record
from feedscout.model.settings import Settings
from feedscout.model.source import FetchResult, number_at
from feedscout.model.state import WatchState
from feedscout.model.watch import WatchRef
from feedscout.modules import notices
from feedscout.pipeline.commit import CheckResult, commit_check
from feedscout.pipeline.ports import Queue, Table
from feedscout.pipeline.publish import publish_collection, run_feed_job
from feedscout.service.account import Account


class CountingTable:
    """Counts calls as DynamoDB would get them, and the kilobytes of conditional writes."""

    def __init__(self, table: Table) -> None:
        self._table, self.counts = table, Counter[str]()

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def call(first: Any, *rest: Any, **options: Any) -> Any:
            first = list(first) if name in ("get_many", "delete") else first
            self.counts["calls"] += (
                math.ceil(len(first) / {"get_many": 100, "delete": 1}[name]) if type(first) is list else 1
            )
            self.counts["kB"] += math.ceil(len(json.dumps(rest[0])) / 1024) if name == "swap" else name == "put_all"
            return getattr(self._table, name)(first, *rest, **options)

        return call


def measure(machine: Machine, watches: int, body_bytes: int) -> str:
    account, names = Account(machine, "default"), [f"w{n}" for n in range(watches)]
    account.save([account.parse({"id": name, "url": f"https://shop.example/{name}"}) for name in names])
    table, jobs = CountingTable(machine.backend.table), list[dict[str, Any]]()
    direct = replace(machine.backend, table=cast(Table, table), is_local=False)
    backend = replace(direct, long_feed_jobs=cast(Queue, SimpleNamespace(send=lambda _, job: jobs.append(job))))

    def check(state: WatchState) -> CheckResult:
        at, url = backend.now(), state.watch.url
        change = News(title="Fare 2 → 3", link=url, published=at, html=f"<p>{'word ' * (body_bytes // 5 - 2)}</p>")
        news = change if state.entries else notices.now_watching(url, at, "9 lines of text")
        return CheckResult(state, [news], FetchResult(number=number_at(at), at=at))

    for _ in ("begin", "change"):
        table.counts.clear()
        began = time.process_time()
        for name in names:
            commit_check(backend, WatchRef("default", name), check, is_redelivery=False)
        while jobs:
            run_feed_job(backend, from_record(FeedJob, jobs.pop(0)))
    run = [f"{time.process_time() - began:.1f}", *(f"{table.counts[unit] / watches:.0f}" for unit in ("calls", "kB"))]

    table.counts.clear()
    began = time.process_time()
    publish_collection(direct, "default", None)
    once = [f"{1000 * (time.process_time() - began):.0f}", table.counts["calls"]]
    tracemalloc.start()
    publish_collection(direct, "default", None)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    feed = backend.store.collection("default", None).get()
    assert feed
    files = [backend.bucket.get(form.path(feed.feed_token)) or b"" for form in (FORMATS["rss"], WEB_PAGE)]
    sizes = [f"{size / 1000:,.0f}" for size in (*map(len, files), len(json.dumps(to_record(feed))))]
    return "| " + " | ".join(map(str, (watches, body_bytes, *run, *once, f"{peak / 1e6:.0f}", *sizes))) + " |"


def main() -> None:
    print(
        "| Watches | Entry, bytes | All change, CPU s | Table calls a change | kB written a change "
        "| One write, CPU ms | Its table calls | Python's peak, MB | RSS, kB | Page, kB | Row, kB |"
    )
    for watches, body_bytes in ((300, 600), (1000, 600), (300, 60_000)):
        with tempfile.TemporaryDirectory() as home:
            machine = Machine(Path(home), Settings())
            print(measure(machine, watches, body_bytes), flush=True)
            machine.close()


if __name__ == "__main__":
    main()
