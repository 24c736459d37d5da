"""Parses HTML or matches a selector on trial, to show that doing so in the main process will end in time."""

from itertools import islice


def count_nodes(html: str, most: int) -> int:
    from selectolax.lexbor import LexborHTMLParser, SelectolaxError

    try:
        root = LexborHTMLParser(html).root
    except SelectolaxError:  # any text is HTML, so nothing else can be wrong
        raise MemoryError from None
    return sum(1 for _ in islice(root.traverse(include_text=True), most + 1)) if root else 0


def count_matches(html: str, selector: str) -> int:
    from selectolax.lexbor import LexborHTMLParser

    return len(LexborHTMLParser(html).css(selector))
