"""A page as one run of words, with the stretch of that run that each element holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from selectolax.lexbor import LexborNode

from feedscout.blocked.elements import UNSEEN
from feedscout.cpu_limit import check_cpu_limit
from feedscout.page.selectors import select
from feedscout.text.strings import visible
from feedscout.text.words import words_of

Phrase = tuple[str, ...]


@dataclass(eq=False, slots=True)
class Box:
    """An element, and the words from `start` up to `end`."""

    node: LexborNode
    tag: str
    parent: "Box | None"
    start: int
    end: int = 0
    children: "list[Box]" = field(default_factory=list)
    """Those that hold words."""

    @property
    def size(self) -> int:
        return self.end - self.start

    @property
    def classes(self) -> list[str]:
        return (self.node.attributes.get("class") or "").split()

    def lineage(self) -> "Iterator[Box]":
        """Itself, then its ancestors."""
        box: Box | None = self
        while box:
            yield box
            box = box.parent

    def wrappers(self) -> "list[Box]":
        """Itself, then the ancestors that hold no other word."""
        return [box for box in self.lineage() if box.size == self.size]

    def innermost(self, start: int, end: int) -> "Box":
        """The deepest element in this one that holds all of a stretch."""
        box = self
        while inner := next((child for child in box.children if child.start <= start and end <= child.end), None):
            box = inner
        return box


class Sheet:
    def __init__(self, roots: Sequence[LexborNode]) -> None:
        self.roots = roots
        self.words: list[str] = []
        self.boxes: dict[int, Box] = {}
        """By `mem_id`, in page order."""
        for root in roots:
            self._read(root)

    def _read(self, root: LexborNode) -> None:
        """A loop rather than recursion, since pages nest deeper than Python does."""
        box = self.boxes[root.mem_id] = Box(root, root.tag or "", None, len(self.words))
        node = root.child
        while True:
            if node is None:
                check_cpu_limit()
                box.end = len(self.words)
                if box.parent is None:
                    return
                if box.size:
                    box.parent.children.append(box)
                node, box = box.node.next, box.parent
            elif node.is_element_node and node.tag not in UNSEEN:
                box = self.boxes[node.mem_id] = Box(node, node.tag or "", box, len(self.words))
                node = node.child
            else:
                self.words += words_of(visible(node.text_content or "")) if node.is_text_node else ()
                node = node.next

    def boxes_of(self, nodes: Sequence[LexborNode]) -> list[Box]:
        """Those that hold words and lie in none of the others, in page order."""
        found: list[Box] = []
        boxes = (box for node in nodes if (box := self.boxes.get(node.mem_id)) and box.size)
        for box in sorted(boxes, key=lambda box: (box.start, -box.end)):
            if not found or box.start >= found[-1].end:
                found.append(box)
        return found

    def select(self, selector: str) -> list[Box]:
        return self.boxes_of(select(self.roots, selector))

    def text(self, *boxes: Box) -> Phrase:
        return tuple(word for box in boxes for word in self.words[box.start : box.end])

    def phrases(self, length: int) -> list[tuple[int, Phrase]]:
        """Each run of so many words, and each element that has fewer, with where it starts."""
        short = {(box.start, self.text(box)) for box in self.boxes.values() if 0 < box.size < length}
        return [*enumerate(zip(*(self.words[skip:] for skip in range(length)), strict=False)), *sorted(short)]
