"""Decides whether a change that is no noise is news or minor, by asking whether the page's subject changed."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from feedscout.diff.changes import Change, Side, joined
from feedscout.model.rules import Rule, ruling
from feedscout.noise.facts import Fact, fact_in, is_a_notice
from feedscout.noise.history import History
from feedscout.noise.parts import place_of
from feedscout.noise.stamps import stamp_in
from feedscout.page.blocks import Block
from feedscout.page.downloads import downloads_of
from feedscout.page.regions import Standing, standing_of
from feedscout.page.signs import Region
from feedscout.page.subject import subject_of
from feedscout.text.vocabulary import states_in
from feedscout.text.words import word_count

RETURNS = "it has come and gone before"
TICKS = "it changes on every check"
ROTATES = "these links keep being replaced"
ALTERNATES = "the page keeps going back and forth between these two wordings"
NOTICE_GONE = "a notice that has gone"

_RULED = "your rule: "
_FIGURE = re.compile(r"[-+−]?\d(?:[\d.,:]*\d)?")
_ROTATING = (Region.PROMOTION, Region.TEASERS)
_SENTENCE_WORDS = 5
_HEADLINE_WORDS = 4


@dataclass(frozen=True)
class Judge:
    history: History
    fetched: tuple[datetime | None, datetime]
    """The old page and the new."""
    rules: Sequence[Rule] = ()
    is_all_subject: bool = False
    """The user selected these lines, or they are data, or every change is wanted. Only rules count then."""

    def why_minor(self, change: Change) -> str | None:
        """None for news."""
        if self.rules and (rule := ruling(self.rules, map(place_of, change.sides))):
            return None if rule.action == "tell" else f"{_RULED}{rule}"
        if self.is_all_subject:
            return None
        standing = _standing(change)
        if stamp := stamp_in(change, standing, self.fetched):
            return stamp
        if not standing.evidence:
            return ALTERNATES if self._alternates(change) else None
        fact = fact_in(change, standing)
        if fact is Fact.SURE:
            return None
        if standing.is_around and not fact:
            return str(standing.region)
        if change.new is None and standing.is_outside and standing.is_above and not fact:
            self.history.times_seen(change)
            return NOTICE_GONE
        return self._why_known(change, standing)

    def _why_known(self, change: Change, standing: Standing) -> str | None:
        """For a change that may not be the subject's. It is told until the history shows what it is."""
        if change.latest.line.is_table_row:
            return None
        if shape := _ticker_shape(change):
            return TICKS if standing.is_outside and self.history.keeps_changing(shape) else None
        is_a_headline = _is_a_headline_by_a_document(change.latest)
        is_a_remark = not (standing.distance or is_a_headline) and standing.regions.isdisjoint(_ROTATING)
        if is_a_remark or (change.is_reworded and not standing.is_outside):
            return ALTERNATES if self._alternates(change) else None
        if self.history.times_seen(change) >= (1 if is_a_notice(change, standing) and not change.old else 2):
            return RETURNS
        if is_a_headline and not change.is_reworded:
            return (
                ROTATES
                if self.history.times_replaced(place_of(change.latest).names, has_lost=change.old is not None) >= 2
                else None
            )
        slot = _slot_of(change, standing)
        return TICKS if slot and self.history.keeps_changing(slot) else None

    def _alternates(self, change: Change) -> bool:
        """A rephrased sentence of a long text, as in an A/B test. A word, a figure or a state is told each time."""
        if not (change.old and change.new and change.new.page and isinstance(change.new.line, Block)):
            return False
        old, new = change.old.line.text, change.new.line.text
        if not subject_of(change.new.page).is_text or min(word_count(old), word_count(new)) < _SENTENCE_WORDS:
            return False
        if word_count(" ".join(joined(edit.old + edit.new) for edit in change.edits)) < _SENTENCE_WORDS:
            return False
        is_known = self.history.times_seen(change) >= 3
        return is_known and _FIGURE.findall(old) == _FIGURE.findall(new) and states_in(old) == states_in(new)


def is_ruled(reason: str) -> bool:
    """The user asked for the change to be ignored."""
    return reason.startswith(_RULED)


def _standing(change: Change) -> Standing:
    """That of the side which is nearer to the subject. The old page is read only if the new line is around it."""
    latest = _standing_of(change.latest)
    if change.new and change.old and latest.is_around and not (earlier := _standing_of(change.old)).is_around:
        return earlier
    return latest


def _standing_of(side: Side) -> Standing:
    return standing_of(side.line, side.page)


def _ticker_shape(change: Change) -> Sequence[str]:
    """What stays of a short line in which only figures changed. Empty for any other change."""
    shapes = {_FIGURE.sub("0", side.line.text) for side in change.sides}
    if not (change.old and change.new) or len(shapes) > 1 or change.old.line.text == change.new.line.text:
        return ()
    shape = shapes.pop()
    return (shape, "" if word_count(shape) else _FIGURE.sub("0", change.new.line.text_above))


def _is_a_headline_by_a_document(side: Side) -> bool:
    """A link of several words to another page, which may be a teaser with nothing else to show it."""
    if not (side.page and side.line.is_mostly_link) or downloads_of(side.line, side.base):
        return False
    return subject_of(side.page).is_document and word_count(side.line.text) >= _HEADLINE_WORDS


def _slot_of(change: Change, standing: Standing) -> Sequence[str]:
    """Names the box in which a line came or went whole, as a daily quote does. Empty if it may be the subject's."""
    page = change.latest.page
    is_beside_a_text = Region.LINKS in standing.regions and page is not None and subject_of(page).is_text
    is_apart = standing.is_outside or is_beside_a_text or not standing.regions.isdisjoint(_ROTATING)
    return (names,) if is_apart and not change.is_reworded and (names := place_of(change.latest).names) else ()
