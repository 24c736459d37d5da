"""Runs an XPath 1.0 expression on HTML or XML. That version has no function that opens a file or an address."""

import math
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

Row = tuple[int, str | None, Any]
"""(the parent's row, tag, attributes) for an element, and (the parent's row, None, text) for text. In page order."""

_REGEX_FUNCTIONS = {"re": "http://exslt.org/regular-expressions"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_IN_NAME = re.compile(r"[^\w:@.-]", re.ASCII)


def search_html(rows: list[Row], path: str) -> list[int | str]:
    """The row of each element found, and any other result as text.

    The tree is copied rather than parsed again, so it is the one that a browser and the css filter see.
    """
    from lxml import etree

    elements: dict[int, Any] = {}
    last_child: dict[int, Any] = {}
    texts: dict[tuple[Any, str], list[str]] = {}
    for number, (parent, tag, value) in enumerate(rows):
        if tag is None:
            place = (last_child[parent], "tail") if parent in last_child else (elements[parent], "text")
            texts.setdefault(place, []).append(value)
            continue
        name = _NOT_IN_NAME.sub("_", tag)
        element = etree.SubElement(elements[parent], name) if elements else etree.HTMLParser().makeelement(name)
        for key, text in value.items():
            element.set(_NOT_IN_NAME.sub("_", key), _NOT_XML.sub(" ", text or ""))
        elements[number] = last_child[parent] = element
    for (holder, side), pieces in texts.items():
        setattr(holder, side, _NOT_XML.sub(" ", "".join(pieces)))
    places = {element: number for number, element in elements.items()}
    return [found if isinstance(found, str) else places[found] for found in _results(elements[0], path, {})]


def search_xml(text: str, path: str, namespaces: dict[str, str], most_characters: int) -> list[str]:
    from lxml import etree

    parser = etree.XMLParser(encoding="utf-8", resolve_entities="internal", load_dtd=False, no_network=True)
    try:
        root = etree.fromstring(text.lstrip().encode(errors="replace"), parser)
    except etree.XMLSyntaxError as error:
        raise ValueError(f"the XML is not well-formed ({error.msg}); a css filter is more forgiving") from None
    declared = {}
    for element in root.iter(etree.Element):
        name = etree.QName(element)
        declared.update({prefix: uri for prefix, uri in element.nsmap.items() if prefix})
        if not element.prefix and name.namespace not in namespaces.values():
            element.tag = name.localname  # so that `//entry` finds Atom's entries
    texts, size = [], 0
    for found in _results(root, path, declared | namespaces):
        for piece in [found] if isinstance(found, str) else _texts_in(found):
            texts.append(piece)
            if (size := size + len(piece) + 1) > most_characters:
                raise ValueError(f"it gives over {most_characters:,} characters, which is the limit")
    return texts


def _results(root: Any, path: str, namespaces: dict[str, str]) -> list[Any]:
    """What the path gives, as elements and texts."""
    from lxml import etree

    try:
        found = root.getroottree().xpath(path, namespaces=_REGEX_FUNCTIONS | namespaces, smart_strings=False)
    except (etree.XPathError, re.error, TypeError) as error:
        raise ValueError(str(error).lower()) from None
    if isinstance(found, bool):
        return [str(found).lower()]
    if isinstance(found, float):
        return [format(Decimal(f"{found:.15g}"), "f")] if math.isfinite(found) else []
    if isinstance(found, str):
        return [found]
    # A namespace comes as a pair, and a comment as an element with no name.
    return [each[1] if isinstance(each, tuple) else _element_or_text(each) for each in found]


def _element_or_text(found: Any) -> Any:
    return found if isinstance(found, str) or isinstance(found.tag, str) else found.text or ""


def _texts_in(top: Any) -> Iterator[str]:
    """The texts in an element. An empty element, such as Atom's `link`, gives its attributes instead."""
    from lxml import etree

    for event, element in etree.iterwalk(top, events=("start", "end", "comment", "pi")):
        if event != "start":
            yield (element.tail or "") if element is not top else ""
        elif len(element) or (element.text or "").strip() or not element.attrib:
            yield element.text or ""
        else:
            attributes = (f'{etree.QName(key).localname}="{value}"' for key, value in sorted(element.attrib.items()))
            yield " ".join([etree.QName(element).localname, *attributes])
