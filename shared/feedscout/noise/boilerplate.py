"""Labels a block as a menu, a cookie banner, an advert, teasers or other boilerplate.

`boilerplate_changes` decides which changes there are noise.
"""

import re
from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from feedscout.page.main_content import (
    ARTICLE,
    EDGE_NAMES,
    MENU_NAMES,
    PAGE_TAGS,
    Landmarks,
    heads_teasers,
    is_boilerplate,
    is_in_an_item,
    is_navigation,
    kind_words,
    landmarks_of,
    names_teasers,
)
from feedscout.page.nodes import Block, Line, Node
from feedscout.page.page import Page, fact
from feedscout.text.words import any_word, word_count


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
    node: Node
    is_inside: bool
    """It lies within the content, so more proof is needed."""


_RANK = list(Kind)
_NEAR = 12
_SHORT_LINK = 25
_TITLE_WORDS = 5
_LARGEST_BOX = 1500
"""Characters of unlinked text. An advert or a plain banner with more is content that was badly named."""

_CONSENT_NAMES = {"cookie", "cookies", "consent", "gdpr", "cmp", "cc", "cky", "cmplz"}
_CONSENT_VENDORS = re.compile(
    r"onetrust|cookiebot|didomi|usercentrics|truste|osano|iubenda|tarteaucitron|klaro|cookie(?:consent|banner|bar|notice)"
)
_OVERLAY_NAMES = {"banner", "bar", "popup", "modal", "dialog", "overlay", "window", "toast"}
_POLICY_NAMES = {"policy", "declaration", "statement"}
_ABOUT_COOKIES = re.compile(r"cookie|consent|tracking|einwillig|ciastecz|süti|куки|クッキー|쿠키", re.IGNORECASE)
_ANSWER = re.compile(
    any_word(
        r"""accept\w* agree allow reject decline deny got_it ok(?:ay)? dismiss understand akzeptieren zustimmen ablehnen
        einverstanden verstanden refuser acept\w+ rechazar accett\w+ rifiuta aceit\w+ akkoord akcept\w+ godkänn
        elfogad\w* souhlasím принять согласен""",
        "同意 承諾 接受 동의",
    ),
    re.IGNORECASE,
)
_ADVERT_NAMES = {"ad", "ads", "advert", "adverts", "advertisement", "advertising", "sponsored", "werbung", "anzeige"}
_ADVERT_NETWORKS = {"adsbygoogle", "adslot", "adunit", "dfp", "outbrain", "taboola", "carbonads", "ethicalads"}
_ADVERT_LABEL = re.compile(
    r"\W*(?:ad|advert(?:isement)?|sponsored(?: (?:by .{1,40}|content|links?|post))?|promoted|paid (?:content|post)"
    r"|anzeige|(?:eigen)?werbung|publicité|publicidade?|pubblicità|advertentie|reklama|annons|hirdetés|реклама|広告|广告"
    r"|광고)\s?(?:\W*$|[:|·–—-]\s)",
    re.IGNORECASE,
)
_ROTATOR_NAMES = {"promo", "sponsor", "testimonial", "testimonials", "random", "rotator", "rotating", "qotd", "fortune"}
_QUOTE_NAMES = {"testimonial", "testimonials", "qotd", "rotator", "rotating"}
_SUBJECT_NAMES = {"advertising", "sponsored", "sponsor", "werbung", "anzeige", "promo", "random", "fortune"}
_ROTATOR_LABEL = re.compile(r"\W*(?:((?:quote|tip|fact|joke|thought) of the day)|did you know|random \w+)\b", re.I)
_PROMPT_NAMES = {"newsletter", "subscribe", "survey", "feedback", "chat", "chatbot", "helpful"}
_WIDGET_NAMES = {"twitter", "facebook", "instagram", "addthis", "sharethis", "share", "sharing", "social", "disqus"}
_BUTTON_NAMES = {"buttons", "icons", "toolbox"}
_EMBED_NAMES = {"mapboxgl", "maplibregl", "leaflet", "gm", "goog", "grecaptcha", "intercom", "livechat"}
_NOTICE_NAMES = {"alert", "alerts", "notice", "status", "incident", "warning", "emergency", "announcement"}
_WEATHER_NAMES = {"weather", "wetter", "meteo"}
_LABEL = 60


def region_of(line: Line, page: Page | None) -> Region | None:
    """None for content, and for a line that is no block of the page."""
    return _classifier(page).region_of(line) if page and isinstance(line, Block) else None


def is_outside(line: Line, page: Page | None) -> bool:
    """It stands beside the content of a long page, or above its title, and is not marked as a notice."""
    if not (page and isinstance(line, Block)) or line.root.tag not in PAGE_TAGS or line.root.prose < ARTICLE:
        return False
    if (region := region_of(line, page)) and region.kind is Kind.NOTICE:
        return False
    marks = landmarks_of(page)
    if marks.content:
        may_go_on = not (region or marks.is_declared) and line.number >= marks.content.end_block
        return not (may_go_on or marks.is_in_content(line.element))
    return bool(marks.title and line.number < marks.title.first_block) or not marks.body.holds(line.element)


