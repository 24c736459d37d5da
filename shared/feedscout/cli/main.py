"""The entry point: pick the platform, run the command, turn errors into messages and exit statuses."""

import io
import json
import logging
import os
import sqlite3
import sys
from argparse import Namespace
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from platformdirs import user_data_path

from feedscout.cli import users
from feedscout.cli.arguments import parser
from feedscout.cli.commands import COMMANDS
from feedscout.cli.demo import demo
from feedscout.cli.doctor import doctor
from feedscout.cli.locate import locate
from feedscout.cli.preview import print_preview
from feedscout.cli.serve import serve
from feedscout.local.machine import Machine
from feedscout.model.errors import FormatError, InputError, PlatformError
from feedscout.model.settings import Settings
from feedscout.model.text import printable
from feedscout.model.watch import DEFAULT_OWNER, checked_name
from feedscout.schema import DIALECT, list_schema, watch_schema
from feedscout.service.account import Account

_OF_ALL_USERS: dict[str, Callable[[Any, Namespace], int]] = {"doctor": doctor, "user": users.user, "token": users.token}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    logging.basicConfig(format="feedscout: %(message)s", level=logging.WARNING)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # pages hold characters that a terminal may lack
    try:
        status = _run(arguments)
        sys.stdout.flush()
    except InputError as error:
        return _fail(error, 2)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or Python complains again on exit
        return 141
    except (PlatformError, FormatError, OSError) as error:
        return _fail(error, 1)
    except KeyboardInterrupt:
        return 130
    return status


def _run(arguments: Namespace) -> int:
    owner = checked_name(getattr(arguments, "user", DEFAULT_OWNER))
    if arguments.command == "schema":
        print(json.dumps({"$schema": DIALECT} | (list_schema() if arguments.list else watch_schema()), indent=2))
        return 0
    if arguments.command == "demo" and "stack" not in arguments:
        return demo(arguments.port)
    if arguments.command == "locate" and "stack" not in arguments:
        return locate(arguments, Settings.from_environment(os.environ))
    if arguments.command == "preview" and "stack" not in arguments:
        return print_preview(arguments, Settings.from_environment(os.environ))
    arguments.stack = getattr(arguments, "stack", os.environ.get("FEEDSCOUT_STACK", "")).strip()
    return _on_stack(arguments, owner) if arguments.stack else _on_this_machine(arguments, owner)


def _on_this_machine(arguments: Namespace, owner: str) -> int:
    home = Path(os.environ.get("FEEDSCOUT_HOME") or user_data_path("feedscout")).expanduser()
    settings = Settings.from_environment(os.environ)
    if home.is_file():
        raise InputError(f"FEEDSCOUT_HOME must be a folder, and {home} is a file")
    try:
        with closing(Machine(home, settings)) as machine:
            account = Account(machine, owner)
            if arguments.command == "sign-in":
                return users.sign_in(machine, arguments, machine.backend.feed_base())
            if arguments.command in _OF_ALL_USERS:
                return _OF_ALL_USERS[arguments.command](machine, arguments)
            if arguments.command == "serve":
                return serve(machine, account, arguments.host, arguments.port, arguments.base_url)
            return COMMANDS[arguments.command](account, arguments)
    except sqlite3.Error as error:
        raise PlatformError(f"the database in {home}: {error}") from error


def _on_stack(arguments: Namespace, owner: str) -> int:
    if arguments.command not in (*COMMANDS, *_OF_ALL_USERS, "sign-in"):
        raise InputError(f"`{arguments.command}` runs on this machine; leave out --stack and FEEDSCOUT_STACK")
    # boto3 takes longer to import than a local command takes to run.
    from botocore.exceptions import BotoCoreError, ClientError

    from feedscout.aws.admin import admin_url
    from feedscout.aws.stack import Stack

    try:
        if arguments.command == "sign-in":
            return users.sign_in(Stack(arguments.stack), arguments, admin_url(arguments.stack))
        if arguments.command in _OF_ALL_USERS:
            return _OF_ALL_USERS[arguments.command](Stack(arguments.stack), arguments)
        return COMMANDS[arguments.command](Account(Stack(arguments.stack), owner), arguments)
    except (BotoCoreError, ClientError) as error:
        raise PlatformError(f"AWS: {error}") from error


def _fail(error: Exception, status: int) -> int:
    print(f"feedscout: {printable(str(error))}", file=sys.stderr)
    return status
