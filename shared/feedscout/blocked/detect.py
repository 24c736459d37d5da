"""Refuses a reply that has a good status but is a bot check, an error page, a sign-in page or an empty shell.

To refuse a real page would hide a change, so a page is refused only if it is brief, says or shows what it is
instead, and nothing speaks for it.
"""

import re
from collections.abc import Callable, Sequence

from selectolax.lexbor import LexborNode

from feedscout.blocked import vendors
from feedscout.blocked.error_pages import error_in_headline
from feedscout.blocked.phrases import (
    BlockedError,
    Cause,
    asks_for_scripts,
    claims,
    confirms,
    is_placeholder,
    plain,
    speaks_of_signing_in,
)
from feedscout.blocked.sign_in import OWN_PASSWORD, asks_to_sign_in
from feedscout.blocked.summary import A_FEW_WORDS, A_PARAGRAPH, BRIEF, BriefPage, Summary, summary_of
from feedscout.errors import CheckError
from feedscout.model.urldata import URLData
from feedscout.page.content import Content, read
from feedscout.page.nodes import HEADINGS
from feedscout.page.page import Page
from feedscout.page.regions import FRAME_TAGS

_PARKING = re.compile(
    r"sedoparking\.com|parkingcrew\.net|parking-lander|window\.park\s?=|data-adblockkey=|/adsense/domains/caf\.js"
    r"|location\.href\s?=\s?[\"']/lander[\"'?]"
)
_FIELDS = "textarea, select, input:not([type=hidden], [type=submit], [type=button], [type=checkbox])"

_MANY_LINKS = 30
_HEADINGS = f"h1, :is({', '.join(sorted(HEADINGS))}):not(:is({', '.join(FRAME_TAGS)}) *)"

_MOUNTS = "#root, #app, #__next, #__nuxt, #___gatsby, #q-app, #react-root, app-root, [ng-view], [ui-view]"
_MEDIA = ":is(img, video, iframe):not(noscript *)"
_DATA_TYPES = ("json", "template")


def require_real_page(page: URLData, earlier: URLData | None = None, *, asked: str | None = None) -> None:
    """Raises CheckError if the page is empty, an impostor or a shell. The arguments are those of `screen`."""
    heed_headers(page)
    if screen(page, read(page), earlier, asked or page.url):
        raise BlockedError(Cause.SHELL)


def heed_headers(page: URLData) -> None:
    """Raises BlockedError. This comes before reading the body, which such a reply may lack."""
    if vendor := vendors.announced(page.headers):
        raise BlockedError(Cause.BOT_CHECK, vendor)


def screen(page: URLData, content: Content, earlier: URLData | None, asked: str, sought: Sequence[str] = ()) -> bool:
    """Raises BlockedError. Returns whether the page is a JavaScript shell, whose data a watch may yet read.

    `content` is the page unfiltered, `earlier` the last good page, `asked` the address before any redirect, and
    `sought` the words that the watch looks for.
    """
    try:
        summary = None if _is_plainly_real(content) else summary_of(content)
    except CheckError:  # past a limit, so not brief. A filter may yet narrow it.
        return False
    if summary is None or summary.size > BRIEF:
        return False
    brief = BriefPage(page, summary, earlier, asked, sought)
    for test in _TESTS:
        if (error := test(brief)) and not brief.keeps_its_content:
            raise error
    return _is_shell(summary)


def _runs_a_check(brief: BriefPage) -> BlockedError | None:
    """A vendor's machinery on a page that shows nothing else, hides from search engines, or tells us to wait."""
    summary = brief.summary
    vendor = vendors.at_work(brief.source, summary.text)
    if not vendor or (brief.earlier and vendors.at_work(vendors.source_of(brief.earlier.body)) and summary.size):
        return None
    is_for_visitors = summary.size and not summary.find("meta[name=robots i][content*=noindex i]")
    tells = brief.claims or confirms(Cause.BOT_CHECK, summary.text) or asks_for_scripts(summary.text)
    return BlockedError(Cause.BOT_CHECK, vendor) if tells or not is_for_visitors or brief.is_retitled else None


