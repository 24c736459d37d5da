"""Tries a rule on a watch's log of changes, to show what it would have done before it is saved.

Most of the pages are gone by then, so it goes by the lines that the log kept of each change.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from feedscout.model.change_log import KEPT_TOLD, ChangeLog, PartChange
from feedscout.model.rules import Rule, ruling
from feedscout.service.history import LoggedEntry
from feedscout.text.strings import counted

Outcome = Literal["not_made", "shortened_or_not_made", "shortened", "told"]

_OUTCOME_WORDS: dict[Outcome, str] = {
    "not_made": "would not have been made",
    "shortened_or_not_made": "would have been shortened, or not made at all",
    "shortened": "would only have been shortened",
    "told": "would have been told in an entry",
}


@dataclass(frozen=True)
class Effect:
    """What a rule would have done to one entry, or to one minor change."""

    outcome: Outcome
    at: datetime
    title: str
    times: int = 1


@dataclass(frozen=True)
class Trial:
    rule: Rule
    effects: tuple[Effect, ...]
    """Newest first."""
    unaffected: int
    """Of the logged entries for an `ignore` rule, and of the minor changes for a `tell` rule."""
    warnings: tuple[str, ...]

    def by_outcome(self) -> dict[str, list[Effect]]:
        """The effects, each kind under a sentence that counts them."""
        kinds = {words: [e for e in self.effects if e.outcome == outcome] for outcome, words in _OUTCOME_WORDS.items()}
        return {
            f"{self._counted(sum(e.times for e in found))} {words}": found for words, found in kinds.items() if found
        }

    @property
    def unaffected_words(self) -> str:
        return f"{self._counted(self.unaffected)} on record would have stayed the same"

    def _counted(self, number: int) -> str:
        return counted(number, "minor change") if self.rule.action == "tell" else counted(number, "entry", "entries")


def try_rule(
    rule: Rule, others: Sequence[Rule], source: PartChange, log: ChangeLog, entries: Sequence[LoggedEntry]
) -> Trial:
    """What `rule` would have done beside the watch's `others`. `source` is the change that it is made from."""
    if rule.action == "tell":
        return _try_telling(rule, log.minor)
    # A full log may have lost some parts of its oldest entry.
    partly_logged = log.told[-1].at if len(log.told) >= KEPT_TOLD else None
    outcomes = [_outcome(rule, others, each.changes, is_whole=each.changes[0].at != partly_logged) for each in entries]
    effects = tuple(
        Effect(outcome, each.entry.news.published, each.entry.news.title)
        for each, outcome in zip(entries, outcomes, strict=True)
        if outcome
    )
    warnings = _why_not_ignored(rule, others, source)
    if outcomes and all(outcome in ("not_made", "shortened_or_not_made") for outcome in outcomes):
        which = "the only entry" if len(outcomes) == 1 else f"all {len(outcomes)} entries"
        verb = "may" if "shortened_or_not_made" in outcomes else "would"
        warnings.append(f"this rule {verb} have removed {which} on record, so the feed may tell you nothing more")
    untouched = (each.changes for each, outcome in zip(entries, outcomes, strict=True) if not outcome)
    warnings += _too_long_to_try(sum(any(change.is_cut for change in changes) for changes in untouched))
    return Trial(rule, effects, len(entries) - len(effects), tuple(warnings))


def _try_telling(rule: Rule, minor: Sequence[PartChange]) -> Trial:
    told = [each for each in minor if decides_a_line(rule, each)]
    untold = [each for each in minor if each not in told]
    effects = tuple(Effect("told", each.at, each.title, each.times) for each in told)
    warnings = _too_long_to_try(sum(each.times for each in untold if each.is_cut))
    return Trial(rule, effects, sum(each.times for each in untold), tuple(warnings))


def _outcome(rule: Rule, others: Sequence[Rule], changes: Sequence[PartChange], *, is_whole: bool) -> Outcome | None:
    """Of an `ignore` rule for one entry. None if it would have taken no line out."""
    rules = (rule, *others)
    rulings = [ruling(rules, line) for change in changes for line in change.lines]
    if rule not in rulings:
        return None
    if not all(each and each.action == "ignore" for each in rulings):
        return "shortened"
    is_sure = is_whole and all(_ignores_the_rest(rules, change) for change in changes if change.is_cut)
    return "not_made" if is_sure else "shortened_or_not_made"


def _ignores_the_rest(rules: Sequence[Rule], change: PartChange) -> bool:
    """Whether the lines that the log did not keep are sure to be ignored too.

    They are in the change's part. But a part that is known by its words need not have held them before the change, and
    any of them may be in the part of a `tell` rule.
    """
    if change.part is None or change.part.like or any(each.action == "tell" for each in rules):
        return False
    return Rule("ignore", change.part) in rules


def decides_a_line(rule: Rule, change: PartChange) -> bool:
    return any(ruling([rule], line) for line in change.lines)


def _why_not_ignored(rule: Rule, others: Sequence[Rule], source: PartChange) -> list[str]:
    """Warns if the rule would not hold back the very change that it is made from."""
    if not decides_a_line(rule, source):
        return ["this rule would not have held back the change that it is made from, as the line was worded otherwise"]
    winners = (each for each in others if each.action == "tell" and decides_a_line(each, source))
    return [f"the watch also has the rule to {each}, which wins until you remove it" for each in winners]


def _too_long_to_try(number: int) -> list[str]:
    reason = "changed more lines than are on record, and the rule could not be tried on the rest"
    return [f"{number:,} of those that stay the same {reason}"] if number else []
