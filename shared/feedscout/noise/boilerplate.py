"""Which parts of a page stand around its content. A name is evidence, never a verdict: see margins.py."""

import re
from collections.abc import Sequence
from enum import StrEnum
from itertools import islice, pairwise
from typing import NamedTuple

from feedscout.page.content import Line
from feedscout.page.layout import Box, PlacedLine
from feedscout.page.regions import ARTICLE, PAGE_TAGS, Landmarks
from feedscout.text.words import any_word, name_words, word_count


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
        names = own_names(box)
        is_inside = line.root.tag not in PAGE_TAGS or self._page.is_in_content(box)
        kind = self._intruder(box, names, is_inside, line)
        if line.root.tag not in PAGE_TAGS:  # within what a selector picked, menus and teasers are wanted too
            is_foreign = kind in (Kind.CONSENT, Kind.ADVERT) and not is_named_intruder(line.root)
            return Region(kind, box, True) if kind and is_foreign and box.size < line.root.size else None
        if not kind and is_a_notice(box, names):
            return None if is_inside else Region(Kind.NOTICE, box, is_inside)
        if around and around.kind is Kind.NOTICE and not (box.linked and is_widget(box, names)):
            return around
        kind = kind or self._furniture(box, names, is_inside, line)
        if kind and self._is_most_of_the_page(box, line.root):
            return around
        if not kind and self._is_margin(box) and not self._may_go_on(box, line):
            kind = Kind.MARGIN
        return Region(kind, box, is_inside) if kind and not (around and _outranks(around.kind, kind)) else around

    def _intruder(self, box: Box, names: set[str], is_inside: bool, line: PlacedLine) -> Kind | None:
        """What was put into the page from elsewhere."""
        if is_consent_banner(box, names, line.sheet, is_inside=is_inside):
            return Kind.CONSENT
        if box.prose > _LARGEST_BOX or box in self._page.around_title:
            return None
        if is_labelled_advert(box, names, line.sheet):
            return Kind.ADVERT
        if is_prompt(box, names):
            return Kind.PROMPT
        is_beside = self._page.content is not None and not is_inside
        if is_beside and is_weather(box, names):
            return Kind.WEATHER
        return Kind.ROTATOR if is_rotator(box, names, line.sheet, is_beside=is_beside) else None

    def _furniture(self, box: Box, names: set[str], is_inside: bool, line: PlacedLine) -> Kind | None:
        role, is_linky = box.node.attributes.get("role"), box.linked >= box.size / 2
        if box.tag == "nav" or role in _MENU_ROLES:
            return Kind.MENU
        if box not in self._page.around_title and holds_teasers(box, names, line.sheet):
            return Kind.TEASERS
        if is_widget(box, names):
            return Kind.WIDGET
        is_in_an_item = any(outer.tag in ("article", "section", "li") for outer in islice(box.outward(), _NEAR))
        if is_inside and box.tag == "aside":
            return Kind.TEASERS if box.linked >= box.size / 4 else None
        if is_inside:
            return Kind.MENU if box.tag == "footer" and box.linked > 0.8 * box.size and not is_in_an_item else None
        if box.tag == "aside" or role in _EDGE_ROLES or (box.tag in ("header", "footer") and not is_in_an_item):
            return Kind.MENU
        is_a_list = is_linky and box.height >= 3 and box not in self._page.around_title and not is_in_an_item
        return Kind.MENU if is_a_list and names & MENU_NAMES else None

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
        return not (is_a_menu or own_names(box) & EDGE_NAMES)

    def _is_most_of_the_page(self, box: Box, page: Box) -> bool:
        """Then the page exists for it, whatever it is called."""
        is_large = box.size > 0.6 * page.size and (box.size > 500 or page.size - box.size < 30)
        return is_large and (self._page.content is None or self._page.is_in_content(box))


def _outranks(outer: Kind, inner: Kind) -> bool:
    return _RANK.index(outer) <= _RANK.index(inner)


MENU_NAMES = {"nav", "navbar", "navigation", "menu", "header", "footer", "sidebar", "breadcrumb", "breadcrumbs"}
EDGE_NAMES = {*MENU_NAMES, "side", "aside", "rail", "widget", "widgets", "right", "bottom", "foot", "secondary"}

_NOT_ITS_KIND = re.compile(r"(?<!\S)(?:(?:tag|category|has|with|no|without)[-_]|\S{0,40}[:\[])\S*")
"""Classes that file a post under a subject, or describe the layout around it."""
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
_TEASER_NAMES = {
    *("related", "recommended", "recommendations", "recommend", "similar", "popular", "trending", "upsell", "upsells"),
    *("crosssell", "suggested", "tweets", "recirculation", "mostread", "mostviewed", "readnext", "alsolike"),
    *("moreposts", "morestories", "morearticles"),
}
_TEASER_LABEL = re.compile(
    r"\W*(?:related|similar|recommended(?: for you| \w+s)?$|read (?:also|next)|also read|more (?:from|stories|like)"
    r"|popular|trending|you (?:may|might|could) (?:also|like|be interested)|(?:customers|people) (?:also|who)"
    r"|frequently bought|most (?:read|popular|viewed)|recently viewed|ähnliche|mehr zum thema|das könnte"
    r"|meistgelesen|à lire aussi|les plus lus|vous aimerez|\w+ (?:similaires|relacionad[oa]s|correlati)"
    r"|te puede interesar|lo más leído|leia também|leggi anche|lees ook|zobacz także|читайте также"
    r"|関連記事|おすすめ|人気記事|相关推荐|관련 기사)",
    re.IGNORECASE,
)
_WIDGET_NAMES = {"twitter", "facebook", "instagram", "addthis", "sharethis", "share", "sharing", "social", "disqus"}
_BUTTON_NAMES = {"buttons", "icons", "toolbox"}
_EMBED_NAMES = {"mapboxgl", "maplibregl", "leaflet", "gm", "goog", "grecaptcha", "intercom", "livechat"}
_NOTICE_NAMES = {"alert", "alerts", "notice", "status", "incident", "warning", "emergency", "announcement"}
_WEATHER_NAMES = {"weather", "wetter", "meteo"}
_LABEL = 60


