"""The commands that concern all users: `user`, `token` and `sign-in` manage access, and `doctor` repairs drift."""

import logging
from argparse import Namespace

from feedscout.cli.printing import say
from feedscout.errors import InputError
from feedscout.local.machine import Machine
from feedscout.model.watch import DEFAULT_OWNER, checked_name
from feedscout.service.access import LINK_LIFE, Access, Grant, User, id_in
from feedscout.service.account import Account
from feedscout.service.doctor import examine, repair
from feedscout.service.platform import Platform
from feedscout.service.user_names import is_in_use, names_in_use, namesakes
from feedscout.text.local_time import local_moment
from feedscout.text.strings import counted

log = logging.getLogger(__name__)


def user(platform: Platform, arguments: Namespace) -> int:
    access = Access(platform.backend)
    if arguments.action == "list":
        _list_users(platform, access)
        return 0
    name = checked_name(arguments.name)
    if arguments.action == "add":
        access.add_user(name, arguments.quota)
        say(f"Added {name}. `feedscout sign-in --user {name}` prints a link for them.")
    elif arguments.action == "quota":
        access.set_quota(name, arguments.quota)
        say(f"{name} may have {arguments.quota:,} watches.")
    else:
        account = Account(platform, name if is_in_use(platform.backend.table, name) else access.user(name).name)
        if (ids := account.ids()) and not arguments.with_watches:
            raise InputError(f"{name} has {len(ids):,} watches; --with-watches removes them too")
        access.erase_user(account)
        say(f"Removed {name}.")
    return 0


def _list_users(platform: Platform, access: Access) -> None:
    names, rows = names_in_use(platform.backend.table), []
    added = {each.name: each for each in access.users()}
    for name in sorted(names):
        account = Account(platform, name)
        number = len(account.ids())
        if not (name in added or number or account.channels.all()):
            continue
        if name in added or name == DEFAULT_OWNER:
            row = f"{name}  {number:,} of {added.get(name, User(name=name)).quota:,} watches"
        else:
            row = (
                f"{name}  {counted(number, 'watch', 'watches')}, but no account; `feedscout user add {name}` makes one"
            )
        twins = " and ".join(namesakes(name, names))
        rows.append(f"{row}  (not the same user as {twins})" if twins else row)
    say("\n".join(rows) or "There are no users yet. `feedscout sign-in` makes the default one.")


def token(platform: Platform, arguments: Namespace) -> int:
    access, named_owner = Access(platform.backend), arguments.owner if "user" in arguments else None
    if arguments.action == "create":
        say(access.issue(arguments.owner, "token", arguments.label)[1])
        if not named_owner:
            warn_if_others(access, "token")
    elif arguments.action == "revoke":
        grant_id = id_in(arguments.id)
        sessions = sum(grant.id != grant_id for grant in access.revoke(grant_id, named_owner))
        say(f"Revoked, with {counted(sessions, 'session')} that it opened." if sessions else "Revoked.")
    else:
        say("\n".join(map(_grant_row, access.grants(named_owner))) or "There are no tokens.")
    return 0


def _grant_row(grant: Grant) -> str:
    opener = grant.opened_by and f"from {'token' if grant.parent else 'link'} {grant.opened_by}"
    return "  ".join(
        filter(None, (grant.id, grant.owner, f"{grant.kind:<7}", local_moment(grant.created), grant.label, opener))
    )


def sign_in(platform: Platform, owner: str, admin_url: str, is_named: bool = False) -> int:
    access = Access(platform.backend)
    say(link(admin_url, access.issue(owner, "link", life=LINK_LIFE)[1]))
    if not is_named and owner == DEFAULT_OWNER:
        warn_if_others(access, "link")
    return 0


def warn_if_others(access: Access, key: str) -> None:
    """Says whose a key is that was made without --user. A refusal would break scripts, so it is only a warning."""
    if any(each.name != DEFAULT_OWNER for each in access.users()):
        log.warning(
            "this %s opens the account of %r, so give it to no other user; --user NAME says whose to make",
            key,
            DEFAULT_OWNER,
        )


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
