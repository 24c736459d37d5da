"""`feedscout demo`: serves feeds of a small built-in site, from a temporary data folder."""

import tempfile
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path

from feedscout.cli.check import check_summary
from feedscout.cli.demo_site import WATCHES, DemoSite
from feedscout.cli.printing import say
from feedscout.cli.serve import announce, feed_server, running, sign_in_link, stop_signal
from feedscout.local import loop
from feedscout.local.machine import Machine
from feedscout.model.settings import Rule, Settings
from feedscout.model.watch import DEFAULT_OWNER
from feedscout.service.account import Account
from feedscout.text.address import host_of

_SECONDS_A_DAY = 10
_DAYS_AT_START = 4


def demo(arguments: Namespace, given: Settings) -> int:
    site = DemoSite()
    host = host_of(site.url)
    settings = replace(
        given, rules=(Rule(pattern=host, period=0), *given.rules), allow_hosts=given.allow_hosts | {host}
    )
    with (
        stop_signal() as stop,
        running(site),
        tempfile.TemporaryDirectory(prefix="feedscout-demo-") as home,
        closing(Machine(Path(home), settings)) as machine,
        feed_server(machine, "127.0.0.1", arguments.port),
        sign_in_link(machine, account := Account(machine, DEFAULT_OWNER)) as link,
        ExitStack() as stack,
    ):
        account.save([account.parse(watch | {"url": site.url + watch["url"]}, trusted=True) for watch in WATCHES])
        for site.day in range(_DAYS_AT_START):
            account.check([])
        say(f"The demo site, {site.url}/, changes every {_SECONDS_A_DAY} seconds. Nothing is kept when you stop.")
        announce(machine, account, link)
        # Triggers fire once a minute at most, which is too slow to watch.
        stack.enter_context(ThreadPoolExecutor(1)).submit(loop.run, machine, stop)
        stack.callback(stop.set)
        while not stop.wait(_SECONDS_A_DAY):
            site.day += 1
            # Only the demo site's: a real site that was added in the web app keeps to its own triggers.
            own = [watch.id for watch in account.watches() if watch.url.startswith(f"{site.url}/") and not watch.paused]
            for checked in account.check(own) if own else ():
                if checked.news or checked.error:
                    say(check_summary(checked))
    return 0
