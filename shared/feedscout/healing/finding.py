"""The element of a new page that holds what one element of the old page held."""

from collections.abc import Sequence

from feedscout.blocked.elements import CONTAINERS, FRAME, HEADINGS, INLINE
from feedscout.healing.tracing import Trace
from feedscout.healing.twins import twins
from feedscout.healing.words import Box, Phrase, Sheet

_NEIGHBOURS = 4
_A_SENTENCE = 12
_TELLING_WORDS = 4
"""Fewer, as in "In stock" or a price, could be about anything on the page."""


def counterpart(old: Sheet, box: Box, new: Sheet) -> Box | None:
    """None when in doubt. Of several elements with the same words, the innermost that will do."""
    trace = Trace(old, [box], new)
    if trace.is_doubled:
        return None
    return _by_its_words(trace, box) or _by_its_neighbours(old, box, new)


def _by_its_words(trace: Trace, box: Box) -> Box | None:
    if trace.share_kept() < 0.5:
        return None

    def worth(candidate: Box) -> float:
        ours = trace.ours(candidate)
        return ours - trace.foreign(candidate) - 0.05 * (candidate.size - ours)

    core = max(reversed(trace.new.boxes.values()), key=worth)
    twin = twins(trace.old, [box], trace.new).get(box)
    core = twin if twin and twin in core.lineage() else core
    if not trace.survivors([core]) or not (found := _widened(trace, box, core)) or not trace.resembles([found]):
        return None
    if _leaves_out_an_edge(trace, box, found):
        return None
    was_under, is_under = _heading_over(trace.old, box), _heading_over(trace.new, found)
    if _is_refiled(trace, was_under, is_under):
        return None
    is_telling = sum(word.isalpha() for word in trace.old.text(box)) >= _TELLING_WORDS
    return found if is_telling or _keeps_a_neighbour(trace, box, found) else None


def _widened(trace: Trace, box: Box, core: Box) -> Box | None:
    """The element that stands to the surviving words as the old one did.

    The closest fit is often too narrow: it would leave out a paragraph that came with the redesign, and every
    later one.
    """
    old_core = box.innermost(*trace.origin(core))
    levels = next(count for count, each in enumerate(old_core.lineage()) if each is box)
    found = core
    while parent := found.parent:
        has_lost_an_edge = old_core.size < box.size and found.size == core.size
        is_part_of_a_line = found.tag in INLINE and box.tag not in INLINE
        if not (levels > 0 or has_lost_an_edge or is_part_of_a_line):
            break
        if parent.size > found.size:
            is_loose = found is core and found.tag not in CONTAINERS
            if not (has_lost_an_edge or is_part_of_a_line or is_loose or _has_a_like_sibling(found)):
                break
            if not _adds_only_news(trace, found, parent):
                return None if is_loose and _is_beside_news(trace, found) else found
        found, levels = parent, levels - 1
    return _with_news_beside(trace, box, found)


def _with_news_beside(trace: Trace, box: Box, found: Box) -> Box:
    """A new container that holds the content and else only new text may be the old one, with an addition."""
    outermost = found.wrappers()[-1]
    parent = outermost.parent
    if box.tag not in CONTAINERS or box.size < _A_SENTENCE or not parent or _has_a_like_sibling(outermost):
        return found
    names = {name for ancestor in box.lineage() if ancestor is not box for name in _names(ancestor)}
    is_new = names.isdisjoint(_names(parent)) and parent.size <= 2 * found.size
    return parent if is_new and _adds_only_news(trace, outermost, parent) else found


def _names(box: Box) -> list[str]:
    return [name for name in (box.node.id, *box.classes) if name]


def _leaves_out_an_edge(trace: Trace, box: Box, found: Box) -> bool:
    """The first or last words of the content still stand just outside the element, and would go unwatched."""
    was, now, words = trace.old.text(box), trace.new.text(found), trace.new.words
    reach = max(box.size - found.size, 0) + 2 * _NEIGHBOURS
    before, after = words[max(found.start - reach, 0) : found.start], words[found.end : found.end + reach]

    def holds(stretch: Sequence[str], edge: Phrase) -> bool:
        return f" {' '.join(edge)} " in f" {' '.join(stretch)} "

    edges = ((was[:2], before, now[:reach]), (was[-2:], after, now[-reach:]))
    return any(holds(outside, edge) and not holds(inside, edge) for edge, outside, inside in edges)


