"""The links on a page."""

from dataclasses import dataclass

from feedscout.filters.content import Markup
from feedscout.filters.reading import read
from feedscout.model.address import WEB_SCHEMES, resolve, without_fragment
from feedscout.model.text import one_line
from feedscout.model.urldata import URLData


@dataclass(frozen=True)
class Link:
    url: str
    """Absolute, http(s), with no fragment."""
    text: str = ""


def links_of(page: URLData) -> list[Link]:
    """In page order, repeats included. Raises CheckError if the page cannot be read."""
    content = read(page)
    if not isinstance(content, Markup):
        return []
    found = []
    for node in (node for root in content.nodes for node in root.css("a[href], area[href]")):
        url = resolve(content.base, node.attributes["href"] or "")
        if url and url.startswith(WEB_SCHEMES):
            found.append(Link(without_fragment(url), one_line(node.text(), 200)))
    return found
