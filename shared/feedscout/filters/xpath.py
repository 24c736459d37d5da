"""The filter that chooses by XPath."""

import re
from dataclasses import replace
from typing import Annotated

from pydantic import AfterValidator, Field
from selectolax.lexbor import LexborNode

from feedscout.filters.apart import run_apart
from feedscout.filters.base import Filter
from feedscout.filters.blocks import block_lines
from feedscout.filters.content import NO_LANGUAGE, Content, Markup, Plain
from feedscout.filters.jobs.xpath import Row, search_html, search_xml
from feedscout.filters.patterns import MAX_LENGTH
from feedscout.filters.reading import TEXT, as_markup
from feedscout.filters.selectors import outermost
from feedscout.filters.structure import MAX_CHARACTERS
from feedscout.model.errors import CheckError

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
            texts = run_apart(what, search_xml, content.text, self.path, self.namespaces, MAX_CHARACTERS)
            return self._plain(texts, content)
        markup = as_markup(content)
        rows, nodes = _copied(markup)
        found = run_apart(what, search_html, rows, self.path)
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
