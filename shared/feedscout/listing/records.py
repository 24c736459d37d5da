"""Finding what repeats on a page: links that one template made, and the stretch of page that belongs to each."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median_high

from feedscout.listing.outline import HEADINGS, INLINE, TEXT, Box, Outline
from feedscout.text.address_keys import PAGE, address_key, web_link
from feedscout.text.dates import is_only_date

_DIGITS = re.compile(r"\d+")
_STATE = re.compile(r"odd|even|first|last|active|current|alt\b|sticky|clearfix|row$")
_LONGEST_RUN = 40
"""Siblings that may belong to an item that has no element of its own."""


@dataclass(frozen=True, slots=True)
class Link:
    url: str
    page: str


@dataclass(frozen=True, slots=True)
class Record:
    """The siblings that make up one item, and the link that they were found by."""

    parts: list[Box]
    anchor: Box | None

    @property
    def start(self) -> int:
        return self.parts[0].start

    @property
    def end(self) -> int:
        return self.parts[-1].end


def links_in(outline: Outline) -> dict[Box, Link]:
    known: dict[str, Link | None] = {}
    found = {}
    for box in outline.boxes:
        if box.anchor is box:
            if (href := box.get("href")) not in known:
                url = web_link(outline.base, href)
                known[href] = Link(url, address_key(url, PAGE)) if url else None
            if link := known[href]:
                found[box] = link
    return found


def groups_of(outline: Outline, anchors: list[Box]) -> list[list[Box]]:
    """Links that stand in like places: by tags alone, by tags and classes, and by their place in a shared parent.

    No one rule suits all pages, so each link is in several groups, and the best group wins.
    """
    by_tag = _paths(outline, {})
    by_class = _paths(outline, _roles(outline, by_tag))
    groups: dict[Hashable, list[Box]] = defaultdict(list)
    ordinals: Counter[tuple[int, str, int]] = Counter()
    rows = _rows_around(outline)
    for anchor in anchors:
        groups["tag", by_tag[anchor.start]].append(anchor)
        groups["class", by_class[anchor.start]].append(anchor)
        if row := rows[anchor.start] or anchor.parent:
            for kind, path in (("tag", by_tag[anchor.start]), ("class", by_class[anchor.start])):
                ordinals[row.start, kind, path] += 1
                groups[kind, path, by_class[row.start], ordinals[row.start, kind, path]].append(anchor)
    return [list(group) for group in dict.fromkeys(map(tuple, groups.values()))]


def _rows_around(outline: Outline) -> list[Box | None]:
    """For each box, the nearest element around it that is made to hold an item."""
    rows: list[Box | None] = [None] * len(outline.boxes)
    for box in outline.boxes:
        if parent := box.parent:
            rows[box.start] = parent if parent.tag in ("li", "tr", "dd", "article") else rows[parent.start]
    return rows


def _paths(outline: Outline, roles: dict[Box, str]) -> list[int]:
    """A number for each box's way from the top. Emphasis is no step, since one item may be bold."""
    numbers: dict[tuple[int, str, str], int] = {}
    paths = [0] * len(outline.boxes)
    for box in outline.boxes:
        if box.parent and box.tag != TEXT:
            above, is_step = paths[box.parent.start], box.tag not in INLINE or box.tag == "a" or roles.get(box)
            step = above, box.tag, roles.get(box, "")
            paths[box.start] = numbers.setdefault(step, len(numbers) + 1) if is_step else above
    return paths


def _roles(outline: Outline, paths: list[int]) -> dict[Box, str]:
    """Each element's commonest class among its like. Rarer ones tell the item, and not the template."""
    classes = {
        box: [name for name in _DIGITS.sub("", box.get("class") or box.get("id")).split() if not _STATE.search(name)]
        for box in outline.boxes
        if box.names and box.tag != "tr"
    }
    counts = Counter((paths[box.start], name) for box, names in classes.items() for name in names)
    return {
        box: max(names, key=lambda name: counts[paths[box.start], name], default="") for box, names in classes.items()
    }