@fact
def _classifier(page: Page) -> "_Classifier":
    return _Classifier(page.blocks, landmarks_of(page))


class _Classifier:
    """Classifies only the elements around the blocks that are asked about."""

    def __init__(self, blocks: Sequence[Block], marks: Landmarks) -> None:
        self._blocks, self._marks = blocks, marks
        self._known: dict[Node, Region | None] = {}

    def region_of(self, block: Block) -> Region | None:
        path = []
        node: Node | None = block.element
        while node and node not in self._known:
            path.append(node)
            node = node.parent
        region = self._known[node] if node else None
        for node in reversed(path):
            region = self._known[node] = self._region(node, region, block.root)
        return region

    def _region(self, node: Node, around: Region | None, root: Node) -> Region | None:
        if node.parent is None or node.tag in PAGE_TAGS or self._marks.holds_content(node):
            return None
        if around and around.kind in (Kind.CONSENT, Kind.ADVERT):
            return around
        names = kind_words(node)
        is_inside = root.tag not in PAGE_TAGS or self._marks.is_in_content(node)
        kind = self._insert_kind(node, names, is_inside)
        if root.tag not in PAGE_TAGS:  # within what a selector picked, menus and teasers are wanted too
            is_foreign = kind in (Kind.CONSENT, Kind.ADVERT) and not _is_named_advert_or_consent(root)
            return Region(kind, node, True) if kind and is_foreign and node.size < root.size else None
        if not kind and _is_a_notice(node, names):
            return None if is_inside else Region(Kind.NOTICE, node, is_inside)
        if around and around.kind is Kind.NOTICE and not (node.linked and _is_widget(node, names)):
            return around
        kind = kind or self._frame_kind(node, names, is_inside)
        if kind and self._is_most_of_the_page(node, root):
            return around
        if not kind and self._is_margin(node, node.parent) and not self._may_go_on(node):
            kind = Kind.MARGIN
        return Region(kind, node, is_inside) if kind and not (around and _outranks(around.kind, kind)) else around

    def _insert_kind(self, node: Node, names: set[str], is_inside: bool) -> Kind | None:
        """What was put into the page from elsewhere."""
        if _is_consent_banner(node, names, self._blocks, is_inside=is_inside):
            return Kind.CONSENT
        if node.prose > _LARGEST_BOX or self._marks.holds_title(node):
            return None
        if _is_labelled_advert(node, names, self._blocks):
            return Kind.ADVERT
        if _is_prompt(node, names):
            return Kind.PROMPT
        is_beside = self._marks.content is not None and not is_inside
        if is_beside and _is_weather(node, names):
            return Kind.WEATHER
        return Kind.ROTATOR if _is_rotator(node, names, self._blocks, is_beside=is_beside) else None

    def _frame_kind(self, node: Node, names: set[str], is_inside: bool) -> Kind | None:
        if is_navigation(node):
            return Kind.MENU
        is_headed = node.linked > node.size / 8 and heads_teasers(self._blocks[node.first_block].text)
        if node.linked and (is_headed or names_teasers(names)) and not self._marks.holds_title(node):
            return Kind.TEASERS
        if _is_widget(node, names):
            return Kind.WIDGET
        if is_inside and node.tag == "aside":
            return Kind.TEASERS if node.linked >= node.size / 4 else None
        if is_inside:
            is_links = node.tag == "footer" and node.linked > 0.8 * node.size
            return Kind.MENU if is_links and not is_in_an_item(node) else None
        is_a_list = node.linked >= node.size / 2 and node.height >= 3 and not self._marks.holds_title(node)
        return (
            Kind.MENU
            if is_boilerplate(node) or (is_a_list and names & MENU_NAMES and not is_in_an_item(node))
            else None
        )

    def _is_margin(self, node: Node, parent: Node) -> bool:
        """Beside a text, any link is a way elsewhere. A front page's lead story may stand outside its main element."""
        marks, content = self._marks, self._marks.content
        if marks.holds_title(node) and node.tag != "h1" and node.height <= _NEAR:  # a banner above `main`
            return False
        if content is None:
            is_beside = bool(marks.title and node.end_block <= marks.title.first_block) and marks.holds_title(parent)
        else:
            is_beside = marks.holds_content(parent) and parent is not content
        is_about_text = content is not None and content.prose >= content.size / 2
        is_a_menu = node.linked >= node.size / 2 and node.size <= _SHORT_LINK * node.height
        return is_beside and (is_about_text or is_a_menu)

    def _may_go_on(self, node: Node) -> bool:
        """Where the content's end is only a guess, what follows it is content too unless it is named otherwise."""
        content = self._marks.content
        if content is None or self._marks.is_declared or node.first_block < content.end_block:
            return False
        lines = self._blocks[node.first_block : node.end_block]
        is_a_menu = node.linked >= node.size / 2 and all(word_count(each.text) < _TITLE_WORDS for each in lines)
        return not (is_a_menu or kind_words(node) & EDGE_NAMES)

    def _is_most_of_the_page(self, node: Node, root: Node) -> bool:
        """Then the page exists for it, whatever it is called."""
        is_large = node.size > 0.6 * root.size and (node.size > 500 or root.size - node.size < 30)
        return is_large and (self._marks.content is None or self._marks.is_in_content(node))


