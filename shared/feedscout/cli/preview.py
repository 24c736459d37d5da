"""`feedscout preview`: what `add` would watch, and the entries that it would give. It saves nothing."""

import os
from argparse import Namespace
from collections.abc import Sequence
from datetime import UTC, datetime

from feedscout.cli.environment import with_environment
from feedscout.cli.locate import locate_watch
from feedscout.cli.printing import say
from feedscout.cli.watchflags import watch_document
from feedscout.document import parse_watch
from feedscout.errors import CheckError
from feedscout.logins.secrets import credentials_of
from feedscout.model.settings import Settings
from feedscout.model.watch import DEFAULT_OWNER, name_of
from feedscout.service.preview import preview
from feedscout.text.strings import one_line

_MOST_ROWS = 40


def print_preview(arguments: Namespace, settings: Settings) -> int:
    watch = parse_watch(with_environment(watch_document(arguments), os.environ), DEFAULT_OWNER, trusted=True)
    credentials = credentials_of(watch, lambda _: None)
    if watch.source.is_file:
        return locate_watch(watch, credentials, settings)
    try:
        _, reviewed = preview(watch, credentials, settings, lambda: datetime.now(UTC))
    except CheckError as error:
        say(f"The check would fail: {error}")
        return 1
    verdict, most = reviewed.verdict, None if arguments.all else _MOST_ROWS
    say(f"{reviewed.title or watch.url}\nFound {verdict.found}. Module: {verdict.chosen or name_of(watch.module)}.")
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
