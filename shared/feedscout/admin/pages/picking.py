"""Turns a click in the preview into a filter, and finds the elements that the filters keep and remove."""

from contextlib import suppress
from itertools import islice

from selectolax.lexbor import LexborNode, SelectolaxError

from feedscout.admin.pages.form import texts_of
from feedscout.errors import CheckError, InputError
from feedscout.healing.selectors import selectors_for
from feedscout.model.urldata import URLData
from feedscout.model.watch import Step, name_of
from feedscout.page.content import read
from feedscout.page.nodes import TEXT, Node
from feedscout.page.page import Page

_MOST_TRIES = 200
_MOST_MARKS = 500


def pickable(response: URLData) -> Page | None:
    """None unless it is HTML that can be read. The shown copy numbers each element by its place in `nodes`."""
    with suppress(CheckError):
        if isinstance(page := read(response), Page) and page.nodes:
            return page
    return None


def with_pick(page: Page, filters: list[Step], number: str, *, is_kept: bool) -> list[Step]:
    """Picks join the leading `css` and `remove`. Those see the page as it was shown, positions included."""
    is_a_node = number.isascii() and number.isdecimal() and len(number) < 9 and 0 < int(number) < len(page.nodes)
    if not is_a_node or page.nodes[int(number)].tag == TEXT:
        raise InputError("click a part of the page first")
    selector, name = _selector(page, page.nodes[int(number)]), "css" if is_kept else "remove"
    place = int(not is_kept and bool(filters) and name_of(filters[0]) == "css")
    is_there = place < len(filters) and name_of(filters[place]) == name
    old = texts_of("filter", filters[place])["selector"] if is_there else ""
    joined = old if selector in old.split(", ") else ", ".join(filter(None, (old, selector)))
    return [*filters[:place], {name: joined}, *filters[place + is_there :]]


def marks_of(page: Page, filters: list[Step]) -> dict[str, list[int]]:
    """The numbers of the elements that the filters keep and remove."""
    found: dict[str, list[int]] = {"css": [], "remove": []}
    for step in filters:
        if name_of(step) in found and (selector := texts_of("filter", step)["selector"]):
            nodes = filter(None, map(page.node_of, _matches(page, selector)))
            found[name_of(step)] += islice((node.start for node in nodes if node.parent), _MOST_MARKS)
    return found


def _selector(page: Page, node: Node) -> str:
    """The sturdiest that matches this element alone: one that took more could hide a change."""
    for _, selector in selectors_for(page, node, by_position=True)[:_MOST_TRIES]:
        if {match.mem_id for match in _matches(page, selector)} == {node.source.mem_id}:
            return selector
    if node.parent is None:
        return "html"
    siblings = [each.mem_id for each in node.parent.source.iter() if each.is_element_node]
    return f"{_selector(page, node.parent)} > :nth-child({siblings.index(node.source.mem_id) + 1})"


def _matches(page: Page, selector: str) -> list[LexborNode]:
    try:
        return page.css(selector)
    except SelectolaxError:
        return []
