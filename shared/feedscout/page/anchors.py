"""Describes a picked element so that it can be found on a later page, and finds it there.

An anchor says what the element is, and what it belongs to: "the price of the card with this link". An id, link or
label that it names must be there. Its surroundings only choose among elements that would all do.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from difflib import SequenceMatcher
from itertools import islice, takewhile
from typing import Any, NamedTuple

from feedscout.model.rules import ANY, is_like
from feedscout.page.amounts import is_struck
from feedscout.page.identity import (
    ValueKind,
    caption_of,
    heading_over,
    identity_of,
    is_an_item,
    is_same_link,
    is_telling,
    item_round,
    lasting_names,
    text_of,
    value_kind,
    words_before,
)
from feedscout.page.layout import TEXT
from feedscout.page.main_content import BOILERPLATE_TAGS, PAGE_TAGS
from feedscout.page.nodes import HEADINGS, Node
from feedscout.page.page import Page, fact
from feedscout.page.signs import landmark_of, named_region
from feedscout.text.address import origin_of, resolve
from feedscout.text.address_keys import ITEM, address_key
from feedscout.text.numbers import prices, with_figures_as
from feedscout.text.strings import one_line
from feedscout.text.words import word_count, words_of

MAX_OWNERS = 4
LONGEST_TEXT = 120
_ANCESTORS = 8
_PATTERN_WORDS = 8
_CLEAR_LEAD = 1.0
"""In points of `_likeness`, which the best of several elements needs over the next."""
_NAME = re.compile(r"\[[^\]]*\]|[#.][\w-]+")
_TAG = re.compile(r"(?<!\S)[a-z][a-z0-9-]*")
_TELLING_TAGS = frozenset({*BOILERPLATE_TAGS, "main", "h1", "time", "form", "dialog", "address", "canvas", "svg"})


@dataclass(frozen=True, kw_only=True)
class Mark:
    """What is known of one element."""

    element: str
    """Its tag and lasting names, as in `span.price`."""
    id: str = ""
    link: str = ""
    label: str = ""
    """Its title or caption. `*` stands for any text."""
    kind: ValueKind = ""
    struck: bool = False
    place: str = ""
    """As `2/3`, among elements that nothing else tells apart. It holds only while there are as many."""
    within: str = ""
    heading: str = ""
    after: str = ""
    classes: str = ""
    lines: int = 0
    text: str = ""

    @property
    def names(self) -> set[str]:
        return {*_NAME.findall(self.element)}

    @property
    def tag(self) -> str:
        return _NAME.sub("", self.element)

    @property
    def is_identified(self) -> bool:
        return bool(self.id or self.link or self.label)


@dataclass(frozen=True, kw_only=True)
class Anchor(Mark):
    of: tuple[Mark, ...] = ()
    """The card, row or box that it belongs to, then what that belongs to."""

    @property
    def owner(self) -> "Anchor | None":
        return Anchor(**asdict(self.of[0]), of=self.of[1:]) if self.of else None

    @property
    def written(self) -> dict[str, Any]:
        """As a watch's document has it."""
        own, *owners = ({key: each for key, each in vars(mark).items() if each} for mark in (self, *self.of))
        return own | {"of": owners} if owners else own

    def __str__(self) -> str:
        """For people: its words when it was picked, and whose it is."""
        owner = next((mark.label.strip(f"{ANY} :") for mark in self.of if mark.label), "")
        own = f"“{one_line(self.text, 50)}”" if self.text else self.element
        return f"{own} of “{one_line(owner, 50)}”" if owner and not self.text.startswith(owner) else own


class Finding(NamedTuple):
    nodes: tuple[Node, ...] = ()
    """Several if nothing says which it is."""
    is_altered: bool = False
    """More of its id, link and label have changed than have stayed."""

    @property
    def sure(self) -> Node | None:
        return self.nodes[0] if len(self.nodes) == 1 and not self.is_altered else None


def find(page: Page, anchor: Anchor, *, is_ignored: bool) -> Finding:
    """What `is_ignored` is held to more, since to ignore the wrong element would hide changes."""
    scopes: Sequence[Node | None] = [None]
    is_altered = False
    for mark in (*reversed(anchor.of), anchor):
        found = [_best(page, mark, scope, is_ignored and mark is anchor) for scope in scopes]
        scopes = nodes = [node for each in found for node in each.nodes]
        is_altered |= any(each.is_altered for each in found)
    return Finding(tuple(nodes), is_altered)


