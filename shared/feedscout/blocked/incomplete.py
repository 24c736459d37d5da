"""Finds a reply that may be a broken copy of the page: it stops halfway, or most of the page's subject has gone.

Whatever words an outage uses, it has one of those shapes. But so has a page that was withdrawn, and only time tells the
two apart: see `model.backoff.Doubt`.
"""

import re

from feedscout.errors import CheckError
from feedscout.model.urldata import URLData
from feedscout.page.blocks import Line
from feedscout.page.content_types import Content, Opaque, Plain, as_lines
from feedscout.page.layout import UNSEEN
from feedscout.page.page import Page
from feedscout.page.regions import standing_of
from feedscout.page.selectors import outermost
from feedscout.page.stored_page import StoredPage
from feedscout.page.subject import subject_of
from feedscout.text.words import reading_size, word_count

LEAST_LOST = 300
"""Characters. A shorter subject may well give way to a few words."""
_MOST, _LITTLE = 0.7, 0.25
"""The share of the subject that has gone, and the share of that which has come in its place."""
_TAIL = 5000
_END_TAG = re.compile(rb"</html\s*>", re.IGNORECASE)
_FATAL_ERROR = re.compile(rb"(?:Fatal|Parse) error(?:</b>)?: (?:(?!</(?:html|body|code|pre)>).)*$", re.DOTALL)
_UNSEEN = f":is({', '.join(sorted(UNSEEN))})"


class IncompleteError(CheckError):
    def __init__(self, sign: str) -> None:
        super().__init__(f"{sign}: this may be an outage, so it is told only if it lasts")


def require_complete(page: URLData, new: Content, earlier: URLData, old: Content | None) -> None:
    """Raises IncompleteError. `new` and `old` are the two replies, unfiltered."""
    try:
        sign = _stops_halfway(page, new, earlier, old) or (old and _has_lost_its_subject(new, old))
    except CheckError:  # past a limit. A filter may yet narrow it.
        return
    if sign:
        raise IncompleteError(sign)


def _stops_halfway(page: URLData, new: Content, earlier: URLData, old: Content | None) -> str | None:
    if not (isinstance(new, Page) and isinstance(old, Page)):
        return None
    if _ends_in_a_fatal_error(page) and not _ends_in_a_fatal_error(earlier):
        return "the page ends in a server's error message"
    if _END_TAG.search(page.body[-_TAIL:]) or len(_END_TAG.findall(page.body)) >= len(_END_TAG.findall(earlier.body)):
        return None
    return None if new.tree.texts[-3:] == old.tree.texts[-3:] else "the page stops halfway"


def _ends_in_a_fatal_error(page: URLData) -> bool:
    return b" error" in (tail := page.body[-_TAIL:]) and _FATAL_ERROR.search(tail) is not None


def _has_lost_its_subject(new: Content, old: Content) -> str | None:
    if isinstance(new, Opaque):
        return None
    if isinstance(old, Opaque):
        return (
            "a few words came in place of the file" if _size(new, is_laid_out=False) < LEAST_LOST < old.size else None
        )
    is_laid_out = isinstance(old, StoredPage)
    if _size(old, is_laid_out=is_laid_out) - _size(new, is_laid_out=is_laid_out) < LEAST_LOST / 4:
        return None
    before, after = (as_lines(each, may_be_empty=True).lines for each in (old, new))
    was, now = ({line.text for line in lines} for lines in (before, after))
    gained = _weight([line for line in after if line.text not in was])
    if _weight([line for line in before if line.text not in now]) < max(LEAST_LOST, gained / _LITTLE):
        return None  # so the old page need not be parsed
    subject = _subject_lines(old) if isinstance(old, Page) else before
    lost = _weight([line for line in subject if line.text not in now])
    is_gone = lost >= max(LEAST_LOST, gained / _LITTLE, _MOST * _weight(subject))
    return "most of the page has gone" if is_gone and not _keeps_its_headlines(subject, "\n".join(now)) else None


def _subject_lines(page: Page) -> list[Line]:
    blocks = (page.blocks[n] for n in subject_of(page).blocks)
    return [block for block in blocks if not standing_of(block, page).is_around]


def _keeps_its_headlines(subject: list[Line], text: str) -> bool:
    """A list that has lost only its teasers was redesigned."""
    headlines = [line.text for line in subject if line.is_mostly_link and word_count(line.text) >= 3][:50]
    return len(headlines) >= 3 and sum(each in text for each in headlines) >= _MOST * len(headlines)


def _size(content: Content, *, is_laid_out: bool) -> int:
    """A watch of one part need not lay the whole page out, so the parser is asked."""
    if not isinstance(content, Page):
        return len(content.text) if isinstance(content, Plain) else 0
    if is_laid_out:
        return sum(map(len, content.tree.texts))
    parts = (content.roots, outermost(content.css(_UNSEEN)))
    whole, unseen = (sum(len(each.text(strip=True)) for each in elements) for elements in parts)
    return whole - unseen


def _weight(lines: list[Line]) -> int:
    return sum(reading_size(line.text) for line in lines)