def _is_a_bare_captcha(brief: BriefPage) -> BlockedError | None:
    """A captcha on a real page guards a form that has something else to fill in."""
    summary = brief.summary
    if summary.size > 2 * A_FEW_WORDS or not vendors.has_captcha(brief.source):
        return None
    if any("captcha" not in str(field.attributes).lower() for field in summary.find(_FIELDS)):
        return None
    is_new = brief.earlier and not vendors.has_captcha(vendors.source_of(brief.earlier.body))
    asks = any(claim.cause is Cause.BOT_CHECK for claim in brief.claims) or confirms(Cause.BOT_CHECK, summary.text)
    if (asks and not summary.is_an_article) or (is_new and brief.is_retitled and summary.find("[data-sitekey]")):
        return BlockedError(Cause.BOT_CHECK, vendors.behind(Cause.BOT_CHECK, brief.source) or "a captcha")
    return None


def _is_parked(brief: BriefPage) -> BlockedError | None:
    """Parking services fill a nearly empty page by a script of their own."""
    mark = _PARKING.search(brief.source) if brief.summary.size <= A_PARAGRAPH else None
    return BlockedError(Cause.PARKED) if mark and mark[0] not in brief.summary.text.lower() else None


_TESTS: tuple[Callable[[BriefPage], BlockedError | None], ...] = (
    _runs_a_check,
    _is_a_bare_captcha,
    _is_parked,
    asks_to_sign_in,
    error_in_headline,
)


def _is_plainly_real(content: Content) -> bool:
    """A page with many links is the site's own work, and no vendor's.

    Where the site itself sends something else in its usual frame, that has a headline that says so, a form to sign
    in, or an empty place for scripts to fill. A page with few links is quick to read anyway.
    """
    if not isinstance(content, Page) or len(content.css("a")) < _MANY_LINKS:
        return False
    root = content.roots[0]
    headings = [text for node in root.css(_HEADINGS)[:4] if (text := " ".join(node.text(separator=" ").split()))]
    if not headings or any(claims(each) or speaks_of_signing_in(each) for each in (content.title, *headings)):
        return False
    return not root.css_first(OWN_PASSWORD) and not _has_empty_mount(root)


def _is_shell(page: Summary) -> bool:
    if page.root is None or not _runs_scripts(page):
        return False
    said = [passage for passage in page.passages if not is_placeholder(passage.text)]
    if not _has_empty_mount(page.root):
        is_a_picture = not page.passages and page.find(_MEDIA)  # a webcam or a comic needs no words
        return not said and not is_a_picture
    # Text beside an empty mount may be all that a short page has to say, unless it is just the site's name.
    beyond_frame = [passage.text for passage in said if not passage.is_frame]
    if not beyond_frame:
        headlines = (passage.text for passage in said if passage.tag == "h1" and not passage.is_link)
        return _noscript_asks_for_scripts(page) or all(plain(text) in plain(page.title) for text in headlines)
    return _noscript_asks_for_scripts(page) and all(plain(text) in plain(page.title) for text in beyond_frame)


def awaits_scripts(selected: Page) -> bool:
    """What a selector chose in a shell is the whole of it, or the place where the content will be drawn."""
    texts = (node.text(separator=" ").strip() for node in selected.roots)
    return any(node.tag in ("html", "body") for node in selected.roots) or all(map(is_placeholder, texts))


def _has_empty_mount(root: LexborNode) -> bool:
    """Frameworks draw the page into an element with one of a few names."""
    texts = (mount.text(separator=" ").strip() for mount in root.css(_MOUNTS)[:5])
    return any(not text or is_placeholder(text) for text in texts)


def _runs_scripts(page: Summary) -> bool:
    return any(not (script.attributes.get("type") or "").endswith(_DATA_TYPES) for script in page.find("script"))


def _noscript_asks_for_scripts(page: Summary) -> bool:
    return any(asks_for_scripts(node.text(separator=" ")) for node in page.find("noscript")[:5])
