"""Says what it takes for the addresses that a command prints to work. On one machine they follow the last server."""

import re

from feedscout.cli.printing import warn
from feedscout.local.machine import DEFAULT_BASE, Machine
from feedscout.service.platform import Platform


def how_to_serve(platform: Platform) -> str | None:
    """The command that would answer at the addresses, in words. None if something does already."""
    if not isinstance(platform, Machine) or platform.is_served():
        return None
    base = platform.backend.feed_base()
    if base == DEFAULT_BASE:
        return "`feedscout serve`"
    if found := re.fullmatch(r"http://127\.0\.0\.1:(\d+)", base):
        return f"`feedscout serve --port {found[1]}`"
    return "`feedscout serve`, with the --host, --port or --base-url that it last had,"


def warn_if_not_served(platform: Platform) -> None:
    """Warns where a plain `feedscout serve` would answer at another address than was printed."""
    if (base := platform.backend.feed_base()) != DEFAULT_BASE and (command := how_to_serve(platform)):
        warn(f"No server is running. {command} answers at {base}.")
