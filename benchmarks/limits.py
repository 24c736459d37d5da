"""What awkward input costs. Each case runs in a process of its own, under a cap on memory and time. Linux only.

    .venv/bin/python benchmarks/limits.py [WORD ...] [--use USE]

A word picks the shapes whose names have it. The exit status is 1 if a case crashed or met a cap.
"""

import argparse
import multiprocessing
import resource
import signal
import sys
import time
from dataclasses import replace
from datetime import UTC, datetime
from multiprocessing.connection import Connection

from limits_pages import SHAPES, Shape, run_of

from feedscout import URLData
from feedscout.cpu_limit import cpu_limit
from feedscout.document import parse_watch
from feedscout.errors import CheckError
from feedscout.locator.choice import choose
from feedscout.logins.detect import login_status_of
from feedscout.modules.review import review
from feedscout.page.links import links_of
from feedscout.spider.crawl import Crawl

MEMORY_CAP = 2 * 1024**3
CPU_CAP = 30
"""Seconds for one check. It is above the product's own limit, so a check that meets it has missed that limit."""
SITE = "https://example.org/"
FILE = f"{SITE}files/rates-7.pdf"


def response(body: bytes, media_type: str) -> URLData:
    headers = {"Content-Type": f"{media_type}; charset=utf-8"}
    return URLData(url=SITE, body=body, headers=headers, fetched_at=datetime(2026, 9, 1, tzinfo=UTC))


def cpu() -> float:
    helpers = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + helpers.ru_utime + helpers.ru_stime


def cap_next_check() -> None:
    resource.setrlimit(resource.RLIMIT_CPU, (round(time.process_time()) + CPU_CAP, 3 * CPU_CAP))


def crawl(use: str, page: URLData) -> str:
    links = response(run_of('<a href="/{day}/page-{n}">Page {n}</a>', 2000).encode(), "text/html")
    home = response(b"Home", "text/html")
    replies: dict[str, list[URLData | None]] = {
        "robots": [page, links],
        "crawl": [None, page],
        "sitemap": [None, home, page],
    }
    spider = Crawl.begin(f"{SITE}rates.pdf")
    for reply in replies[use]:
        with cpu_limit():
            spider.handle_page(reply) if reply else spider.handle_failure(404)
    return f"next: {Crawl.unpack(spider.pack()).next_url()}"


def run(shape: Shape, use: str) -> tuple[float, str]:
    """The CPU time of the dearer check, and what came of it. `replay` and `locate` would keep a refusal's words."""
    made = shape.make()
    page = response(made if isinstance(made, bytes) else made.encode(), shape.media_type)
    start, first = cpu(), 0.0
    try:
        if use == "locate":
            links = links_of(page)
            outcome = choose(FILE, links, before=links_of(page)).reason
        elif use == "login":
            outcome = login_status_of(page, lambda _: False).name
        elif use in ("robots", "crawl", "sitemap"):
            outcome = crawl(use, page)
        else:
            watch = parse_watch({"url": SITE, "module": use, "filters": shape.filters}, "owner")
            past = review(watch, page, None).past
            first, start = cpu() - start, cpu()
            cap_next_check()
            verdict = review(watch, replace(page, body=page.body.replace(b"MARK", b"Other")), past).verdict
            outcome = f"{verdict.found}; {len(verdict.news)} new"
    except CheckError as error:
        outcome = f"refused: {error}"
    return max(first, cpu() - start), outcome


def capped(name: str, use: str, results: Connection) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    cap_next_check()
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    seconds, outcome = run(SHAPES[name], use)
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    results.send(f"{seconds:.1f} | {peak // 1000} | {outcome[:90]}")


def main() -> int:
    parser = argparse.ArgumentParser(description="Run awkward input under a cap on memory and time.")
    parser.add_argument("words", nargs="*")
    parser.add_argument("--use", action="append")
    options, faults = parser.parse_args(), 0
    print("| Shape | Use | CPU, s | Peak, MB | Outcome |\n|---|---|---|---|---|", flush=True)
    for name, shape in SHAPES.items():
        if options.words and not any(word in name for word in options.words):
            continue
        for use in (use for use in shape.uses if use in (options.use or shape.uses)):
            ours, theirs = multiprocessing.Pipe()
            child = multiprocessing.get_context("fork").Process(target=capped, args=(name, use, theirs))
            child.start()
            child.join()
            faults += bool(child.exitcode)
            fault = f"ran for over {CPU_CAP} s" if child.exitcode == -signal.SIGXCPU else "crashed"
            print(f"| {name} | {use} | {ours.recv() if ours.poll() else f'| | FAULT: {fault}'} |", flush=True)
    return min(faults, 1)


if __name__ == "__main__":
    sys.exit(main())
