"""The timer loop behind `feedscout serve`."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import timedelta
from functools import partial

from feedscout.local.machine import PARALLEL_CHANNELS, Machine
from feedscout.local.scheduler import Timer
from feedscout.pipeline.fetch import PARALLEL_HOSTS

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.5
_BATCH = 50
_AFTER_CRASH = timedelta(minutes=1)


def run(machine: Machine, stop: threading.Event) -> None:
    """Fires timers and runs the stages until `stop` is set.

    Each host and each channel has one worker at a time, as on AWS. A slow one delays no other.
    """
    stages: dict[str, Callable[[], object]] = {  # with a space, so that no host has their names
        "process stage": lambda: machine.drain(machine.backend.now()),
        "spider stage": lambda: machine.run_spider_jobs(machine.backend.now(), until=stop.is_set),
    }
    running: dict[str, Future[None]] = {}  # by host or stage
    workers = PARALLEL_HOSTS + len(stages)
    sending: dict[str, Future[None]] = {}  # by channel
    with ThreadPoolExecutor(workers) as pool, ThreadPoolExecutor(PARALLEL_CHANNELS) as senders:

        def send() -> None:
            for channel in [channel for channel, future in sending.items() if future.done()]:
                del sending[channel]
            for channel in {*machine.notify_jobs.due(machine.backend.now())} - sending.keys():
                sending[channel] = senders.submit(_logged, partial(machine.run_notify_jobs, channel, until=stop.is_set))

        def tick() -> None:
            for name in [name for name, future in running.items() if future.done()]:
                del running[name]
            for name in stages.keys() - running.keys():
                running[name] = pool.submit(_logged, stages[name])
            hosts: dict[str, list[Timer]] = defaultdict(list)
            for timer in machine.timers.due(machine.backend.now()):
                hosts[timer.host].append(timer)
            waiting = [host for host in hosts if host not in running]
            for host in waiting[: workers - len(running)]:
                running[host] = pool.submit(_logged, fire, machine, hosts[host][:_BATCH])

        while not stop.is_set():
            _logged(tick)
            _logged(send)
            # A freed worker takes the next host at once, or a thousand hosts would take a minute.
            stop.wait(_TICK_SECONDS if len(running) < workers else _TICK_SECONDS / 10)


def fire(machine: Machine, timers: list[Timer]) -> None:
    began = machine.backend.now()
    reports = machine.check([timer.request for timer in timers])
    crashed = {report.watch for report in reports if report.outcome == "crashed"}
    for timer in timers:
        if timer.watch in crashed:
            machine.timers.move(timer, began + _AFTER_CRASH)
        else:
            machine.timers.done(timer, began)


def _logged(work: Callable[..., object], *arguments: object) -> None:
    """Runs the work and logs any error. A full disk passes, and the loop has to be there afterwards."""
    try:
        work(*arguments)
    except Exception:
        log.exception("the timer loop hit an error and goes on")
