"""The commands that concern all users: `user`, `token` and `sign-in` manage access, and `doctor` repairs drift."""

from argparse import Namespace

from feedscout.cli.printing import say
from feedscout.errors import InputError
from feedscout.local.machine import Machine
from feedscout.model.watch import checked_name
from feedscout.service.access import LINK_LIFE, Access
from feedscout.service.account import Account
from feedscout.service.doctor import examine, repair
from feedscout.service.platform import Platform
from feedscout.text.strings import moment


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
        account = Account(platform, access.user(name).name)
        if (ids := account.ids()) and not arguments.with_watches:
            raise InputError(f"{name} has {len(ids):,} watches; --with-watches removes them too")
        access.erase_user(account)
        say(f"Removed {name}.")
    return 0


def token(platform: Platform, arguments: Namespace) -> int:
    access = Access(platform.backend)
    if arguments.action == "create":
        say(access.issue(arguments.owner, "token", arguments.label)[1])
    elif arguments.action == "revoke":
        access.revoke(arguments.id.removeprefix("fs_").partition("_")[0])
        say("Revoked.")
    else:
        grants = access.grants(arguments.owner if "user" in arguments else None)
        rows = [f"{g.id}  {g.owner}  {g.kind:<7}  {moment(g.created)}  {g.label}".rstrip() for g in grants]
        say("\n".join(rows) or "There are no tokens.")
    return 0


def sign_in(platform: Platform, owner: str, admin_url: str) -> int:
    say(link(admin_url, Access(platform.backend).issue(owner, "link", life=LINK_LIFE)[1]))
    return 0


def link(admin_url: str, key: str) -> str:
    return f"{admin_url}/sign-in?key={key}"


def doctor(platform: Platform, arguments: Namespace) -> int:
    if arguments.dry_run:
        findings = examine(platform.backend)
    else:
        if isinstance(platform, Machine):
            platform.bucket.delete_abandoned_drafts()
        findings = repair(platform, discard_dead_letters=arguments.discard_dead_letters)
    for each in findings:
        verdict = "found" if arguments.dry_run else "remains" if each.remains else "repaired"
        say(f"{verdict}: {each.subject}: {each.problem}" + (f" ({each.error})" if each.remains and each.error else ""))
    if not findings:
        say("No drift.")
    elif arguments.dry_run:
        say("Run `feedscout doctor` without --dry-run to repair it.")
    return int(any(each.remains for each in findings))
