"""The command line's grammar."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

from feedscout.feeds.formats import FORMATS
from feedscout.filters import FILTERS
from feedscout.local.machine import DEFAULT_PORT
from feedscout.model.errors import InputError
from feedscout.model.version import VERSION
from feedscout.modules import MODULES

_FILE_OPTIONS = ("start", "parent", "pattern", "keep", "max_pages", "max_depth")
_WATCH_OPTIONS = ("url", "id", "title", "triggers", "timezone", "always_refresh", "method", "body", "filters", "module")


def parser() -> argparse.ArgumentParser:
    # No abbreviations: a later flag would make today's ambiguous.
    shared = argparse.ArgumentParser(add_help=False, argument_default=argparse.SUPPRESS)
    shared.add_argument("--stack", metavar="NAME", help="work on this AWS deployment (or set FEEDSCOUT_STACK)")
    shared.add_argument("--user", metavar="NAME", help="whose watches; default: default")
    top = argparse.ArgumentParser(
        prog="feedscout",
        description="Paste an address, get a feed that tells you what really changed.",
        parents=[shared],
        allow_abbrev=False,
    )
    top.add_argument("--version", action="version", version=f"feedscout {VERSION}")
    commands = top.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=summary, description=summary, parents=[shared], allow_abbrev=False)

    _describe_add(command("add", "save a watch, check it once, and print its feed's address"))
    apply = command("apply", "create or update the watches in a YAML or JSON list; all or nothing")
    apply.add_argument("file", type=Path, metavar="FILE")
    check = command("check", "check now; exit 1 if a check fails")
    check.add_argument("ids", nargs="*", metavar="ID", help="default: every watch that is not paused")
    feed = _describe_feed_choice(command("feed", "print a feed"))
    feed.add_argument("--format", type=str.lower, choices=list(FORMATS), default="rss")
    feed.add_argument("--url", action="store_true", help="print the feed's address instead")
    show = command("show", "print a watch's settings and health")
    show.add_argument("id", metavar="ID")
    for listing in (show, command("list", "list the watches")):
        listing.add_argument("--json", action="store_true", help="print JSON")
    for name, summary in (
        ("pause", "stop checking watches; their feeds stay"),
        ("resume", "check paused watches again"),
        ("remove", "delete watches, with their feeds and history"),
    ):
        command(name, summary).add_argument("ids", nargs="+", metavar="ID")
    _describe_feed_choice(command("rotate", "give a feed a new address; the old one stops working"))
    locate = command("locate", "find a file's parent page and its address now; saves nothing")
    locate.add_argument("url", type=_filled, metavar="URL", help="any address that the file has had")
    _describe_file_options(locate, "the search")
    pin = command("pin", "tell a file watch which address is its file now, and check it")
    pin.add_argument("id", metavar="ID")
    pin.add_argument("url", type=_filled, metavar="URL")
    serve = command("serve", "run the schedules and serve the feeds on this machine")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on; default: %(default)s")
    serve.add_argument("--base-url", metavar="URL", help="where readers reach this server, if through a proxy")
    for server in (serve, command("demo", "serve feeds of a built-in site that keeps changing; saves nothing")):
        server.add_argument("--port", type=_port, default=DEFAULT_PORT, metavar="N", help="default: %(default)s")
    return top


def watch_document(arguments: argparse.Namespace) -> dict[str, Any]:
    """What the options of `add` say, as a watch document."""
    headers: dict[str, str] = {}
    for header in arguments.headers:
        name, colon, value = header.partition(":")
        if not colon or name in headers:
            raise InputError("write each --header once, as 'Name: value'")
        headers[name] = value
    options = {name: getattr(arguments, name) for name in _WATCH_OPTIONS}
    if for_file := file_options(arguments):
        if (options["module"] or "file").strip().lower() != "file":
            raise InputError(f"--{next(iter(for_file)).replace('_', '-')} is an option of the file module")
        options["module"] = {"file": for_file}
    return options | {"tags": ",".join(arguments.tags), "headers": headers}


def file_options(arguments: argparse.Namespace) -> dict[str, Any]:
    return {name: value for name in _FILE_OPTIONS if (value := getattr(arguments, name, None)) is not None}


def _describe_file_options(command: argparse.ArgumentParser, title: str) -> "argparse._ArgumentGroup":
    group = command.add_argument_group(title)
    group.add_argument("--start", metavar="URL", help="where the spider begins; default: the site's root")
    group.add_argument("--parent", metavar="URL", help="the page that links to the file; skips the crawl")
    group.add_argument("--pattern", metavar="REGEX", help="take only links whose address this is found in")
    group.add_argument("--max-pages", type=int, metavar="N", help="requests that a crawl may make; default: 500")
    group.add_argument("--max-depth", type=int, metavar="N", help="links that it may follow in a row; default: 8")
    return group


def _describe_add(add: argparse.ArgumentParser) -> None:
    add.add_argument("url", metavar="URL")
    add.add_argument("--id", help="default: made from the address")
    add.add_argument("--title", help="the feed's name; default: the page's title")
    add.add_argument("--tag", dest="tags", action="append", default=[], metavar="TAG", help="each tag has a feed too")
    add.add_argument(
        "--trigger", dest="triggers", action="append", metavar="WHEN", help="'every 1h' (default), or a cron line"
    )
    add.add_argument("--timezone", metavar="ZONE", help="for cron triggers; default: UTC")
    add.add_argument("--always-refresh", action="store_true", help="also use other watches' fetches of this page")
    add.add_argument("--module", metavar="NAME", help=f"{', '.join(MODULES)}; default: auto")
    add.add_argument("--method", help="GET (default), POST or PUT")
    add.add_argument("--header", dest="headers", action="append", default=[], metavar="'NAME: VALUE'")
    add.add_argument("--body", help="the request's body")
    files = _describe_file_options(add, "following a file; each of these implies --module file")
    files.add_argument("--keep", type=int, metavar="N", help="editions to keep; default: 5")
    filters = add.add_argument_group("filters, run in the order given")
    for name, kind in FILTERS.items():
        metavar = next(iter(kind.model_fields)).upper().removesuffix("S")
        flag = f"--{name.replace('_', '-')}"
        filters.add_argument(
            flag, dest="filters", action="append", type=_step(name), metavar=metavar, help=kind.__doc__
        )


def _describe_feed_choice(command: argparse.ArgumentParser) -> argparse.ArgumentParser:
    choice = command.add_mutually_exclusive_group(required=True)
    choice.add_argument("id", nargs="?", type=_filled, metavar="ID", help="a watch's feed")
    choice.add_argument("--tag", type=_filled, help="a tag's feed")
    choice.add_argument("--all", action="store_true", help="the feed of all watches")
    return command


def _step(name: str) -> Callable[[str], dict[str, str]]:
    return lambda value: {name: value}


def _filled(text: str) -> str:
    """An empty shell variable must not mean `--all`."""
    if not text.strip() or not text.isprintable():
        raise argparse.ArgumentTypeError("this is blank or holds control characters")
    return " ".join(text.split())


def _port(text: str) -> int:
    if not (text.isdecimal() and len(text) <= 5 and int(text) <= 65535):
        raise argparse.ArgumentTypeError("a port is a number from 1 to 65535, or 0 for any free one")
    return int(text)
