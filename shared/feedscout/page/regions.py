"""Says whether a block is part of the page's subject or stands around it, in a menu, a footer, teasers and the like.

It adds up evidence: how far the block is from the subject, and the `signs` on the elements round it. Only a landmark
outside the subject is enough by itself, so a class name never decides.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from feedscout.page import signs
from feedscout.page.blocks import Block, Line
from feedscout.page.main_content import PAGE_TAGS
from feedscout.page.nodes import Node
from feedscout.page.page import Page, fact
from feedscout.page.signs import PARAGRAPH, SHORT_TEXT, Region
from feedscout.page.subject import Subject, subject_of

WEAK, PLAIN, STRONG, ENOUGH = 0.5, 1.0, 1.5, 2.0
"""Weights of evidence."""

_ONLY_OUTSIDE = (Region.FOOTER, Region.HEADER, Region.DIALOG)
"""Within the subject, these name the parts of a card or an accordion."""
_MUCH = 0.4
"""A share of the subject's text."""
_TEASER_LINKS = 0.15
"""The least share of teasers' text that is in links."""
_LEAST_ENTRIES = 4
_LAST_LINES, _CLOSING_LINES = 300, 25
_TOOL_LINES, _TOOL_LENGTH = 5, 25


class Distance(IntEnum):
    """From the subject. Each step is WEAK evidence."""

    INSIDE = 0
    IN_FRAME = 1
    OUTSIDE = 2


class Sign(NamedTuple):
    region: Region
    weight: float


@dataclass(frozen=True)
class Standing:
    """Where a block stands. The default is the subject."""

    distance: Distance = Distance.INSIDE
    signs: tuple[Sign, ...] = ()
    is_above: bool = False
    """It comes before the subject."""
    is_beside_a_document: bool = False
    """There is little doubt what such a page is for, so this is WEAK evidence, unless against a paragraph near it."""
    is_selling: bool = False
    """It has the words of a promotion."""
    may_be_the_list: bool = False
    """It may be in what the page is for: it is on a site's front page, or in a long list that a text introduces."""

    @property
    def evidence(self) -> float:
        return WEAK * (self.distance + self.is_beside_a_document) + _weight_of(self.signs)

    @property
    def is_around(self) -> bool:
        return self.evidence >= ENOUGH

    @property
    def is_outside(self) -> bool:
        return self.distance is Distance.OUTSIDE

    @property
    def regions(self) -> set[Region]:
        return {sign.region for sign in self.signs}

    @property
    def region(self) -> Region:
        return next((region for region in Region if region in self.regions), Region.LINKS)

    @property
    def is_in_a_menu(self) -> bool:
        """More than a name says so."""
        return any(sign.region in (Region.MENU, Region.LINKS) and sign.weight >= STRONG for sign in self.signs)

    @property
    def has_a_landmark(self) -> bool:
        return any(sign.weight >= ENOUGH for sign in self.signs)


def standing_of(line: Line, page: Page | None) -> Standing:
    """All that a selector chose is subject, and so is text that is no HTML."""
    if page is None or page.selector or not isinstance(line, Block) or page.roots[0].tag not in PAGE_TAGS:
        return Standing()
    subject = subject_of(page)
    if line.number in subject.blocks:
        if subject.is_document and _is_a_tool(line, subject):
            return Standing(signs=(Sign(Region.MENU, ENOUGH),))
        found = _evidence(page).round(line.element, is_inside=True)
        is_a_reference = not found and subject.is_document and _may_be_a_teaser(line, subject)
        return Standing(signs=(Sign(Region.LINKS, WEAK),) if is_a_reference else found)
    distance = Distance.IN_FRAME if line.number in subject.frame else Distance.OUTSIDE
    found = _evidence(page).round(line.element, is_inside=False)
    if is_selling := signs.is_selling(line.text):
        found = (*found, Sign(Region.PROMOTION, PLAIN))
    is_above = line.number < subject.blocks.start
    is_on_the_front = distance is Distance.IN_FRAME and not is_above and signs.is_a_front_page(page.base)
    may_be_the_list = is_on_the_front or _evidence(page).may_be_the_list(line.element)
    may_belong = distance is Distance.IN_FRAME and len(line.text) >= PARAGRAPH and not line.is_mostly_link
    return Standing(distance, found, is_above, subject.is_document and not may_belong, is_selling, may_be_the_list)


def _may_be_a_teaser(line: Block, subject: Subject) -> bool:
    """A link or a question in a document, or a line beside a link at its end."""
    if line.is_mostly_link or signs.is_a_question(line):
        return True
    box = line.element.parent
    is_in_a_card = box is not None and box.linked > 0 and box.size < SHORT_TEXT and not line.is_table_row
    return is_in_a_card and subject.blocks.stop - line.number < _CLOSING_LINES


def _is_a_tool(line: Block, subject: Subject) -> bool:
    """A button such as "Copy page" beside a document's title."""
    is_by_the_title = subject.title is not None and 0 <= line.number - subject.title.end_block < _TOOL_LINES
    return is_by_the_title and len(line.text) < _TOOL_LENGTH and line.is_control and not line.element.heading


