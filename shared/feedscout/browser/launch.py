"""Starts the browser and its context, so that nothing leaves them but through the proxy."""

import json
import os
import re
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Browser, BrowserContext, Error, Playwright

from feedscout.browser.interception import stop_bot_checks
from feedscout.browser.job import RenderJob

_DISABLED_FEATURES = (
    # The address bar's menus are web pages, which cost more than most of ours. The spare process is never used.
    *("WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "SpareRendererForSitePerProcess"),
    # Playwright disables these, and Chromium obeys only the last such list.
    *("AimEnabled", "AvoidCorsURLLoaderRestartOnRedirect", "AvoidUnnecessaryBeforeUnloadCheckSync"),
    *("DestroyProfileOnBrowserClose", "HttpsFirstBalancedModeAutoEnable", "HttpsUpgrades", "LensOverlay"),
    *("MediaRouter", "NetworkTimeServiceQuerying", "OptimizationHints", "PaintHolding", "PreconnectToSearch"),
    *("SuppressFullscreenFromUnfocusedView", "TcpPortRandomizationWin", "ThirdPartyStoragePartitioning"),
)
_FLAGS = (
    f"--disable-features={','.join(_DISABLED_FEATURES)}",
    # Each build obeys only one of these two. Without them, STUN goes around the proxy.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-quic",
    "--disable-gpu",
)
_NO_BYPASS = "<-loopback>"
"""Chromium would otherwise reach loopback and link-local addresses without the proxy."""
_CERTIFICATE = re.compile(r"-----BEGIN CERTIFICATE-----([^-]+)-----END")


async def launched(playwright: Playwright, path: str, proxy: str) -> Browser:
    """Starts the browser with its sandbox, unless the system has none for it, as for root and in most containers."""
    may_sandbox = not (hasattr(os, "geteuid") and os.geteuid() == 0)
    try:
        return await _launch(playwright, path, proxy, has_sandbox=may_sandbox)
    except Error as error:
        if may_sandbox and "sandbox" in error.message.lower():
            return await _launch(playwright, path, proxy, has_sandbox=False)
        raise


async def _launch(playwright: Playwright, path: str, proxy: str, *, has_sandbox: bool) -> Browser:
    options: dict[str, Any] = {
        "executable_path": path,
        "args": _FLAGS,
        "proxy": {"server": proxy, "bypass": _NO_BYPASS},
        "chromium_sandbox": has_sandbox,
        # The working folder is the render's own. Chromium makes a socket in there, whose path may have only 107 bytes.
        "env": {**os.environ, "TMPDIR": "."},
    }
    if not (bundle := os.environ.get("REQUESTS_CA_BUNDLE")):
        return await playwright.chromium.launch(**options)
    context = await playwright.chromium.launch_persistent_context(_profile_trusting(Path(bundle)), **options)
    assert context.browser, "it is Chromium"
    return context.browser


def _profile_trusting(bundle: Path) -> Path:
    """A new profile that adds the bundle's authorities to Chromium's own, as its policy CACertificates does.

    --ignore-certificate-errors-spki-list would not do: it passes any chain that merely includes a listed certificate.
    """
    certificates: list[str] = []
    for file in bundle.iterdir() if bundle.is_dir() else [bundle]:
        with suppress(OSError):
            certificates += ("".join(each.split()) for each in _CERTIFICATE.findall(file.read_text("latin-1")))
    profile = Path(tempfile.mkdtemp())
    (profile / "Default").mkdir()
    (profile / "Default/Preferences").write_text(json.dumps({"certificates": {"ca_certificates": certificates}}))
    return profile


async def new_context(browser: Browser, job: RenderJob, proxy: str) -> BrowserContext:
    await stop_bot_checks(await browser.new_browser_cdp_session())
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
