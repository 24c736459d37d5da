"""Picks seeded parts of real pages, shifts each page, and counts how often the pick still means the same element.

`picks.py CORPORA` reads one part of what `split_corpora.py` writes. An attribute that no code reads marks the element.
"""

import argparse
import codecs
import json
import random
import re
import tarfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from feedscout.healing.picks import PickFollower
from feedscout.healing.replacements import Replacements
from feedscout.model.urldata import URLData
from feedscout.page.anchor_writing import anchor_of
from feedscout.page.anchors import elements_in
from feedscout.page.content_types import read
from feedscout.page.identity import text_of
from feedscout.page.links import targets_of
from feedscout.page.nodes import Node
from feedscout.page.page import Page

PICKS_A_PAGE = 4
PART, CARD = "was-picked", "was-card"
_IDS = re.compile(r"(?:^|[-_])(?:id|sku|key|slug)$|^href$")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    slowest = 0.0
    for name, shift, old, new in _cases(arguments.corpora):
        for action in ("watch", "ignore"):
            start = time.process_time()
            outcome, anchor = _outcome(old, new, is_ignored=action == "ignore")
            slowest = max(slowest, time.process_time() - start)
            counts[action, shift][outcome] += 1
            if arguments.verbose and outcome != "right":
                print(name, action, shift, outcome, json.dumps(anchor, ensure_ascii=False))
    for (action, shift), outcomes in sorted(counts.items()):
        print(f"{action:7}{shift:16}{outcomes.total():5}", dict(outcomes.most_common()))
    print(f"the slowest pick and check took {slowest:.2f} s")


def _outcome(old: Page, new: Page, *, is_ignored: bool) -> tuple[str, dict[str, Any]]:
    """`wrong` took another element and said nothing. `lost` failed the check, or ignored nothing."""
    was, now = (next(map(page.node_of, page.css(f"[{PART}]")), None) for page in (old, new))
    assert was
    anchor, follower = anchor_of(old, was, is_ignored=is_ignored), PickFollower(old, new, Replacements())
    found = [node for node in (follower.ignored(anchor)[1:] if is_ignored else follower.watched(anchor)[1]) if node]
    if now is None and not found:
        return "right", anchor.written
    if follower.doubts or not found:
        return "said unsure" if found else "lost", anchor.written
    is_right = now and (now.holds(found[0]) or found[0].holds(now)) and now.size == found[0].size
    return "right" if is_right else "wrong", anchor.written


def _cases(corpora: Path) -> Iterator[tuple[str, str, Page, Page]]:
    for kind in ("listings", "products"):
        for name, files in _folders(corpora / f"{kind}.tar.xz"):
            truth = json.loads(files["truth.json"])
            links = {item["link"] for item in truth.get("items") or ()}
            for number in range(PICKS_A_PAGE):
                page = _page(truth["url"], files["page.html"])
                if _mark(page, links, random.Random(f"{name}{number}")):
                    yield from ((name, shift, page, new) for shift, new in _shifted(page))
    for name, files in _folders(corpora / "changes.tar.xz"):
        series = json.loads(files["series.json"])
        for number in range(2 * PICKS_A_PAGE):
            old, new = (_page(series["url"], files[series["steps"][at]["file"]]) for at in (0, -1))
            if _mark_survivor(old, new, random.Random(f"{name}{number}")):
                yield name, "months later", old, new


def _folders(path: Path) -> Iterator[tuple[str, dict[str, bytes]]]:
    folders: dict[str, dict[str, bytes]] = defaultdict(dict)
    with tarfile.open(path) as archive:
        for member in archive:
            if stream := archive.extractfile(member):
                folders[Path(member.name).parent.name][Path(member.name).name] = stream.read()
    yield from sorted(folders.items())


def _page(url: str, body: bytes, charset: str = "") -> Page:
    page = read(
        URLData(url=url, body=body, headers={"content-type": f"text/html{charset}"}, fetched_at=datetime.now(UTC))
    )
    return page if isinstance(page, Page) else Page([], url)


def _leaves(page: Page, scope: Node | None) -> list[Node]:
    """What a click lands on: elements with words of their own."""
    shown = (node for node in elements_in(page, scope) if node.word_count and not node.is_auxiliary)
    return [node for node in shown if any(child.text.strip() for child in page.children(node))]


