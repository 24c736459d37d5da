"""What in a link names an item, and what only follows the visitor."""

import re
from urllib.parse import unquote, unquote_plus, urlsplit

from feedscout.model.address import MAX_URL_LENGTH, WEB_SCHEMES, resolve

_UNPUBLISHED = re.compile(
    r"utm_\w+|fbclid|gclid|phpsessid|jsessionid|aspsessionid\w*|sess(ion)?[_-]?(id|key|token)|cfid|cftoken|oscsid|"
    r"zenid|_?csrf\w*",
    re.IGNORECASE,
)
_TRACKING = re.compile(
    r"(pk|mtm|matomo|hsa|at|itm|ns|wt|mc|ga|vero|oly|_hs)[_.]\w+|\w*clid|[gw]braid|_ga|_gl|_hs(enc|mi)|igshid|mkt_tok|"
    r"xtor|ncid|ocid|[ic]cmp|intcmp|cmpid|icid|spm|scm|trk|tracking_?id|ref_(src|url)|srsltid|x-(amz|goog)-[\w-]+",
    re.IGNORECASE,
)
# Trackers on some sites, and on others the very thing that names the item.
_DOUBTFUL = re.compile(
    r"ref|ref_?id|referr?er|source|src|from|via|origin|campaign|pos|position|rank|sid|sess|session|token|nonce|"
    r"sig|signature|expires|ts|timestamp|_|cb|rand|rnd",
    re.IGNORECASE,
)
_TOKEN = re.compile(r"(?=[a-z]*\d)[a-z\d]{10,}|(?=\d*[a-z]+\d+[a-z])[a-z\d]{6,}|[\da-f-]{36}", re.IGNORECASE)
_SESSION_IN_PATH = re.compile(r";(jsessionid|phpsessid|sid)=[^/?#]*|/\(S\(\w+\)\)", re.IGNORECASE)
_INDEX = re.compile(r"(/index\.(html?|php))?/*$")


def web_link(base: str, href: str | None) -> str | None:
    """Absolute, and without campaign tags or the session. None unless it leads to a web page or file."""
    link = resolve(base, href) if href and href.strip() not in ("", "#", "#!") else None
    if link is None or not link.startswith(WEB_SCHEMES) or len(link) > MAX_URL_LENGTH:
        return None
    rest, mark, fragment = link.partition("#")
    path, _, query = rest.partition("?")
    query = "&".join(pair for pair in query.split("&") if not _UNPUBLISHED.fullmatch(pair.partition("=")[0]))
    return f"{_SESSION_IN_PATH.sub('', path)}{'?' if query else ''}{query}{mark}{fragment}"


def name_of(link: str, *, loosely: bool = False) -> str:
    """Equal for all spellings of one item's link. `loosely` also leaves out what may or may not be a token."""
    parts = urlsplit(link)
    pairs = sorted(unquote_plus(pair) for pair in parts.query.split("&") if pair and _counts(pair, loosely))
    fragment = parts.fragment if "=" not in parts.fragment or _counts(parts.fragment, loosely) else ""
    path = _INDEX.sub("", re.sub("//+", "/", unquote(parts.path)), count=1)
    return f"{parts.netloc.removeprefix('www.')}{path}?{'&'.join(pairs)}#{unquote(fragment)}"


def page_of(link: str) -> str:
    """Equal for links to any part of one page. A fragment that is a script's route is a page of its own."""
    page, _, fragment = name_of(link).rpartition("#")
    return f"{page}#{fragment}" if fragment.startswith(("/", "!")) else page


def pattern_of(link: str) -> tuple[object, ...]:
    """Equal for links that one template of a site made."""
    parts = urlsplit(link)
    *folders, last = parts.path.strip("/").split("/")
    keys = sorted(pair.partition("=")[0] for pair in parts.query.split("&") if _counts(pair, True))
    is_slug = len(re.findall("[-_]", last)) >= 2
    return parts.netloc, tuple(each[:1].isdigit() for each in folders), bool(last), last.isdigit(), is_slug, *keys


def _counts(pair: str, loosely: bool) -> bool:
    key, _, value = pair.partition("=")
    if _TRACKING.fullmatch(key) or _UNPUBLISHED.fullmatch(key):
        return False
    return not (loosely and (_DOUBTFUL.fullmatch(key) or _TOKEN.fullmatch(value)))
