"""Finds where the words of some elements of an old page stand on a new page."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

from selectolax.lexbor import LexborNode

from feedscout.page.layout import TEXT
from feedscout.page.nodes import Node
from feedscout.page.page import Page, fact
from feedscout.page.selectors import select

Phrase = tuple[str, ...]

_FEW_WORDS = 12


def words_in(page: Page, *nodes: Node) -> Phrase:
    return tuple(word for node in nodes for word in page.words[node.first_word : node.end_word])


@fact
def elements_of(page: Page) -> list[Node]:
    return [node for node in page.nodes if node.tag != TEXT]


@fact
def worded_children(page: Page, node: Node | None) -> list[Node]:
    """The elements directly in it that hold words. A root has no siblings."""
    return [child for child in page.all_children(node) if child.tag != TEXT and child.word_count] if node else []


def with_same_words(node: Node) -> list[Node]:
    """The element, then its ancestors that hold no other word."""
    return [each for each in node.outward() if each.word_count == node.word_count]


def outermost_nodes(page: Page, elements: Sequence[LexborNode]) -> list[Node]:
    """Those that hold words and lie in none of the others, in page order."""
    found: list[Node] = []
    for node in sorted(filter(None, map(page.node_of, elements)), key=lambda node: node.start):
        if node.word_count and not (found and found[-1].holds(node)):
            found.append(node)
    return found


def matches_of(page: Page, selector: str) -> list[Node]:
    return outermost_nodes(page, select(page.roots, selector))


def innermost(page: Page, node: Node, start: int, end: int) -> Node:
    """The deepest element in this one that holds all of a stretch of words."""
    while inner := [each for each in worded_children(page, node) if each.first_word <= start and end <= each.end_word]:
        node = inner[0]
    return node


def _phrases(page: Page, length: int) -> list[tuple[int, Phrase]]:
    """Each run of so many words, and each element that has fewer, with where it starts."""
    short = {(node.first_word, words_in(page, node)) for node in elements_of(page) if 0 < node.word_count < length}
    return [*enumerate(zip(*(page.words[skip:] for skip in range(length)), strict=False)), *sorted(short)]


def _owners(page: Page, nodes: Sequence[Node]) -> list[Node | None]:
    """For each word of the page, the one of these elements that holds it."""
    owners: list[Node | None] = [None] * len(page.words)
    for node in nodes:
        owners[node.first_word : node.end_word] = [node] * node.word_count
    return owners


class _Coverage:
    """Counts, for any element, the words in it that some phrases cover."""

    def __init__(self, page: Page, phrases: Iterable[tuple[int, Phrase]]) -> None:
        marks = bytearray(len(page.words))
        for start, phrase in phrases:
            marks[start : start + len(phrase)] = b"\1" * len(phrase)
        self._sums = [0, *accumulate(marks)]

    def __call__(self, node: Node) -> int:
        return self._sums[node.end_word] - self._sums[node.first_word]


class Overlap:
    """Each word of the new page is ours, foreign or neither.

    Only a phrase that stood in the chosen part and nowhere else is evidence. So a teaser, a copy for small
    screens or the next row of a table, which were there before, are never taken for content that has gone.
    """

    def __init__(self, old: Page, chosen: Sequence[Node], new: Page) -> None:
        self.old, self.chosen, self.new = old, chosen, new
        length = 2 if sum(node.word_count for node in chosen) < _FEW_WORDS else 3
        owners = _owners(old, chosen)
        inside, outside, everywhere = [], set(), Counter[Phrase]()
        for start, phrase in _phrases(old, length):
            everywhere[phrase] += 1
            held_by = set(owners[start : start + len(phrase)])
            if held_by == {None}:
                outside.add(phrase)
            elif len(held_by) == 1:
                inside.append((start, phrase))
        self._before = [(start, phrase) for start, phrase in inside if phrase not in outside]
        self._distinctive = {phrase: everywhere[phrase] for _, phrase in self._before}
        outside -= {phrase for _, phrase in inside}
        phrases = _phrases(new, length)
        self._now = [(start, phrase) for start, phrase in phrases if phrase in self._distinctive]
        self._counts = Counter(phrase for _, phrase in self._now)
        self.ours = _Coverage(new, self._now)
        self.foreign = _Coverage(new, (each for each in phrases if each[1] in outside))

    @property
    def is_doubled(self) -> bool:
        """Much of the content stands more often than it did, so there are two candidates."""
        return 2 * sum(count > self._distinctive[phrase] for phrase, count in self._counts.items()) > len(self._counts)

    def survivors(self, nodes: Sequence[Node] | None = None) -> set[Phrase]:
        """The distinctive phrases that stand in these elements of the new page, or anywhere on it."""
        if nodes is None:
            return set(self._counts)
        owners = _owners(self.new, nodes)
        return {
            phrase for start, phrase in self._now if (held := owners[start]) and start + len(phrase) <= held.end_word
        }

    def share_kept(self, nodes: Sequence[Node] | None = None) -> float:
        return len(self.survivors(nodes)) / max(len(self._distinctive), 1)

    def origin(self, node: Node) -> tuple[int, int]:
        """The stretch of the old page from which a new element's distinctive phrases come."""
        kept = self.survivors([node])
        spans = [(start, start + len(phrase)) for start, phrase in self._before if phrase in kept]
        return min(start for start, _ in spans), max(end for _, end in spans)

    def resembles(self, nodes: Sequence[Node]) -> bool:
        """Most of the old content is in these elements, and they are not mostly something else."""
        old, new = Counter(words_in(self.old, *self.chosen)), Counter(words_in(self.new, *nodes))
        shared = (old & new).total()
        return (
            self.share_kept(nodes) >= 0.5
            and shared >= 0.6 * old.total()
            and new.total() <= 3 * shared + 2 * _FEW_WORDS
            and sum(map(self.foreign, nodes)) <= 0.15 * new.total()
        )


def identical_elements(old: Page, chosen: Sequence[Node], new: Page) -> dict[Node, Node]:
    """The innermost new element for each old one whose words stand unchanged.

    Words that stand several times pair off in order, but only if they stand as often as they did. Otherwise nothing
    tells which copy went or came.
    """
    texts = {node: words_in(old, node) for node in chosen}
    before, now = (_holders(page, set(texts.values())) for page in (old, new))
    paired = {
        (text, start): identical
        for text, holders in before.items()
        if len(holders) == len(now[text])
        for start, identical in zip(holders, now[text].values(), strict=True)
    }
    return {node: paired[text, node.first_word] for node, text in texts.items() if (text, node.first_word) in paired}


def _holders(page: Page, texts: set[Phrase]) -> dict[Phrase, dict[int, Node]]:
    """For each text, the innermost element at each place where one holds just that."""
    ends = {(len(text), text[0], text[-1]) for text in texts}
    found: dict[Phrase, dict[int, Node]] = defaultdict(dict)
    for node in elements_of(page):
        is_a_wrapper = any(child.word_count == node.word_count for child in worded_children(page, node))
        may_match = (
            node.word_count and (node.word_count, page.words[node.first_word], page.words[node.end_word - 1]) in ends
        )
        if may_match and not is_a_wrapper and (text := words_in(page, node)) in texts:
            found[text][node.first_word] = node
    return found
