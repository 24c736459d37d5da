"""What an element says that it is, by its names and its first line."""

import re
from collections.abc import Sequence
from itertools import pairwise

from feedscout.filters.content import Line
from feedscout.filters.layout import Box
from feedscout.noise.spans import name_words
from feedscout.noise.vocabulary import any_word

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
