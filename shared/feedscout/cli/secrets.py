"""`feedscout secret`: save, list and remove secrets. No command prints one."""

import sys
from argparse import Namespace
from getpass import getpass

from feedscout.cli.printing import say
from feedscout.errors import InputError
from feedscout.model.credentials import MAX_SECRET_BYTES, checked_secret_name
from feedscout.service.account import Account


def secret(account: Account, arguments: Namespace) -> int:
    if arguments.action == "set":
        name = checked_secret_name(arguments.name)
        ids = account.set_secret(name, _typed())
        say(f"Saved. {', '.join(ids)} now use it." if ids else f"Saved. A watch refers to it as {{secret: {name}}}.")
        for status in map(account.show, ids):
            if status["invalid"]:
                raise InputError(f"the watch {status['id']!r} keeps the old value: {status['invalid']}")
    elif arguments.action == "remove":
        account.secrets.remove(arguments.name)
        say("Removed.")
    else:
        rows = [f"{name}  {', '.join(ids) or '(unused)'}" for name, ids in account.secrets.users().items()]
        say("\n".join(rows) or "There are no secrets.")
    return 0


def _typed() -> str:
    """Never from an argument, which the shell's history and `ps` would show."""
    if sys.stdin.isatty():
        return getpass("Value: ")
    try:
        return sys.stdin.buffer.read(2 * MAX_SECRET_BYTES).decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise InputError("the secret is not UTF-8 text") from None