def _best(page: Page, mark: Mark, scope: Node | None, is_ignored: bool) -> Finding:
    standings = _fitting(page, mark, scope, is_ignored)
    if mark.place:
        number, _, count = mark.place.partition("/")
        twins = _one_of_each_nest(page, mark, scope, standings)
        is_as_many = str(len(twins)) == count and 0 < int(number) <= len(twins)
        return Finding((twins[int(number) - 1],) if is_as_many else tuple(twins))
    scores = {node: 2 * standings[node] + _likeness(page, mark, node, scope) for node in standings}
    apart, top = _one_of_each_nest(page, mark, scope, standings), max(scores.values(), default=0)
    best = tuple(node for node in apart if scores[node] > top - _CLEAR_LEAD)
    return Finding(best, any(standings[node] <= 0 for node in best))


def _one_of_each_nest(page: Page, mark: Mark, scope: Node | None, standings: dict[Node, int]) -> list[Node]:
    """In page order. Of an element and its wrappers, the one most like the mark stands for all."""
    kept: list[Node] = []

    def score(node: Node) -> float:
        return 2 * standings[node] + _likeness(page, mark, node, scope)

    for node in standings:
        if not (kept and kept[-1].holds(node)):
            kept.append(node)
        elif score(node) >= score(kept[-1]):
            kept[-1] = node
    return kept


def _fitting(page: Page, mark: Mark, scope: Node | None, is_ignored: bool) -> dict[Node, int]:
    """The elements that could be the marked one, each with how far its identity agrees. In page order."""
    found, names, tag = {}, mark.names, mark.tag
    for node in elements_in(page, scope):
        if not _has_the_shape(page, mark, names, tag, node):
            continue
        standing = _agreement(page, mark, node) if mark.is_identified else 1
        is_known_anywhere = (mark.id or mark.link) and not is_ignored
        if standing is None or (mark.kind == "price" and _is_struck(page, node) != mark.struck):
            continue
        if is_known_anywhere or is_in_place(page, mark, node, scope, is_strict=is_ignored):
            found[node] = standing
    if len(found) > 1 and mark.link:  # what looks like a token in the link may be the id
        exact = address_key(resolve(page.base, mark.link) or "", ITEM)
        same = {node: found[node] for node in found if address_key(identity_of(page, node).link, ITEM) == exact}
        return same or found
    return found


def elements_in(page: Page, scope: Node | None) -> Iterator[Node]:
    nodes = page.nodes[scope.start + 1 : scope.end] if scope else page.nodes
    return (node for node in nodes if node.tag != TEXT and node.tag not in PAGE_TAGS)


def _has_the_shape(page: Page, mark: Mark, names: set[str], tag: str, node: Node) -> bool:
    if names and all(_has_name(node, name) for name in names):
        return True
    if mark.id or mark.link:
        return (node.tag == tag or is_an_item(page, node)) and node.height <= 3 * mark.lines + 5
    if node.tag != tag or (names and not mark.label):
        return False
    if mark.label:
        return True
    is_named_otherwise = tag not in _TELLING_TAGS and any(map(is_telling, lasting_names(page, node)))
    return not is_named_otherwise and (not mark.kind or value_kind(page, node) == mark.kind)


def _has_name(node: Node, name: str) -> bool:
    if name[0] != "[":
        return name[1:] in (node.classes if name[0] == "." else [node.get("id")])
    attribute, _, value = name[1:-1].partition("=")
    found, value = node.get(attribute.rstrip("*")), value.strip('"')
    return value in found if attribute.endswith("*") else value == found


def _is_struck(page: Page, node: Node) -> bool:
    """All its text is, as an old price's."""
    texts = [each for each in page.nodes[node.start : min(node.end, node.start + 20)] if each.text.strip()]
    return bool(texts) and all(each.parent and is_struck(each.parent) for each in texts)


def _agreement(page: Page, mark: Mark, node: Node) -> int | None:
    """What is the same of its id, link and label, less what differs. None if it is something else."""
    own, votes = identity_of(page, node), []
    if mark.id and own.id.partition("=")[0] == mark.id.partition("=")[0]:
        votes.append(2 if own.id == mark.id else -2)
    if mark.label:
        labels = (own.title, caption_of(page, node), text_of(page, node))
        votes.append(1 if any(is_like(label, mark.label) for label in labels) else -1)
    if mark.link and own.link:
        is_same = is_same_link(own.link, resolve(page.base, mark.link) or "", has_other_title=-1 in votes)
        votes.append(2 if is_same else -2 * own.is_title_link)
    return sum(votes) if max(votes, default=0) > 0 else None


