"""What to do about a check that fails."""

import re

from feedscout.blocked.phrases import Cause

_ADVICE = {
    r"login failed|HTTP 401": "Check the login under Edit. Saving a new one ends the wait.",
    r"HTTP 40[4]|HTTP 410": "The page has moved or is gone. Find its new address and enter it under Edit. "
    "If it is a file that gets a new address with each edition, choose “A moving file” there.",
    r"HTTP 403": "The site refuses this request. It may need a login, or a header such as User-Agent; see Edit.",
    r"HTTP 429": "The site wants fewer requests. feedscout waits as asked. If it goes on, check less often.",
    r"HTTP 5\d\d|timed out|refused the connection|closed the connection|could not be reached": "The fault is at the "
    "site's end, and usually passes. feedscout keeps trying, and will compare with the last good version.",
    r"not found in DNS": "Check the spelling of the address. If it is right, the site may have closed.",
    r"certificate|TLS": "The site's owner has to mend this. Until then feedscout will not trust the site.",
    r"not a public address|link-local": "Only public sites can be watched, unless the operator allows the host.",
    r"fit equally well": "Pin the link that is your file, among the candidates on the watch's page.",
    r"parent page|spider": "Under Edit, give the page that now links to the file as its parent page.",
    r"nothing found|selector": "The page has probably been redesigned. Under Edit, take out the filter that "
    "no longer matches, and click the part that you want in the preview.",
    r"limit": "Narrow the page with a filter, or watch a smaller page that holds the same news.",
}
_OTHERWISE = "Open the page yourself to see whether it works. Under Edit, the preview shows what feedscout gets."


def cause_and_advice(error: str) -> tuple[str, str]:
    for _, advice in (cause.value for cause in Cause):
        if error.endswith(f": {advice}"):
            return error.removesuffix(f": {advice}"), f"{advice}."
    return error, next((advice for pattern, advice in _ADVICE.items() if re.search(pattern, error)), _OTHERWISE)
