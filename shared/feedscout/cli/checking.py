"""`feedscout check`, and the checks that other commands make: shows their progress, and prints their results."""

import sys
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from feedscout.cli.interrupts import stop_requests
from feedscout.cli.printing import progress, report_checks, warn
from feedscout.errors import MissingError
from feedscout.model.monitor import Monitor, Stage
from feedscout.model.watch import WatchRef
from feedscout.service.checks import Checked, WatchIndex, check_now, summed_up, tally
from feedscout.service.platform import Platform
from feedscout.text.strings import counted

_DOING: dict[Stage, str] = {"fetch": "Fetching", "process": "Reading what changed", "spider": "Looking for files"}
_MANY = 10
"""With more results than this, a terminal gets those that matter last, where they stay in sight, and totals."""


def run(platform: Platform, arguments: Namespace) -> int:
    index = WatchIndex(platform, arguments.owner)
    if arguments.tags or arguments.statuses:
        watches = _chosen(platform, arguments)
        if not watches:
            return 0
    else:
        try:
            watches = [index.ref(watch_id) for watch_id in dict.fromkeys(arguments.ids)]
        except MissingError:
            _chosen(platform, arguments)  # its error knows a tag that was typed for an id
            raise
    with (
        stop_requests() if len(watches) != 1 else nullcontext(bool) as is_stopped,
        showing_checks(platform, is_stopped),
    ):
        results = check_now(platform, watches, even_paused=True, awaits_files=True) if watches else index.check([])
    if not is_stopped():
        is_long = len(results) > _MANY and sys.stdout.isatty()
        status = report_checks(sorted(results, key=_urgency) if is_long else results)
        if is_long:
            warn(f"\n{_totals(results)}")
        return status
    if results:
        report_checks(results)
    done = summed_up(tally(results)) if results else "No watch was checked."
    raise KeyboardInterrupt(f"{done} Any others were left as they were.")


def _chosen(platform: Platform, arguments: Namespace) -> list[WatchRef]:
    """A paused watch is checked only if it is asked for, by its id or as paused."""
    from feedscout.cli.selection import to_act_on  # a plain check reads no summaries

    selection = to_act_on(platform, arguments)
    even_paused = arguments.ids or "paused" in selection.statuses
    watches = [each for each in selection.watches if even_paused or not (each.state and each.state.watch.paused)]
    if paused := len(selection.watches) - len(watches):
        warn(f"Left out {counted(paused, 'paused watch', 'paused watches')}; --status paused checks those.")
    return [WatchRef(arguments.owner, each.id) for each in watches]


@contextmanager
def showing_checks(platform: Platform, is_stopped: Callable[[], bool] = bool) -> Iterator[None]:
    """Shows the progress of the checks within. Once `is_stopped`, they fetch no further page."""
    leaves = "What was fetched reaches the feeds all the same; on one machine, with the next `check` or `serve`."
    with progress("Checking", leaves) as shown:

        def on_progress(stage: Stage, done: int, total: int) -> None:
            shown.begin(_DOING[stage], done, total)

        platform.monitor = Monitor(on_progress, is_stopped)
        try:
            yield
        finally:
            platform.monitor = Monitor()


def _urgency(checked: Checked) -> tuple[bool, bool]:
    return bool(checked.error), bool(checked.changes)


def _totals(results: list[Checked]) -> str:
    counts = tally(results)
    advice = "\n`feedscout list --status failing,broken,invalid` shows those that fail." if "failed" in counts else ""
    return summed_up(counts) + advice
