"""The child process of one render: reads a job on standard input, drives the browser, and writes the outcome."""

import asyncio
import json
import sys
from contextlib import suppress

from playwright.async_api import Browser, Error, async_playwright

from feedscout.browser.job import Failure, Outcome, Rendered, RenderError, RenderJob
from feedscout.browser.launch import launched, new_context
from feedscout.browser.settling import settled
from feedscout.browser.steps import run_steps
from feedscout.browser.tab import Tab, cause_of
from feedscout.model.records import from_record, to_record

_CLOSE_SECONDS = 3
_GRACE_SECONDS = 2
"""The page's own waits end first, since they can say what they waited for."""


async def _rendered(browser: Browser, job: RenderJob, proxy: str) -> Rendered:
    tab = await Tab.open(await new_context(browser, job, proxy), job)
    try:
        async with asyncio.timeout(job.seconds + _GRACE_SECONDS):
            await tab.load()
            await run_steps(tab)
            return await tab.captured(await settled(tab))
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
            return Outcome(page=await _rendered(browser, job, proxy))
        except RenderError as error:
            return Outcome(failure=error.failure)
        finally:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(browser.close(), _CLOSE_SECONDS)


if __name__ == "__main__":
    outcome = asyncio.run(_run(from_record(RenderJob, json.load(sys.stdin.buffer)), *sys.argv[1:]))
    print(json.dumps(to_record(outcome)))
