"""Starts the browser and its context, so that nothing leaves them but through the proxy."""

import os

from playwright.async_api import Browser, BrowserContext, Error, Playwright

from feedscout.browser.job import RenderJob

_FLAGS = (
    # Each build obeys only one of these two. Without them, STUN goes around the proxy.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--disable-gpu",
)
_NO_BYPASS = "<-loopback>"
"""Chromium would otherwise reach loopback and link-local addresses without the proxy."""


async def launched(playwright: Playwright, path: str, proxy: str) -> Browser:
    """Starts the browser with its sandbox, unless the system has none for it, as for root and in most containers."""
    may_sandbox = not (hasattr(os, "geteuid") and os.geteuid() == 0)

    async def launch(*, has_sandbox: bool) -> Browser:
        return await playwright.chromium.launch(
            executable_path=path,
            args=_FLAGS,
            proxy={"server": proxy, "bypass": _NO_BYPASS},
            chromium_sandbox=has_sandbox,
        )

    try:
        return await launch(has_sandbox=may_sandbox)
    except Error as error:
        if may_sandbox and "sandbox" in error.message.lower():
            return await launch(has_sandbox=False)
        raise


async def new_context(browser: Browser, job: RenderJob, proxy: str) -> BrowserContext:
    width, height = job.options.viewport
    return await browser.new_context(
        proxy={"server": proxy, "bypass": _NO_BYPASS},
        user_agent=job.user_agent,
        viewport={"width": width, "height": height},
        locale="en-US",
        timezone_id="UTC",
        reduced_motion="reduce",
        accept_downloads=False,
        service_workers="block",
    )
