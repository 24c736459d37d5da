"""`feedscout rule`: makes a watch's rules from its changes, lists and removes them. Also their part of `show`."""

import json
from argparse import Namespace

from feedscout.cli.printing import say
from feedscout.model.rules import Rule
from feedscout.service.account import Account
from feedscout.service.feedback import Feedback, Proposal, described_rule, rule_from
from feedscout.service.history import WatchHistory
from feedscout.text.local_time import local_moment
from feedscout.text.strings import counted

_MOST_SHOWN = 10
_MOST_ENTRIES = 5
_MOST_LINES = 3


def rule(account: Account, arguments: Namespace) -> int:
    feedback = Feedback(account, arguments.id)
    if arguments.action == "list":
        rules = feedback.rules()
        rows = "\n".join(map(_row, rules)) or "There are no rules."
        _print(list(map(described_rule, rules)) if arguments.json else rows)
    elif arguments.action == "remove":
        say(f"Removed the rule to {feedback.remove(arguments.rule)}.")
    elif arguments.dry_run:
        proposals = feedback.propose(arguments.action, arguments.change)
        text = "\n\n".join([*map(_in_words, proposals), "Nothing was saved."])
        _print([each.described for each in proposals] if arguments.json else text)
    else:
        added = feedback.add(arguments.action, arguments.change)
        undo = f"`feedscout rule remove {arguments.id} {added.rule.id}` takes it out."
        text = f"{_in_words(added)}\n\n{'Saved' if added.is_new else 'The watch has this rule already'}. {undo}"
        _print(added.described if arguments.json else text)
    return 0


def _row(each: Rule) -> str:
    return f"{each.id}  {each}"


def _print(result: object) -> None:
    """Text as it is, and anything else as JSON."""
    say(result if isinstance(result, str) else json.dumps(result, indent=2))


def _in_words(proposal: Proposal) -> str:
    trial = proposal.trial
    rows = [f"Change {proposal.change.id}: {proposal.change.title}", f"Rule: {proposal.rule}"]
    rows += [f"It replaces the rule to {proposal.replaces}."] if proposal.replaces else []
    rows += [f"It wins over the rule to {each}, which stays." for each in proposal.overrides]
    for heading, effects in trial.by_outcome().items():
        rows += [f"{heading}:", *(f"  {local_moment(each.at)}  {each.title}" for each in effects[:_MOST_SHOWN])]
        rows += [f"  … and {len(effects) - _MOST_SHOWN} more"] if effects[_MOST_SHOWN:] else []
    rows += [f"{trial.unaffected_words}."] if trial.unaffected else []
    return "\n".join([*rows, *(f"Warning: {each}." for each in trial.warnings)])


def print_feedback(history: WatchHistory) -> None:
    """Prints a watch's rules, and its latest changes with the ids that a rule is made from."""
    watch, minor = history.state.watch, history.change_log.minor
    rules = list(map(Rule.of, watch.rules))
    _section(f"Rules (`feedscout rule remove {watch.id} ID` takes one out):", list(map(_row, rules)))
    entries = history.logged(history.all_entries())[:_MOST_ENTRIES] if history.change_log.told else []
    told = [f"{c.id}  {local_moment(c.at)}  {c.title}" for each in entries for c in each.changes if rule_from(c, rules)]
    _section(f"In the last entries (not news? `feedscout rule ignore {watch.id} ID` ignores that part):", told)
    rows = []
    for change in minor[:_MOST_SHOWN]:
        times = f", {change.times} times" if change.times > 1 else ""
        lines = change.text.splitlines()
        more = ["…"] if lines[_MOST_LINES:] else []
        rows.append(f"{change.id}  {local_moment(change.at)}  ({change.reason}{times})")
        rows += [f"{'':10}{line}" for line in (*lines[:_MOST_LINES], *more)]
    if older := minor[_MOST_SHOWN:]:
        rows.append(f"… and {counted(len(older), 'older one')}; --json prints them")
    _section(f"Minor changes (`feedscout rule tell {watch.id} ID` always tells that part):", rows)


def _section(heading: str, rows: list[str]) -> None:
    if rows:
        say("\n  ".join([f"\n{heading}", *rows]))
