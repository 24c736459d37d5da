"""What a page embeds, among the parts that its watch's filters keep."""

import hashlib
import re
from dataclasses import dataclass, replace
from urllib.parse import unquote, urlsplit

from selectolax.lexbor import LexborNode

from feedscout.model.resources import MAX_ADDRESS
from feedscout.page.content import Markup
from feedscout.text.address import WEB_SCHEMES, resolve, without_fragment
from feedscout.text.strings import one_line

INLINE = "data:"

_EMBEDDING = (
    "img, input[type=image i], image, object, embed, video, audio, source[src], iframe, frame, [style*='url(' i]"
)
_LAZY = ("data-src", "data-lazy-src", "data-original")
_FILE = re.compile(r"\.(pdf|png|jpe?g|gif|webp|avif|svg)$", re.IGNORECASE)
_BACKGROUND = re.compile(r"""background[^;]{0,200}?url\(\s*["']?([^"')]+)""", re.IGNORECASE)
_UNSEEN = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|(?<![\w-])(width|height)\s*:\s*[01](px)?\s*(;|$)", re.I
)
_TINY = re.compile(r"\s*[01](px)?\s*")


@dataclass(frozen=True)
class Embedded:
    url: str
    """For one that is written into the page, `data:` and its hash."""
    label: str
    times: int = 1


def embedded_in(markup: Markup) -> list[Embedded]:
    """In page order, each address once."""
    found: dict[str, Embedded] = {}
    for node in (node for root in markup.nodes for node in root.css(_EMBEDDING)):
        url = None if _is_unseen(node) else _address(node, markup.base)
        if url in found:
            found[url] = replace(found[url], times=found[url].times + 1)
        elif url:
            found[url] = Embedded(url, _label(node, url))
    return list(found.values())


def _is_unseen(node: LexborNode) -> bool:
    """Tracking pixels are declared tiny or hidden, and asking for one would count as a visit."""
    attributes = node.attributes
    is_tiny = any(_TINY.fullmatch(attributes.get(side) or "") for side in ("width", "height"))
    return is_tiny or "hidden" in attributes or _UNSEEN.search(attributes.get("style") or "") is not None


def _address(node: LexborNode, base: str) -> str | None:
    written = _written(node).strip()
    if written[:5].lower() == INLINE:
        return INLINE + hashlib.sha256(written.encode(errors="replace")).hexdigest()
    url = without_fragment(resolve(base, written) or "") if written and not written.startswith("#") else ""
    if not url.startswith(WEB_SCHEMES) or len(url) > MAX_ADDRESS:
        return None
    # A framed page has clocks and tokens of its own, and needs a watch of its own.
    return None if node.tag in ("iframe", "frame") and not _FILE.search(urlsplit(url).path) else url


def _written(node: LexborNode) -> str:
    """Where a script loads the picture later, `src` is a placeholder."""
    attributes = node.attributes
    names = (*_LAZY, "poster", "src", "data", *(("href", "xlink:href") if node.tag == "image" else ()))
    if address := next((value for name in names if (value := attributes.get(name)) and value.strip()), None):
        return address
    if choices := (attributes.get("data-srcset") or attributes.get("srcset") or "").split():
        return choices[0].rstrip(",")
    background = _BACKGROUND.search(attributes.get("style") or "")
    return background[1] if background else ""


def _label(node: LexborNode, url: str) -> str:
    given = (node.attributes.get(name) or "" for name in ("alt", "title", "aria-label"))
    name = "" if url.startswith(INLINE) else unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2])
    return one_line(next((text for text in given if text.strip()), name), 80) or "unnamed"
