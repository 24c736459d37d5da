"""The fault simulation: some schedules of it, and proof that it can fail."""

import logging
import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace
from datetime import timedelta
from functools import partial

import pytest

from feedscout.model import collection, delivery, retention
from feedscout.model.channel import Channel
from feedscout.pipeline import commit, deliver, outbox, publish
from feedscout.pipeline.ports import ConflictError
from feedscout.pipeline.store import Cell
from tests.simulation.receivers import OUTAGES
from tests.simulation.schedule import simulate
from tests.simulation.workers import DEATHS_AT_A_SEND, FAULTS
from tests.support.worlds import ROOT

PER_TEST = 50
OF_DELIVERIES = (
    *DEATHS_AT_A_SEND,
    *(f"answers: {answer}" for answer in OUTAGES),
    "channel edits",
    "messages repeated",
    "failing notices",
)
OF_FULL_FEEDS = ("entries in batches", "entries left out", "long feed jobs")


@pytest.fixture(autouse=True)
def _quiet():
    logging.disable()
    yield
    logging.disable(logging.NOTSET)


@pytest.mark.parametrize("first", range(0, 150, PER_TEST))
def test_the_invariants_hold_on_sqlite(first):
    tally = sum((simulate("local", seed) for seed in range(first, first + PER_TEST)), Counter())
    assert all(tally[name] for name in (*FAULTS, "repeats", "edits", *OF_DELIVERIES, *OF_FULL_FEEDS))


@pytest.mark.parametrize("seed", [86, 112, 392, 694])
def test_schedules_that_once_failed(seed):
    assert simulate("local", seed)["schedules"] == 1


@pytest.mark.parametrize("seed", range(4))
def test_the_invariants_hold_on_moto(seed):
    assert simulate("aws", seed)["feeds"]


def test_a_seed_gives_the_same_calls_in_every_process():
    command = [sys.executable, "-m", "tests.simulation", "--local", "5", "--trace"]
    runs = [
        subprocess.Popen(
            command,
            cwd=ROOT,
            env=os.environ | {"PYTHONHASHSEED": seed},
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        )
        for seed in "12"
    ]
    first, second = ([line for line in run.communicate()[0].splitlines() if " | " in line] for run in runs)
    assert first == second
    assert len(first) > 1000


def commit_the_baseline_before_the_news(patch):
    def stage_news(backend, result, staged, real=commit._stage_news):
        state = result.state
        backend.store.state(state.watch.ref).update(
            lambda old: old and replace(old, handled=state.handled, baseline=state.baseline)
        )
        return real(backend, result, staged)

    patch.setattr(commit, "_stage_news", stage_news)


def commit_without_the_condition(patch):
    def swap(cell, value, revision, conditional=Cell.swap):
        try:
            return conditional(cell, value, revision)
        except ConflictError:
            return conditional(cell, value, cell.read()[1])

    patch.setattr(Cell, "swap", swap)


@pytest.mark.parametrize("sabotage", [commit_the_baseline_before_the_news, commit_without_the_condition])
def test_it_catches_a_broken_commit(sabotage, monkeypatch):
    def breaks(seed):
        try:
            simulate("local", seed)
        except AssertionError:
            return True
        return False

    sabotage(monkeypatch)
    assert any(map(breaks, range(1000)))


def drop_recent_entries_without_a_word(patch):
    patch.setattr(collection, "noting_cut", lambda *_: None)


def cut_a_watchs_own_feed_without_a_word(patch):
    patch.setattr(retention, "noting_cut", lambda *_: None)


def keep_only_the_newest(patch):
    patch.setattr(collection, "_with_room", lambda paths, _: tuple(paths[: collection.KEPT_ENTRIES]))


def give_a_grown_batch_its_old_id(patch):
    def batch_entry(uid, batch, *rest, real=publish.batch_entry):
        return real(uid, replace(batch, version=0), *rest)

    patch.setattr(publish, "batch_entry", batch_entry)


