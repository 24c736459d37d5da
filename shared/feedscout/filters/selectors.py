"""Filters that choose elements by CSS selector."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError

from feedscout.errors import CheckError
from feedscout.filters.base import Filter
from feedscout.filters.patterns import MAX_LENGTH
from feedscout.page.content import Content, Markup, Plain
from feedscout.page.json_data import MAX_CHARACTERS
from feedscout.page.layout import block_lines
from feedscout.page.reading import TEXT, as_markup
from feedscout.page.selectors import select
from feedscout.subprocesses.runner import run_in_subprocess
from feedscout.subprocesses.xpath import Row, search_html, search_xml
from feedscout.text.numbers import NO_LANGUAGE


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

    @property
    def reads_only_text(self) -> bool:  # type: ignore[override]
        """True for a selector of tags, classes and ids. Attributes and positions can depend on hidden markup."""
        return re.fullmatch(r"[\w\s.#,>-]+", self.selector) is not None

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


_LITERAL = re.compile(r"""'[^']*'|"[^"]*\"""")
_CALL = re.compile(r"([^\W\d][\w.-]*+(?::[^\W\d][\w.-]*+)?)\s*\(")
_COMPUTES_NUMBER = re.compile(r"(?:sum|number)\s*\(")
_CALLABLE = frozenset(
    {
        *("and", "or", "div", "mod", "comment", "node", "processing-instruction", "text"),
        *("boolean", "ceiling", "concat", "contains", "count", "false", "floor", "id", "lang", "last", "local-name"),
        *("name", "namespace-uri", "normalize-space", "not", "number", "position", "round", "starts-with", "string"),
        *("string-length", "substring", "substring-after", "substring-before", "sum", "translate", "true"),
        *("re:replace", "re:test"),
    }
)


def _valid_path(path: str) -> str:
    """lxml finds an unknown function only when a page makes it call one."""
    from lxml import etree

    code = _LITERAL.sub("''", path)
    if strange := [name for name in _CALL.findall(code) if name not in _CALLABLE]:
        raise ValueError(f"{strange[0]}() is not a function of XPath 1.0, and a path can read nothing but the page")
    if "$" in code:
        raise ValueError(f"{path!r} has a variable, and none is defined")
    try:
        etree.XPath(path)
    except (etree.XPathError, ValueError):
        raise ValueError(f"{path!r} is not an XPath 1.0 expression") from None
    return path.strip()


Name = Annotated[str, Field(min_length=1, max_length=200)]


class XPath(Filter):
    """Keep only the elements, attributes or text that an XPath 1.0 expression gives."""

    name = "xpath"
    needs_markup = gives_markup = True

    path: Annotated[str, Field(max_length=MAX_LENGTH), AfterValidator(_valid_path)]
    namespaces: dict[Name, Name] = Field(default={}, max_length=20)

    def apply(self, content: Content) -> Markup | Plain:
        what = f"the XPath {self.path!r}"
        if isinstance(content, Plain) and content.media_type.endswith("xml"):
            texts = run_in_subprocess(what, search_xml, content.text, self.path, self.namespaces, MAX_CHARACTERS)
            return self._plain(texts, content)
        markup = as_markup(content)
        rows, nodes = _copied(markup)
        found = run_in_subprocess(what, search_html, rows, self.path)
        chosen = outermost([node for each in found if isinstance(each, int) for node in nodes[each]])
        if chosen and all(isinstance(each, int) for each in found):
            return replace(markup, nodes=chosen, selector=self.path)
        unread, texts = {node.mem_id for node in chosen}, []
        for each in found:
            if isinstance(each, str):
                texts.append(each)
            else:
                texts += [line.text for line in block_lines(node for node in nodes[each] if node.mem_id in unread)]
        return self._plain(texts, markup)

    def _plain(self, texts: list[str], source: Markup | Plain) -> Plain:
        lines = [line for text in texts if (line := " ".join(text.split()))]
        if not lines:
            raise CheckError(f"nothing found: the XPath {self.path!r} matches no text on the page")
        language = NO_LANGUAGE if _COMPUTES_NUMBER.match(self.path) else source.language
        return Plain("\n".join(lines), TEXT, source.base, language, is_picked=True)


def _copied(markup: Markup) -> tuple[list[Row], dict[int, list[LexborNode]]]:
    """The rows, and what each element's row stands for. Parts that an earlier filter chose get one root."""
    rows: list[Row] = []
    nodes: dict[int, list[LexborNode]] = {}
    if [node.tag for node in markup.nodes] != ["html"]:
        rows.append((-1, "selection", {}))
        nodes[0] = markup.nodes
    waiting = [(len(rows) - 1, node) for node in reversed(markup.nodes)]
    while waiting:
        parent, node = waiting.pop()
        if node.is_text_node:
            rows.append((parent, None, node.text_content or ""))
        elif node.is_element_node:
            nodes[len(rows)] = [node]
            waiting += [(len(rows), child) for child in reversed(list(node.iter(include_text=True)))]
            rows.append((parent, node.tag, node.attributes))
    return rows, nodes
