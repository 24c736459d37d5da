"""Finds the element of a new page that holds what one element of the old page held."""

from collections.abc import Sequence

from feedscout.healing.overlap import (
    Overlap,
    Phrase,
    elements_of,
    identical_elements,
    innermost,
    with_same_words,
    worded_children,
    words_in,
)
from feedscout.page.identity import are_other_items
from feedscout.page.layout import INLINE
from feedscout.page.main_content import BOILERPLATE_TAGS, PAGE_TAGS
from feedscout.page.nodes import HEADINGS, Node
from feedscout.page.page import Page, fact

_CONTAINERS = frozenset({"div", "section", "article", "main", "aside", "form", "body"})
_NEIGHBOURS = 4
_A_SENTENCE = 12
_DISTINCTIVE_WORDS = 4
"""Fewer, as in "In stock" or a price, could be about anything on the page."""


def counterpart(old: Page, node: Node, new: Page) -> Node | None:
    """None when in doubt. Of several elements with the same words, the innermost that will do."""
    overlap = Overlap(old, [node], new)
    if overlap.is_doubled:
        return None
    found = _by_its_words(overlap, node) or _by_its_neighbours(old, node, new)
    return None if found and are_other_items(old, node, new, found) else found


def _by_its_words(overlap: Overlap, node: Node) -> Node | None:
    if overlap.share_kept() < 0.5:
        return None

    def worth(candidate: Node) -> float:
        ours = overlap.ours(candidate)
        return ours - overlap.foreign(candidate) - 0.05 * (candidate.word_count - ours)

    core = max(reversed(elements_of(overlap.new)), key=worth)
    identical = identical_elements(overlap.old, [node], overlap.new).get(node)
    core = identical if identical and identical in core.outward() else core
    if not overlap.survivors([core]) or not (found := _widened(overlap, node, core)) or not overlap.resembles([found]):
        return None
    if _leaves_out_an_edge(overlap, node, found):
        return None
    was_under, is_under = _heading_over(overlap.old, node), _heading_over(overlap.new, found)
    if _is_under_another_heading(overlap, was_under, is_under):
        return None
    is_distinctive = sum(word.isalpha() for word in words_in(overlap.old, node)) >= _DISTINCTIVE_WORDS
    return found if is_distinctive or _keeps_a_neighbour(overlap, node, found) else None


def _widened(overlap: Overlap, node: Node, core: Node) -> Node | None:
    """The element that stands to the surviving words as the old one did.

    The closest fit is often too narrow: it would leave out a paragraph that came with the redesign, and every
    later one.
    """
    old_core = innermost(overlap.old, node, *overlap.origin(core))
    levels = next(count for count, each in enumerate(old_core.outward()) if each is node)
    found = core
    while parent := found.parent:
        has_lost_an_edge = old_core.word_count < node.word_count and found.word_count == core.word_count
        is_part_of_a_line = found.tag in INLINE and node.tag not in INLINE
        if not (levels > 0 or has_lost_an_edge or is_part_of_a_line):
            break
        if parent.word_count > found.word_count:
            is_loose = found is core and found.tag not in _CONTAINERS
            if not (has_lost_an_edge or is_part_of_a_line or is_loose or _has_a_like_sibling(overlap.new, found)):
                break
            if not _adds_only_new_text(overlap, found, parent):
                return None if is_loose and _is_beside_new_text(overlap, found) else found
        found, levels = parent, levels - 1
    return _with_new_text_beside(overlap, node, found)


def _with_new_text_beside(overlap: Overlap, node: Node, found: Node) -> Node:
    """A new container that holds the content and else only new text may be the old one, with an addition."""
    outermost = with_same_words(found)[-1]
    parent = outermost.parent
    if (
        node.tag not in _CONTAINERS
        or node.word_count < _A_SENTENCE
        or not parent
        or _has_a_like_sibling(overlap.new, outermost)
    ):
        return found
    names = {name for ancestor in node.outward() if ancestor is not node for name in _names(ancestor)}
    is_new = names.isdisjoint(_names(parent)) and parent.word_count <= 2 * found.word_count
    return parent if is_new and _adds_only_new_text(overlap, outermost, parent) else found


def _names(node: Node) -> list[str]:
    return [name for name in (node.get("id"), *node.classes) if name]


def _leaves_out_an_edge(overlap: Overlap, node: Node, found: Node) -> bool:
    """The first or last words of the content still stand just outside the element, and would go unwatched."""
    was, now, words = words_in(overlap.old, node), words_in(overlap.new, found), overlap.new.words
    reach = max(node.word_count - found.word_count, 0) + 2 * _NEIGHBOURS
    before, after = (
        words[max(found.first_word - reach, 0) : found.first_word],
        words[found.end_word : found.end_word + reach],
    )

    def holds(stretch: Sequence[str], edge: Phrase) -> bool:
        return f" {' '.join(edge)} " in f" {' '.join(stretch)} "

    edges = ((was[:2], before, now[:reach]), (was[-2:], after, now[-reach:]))
    return any(holds(outside, edge) and not holds(inside, edge) for edge, outside, inside in edges)


