"""Which differences around the content are noise. Rotation replaces a thing whole, while an editor changes a word."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from rapidfuzz import process
from rapidfuzz.distance import Indel

from feedscout.diff.sequences import link_paths
from feedscout.noise.boilerplate import Kind, Region, Regions
from feedscout.noise.downloads import downloads_of
from feedscout.noise.spans import is_mostly_link
from feedscout.noise.vocabulary import WARNING, counts_stock, is_all_clear, names_a_state, states_in
from feedscout.page.content import Line, Lines
from feedscout.page.layout import Box, PlacedLine
from feedscout.text.numbers import has_a_price
from feedscout.text.words import word_count

_EDIT_SIMILARITY = 0.75
_MOST_RIVALS = 300


@dataclass
class Margins:
    """One version of a page, with the positions of the lines that the other version lacks."""

    text: Lines
    regions: Regions
    differing: Sequence[int]

    def excuse(self, line: Line, other: "Margins") -> str | None:
        """Why it does not matter that this line is here and not in `other`."""
        region = self.regions.of(line)
        if region is None or not isinstance(line, PlacedLine):
            return None
        if region.kind in (Kind.CONSENT, Kind.ADVERT):
            return str(region.kind)
        if not downloads_of(line, self.text.base).keys() <= other.downloads:
            return None
        if region.kind is Kind.WEATHER:
            is_noise = not WARNING.search(line.text)
        elif region.kind is Kind.NOTICE:
            is_noise = is_all_clear(line.text) and is_mostly_link(line) and link_paths(line) not in other.by_links
        elif region.kind is Kind.PROMPT:
            is_fact = names_a_state(line.text) or has_a_price(line.text)
            is_noise = self._has_turned_over(region.box) and not is_fact and not other.has_draft_of(line)
        elif region.kind is Kind.ROTATOR:
            is_noise = self._has_turned_over(region.box) and not self._is_edit_or_fact(line, other)
        elif region.is_inside and region.kind is Kind.TEASERS and not self._rotates(region.box, other):
            is_noise = False
        else:
            is_noise = self._is_furniture(line, region, other)
        return str(region.kind) if is_noise else None

    def _is_furniture(self, line: PlacedLine, region: Region, other: "Margins") -> bool:
        """Links, controls and teasers. Other text is read as content wherever it stands."""
        is_link = is_mostly_link(line)
        earlier = other.by_links.get(link_paths(line))
        if earlier and changes_a_fact(line.text, earlier.text):
            return False
        if earlier and region.kind is not Kind.TEASERS and restates_a_figure(line.text, earlier.text, region):
            return False
        if (
            region.kind is not Kind.TEASERS
            and not (is_link and is_all_clear(line.text))
            and announces_a_state(line)
            and not self._is_in_a_new_card(line, region)
        ):
            return False
        if region.kind is Kind.MARGIN and region.box.height <= 2 and WARNING.search(line.text):
            return False
        if is_link:
            is_reworded = earlier and earlier.text != line.text and similarity(line, earlier) >= _EDIT_SIMILARITY
            return not (region.is_inside and is_reworded)
        if self._is_in_a_new_card(line, region):
            return True
        if line.links and region.kind is Kind.TEASERS and not region.is_inside:
            return True
        if line.links:
            is_teaser = len(line.text) < CARD / 2 and not link_paths(line) <= other.paths
            return is_teaser and not other.has_draft_of(line)
        if is_control(line):
            return not (has_a_price(line.text) or sells(region.box, line))
        return not has_a_price(line.text) and is_menu_label(line, region)

    def _is_in_a_new_card(self, line: PlacedLine, region: Region) -> bool:
        """A blurb, a date or a price that came or went together with the headline that it belongs to."""
        for box in islice(line.box.outward(), 8):
            if box.size > CARD or box is region.box.parent:
                break
            lines = range(box.start, box.end)
            if headlines := [n for n in lines if n != line.number and is_mostly_link(line.sheet[n])]:
                return headlines[0] in self._numbers and not is_mostly_link(line)
        return False

    def _rotates(self, box: Box, other: "Margins") -> bool:
        """Within the content, a list of related links that only grew or shrank was edited."""
        if other.has_lost_teasers:
            return True
        if box not in self._whole:
            sheet = self._lines[0].sheet
            self._whole[box] = all(n in self._numbers for n in range(box.start, box.end) if sheet[n].links)
        return self._whole[box]

    def _has_turned_over(self, box: Box) -> bool:
        """A label may stay."""
        if box not in self._turned:
            self._turned[box] = sum(n in self._numbers for n in range(box.start, box.end)) >= box.height / 2
        return self._turned[box]

    def _is_edit_or_fact(self, line: PlacedLine, other: "Margins") -> bool:
        """A slot named `ads` or `promo` may hold a real figure, and a bare one says too little to be a slogan."""
        if line.links:
            earlier = other.by_links.get(link_paths(line))
            return bool(earlier and similarity(line, earlier) >= _EDIT_SIMILARITY)
        is_bare = word_count(line.text) < 3 and not is_control(line)
        region = self.regions.of(line)
        if region and self._is_in_a_new_card(line, region):
            return False
        return is_bare or names_a_state(line.text) or other.has_draft_of(line)

    def has_draft_of(self, line: Line) -> bool:
        """One of the lines that differ is this one in other words."""
        if len(self._drafts) > _MOST_RIVALS:
            return True
        scorer, text = Indel.normalized_similarity, figureless(line.text)
        return bool(process.extractOne(text, self._drafts, scorer=scorer, score_cutoff=_EDIT_SIMILARITY))

    @cached_property
    def _turned(self) -> dict[Box, bool]:
        return {}

    @cached_property
    def _whole(self) -> dict[Box, bool]:
        return {}

    @cached_property
    def _lines(self) -> list[PlacedLine]:
        return [line for n in self.differing if isinstance(line := self.text.lines[n], PlacedLine)]

    @cached_property
    def _numbers(self) -> set[int]:
        return {line.number for line in self._lines}

    @cached_property
    def _drafts(self) -> list[str]:
        return [figureless(line.text) for line in self._lines]

    @cached_property
    def by_links(self) -> dict[frozenset[str], Line]:
        """The lines that differ, by where they lead. An address that several share tells none of them."""
        found = defaultdict(list)
        for line in self._lines:
            found[link_paths(line)].append(line)
        return {paths: lines[0] for paths, lines in found.items() if paths and len({each.text for each in lines}) == 1}

    @cached_property
    def has_lost_teasers(self) -> bool:
        return any((region := self.regions.of(line)) and region.kind is Kind.TEASERS for line in self._lines)

    @cached_property
    def paths(self) -> set[str]:
        return {path for line in self.text.lines for path in link_paths(line)}

    @cached_property
    def downloads(self) -> set[str]:
        return {url for line in self.text.lines for url in downloads_of(line, self.text.base)}


CARD = 700
"""The most characters in a teaser."""
_CONTROLS = {"button", "select", "label"}
_LABEL_WORDS = 6
_FIGURE_WORDS = 3
_STATED = re.compile(r"(?:\b(?:v|version |release )|[^\W\d]: )(\d[\d.,]*+)(?!:)", re.IGNORECASE)


def similarity(a: Line, b: Line) -> float:
    return Indel.normalized_similarity(figureless(a.text), figureless(b.text))


def figureless(text: str) -> str:
    return re.sub(r"\d[\d.,]*", "0", text[:500])


def changes_a_fact(text: str, earlier: str) -> bool:
    """The same link gives another price, stock count or state."""
    if figureless(text) == figureless(earlier):
        return text != earlier and (has_a_price(text) or names_a_state(text) or counts_stock(text))
    return max(word_count(text), word_count(earlier)) <= _LABEL_WORDS and states_in(text) != states_in(earlier)


def restates_a_figure(text: str, earlier: str, region: Region) -> bool:
    """The same link gives another version, another value after a label, or a sidebar's figure."""
    if text == earlier or figureless(text) != figureless(earlier):
        return False
    is_a_figure = region.box.tag == "aside" and text[0].isdigit() and 0 < word_count(text) <= _FIGURE_WORDS
    return is_a_figure or _STATED.findall(text) != _STATED.findall(earlier)


def announces_a_state(line: PlacedLine) -> bool:
    """As a label does. A headline may be about anyone's outage."""
    is_heading = any(box.tag in ("h2", "h3", "h4") for box in islice(line.box.outward(), 3))
    is_headline = is_mostly_link(line) and (is_heading or word_count(line.text) > _LABEL_WORDS)
    return names_a_state(line.text) and not is_headline


def is_control(line: PlacedLine) -> bool:
    return all(any(box.tag in _CONTROLS for box in islice(own.outward(), 4)) for _, own in line.runs)


def sells(box: Box, line: PlacedLine) -> bool:
    """In the box beside a product, the buttons and the sizes to choose from are its stock."""
    lines = line.sheet[box.start : box.end] if box.tag == "aside" and box.size <= CARD else []
    return box.linked < box.size / 2 and any(has_a_price(each.text) for each in lines)


def is_menu_label(line: Line, region: Region) -> bool:
    """The word or two above a group of links."""
    is_bare = word_count(line.text) <= 3 and not re.search(r"\d|:", line.text) and not states_in(line.text)
    is_menu = region.box.linked >= 0.7 * region.box.size and not region.is_inside
    return is_bare and (is_menu or region.kind is Kind.WIDGET)
