"""Stored responses: each source's recent snapshots, and each watch's own copy of its baseline.

A watch keeps a copy so that nobody has to count who still needs a snapshot: a weekly watch's
baseline outlives thousands of snapshots of a source that it shares with a busier watch.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

from feedscout.model.source import number_at
from feedscout.model.state import Baseline
from feedscout.model.urldata import URLData, pack, unpack
from feedscout.pipeline.ports import Bucket


@dataclass(frozen=True)
class Archive:
    bucket: Bucket
    grace: timedelta
    """How long a snapshot outlasts its successor's arrival, for jobs that still wait in the queue."""

    def save_snapshot(self, source: str, number: int, page: URLData) -> None:
        self.bucket.put(_snapshot_key(source, number), pack(page))

    def snapshot(self, source: str, number: int) -> URLData | None:
        return self._page(_snapshot_key(source, number))

    def prune_snapshots(self, source: str, current: int, now: datetime) -> None:
        horizon = _snapshot_key(source, min(current, number_at(now - self.grace)))
        keys = self.bucket.keys(f"snapshots/{source}/")
        self.bucket.delete(key for key, successor in pairwise(keys) if successor <= horizon)

    def delete_snapshots(self, source: str) -> None:
        self.bucket.delete(self.bucket.keys(f"snapshots/{source}/"))

    def save_baseline(self, uid: str, baseline: Baseline, page: URLData) -> None:
        self.bucket.put(_baseline_key(uid, baseline), pack(page))

    def baseline(self, uid: str, baseline: Baseline) -> URLData | None:
        return self._page(_baseline_key(uid, baseline))

    def prune_baselines(self, uid: str, keep: Iterable[Baseline | None]) -> None:
        kept = {_baseline_key(uid, baseline) for baseline in keep if baseline}
        self.bucket.delete(key for key in self.bucket.keys(f"baselines/{uid}/") if key not in kept)

    def _page(self, key: str) -> URLData | None:
        data = self.bucket.get(key)
        return None if data is None else unpack(data)


def _snapshot_key(source: str, number: int) -> str:
    return f"snapshots/{source}/{number:014}.gz"


def _baseline_key(uid: str, baseline: Baseline) -> str:
    return f"baselines/{uid}/{baseline.source}-{baseline.snapshot:014}.gz"
