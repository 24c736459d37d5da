"""`feedscout preview` and `locate`: show what a watch would find, and save nothing."""

import os
from argparse import Namespace
from collections.abc import Sequence
from datetime import UTC, datetime

from feedscout.cli.printing import how_rendered, progress, say, warn
from feedscout.cli.watch_flags import file_options, login_from, watch_document, with_environment
from feedscout.document import parse_watch
from feedscout.errors import CheckError
from feedscout.logins.secrets import credentials_of
from feedscout.model.credentials import Credentials
from feedscout.model.settings import Settings
from feedscout.model.watch import DEFAULT_OWNER, UserURL, name_of
from feedscout.service.preview import find_file, preview
from feedscout.text.strings import counted, one_line

_MAX_ROWS = 40


def print_preview(arguments: Namespace, settings: Settings) -> int:
    watch, credentials = _unsaved_watch(watch_document(arguments))
    if watch.source.is_file:
        return _locate_watch(watch, credentials, settings)
    try:
        with progress("Reading the page"):
            browser, reviewed = preview(watch, credentials, settings, lambda: datetime.now(UTC))
    except CheckError as error:
        say(f"The check would fail: {error}")
        return 1
    verdict, most = reviewed.verdict, None if arguments.all else _MAX_ROWS
    say(reviewed.title or watch.shown_url)
    say(f"Found {verdict.found}. Module: {verdict.chosen or name_of(watch.module)}.")
    if browser:
        say(f"Read in a browser, because {browser.reason}.\n{how_rendered(browser.data_requests)}")
    if verdict.news:
        rows = [f"{news.published:%Y-%m-%d}  {news.title}\n{'':14}{news.link}" for news in verdict.news]
        _section("The first check would publish:", rows, most)
    else:
        _section("Watched:", verdict.watched, most)
    _section("Embedded files:", [each.url for each in reviewed.resources], most)
    _section("Left out:", [f"{one_line(each.text, 200)} ({each.reason})" for each in verdict.ignored], most)
    say("\nNothing was saved." if verdict.news else "\nEach later change would get an entry. Nothing was saved.")
    return 0


def _section(heading: str, rows: Sequence[str], most: int | None) -> None:
    if rows:
        more = [f"… and {len(rows) - most:,} more; --all prints them"] if most and len(rows) > most else []
        say("\n  ".join([f"\n{heading}", *rows[:most], *more]))


def locate(arguments: Namespace, settings: Settings) -> int:
    document = {"url": arguments.url, "module": {"file": file_options(arguments)}, "login": login_from(arguments)}
    return _locate_watch(*_unsaved_watch(document | {"render": arguments.render}), settings)


def _unsaved_watch(document: object) -> tuple[UserURL, Credentials | None]:
    watch = parse_watch(with_environment(document, os.environ), DEFAULT_OWNER, trusted=True)
    return watch, credentials_of(watch, lambda _: None)


def _locate_watch(watch: UserURL, credentials: Credentials | None, settings: Settings) -> int:
    """Searches for the file once, with its progress on standard error."""
    try:
        with progress("Searching") as shown:

            def on_request(number: int, url: str) -> None:
                shown(0, 0, f"request {number:,}, {url}")

            found = find_file(watch, credentials, settings, lambda: datetime.now(UTC), on_request=on_request)
    except CheckError as error:
        say(f"Not found: {error}")
        return 1
    if found.requests:
        warn(f"The crawl took {counted(found.requests, 'request')}.")
    if (choice := found.choice) is None:
        say(f"Not found: no page links to this file or its successor. {found.ending}")
        say("Try --start with a page nearer to the file, or a higher --max-pages.")
        return 1
    say(f"Parent: {found.parent}\nFile:   {choice.url or 'none'}\n        {choice.reason}")
    for other in choice.runners_up:
        say(f"Not:    {other.url}\n        {other.reason}")
    return int(choice.url is None)
