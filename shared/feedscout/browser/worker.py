"""The child process of one render: reads a job on standard input, drives the browser, and writes the outcome."""

import asyncio
import json
import sys
from contextlib import suppress
from dataclasses import replace

from playwright.async_api import Browser, Error, async_playwright

from feedscout.browser.job import Failure, Outcome, Rendered, RenderError, RenderJob
from feedscout.browser.launch import launched, new_context
from feedscout.browser.settling import settled
from feedscout.browser.sign_in import sign_in
from feedscout.browser.steps import run_steps
from feedscout.browser.tab import Tab, cause_of
from feedscout.browser.visit import hide_secrets, session_restored, visit_of
from feedscout.model.records import from_record, to_record

_CLOSE_SECONDS = 3
_GRACE_SECONDS = 2
"""The page's own waits end first, since they can say what they waited for."""


async def _outcome(browser: Browser, job: RenderJob, proxy: str) -> Outcome:
    tab = await Tab.open(await new_context(browser, job, proxy), job)
    try:
        outcome = Outcome(page=await _rendered(tab))
    except RenderError as error:
        outcome = Outcome(failure=error.failure)
    if not job.has_session:
        return outcome
    visit = await visit_of(tab)
    if outcome.page and not (visit and visit.is_whole):  # a token that was missed would look like a refused password
        outcome = Outcome(failure=Failure(message="timed out: the page was too busy for its session to be read"))
    return replace(outcome, visit=visit)


async def _rendered(tab: Tab) -> Rendered:
    job = tab.job
    try:
        async with asyncio.timeout(job.seconds + _GRACE_SECONDS):
            async with session_restored(tab):
                await tab.load()
            if job.sign_in:
                is_confirmed = await sign_in(tab, job.sign_in)
                return Rendered(url=tab.page.url, html="", text="", confirms_sign_in=is_confirmed)
            await run_steps(tab)
            view = await settled(tab)
            await hide_secrets(tab)
            return await tab.captured(view)
    except TimeoutError:
        cause = f"timed out: the page's scripts kept the browser busy for over {job.seconds:g} s"
        raise RenderError(tab.doing + cause) from None
    except Error as error:
        tab.require_sound()
        raise RenderError(f"{tab.doing}the browser failed: {cause_of(error)}") from None


async def _run(job: RenderJob, path: str, proxy: str, closed_proxy: str) -> Outcome:
    async with async_playwright() as playwright:
        try:
            browser = await launched(playwright, path, closed_proxy)
        except Error as error:
            return Outcome(failure=Failure(message=f"the browser {path} did not start: {cause_of(error)}"))
        try:
            return await _outcome(browser, job, proxy)
        finally:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(browser.close(), _CLOSE_SECONDS)


if __name__ == "__main__":
    outcome = asyncio.run(_run(from_record(RenderJob, json.load(sys.stdin.buffer)), *sys.argv[1:]))
    print(json.dumps(to_record(outcome)))