@fact
def _evidence(page: Page) -> "_Evidence":
    return _Evidence(page.blocks, subject_of(page))


class _Sequel(NamedTuple):
    """What the boxes round an element say of whether it goes on from the subject, as a list may from a text."""

    is_named: bool = False
    """One of them is marked as something else."""
    is_bare: bool = False
    follows: bool = False
    """A list begins where the subject ends."""
    is_long: bool = False
    is_a_section: bool = False
    """One of `main`'s."""


class _Evidence:
    """Weighs the signs on the elements round the blocks that are asked about, once for each element."""

    def __init__(self, blocks: list[Block], subject: Subject) -> None:
        self._blocks, self._subject = blocks, subject
        self._known: dict[tuple[Node, bool], tuple[Sign, ...]] = {}
        self._sequels: dict[Node | None, _Sequel] = {}

    def round(self, element: Node, *, is_inside: bool) -> tuple[Sign, ...]:
        """Outside the subject, the signs of all elements add up. Inside it, one element must have them all."""
        path: list[Node] = []
        node: Node | None = element
        while node and (node, is_inside) not in self._known and not self._subject.is_held_by(node):
            path.append(node)
            node = node.parent
        found = self._known.get((node, is_inside), ()) if node else ()
        for node in reversed(path):
            if is_inside:
                found = max(found, tuple(self._inside(node)), key=_weight_of)
            else:
                by_weight = sorted((*found, *self._outside(node)), key=lambda sign: sign.weight)
                found = tuple({sign.region: sign for sign in by_weight}.values())
            self._known[node, is_inside] = found
        return found

    def _outside(self, node: Node) -> Iterator[Sign]:
        blocks = self._blocks
        if region := signs.landmark_of(node):
            yield Sign(region, ENOUGH)
        elif region := self._name_of(node) or self._by_its_shape(node, is_inside=False):
            yield Sign(region, WEAK if region is Region.SIDEBAR else PLAIN)
        elif signs.is_a_narrow_column(node, blocks):
            yield Sign(Region.SIDEBAR, WEAK)
        if signs.is_hidden(node):
            yield Sign(Region.HIDDEN, PLAIN)
        if weight := self._leads_elsewhere(node):
            yield Sign(Region.LINKS, weight)
        if node.first_block >= self._subject.blocks.stop and signs.ends_in_a_copyright(node, blocks):
            yield Sign(Region.FOOTER, STRONG)
        elif node.first_block >= self._end_of_footer and _is_a_box(node):
            yield Sign(Region.DIALOG, PLAIN)
        if signs.is_headed_as_latest(node, blocks):
            yield Sign(Region.SIDEBAR, WEAK)
        if signs.asks_for_consent(node, blocks):
            yield Sign(Region.CONSENT, ENOUGH)

    def _name_of(self, node: Node) -> Region | None:
        """What its classes or its first words call it."""
        if signs.is_labelled_advert(node, self._blocks):
            return Region.PROMOTION
        if signs.is_headed_as_teasers(node, self._blocks):
            return Region.TEASERS
        region = signs.named_region(node)
        is_a_bill_of_fare = region is Region.MENU and signs.lists_prices(node, self._blocks)
        if region in (Region.MENU, Region.PROMOTION) and node.first_block in self._subject.blocks:
            return None if is_a_bill_of_fare or signs.is_a_section(node, self._blocks) else region
        return None if region and (is_a_bill_of_fare or signs.wraps_content(node)) else region

    def _leads_elsewhere(self, node: Node) -> float:
        """Beside a long text, links are a way to other pages. On any other page they may be what it is for."""
        is_text, doubtful = self._subject.is_text, 0 if self._subject.is_document else WEAK
        is_in_a_section = (sequel := self._sequel(node)).is_a_section and not sequel.is_named
        if is_text and not (node.heading or is_in_a_section) and signs.is_a_menu(node, self._blocks):
            return STRONG
        if signs.is_mostly_links(node):
            return doubtful if self._may_go_on(node) else PLAIN
        if node.tag != "p" and node.size < 2 * SHORT_TEXT and (node.linked or signs.has_controls(node)):
            is_apart = is_text or self._subject.is_records or node.first_block not in self._subject.frame
            return doubtful if self._may_go_on(node) else PLAIN if is_apart else WEAK
        return 0

    def _may_go_on(self, node: Node) -> bool:
        """It is in a list that the text may only introduce."""
        subject, sequel = self._subject, self._sequel(node)
        is_open = self._is_an_introduction and not (subject.has_main or subject.is_document)
        follows = (subject.has_main or sequel.follows) and (is_open or sequel.is_bare)
        return not sequel.is_named and (follows or sequel.is_long or sequel.is_a_section)

    def may_be_the_list(self, node: Node) -> bool:
        return (sequel := self._sequel(node)).is_long and not sequel.is_named

    @cached_property
    def _is_an_introduction(self) -> bool:
        """The subject may only lead up to a list."""
        return not (self._subject.is_records or self._is_a_product)

    def _sequel(self, element: Node) -> _Sequel:
        subject, blocks = self._subject, self._blocks
        path = list(
            takewhile(lambda each: each not in self._sequels and not subject.is_held_by(each), element.outward())
        )
        found = self._sequels.get(path[-1].parent if path else element, _Sequel())
        for node in reversed(path):
            is_after = node.first_block >= subject.blocks.stop and (
                not subject.has_main or node.first_block in subject.frame
            )
            is_bare = is_after and node.linked > 0 and _is_a_bare_list(node)
            is_a_list = is_bare or (is_after and signs.is_mostly_links(node))
            is_long = is_a_list and self._is_an_introduction and node.size > _MUCH * subject.size
            is_a_section = is_after and subject.has_main and node.linked > 0 and signs.is_a_section(node, blocks)
            found = self._sequels[node] = _Sequel(
                found.is_named or bool(signs.named_region(node)) or signs.is_a_narrow_column(node, blocks),
                found.is_bare or is_bare,
                found.follows or (is_a_list and node.first_block <= subject.blocks.stop + 1),
                found.is_long or is_long,
                found.is_a_section or is_a_section,
            )
        return found

    @cached_property
    def _end_of_footer(self) -> int:
        """What comes after the footer is laid over the page: chat boxes, pop-ups and the like."""
        last = range(len(self._blocks) - 1, max(self._subject.blocks.stop, len(self._blocks) - _LAST_LINES) - 1, -1)
        return next((n + 1 for n in last if signs.is_a_copyright(self._blocks[n].text)), len(self._blocks))

    def _inside(self, node: Node) -> Iterator[Sign]:
        """A name or a landmark, and the links or buttons that bear it out."""
        landmark, blocks = signs.landmark_of(node), self._blocks
        region = landmark or self._name_of(node) or self._by_its_shape(node, is_inside=True)
        if region is None or (region in _ONLY_OUTSIDE and not landmark) or self._is_the_content(node, region):
            return
        yield Sign(region, PLAIN)
        is_a_call = region is Region.PROMOTION and node.size <= SHORT_TEXT and (node.linked or signs.has_controls(node))
        if signs.asks_for_consent(node, blocks):
            yield Sign(Region.CONSENT, PLAIN)
        elif signs.is_mostly_links(node) or (region is Region.TEASERS and self._has_teasers_links(node)):
            yield Sign(Region.LINKS, PLAIN)
        elif is_a_call or signs.is_labelled_advert(node, blocks):
            yield Sign(Region.PROMOTION, PLAIN)

    def _has_teasers_links(self, node: Node) -> bool:
        """A card with a button may be named `popular` too, as a price plan is, but a teaser begins with its link."""
        if node.linked < _TEASER_LINKS * node.size:
            return False
        return len(node.source.css("a")) > 2 or signs.leads_with_a_link(node, self._blocks)

    def _by_its_shape(self, node: Node, *, is_inside: bool) -> Region | None:
        """A menu between a document's title and its text, or one of several other products on a product's page."""
        subject, parent = self._subject, node.parent
        if not (node.linked and parent):
            return None
        if (
            is_inside
            and subject.is_document
            and node.end_block <= subject.core.first_block
            and node.height >= _LEAST_ENTRIES
        ):
            is_boxed = node.tag not in ("ul", "ol") and node.linked >= 0.8 * node.size
            return Region.MENU if is_boxed and not self._is_a_product else None
        is_a_card = node.size < SHORT_TEXT and node.tag != "tr" and parent.size < _MUCH * subject.size
        if is_a_card and self._is_a_product and node.source.css_first("a img") and signs.has_a_twin(node, self._blocks):
            return Region.TEASERS
        return None

    def _is_the_content(self, node: Node, region: Region) -> bool:
        """It is much of the subject, or one card of several, as classified "ads" and a restaurant's "menu" are."""
        subject = self._subject
        if signs.is_a_slider(node) and not (subject.is_text or self._is_a_product):
            return True
        if region is Region.TEASERS or node.tag == "nav":
            return not subject.is_text and node.size > subject.size - SHORT_TEXT > 0
        if node.size > max(_MUCH * subject.size, SHORT_TEXT):
            return True
        return not subject.is_text and signs.has_a_twin(node, self._blocks)

    @cached_property
    def _is_a_product(self) -> bool:
        title, blocks = self._subject.title, self._blocks
        return signs.declares_a_product(blocks[0].root) or (
            title is not None and signs.shows_its_own_price(title, blocks)
        )


def _is_a_box(node: Node) -> bool:
    """It is no paragraph, list or table that someone wrote straight into the page."""
    return node.tag in ("div", "span", "section") and not (node.height == 1 and node.source.css_first("p"))


def _is_a_bare_list(node: Node) -> bool:
    """It has no pictures, as teasers do."""
    return node.source.css_first("ul, ol") is not None and node.source.css_first("img") is None


def _weight_of(found: tuple[Sign, ...]) -> float:
    return sum(sign.weight for sign in found)
