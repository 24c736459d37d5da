"""A bound on how deep a page nests.

HTML parsing is quadratic in depth: 200 KB of open tags takes seconds, and the size limit allows hours.
The parser cannot be stopped, so the depth is estimated from the tags beforehand.
"""

import re
from collections import defaultdict

from feedscout.model.errors import CheckError

MAX_DEPTH = 3000

_FEW_TAGS = 5 * MAX_DEPTH
"""So few parse quickly however they nest."""
_TAG = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|textarea)\b.*?(?:</\1|\Z)|<(/?)([a-z][^\s/<>]*+)([^<>]*+)",
    re.IGNORECASE | re.DOTALL,
)
_NEVER_NEST = frozenset(
    {
        *("area", "base", "body", "br", "col", "embed", "frame", "head", "hr", "html", "image", "img", "input"),
        *("link", "meta", "param", "source", "track", "wbr"),
    }
)
_FOREIGN = ("svg", "math")
# An element that needs no end tag ends at the next of its kind, unless one of these was opened in between.
_ENDED_BY_NEXT = {
    **dict.fromkeys(("tr", "td", "th", "tbody"), ("table",)),
    **dict.fromkeys(("dd", "dt"), ("dl",)),
    **dict.fromkeys(("p", "a", "option", "optgroup", "form"), ("table", "object")),
    "li": ("ul", "ol", "menu"),
}


class _OpenElements:
    def __init__(self) -> None:
        self.names: list[str] = []
        self._depths: defaultdict[str, list[int]] = defaultdict(list)

    def innermost(self, *names: str) -> int:
        """0 if none of them is open."""
        return max((self._depths[name][-1] for name in names if self._depths[name]), default=0)

    def open(self, name: str) -> None:
        if name in _ENDED_BY_NEXT and self.innermost(name) > self.innermost(*_ENDED_BY_NEXT[name]):
            self.close(name)
        self.names.append(name)
        self._depths[name].append(len(self.names))

    def close(self, name: str) -> None:
        if depths := self._depths[name]:
            for _ in range(len(self.names) - depths[-1] + 1):
                self._depths[self.names.pop()].pop()


def refuse_deep_nesting(html: str) -> None:
    if html.count("<") <= _FEW_TAGS:
        return
    elements = _OpenElements()
    for tag in _TAG.finditer(html):
        if not tag[3] or (name := tag[3].lower()) in _NEVER_NEST:
            continue
        if tag[2]:
            elements.close(name)
        elif not (tag[4].endswith("/") and (name in _FOREIGN or elements.innermost(*_FOREIGN))):
            elements.open(name)
            if len(elements.names) > MAX_DEPTH:
                raise CheckError(f"the page nests elements over {MAX_DEPTH:,} deep, which is the limit")
