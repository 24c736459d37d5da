"""Running a command on this machine or on a deployment.

Modules are imported when their command runs. Importing them all takes longer than 300 unchanged checks.
"""

import os
import sqlite3
from argparse import Namespace
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from platformdirs import user_data_path

from feedscout.errors import InputError, PlatformError
from feedscout.local.machine import Machine
from feedscout.model.settings import Settings
from feedscout.model.watch import DEFAULT_OWNER, checked_name
from feedscout.service.platform import Platform

_WITHOUT_DATA = {"demo": "cli.demo:demo", "locate": "cli.locate:locate", "preview": "cli.preview:print_preview"}
_OF_ALL_USERS = {"doctor": "cli.doctor:doctor", "user": "cli.users:user", "token": "cli.users:token"}


def run(arguments: Namespace) -> int:
    command, owner = arguments.command, checked_name(getattr(arguments, "user", DEFAULT_OWNER))
    if command == "schema":
        return int(_loaded("cli.schema:print_schema")(arguments))
    if command in _WITHOUT_DATA and not getattr(arguments, "stack", "").strip():
        return int(_loaded(_WITHOUT_DATA[command])(arguments, Settings.from_environment(os.environ)))
    arguments.stack = getattr(arguments, "stack", os.environ.get("FEEDSCOUT_STACK", "")).strip()
    return _on_stack(arguments, owner) if arguments.stack else _on_this_machine(arguments, owner)


def _on_this_machine(arguments: Namespace, owner: str) -> int:
    home = Path(os.environ.get("FEEDSCOUT_HOME") or user_data_path("feedscout")).expanduser()
    settings = Settings.from_environment(os.environ)
    if home.is_file():
        raise InputError(f"FEEDSCOUT_HOME must be a folder, and {home} is a file")
    try:
        with closing(Machine(home, settings)) as machine:
            if arguments.command == "serve":
                return int(_loaded("cli.serve:serve")(machine, owner, arguments))
            return _on(machine, owner, arguments, machine.backend.feed_base)
    except sqlite3.Error as error:
        raise PlatformError(f"the database in {home}: {error}") from error


def _on_stack(arguments: Namespace, owner: str) -> int:
    if arguments.command in (*_WITHOUT_DATA, "serve"):
        raise InputError(f"`{arguments.command}` runs on this machine; leave out --stack and FEEDSCOUT_STACK")
    from botocore.exceptions import BotoCoreError, ClientError

    from feedscout.aws.stack import Stack

    try:
        stack = Stack(arguments.stack)
        return _on(stack, owner, arguments, lambda: stack.admin_url)
    except (BotoCoreError, ClientError) as error:
        raise PlatformError(f"AWS: {error}") from error


def _on(platform: Platform, owner: str, arguments: Namespace, admin_url: Callable[[], str]) -> int:
    command = arguments.command
    if command == "sign-in":
        return int(_loaded("cli.users:sign_in")(platform, arguments, admin_url()))
    if command in _OF_ALL_USERS:
        return int(_loaded(_OF_ALL_USERS[command])(platform, arguments))
    if command == "check":
        return int(_loaded("cli.check:check")(_loaded("service.checks:Roster")(platform, owner), arguments))
    account = _loaded("service.account:Account")(platform, owner)
    return int(_loaded("cli.commands:COMMANDS")[command](account, arguments))


def _loaded(name: str) -> Any:
    return resolve_name(f"feedscout.{name}")
