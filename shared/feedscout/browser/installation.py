"""Finds the browser, or says which command installs what is missing."""

import os
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from feedscout.browser.job import Failure, RenderError

PACKAGES = ("playwright", "psutil")
"""Those of the extra `browser`."""

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_OFF_THE_PATH = (
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
)
_INSTALLERS = {
    "apt-get": ("apt-get update", "apt-get install chromium"),  # a container starts with no lists of packages
    "dnf": ("dnf install chromium",),
    "pacman": ("pacman -S chromium",),
    "apk": ("apk add chromium",),
    "zypper": ("zypper install chromium",),
}
_BY_PLATFORM = {"darwin": "brew install google-chrome", "win32": "winget install Google.Chrome"}


def find_browser(named: str | None) -> str:
    """The path of the browser that FEEDSCOUT_BROWSER has `named`, or of any Chromium or Chrome. Raises RenderError."""
    path = shutil.which(named) if named else _any_browser()
    commands = [] if all(map(find_spec, PACKAGES)) else _package_commands()
    if path and not commands:
        return str(Path(path).absolute())  # a render has a working folder of its own
    commands += [] if path or _any_browser() else _browser_commands()
    cause = "there is no browser to run it in; install one with"
    if named and not path:
        cause = "FEEDSCOUT_BROWSER names no program; run"
        commands.append("set FEEDSCOUT_BROWSER=" if sys.platform == "win32" else "unset FEEDSCOUT_BROWSER")
    raise RenderError(Failure(message=f"{cause} `{' && '.join(commands)}`", lacks_browser=True))


def _any_browser() -> str | None:
    return next(filter(None, map(shutil.which, (*_NAMES, *_OFF_THE_PATH))), None)


def _package_commands() -> list[str]:
    """An environment that uv made has no pip, and uv itself may have gone since."""
    python, packages = shlex.quote(sys.executable), " ".join(PACKAGES)
    if sys.platform == "win32":
        python = subprocess.list2cmdline([sys.executable])
    if find_spec("pip"):
        return [f"{python} -m pip install {packages}"]
    if shutil.which("uv"):
        return [f"uv pip install -p {python} {packages}"]
    return [f"{python} -m ensurepip", f"{python} -m pip install {packages}"]


def _browser_commands() -> list[str]:
    if sys.platform in _BY_PLATFORM:
        return [_BY_PLATFORM[sys.platform]]
    commands = _INSTALLERS[next(filter(shutil.which, _INSTALLERS), "apt-get")]
    return [command if os.geteuid() == 0 else f"sudo {command}" for command in commands]
