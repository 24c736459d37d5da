"""Finds where a page's subject lies: the part that it exists for, as opposed to its menus, footers and teasers.

It looks only at the few elements that hold much of the text, so its cost does not grow with the page. `regions` then
judges single blocks by their distance from the subject.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from feedscout.page.layout import INLINE
from feedscout.page.main_content import ARTICLE, PAGE_TAGS, is_boilerplate, kind_words
from feedscout.page.nodes import HEADINGS, Node
from feedscout.page.page import Page, fact
from feedscout.page.signs import (
    LIKE_MAIN,
    MAIN,
    PARAGRAPH,
    SHORT_TEXT,
    Region,
    asks_for_consent,
    ends_in_a_copyright,
    has_controls,
    is_a_front_page,
    is_a_menu,
    is_a_narrow_column,
    is_a_section,
    is_headed_as_teasers,
    is_hidden,
    is_mostly_links,
    lists_prices,
    named_region,
    wraps_content,
)

_LINK_WEIGHT = 0.3
_LANDMARK_WEIGHT, _NAME_WEIGHT = 0.1, 0.3
_LARGE = 0.04
"""The share of the page's text from which an element's markup is looked at."""
_CORE = 0.75
_MENU_ENTRY, _DOCUMENT = 25, 3000
_FOOTER_LINES, _RECORDS = 10, 20
_TABLES = ("table", "tbody")
_RUNNING_TEXT = HEADINGS | INLINE | {"p", "ul", "ol", "dl", "table", "pre", "blockquote", "figure", "details"}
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
    is_document: bool
    """It is several thousand characters in paragraphs, as an article or a policy is."""
    is_records: bool
    """It is many short lines, as a table or a list is. So it is no introduction to what follows it."""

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
    main = _heaviest(page, MAIN)
    weights = _weights(page, root, main)
    is_light = main is not None and weights.get(main, 0) < weights[root] / 5
    if main and is_light and not main.source.css_first("h1"):
        main = None  # it is misplaced, as round a skip link or a banner
    named = None if main else _heaviest(page, LIKE_MAIN)
    core = _core(page, main or (named if named and weights.get(named, 0) > weights[root] / 2 else root), weights)
    title = _title(page, core)
    if title and title.start >= core.end:  # so the core is something that stands before the content
        core = next(node for node in core.outward() if node.holds(title))
    whole = _with_running_text(page, core, title)
    paragraphs = _in_paragraphs(page, whole)
    is_document = paragraphs >= max(_DOCUMENT, core.size / 2) and core.linked < core.size / 5
    blocks = _without_edges(page, core, title, whole, is_document=is_document)
    if main:
        frame = range(min(whole.start, main.first_block), max(whole.stop, (root if is_light else main).end_block))
    elif core.prose >= ARTICLE:
        box = named if named and named.holds(core) and named.end_block < root.end_block else core
        frame = range(whole.start, max(whole.stop, box.end_block))
    else:
        frame = range(whole.start if title else 0, root.end_block)
    size = _size(page, blocks)
    is_records = size >= 2 * SHORT_TEXT and len(blocks) >= _RECORDS and (paragraphs < size / 5 or core.tag in _TABLES)
    return Subject(core, title, blocks, frame, size, main is not None, is_document, is_records)


def _size(page: Page, blocks: range) -> int:
    return sum(map(len, page.tree.texts[blocks.start : blocks.stop]))


def _in_paragraphs(page: Page, blocks: range) -> int:
    return sum(size for size in map(len, page.tree.texts[blocks.start : blocks.stop]) if size >= PARAGRAPH)


def _heaviest(page: Page, selector: str) -> Node | None:
    found = (node for node in map(page.node_of, page.css(selector)[:20]) if node and node.tag not in PAGE_TAGS)
    return max((node for node in found if node.size), key=_weight, default=None)


def _weight(node: Node) -> float:
    return node.prose + _LINK_WEIGHT * node.linked


def _weights(page: Page, root: Node, main: Node | None) -> dict[Node, float]:
    """Of the large elements. What is marked as standing around the content counts less, unless it holds `main`."""
    large = [root]
    for node in large:
        large += page.children_over(node, _LARGE * root.size) if node.height > 1 else ()
    weights = {node: _weight(node) for node in large}
    for node in reversed(large):
        if node.parent:
            if (discount := _discount(page, node)) < 1 and not _holds_the_content(page, node, main, root):
                weights[node] = min(weights[node], discount * _weight(node))
            if node.size > root.size / 3 and _are_teasers_beside_a_text(page, node):
                weights[node] = 0
            weights[node.parent] -= _weight(node) - weights[node]
    return weights


def _are_teasers_beside_a_text(page: Page, node: Node) -> bool:
    """A side column of links, or a box of related pages, is no subject however much it outweighs the text."""
    if not (node.parent and 10 * node.linked > node.size and node.first_block > node.parent.first_block):
        return False
    is_a_column = named_region(node) is Region.SIDEBAR or is_a_narrow_column(node, page.blocks)
    if not (is_a_column or (is_headed_as_teasers(node, page.blocks) and not is_a_front_page(page.base))):
        return False
    before = range(node.parent.first_block, node.first_block)
    is_titled = any(each.start < node.start for each in map(page.node_of, node.parent.source.css("h1, h2")[:1]) if each)
    return is_titled and _in_paragraphs(page, before) > 0 and node.source.css_first(f"h1, {MAIN}") is None


def _holds_the_content(page: Page, node: Node, main: Node | None, root: Node) -> bool:
    """Whatever its markup says: a header may be left unclosed, and a script may show what is sent hidden."""
    if main and node.holds(main):
        return True
    if node.tag in ("select", "textarea") or node.prose < max(ARTICLE / 2, root.prose / 2):
        return False
    is_unrivalled = not (main and main.prose >= ARTICLE / 2) and node.prose > 0.8 * root.prose
    return node.source.css_first("h1") is not None or (is_unrivalled and not asks_for_consent(node, page.blocks))


def _discount(page: Page, node: Node) -> float:
    if node.tag in ("select", "textarea") or is_boilerplate(node) or is_hidden(node):
        return _LANDMARK_WEIGHT
    if node.tag not in PAGE_TAGS and asks_for_consent(node, page.blocks) and not node.source.css_first("h1"):
        return _NAME_WEIGHT
    return _NAME_WEIGHT if node.tag not in PAGE_TAGS and named_region(node) and not wraps_content(node) else 1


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
    """The `h1` that the core begins with, or else the last one before it, or else the first after it."""
    found = [node for node in map(page.node_of, page.css("h1")[:20]) if node and node.size]
    found.sort(key=lambda node: (not core.holds(node), node.start >= core.end, abs(node.start - core.start)))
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
        siblings = list(page.children_over(node.parent, 0))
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


def _without_edges(page: Page, core: Node, title: Node | None, blocks: range, *, is_document: bool) -> range:
    """The core may take in a header and a footer, where the content is short or the markup flat."""
    is_an_edge = partial(_is_an_edge, page, core, title, is_document=is_document)
    start, end = blocks.start, blocks.stop
    for node in _edge_candidates(page, core, is_an_edge, from_the_end=False):
        start = node.end_block if node.first_block == start else start
    for node in _edge_candidates(page, core, is_an_edge, from_the_end=True):
        end = node.first_block if node.end_block == end else end
    if title and start < title.first_block and _is_only_a_lead_in(page, range(start, title.first_block), core):
        start = title.first_block
    return range(start, end) if start < end else blocks


def _is_an_edge(page: Page, core: Node, title: Node | None, node: Node, *, is_document: bool) -> bool:
    """One of the core's first or last children stands around the subject."""
    if title and node.holds(title):
        return False
    if node.size > core.size / 3 and _are_teasers_beside_a_text(page, node):
        return True
    if node.size > core.size / 2 and not (is_boilerplate(node) or is_a_menu(node, page.blocks)):
        return False
    is_boxed = node.tag not in _RUNNING_TEXT and node.size < core.size / 4
    if _goes_with_the_text(page, node):
        return False
    if is_boxed and is_document and (is_mostly_links(node) or (node.size < SHORT_TEXT and has_controls(node))):
        return True
    is_last = node.end_block + _FOOTER_LINES >= len(page.blocks) and node.size < core.size / 4
    if is_last and ends_in_a_copyright(node, page.blocks):
        return True
    is_written = 2 * _in_paragraphs(page, range(node.first_block, node.end_block)) > node.size > 5 * node.linked
    if is_written or named_region(node) is Region.CONSENT:  # so a name is not enough
        return is_boilerplate(node) or asks_for_consent(node, page.blocks)
    return _discount(page, node) < 1