def own_names(box: Box) -> set[str]:
    """Neighbours are also given joined, so that `most-read` is found as mostread."""
    attributes = box.node.attributes
    written = " ".join((attributes.get(name) or "")[:400] for name in ("class", "id", "data-testid"))
    words = name_words(f"{_NOT_ITS_KIND.sub('', written)} {box.tag if '-' in box.tag else ''}")
    return {*words, *(first + second for first, second in pairwise(words))}


def is_consent_banner(box: Box, names: set[str], sheet: Sequence[Line], *, is_inside: bool) -> bool:
    """It speaks of cookies and asks for an answer. A policy's section on cookies only speaks of them."""
    is_overlay = box.tag == "dialog" or "dialog" in (box.node.attributes.get("role") or "")
    is_named = bool(names & _CONSENT_NAMES)
    is_vendors = any(map(_CONSENT_VENDORS.fullmatch, names))
    if not (is_overlay or is_named or is_vendors or (box.size < 600 and box.height <= 6 and not is_inside)):
        return False
    if not any(_ABOUT_COOKIES.search(line.text) for line in sheet[box.start : box.end][:20]):
        return False
    if box.size < 1000 and (is_overlay or (is_named and names & _OVERLAY_NAMES) or (is_vendors and not is_inside)):
        return True
    if is_inside and not is_overlay and (names & _POLICY_NAMES or box.node.css_first("table")):
        return False
    is_bounded = is_overlay or (is_vendors and not is_inside) or box.size < (600 if is_inside else 2000)
    return is_bounded and _asks(box, "button, [role=button], input" + ("" if is_inside else ", a"))


def _asks(box: Box, controls: str) -> bool:
    texts = (node.text(strip=True) or node.attributes.get("value") or "" for node in box.node.css(controls)[:200])
    return any(len(text) < 40 and _ANSWER.search(text) for text in texts)


def is_labelled_advert(box: Box, names: set[str], sheet: Sequence[Line]) -> bool:
    """The law has adverts labelled. A policy may head a section "Advertisement" too, but does not link most of it."""
    if names & _ADVERT_NETWORKS or "sponsored" in (box.node.attributes.get("rel") or ""):
        return True
    is_named = bool(names & _ADVERT_NAMES)
    if is_named and box.linked > box.size / 2 and box.node.css_first("a[href*='//']") and box.height <= 6:
        return True
    label = _ADVERT_LABEL.match(sheet[box.start].text)
    is_small = (
        box.size < 400 and box.height <= 6 and (box.tag == "aside" or (box.linked > box.size / 3 and box.height <= 3))
    )
    return bool(label) and (is_named or is_small)


def is_named_intruder(box: Box) -> bool:
    return bool(own_names(box) & (_ADVERT_NAMES | _ADVERT_NETWORKS | _CONSENT_NAMES))


def is_rotator(box: Box, names: set[str], sheet: Sequence[Line], *, is_beside: bool) -> bool:
    """A slot that is meant to show something else each time. Within the text, a name may also be a subject's."""
    label = box.height <= 4 and _ROTATOR_LABEL.match(sheet[box.start].text)
    named = names & (_ADVERT_NAMES | _ROTATOR_NAMES)
    if is_beside or box.linked > box.size / 3:
        return bool(named or label)
    is_a_section = not named & _QUOTE_NAMES and box.node.css_first("h1, h2, h3, h4, table")
    return bool((named - _SUBJECT_NAMES and not is_a_section) or "randomquote" in names or (label and label[1]))


def is_prompt(box: Box, names: set[str]) -> bool:
    """It asks something of the visitor, and most sites show it only now and then."""
    return bool(names & _PROMPT_NAMES) and box.size < 600 and bool(box.node.css_first("button, input, textarea"))


def holds_teasers(box: Box, names: set[str], sheet: Sequence[Line]) -> bool:
    first = sheet[box.start]
    is_labelled = len(first.text) < _LABEL and box.linked > box.size / 8 and _TEASER_LABEL.match(first.text)
    return box.linked > 0 and bool(names & _TEASER_NAMES or is_labelled)


def is_widget(box: Box, names: set[str]) -> bool:
    """Buttons for sharing, and what a map or a chat draws once its script has run. A section on "sharing" is prose."""
    is_buttons = names & _WIDGET_NAMES and box.size < 150 and (box.linked > box.size / 2 or names & _BUTTON_NAMES)
    is_icon = "materialicons" in names and box.linked  # its text is the name of a picture
    return bool(names & _EMBED_NAMES or is_buttons or is_icon)


def is_weather(box: Box, names: set[str]) -> bool:
    return bool(names & _WEATHER_NAMES) and box.size < _LABEL and not names & _NOTICE_NAMES


def is_a_notice(box: Box, names: set[str]) -> bool:
    """Sites put what is urgent above the content."""
    return box.node.attributes.get("role") in ("alert", "status") or bool(names & _NOTICE_NAMES)
