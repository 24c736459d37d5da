"""One slice of a file watch's crawl. Progress is saved between slices, so no time limit cuts a crawl short."""

import json
from datetime import timedelta

from feedscout.fetch.client import Client
from feedscout.fetch.replies import StatusError
from feedscout.fetch.search import Findings, Quarry, Search
from feedscout.model.file_state import Trail
from feedscout.model.records import from_record, to_record
from feedscout.model.state import WatchState
from feedscout.modules.file import File
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.holds import hold_hosts
from feedscout.pipeline.scout import HeldError, earlier_links
from feedscout.spider.crawl import Bounds, Crawl
from feedscout.text.address import host_of
from feedscout.text.strings import moment

SLICE = timedelta(seconds=30)
"""Short, because other file watches wait behind it."""


def begin_crawl(trail: Trail, options: File) -> Crawl:
    aim = trail.aim
    # With a pattern, the watch's address may be the page that holds the links.
    hints = [url for url in (trail.parent, aim.pattern and aim.url) if url]
    bounds = Bounds(options.max_pages, options.max_depth)
    return Crawl.begin(trail.lock or aim.given, start=aim.start, hints=hints, bounds=bounds, pattern=aim.pattern)


def crawl_on(backend: Backend, client: Client, state: WatchState, trail: Trail, options: File) -> Search:
    """The search is over if it has no `next_url`. Raises HeldError, or CheckError if the pattern is too slow."""
    quarry = Quarry(
        source=state.watch.source,
        claim=state.claim_with(trail),
        others=backend.store.claims(state.watch.owner),
        before=earlier_links(backend, state) if trail.lock else None,
        pattern=trail.aim.pattern,
    )
    number = trail.crawls.running or 0
    if saved := backend.archive.crawl(state.uid, number):
        findings, _, crawl = saved.partition(b"\n")
        progress = Crawl.unpack(crawl), from_record(Findings, json.loads(findings))
    else:
        progress = begin_crawl(trail, options), Findings()
    search = Search(client, backend.settings, quarry, *progress)
    try:
        _run(backend, search)
    except HeldError:
        backend.archive.save_crawl(state.uid, number, _packed(search))
        raise
    if search.next_url:
        backend.archive.save_crawl(state.uid, number, _packed(search))
    return search


def _packed(search: Search) -> bytes:
    return json.dumps(to_record(search.findings)).encode() + b"\n" + search.crawl.pack()


def _run(backend: Backend, search: Search) -> None:
    end, free = backend.now() + SLICE, set[str]()
    while (url := search.next_url) and (began := backend.now()) < end:
        if (host := host_of(url)) not in free:
            hold = backend.store.hold(host).get()
            if hold and began < hold.until:
                raise HeldError(f"{host} answered 429, so the spider waits until {moment(hold.until)}", hold.until)
            free.add(host)
        backend.sleep(search.delay)
        try:
            search.step(url)
        except StatusError as error:
            hold_hosts(backend, {host}, error)
            free.clear()
        search.spend((backend.now() - began).total_seconds())
