"""The bot check behind a 403, 429 or 503. No parser is loaded: the fetch function uses this."""

import html
import re
from collections.abc import Mapping

from feedscout.resilience import vendors
from feedscout.resilience.causes import Cause
from feedscout.resilience.wording import bears_out, claims

_HEADLINE = re.compile(r"<(?:title|h1)\b[^<>]{0,300}>([^<]{1,200})<", re.IGNORECASE)


def bot_check(headers: Mapping[str, str], body: bytes) -> str | None:
    """The cause and advice, if a reply with an error status is a bot check. `body` is decompressed, and may be cut.

    A vendor's ordinary traces prove nothing, since the site's own 403 or 503 passes through it too.
    """
    source = vendors.source_of(body)
    if vendor := vendors.announced(headers) or vendors.at_work(source):
        return Cause.BOT_CHECK.told(vendor)
    headlines = _HEADLINE.findall(body[: vendors.SCANNED_BYTES].decode(errors="replace"))[:3]
    for claim in (claim for headline in headlines for claim in claims(html.unescape(headline))):
        vendor = vendors.behind(claim.cause, source)
        if vendor or (claim.cause is Cause.BOT_CHECK and (claim.is_plain or _waits_for_a_test(source))):
            return Cause.BOT_CHECK.told(vendor)
    return None


def _waits_for_a_test(source: str) -> bool:
    """A headline such as "Please wait" may also be that of a busy site."""
    return vendors.has_captcha(source) or "challenge" in source or bears_out(Cause.BOT_CHECK, source[:20_000])
