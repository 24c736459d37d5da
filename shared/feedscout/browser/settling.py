"""Waits until a page has finished drawing itself, and fails one that does not, or that lacks a part of its data.

A page has settled when its text has stood still for half a second, apart from its digits, and no request is pending
that it has not made before. So a clock or a poll holds nothing up. What the last render showed says how much to expect.
"""

import asyncio
import re
import time
from dataclasses import dataclass, field

from feedscout.browser.job import Failure, RenderError, short_address
from feedscout.browser.tab import Tab, View
from feedscout.browser.traffic import Call
from feedscout.text.placeholders import is_under_way, says_loading
from feedscout.text.strings import one_line

QUIET_SECONDS = 0.5
PATIENCE_SECONDS = 5
"""How long a quiet page is given that still says "Loading", or is far shorter than it was."""

_LOOK_SECONDS = 0.1
_COUNTING_SECONDS = 2.5
"""A figure may count up to its value. One that runs for longer is a clock."""
_TIMER_SECONDS = 3.5
_OWN_REQUEST_SECONDS, _OTHER_REQUEST_SECONDS = 10, 4
"""A request that takes longer is a long poll, unless it is known to bring content or the page looks unfinished."""
_POLLS = 3
_LITTLE_TEXT = 300
_GONE = (404, 410)
_DIGITS = re.compile(r"\d+")


@dataclass
class _Wait:
    """One wait for the page, after it was loaded or after a step."""

    tab: Tab
    is_last: bool
    view: View = field(default_factory=View)
    changing: str = ""
    began: float = field(default_factory=time.monotonic)
    text_moved: float = field(default_factory=time.monotonic)
    digits_moved: float = 0

    async def look(self) -> None:
        old, new = self.view, await self.tab.view()
        self.view, now = new, time.monotonic()
        if new.lines != old.lines:
            self.digits_moved = now
        if _outline(new) != _outline(old):
            self.text_moved, known = now, set(old.lines)
            self.changing = next((line for line in new.lines if line not in known), self.changing)

    @property
    def quiet(self) -> float:
        """Seconds since the text moved, or an awaited request ended."""
        ends = (call.ended for call in self.tab.traffic.calls if call.ended and self._is_awaited(call, call.ended))
        return time.monotonic() - max(self.text_moved, *ends, self.began)

    @property
    def looks_unfinished(self) -> bool:
        view, last, options = self.view, self.tab.job.last, self.tab.job.options
        if not self.is_last:
            return False
        if not view.size and not view.has_pictures:
            return True
        has_more_placeholders = view.placeholders > (last.placeholders if last else 0)
        is_far_shorter = last is not None and view.size < last.size / 2
        return not options.wait_for and (has_more_placeholders or is_far_shorter or any(map(is_under_way, view.lines)))

    def hindrance(self) -> Failure | None:
        """What the page is still waited for, if anything."""
        now, quiet = time.monotonic(), self.quiet
        for call in self.tab.traffic.calls:
            if not call.ended and self._is_awaited(call, now):
                return Failure(message=f"{short_address(call.request.url)} has not answered", url=call.request.url)
        is_counting = self.is_last and now - self.digits_moved < QUIET_SECONDS and quiet < _COUNTING_SECONDS
        if quiet < QUIET_SECONDS or is_counting:
            is_text = now - self.digits_moved < QUIET_SECONDS
            what = f"its text keeps changing, as in {one_line(self.changing, 60)!r}"
            return Failure(message=what if is_text else "it keeps making new requests")
        awaits_timers = self.view.has_timers and now - self.began < _TIMER_SECONDS and self.is_last
        if awaits_timers or not self.view.is_parsed or (self.looks_unfinished and quiet < PATIENCE_SECONDS):
            return Failure(message="it is still loading")
        return None

    def _is_awaited(self, call: Call, at: float) -> bool:
        if call.is_repeat or call.is_a_stream:
            return False
        if self.tab.traffic.answers[call.name] >= _POLLS and call.began - self.began > PATIENCE_SECONDS:
            return False
        if call.request.resource_type == "document" and not call.is_own and call.request.frame.parent_frame:
            return False
        if call.name in self.tab.known_requests or (not call.ended and self.looks_unfinished and call.is_data):
            return True
        return at - call.began < (_OWN_REQUEST_SECONDS if call.is_own else _OTHER_REQUEST_SECONDS)


