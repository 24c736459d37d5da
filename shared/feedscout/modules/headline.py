"""An entry's title: the first change, in a few words."""

from itertools import takewhile

from feedscout.model.text import counted, one_line
from feedscout.modules.alignment import Change, Hunk
from feedscout.modules.words import Word, joined

_LEAD_WORDS = 5
_CANDIDATES = 20
_MOST_ATTACHED = 6
_LONGEST = 190


def headline(hunks: list[Hunk]) -> str:
    """Tells the weightiest of the first few changes: a new paragraph says more than a new date above it."""
    changes = [change for hunk in hunks[:_CANDIDATES] for change in hunk.changes[:_CANDIDATES]]
    told = max(changes, key=_weight)
    others = sum(len(hunk.changes) for hunk in hunks) - 1
    return one_line(_told(told), _LONGEST) + (f" (and {counted(others, 'more change')})" if others else "")


def _weight(change: Change) -> int:
    """Counts up to a sentence's worth of words, so that among long changes the first wins."""
    added = sum(len(stretch.new) for stretch in change.stretches if stretch.changed)
    return min(added, 8) + (change.new is not None)


def _told(change: Change) -> str:
    edits = [position for position, stretch in enumerate(change.stretches) if stretch.changed]
    if not (change.old and change.new and edits):
        side = change.new or change.old
        verb = "Removed" if not change.new else "Added" if not change.old else "Changed"
        return f"{verb}: {one_line(side.line.text if side else '', 100)}"
    position = max(edits, key=lambda n: min(len(change.stretches[n].new), 8))
    old, new, _ = change.stretches[position]
    before = [word for stretch in change.stretches[:position] for word in stretch.new]
    after = [word for stretch in change.stretches[position + 1 :] for word in stretch.new]
    if not (old and new):
        verb, words = ("Added", new) if new else ("Removed", old)
        place = f"after “{_lead(before)}”" if before else f"before “{_tail(after)}”"
        return f"{verb} “{one_line(joined(words), 70)}” {place}"
    prefix, suffix = _attached(before, new[0], after)
    old, new = prefix + old + suffix, prefix + new + suffix
    before, rest = before[: len(before) - len(prefix)], after[len(suffix) :]
    swap = f"{one_line(joined(old), 45)} → {one_line(joined(new), 55)}"
    tail = rest[0].space + _tail(rest) if any(word.text.isalnum() for word in rest) else ""
    return f"{_lead(before)}{new[0].space}{swap}{tail}".strip()


def _attached(before: list[Word], first: Word, after: list[Word]) -> tuple[list[Word], list[Word]]:
    """What belongs to both sides of a swap because no space parts it from them: €4 → €5, a@b.org → a@c.org."""
    start = next((n for n in reversed(range(len(before))) if before[n].space), 0)
    prefix = [] if first.space else before[start:]
    suffix = list(takewhile(lambda word: not word.space, after))
    while suffix and suffix[-1].text in ".,;:!?":
        suffix.pop()
    # A longer run is a language that is written without spaces.
    return (prefix, suffix) if len(prefix) + len(suffix) <= _MOST_ATTACHED else ([], [])


def _lead(words: list[Word]) -> str:
    text = joined(words[-_LEAD_WORDS:])
    return "…" + text[-50:] if len(words) > _LEAD_WORDS or len(text) > 50 else text


def _tail(words: list[Word]) -> str:
    return one_line(joined(words[:3]) + ("…" if len(words) > 3 else ""), 30)
