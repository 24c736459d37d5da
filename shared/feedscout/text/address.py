"""Web addresses, read as a browser reads them (the WHATWG URL standard)."""

import re
from urllib.parse import unquote, unquote_plus, urlsplit

from ada_url import URL

from feedscout.errors import InputError

MAX_URL_LENGTH = 4000
WEB_SCHEMES = ("http:", "https:")

_BARE_DOMAIN = re.compile(r"[^\s/:.@]+(\.[^\s/:.@]+)+(:\d+)?([/?#]|$)")


def normalise(typed: str) -> str:
    """The one spelling of a typed address: lower-case ASCII host, escaped path, no default port."""
    typed = typed.strip()
    # The standard would join these into one address that nobody meant.
    if re.search(r"[\r\n]|\shttps?://", typed, re.IGNORECASE):
        raise InputError("write one address, on one line; each address needs its own watch")
    try:
        url = URL(f"https://{typed}" if _BARE_DOMAIN.match(typed) else typed)
    except ValueError:
        raise InputError("this is not a web address; write it like https://example.org/page") from None
    if url.protocol not in WEB_SCHEMES:
        raise InputError(f"the scheme {url.protocol} is not allowed; begin with http:// or https://")
    if url.username or url.password:
        raise InputError("an address may not hold a user name or password, because feeds show it; use a basic login")
    if len(url.href) > MAX_URL_LENGTH:
        raise InputError(f"an address may have at most {MAX_URL_LENGTH} characters")
    return url.href


def resolve(base: str, reference: str) -> str | None:
    """Where a link or redirect on `base` leads, in any scheme. None if a browser could not follow it."""
    try:
        url = URL(reference, base=base)
    except ValueError:
        return None
    if url.username or url.password:
        url.username = url.password = ""
    return url.href


def without_fragment(url: str) -> str:
    return url.partition("#")[0]


def host_of(url: str) -> str:
    """The unit of politeness: the host name, with its port unless that is the default."""
    return urlsplit(url).netloc


def origin_of(url: str) -> str:
    """Scheme, host and port: the reach of a robots.txt, and of credentials."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"


def is_same_origin(old_url: str, new_url: str) -> bool:
    """The same host moving up to https counts too."""
    old, new = urlsplit(old_url), urlsplit(new_url)
    return old.netloc == new.netloc and new.scheme in (old.scheme, "https")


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
