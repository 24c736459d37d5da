"""`feedscout channel`: adds, lists, edits, tests and removes a user's channels. It never prints an address."""

import json
import os
import sys
from argparse import Namespace
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from feedscout.cli.printing import read_secret, say
from feedscout.importing.native import with_variables
from feedscout.model.channel import DEFAULT_PER_HOUR, MAIL
from feedscout.service.channels import Channels, ChannelSettings
from feedscout.service.platform import Platform
from feedscout.text.local_time import local_moment, with_local_times
from feedscout.text.strings import counted, printable

_WHY_OFF = {
    "unconfirmed": "It hears nothing until the link in the confirmation mail is used.",
    "unsubscribed": "Its reader unsubscribed. `feedscout channel test` asks them to confirm again.",
    "gone": "The receiver wants no more. A test that arrives, or a new address, turns it on again.",
}


def run(platform: Platform, arguments: Namespace) -> int:
    actions = {"add": _add, "edit": _edit, "list": _list, "test": _test, "remove": _remove}
    return actions[arguments.action](Channels(platform, arguments.owner), arguments)


def _add(channels: Channels, arguments: Namespace) -> int:
    draft = channels.parse(_document(arguments) | {"name": arguments.name}, needs_confirming=False)
    channels.add(draft)
    name = draft.channel.name
    say("\n".join([f"Added {name}.", *_settings(channels.show(name))]))
    _show_signing_secret(None if arguments.signing_secret else draft.secret.signing_secret)
    if draft.channel.service == MAIL and channels.why_no_mail:
        say(f"Note: {channels.why_no_mail}.")
    say(f"Nothing was sent. `feedscout channel test {name}` sends a test message.")
    return 0


def _edit(channels: Channels, arguments: Namespace) -> int:
    signing_secret = channels.edit(arguments.name, _document(arguments))
    say("\n".join(_described(channels.show(arguments.name))))
    _show_signing_secret(signing_secret)
    return 0


def _list(channels: Channels, arguments: Namespace) -> int:
    statuses = channels.show_all()
    if arguments.json:
        print(json.dumps(statuses, indent=2))
    else:
        lines = [line for status in statuses for line in _described(status)]
        say("\n".join(lines) or "There are no channels yet. Begin with `feedscout channel add NAME URL`.")
    return 0


def _test(channels: Channels, arguments: Namespace) -> int:
    channel = channels.get(arguments.name)
    report = channels.test(arguments.name)
    if report.error:
        print(printable(f"{channel.name}: not delivered: {report.error}"), file=sys.stderr)
        return 1
    what = "the request to confirm" if channel.needs_confirming else "a test message"
    say(f"{channel.name}: sent {what} ({report.answer})")
    return 0


def _remove(channels: Channels, arguments: Namespace) -> int:
    name, waiting = (channels.show(arguments.name)[key] for key in ("name", "waiting"))
    ids = channels.remove(name)
    say(f"Removed {name}" + (f", with {counted(waiting, 'change')} that it had not been sent." if waiting else "."))
    if ids:
        say(f"`notify` still names it in: {', '.join(ids)}")
    return 0


def _document(arguments: Namespace) -> dict[str, Any]:
    """The flags that were given. The secret ones may be `-` or hold `${NAME}`, to stay out of the shell's history."""
    given = {key: value for key in ChannelSettings.model_fields if (value := getattr(arguments, key)) is not None}
    for key in ("url", "signing_secret"):
        if (text := getattr(arguments, key)) is not None:
            given[key] = read_secret() if text == "-" else with_variables(text, key, os.environ)
    return given | ({"tags": ",".join(given["tags"])} if "tags" in given else {})


def _show_signing_secret(secret: str | None) -> None:
    if secret:
        say(f"Its messages are signed with this secret, which is not shown again:\n  {secret}")


def _described(status: dict[str, Any]) -> Iterator[str]:
    error = f"  {with_local_times(status['last_error'])}" if status["last_error"] else ""
    yield f"{status['name']}  [{status['status']}]" + error
    yield from _settings(status)
    if status["status"] in _WHY_OFF:
        yield f"  {_WHY_OFF[status['status']]}"
    if status["last_sent"]:
        yield f"  sent     {_time(status['last_sent'])}"
    if status["waiting"]:
        due = f", due {_time(status['next_message'])}" if status["next_message"] else ""
        yield f"  waiting  {counted(status['waiting'], 'change')}{due}"
    if status["undelivered"]:
        yield f"  gave up  {counted(status['undelivered'], 'change')}, after three days"


def _settings(status: dict[str, Any]) -> Iterator[str]:
    yield f"  to       {status['service']}" + (f", {status['label']}" if status["label"] else "")
    yield f"  hears    {'watches tagged ' + ', '.join(status['tags']) if status['tags'] else 'all watches'}"
    if status["max_per_hour"] != DEFAULT_PER_HOUR:
        yield f"  at most  {counted(status['max_per_hour'], 'message')} an hour"
    for key in ("digest", "quiet"):
        if status[key]:
            yield f"  {key:<8} {status[key]} ({status['timezone']})"


def _time(text: str) -> str:
    return local_moment(datetime.fromisoformat(text))
