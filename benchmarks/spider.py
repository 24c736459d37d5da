"""The spider's requests against a breadth-first crawl's, on generated sites of 5,000 pages.

    .venv/bin/python benchmarks/spider.py [--sites N] [--first-seed N] [--shape NAME] [--clue NAME]

docs/measurements.md has the method and the figures. Seeds below 2000 are for tuning; report only others.
"""

import argparse
import math
import re
import statistics
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import product

from spider_sites import HOME
from spider_world import CLUES, SHAPES, World

from feedscout.fetch.fetcher import FetchedPage, Fetcher, StatusError
from feedscout.fetch.parent_search import ParentSearch, SearchProgress, SearchTarget
from feedscout.model.file_state import FileClaim
from feedscout.model.settings import Settings
from feedscout.model.source import Source
from feedscout.model.urldata import URLData
from feedscout.spider.crawl import Crawl

NOW = datetime(2026, 9, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Result:
    breadth_first: int
    spider: int
    found: bool
    is_wrong: bool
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


class WorldFetcher(Fetcher):
    """Answers from memory, and counts every request."""

    def __init__(self, world: World) -> None:
        self._world, self.requests = world, 0

    def crawl(self, source: Source, wanted_types: re.Pattern[str], cut_at: int | None = None) -> URLData | str:
        self.requests += 1
        reply = self._world.get(source.url)
        if isinstance(reply, int):
            raise StatusError(source.url, reply)
        if isinstance(reply, str):
            return reply
        return URLData(url=source.url, body=reply[1], headers={"Content-Type": reply[0]}, fetched_at=NOW)

    def open_file(self, *_: object, **__: object) -> AbstractContextManager[None]:
        self.requests += 1
        return nullcontext()

    def fetch(self, *_: object, **__: object) -> FetchedPage:
        raise AssertionError("a search only crawls")

    def close(self) -> None:
        pass


def run_both(case: tuple[str, str, int]) -> Result:
    world = World(*case)
    client, url = WorldFetcher(world), world.known_url
    wanted = SearchTarget(source=Source(url=url), claim=FileClaim(watch="file", given=url))
    search = ParentSearch(client, Settings(), wanted, Crawl.begin(url), SearchProgress())
    while next_url := search.next_url:
        search.step(next_url)
    found = (search.progress.parent, search.progress.file_url) == (world.parent, world.current_url)
    is_wrong = not found and search.progress.file_url is not None
    return Result(breadth_first(world), client.requests, found, is_wrong, world.is_labelled)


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
        results = dict(zip(cases, pool.map(run_both, cases), strict=True))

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
    row("Wrong file", *(f"{sum(one.is_wrong for one in column)}/{len(column)}" for column in columns))


if __name__ == "__main__":
    main()