BROKEN_FEEDS = {
    drop_recent_entries_without_a_word: "lacks a recent entry",
    cut_a_watchs_own_feed_without_a_word: "lacks a recent entry",
    keep_only_the_newest: "though it had room",
    give_a_grown_batch_its_old_id: "a reader had seen",
}


@pytest.mark.parametrize("sabotage", BROKEN_FEEDS)
def test_it_catches_a_feed_that_a_daily_reader_cannot_trust(sabotage, monkeypatch):
    sabotage(monkeypatch)
    with pytest.raises(AssertionError, match=BROKEN_FEEDS[sabotage]):
        list(map(partial(simulate, "local"), range(2, 3000, 3)))


def keep_no_sent_markers(patch):
    patch.setattr(outbox.Outbox, "waiting", outbox.Outbox.names)


def clear_what_is_owed_before_the_outbox_is_filled(patch):
    def fill(backend, state, staged):
        backend.store.state(state.watch.ref).update(lambda old: old and replace(old, owed=()))
        outbox.fill_outboxes(backend, state, staged)

    patch.setattr(commit, "fill_outboxes", fill)


def schedule_no_wake_up(patch):
    patch.setattr(deliver, "wake_channel", lambda *_: None)


def give_each_try_its_own_id(patch):
    def message(backend, channel, state, outgoing, real=deliver._message):
        return real(backend, channel, state, replace(outgoing, id=f"{outgoing.id}{outgoing.tries}"))

    patch.setattr(deliver, "_message", message)


def send_twice(patch):
    patch.setattr(deliver, "_send", lambda *arguments, real=deliver._send: real(*arguments) and real(*arguments))


def send_the_newest_first(patch):
    patch.setattr(outbox.Outbox, "waiting", lambda self, real=outbox.Outbox.waiting: real(self)[::-1])


def send_a_first_checks_items(patch):
    patch.setattr(outbox, "is_sent", lambda news, is_first_check, real=outbox.is_sent: real(news, is_first_check=False))


def let_every_channel_hear(patch):
    patch.setattr(Channel, "hears", lambda *_: True)


def ignore_retry_after(patch):
    patch.setattr("feedscout.notify.http.retry_after", lambda *_: None)


def ignore_quiet_hours(patch):
    patch.setattr(Channel, "outside_quiet_hours", lambda _, at: at)


def ignore_the_cap(patch):
    patch.setattr(delivery, "_end_of_cap", lambda channel, state, now: now)


def tell_of_every_failure(patch):
    patch.setattr(delivery, "_BETWEEN_NOTICES", timedelta(0))
    patch.setattr(delivery, "_has_told_this_run", lambda _: False)


def keep_a_removed_channels_rows(patch):
    patch.setattr(outbox.Outbox, "delete", lambda self: self.backend.archive.prune(f"outbox/{self.channel_uid}/"))


BROKEN_DELIVERIES = {
    keep_no_sent_markers: "a repeat has no fault to blame|an entry arrived under two ids",
    clear_what_is_owed_before_the_outbox_is_filled: "never arrived",
    schedule_no_wake_up: "a batch waits, but no job does",
    give_each_try_its_own_id: "an entry arrived under two ids",
    send_twice: "a repeat has no fault to blame",
    send_the_newest_first: "out of order",
    send_a_first_checks_items: "what a first check found was sent",
    let_every_channel_hear: "did not hear its watch",
    ignore_retry_after: "before Retry-After",
    ignore_quiet_hours: "in quiet hours",
    ignore_the_cap: "than the cap allows",
    tell_of_every_failure: "one outage twice",
    keep_a_removed_channels_rows: "left behind",
}


@pytest.mark.parametrize("sabotage", BROKEN_DELIVERIES)
def test_it_catches_a_broken_delivery(sabotage, monkeypatch):
    sabotage(monkeypatch)
    with pytest.raises(AssertionError, match=BROKEN_DELIVERIES[sabotage]):
        list(map(partial(simulate, "local"), range(1000)))
