"""Filters that choose elements by CSS selector."""

from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from feedscout.filters.base import Filter
from feedscout.filters.content import Content, Markup
from feedscout.filters.matching import select
from feedscout.filters.patterns import MAX_LENGTH
from feedscout.filters.reading import as_markup
from feedscout.model.errors import CheckError


def _valid_selector(selector: str) -> str:
    try:
        LexborHTMLParser("<p>").css(selector)
    except SelectolaxError:
        raise ValueError(f"{selector!r} is not a CSS selector") from None
    return selector.strip()


def _joined(value: object) -> object:
    if isinstance(value, list | tuple) and all(isinstance(item, str) for item in value):
        return ", ".join(value)
    return value


Selector = Annotated[str, Field(max_length=MAX_LENGTH), BeforeValidator(_joined), AfterValidator(_valid_selector)]


class Css(Filter):
    """Keep only the elements that a CSS selector matches."""

    name = "css"
    needs_markup = gives_markup = True

    selector: Selector

    def apply(self, content: Content) -> Markup:
        markup = as_markup(content)
        nodes = _outermost_matches(markup, self.selector)
        if not nodes:
            raise CheckError(f"nothing found: the selector {self.selector!r} matches nothing on the page")
        return replace(markup, nodes=nodes, selector=self.selector)


class Remove(Filter):
    """Take out the elements that a CSS selector matches."""

    name = "remove"
    needs_markup = gives_markup = True

    selector: Selector

    def apply(self, content: Content) -> Markup:
        markup = as_markup(content)
        matches = _outermost_matches(markup, self.selector)
        gone = {node.mem_id for node in matches}
        roots = {node.mem_id for node in markup.nodes}
        for node in matches:
            if node.mem_id not in roots:
                node.decompose()
        return replace(markup, nodes=[node for node in markup.nodes if node.mem_id not in gone])


def _outermost_matches(markup: Markup, selector: str) -> list[LexborNode]:
    return outermost(select(markup.nodes, selector))


def outermost(nodes: list[LexborNode]) -> list[LexborNode]:
    """Each once, and none that lies inside another, so that no text is read twice."""
    matches = {node.mem_id: node for node in nodes}
    covered = dict.fromkeys(matches, True)  # whether an element is, or lies inside, a match

    def is_covered(node: LexborNode | None) -> bool:
        path = []
        while node is not None and node.mem_id not in covered:
            path.append(node.mem_id)
            node = node.parent
        answer = node is not None and covered[node.mem_id]
        covered.update(dict.fromkeys(path, answer))
        return answer

    return [node for node in matches.values() if not is_covered(node.parent)]
