"""`feedscout locate`: one search for a file, with its progress on standard error. It saves nothing."""

import os
import sys
import time
from argparse import Namespace
from contextlib import closing
from datetime import UTC, datetime

from feedscout.cli.environment import with_environment
from feedscout.cli.printing import say
from feedscout.cli.watchflags import file_options, login
from feedscout.document import parse_watch
from feedscout.logins.secrets import credentials_of
from feedscout.model.credentials import Credentials
from feedscout.model.errors import CheckError
from feedscout.model.settings import Settings
from feedscout.model.text import counted, printable
from feedscout.model.trail import Claim, Trail
from feedscout.model.watch import DEFAULT_OWNER, UserURL
from feedscout.modules.recipe import file_module
from feedscout.pipeline.crawling import begin_crawl
from feedscout.service.preview import passing_client
from feedscout.web.search import Findings, Quarry, Search


def locate(arguments: Namespace, settings: Settings) -> int:
    document = {"url": arguments.url, "module": {"file": file_options(arguments)}, "login": login(arguments)}
    watch = parse_watch(with_environment(document, os.environ), DEFAULT_OWNER, trusted=True)
    return locate_watch(watch, credentials_of(watch, lambda _: None), settings)


def locate_watch(watch: UserURL, credentials: Credentials | None, settings: Settings) -> int:
    options = file_module(watch)
    aim = options.aim(watch.url)
    client, source = passing_client(
        watch, credentials, settings, lambda: datetime.now(UTC), aim.hosts | watch.typed_hosts
    )
    quarry = Quarry(source=source, claim=Claim(watch=watch.id, given=aim.given), pattern=aim.pattern)
    with closing(client):
        search = Search(client, settings, quarry, begin_crawl(Trail(aim=aim), options), Findings())
        try:
            parent = aim.parent or _crawled(search)
            if parent is None:
                say(f"Not found: no page links to this file or its successor. {search.ending}")
                say("Try --start with a page nearer to the file, or a higher --max-pages.")
                return 1
            page = client.fetch(source.leading_to(parent), None).page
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
