"""Kinds of HTML element."""

UNSEEN = frozenset({"head", "script", "style", "template", "title", "desc", "iframe", "noembed", "noframes"})
FRAME = frozenset({"nav", "header", "footer", "aside"})
"""What a site puts round every page."""
HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
CONTAINERS = frozenset({"div", "section", "article", "main", "aside", "form", "body"})
INLINE = frozenset(
    {
        *("a", "abbr", "b", "bdi", "cite", "code", "data", "del", "em", "font", "i", "ins", "kbd", "mark", "q", "s"),
        *("small", "span", "strong", "sub", "sup", "time", "tt", "u", "wbr"),
    }
)
