"""Builds the parser of the command line: its commands and their flags."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from feedscout.feeds.formats import FORMATS
from feedscout.local.machine import DEFAULT_PORT
from feedscout.model.version import VERSION


def parser(words: Sequence[str]) -> argparse.ArgumentParser:
    """The parser for these words. Flags from modules that are slow to import are added only to the commands named."""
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

    command = partial(_subcommand, commands, shared)

    def flags(command: argparse.ArgumentParser, function: str, *more: object) -> None:
        if command.prog.split()[-1] in words:
            resolve_name(f"feedscout.cli.{function}")(command, *more)

    add = command("add", "save a watch, check it once, and print its feed's address")
    flags(add, "watch_flags:add_watch_arguments")
    preview = command("preview", "show what `add` would watch and publish; saves nothing")
    preview.add_argument("--all", action="store_true", help="print every line, not only the first 40")
    flags(preview, "watch_flags:add_watch_arguments")
    apply = command("apply", "create or update the watches in a YAML or JSON list; all or nothing")
    apply.add_argument("file", type=Path, metavar="FILE")
    check = command("check", "check now; exit 1 if a check fails")
    check.add_argument("ids", nargs="*", metavar="ID", help="default: every watch that is not paused")
    feed = _add_feed_choice_arguments(command("feed", "print a feed"))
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
    _add_feed_choice_arguments(command("rotate", "give a feed a new address; the old one stops working"))
    locate = command("locate", "find a file's parent page and its address now; saves nothing")
    locate.add_argument("url", type=_not_blank, metavar="URL", help="any address that the file has had")
    flags(locate, "watch_flags:add_search_arguments", "the search")
    flags(locate, "watch_flags:add_login_arguments")
    pin = command("pin", "tell a file watch which address is its file now, and check it")
    pin.add_argument("id", metavar="ID")
    pin.add_argument("url", type=_not_blank, metavar="URL")
    flags(command("import", "add the watches in another tool's list or backup"), "transfer:add_import_arguments")
    flags(command("export", "print the watches as YAML, or their feeds as OPML"), "transfer:add_export_arguments")
    flags(command("doctor", "find and repair drift in schedules, feeds and queues"), "doctor:add_doctor_arguments")
    for name, summary in (
        ("secret", "save, list or remove the secrets that logins and headers refer to"),
        ("user", "add, list or remove the users of the web app and the API"),
        ("token", "create, list or revoke API tokens"),
    ):
        actions = command(name, summary).add_subparsers(dest="action", required=True, metavar="ACTION")
        if name in words:
            action = partial(_subcommand, actions, shared)
            if name == "secret":
                _add_secret_arguments(action)
            else:
                resolve_name(f"feedscout.cli.users:add_{name}_arguments")(action)
    command("sign-in", "print a link that signs --user in to the web app, valid for 15 minutes")
    schema = command("schema", "print the watch's JSON Schema")
    schema.add_argument("--list", action="store_true", help="that of a whole list, as `apply` reads it")

    serve = command("serve", "run the schedules, and serve the feeds and the web app on this machine")
    serve.add_argument("--host", default="127.0.0.1", help="the address to listen on; default: %(default)s")
    serve.add_argument("--base-url", metavar="URL", help="where readers reach this server, if through a proxy")
    for server in (serve, command("demo", "serve feeds of a built-in site that keeps changing; saves nothing")):
        server.add_argument("--port", type=_port, default=DEFAULT_PORT, metavar="N", help="default: %(default)s")
    return top


def _subcommand(
    choices: "argparse._SubParsersAction[argparse.ArgumentParser]",
    shared: argparse.ArgumentParser,
    name: str,
    summary: str,
) -> argparse.ArgumentParser:
    return choices.add_parser(name, help=summary, description=summary, parents=[shared], allow_abbrev=False)


def _add_secret_arguments(action: Callable[[str, str], argparse.ArgumentParser]) -> None:
    action("list", "each secret's name, and the watches that use it")
    for name, summary in (("set", "save a value, typed or from standard input"), ("remove", "delete an unused one")):
        action(name, summary).add_argument("name", metavar="NAME")


def _add_feed_choice_arguments(command: argparse.ArgumentParser) -> argparse.ArgumentParser:
    choice = command.add_mutually_exclusive_group(required=True)
    choice.add_argument("id", nargs="?", type=_not_blank, metavar="ID", help="a watch's feed")
    choice.add_argument("--tag", type=_not_blank, help="a tag's feed")
    choice.add_argument("--all", action="store_true", help="the feed of all watches")
    return command


def _not_blank(text: str) -> str:
    """Refuses a blank argument: an empty shell variable must not mean `--all`."""
    if not text.strip() or not text.isprintable():
        raise argparse.ArgumentTypeError("this is blank or holds control characters")
    return " ".join(text.split())


def _port(text: str) -> int:
    if not (text.isdecimal() and len(text) <= 5 and int(text) <= 65535):
        raise argparse.ArgumentTypeError("a port is a number from 1 to 65535, or 0 for any free one")
    return int(text)
