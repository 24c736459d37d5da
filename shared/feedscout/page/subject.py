"""Finds where a page's subject lies: the part that it exists for, as opposed to its menus, footers and teasers.

It looks only at the few elements that hold much of the text, so its cost does not grow with the page. `regions` then
judges single blocks by their distance from the subject.
"""

from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from feedscout.page.layout import INLINE
from feedscout.page.main_content import AROUND_NAMES, ARTICLE, PAGE_TAGS, is_boilerplate, is_hidden, kind_words
from feedscout.page.nodes import HEADINGS, Node
from feedscout.page.page import Page, fact

_LINK_WEIGHT = 0.3
_LANDMARK_WEIGHT, _NAME_WEIGHT = 0.1, 0.3
_LARGE = 0.04
"""The share of the page's text from which an element's markup is looked at."""
_CORE = 0.75
_RUNNING_TEXT = HEADINGS | INLINE | {"p", "ul", "ol", "dl", "table", "pre", "blockquote", "figure", "details"}
_MAIN = "main, [role=main]"
_LOGO_NAMES = frozenset({"logo", "brand", "branding", "sitetitle", "sitename"})


@dataclass(frozen=True)
class Subject:
    core: Node
    """The deepest element that holds most of the page's weight. Links, landmarks and hidden text weigh little."""
    title: Node | None
    blocks: range
    """The core, from the title on, and with the text that runs on before and after it."""
    frame: range
    """The blocks that may belong to it as well: those of `main`, or all if nothing shows where the subject ends."""
    size: int
    """The characters in `blocks`."""
    has_main: bool

    @property
    def is_text(self) -> bool:
        """It is a long text, and no list of links or short page."""
        return self.core.prose >= max(ARTICLE, 0.7 * self.core.size)

    def is_held_by(self, node: Node) -> bool:
        return node.holds(self.core) or (self.title is not None and node.holds(self.title))


@fact
def subject_of(page: Page) -> Subject:
    """For a whole page that has some text."""
    root = page.blocks[0].root
    mains = [node for node in map(page.node_of, page.css(_MAIN)) if node and node.size and node.tag not in PAGE_TAGS]
    main = max(mains, key=_weight, default=None)
    weights = _weights(page, root, main)
    if main and weights.get(main, 0) < weights[root] / 5 and not main.source.css_first("h1"):
        main = None  # it is misplaced, as round a skip link or a banner
    core = _core(page, main or root, weights)
    title = _title(page, core)
    whole = _with_running_text(page, core, title)
    blocks = _without_edges(page, core, title, whole)
    if main:
        frame = range(min(whole.start, main.first_block), max(whole.stop, main.end_block))
    elif core.prose >= ARTICLE:
        frame = whole
    else:
        frame = range(whole.start if title else 0, root.end_block)
    size = sum(map(len, page.tree.texts[blocks.start : blocks.stop]))
    return Subject(core, title, blocks, frame, size, has_main=main is not None)


def _weight(node: Node) -> float:
    return node.prose + _LINK_WEIGHT * node.linked


def _weights(page: Page, root: Node, main: Node | None) -> dict[Node, float]:
    """Of the large elements. What is marked as standing around the content counts less, unless it holds `main`."""
    large = [root]
    for node in large:
        large += page.children_over(node, _LARGE * root.size)
    weights = {node: _weight(node) for node in large}
    for node in reversed(large):
        if node.parent:
            if not (main and node.holds(main)) and node.size < 0.9 * root.size:
                weights[node] *= _discount(node)
            weights[node.parent] -= _weight(node) - weights[node]
    return weights


def _discount(node: Node) -> float:
    if node.tag in ("select", "textarea") or is_boilerplate(node) or is_hidden(node):
        return _LANDMARK_WEIGHT
    return 1 if AROUND_NAMES.isdisjoint(kind_words(node)) else _NAME_WEIGHT


def _core(page: Page, start: Node, weights: dict[Node, float]) -> Node:
    core, least = start, _CORE * weights.get(start, 0)
    heaviest = {node.parent: node for node in sorted(weights, key=weights.__getitem__)}
    while (child := heaviest.get(core)) and weights[child] >= least and not _is_one_of_many(child):
        core = child
    return core


def _is_one_of_many(node: Node) -> bool:
    """It is a single paragraph, row or item, which happens to be long."""
    return node.height <= 1 or node.tag in ("li", "dd")


def _title(page: Page, core: Node) -> Node | None:
    """The `h1` that the core begins with, or else the last one before it."""
    found = [node for node in map(page.node_of, page.css("h1")[:20]) if node and node.size and node.start < core.end]
    found.sort(key=lambda node: (not core.holds(node), abs(node.start - core.start)))
    return next((node for node in found if not _names_the_site(node, core)), None)


def _names_the_site(heading: Node, core: Node) -> bool:
    def is_the_sites(node: Node) -> bool:
        if node.tag == "header":
            return node.source.css_first("nav") is not None and is_boilerplate(node)
        return is_boilerplate(node) or not _LOGO_NAMES.isdisjoint(kind_words(node))

    apart = takewhile(lambda node: not node.holds(core), heading.outward())
    return heading.anchor is not None or heading.linked > 0 or any(map(is_the_sites, apart))


def _with_running_text(page: Page, core: Node, title: Node | None) -> range:
    """A long table or section has its introduction, its notes and further sections beside it."""
    start, end = min(core.first_block, (title or core).first_block), core.end_block
    for node in core.outward():
        if node.parent is None or node.tag == "main":
            break
        siblings = page.children_over(node.parent, 0)
        place, goes_on = siblings.index(node), partial(_goes_on, node)
        for sibling in (*takewhile(goes_on, siblings[place + 1 :]), *takewhile(goes_on, reversed(siblings[:place]))):
            start, end = min(start, sibling.first_block), max(end, sibling.end_block)
        if node.parent.size > core.size and node.parent.holds(title or core):
            break
    return range(start, end)


def _goes_on(node: Node, sibling: Node) -> bool:
    if sibling.tag in _RUNNING_TEXT:
        return 2 * sibling.linked < sibling.size or (node.parent is not None and node.parent.tag not in PAGE_TAGS)
    is_a_kind = bool(node.classes) or node.tag in ("section", "article")
    return is_a_kind and (sibling.tag, sibling.classes) == (node.tag, node.classes)


def _without_edges(page: Page, core: Node, title: Node | None, blocks: range) -> range:
    """Where the content is short, the core takes in the header and the footer. They are its first and last children."""

    def is_an_edge(node: Node) -> bool:
        return _discount(node) < 1 and not (title and node.holds(title))

    children = page.children_over(core, 0)
    first, last = (list(takewhile(is_an_edge, each)) for each in (children, reversed(children)))
    start = first[-1].end_block if first and first[0].first_block == blocks.start else blocks.start
    end = last[-1].first_block if last and last[0].end_block == blocks.stop else blocks.stop
    return range(start, end) if start < end else blocks