def is_in_place(page: Page, mark: Mark, node: Node, scope: Node | None, *, is_strict: bool = False) -> bool:
    """It is in the same part of the page, and not in a banner, a teaser or a card that the marked one was not in."""
    before, ancestors = _parts_of(mark.within), _ancestors(node, scope)
    entered = [each for each in ancestors if _step(page, each) not in mark.within.split(" > ")]
    is_known = any(name[0] == "#" for name in mark.names)
    if not is_known and any(_is_another_part(page, each, before) for each in entered):
        return False
    now = {part for each in ancestors for part in _parts_of(_step(page, each))}
    has_stayed = 2 * len(before & now) >= len(before)
    if is_strict:
        return (has_stayed and (len(now - before) <= 1 or mark.is_identified)) or _shared_words(page, mark, node) > 0.8
    return has_stayed or is_known or bool(mark.heading and mark.heading == _heading(page, node))


def _is_another_part(page: Page, node: Node, before: set[str]) -> bool:
    if not before.isdisjoint(lasting_names(page, node)):
        return False
    is_around = (landmark_of(node) or named_region(node)) and 2 * node.size < page.nodes[0].size
    return bool(is_around) or is_an_item(page, node)


def _parts_of(within: str) -> set[str]:
    return {*_NAME.findall(within), *(_TELLING_TAGS & {*_TAG.findall(_NAME.sub("", within))})}


def _likeness(page: Page, mark: Mark, node: Node, scope: Node | None) -> float:
    """How much else of the element is as it was, in points. A value's own figures do not count, as they change."""
    now = described(page, node, scope)
    paths = SequenceMatcher(None, mark.within.split(" > "), now.within.split(" > "), autojunk=False)
    return (
        1.5 * (now.element == mark.element)
        + 1.2 * (now.classes == mark.classes)
        + 1.2 * (now.within == mark.within)
        + 2.0 * paths.ratio()
        + 1.5 * (now.heading == mark.heading)
        + 2.0 * (now.after == mark.after)
        + 2.0 * (now.kind == mark.kind)
        + 0.9 * min(now.lines, mark.lines) / max(now.lines, mark.lines, 1)
        + 3.0 * (0 if mark.kind else _shared_words(page, mark, node))
    )


def _shared_words(page: Page, mark: Mark, node: Node) -> float:
    was, now = ({*words_of(text)} for text in (mark.text, one_line(text_of(page, node), LONGEST_TEXT)))
    return len(was & now) / len(was | now) if was else 0


@fact
def described(page: Page, node: Node, scope: Node | None) -> Mark:
    """A mark with no identity yet."""
    names, kind = lasting_names(page, node)[:4], value_kind(page, node)
    return Mark(
        element=node.tag + "".join(names),
        kind=kind,
        struck=kind == "price" and _is_struck(page, node),
        within=" > ".join(_step(page, each) for each in reversed(_ancestors(node, scope))),
        heading=_heading(page, node),
        after=one_line(words_before(page, node), LONGEST_TEXT),
        classes=one_line(" ".join(name for name in node.classes[:6] if f".{name}" not in names), LONGEST_TEXT),
        lines=node.height,
        text=one_line(text_of(page, node), LONGEST_TEXT),
    )


def _ancestors(node: Node, scope: Node | None) -> list[Node]:
    inside = takewhile(lambda each: each is not scope and each.tag not in PAGE_TAGS, node.ancestors())
    return list(islice(inside, _ANCESTORS))


def _step(page: Page, node: Node) -> str:
    return node.tag[:40] + "".join(lasting_names(page, node)[:1])


def _heading(page: Page, node: Node) -> str:
    return one_line(heading_over(page, node.first_block), LONGEST_TEXT)


def anchor_of(page: Page, node: Node, *, is_ignored: bool, room: int = MAX_OWNERS) -> Anchor:
    """The anchor of an element. It fits no other on this page, so none of those can take its place if it goes."""
    item = item_round(page, node.parent) if node.parent and room else None
    mark, rivals = _marked(page, node, item, is_ignored)
    if rivals and room and (box := _box_without(page, node, item, rivals)):
        item, (mark, rivals) = box, _marked(page, node, box, is_ignored)
    if rivals:
        twins = _one_of_each_nest(page, mark, item, _fitting(page, mark, item, is_ignored))
        number = next((n for n, twin in enumerate(twins, 1) if _is_nested(twin, node)), 0)
        mark = replace(mark, place=f"{number}/{len(twins)}")
    if item is None:
        return Anchor(**asdict(mark))
    owner = anchor_of(page, item, is_ignored=False, room=room - 1)
    own = {key: value for key, value in vars(owner).items() if key != "of"}
    return Anchor(**asdict(mark), of=(Mark(**own), *owner.of))


