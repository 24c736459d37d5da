"""The commands that work on one user's watches and secrets, here or on a deployment. Each returns its exit status."""

import json
import os
import sys
from argparse import Namespace
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from typing import Any

from feedscout.cli.printing import how_rendered, read_secret, report_checks, say
from feedscout.cli.rules import print_feedback, rule
from feedscout.cli.transfer import export, import_file, read_watches
from feedscout.cli.watch_flags import watch_document, with_environment
from feedscout.errors import InputError
from feedscout.model.credentials import checked_secret_name
from feedscout.model.watch import WATCH_KEYS, UserURL
from feedscout.service.account import Account, FeedChoice
from feedscout.service.history import WatchHistory
from feedscout.service.platform import Platform
from feedscout.text.strings import moment

_TIMES = ("disabled_before", "host_held_until", "last_fetch", "last_change", "next_check", "ignored_at", "last_render")
_EXPLAINED = {"runners_up": "not taken:", "ignored": "ignored:", "healed": "healed:"}


def _parse_trusted(account: Account, document: object) -> UserURL:
    return account.parse(with_environment(document, os.environ), trusted=True)


def add(account: Account, arguments: Namespace) -> int:
    watch = _parse_trusted(account, watch_document(arguments))
    account.add(watch)
    results = account.check([watch.id])
    say(f"Saved {watch.id}: {watch.url} ({', '.join(watch.triggers)})")
    if not watch.timetable.next_after(datetime.now(UTC)):
        say("These triggers will never fire again, so only `feedscout check` checks this watch.")
    status = report_checks(results)
    saved = account.status(watch.id)
    if (rendering := saved.get("rendering")) and not status:
        say(_about_rendering(rendering))
    say(f"Feed: {account.feed_url(FeedChoice(watch.id))}")
    if download_url := saved.get("download_url"):
        say(f"The current copy is always at: {download_url}")
    if not arguments.stack:
        say("`feedscout serve` runs the schedule and serves the feed.")
    return status


def apply(account: Account, arguments: Namespace) -> int:
    watches = read_watches(arguments.file, partial(_parse_trusted, account))
    if not watches:
        raise InputError(f"{arguments.file}: it holds no watches")
    # Applying an export must not give a user's own watch the operator's permission to reach a private host.
    stored = {watch.id: watch for watch in account.watches()}
    watches = [
        old if (old := stored.get(new.id)) and replace(old, trusted=new.trusted) == new else new for new in watches
    ]
    outcomes = account.save(watches)
    for watch in watches:
        say(f"{watch.id}: {outcomes[watch.id]}")
        # A rule may have been made with a click, and so never have been in the list.
        for written in stored[watch.id].rules if watch.id in stored else ():
            if written not in watch.rules:
                say(f"  - removed a rule that the list lacks: {json.dumps(written, ensure_ascii=False)}")
    totals = ", ".join(f"{number} {outcome}" for outcome, number in sorted(Counter(outcomes.values()).items()))
    say(f"{totals}. `feedscout list` gives the feed addresses.")
    return 0


def feed(account: Account, arguments: Namespace) -> int:
    choice = FeedChoice(arguments.id, arguments.tag)
    if arguments.url:
        say(account.feed_url(choice, arguments.format))
    else:
        sys.stdout.buffer.write(account.feed(choice, arguments.format))
    return 0


def show(account: Account, arguments: Namespace) -> int:
    if arguments.json:
        print(json.dumps(account.show(arguments.id), indent=2))
        return 0
    status = account.status(arguments.id)
    for name, value in status.items():
        if name in _EXPLAINED:
            for what, why, *_ in map(dict.values, value):
                say(f"{_EXPLAINED[name]:<17}{what}\n{'':<17}({'in place of ' * (name == 'healed')}{why})")
        elif name == "embedded_resources":
            for each in value:
                say(f"{'embedded:':<17}{each['url']}" + (f" ({each['error']})" if each["error"] else ""))
        elif name == "rendering" and value:
            last = f"\nLast rendered: {_readable('last_render', value['last_render'])}" if value["last_render"] else ""
            say(f"{'rendering:':<17}" + (_about_rendering(value) + last).replace("\n", "\n" + " " * 17))
        elif _is_shown(name, value):
            say(f"{name + ':':<16} {_readable(name, value)}")
    if status["url"]:
        print_feedback(WatchHistory.of(account.backend, account.ref(arguments.id)))
    return 0


