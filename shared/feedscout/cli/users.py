"""`feedscout user`, `token` and `sign-in`: manage who may use the web app and the API."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable

from feedscout.cli.printing import say
from feedscout.errors import InputError
from feedscout.model.watch import DEFAULT_OWNER, checked_name
from feedscout.service.access import DEFAULT_QUOTA, LINK_LIFE, Access, erase_user
from feedscout.service.account import Account
from feedscout.service.platform import Platform
from feedscout.text.strings import moment

Command = Callable[[str, str], ArgumentParser]


def add_user_arguments(action: Command) -> None:
    add = action("add", "let a user sign in, once they have a link or a token")
    add.add_argument("name", metavar="NAME")
    add.add_argument("--quota", type=int, default=DEFAULT_QUOTA, metavar="N", help="watches; default: %(default)s")
    quota = action("quota", "set how many watches a user may have")
    quota.add_argument("name", metavar="NAME")
    quota.add_argument("quota", type=int, metavar="N")
    action("list", "each user, with their watches and quota")
    remove = action("remove", "delete a user, with their tokens and secrets")
    remove.add_argument("name", metavar="NAME")
    remove.add_argument("--with-watches", action="store_true", help="needed if they have any")


def add_token_arguments(action: Command) -> None:
    action("create", "print a new API token for --user; it is not shown again").add_argument("--label", default="")
    action("list", "every token, link and session; with --user, that user's")
    action("revoke", "end a token, link or session").add_argument("id", metavar="ID", help="as `token list` gives it")


def user(platform: Platform, arguments: Namespace) -> int:
    access = Access(platform.backend)
    if arguments.action == "list":
        sizes = {each: len(Account(platform, each.name).ids()) for each in access.users()}
        rows = [f"{each.name}  {size:,} of {each.quota:,} watches" for each, size in sizes.items()]
        say("\n".join(rows) or "There are no users yet. `feedscout sign-in` makes the default one.")
        return 0
    name = checked_name(arguments.name)
    if arguments.action == "add":
        access.add_user(name, arguments.quota)
        say(f"Added {name}. `feedscout sign-in --user {name}` prints a link for them.")
    elif arguments.action == "quota":
        access.set_quota(name, arguments.quota)
        say(f"{name} may have {arguments.quota:,} watches.")
    else:
        if (ids := Account(platform, access.user(name).name).ids()) and not arguments.with_watches:
            raise InputError(f"{name} has {len(ids):,} watches; --with-watches removes them too")
        erase_user(platform, name)
        say(f"Removed {name}.")
    return 0


def token(platform: Platform, arguments: Namespace) -> int:
    access = Access(platform.backend)
    if arguments.action == "create":
        say(access.issue(owner_in(arguments), "token", arguments.label)[1])
    elif arguments.action == "revoke":
        access.revoke(arguments.id.removeprefix("fs_").partition("_")[0])
        say("Revoked.")
    else:
        grants = access.grants(owner_in(arguments) if "user" in arguments else None)
        rows = [f"{g.id}  {g.owner}  {g.kind:<7}  {moment(g.created)}  {g.label}".rstrip() for g in grants]
        say("\n".join(rows) or "There are no tokens.")
    return 0


def sign_in(platform: Platform, arguments: Namespace, admin_url: str) -> int:
    say(link(admin_url, Access(platform.backend).issue(owner_in(arguments), "link", life=LINK_LIFE)[1]))
    return 0


def link(admin_url: str, key: str) -> str:
    return f"{admin_url}/sign-in?key={key}"


def owner_in(arguments: Namespace) -> str:
    return checked_name(getattr(arguments, "user", DEFAULT_OWNER))