def _marked(page: Page, node: Node, scope: Node | None, is_ignored: bool) -> tuple[Mark, list[Node]]:
    """The first of its marks that fits nothing beside it, and the elements elsewhere that it fits too."""
    tried = []
    for mark in _marks(page, node, scope, is_ignored):
        fitting = _fitting(page, mark, scope, is_ignored)
        rivals = [each for each in fitting if fitting[each] > 0 and not _is_nested(each, node)]
        if node not in fitting:
            continue
        if not rivals or _box_without(page, node, scope, rivals):
            return mark, rivals
        tried.append((mark, rivals))
    return min(tried, key=lambda each: len(each[1]), default=(described(page, node, scope), []))


def _marks(page: Page, node: Node, scope: Node | None, is_ignored: bool) -> Iterator[Mark]:
    """From the one that asks least of a later page."""
    plain, own, caption = described(page, node, scope), identity_of(page, node), caption_of(page, node)
    if is_an_item(page, node):
        link = (
            own.link.removeprefix(origin_of(page.base)) if own.link.startswith(f"{origin_of(page.base)}/") else own.link
        )
        yield replace(plain, id=own.id, link=link if len(link) <= 500 else "", label=_literal(own.title))
    is_named = any(map(is_telling, plain.names)) or node.tag in _TELLING_TAGS
    is_headed = any(
        each.tag in HEADINGS for each in page.nodes[node.start + 1 : node.start + 4][: node.end - node.start - 1]
    )
    if is_named or not (is_ignored or caption or (is_headed and node.tag != "div")):
        yield plain
    titles = [_literal(own.title)] if is_headed else []
    labels = (
        each
        for each in (*titles, _literal(caption), *_own_labels(node, plain, own.title))
        if any(map(str.isalnum, each))
    )
    yield from (replace(plain, label=label) for label in dict.fromkeys(labels))
    if not is_ignored or plain.kind or not plain.text:
        yield plain
        styles = (name for name in plain.classes.split() if _NAME.fullmatch(f".{name}"))
        yield from (replace(plain, element=f"{plain.element}.{name}") for name in styles)


def _own_labels(node: Node, plain: Mark, title: str) -> Iterator[str]:
    """Those that its own words give. A value's words are what changes, apart from a name or a unit beside it."""
    if plain.kind:
        masked = with_figures_as(ANY, _literal(plain.text))
        yield from [masked] if plain.kind != "stock" and any(map(str.isalpha, masked)) else ()
        return
    if node.height > 1 or node.tag == "tr":
        yield from _patterns(title)
    yield from _patterns(plain.text.replace("…", ANY))


def _literal(text: str) -> str:
    """A title as it is, but for a price or a count in brackets."""
    for price in reversed(prices(text)):
        text = text[: price.start] + ANY + text[price.end :]
    text = re.sub(r"\(\d+\)", f"({ANY})", text)
    return text if len(text) < LONGEST_TEXT else text[: LONGEST_TEXT - 1] + ANY


def _patterns(text: str) -> Iterator[str]:
    """For an element that is known by its own words. What follows a colon, and figures, are likely to change."""
    name, colon, _ = text.partition(": ")
    if (colon or text.endswith(":")) and word_count(name) <= _PATTERN_WORDS:
        yield _literal(f"{name.rstrip(':')}: {ANY}")
    words = _literal(text).split()
    start = " ".join(words[:_PATTERN_WORDS]) + (f" {ANY}" if words[_PATTERN_WORDS:] else "")
    if word_count(start):
        yield with_figures_as(ANY, start)
    yield from (start, _literal(text))


def _box_without(page: Page, node: Node, scope: Node | None, rivals: Sequence[Node]) -> Node | None:
    """The element round it that is best known, of those that hold none of the rivals."""
    inside = takewhile(lambda each: each is not scope and each.tag not in PAGE_TAGS, node.ancestors())
    boxes = list(takewhile(lambda box: not any(map(box.holds, rivals)), inside))
    theirs = {name for rival in rivals[:20] for each in rival.outward() for name in lasting_names(page, each)}
    named = (box for box in boxes if any(is_telling(name) for name in {*lasting_names(page, box)} - theirs))
    titled = (box for box in boxes if (title := identity_of(page, box).title) and title not in text_of(page, node))
    captioned = (box for box in reversed(boxes) if caption_of(page, box))
    return next(named, None) or next(titled, None) or next(captioned, None)


def _is_nested(one: Node, other: Node) -> bool:
    return one.holds(other) or other.holds(one)
