"""CPU and memory at the usual size and at ten times it, on one machine. Each case runs in a process of its own."""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from speed_pages import made_up_page
from speed_site import serving
from werkzeug.test import Client

from feedscout.admin.app import handle
from feedscout.local.machine import Machine
from feedscout.model.settings import Settings
from feedscout.service.access import Access
from feedscout.service.account import Account

CASES = {"watches": (1000, 10_000), "page": (1, 10), "listing": (1, 10), "history": (10, 100)}
_SAMPLE = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    parser.add_argument("--size", type=int, help="run one size, in this process")
    arguments = parser.parse_args()
    for case in arguments.cases or CASES:
        for size in () if arguments.size else CASES[case]:
            subprocess.run([sys.executable, __file__, case, "--size", str(size)], check=True)
        if arguments.size:
            with tempfile.TemporaryDirectory() as home, closing(Machine(Path(home), Settings(min_period=0))) as machine:
                figures = _measured(machine, case, arguments.size)
            peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) * 1024 / 1e6
            spelt = ", ".join(f"{name} {value:.1f}" for name, value in figures.items())
            print(f"{case} {arguments.size:,}: CPU ms {spelt}; peak {peak:.0f} MB", flush=True)


def _measured(machine: Machine, case: str, size: int) -> dict[str, float]:
    """For each watch, but the list page for all."""
    account, count = Account(machine, "default"), size if case == "watches" else _SAMPLE
    pages = [b"<!doctype html><title>Harbour</title><body><h1>Fares</h1></body>"]
    if case in ("page", "listing"):
        pages = [made_up_page(seed, size, is_listing=case == "listing") for seed in range(count)]

    def cpu(work: Callable[[], object]) -> float:
        began = time.thread_time()  # without the site's threads
        work()
        return (time.thread_time() - began) * 1000 / count

    with serving(pages) as site:

        def change() -> None:
            site.edition.paragraph += 1
            if case == "listing":  # a new item, so that the list is looked for
                item = b'<article><h2><a href="/new-%d">A boat has come in</a></h2></article><article>'
                site.pages = [page.replace(b"<article>", item % site.edition.paragraph, 1) for page in site.pages]
            assert all(checked.news for checked in account.check([]))

        documents = [{"id": f"w{number}", "url": f"{site.url}/{number}"} for number in range(count)]
        figures = {"save": cpu(lambda: account.save([account.parse(each, trusted=True) for each in documents]))}
        figures["first check"] = cpu(lambda: account.check([]))
        for _ in range(size if case == "history" else 0):
            change()
        figures |= {"unchanged": cpu(lambda: account.check([])), "changed": cpu(change)}
    if case == "watches":
        cookie = f"__Host-feedscout={Access(machine.backend).issue('default', 'session')[1]}"
        browser = Client(partial(handle, machine), use_cookies=False)
        assert browser.get("/", headers={"Cookie": cookie}).status_code == 200
        for name, path in (("inbox", "/"), ("list page", "/watches")):
            figures[name] = cpu(partial(browser.get, path, headers={"Cookie": cookie})) * count
    return figures


if __name__ == "__main__":
    main()
