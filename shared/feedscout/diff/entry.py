"""Writes a diff as an entry: a title that gives the main change, and a body with the changed words marked."""

from collections.abc import Iterator
from html import escape
from itertools import groupby, takewhile

from feedscout.diff.changes import Change, Hunk, Side, Stretch, Word, joined
from feedscout.text.strings import counted, one_line, printable

MAX_ENTRY_BYTES = 60_000
CONTEXT_WORDS = 12

_MOST_MARKED_WORDS = 1500
_MOST_CONTEXT_BYTES = 6000
_CLOSING_NOTE_BYTES = 100
_LINK_SCHEMES = ("http:", "https:", "mailto:")
# Readers that drop styles still strike out `del` and underline `ins`.
_STYLES = {"del": "background:#ffd7d5;color:#82071e", "ins": "background:#ccffd8;color:#055d20"}

_LEAD_WORDS = 5
_CANDIDATES = 20
_MOST_ATTACHED = 6
_LONGEST = 190


def diff_title(hunks: list[Hunk]) -> str:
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


def diff_html(hunks: list[Hunk]) -> str:
    parts: list[str] = []
    room, untold = MAX_ENTRY_BYTES - _CLOSING_NOTE_BYTES, sum(len(hunk.changes) for hunk in hunks)
    for paragraph, is_change in _paragraphs(hunks):
        room -= _size(paragraph) + 1
        if room < 0:
            break
        parts.append(paragraph)
        untold -= is_change
    if untold:
        parts.append(f"<p><em>{counted(untold, 'more changed line')} did not fit in this entry.</em></p>")
    return printable("\n".join(parts))


def _paragraphs(hunks: list[Hunk]) -> Iterator[tuple[str, bool]]:
    for position, hunk in enumerate(hunks):
        if position and not hunk.follows_on:
            yield "<hr>", False
        if hunk.before:
            yield _context(hunk.before, keep_start=False), False
        for change in hunk.changes:
            yield f"<p>{_changed_line(change)}</p>", True
        if hunk.after:
            yield _context(hunk.after, keep_start=True), False


def _context(side: Side, *, keep_start: bool) -> str:
    return f'<p style="color:#777">{_shortened(side.words, keep_start, not keep_start).strip()}</p>'


def _changed_line(change: Change) -> str:
    parts: list[str] = []
    room, last = MAX_ENTRY_BYTES // 2, len(change.stretches) - 1  # one huge line must leave room for the others
    for position, stretch in enumerate(change.stretches):
        part = _edit(stretch) if stretch.changed else _shortened(stretch.new, position > 0, position < last)
        if position and not stretch.changed and not part.startswith(" ") and not change.stretches[position - 1].new:
            part = stretch.old[0].space + part  # the space went with the removed words
        room -= _size(part)
        if room < 0:
            parts.append(_edit(Stretch(_plain(stretch.old), _plain(stretch.new), True)) if stretch.changed else "")
            parts.append(" …")
            break
        parts.append(part)
    return "".join(parts).strip()


def _size(html: str) -> int:
    return len(html.encode(errors="replace"))


def _plain(words: list[Word]) -> list[Word]:
    return [Word(one_line(joined(words[:1000]), 1000), words[0].space, None)] if words else []


def _edit(stretch: Stretch) -> str:
    space = (stretch.new or stretch.old)[0].space
    return space + " ".join(_marked(tag, words) for tag, words in (("del", stretch.old), ("ins", stretch.new)) if words)


def _marked(tag: str, words: list[Word]) -> str:
    more = " …" if len(words) > _MOST_MARKED_WORDS else ""
    return f'<{tag} style="{_STYLES[tag]}">{_linked(words[:_MOST_MARKED_WORDS]).strip()}{more}</{tag}>'


def _shortened(words: list[Word], keep_start: bool, keep_end: bool) -> str:
    """Unchanged words. Huge links among them must not crowd out the change itself."""
    html = _ends(words, keep_start, keep_end)
    if _size(html) <= _MOST_CONTEXT_BYTES:
        return html
    return _ends([Word(one_line(word.text, 40), word.space, None) for word in words], keep_start, keep_end)


def _ends(words: list[Word], keep_start: bool, keep_end: bool) -> str:
    if len(words) <= CONTEXT_WORDS * (keep_start + keep_end) + 4:
        return _linked(words)
    start = _linked(words[:CONTEXT_WORDS]) if keep_start else ""
    return f"{start} …{_linked(words[-CONTEXT_WORDS:]) if keep_end else ''}"


def _linked(words: list[Word]) -> str:
    parts = []
    for href, group in groupby(words, key=lambda word: word.href):
        run = list(group)
        text = escape(joined(run), quote=False)
        usable = href and href.startswith(_LINK_SCHEMES) and len(href) <= 2000
        parts.append(run[0].space + (f'<a href="{escape(href)}">{text}</a>' if href and usable else text))
    return "".join(parts)
