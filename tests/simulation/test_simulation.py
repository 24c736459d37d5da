"""The fault simulation: some schedules of it, and proof that it can fail."""

import logging
import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest

from feedscout.pipeline import commit
from feedscout.pipeline.ports import ConflictError
from feedscout.pipeline.store import Cell
from tests.simulation.schedule import simulate
from tests.simulation.workers import FAULTS
from tests.support.worlds import ROOT

PER_TEST = 50


@pytest.fixture(autouse=True)
def _quiet():
    logging.disable()
    yield
    logging.disable(logging.NOTSET)


@pytest.mark.parametrize("first", range(0, 250, PER_TEST))
def test_the_invariants_hold_on_sqlite(first):
    tally = sum((simulate("local", seed) for seed in range(first, first + PER_TEST)), Counter())
    assert all(tally[name] for name in (*FAULTS, "repeats", "edits"))


@pytest.mark.parametrize("seed", [1105, 4572, 4631, 5485])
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
    def stage_news(backend, result, real=commit._stage_news):
        state = result.state
        backend.store.state(state.watch.ref).update(
            lambda old: old and replace(old, handled=state.handled, baseline=state.baseline)
        )
        return real(backend, result)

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
