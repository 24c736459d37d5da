"""The bot check behind a 403, 429 or 503. No parser is loaded: the fetch function uses this."""

import html
import re
from collections.abc import Mapping

from feedscout.resilience import vendors
from feedscout.resilience.causes import Cause
from feedscout.resilience.wording import claims

_HEADLINE = re.compile(r"<(?:title|h1)\b[^<>]{0,300}>([^<]{1,200})<", re.IGNORECASE)


def bot_check(headers: Mapping[str, str], body: bytes) -> str | None:
    """The cause and advice, if a reply with an error status is a bot check. `body` is decompressed, and may be cut.

    A vendor's ordinary traces prove nothing, since the site's own 403 or 503 passes through it too.
    """
    source = vendors.source_of(body)
    if vendor := vendors.announced(headers) or vendors.at_work(source):
        return Cause.BOT_CHECK.told(vendor)
    headlines = _HEADLINE.findall(body[: vendors.SCANNED_BYTES].decode(errors="replace"))[:3]
    said = [claim for headline in headlines for claim in claims(html.unescape(headline))]
    vendor = vendors.traced(source) or ("a captcha" if vendors.has_captcha(source) else None)
    if any(claim.cause is Cause.BOT_CHECK and (claim.is_plain or vendor) for claim in said):
        return Cause.BOT_CHECK.told(vendor)
    if vendors.traced(source) and any(claim.cause is Cause.DENIED for claim in said):
        return Cause.BOT_CHECK.told(vendor)
    return None
