"""Decides which changes in the boilerplate are noise.

A block that is replaced whole is probably a rotating advert or teaser. One with a few words changed was edited.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import Indel

from feedscout.noise.boilerplate import Kind, Region, region_of
from feedscout.noise.vocabulary import WARNING, counts_stock, is_all_clear, names_a_state, states_in
from feedscout.page.content_types import Lines
from feedscout.page.downloads import downloads_of
from feedscout.page.nodes import Block, Line, Node
from feedscout.text.money import may_state_a_price
from feedscout.text.words import word_count

_EDIT_SIMILARITY = 0.75
_MOST_RIVALS = 300
_CARD = 700
"""The most characters in a teaser."""
_CONTROLS = {"button", "select", "label"}
_LABEL_WORDS = 6
_FIGURE_WORDS = 3
_STATED = re.compile(r"(?:\b(?:v|version |release )|[^\W\d]: )(\d[\d.,]*+)(?!:)", re.IGNORECASE)


@dataclass
class BoilerplateChanges:
    """One version of a page, with the positions of the lines that the other version lacks."""

    text: Lines
    differing: Sequence[int]
    _turned: dict[Node, bool] = field(default_factory=dict)
    _whole: dict[Node, bool] = field(default_factory=dict)

    def excuse(self, line: Line, other: "BoilerplateChanges") -> str | None:
        """Why it does not matter that this line is here and not in `other`."""
        region = region_of(line, self.text.page)
        if region is None or not isinstance(line, Block):
            return None
        if region.kind in (Kind.CONSENT, Kind.ADVERT):
            return str(region.kind)
        if not downloads_of(line, self.text.base).keys() <= other.downloads:
            return None
        if region.kind is Kind.WEATHER:
            is_noise = not WARNING.search(line.text)
        elif region.kind is Kind.NOTICE:
            is_noise = is_all_clear(line.text) and line.is_mostly_link and line.link_paths not in other.by_links
        elif region.kind is Kind.PROMPT:
            is_fact = names_a_state(line.text) or may_state_a_price(line.text)
            is_noise = self._has_turned_over(region.node) and not is_fact and not other.has_draft_of(line)
        elif region.kind is Kind.ROTATOR:
            is_noise = self._has_turned_over(region.node) and not self._is_edit_or_fact(line, other)
        elif region.is_inside and region.kind is Kind.TEASERS and not self._rotates(region.node, other):
            is_noise = False
        else:
            is_noise = self._is_navigation(line, region, other)
        return str(region.kind) if is_noise else None

    def _is_navigation(self, line: Block, region: Region, other: "BoilerplateChanges") -> bool:
        """Links, controls and teasers. Other text is read as content wherever it stands."""
        is_link = line.is_mostly_link
        earlier = other.by_links.get(line.link_paths)
        if earlier and _changes_a_fact(line.text, earlier.text):
            return False
        if earlier and region.kind is not Kind.TEASERS and _restates_a_figure(line.text, earlier.text, region):
            return False
        if (
            region.kind is not Kind.TEASERS
            and not (is_link and is_all_clear(line.text))
            and _announces_a_state(line)
            and not self._is_in_a_new_card(line, region)
        ):
            return False
        if region.kind is Kind.MARGIN and region.node.height <= 2 and WARNING.search(line.text):
            return False
        if is_link:
            is_reworded = earlier and earlier.text != line.text and _similarity(line, earlier) >= _EDIT_SIMILARITY
            return not (region.is_inside and is_reworded)
        if self._is_in_a_new_card(line, region):
            return True
        if line.links and region.kind is Kind.TEASERS and not region.is_inside:
            return True
        if line.links:
            is_teaser = len(line.text) < _CARD / 2 and not line.link_paths <= other.paths
            return is_teaser and not other.has_draft_of(line)
        if _is_control(line):
            return not (may_state_a_price(line.text) or _sells(region.node, self._blocks))
        return not may_state_a_price(line.text) and _is_menu_label(line, region)

    def _is_in_a_new_card(self, line: Block, region: Region) -> bool:
        """A blurb, a date or a price that came or went together with the headline that it belongs to."""
        for node in islice(line.element.outward(), 8):
            if node.size > _CARD or node is region.node.parent:
                break
            lines = range(node.first_block, node.end_block)
            if headlines := [n for n in lines if n != line.number and self._blocks[n].is_mostly_link]:
                return headlines[0] in self._numbers and not line.is_mostly_link
        return False

    def _rotates(self, node: Node, other: "BoilerplateChanges") -> bool:
        """Within the content, a list of related links that only grew or shrank was edited."""
        if other.has_lost_teasers:
            return True
        if node not in self._whole:
            self._whole[node] = all(
                n in self._numbers for n in range(node.first_block, node.end_block) if self._blocks[n].links
            )
        return self._whole[node]

    def _has_turned_over(self, node: Node) -> bool:
        """A label may stay."""
        if node not in self._turned:
            self._turned[node] = (
                sum(n in self._numbers for n in range(node.first_block, node.end_block)) >= node.height / 2
            )
        return self._turned[node]

    def _is_edit_or_fact(self, line: Block, other: "BoilerplateChanges") -> bool:
        """A slot named `ads` or `promo` may hold a real figure, and a bare one says too little to be a slogan."""
        if line.links:
            earlier = other.by_links.get(line.link_paths)
            return bool(earlier and _similarity(line, earlier) >= _EDIT_SIMILARITY)
        is_bare = word_count(line.text) < 3 and not _is_control(line)
        region = region_of(line, self.text.page)
        if region and self._is_in_a_new_card(line, region):
            return False
        return is_bare or names_a_state(line.text) or other.has_draft_of(line)

    def has_draft_of(self, line: Line) -> bool:
        """One of the lines that differ is this one in other words."""
        if len(self._drafts) > _MOST_RIVALS:
            return True
        scorer, text = Indel.normalized_similarity, _figureless(line.text)
        return bool(process.extractOne(text, self._drafts, scorer=scorer, score_cutoff=_EDIT_SIMILARITY))

    @property
    def _blocks(self) -> Sequence[Block]:
        return self.text.page.blocks if self.text.page else ()

    @cached_property
    def _lines(self) -> list[Block]:
        return [line for n in self.differing if isinstance(line := self.text.lines[n], Block)]

    @cached_property
    def _numbers(self) -> set[int]:
        return {line.number for line in self._lines}

    @cached_property
    def _drafts(self) -> list[str]:
        return [_figureless(line.text) for line in self._lines]

    @cached_property
    def by_links(self) -> dict[frozenset[str], Line]:
        """The lines that differ, by where they lead. An address that several share tells none of them."""
        found = defaultdict(list)
        for line in self._lines:
            found[line.link_paths].append(line)
        return {paths: lines[0] for paths, lines in found.items() if paths and len({each.text for each in lines}) == 1}

    @cached_property
    def has_lost_teasers(self) -> bool:
        return any((region := region_of(line, self.text.page)) and region.kind is Kind.TEASERS for line in self._lines)

    @cached_property
    def paths(self) -> set[str]:
        return {path for line in self.text.lines for path in line.link_paths}

    @cached_property
    def downloads(self) -> set[str]:
        return {url for line in self.text.lines for url in downloads_of(line, self.text.base)}


def _similarity(a: Line, b: Line) -> float:
    return Indel.normalized_similarity(_figureless(a.text), _figureless(b.text))


def _figureless(text: str) -> str:
    return re.sub(r"\d[\d.,]*", "0", text[:500])


def _changes_a_fact(text: str, earlier: str) -> bool:
    """The same link gives another price, stock count or state."""
    if _figureless(text) == _figureless(earlier):
        return text != earlier and (may_state_a_price(text) or names_a_state(text) or counts_stock(text))
    return max(word_count(text), word_count(earlier)) <= _LABEL_WORDS and states_in(text) != states_in(earlier)


def _restates_a_figure(text: str, earlier: str, region: Region) -> bool:
    """The same link gives another version, another value after a label, or a sidebar's figure."""
    if text == earlier or _figureless(text) != _figureless(earlier):
        return False
    is_a_figure = region.node.tag == "aside" and text[0].isdigit() and 0 < word_count(text) <= _FIGURE_WORDS
    return is_a_figure or _STATED.findall(text) != _STATED.findall(earlier)


def _announces_a_state(line: Block) -> bool:
    """As a label does. A headline may be about anyone's outage."""
    is_heading = any(node.tag in ("h2", "h3", "h4") for node in islice(line.element.outward(), 3))
    is_headline = line.is_mostly_link and (is_heading or word_count(line.text) > _LABEL_WORDS)
    return names_a_state(line.text) and not is_headline


def _is_control(line: Block) -> bool:
    return all(any(node.tag in _CONTROLS for node in islice(own.outward(), 4)) for _, own in line.runs)


def _sells(node: Node, blocks: Sequence[Block]) -> bool:
    """In the box beside a product, the buttons and the sizes to choose from are its stock."""
    lines = blocks[node.first_block : node.end_block] if node.tag == "aside" and node.size <= _CARD else []
    return node.linked < node.size / 2 and any(may_state_a_price(each.text) for each in lines)


def _is_menu_label(line: Line, region: Region) -> bool:
    """The word or two above a group of links."""
    is_bare = word_count(line.text) <= 3 and not re.search(r"\d|:", line.text) and not states_in(line.text)
    is_menu = region.node.linked >= 0.7 * region.node.size and not region.is_inside
    return is_bare and (is_menu or region.kind is Kind.WIDGET)
