"""The spider's requests against a breadth-first crawl's, on generated sites of 5,000 pages.

    .venv/bin/python benchmarks/spider.py [--sites N] [--first-seed N] [--shape NAME] [--clue NAME]

docs/spider.md has the method and the figures. Seeds below 2000 are for tuning; report only others.
"""

import argparse
import math
import statistics
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product

from spider_sites import HOME
from spider_world import CLUES, SHAPES, World

from feedscout.homing.crawl import Crawl
from feedscout.model.urldata import URLData

NOW = datetime(2026, 9, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Result:
    breadth_first: int
    spider: int
    found: bool
    false_leads: int
    is_labelled: bool

    @property
    def ratio(self) -> float:
        return self.spider / self.breadth_first if self.found else math.inf


def breadth_first(world: World) -> int:
    """Requests up to the parent. It is given the right host, and never enters a trap, a redirect or a dead link."""
    queue, seen = ["/"], {"/"}
    for requests, path in enumerate(queue, start=2):  # robots.txt was the first
        if HOME + path == world.parent:
            return requests
        for to, _ in world.links(world.pages[path]):
            if to not in seen:
                seen.add(to)
                queue.append(to)
    raise AssertionError("the generator made a parent that no link leads to")


def race(case: tuple[str, str, int]) -> Result:
    world = World(*case)
    crawl, false_leads, found = Crawl.begin(world.known_url), 0, False
    while not found and (url := crawl.next_url()):
        reply = world.get(url)
        if isinstance(reply, int):
            crawl.missed(reply)
        elif isinstance(reply, str):
            crawl.redirected(reply)
        elif crawl.saw(URLData(url=url, body=reply[1], headers={"Content-Type": reply[0]}, fetched_at=NOW)):
            found = url == world.parent
            false_leads += not found
    return Result(breadth_first(world), crawl.requests, found, false_leads, world.is_labelled)


def cell(results: Sequence[Result]) -> str:
    if not results:
        return "-"
    median = statistics.median(result.ratio for result in results)
    within = sum(result.ratio <= 0.1 for result in results)
    return f"{f'{median:.1%}' if median < math.inf else 'not found'} ({within}/{len(results)})"


def total(results: Sequence[Result]) -> str:
    """A crawl that fails is charged its own requests and then the whole breadth-first crawl."""
    spent = sum(result.spider + (0 if result.found else result.breadth_first) for result in results)
    return f"{spent / sum(result.breadth_first for result in results):.1%}"


def main() -> None:
    parser = argparse.ArgumentParser(description="Compare the spider with a breadth-first crawl.")
    parser.add_argument("--sites", type=int, default=2, help="for each shape and clue")
    parser.add_argument("--first-seed", type=int, default=2000)
    parser.add_argument("--shape", choices=SHAPES, action="append")
    parser.add_argument("--clue", choices=CLUES, action="append")
    options = parser.parse_args()
    shapes, clues = options.shape or list(SHAPES), options.clue or CLUES
    cases = list(product(shapes, clues, range(options.first_seed, options.first_seed + options.sites)))
    with ProcessPoolExecutor() as pool:
        results = dict(zip(cases, pool.map(race, cases), strict=True))

    def row(*cells: str) -> None:
        print(f"| {' | '.join(cells)} |")

    print("Median share of the breadth-first crawl's requests (sites at a tenth or less)\n")
    row("Shape", *clues)
    row(*["---"] * (len(clues) + 1))
    for shape in shapes:
        row(shape, *(cell([results[case] for case in cases if case[:2] == (shape, clue)]) for clue in clues))
    columns = [[results[case] for case in cases if case[1] == clue] for clue in clues]
    row("**All shapes**", *map(cell, columns))
    for name, wanted in (("Parent's title names a kind of document", True), ("It does not", False)):
        row(name, *(cell([one for one in column if one.is_labelled == wanted]) for column in columns))
    row("Found within 500 requests", *(f"{sum(one.found for one in column)}/{len(column)}" for column in columns))
    row("Share of all requests, failures charged", *map(total, columns))
    row(
        "Median requests, breadth-first",
        *(f"{statistics.median(one.breadth_first for one in column):,.0f}" for column in columns),
    )
    row("False leads, all sites together", *(f"{sum(one.false_leads for one in column):,}" for column in columns))


if __name__ == "__main__":
    main()
