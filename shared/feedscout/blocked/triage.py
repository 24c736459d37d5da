"""Letting an ordinary page through without reading it. Only the parser's own searches are used, which are quick."""

from feedscout.blocked.elements import FRAME, HEADINGS
from feedscout.blocked.phrases import claims, speaks_of_signing_in
from feedscout.blocked.shells import has_empty_mount
from feedscout.blocked.signin import OWN_PASSWORD
from feedscout.page.content import Content, Markup
from feedscout.page.reading import title_of

_MANY_LINKS = 30
_HEADINGS = f"h1, :is({', '.join(sorted(HEADINGS))}):not(:is({', '.join(sorted(FRAME))}) *)"


def is_above_suspicion(content: Content) -> bool:
    """A page with many links is the site's own work, and no vendor's.

    Where the site itself sends something else in its usual frame, that has a headline that says so, a form to sign
    in, or an empty place for scripts to fill. A page with few links is quick to read anyway.
    """
    if not isinstance(content, Markup) or not content.nodes or len(content.nodes[0].css("a")) < _MANY_LINKS:
        return False
    root = content.nodes[0]
    headings = [text for node in root.css(_HEADINGS)[:4] if (text := " ".join(node.text(separator=" ").split()))]
    if not headings or any(claims(each) or speaks_of_signing_in(each) for each in (title_of(content) or "", *headings)):
        return False
    return not root.css_first(OWN_PASSWORD) and not has_empty_mount(root)
