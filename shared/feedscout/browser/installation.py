"""Finds the browser, or says which command installs what is missing."""

import shlex
import shutil
import sys
from importlib.util import find_spec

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
    "apt-get": "sudo apt-get install chromium",
    "dnf": "sudo dnf install chromium",
    "pacman": "sudo pacman -S chromium",
    "apk": "sudo apk add chromium",
    "zypper": "sudo zypper install chromium",
}
_BY_PLATFORM = {"darwin": "brew install google-chrome", "win32": "winget install Google.Chrome"}


def find_browser(named: str | None) -> str:
    """The path of the browser that FEEDSCOUT_BROWSER has `named`, or of any Chromium or Chrome. Raises RenderError."""
    path = next(filter(None, map(shutil.which, [named] if named else [*_NAMES, *_OFF_THE_PATH])), None)
    commands = [] if all(map(find_spec, PACKAGES)) else [_package_command()]
    if path and not commands:
        return path
    commands += [] if path else [_browser_command()]
    message = f"there is no browser to run it in; install one with `{' && '.join(commands)}`"
    if named and not path:
        message = f"FEEDSCOUT_BROWSER names no program; correct it, or unset it and run `{' && '.join(commands)}`"
    raise RenderError(Failure(message=message, lacks_browser=True))


def _package_command() -> str:
    python, packages = shlex.quote(sys.executable), " ".join(PACKAGES)
    return f"{python} -m pip install {packages}" if find_spec("pip") else f"uv pip install -p {python} {packages}"


def _browser_command() -> str:
    known = (command for installer, command in _INSTALLERS.items() if shutil.which(installer))
    return _BY_PLATFORM.get(sys.platform) or next(known, _INSTALLERS["apt-get"])