def _has_a_like_sibling(page: Page, node: Node) -> bool:
    siblings = worded_children(page, node.parent)
    return any(other is not node and (other.tag, other.classes) == (node.tag, node.classes) for other in siblings)


def _adds_only_new_text(overlap: Overlap, node: Node, parent: Node) -> bool:
    """Words that stood outside the selection before, or a menu, show that the parent is more than the content."""
    others = (other for other in worded_children(overlap.new, parent) if other is not node)
    if parent.tag in PAGE_TAGS or any(other.tag in BOILERPLATE_TAGS for other in others):
        return False
    return overlap.foreign(parent) == overlap.foreign(node)


def _is_beside_new_text(overlap: Overlap, node: Node) -> bool:
    """With its container gone, nothing tells whether new text next to the content belongs to it."""
    siblings = worded_children(overlap.new, node.parent)
    beside = (other for other in siblings if other.first_word == node.end_word or other.end_word == node.first_word)
    return any(other.tag not in (*BOILERPLATE_TAGS, *HEADINGS) and not overlap.foreign(other) for other in beside)


@fact
def _headings(page: Page) -> list[Node]:
    return [node for node in elements_of(page) if node.tag in HEADINGS and node.word_count]


def _heading_over(page: Page, node: Node) -> Phrase:
    """Empty for content that has a heading of its own."""
    last = next((heading for heading in reversed(_headings(page)) if heading.first_word < node.end_word), None)
    return words_in(page, last) if last and last.end_word <= node.first_word else ()


def _is_under_another_heading(overlap: Overlap, was_under: Phrase, is_under: Phrase) -> bool:
    """A notice that went from "Current" to "Archive" has left the place that the user watches."""
    if not was_under or not is_under or was_under == is_under:
        return False
    peers = [heading for heading in _headings(overlap.new) if words_in(overlap.new, heading) in (was_under, is_under)]
    both_stand = {words_in(overlap.new, heading) for heading in peers} == {was_under, is_under}
    return both_stand and len({heading.tag for heading in peers}) == 1


def _keeps_a_neighbour(overlap: Overlap, node: Node, found: Node) -> bool:
    """What comes before says what a figure is about. What comes after, such as "Add to basket", often does not."""
    was, now = (
        page.words[max(b.first_word - 2, 0) : b.first_word] for page, b in ((overlap.old, node), (overlap.new, found))
    )
    heading = _heading_over(overlap.old, node)
    if was == now:
        return True
    return (
        bool(heading) and heading == _heading_over(overlap.new, found) and not _has_anothers_label(overlap, node, found)
    )


def _has_anothers_label(overlap: Overlap, node: Node, found: Node) -> bool:
    """The word before it used to stand before some other figure, as in the next row of a table."""
    old, label = overlap.old, overlap.new.words[found.first_word - 1]
    pattern = _without_figures(words_in(old, node))
    others = (
        each
        for each in elements_of(old)
        if each.word_count == node.word_count and each.first_word not in (0, node.first_word)
    )
    return any(
        old.words[each.first_word - 1] == label and _without_figures(words_in(old, each)) == pattern for each in others
    )


def _by_its_neighbours(old: Page, node: Node, new: Page) -> Node | None:
    """The same words between the same neighbours, with any figures: a price that changed with the redesign."""
    before = old.words[max(node.first_word - _NEIGHBOURS, 0) : node.first_word]
    after = old.words[node.end_word : node.end_word + _NEIGHBOURS]
    pattern = _without_figures(words_in(old, node))

    def fits(page: Page) -> dict[int, Node]:
        return {
            each.first_word: each
            for each in reversed(elements_of(page))
            if each.word_count == node.word_count
            and page.words[max(each.first_word - len(before), 0) : each.first_word] == before
            and page.words[each.end_word : each.end_word + len(after)] == after
            and _without_figures(words_in(page, each)) == pattern
        }

    found = fits(new)
    if not (before or after) or len(found) != 1 or len(fits(old)) != 1:
        return None
    (outermost,) = found.values()
    depth = len(with_same_words(innermost(old, node, node.first_word, node.end_word))) - len(with_same_words(node))
    return with_same_words(innermost(new, outermost, outermost.first_word, outermost.end_word))[: depth + 1][-1]


def _without_figures(words: Phrase) -> Phrase:
    return tuple("0" if word[0].isdigit() else word for word in words)