def _outline(view: View) -> tuple[object, ...]:
    return _DIGITS.sub("0", "\n".join(view.lines)), view.placeholders, view.is_parsed


async def paused(tab: Tab, seconds: float) -> None:
    """Waits for what a step set off, for so long at most. A later step or `settled` tells if that was too short."""
    wait = _Wait(tab, is_last=False)
    while time.monotonic() - wait.began < min(seconds, tab.seconds_left):
        await wait.look()
        if not wait.hindrance():
            return
        await asyncio.sleep(_LOOK_SECONDS)


async def settled(tab: Tab) -> View:
    """What the page shows once it has settled, with no consent dialog in the way. Raises RenderError."""
    wait, has_answered = _Wait(tab, is_last=True), False
    while True:
        # The dialog is hidden by now. A page that still shows next to nothing is waiting for a yes.
        may_accept = wait.view.is_parsed and wait.view.size < _LITTLE_TEXT and wait.quiet >= QUIET_SECONDS
        if await tab.dismiss_consent(may_accept=may_accept) and not has_answered:
            wait, has_answered = _Wait(tab, is_last=True), True
        await wait.look()
        if (hindrance := wait.hindrance()) is None and (may_accept or wait.view.size >= _LITTLE_TEXT):
            break
        if tab.seconds_left <= 0:
            _require_its_data(tab, wait.view)
            cause = hindrance.message if hindrance else "it is still loading"
            raise RenderError(f"the page did not settle within {tab.job.seconds:g} s: {cause}")
        await asyncio.sleep(_LOOK_SECONDS)
    _require_its_data(tab, wait.view)
    if wait.looks_unfinished:
        _require_content(tab, wait.view)
    return wait.view


def _require_its_data(tab: Tab, view: View) -> None:
    """A page whose data did not come says "No results" or "Something went wrong", and that is no change."""
    for call in tab.traffic.failed:
        if _is_needed(call, tab, view):
            status, url = call.status, call.request.url
            retry_after = call.response.headers.get("retry-after", "") if call.response else ""
            message = f"the page could not load {short_address(url)}"
            message += ": its certificate is not valid" if "ERR_CERT" in (call.request.failure or "") else ""
            raise RenderError(Failure(message=message, url=url, status=status, retry_after=retry_after))


def _is_needed(call: Call, tab: Tab, view: View) -> bool:
    """Whether the page may be the worse for this failed request."""
    last, status = tab.job.last, call.status
    is_short = view.size < (0.9 * last.size if last else _LITTLE_TEXT)
    is_outage = status is None or status == 429 or status >= 500
    if last and last.is_lenient and not is_outage and call.name not in last.carriers:
        return False
    if last and call.name in last.carriers:
        return is_short or status not in _GONE
    if is_outage and call.name in tab.known_requests:
        return True
    if last and call.is_own and call.name not in last.failures:
        has_lost_a_request = not tab.known_requests <= {each.name for each in tab.traffic.calls}
        is_drawn_from = tab.job.options.compares_pixels and (is_outage or not call.is_data)  # pixels name no source
        if is_drawn_from or (not call.is_data and (view.size < last.size or has_lost_a_request)):
            return True
    is_bare = not view.size or view.placeholders > 0
    is_new = not (last and call.name in last.failures)
    return is_short and ((is_outage and call.is_own and is_new) or (is_bare and (call.is_data or call.is_own)))


def _require_content(tab: Tab, view: View) -> None:
    """A placeholder that stays is let pass only on a page that has its text all the same."""
    last, answered = tab.job.last, {call.name for call in tab.traffic.calls if call.ended and not call.has_failed}
    if not (view.lines or view.has_pictures or view.spinners):
        raise RenderError("nothing found: the page stays empty in a browser too")
    has_its_data = last and last.carriers and answered.issuperset(last.carriers)  # so its list has run empty
    placeholders = view.placeholders - (view.empty_parts if has_its_data else 0)
    has_its_text = view.size >= (last.size if last else _LITTLE_TEXT)
    if not (view.size or view.has_pictures) or (placeholders > (last.placeholders if last else 0) and not has_its_text):
        said = next((f"says {one_line(line, 60)!r}" for line in view.lines if says_loading(line)), None)
        advice = "if it is complete as it is, give `wait_for` a text that it shows"
        raise RenderError(f"the page did not settle: it still {said or 'has an empty or busy part'}; {advice}")