def _about_rendering(rendering: dict[str, Any]) -> str:
    why = "the page needs JavaScript" if rendering["chosen_by"] == "auto" else "the watch asks for one"
    how = f"\n{how_rendered(rendering['data_requests'])}" if rendering["last_render"] else ""
    return f"Read in a browser, because {why}.{how}"


def _is_shown(name: str, value: Any) -> bool:
    """Empty values are left out, and `notify` and `render` at their defaults. Rules have their own lines."""
    return value != WATCH_KEYS[name].default if name in ("notify", "render") else bool(value) and name != "rules"


def _readable(name: str, value: Any) -> str:
    if name in _TIMES:
        return moment(datetime.fromisoformat(value))
    return " ".join(value.split()) if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def list_watches(account: Account, arguments: Namespace) -> int:
    statuses = account.show_all()
    if arguments.json:
        print(json.dumps(statuses, indent=2))
        return 0
    for status in statuses:
        problem = status["invalid"] or status["last_error"]
        say(f"{status['id']}  [{status['status']}]" + (f"  {problem}" if problem else ""))
        if status["url"]:
            say(f"  page  {status['url']}\n  feed  {status['feed_url']}")
    if not statuses:
        say("There are no watches yet. Begin with `feedscout add URL`.")
    return 0


def pin(account: Account, arguments: Namespace) -> int:
    account.pin(arguments.id, arguments.url, trusted=True)
    return report_checks(account.check([arguments.id]))


def rotate(account: Account, arguments: Namespace) -> int:
    choice = FeedChoice(arguments.id, arguments.tag)
    account.rotate(choice)
    say(account.feed_url(choice))
    return 0


def pause_resume_or_remove(account: Account, arguments: Namespace) -> int:
    if arguments.command == "remove":
        account.remove(arguments.ids)
    else:
        account.set_paused(arguments.ids, arguments.command == "pause")
    say("\n".join(f"{watch_id}: {arguments.command}d" for watch_id in arguments.ids))
    return 0


def secret(account: Account, arguments: Namespace) -> int:
    """Saves, lists or removes secrets. It never prints one."""
    if arguments.action == "set":
        name = checked_secret_name(arguments.name)
        ids = account.set_secret(name, read_secret())
        say(f"Saved. {', '.join(ids)} now use it." if ids else f"Saved. A watch refers to it as {{secret: {name}}}.")
        for status in map(account.status, ids):
            if status["invalid"]:
                raise InputError(f"the watch {status['id']!r} keeps the old value: {status['invalid']}")
    elif arguments.action == "remove":
        account.secrets.remove(arguments.name)
        say("Removed.")
    else:
        rows = [f"{name}  {', '.join(ids) or '(unused)'}" for name, ids in account.secrets.users().items()]
        say("\n".join(rows) or "There are no secrets.")
    return 0


_COMMANDS: dict[str, Callable[[Account, Namespace], int]] = {
    "add": add,
    "apply": apply,
    "feed": feed,
    "show": show,
    "list": list_watches,
    **dict.fromkeys(("pause", "resume", "remove"), pause_resume_or_remove),
    "rotate": rotate,
    "pin": pin,
    "rule": rule,
    "secret": secret,
    "import": import_file,
    "export": export,
}


def run(platform: Platform, arguments: Namespace) -> int:
    return _COMMANDS[arguments.command](Account(platform, arguments.owner), arguments)
