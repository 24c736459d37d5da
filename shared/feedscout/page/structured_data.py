"""A page's structured data, each syntax brought to the shape of JSON-LD."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from feedscout.page.content import Markup
from feedscout.page.json_data import parse_json_values

Thing = dict[str, Any]

_MOST_PROPERTIES = 20_000
_READ = frozenset({"name", "url", "price", "lowPrice", "priceCurrency", "priceType", "availability"})


class Shown(str):
    """A value that was written for readers, and so in the page's language."""


def json_ld(markup: Markup) -> list[Any]:
    found = []
    for script in _select(markup, "script[type*='ld+json' i]"):
        with suppress(ValueError):  # a broken block must not hide the others
            found += parse_json_values(script.text())
    return found


def microdata(markup: Markup) -> list[Thing]:
    return _items(markup, "itemscope", "itemprop", "itemtype")


def rdfa(markup: Markup) -> list[Thing]:
    return _items(markup, "typeof", "property", "typeof")


def open_graph(markup: Markup) -> list[Thing]:
    tags: dict[str, str] = {}
    for meta in _select(markup, "meta[content]"):
        name = meta.attributes.get("property") or meta.attributes.get("name") or ""
        if name.startswith(("og:", "product:")):
            tags.setdefault(name.removeprefix("og:").removeprefix("product:"), meta.attributes["content"] or "")
    offer = {
        "price": tags.get("sale_price:amount") or tags.get("price:amount"),
        "priceCurrency": tags.get("price:currency"),
        "availability": tags.get("availability"),
    }
    return [{"name": tags.get("title"), "offers": offer}]


def _select(markup: Markup, selector: str) -> Iterator[LexborNode]:
    return (node for root in markup.nodes for node in root.css(selector))


def _items(markup: Markup, scope: str, key: str, kind: str) -> list[Thing]:
    """Properties outside every scope go to one item of their own, as many shops write them so."""
    loose: Thing = {}
    tops: list[Thing] = []
    owners: dict[int, Thing] = {}
    for node in islice(_select(markup, f":is([{scope}], [{key}])"), _MOST_PROPERTIES):
        attributes, owner = node.attributes, _owner(node.parent, owners, loose)
        names = [
            _local(name) for name in (attributes.get(key) or "").split() if not name.startswith(("og:", "product:"))
        ]
        value: object = None
        if scope in attributes:
            value = owners[node.mem_id] = {"@type": _local(attributes.get(kind) or "")}
            if owner is loose or not names:
                tops.append(owners[node.mem_id])
                continue
        elif _READ.intersection(names):
            value = _value(node)
        for name in names:
            owner.setdefault(name, []).append(value)
    return [*tops, loose]


def _owner(node: LexborNode | None, owners: dict[int, Thing], loose: Thing) -> Thing:
    path = []
    while node is not None and node.mem_id not in owners:
        path.append(node.mem_id)
        node = node.parent
    owner = loose if node is None else owners[node.mem_id]
    owners.update(dict.fromkeys(path, owner))
    return owner


def _local(name: str) -> str:
    return name.rpartition("/")[2].rpartition(":")[2]


def _value(node: LexborNode) -> str:
    given = next(filter(None, map(node.attributes.get, ("content", "href", "value", "resource"))), None)
    # Not all of its text: properties may nest, and each would read the whole page again.
    pieces = (each.text_content or "" for each in islice(node.traverse(include_text=True), 50) if each.is_text_node)
    return given or Shown(" ".join("".join(piece[:200] for piece in pieces).split()))