def records_of(anchors: list[Box], links: dict[Box, Link], outline: Outline) -> list[Record]:
    """Each link with the most of the page that holds none of the others."""
    runs = _runs(anchors, links)
    tops = []
    for n, run in enumerate(runs):
        after = runs[n - 1][-1].start if n else 0
        before = runs[n + 1][0].start if n + 1 < len(runs) else len(outline.boxes)
        top = run[0]
        while top.parent and after < top.parent.start and top.parent.end <= before:
            top = top.parent
        tops.append(top)
    # An item that is alone under its year or in its column would otherwise take all of that.
    usual = median_high(top.depth for top in tops)
    for n, run in enumerate(runs):
        if tops[n].depth < usual:
            tops[n] = next((box for box in run[0].ancestors() if box.depth == usual), run[0])
    return [Record(parts, run[0]) for parts, run in zip(_with_siblings(tops, outline), runs, strict=True)]


def lone_record(anchor: Box, links: dict[Box, Link], rivals: list[int], outline: Outline) -> Record:
    """A featured item has no neighbours to end it, so it ends before the next headline, at one of `rivals`."""
    top = anchor.heading or anchor
    while (parent := top.parent) and top.tag not in ("article", "li") and parent.tag not in ("main", "body"):
        inside = rivals[bisect_left(rivals, parent.start) : bisect_left(rivals, parent.end)]
        if any(links[outline.boxes[start]].page != links[anchor].page for start in inside):
            break
        top = parent
    return Record([top], anchor)


def _runs(anchors: list[Box], links: dict[Box, Link]) -> list[list[Box]]:
    """A picture, a title and "more" may each link to the item, the last with a fragment."""
    bare = {links[anchor].url for anchor in anchors}
    is_one_page = len({links[anchor].page for anchor in anchors}) * 3 <= len(bare)

    def target(anchor: Box) -> str:
        url = links[anchor].url
        page, _, fragment = url.partition("#")
        return page if page in bare and not is_one_page and fragment.startswith(("more", "comment", "respond")) else url

    return [list(run) for _, run in groupby(anchors, target)]


def _with_siblings(tops: list[Box], outline: Outline) -> list[list[Box]]:
    """Items may have no element of their own: a heading and its paragraphs, or a term and its description."""
    found: list[list[Box]] = []
    for parent, each in groupby(tops, lambda top: top.parent):
        family = list(each)
        if parent is None or len(family) < 2:
            found += [[top] for top in family]
            continue
        siblings = parent.children
        gaps = [siblings[a.place + 1 : b.place] for a, b in pairwise(family)]
        if 2 * sum(any(outline.size_in(box) for box in gap) for gap in gaps) <= len(gaps):
            found += [[top] for top in family]
            continue
        lead = _lead(siblings[: family[0].place], gaps, outline)
        starts = [max(family[0].place - lead, 0)]
        starts += [top.place - min(lead, len(gap)) for top, gap in zip(family[1:], gaps, strict=True)]
        last = min(family[-1].place + 1 + max(0, max(map(len, gaps)) - lead), _end_of_kinds(siblings, family, gaps))
        for top, start, end in zip(family, starts, [*starts[1:], last], strict=True):
            found.append(siblings[start : min(end, top.place + _LONGEST_RUN)])
    return found


def _lead(before: list[Box], gaps: list[list[Box]], outline: Outline) -> int:
    """How many siblings before its link belong to an item: those that the first item has before it too."""

    def kind(box: Box) -> tuple[str, str, bool]:
        return box.tag, box.get("class"), outline.size_in(box) < 60 and is_only_date(outline.text_in(box))

    lead = 0
    for n in range(1, min(len(before), 4) + 1):
        first = kind(before[-n])
        if 2 * sum(len(gap) >= n and kind(gap[-n]) == first for gap in gaps) <= len(gaps):
            break
        if (
            first[2] or first[1] or first[0] in HEADINGS or first[0] == "dt"
        ):  # any plain paragraph is like an introduction
            lead = n
    return lead


def _end_of_kinds(siblings: list[Box], family: list[Box], gaps: list[list[Box]]) -> int:
    """The last item ends at the first sibling of a kind that no other item has."""
    kinds = {(box.tag, box.get("class")) for gap in gaps for box in gap}
    rest = siblings[family[-1].place + 1 :]
    return next((box.place for box in rest if (box.tag, box.get("class")) not in kinds), len(siblings))
