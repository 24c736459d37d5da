"""Which parts of a page stand around its content. A name is evidence, never a verdict: see margins.py."""

from collections.abc import Sequence
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from feedscout.filters.content import Line
from feedscout.filters.layout import Box, PlacedLine
from feedscout.noise import labels
from feedscout.noise.landmarks import ARTICLE, PAGE_TAGS, Landmarks
from feedscout.noise.spans import word_count


class Kind(StrEnum):
    """Each value is the reason that the user is given."""

    CONSENT = "a cookie banner"
    ADVERT = "an advert"
    WEATHER = "the weather, in a corner of the page"
    ROTATOR = "a rotating promotion, quote or tip"
    PROMPT = "a prompt to subscribe, chat or give feedback"
    TEASERS = "a teaser for another page"
    WIDGET = "an embedded widget"
    NOTICE = "a badge that says all is well, with no other state in its place"
    MENU = "a menu or sidebar"
    MARGIN = "a link outside the content"


class Region(NamedTuple):
    kind: Kind
    box: Box
    is_inside: bool
    """It lies within the content, so more proof is needed."""


_RANK = list(Kind)
_MENU_ROLES = {"navigation", "menu", "menubar", "search", "toolbar"}
_EDGE_ROLES = {"banner", "contentinfo", "complementary", "dialog"}
_NEAR = 12
_SHORT_LINK = 25
_TITLE_WORDS = 5
_LARGEST_BOX = 1500
"""Characters of unlinked text. An advert or a plain banner with more is content that was badly named."""


class Regions:
    """The regions of one version of a page, worked out only for the lines that are asked about."""

    def __init__(self, lines: Sequence[Line]) -> None:
        self._page = Landmarks(lines)
        self._known: dict[Box, Region | None] = {}

    def of(self, line: Line) -> Region | None:
        if not isinstance(line, PlacedLine):
            return None
        path = []
        box: Box | None = line.box
        while box and box not in self._known:
            path.append(box)
            box = box.parent
        region = self._known[box] if box else None
        for box in reversed(path):
            region = self._known[box] = self._region(box, region, line)
        return region

    def is_outside(self, line: Line) -> bool:
        """It stands beside the content of a long page, or above its title, and is not marked as a notice."""
        if not isinstance(line, PlacedLine) or line.root.tag not in PAGE_TAGS or line.root.prose < ARTICLE:
            return False
        if (region := self.of(line)) and region.kind is Kind.NOTICE:
            return False
        if self._page.content and not (region or self._page.declared) and line.number >= self._page.content.end:
            return False
        if self._page.content:
            return not self._page.is_in_content(line.box)
        return (
            bool(self._page.title and line.number < self._page.title.start) or self._page.body not in line.box.outward()
        )

    def _region(self, box: Box, around: Region | None, line: PlacedLine) -> Region | None:
        if box.parent is None or box.tag in PAGE_TAGS or box in self._page.around_content:
            return None
        if around and around.kind in (Kind.CONSENT, Kind.ADVERT):
            return around
        names = labels.own_names(box)
        is_inside = line.root.tag not in PAGE_TAGS or self._page.is_in_content(box)
        kind = self._intruder(box, names, is_inside, line)
        if line.root.tag not in PAGE_TAGS:  # within what a selector picked, menus and teasers are wanted too
            is_foreign = kind in (Kind.CONSENT, Kind.ADVERT) and not labels.is_named_intruder(line.root)
            return Region(kind, box, True) if kind and is_foreign and box.size < line.root.size else None
        if not kind and labels.is_a_notice(box, names):
            return None if is_inside else Region(Kind.NOTICE, box, is_inside)
        if around and around.kind is Kind.NOTICE and not (box.linked and labels.is_widget(box, names)):
            return around
        kind = kind or self._furniture(box, names, is_inside, line)
        if kind and self._is_most_of_the_page(box, line.root):
            return around
        if not kind and self._is_margin(box) and not self._may_go_on(box, line):
            kind = Kind.MARGIN
        return Region(kind, box, is_inside) if kind and not (around and _outranks(around.kind, kind)) else around

    def _intruder(self, box: Box, names: set[str], is_inside: bool, line: PlacedLine) -> Kind | None:
        """What was put into the page from elsewhere."""
        if labels.is_consent_banner(box, names, line.sheet, is_inside=is_inside):
            return Kind.CONSENT
        if box.prose > _LARGEST_BOX or box in self._page.around_title:
            return None
        if labels.is_labelled_advert(box, names, line.sheet):
            return Kind.ADVERT
        if labels.is_prompt(box, names):
            return Kind.PROMPT
        is_beside = self._page.content is not None and not is_inside
        if is_beside and labels.is_weather(box, names):
            return Kind.WEATHER
        return Kind.ROTATOR if labels.is_rotator(box, names, line.sheet, is_beside=is_beside) else None

    def _furniture(self, box: Box, names: set[str], is_inside: bool, line: PlacedLine) -> Kind | None:
        role, is_linky = box.node.attributes.get("role"), box.linked >= box.size / 2
        if box.tag == "nav" or role in _MENU_ROLES:
            return Kind.MENU
        if box not in self._page.around_title and labels.holds_teasers(box, names, line.sheet):
            return Kind.TEASERS
        if labels.is_widget(box, names):
            return Kind.WIDGET
        is_in_an_item = any(outer.tag in ("article", "section", "li") for outer in islice(box.outward(), _NEAR))
        if is_inside and box.tag == "aside":
            return Kind.TEASERS if box.linked >= box.size / 4 else None
        if is_inside:
            return Kind.MENU if box.tag == "footer" and box.linked > 0.8 * box.size and not is_in_an_item else None
        if box.tag == "aside" or role in _EDGE_ROLES or (box.tag in ("header", "footer") and not is_in_an_item):
            return Kind.MENU
        is_a_list = is_linky and box.height >= 3 and box not in self._page.around_title and not is_in_an_item
        return Kind.MENU if is_a_list and names & labels.MENU_NAMES else None

    def _is_margin(self, box: Box) -> bool:
        """Beside a text, any link is a way elsewhere. A front page's lead story may stand outside its main element."""
        if box in self._page.around_title and box.tag != "h1" and box.height <= _NEAR:  # a banner above `main`
            return False
        if self._page.content is None:
            is_beside = (
                bool(self._page.title and box.end <= self._page.title.start) and box.parent in self._page.around_title
            )
        else:
            is_beside = box.parent in self._page.around_content and box.parent is not self._page.content
        is_about_text = self._page.content is not None and self._page.content.prose >= self._page.content.size / 2
        is_a_menu = box.linked >= box.size / 2 and box.size <= _SHORT_LINK * box.height
        return is_beside and (is_about_text or is_a_menu)

    def _may_go_on(self, box: Box, line: PlacedLine) -> bool:
        """Where the content's end is only a guess, what follows it is content too unless it is named otherwise."""
        content = self._page.content
        if content is None or self._page.declared or box.start < content.end:
            return False
        lines = line.sheet[box.start : box.end]
        is_a_menu = box.linked >= box.size / 2 and all(word_count(each.text) < _TITLE_WORDS for each in lines)
        return not (is_a_menu or labels.own_names(box) & labels.EDGE_NAMES)

    def _is_most_of_the_page(self, box: Box, page: Box) -> bool:
        """Then the page exists for it, whatever it is called."""
        is_large = box.size > 0.6 * page.size and (box.size > 500 or page.size - box.size < 30)
        return is_large and (self._page.content is None or self._page.is_in_content(box))


def _outranks(outer: Kind, inner: Kind) -> bool:
    return _RANK.index(outer) <= _RANK.index(inner)
