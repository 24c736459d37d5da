"""Says whether a block is part of the page's subject or stands around it, in a menu, a footer, teasers and the like.

It adds up evidence: how far the block is from the subject, and the signs on the elements round it. No sign but a
landmark is enough by itself, so a class name never decides.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from itertools import islice, takewhile
from typing import NamedTuple

from feedscout.page.blocks import Block, Line
from feedscout.page.main_content import (
    MENU_NAMES,
    PAGE_TAGS,
    heads_teasers,
    is_hidden,
    is_in_an_item,
    is_navigation,
    kind_words,
    names_teasers,
)
from feedscout.page.nodes import Node
from feedscout.page.page import Page, fact
from feedscout.page.subject import Subject, subject_of
from feedscout.text.words import any_word, word_set


class Region(StrEnum):
    """Each value is the reason that the user is given. Where signs disagree, the earlier one names the region."""

    CONSENT = "a consent notice"
    PROMOTION = "a promotion or an advert"
    TEASERS = "teasers for other pages"
    FOOTER = "the footer"
    MENU = "a menu"
    HEADER = "the header"
    DIALOG = "a pop-up"
    SIDEBAR = "a sidebar"
    HIDDEN = "hidden text"
    LINKS = "links beside the content"


class Sign(NamedTuple):
    region: Region
    weight: float


ENOUGH = 2.0
_WEAK, _MENU = 0.5, 1.5
_IN_FRAME, _OUTSIDE = 0.5, 1.0


@dataclass(frozen=True)
class Standing:
    """Where a block stands. The default is the subject."""

    distance: float = 0
    signs: tuple[Sign, ...] = ()
    is_above: bool = False
    """It comes before the subject."""
    is_selling: bool = False
    """It has the words of a promotion."""

    @property
    def is_outside(self) -> bool:
        return self.distance == _OUTSIDE

    @property
    def is_in_a_menu(self) -> bool:
        """More than a name says so."""
        return any(sign.region in (Region.MENU, Region.LINKS) and sign.weight >= _MENU for sign in self.signs)

    @property
    def has_a_landmark(self) -> bool:
        return any(sign.weight >= ENOUGH for sign in self.signs)

    @property
    def evidence(self) -> float:
        return self.distance + _weight_of(self.signs)

    @property
    def is_around(self) -> bool:
        return self.evidence >= ENOUGH

    @property
    def regions(self) -> set[Region]:
        return {sign.region for sign in self.signs}

    @property
    def region(self) -> Region:
        return next((region for region in Region if region in self.regions), Region.LINKS)


def standing_of(line: Line, page: Page | None) -> Standing:
    """All that a selector chose is subject, and so is text that is no HTML."""
    if page is None or page.selector or not isinstance(line, Block) or line.root.tag not in PAGE_TAGS:
        return Standing()
    subject = subject_of(page)
    distance = 0 if line.number in subject.blocks else _IN_FRAME if line.number in subject.frame else _OUTSIDE
    signs = _signs(page).round(line.element, is_inside=not distance)
    if is_selling := bool(distance and len(line.text) < _SMALL_BOX / 2 and _SELLING.search(line.text)):
        signs = (*signs, Sign(Region.PROMOTION, 1))
    return Standing(distance, signs, line.number < subject.blocks.start, is_selling)


_NAMES = {
    Region.CONSENT: word_set("cookie cookies consent gdpr cmp onetrust cookiebot"),
    Region.PROMOTION: word_set(
        """ad ads advert adverts advertisement adsbygoogle sponsor sponsored werbung anzeige promo promotion cta
        newsletter subscribe signup testimonial testimonials"""
    ),
    Region.MENU: MENU_NAMES - {"header", "footer", "sidebar"}
    | word_set("pagination pager toc share sharing social language languages lang locale toolbar"),
    Region.FOOTER: word_set("footer foot copyright colophon"),
    Region.HEADER: word_set("header masthead topbar banner ticker"),
    Region.DIALOG: word_set("modal popup dialog overlay tooltip drawer offcanvas"),
    Region.SIDEBAR: word_set("sidebar sidebars aside rail widget widgets"),
}
_SLIDER_NAMES = word_set("carousel slider swiper slick")
_ONLY_OUTSIDE = (Region.FOOTER, Region.HEADER, Region.DIALOG)
"""Within the subject, these name the parts of a card or an accordion."""
_NARROW_COLUMN = re.compile(r"(?<!\S)(?:col-(?:md|lg|xl)|large|medium)-[234](?!\S)")
_ROLES = {"banner": Region.HEADER, "contentinfo": Region.FOOTER, "dialog": Region.DIALOG}
_ROLES |= {"alertdialog": Region.DIALOG, "tooltip": Region.DIALOG}
_TAGS = {"header": Region.HEADER, "footer": Region.FOOTER, "dialog": Region.DIALOG}
_CONTROLS = "button, [role=button], input:not([type=hidden]), select"
_COPYRIGHT = re.compile(r"©|\(c\) ?\d{4}|copyright \d{4}|rights reserved", re.IGNORECASE)
_ABOUT_COOKIES = re.compile(r"cookie|ciastecz|süti|eväste|çerez|куки|クッキー|쿠키", re.IGNORECASE)
_ANSWER = re.compile(
    any_word(
        r"""accept\w* agree allow reject decline deny got_it ok(?:ay)? dismiss understand akzeptieren zustimmen ablehnen
        einverstanden verstanden refuser acept\w+ rechazar accett\w+ rifiuta aceit\w+ akkoord akcept\w+ godkänn
        elfogad\w* souhlasím принять согласен""",
        "同意 承諾 接受 동의",
    ),
    re.IGNORECASE,
)
_SELLING = re.compile(
    r"\d ?% ?(?:off|rabatt|de\b)|[-−–]\d\d ?%|"
    + any_word(
        r"""free_(?:shipping|delivery|trial|returns) (?:for|is)_free save (?:special|limited|exclusive)_(?:offer|time)
        sale discounts? coupons? promo deals? try introducing announcing launch\w* sign_up subscribe newsletter join
        webinar get_started (?:our|the)_app (?:shop|book|order|register|buy)_now is_(?:here|live) now_(?:available|live)
        gratis kostenlos\w* rabatt angebot sparen gratuite?s? soldes offre découvr\w+ essayez profitez ofertas?
        descuentos? rebajas sconto offerta grátis desconto korting promocja скидк\w+ бесплатн\w+""",
        "無料 セール キャンペーン 优惠 免费 할인 무료",
    ),
    re.IGNORECASE,
)
_ADVERT_LABEL = re.compile(
    r"\W*(?:ad|advert(?:isement)?|sponsored(?: (?:by .{1,40}|content|links?|post))?|promoted|paid (?:content|post)"
    r"|anzeige|werbung|publicité|publicidade?|pubblicità|advertentie|reklama|annons|hirdetés|реклама|広告|广告"
    r"|광고)\s?(?:\W*$|[:|·–—-]\s)",
    re.IGNORECASE,
)
_PRODUCT_TYPE = re.compile(r'"@type"\s*:\s*"Product"')
_SMALL_BOX = 600
_MENU_ENTRY = 25
_MUCH = 0.4
_DENSE, _TEASER_LINKS = 0.4, 0.15
"""Shares of an element's text that are in links."""
_NEAR = 12


