"""Takes a watch's steps in the browser, and waits for what it names. A failure says which step it was, and why."""

import asyncio
import re
import time

from playwright.async_api import Error, Frame, Locator
from playwright.async_api import TimeoutError as ActionTimeoutError

from feedscout.browser.job import RenderError
from feedscout.browser.settling import paused
from feedscout.browser.tab import Tab, cause_of
from feedscout.model.render import BrowserStep, Target
from feedscout.text.address import host_of, is_same_origin

STEP_SECONDS = 10
"""How long a step waits for its element. A `wait` step and `wait_for` have all the time that is left."""

_OPTIONAL_SECONDS = 2
_LOOK_SECONDS = 0.1
_INVALID = re.compile("while parsing|not a valid")
_SCROLL = """() => {
  const parts = [...document.querySelectorAll("*")].filter(
    (each) => each.scrollHeight > each.clientHeight + 50 && /auto|scroll/.test(getComputedStyle(each).overflowY));
  for (const each of [document.scrollingElement, ...parts])
    each.scrollTo({top: each.scrollHeight, behavior: "instant"});
}"""


class _StepError(Exception):
    pass


async def run_steps(tab: Tab) -> None:
    """Raises RenderError."""
    options = tab.job.options
    if options.steps:
        await paused(tab, STEP_SECONDS)  # a button may stand there before its script does
    for number, step in enumerate(options.steps, start=1):
        tab.doing = f"step {number} ({step}) failed: "
        try:
            await _repeat(tab, step)
        except (_StepError, Error) as error:
            tab.require_sound()
            if not step.optional:
                raise RenderError(tab.doing + _cause(error)) from None
    tab.doing = ""
    if options.wait_for and not await _found(tab, options.wait_for, tab.seconds_left, dismisses_consent=True):
        raise RenderError(f"wait_for: {options.wait_for} did not appear within {tab.job.seconds:g} s")


async def _repeat(tab: Tab, step: BrowserStep) -> None:
    patience = tab.seconds_left if step.action == "wait" else STEP_SECONDS
    for done in range(step.times):
        if tab.seconds_left <= 0:
            raise RenderError(f"{tab.doing}the page's {tab.job.seconds:g} s ran out")
        seconds = min(_OPTIONAL_SECONDS if step.optional or done else patience, tab.seconds_left)
        is_wait = step.action == "wait"
        element = await _found(tab, step.target, seconds, dismisses_consent=is_wait) if step.target else None
        if done and step.target and not (element and await element.is_enabled()):
            return
        if step.target and not element:
            raise _StepError(f"nothing visible matched it within {seconds:.0f} s")
        before = await tab.view()
        tab.traffic.begin_step()
        await _act(tab, step, element)
        if not is_wait:
            await paused(tab, STEP_SECONDS)
        if done and step.action == "scroll" and (await tab.view()).size == before.size:
            return


async def _act(tab: Tab, step: BrowserStep, element: Locator | None) -> None:
    timeout = 1000 * max(min(STEP_SECONDS, tab.seconds_left), _LOOK_SECONDS)
    if step.action == "wait":
        await asyncio.sleep(step.seconds)
    elif element is None:
        await (tab.page.keyboard.press(step.value) if step.value else tab.page.evaluate(_SCROLL))
    elif step.action == "click":
        await _click(tab, element, timeout)
    elif step.action == "scroll":
        await element.scroll_into_view_if_needed(timeout=timeout)
    else:
        value = await _value(tab, step, element)
        act = {"fill": element.fill, "select": element.select_option, "press": element.press}[step.action]
        await act(value, timeout=timeout)  # type: ignore[operator]


async def _click(tab: Tab, element: Locator, timeout: float) -> None:
    """A consent dialog is dismissed only if it is in the way, since a step may be meant for it."""
    try:
        await element.click(trial=True, timeout=500)
    except ActionTimeoutError:
        await tab.dismiss_consent(may_accept=False)
    await element.click(timeout=timeout)


async def _value(tab: Tab, step: BrowserStep, element: Locator) -> str:
    if step.secret is None:
        return step.value or ""
    frame = await (await element.element_handle()).owner_frame()
    if not (frame and is_same_origin(tab.job.origin, frame.url)):
        raise _StepError(f"it would give a secret to {host_of(frame.url) if frame else 'another site'}")
    return tab.job.secrets[step.secret]


async def _found(tab: Tab, target: Target, seconds: float, *, dismisses_consent: bool) -> Locator | None:
    """The first visible match in the page or its frames, as soon as there is one."""
    end = time.monotonic() + seconds
    while True:
        for locator in (each for frame in tab.frames for each in _locators(frame, target)):
            try:
                if await (visible := locator.filter(visible=True)).count():
                    return visible.first
            except Error as error:  # a text need not be a valid selector
                if target.text is None and _INVALID.search(error.message):
                    raise RenderError(f"{tab.doing or 'wait_for: '}{target} is not a valid selector") from None
        tab.require_sound()
        if (left := end - time.monotonic()) <= 0:
            return None
        if dismisses_consent or left < seconds - _OPTIONAL_SECONDS:  # it may be drawn only after an answer
            await tab.dismiss_consent(may_accept=left < seconds - _OPTIONAL_SECONDS)
        await asyncio.sleep(_LOOK_SECONDS)


def _locators(frame: Frame, target: Target) -> list[Locator]:
    found = []
    if selector := target.selector:
        is_xpath = selector.startswith(("/", "(/", "xpath="))
        found.append(frame.locator(f"xpath={selector.removeprefix('xpath=')}" if is_xpath else f"css={selector}"))
    if text := target.text:
        labelled = frame.get_by_label(text, exact=True).or_(frame.get_by_placeholder(text, exact=True))
        controls = frame.get_by_role("button", name=text).or_(frame.get_by_role("link", name=text))
        exact = frame.get_by_role("button", name=text, exact=True)
        found += [labelled, exact, frame.get_by_text(text, exact=True), controls, frame.get_by_text(text)]
    return found


def _cause(error: Exception) -> str:
    if not isinstance(error, Error):
        return str(error)
    reasons = {
        "intercepts pointer events": "another element covers it",
        "not enabled": "it is disabled",
        "not editable": "it cannot be typed in",
        "did not find some options": "it has no such option",
        "not stable": "it keeps moving",
        "not a <select>": "it is no drop-down list",
        "not an <input>": "it cannot be typed in",
    }
    return next((words for sign, words in reasons.items() if sign in error.message), cause_of(error))
