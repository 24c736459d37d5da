"""What an address's form tells the spider: that it is no page, an action, a repeat, or one of an endless series."""

import re
from collections import Counter
from typing import NamedTuple
from urllib.parse import urlsplit

MAX_LENGTH = 1000
MAX_SEGMENTS = 14
MAX_PARAMETERS = 7

_FILE = re.compile(
    r"\.(7z|aab|apk|appimage|avi|avif|bin|bmp|bz2|css|csv|deb|dmg|doc[mx]?|dwg|eot|eps|epub|exe|flac|geojson|gif|gpx"
    r"|gz|heic|ic[os]|img|ipa|iso|jar|jpe?g|m?js|json|km[lz]|m4[av]|mkv|mov|mp[34g]|msix?|od[gpst]|og[gv]|otf|parquet"
    r"|pdf|pkg|png|pp[st]x?|psd|rar|rpm|rss|atom|rtf|svg|tar|tgz|tiff?|tsv|ttf|txt|vcf|wasm|wav|web[mp]|whl|wmv"
    r"|woff2?|xls[bmx]?|xml|xz|zip|zst|asc|sig|md5|sha\d+)$"
)
_VERBS = (
    r"(?:log|sign)[-_]?(?:out|off|in|on|up)|wp-login|abmelden|deconnexion|cerrar-sesion|unsubscribe|delete|remove"
    r"|(?:add[-_]?to[-_]?|shopping[-_]?)?(?:cart|basket|wishlist|compare)|checkout|warenkorb|panier|carrito|carrello"
)
_ACTION_PATH = re.compile(rf"[/:](?:user)?(?:{_VERBS})(?:\.\w+)?(?:/|$)")
_ACTION_QUERY = re.compile(
    rf"(?:^|&)(?:(?:{_VERBS}|replytocom|_wpnonce|csrf\w*)(?:=|&|$)"
    rf"|(?:action|act|do|op|task|cmd|mode|route)=(?:\w+(?:[./]|%2f))?(?:{_VERBS}|add|edit|history|vote|buy)\b)"
)
_MONTH = r"(?:1[6-9]|2\d)\d\d[-/]\d\d?(?:[-/]\d\d?)?"
_CALENDAR = re.compile(rf"[/=]{_MONTH}/?(?:$|[?&])|[?&][\w-]*(?:date|month|week|day)=\d", re.IGNORECASE)
_LANGUAGE = re.compile(r"[a-z]{2}(?:[-_][a-z]{2})?", re.IGNORECASE)
_NUMBER = re.compile(r"\d+")


class Place(NamedTuple):
    """The groups that a page belongs to. A few pages of a group speak for the rest."""

    section: str
    """Its top folder."""
    family: str
    """Its own folder, whatever the numbers in it: pages from one template."""
    level: str
    """How deep that folder lies, in any section."""


def file_kind(url: str) -> str | None:
    """The extension, if the address is plainly that of a file and not a page."""
    path, _, query = url.lower().partition("?")
    found = _FILE.search(path.split("/", 3)[-1]) or _FILE.search(query)
    return found[1] if found else None


def is_worth_asking(url: str) -> bool:
    return len(url) <= MAX_LENGTH and not (file_kind(url) or _is_action(url) or _is_runaway(url))


def is_calendar(url: str) -> bool:
    """The page of a day or a month. There is always a next one."""
    return _CALENDAR.search(url) is not None


def place_of(url: str) -> Place:
    parts = urlsplit(url)
    names = [_NUMBER.sub("0", name) for name in parts.path.split("/") if name]
    if len(names) > 1 and _LANGUAGE.fullmatch(names[0]):
        del names[0]
    folders = names if parts.query else names[:-1]
    section = "/".join([parts.netloc, *folders[:1]])
    if is_calendar(url):
        return Place(section, f"{section} calendar", "calendar")
    mark = "?" if parts.query else ""
    return Place(section, "/".join([parts.netloc, *folders]) + mark, f"{len(folders)}{mark}")


def _is_action(url: str) -> bool:
    parts = urlsplit(url.lower())
    return bool(_ACTION_PATH.search(parts.path) or _ACTION_QUERY.search(parts.query))


def _is_runaway(url: str) -> bool:
    """A relative link on a server that answers every path, or a link that appends to its own query, grows for ever."""
    parts = urlsplit(url)
    names = [name for name in parts.path.split("/") if name]
    keys = [part.partition("=")[0] for part in parts.query.split("&")]
    if len(names) > MAX_SEGMENTS or len(keys) > MAX_PARAMETERS:
        return True
    return any(max(Counter(items).values(), default=0) > 2 for items in (names, keys))
