"""`feedscout locate`: one search for a file, with its progress on standard error. It saves nothing."""

import os
import sys
from argparse import Namespace
from datetime import UTC, datetime

from feedscout.cli.environment import with_environment
from feedscout.cli.printing import say
from feedscout.cli.watchflags import file_options, login
from feedscout.document import parse_watch
from feedscout.errors import CheckError
from feedscout.logins.secrets import credentials_of
from feedscout.model.credentials import Credentials
from feedscout.model.settings import Settings
from feedscout.model.watch import DEFAULT_OWNER, UserURL
from feedscout.service.preview import find_file
from feedscout.text.strings import counted, printable


def locate(arguments: Namespace, settings: Settings) -> int:
    document = {"url": arguments.url, "module": {"file": file_options(arguments)}, "login": login(arguments)}
    watch = parse_watch(with_environment(document, os.environ), DEFAULT_OWNER, trusted=True)
    return locate_watch(watch, credentials_of(watch, lambda _: None), settings)


def locate_watch(watch: UserURL, credentials: Credentials | None, settings: Settings) -> int:
    def progress(number: int, url: str) -> None:
        print(printable(f"{number:>4}  {url}"), file=sys.stderr, flush=True)

    try:
        found = find_file(watch, credentials, settings, lambda: datetime.now(UTC), on_request=progress)
    except CheckError as error:
        say(f"Not found: {error}")
        return 1
    if found.requests:
        print(f"The crawl took {counted(found.requests, 'request')}.", file=sys.stderr, flush=True)
    if (choice := found.choice) is None:
        say(f"Not found: no page links to this file or its successor. {found.ending}")
        say("Try --start with a page nearer to the file, or a higher --max-pages.")
        return 1
    say(f"Parent: {found.parent}\nFile:   {choice.url or 'none'}\n        {choice.reason}")
    for other in choice.runners_up:
        say(f"Not:    {other.url}\n        {other.reason}")
    return int(choice.url is None)