def _goes_with_the_text(page: Page, node: Node) -> bool:
    """It is a section, a table of data, a folded paragraph or a price list, however many links it has."""
    if is_boilerplate(node) or asks_for_consent(node, page.blocks):
        return False
    is_folded = not is_mostly_links(node) and node.source.css_first("button + [hidden] p, summary ~ p")
    if is_folded or node.source.css_first("th") or is_a_section(node, page.blocks):
        return True
    return lists_prices(node, page.blocks) and node.source.css_first("img") is None


def _is_only_a_lead_in(page: Page, blocks: range, core: Node) -> bool:
    """It is little of the core, or it is short lines that are mostly links, as a shop's menus are."""
    if (size := _size(page, blocks)) < core.size / 3:
        return True
    sample = page.blocks[blocks.start : blocks.stop : len(blocks) // 50 + 1]
    return size < _MENU_ENTRY * len(blocks) and sum(each.is_mostly_link for each in sample) > _CORE * len(sample)


def _edge_candidates(
    page: Page, core: Node, is_an_edge: Callable[[Node], bool], *, from_the_end: bool
) -> Iterator[Node]:
    """The edges among the core's first or last children, and so on within a child that is most of it."""
    node: Node | None = core
    while node:
        inner = None
        for child in page.children_over(node, 0, from_the_end=from_the_end):
            if not is_an_edge(child):
                inner = child if child.size > core.size / 2 else None
                break
            yield child
        node = inner
