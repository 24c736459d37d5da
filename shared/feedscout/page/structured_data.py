"""Reads a page's structured data: JSON-LD, microdata, RDFa and Open Graph, each in the shape of JSON-LD."""

from contextlib import suppress
from itertools import islice
from typing import Any

from selectolax.lexbor import LexborNode

from feedscout.page.json_data import parse_json_values
from feedscout.page.page import Page
from feedscout.page.parsing import short_text

Thing = dict[str, Any]

_MOST_PROPERTIES = 20_000
_READ = frozenset({"name", "url", "price", "lowPrice", "priceCurrency", "priceType", "availability"})


class DisplayText(str):
    """A value that was written for readers, and so in the page's language."""


def json_ld(page: Page) -> list[Any]:
    found = []
    for script in page.css("script[type*='ld+json' i]"):
        with suppress(ValueError):  # a broken block must not hide the others
            found += parse_json_values(script.text())
    return found


def microdata(page: Page) -> list[Thing]:
    return _items(page, "itemscope", "itemprop", "itemtype")


def rdfa(page: Page) -> list[Thing]:
    return _items(page, "typeof", "property", "typeof")


def open_graph(page: Page) -> list[Thing]:
    tags: dict[str, str] = {}
    for meta in page.css("meta[content]"):
        name = meta.attributes.get("property") or meta.attributes.get("name") or ""
        if name.startswith(("og:", "product:")):
            tags.setdefault(name.removeprefix("og:").removeprefix("product:"), meta.attributes["content"] or "")
    offer = {
        "price": tags.get("sale_price:amount") or tags.get("price:amount"),
        "priceCurrency": tags.get("price:currency"),
        "availability": tags.get("availability"),
    }
    return [{"name": tags.get("title"), "offers": offer}]


def _items(page: Page, scope: str, key: str, kind: str) -> list[Thing]:
    """Properties outside every scope go to one item of their own, as many shops write them so."""
    loose: Thing = {}
    tops: list[Thing] = []
    owners: dict[int, Thing] = {}
    for node in islice(page.css(f":is([{scope}], [{key}])"), _MOST_PROPERTIES):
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
    return given or DisplayText(" ".join(short_text(node, 50)[:2000].split()))
