"""An entry's body: changed words marked within a little context.

The markup is built from escaped text and checked links alone, so there is nothing to sanitise.
"""

from collections.abc import Iterator
from html import escape
from itertools import groupby

from feedscout.model.text import counted, one_line, printable
from feedscout.modules.alignment import Change, Hunk, Side, Stretch
from feedscout.modules.words import Word, joined

MAX_ENTRY_BYTES = 60_000
CONTEXT_WORDS = 12

_MOST_MARKED_WORDS = 1500
_MOST_CONTEXT_BYTES = 6000
_CLOSING_NOTE_BYTES = 100
_LINK_SCHEMES = ("http:", "https:", "mailto:")
# Readers that drop styles still strike out `del` and underline `ins`.
_STYLES = {"del": "background:#ffd7d5;color:#82071e", "ins": "background:#ccffd8;color:#055d20"}


def redline(hunks: list[Hunk]) -> str:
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
