"""`feedscout demo`: a throwaway data folder that watches a small built-in site."""

import tempfile
from contextlib import closing
from pathlib import Path

from feedscout.cli.commands import tell
from feedscout.cli.demo_site import WATCHES, DemoSite
from feedscout.cli.printing import say
from feedscout.cli.serve import announce, feed_server, running, stop_signal
from feedscout.local.machine import Machine
from feedscout.model.settings import Settings
from feedscout.model.watch import DEFAULT_OWNER
from feedscout.service.account import Account

_SECONDS_A_DAY = 10
_DAYS_AT_START = 3


def demo(port: int) -> int:
    site = DemoSite()
    with (
        stop_signal() as stop,
        running(site),
        tempfile.TemporaryDirectory(prefix="feedscout-demo-") as home,
        closing(Machine(Path(home), Settings(min_period=0))) as machine,
        feed_server(machine, "127.0.0.1", port),
    ):
        account = Account(machine, DEFAULT_OWNER)
        account.save([account.parse(watch | {"url": site.url + watch["url"]}, trusted=True) for watch in WATCHES])
        for site.day in range(_DAYS_AT_START):
            account.check([])
        say(f"The demo site, {site.url}/, changes every {_SECONDS_A_DAY} seconds. Nothing is kept when you stop.")
        announce(machine, account)
        # Triggers fire once a minute at most, which is too slow to watch.
        while not stop.wait(_SECONDS_A_DAY):
            site.day += 1
            for checked in account.check([]):
                if checked.news or checked.error:
                    tell(checked)
    return 0