def _outranks(outer: Kind, inner: Kind) -> bool:
    return _RANK.index(outer) <= _RANK.index(inner)


def _is_consent_banner(node: Node, names: set[str], blocks: Sequence[Line], *, is_inside: bool) -> bool:
    """It speaks of cookies and asks for an answer. A policy's section on cookies only speaks of them."""
    is_overlay = node.tag == "dialog" or "dialog" in node.get("role")
    is_named = bool(names & _CONSENT_NAMES)
    is_vendors = any(map(_CONSENT_VENDORS.fullmatch, names))
    if not (is_overlay or is_named or is_vendors or (node.size < 600 and node.height <= 6 and not is_inside)):
        return False
    if not any(_ABOUT_COOKIES.search(line.text) for line in blocks[node.first_block : node.end_block][:20]):
        return False
    if node.size < 1000 and (is_overlay or (is_named and names & _OVERLAY_NAMES) or (is_vendors and not is_inside)):
        return True
    if is_inside and not is_overlay and (names & _POLICY_NAMES or node.source.css_first("table")):
        return False
    is_bounded = is_overlay or (is_vendors and not is_inside) or node.size < (600 if is_inside else 2000)
    return is_bounded and _asks(node, "button, [role=button], input" + ("" if is_inside else ", a"))


def _asks(node: Node, controls: str) -> bool:
    texts = (node.text(strip=True) or node.attributes.get("value") or "" for node in node.source.css(controls)[:200])
    return any(len(text) < 40 and _ANSWER.search(text) for text in texts)


def _is_labelled_advert(node: Node, names: set[str], blocks: Sequence[Line]) -> bool:
    """The law has adverts labelled. A policy may head a section "Advertisement" too, but does not link most of it."""
    if names & _ADVERT_NETWORKS or "sponsored" in node.get("rel"):
        return True
    is_named = bool(names & _ADVERT_NAMES)
    if is_named and node.linked > node.size / 2 and node.source.css_first("a[href*='//']") and node.height <= 6:
        return True
    label = _ADVERT_LABEL.match(blocks[node.first_block].text)
    is_small = (
        node.size < 400
        and node.height <= 6
        and (node.tag == "aside" or (node.linked > node.size / 3 and node.height <= 3))
    )
    return bool(label) and (is_named or is_small)


def _is_named_advert_or_consent(node: Node) -> bool:
    return bool(kind_words(node) & (_ADVERT_NAMES | _ADVERT_NETWORKS | _CONSENT_NAMES))


def _is_rotator(node: Node, names: set[str], blocks: Sequence[Line], *, is_beside: bool) -> bool:
    """A slot that is meant to show something else each time. Within the text, a name may also be a subject's."""
    label = node.height <= 4 and _ROTATOR_LABEL.match(blocks[node.first_block].text)
    named = names & (_ADVERT_NAMES | _ROTATOR_NAMES)
    if is_beside or node.linked > node.size / 3:
        return bool(named or label)
    is_a_section = not named & _QUOTE_NAMES and node.source.css_first("h1, h2, h3, h4, table")
    return bool((named - _SUBJECT_NAMES and not is_a_section) or "randomquote" in names or (label and label[1]))


def _is_prompt(node: Node, names: set[str]) -> bool:
    """It asks something of the visitor, and most sites show it only now and then."""
    return bool(names & _PROMPT_NAMES) and node.size < 600 and bool(node.source.css_first("button, input, textarea"))


def _is_widget(node: Node, names: set[str]) -> bool:
    """Buttons for sharing, and what a map or a chat draws once its script has run. A section on "sharing" is prose."""
    is_buttons = names & _WIDGET_NAMES and node.size < 150 and (node.linked > node.size / 2 or names & _BUTTON_NAMES)
    is_icon = "materialicons" in names and node.linked  # its text is the name of a picture
    return bool(names & _EMBED_NAMES or is_buttons or is_icon)


def _is_weather(node: Node, names: set[str]) -> bool:
    return bool(names & _WEATHER_NAMES) and node.size < _LABEL and not names & _NOTICE_NAMES


def _is_a_notice(node: Node, names: set[str]) -> bool:
    """Sites put what is urgent above the content."""
    return node.get("role") in ("alert", "status") or bool(names & _NOTICE_NAMES)