def _mark(page: Page, links: set[str], chance: random.Random) -> bool:
    """In a listing, one of its labelled cards or a part of that."""
    anchors = {node: target.url for node, target in targets_of(page).items() if target.url in links}
    choices = _leaves(page, None)
    if len({*anchors.values()}) > 1:
        own = chance.choice(list(anchors))
        others = [node for node, link in anchors.items() if link != anchors[own]]
        if not (cards := [node for node in own.outward() if not any(map(node.holds, others))]):
            return False
        cards[-1].source.attrs[CARD] = ""
        choices = [cards[-1], *_leaves(page, cards[-1])] if cards[-1].word_count else []
    if choices:
        chance.choice(choices).source.attrs[PART] = ""
    return bool(choices)


def _mark_survivor(old: Page, new: Page, chance: random.Random) -> bool:
    """An element whose words stand once on each page is taken to be the same on both."""

    def once(page: Page) -> dict[str, Node]:
        texts = [(text_of(page, node), node) for node in _leaves(page, None) if node.word_count >= 3]
        counts = Counter(text for text, _ in texts)
        return {text: node for text, node in texts if counts[text] == 1}

    before, after = once(old), once(new)
    if both := sorted(before.keys() & after.keys()):
        text = chance.choice(both)
        before[text].source.attrs[PART] = after[text].source.attrs[PART] = ""
    return bool(both)


def _shifted(page: Page) -> Iterator[tuple[str, Page]]:
    assert page.document
    html = page.document.html or ""
    shifts: dict[str, Callable[[LexborNode, LexborNode], object]] = {"banner": _add_banner, "figures": _change_figures}
    if page.css(f"[{CARD}]"):
        shifts |= {"item above": _add_item, "item gone": _remove_item, "item replaced": _replace_item}
    for name, shift in shifts.items():
        tree = LexborHTMLParser(html)
        if (part := tree.css_first(f"[{PART}]")) and shift(part, tree.css_first(f"[{CARD}]") or part) is not False:
            yield name, _page(page.base, (tree.html or "").encode(), "; charset=utf-8")
    wrapped = re.sub(r"<body[^>]*>", r'\g<0><div class="layout">', html, count=1)
    yield "wrapped", _page(page.base, wrapped.encode(), "; charset=utf-8")


def _lookalike(node: LexborNode) -> LexborNode:
    """The same markup with other words, figures, links and ids."""
    copy = node.clone()
    for each in list(copy.traverse(include_text=True)):
        if each.is_text_node:
            each.replace_with(_scrambled(each.text_content or ""))
        elif each.is_element_node:
            for name, value in each.attributes.items():
                if name in (PART, CARD):
                    del each.attrs[name]
                elif value and _IDS.search(name):
                    each.attrs[name] = re.sub(r"\w+(?=\W*$)", lambda word: _scrambled(word[0]) + "7", value, count=1)
    return copy


def _scrambled(text: str) -> str:
    """Short words stay, as currencies and "by" do."""
    text = re.sub(r"[^\W\d]{4,}", lambda word: codecs.encode(word[0][::-1], "rot13"), text)
    return _other_figures(text)


def _other_figures(text: str) -> str:
    return text.translate(str.maketrans("123456789", "234567891"))


def _add_banner(part: LexborNode, _: LexborNode) -> None:
    body, banner = part.parser.body, part.parser.create_node("div")
    first = body and body.child
    assert first
    banner.attrs["class"] = "top-offer"
    banner.insert_child("Now only ")
    banner.insert_child(_lookalike(part))
    first.insert_before(banner)


def _change_figures(part: LexborNode, _: LexborNode) -> bool:
    texts = [each for each in part.traverse(include_text=True) if re.search("[1-9]", each.text_content or "")]
    for each in texts:
        each.replace_with(_other_figures(each.text_content or ""))
    return bool(texts)


def _add_item(_: LexborNode, card: LexborNode) -> None:
    card.insert_before(_lookalike(card))


def _remove_item(_: LexborNode, card: LexborNode) -> None:
    card.remove()


def _replace_item(part: LexborNode, card: LexborNode) -> None:
    _add_item(part, card)
    card.remove()


if __name__ == "__main__":
    main()