def _has_a_like_sibling(box: Box) -> bool:
    siblings = box.parent.children if box.parent else []
    return any(other is not box and (other.tag, other.classes) == (box.tag, box.classes) for other in siblings)


def _adds_only_news(trace: Trace, box: Box, parent: Box) -> bool:
    """Words that stood outside the selection before, or a menu, show that the parent is more than the content."""
    if parent.tag in ("body", "html") or any(other.tag in FRAME for other in parent.children if other is not box):
        return False
    return trace.foreign(parent) == trace.foreign(box)


def _is_beside_news(trace: Trace, box: Box) -> bool:
    """With its container gone, nothing tells whether new text next to the content belongs to it."""
    siblings = box.parent.children if box.parent else []
    beside = (other for other in siblings if other.start == box.end or other.end == box.start)
    return any(other.tag not in FRAME | HEADINGS and not trace.foreign(other) for other in beside)


def _headings(sheet: Sheet) -> list[Box]:
    return [box for box in sheet.boxes.values() if box.tag in HEADINGS and box.size]


def _heading_over(sheet: Sheet, box: Box) -> Phrase:
    """Empty for content that has a heading of its own."""
    last = next((heading for heading in reversed(_headings(sheet)) if heading.start < box.end), None)
    return sheet.text(last) if last and last.end <= box.start else ()


def _is_refiled(trace: Trace, was_under: Phrase, is_under: Phrase) -> bool:
    """A notice that went from "Current" to "Archive" has left the place that the user watches."""
    if not was_under or not is_under or was_under == is_under:
        return False
    peers = [heading for heading in _headings(trace.new) if trace.new.text(heading) in (was_under, is_under)]
    both_stand = {trace.new.text(heading) for heading in peers} == {was_under, is_under}
    return both_stand and len({heading.tag for heading in peers}) == 1


def _keeps_a_neighbour(trace: Trace, box: Box, found: Box) -> bool:
    """What comes before says what a figure is about. What comes after, such as "Add to basket", often does not."""
    was, now = (sheet.words[max(b.start - 2, 0) : b.start] for sheet, b in ((trace.old, box), (trace.new, found)))
    heading = _heading_over(trace.old, box)
    if was == now:
        return True
    return bool(heading) and heading == _heading_over(trace.new, found) and not _has_anothers_label(trace, box, found)


def _has_anothers_label(trace: Trace, box: Box, found: Box) -> bool:
    """The word before it used to stand before some other figure, as in the next row of a table."""
    old, label = trace.old, trace.new.words[found.start - 1]
    pattern = _without_figures(old.text(box))
    others = (each for each in old.boxes.values() if each.size == box.size and each.start not in (0, box.start))
    return any(old.words[each.start - 1] == label and _without_figures(old.text(each)) == pattern for each in others)


def _by_its_neighbours(old: Sheet, box: Box, new: Sheet) -> Box | None:
    """The same words between the same neighbours, with any figures: a price that changed with the redesign."""
    before = old.words[max(box.start - _NEIGHBOURS, 0) : box.start]
    after = old.words[box.end : box.end + _NEIGHBOURS]
    pattern = _without_figures(old.text(box))

    def fits(sheet: Sheet) -> dict[int, Box]:
        return {
            each.start: each
            for each in reversed(sheet.boxes.values())
            if each.size == box.size
            and sheet.words[max(each.start - len(before), 0) : each.start] == before
            and sheet.words[each.end : each.end + len(after)] == after
            and _without_figures(sheet.text(each)) == pattern
        }

    found = fits(new)
    if not (before or after) or len(found) != 1 or len(fits(old)) != 1:
        return None
    (outermost,) = found.values()
    depth = len(box.innermost(box.start, box.end).wrappers()) - len(box.wrappers())
    return outermost.innermost(outermost.start, outermost.end).wrappers()[: depth + 1][-1]


def _without_figures(words: Phrase) -> Phrase:
    return tuple("0" if word[0].isdigit() else word for word in words)
