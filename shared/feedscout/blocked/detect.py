"""Whether a reply with a good status is the page, or something that stands in for it.

To refuse a real page would hide a change, so a page is refused only if it is brief, says or shows what it is
instead, and nothing speaks for it.
"""

import re
from collections.abc import Callable, Sequence

from feedscout.blocked import vendors
from feedscout.blocked.glance import BRIEF, glance
from feedscout.blocked.headlines import says_what_it_is
from feedscout.blocked.phrases import Cause, ImpostorError, asks_for_scripts, bears_out
from feedscout.blocked.shells import is_shell
from feedscout.blocked.signin import asks_to_sign_in
from feedscout.blocked.suspect import A_FEW_WORDS, A_PARAGRAPH, Suspect
from feedscout.blocked.triage import is_above_suspicion
from feedscout.model.urldata import URLData
from feedscout.page.content import Content
from feedscout.page.reading import read

_PARKING = re.compile(
    r"sedoparking\.com|parkingcrew\.net|parking-lander|window\.park\s?=|data-adblockkey=|/adsense/domains/caf\.js"
    r"|location\.href\s?=\s?[\"']/lander[\"'?]"
)
_FIELDS = "textarea, select, input:not([type=hidden], [type=submit], [type=button], [type=checkbox])"


def require_real_page(page: URLData, earlier: URLData | None = None, *, asked: str | None = None) -> None:
    """Raises CheckError if the page is empty, an impostor or a shell. The arguments are those of `screen`."""
    heed_headers(page)
    if screen(page, read(page), earlier, asked or page.url):
        raise ImpostorError(Cause.SHELL)


def heed_headers(page: URLData) -> None:
    """Raises ImpostorError. This comes before reading the body, which such a reply may lack."""
    if vendor := vendors.announced(page.headers):
        raise ImpostorError(Cause.BOT_CHECK, vendor)


def screen(page: URLData, content: Content, earlier: URLData | None, asked: str, sought: Sequence[str] = ()) -> bool:
    """Raises ImpostorError. Returns whether the page is a JavaScript shell, whose data a watch may yet read.

    `content` is the page unfiltered, `earlier` the last good page, `asked` the address before any redirect, and
    `sought` the words that the watch looks for.
    """
    seen = None if is_above_suspicion(content) else glance(content)
    if seen is None or seen.size > BRIEF:
        return False
    suspect = Suspect(page, seen, earlier, asked, sought)
    for charge in _CHARGES:
        if (error := charge(suspect)) and not suspect.carries_on:
            raise error
    return is_shell(seen)


def _runs_a_check(suspect: Suspect) -> ImpostorError | None:
    """A vendor's machinery on a page that shows nothing else, hides from search engines, or tells us to wait."""
    seen = suspect.seen
    vendor = vendors.at_work(suspect.source, seen.text)
    if not vendor or (suspect.earlier and vendors.at_work(vendors.source_of(suspect.earlier.body)) and seen.size):
        return None
    is_for_visitors = seen.size and not seen.find("meta[name=robots i][content*=noindex i]")
    tells = suspect.claims or bears_out(Cause.BOT_CHECK, seen.text) or asks_for_scripts(seen.text)
    return ImpostorError(Cause.BOT_CHECK, vendor) if tells or not is_for_visitors or suspect.is_retitled else None


def _is_a_bare_captcha(suspect: Suspect) -> ImpostorError | None:
    """A captcha on a real page guards a form that has something else to fill in."""
    seen = suspect.seen
    if seen.size > 2 * A_FEW_WORDS or not vendors.has_captcha(suspect.source):
        return None
    if any("captcha" not in str(field.attributes).lower() for field in seen.find(_FIELDS)):
        return None
    is_new = suspect.earlier and not vendors.has_captcha(vendors.source_of(suspect.earlier.body))
    asks = any(claim.cause is Cause.BOT_CHECK for claim in suspect.claims) or bears_out(Cause.BOT_CHECK, seen.text)
    if (asks and not seen.is_an_article) or (is_new and suspect.is_retitled and seen.find("[data-sitekey]")):
        return ImpostorError(Cause.BOT_CHECK, vendors.behind(Cause.BOT_CHECK, suspect.source) or "a captcha")
    return None


def _is_parked(suspect: Suspect) -> ImpostorError | None:
    """Parking services fill a nearly empty page by a script of their own."""
    mark = _PARKING.search(suspect.source) if suspect.seen.size <= A_PARAGRAPH else None
    return ImpostorError(Cause.PARKED) if mark and mark[0] not in suspect.seen.text.lower() else None


_CHARGES: tuple[Callable[[Suspect], ImpostorError | None], ...] = (
    _runs_a_check,
    _is_a_bare_captcha,
    _is_parked,
    asks_to_sign_in,
    says_what_it_is,
)
