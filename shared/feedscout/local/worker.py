"""The sync and process stages on one machine."""

from dataclasses import replace
from datetime import datetime
from itertools import count

from feedscout.local.queue import SqliteQueue
from feedscout.model.messages import ProcessJob
from feedscout.model.records import from_record
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import Key, Record
from feedscout.pipeline.process import process
from feedscout.pipeline.publish import publish_collection
from feedscout.pipeline.store import watch_of
from feedscout.pipeline.sync import sync

_JOBS_BETWEEN_REDRAWS = 200


def work(
    backend: Backend, saved: SqliteQueue, jobs: SqliteQueue, publish_jobs: SqliteQueue, now: datetime | None
) -> None:
    """The feeds of tags and users are written after a run of jobs. Each takes longer than a job does."""
    deferring, numbers = replace(backend, publish_jobs=publish_jobs), count(1)

    def redraw() -> None:
        publish_jobs.drain(lambda feed, _: publish_collection(backend, feed["owner"], feed["tag"]), now)

    def run(job: Record, is_redelivery: bool) -> None:
        process(deferring, from_record(ProcessJob, job), is_redelivery=is_redelivery)
        if next(numbers) % _JOBS_BETWEEN_REDRAWS == 0:
            redraw()

    saved.drain(lambda key, _: sync(deferring, watch_of(Key(**key))), now)
    jobs.drain(run, now)
    redraw()