@fact
def _signs(page: Page) -> "_Signs":
    return _Signs(page.blocks, subject_of(page))


class _Signs:
    """Finds the signs on the elements round the blocks that are asked about, once for each element."""

    def __init__(self, blocks: list[Block], subject: Subject) -> None:
        self._blocks, self._subject = blocks, subject
        self._known: dict[tuple[Node, bool], tuple[Sign, ...]] = {}

    @cached_property
    def _is_a_product(self) -> bool:
        root = self._blocks[0].root.source
        declared = sum(len(_PRODUCT_TYPE.findall(each.text())) for each in root.css('script[type$="ld+json"]'))
        return declared == 1 or root.css_first('meta[property="og:type"][content$=product i]') is not None

    def round(self, element: Node, *, is_inside: bool) -> tuple[Sign, ...]:
        """Outside the subject, the signs of all elements add up. Inside it, one element must have them all."""
        path: list[Node] = []
        node: Node | None = element
        while node and (node, is_inside) not in self._known and not self._subject.is_held_by(node):
            path.append(node)
            node = node.parent
        signs = self._known.get((node, is_inside), ()) if node else ()
        for node in reversed(path):
            if is_inside:
                signs = max(signs, tuple(self._inside(node)), key=_weight_of)
            else:
                by_weight = sorted((*signs, *self._outside(node)), key=lambda sign: sign.weight)
                signs = tuple({sign.region: sign for sign in by_weight}.values())
            self._known[node, is_inside] = signs
        return signs

    def _outside(self, node: Node) -> Iterator[Sign]:
        if region := _landmark(node):
            yield Sign(region, ENOUGH)
        elif region := _named(node) or self._headed(node):
            yield Sign(region, _WEAK if region is Region.SIDEBAR else 1)
        elif _NARROW_COLUMN.search(node.get("class")):
            yield Sign(Region.SIDEBAR, _WEAK)
        if self._is_an_advert(node, None):
            yield Sign(Region.PROMOTION, 1)
        if is_hidden(node):
            yield Sign(Region.HIDDEN, 1)
        if weight := self._leads_elsewhere(node):
            yield Sign(Region.LINKS, weight)
        if self._ends_in_a_copyright(node):
            yield Sign(Region.FOOTER, 1)
        if self._asks_for_consent(node):
            yield Sign(Region.CONSENT, ENOUGH)

    def _inside(self, node: Node) -> Iterator[Sign]:
        """A name or a landmark, and the links or buttons that bear it out."""
        landmark = _landmark(node)
        region = landmark or _named(node) or self._headed(node) or self._sells_another_product(node)
        if region is None or (region in _ONLY_OUTSIDE and not landmark) or self._is_the_content(node, region):
            return
        yield Sign(region, 1)
        if self._asks_for_consent(node):
            yield Sign(Region.CONSENT, 1)
        elif node.linked >= (_TEASER_LINKS if region is Region.TEASERS else _DENSE) * node.size:
            yield Sign(Region.LINKS, 1)
        elif self._is_an_advert(node, region):
            yield Sign(Region.PROMOTION, 1)

    def _is_an_advert(self, node: Node, named: Region | None) -> bool:
        """A small box with the label that the law asks for, or one that is named a promotion and calls to action."""
        if node.size > _SMALL_BOX / 2:
            return False
        if _ADVERT_LABEL.match(self._blocks[node.first_block].text):
            return True
        return named is Region.PROMOTION and bool(node.linked or _has_controls(node))

    def _sells_another_product(self, node: Node) -> Region | None:
        """On a product's own page, it is one of several cards with a link and a picture."""
        is_small = node.size < _SMALL_BOX / 2 and node.parent and node.parent.size < _MUCH * self._subject.size
        if not (is_small and node.linked and node.tag != "tr" and self._is_a_product):
            return None
        return Region.TEASERS if node.source.css_first("a img") and has_a_twin(node, self._blocks) else None

    def _is_the_content(self, node: Node, region: Region) -> bool:
        """It is much of the subject, or one card of several, as classified "ads" and a restaurant's "menu" are."""
        is_a_slider = not _SLIDER_NAMES.isdisjoint(kind_words(node))
        if is_a_slider and not (self._subject.is_text or self._is_a_product):
            return True
        if region is Region.TEASERS or node.tag == "nav":
            return node.size > self._subject.size - _SMALL_BOX / 2 > 0 and not self._subject.is_text
        if node.size > _MUCH * self._subject.size and node.size > _SMALL_BOX / 2:
            return True
        return not self._subject.is_text and has_a_twin(node, self._blocks)

    def _headed(self, node: Node) -> Region | None:
        is_headed = node.linked and node.height > 1 and heads_teasers(self._blocks[node.first_block].text)
        return Region.TEASERS if is_headed else None

    def _leads_elsewhere(self, node: Node) -> float:
        """Beside a long text, links are a way to other pages. On any other page they may be what it is for."""
        is_text = self._subject.is_text
        if node.linked >= _DENSE * node.size or node.tag == "select":
            if is_text and self._is_a_menu(node):
                return _MENU
            return _WEAK if self._may_go_on(node) else 1
        if node.size < _SMALL_BOX and (node.linked or _has_controls(node)):
            return 1 if is_text else _WEAK
        return 0

    def _may_go_on(self, node: Node) -> bool:
        """Where no `main` says that the subject has ended, a list that follows it directly may be its documents."""
        subject, end = self._subject, self._subject.blocks.stop
        boxes = [] if subject.has_main else list(takewhile(lambda each: not subject.is_held_by(each), node.outward()))
        follows = any(end <= each.first_block <= end + 1 and each.linked >= _DENSE * each.size for each in boxes)
        return follows and not any(map(_named, boxes))

    def _is_a_menu(self, node: Node) -> bool:
        """Its entries are short, and have no dates or numbers as documents and posts do."""
        first = self._first_blocks(node)
        is_short = node.size <= _MENU_ENTRY * max(node.height, len(node.source.css("a")))
        return is_short and 2 * sum(any(map(str.isdigit, each.text)) for each in first) < len(first)

    def _first_blocks(self, node: Node) -> list[Block]:
        return self._blocks[node.first_block : min(node.end_block, node.first_block + 20)]

    def _ends_in_a_copyright(self, node: Node) -> bool:
        last = self._blocks[max(node.first_block, node.end_block - 5) : node.end_block]
        return node.first_block >= self._subject.blocks.stop and any(_COPYRIGHT.search(each.text) for each in last)

    def _asks_for_consent(self, node: Node) -> bool:
        """It speaks of cookies and asks for an answer. A policy's section on cookies only speaks of them."""
        if not any(_ABOUT_COOKIES.search(each.text) for each in self._first_blocks(node) if not each.is_mostly_link):
            return False
        controls = node.source.css(f"{_CONTROLS}, a")[:200]
        texts = (each.text(strip=True) or each.attributes.get("value") or "" for each in controls)
        return any(len(text) < 40 and _ANSWER.search(text) for text in texts)


def _weight_of(signs: tuple[Sign, ...]) -> float:
    return sum(sign.weight for sign in signs)


def _landmark(node: Node) -> Region | None:
    """An article or a card may have a header and a footer of its own."""
    if is_navigation(node):
        return Region.MENU
    if node.tag in ("header", "footer") and is_in_an_item(node):
        return None
    return _ROLES.get(node.get("role")) or _TAGS.get(node.tag)


def _named(node: Node) -> Region | None:
    words = kind_words(node)
    if names_teasers(words) or not _SLIDER_NAMES.isdisjoint(words):
        return Region.TEASERS
    is_aside = node.tag == "aside" or node.get("role") == "complementary"
    named = (region for region, names in _NAMES.items() if not names.isdisjoint(words))
    return next(named, Region.SIDEBAR if is_aside else None)


def _has_controls(node: Node) -> bool:
    return node.source.css_first(_CONTROLS) is not None


def has_a_twin(node: Node, blocks: Sequence[Block]) -> bool:
    """The text just before or after it is in a sibling from the same template."""
    beside = (blocks[n] for n in (node.first_block - 1, node.end_block) if 0 <= n < len(blocks))
    return any(other.is_like(node) for block in beside for other in islice(block.element.outward(), _NEAR))
