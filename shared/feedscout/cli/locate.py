"""`feedscout locate`: one search for a file, with its progress on standard error. It saves nothing."""

import sys
import time
from argparse import Namespace
from contextlib import closing
from datetime import UTC, datetime

from feedscout.cli.arguments import file_options
from feedscout.cli.commands import say
from feedscout.document import parse_watch
from feedscout.model.errors import CheckError
from feedscout.model.settings import Settings
from feedscout.model.text import counted, printable
from feedscout.model.trail import Claim, Trail
from feedscout.model.watch import DEFAULT_OWNER
from feedscout.modules.recipe import file_module
from feedscout.pipeline.crawling import begin_crawl
from feedscout.web.client import Client
from feedscout.web.search import Findings, Quarry, Search


def locate(arguments: Namespace, settings: Settings) -> int:
    watch = parse_watch({"url": arguments.url, "module": {"file": file_options(arguments)}}, DEFAULT_OWNER)
    options = file_module(watch)
    aim = options.aim(watch.url)
    quarry = Quarry(source=watch.source, claim=Claim(watch=watch.id, given=aim.given), pattern=aim.pattern)
    with closing(Client(settings, lambda: datetime.now(UTC), aim.hosts)) as client:
        search = Search(client, settings, quarry, begin_crawl(Trail(aim=aim), options), Findings())
        try:
            parent = aim.parent or _crawled(search)
            if parent is None:
                say(f"Not found: no page links to this file or its successor. {search.ending}")
                say("Try --start with a page nearer to the file, or a higher --max-pages.")
                return 1
            page = client.fetch(watch.source.leading_to(parent), None).page
            assert page, "the request was not conditional"
            choice = search.choice_on(page)
        except CheckError as error:
            say(f"Not found: {error}")
            return 1
    say(f"Parent: {parent}\nFile:   {choice.url or 'none'}\n        {choice.reason}")
    for other in choice.runners_up:
        say(f"Not:    {other.url}\n        {other.reason}")
    return int(choice.url is None)


def _crawled(search: Search) -> str | None:
    while url := search.next_url:
        began = time.monotonic()
        print(printable(f"{search.crawl.requests + 1:>4}  {url}"), file=sys.stderr, flush=True)
        time.sleep(search.delay)
        search.step(url)
        search.spend(time.monotonic() - began)
    print(f"The crawl took {counted(search.crawl.requests, 'request')}.", file=sys.stderr, flush=True)
    return search.findings.parent
