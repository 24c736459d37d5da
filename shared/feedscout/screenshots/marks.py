"""Finds where the things that an entry tells stand in the screenshots: changed lines, an item's card, a value."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from selectolax.lexbor import LexborNode

from feedscout.cpu_limit import check_cpu_limit
from feedscout.diff.changes import Change, Hunk, Side, joined
from feedscout.errors import CheckError
from feedscout.listing.item import Item
from feedscout.page.blocks import Block, Line
from feedscout.page.boxes import Box
from feedscout.page.content_types import Content, as_lines
from feedscout.page.layout import TEXT
from feedscout.page.page import Page
from feedscout.screenshots.shot import Mark, Shot, Spot
from feedscout.text.numbers import figures_in
from feedscout.text.stock import worded_state
from feedscout.values.value import Reading

MAX_MARKS = 200
"""Of one entry."""
_LONGEST_VALUE_LINE = 300


@dataclass(frozen=True)
class Shots:
    """Those of one comparison. The last good page may have none."""

    old: Shot | None
    new: Shot


def marks_of_lines(hunks: Sequence[Hunk], told: Container[str], old_lines: Sequence[Line], shots: Shots) -> list[Mark]:
    """Where a line only came or went, the other side is placed by the unchanged line next to it.

    `told` has the words that the entry marks. A line may have other edits, such as a clock's.
    """
    marks, changes = [], ((hunk, change) for hunk in hunks for change in hunk.changes)
    for hunk, change in islice(changes, MAX_MARKS):
        check_cpu_limit()
        old = _spot(change.old, _words(change, told, is_old=True), shots.old, shots.new)
        new = _spot(change.new, _words(change, told, is_old=False), shots.new, shots.old)
        neighbours = [side.line for side in (hunk.before, hunk.after) if side]
        if new and not change.old and shots.old:
            old = _beside((_same_line(line, old_lines) for line in neighbours), shots.old)
        if old and not change.new:
            new = _beside(neighbours, shots.new)
        marks += [Mark(old, new, is_text=True)] if old or new else []
    return marks


def marks_of_card(item: Item, shots: Shots, earlier: Item | None = None) -> list[Mark]:
    """A new item has no `earlier`, and so no picture of before."""
    old = _card(earlier, shots.old) if earlier and shots.old else None
    new = _card(item, shots.new)
    return [Mark(old and Spot(old), Spot(new))] if new else []


def marks_of_value(old: Reading | None, new: Reading, contents: Sequence[Content | None], shots: Shots) -> list[Mark]:
    """The first changed line that states the amount, and the first that states the stock. `contents`: old and new."""
    before, after = (_lines_of(content) for content in contents)

    def stating(test: Callable[[Reading, Line], bool]) -> Mark:
        was = _first_changed(before, after, lambda line: test(old, line), shots.old, shots.new) if old else None
        now = _first_changed(after, before, lambda line: test(new, line), shots.new, shots.old)
        return Mark(was, now, is_text=True)

    found = [] if old and old.is_same_amount(new) else [stating(_states_amount)]
    found += [stating(_states_state)] if new.state != (old.state if old else "") else []
    return [mark for mark in found if mark.old or mark.new]


def _words(change: Change, told: Container[str], *, is_old: bool) -> list[str]:
    """Those that differ, if the line was edited."""
    edits = change.edits[:MAX_MARKS] if change.old and change.new else []
    return [words for edit in edits if (words := joined(edit.old if is_old else edit.new)) in told]


def _spot(side: Side | None, words: Sequence[str], shot: Shot | None, other: Shot | None) -> Spot | None:
    box = _box_of_line(side.line, words, shot, other) if side and shot else None
    return box and Spot(box)


def _box_of_line(line: Line, words: Sequence[str], shot: Shot, other: Shot | None) -> Box | None:
    """Of the elements in it that hold the words, such as a row's cell. Without those, of the whole line."""
    block = line if isinstance(line, Block) else line.shown_in
    if block is None or not shot.holds(block.runs[0][1].source):
        shot = shot.unfiltered
        text = getattr(line, "row", line.text)  # an icon's line is found by the text beside the icon
        if (block := _block_with(text, shot.page, other.unfiltered.page if other else None)) is None:
            return None
        words = words or [text]
    holders = [[node for run, node in block.runs if each in run] for each in words]
    if holders and all(len(nodes) == 1 for nodes in holders):
        return shot.box_around(nodes[0].source for nodes in holders)
    return shot.box_around(node.source for _, node in block.runs)


def _block_with(text: str, page: Page, other: Page | None) -> Block | None:
    """The line that the text was cut from: the first to hold it that the other page lacks, or else the only one."""
    holders = [number for number, each in enumerate(page.tree.texts) if text in each]
    unchanged = set(other.tree.texts) if other else set()
    changed = [number for number in holders if page.tree.texts[number] not in unchanged]
    likely = changed or (holders if len(holders) == 1 else [])
    return page.blocks[min(likely, key=lambda number: page.tree.texts[number] != text)] if likely else None


def _same_line(line: Line, lines: Sequence[Line]) -> Line | None:
    """Of several, the one whose number is nearest."""
    if not isinstance(line, Block):
        return None
    same = (each for each in lines if each.text == line.text and isinstance(each, Block))
    return min(same, key=lambda each: abs(each.number - line.number), default=None)


def _beside(lines: Iterable[Line | None], shot: Shot) -> Spot | None:
    box = next(filter(None, (_box_of_line(line, (), shot, None) for line in lines if line)), None)
    return box and Spot(box, is_marked=False)


def _card(item: Item, shot: Shot) -> Box | None:
    """An item that was not read from a card, such as a changelog's section, is placed by its title."""
    return shot.box_around(_outermost_elements(item)) if item.card else _box_of_line(Line(item.title), (), shot, None)


def _outermost_elements(item: Item) -> Iterator[LexborNode]:
    end = 0
    for node in item.card:
        if node.start >= end and node.tag != TEXT:
            end = node.end
            yield node.source


def _lines_of(content: Content | None) -> list[Line]:
    with suppress(CheckError):
        return as_lines(content, may_be_empty=True).lines if content else []
    return []


def _first_changed(
    lines: list[Line], others: list[Line], test: Callable[[Line], bool], shot: Shot | None, other: Shot | None
) -> Spot | None:
    unchanged = {line.text for line in others}
    changed = (line for line in lines if line.text not in unchanged and len(line.text) <= _LONGEST_VALUE_LINE)
    for line in islice(changed, MAX_MARKS):
        if shot and test(line) and (box := _box_of_line(line, (), shot, other)):
            return Spot(box)
    return None


def _states_amount(value: Reading, line: Line) -> bool:
    """By its digits, since the page's language decides how they are read."""
    wanted = _digits(value.written)
    return bool(wanted) and any(_digits(figure) == wanted for figure in figures_in(line.text))


def _digits(text: str) -> str:
    return "".join(filter(str.isdigit, text)).strip("0") or "0" * ("0" in text)


def _states_state(value: Reading, line: Line) -> bool:
    return bool(value.state and value.state.casefold() in line.text.casefold()) or worded_state(line.text) is not None
