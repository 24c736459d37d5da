"""`feedscout doctor`: reports and repairs drift between the watches and their schedules, feeds and queues."""

from argparse import ArgumentParser, Namespace

from feedscout.cli.printing import say
from feedscout.local.machine import Machine
from feedscout.service.doctor import examine, repair
from feedscout.service.platform import Platform


def add_doctor_arguments(command: ArgumentParser) -> None:
    choice = command.add_mutually_exclusive_group()
    choice.add_argument("--dry-run", action="store_true", help="only report")
    choice.add_argument("--discard-dead-letters", action="store_true", help="delete them rather than queue them again")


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
