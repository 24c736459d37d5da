"""Lets long addresses in a page's text break between their parts, where a browser would break them mid-word."""

import re

_TAG_OR_ADDRESS = re.compile(r"""<(?:"[^"]*+"|[^">])*+>|(https?://|(?<![\w-])[\w-]++[.:][\w-]++(?=/))([^\s<]++)""")
_BREAK = re.compile(r"(?<=[/=_])(?=[^/])|(?=\?|&amp;)")


def with_breakable_addresses(html: str) -> str:
    """For HTML that we or a parser wrote: attributes are in double quotes, and each other `<` is escaped."""
    return _TAG_OR_ADDRESS.sub(lambda found: found[1] + _BREAK.sub("<wbr>", found[2]) if found[1] else found[0], html)
