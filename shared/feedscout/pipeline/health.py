"""Works out a watch's error count, backoff and next retry from a check's outcome. It touches no storage or clock."""

from dataclasses import replace
from datetime import datetime

from feedscout.model.backoff import BROKEN_AFTER, SECOND_LOOK, doubted_again, retry_time, wait_after
from feedscout.model.news import News
from feedscout.model.source import FetchResult
from feedscout.model.state import Handled, WatchState
from feedscout.modules import notices


def succeeded(state: WatchState, result: FetchResult) -> tuple[WatchState, list[News]]:
    was_broken = state.error_count >= BROKEN_AFTER
    news = [notices.back(state.watch.shown_url, result.at, state.error_count)] if was_broken else []
    healthy = replace(state, error_count=0, last_error=None, disabled_before=None, retry_at=None, doubt=None)
    return replace(healthy, handled=_handled(state, result.number)), news


def failed(state: WatchState, result: FetchResult, error: str, now: datetime) -> tuple[WatchState, list[News]]:
    # After an edit the same fetch is read again. Trying out selectors should not break a watch.
    is_repeat = state.error_count > 0 and _is_read_again(state, result)
    count = state.error_count + (not is_repeat)
    until = max(now + wait_after(count, state.watch.timetable, now), result.retry_after or result.held_until or now)
    has_broken = count == BROKEN_AFTER and not is_repeat
    news = [notices.broken(state.watch.shown_url, result.at, count, error)] if has_broken else []
    failing = replace(
        state, error_count=count, last_error=error, disabled_before=until, handled=_handled(state, result.number)
    )
    return postponed(replace(failing, doubt=None), until), news


def doubted(state: WatchState, result: FetchResult, error: str, size: int, now: datetime) -> WatchState:
    """For a reply of `size` bytes that may be an outage. It is looked at again soon.

    It does not break the watch, since it either passes or is told as a change.
    """
    is_known = state.doubt and _is_read_again(state, result)
    doubt = state.doubt if is_known else doubted_again(state.doubt, result.at, size)
    count = max(state.error_count, min(state.error_count + 1, BROKEN_AFTER - 1))
    wait = wait_after(count, state.watch.timetable, now)
    until = now + (wait if state.doubt else min(wait, SECOND_LOOK))
    failing = replace(state, error_count=count, last_error=error, disabled_before=until, doubt=doubt)
    return postponed(replace(failing, handled=_handled(state, result.number)), until, is_next_in_line=not state.doubt)


def has_lasted(state: WatchState, result: FetchResult, size: int, *, is_manual: bool) -> bool:
    """Whether a reply that may be an outage is now taken for the page. To read a fetch again is no further look."""
    is_asked_for = is_manual and not _is_read_again(state, result)
    return state.doubt is not None and state.doubt.has_lasted(result.at, size, is_asked_for=is_asked_for)


def postponed(state: WatchState, until: datetime, *, is_next_in_line: bool = False) -> WatchState:
    """Schedules a retry at `until`, unless a trigger comes soon after.

    A watch that `is_next_in_line` gets one regardless, as its host may be rate limited again by that trigger.
    """
    earliest = max(until, state.disabled_before or until) if state.has_handled(0) else until
    return replace(state, retry_at=earliest if is_next_in_line else retry_time(state.watch.timetable, earliest))


def postponed_job(state: WatchState, number: int, until: datetime, *, is_next_in_line: bool = False) -> WatchState:
    """Like `postponed`, and marks a file watch's job as handled, though it gave no result."""
    return replace(postponed(state, until, is_next_in_line=is_next_in_line), handled=_handled(state, number))


def _is_read_again(state: WatchState, result: FetchResult) -> bool:
    return state.handled is not None and state.handled.number == result.number


def _handled(state: WatchState, number: int) -> Handled:
    return Handled(source=state.watch.source.key, number=number, recipe=state.watch.recipe)
