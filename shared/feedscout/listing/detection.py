"""Chooses a page's main list: the best group of records, and the items that are set apart from it."""

from collections import Counter, defaultdict

from feedscout.listing.fields import ParsedRecord, item_of, parse_records
from feedscout.listing.item import MAX_ITEMS, Listing, TooLongError
from feedscout.listing.page_kind import is_listing
from feedscout.listing.records import groups_of, lines_in, lone_record, records_of, require_searchable
from feedscout.listing.scoring import ScoredList, leads_to_an_index, scored
from feedscout.listing.titles import is_generic_link_text
from feedscout.page.links import targets_of
from feedscout.page.main_content import CONTENT, DOUBTFUL, content_scores
from feedscout.page.nodes import Node
from feedscout.page.page import Page, fact
from feedscout.text.address_keys import ITEM, PAGE, address_key, template_of

_MOST_SCORED = 24
"""Groups that get a close look. It keeps the time in step with the page's size."""

_AS_GOOD = 0.6
"""The share of the list's quality that an item outside it must have."""


@fact
def main_list(page: Page, *, is_expected: bool) -> Listing | None:
    members = main_records(page, is_expected=is_expected)
    items = [item_of(page, each) for each in _each_once(members, page)]
    return Listing(items, lines_in(each.record for each in members), page.language) if members else None


def main_records(page: Page, *, is_expected: bool) -> list[ParsedRecord]:
    """If a list `is_expected`, the best will do, even on a page that is about something else."""
    found = _scored_lists(page, is_expected)
    if not found:
        return []
    best = found[0]
    members = _with_featured(best, found[1:], page)
    will_do = is_expected and best.genuine > 0.5 and best.content_score > DOUBTFUL
    return members if will_do or is_listing(page, best, members) else []


def _each_once(members: list[ParsedRecord], page: Page) -> list[ParsedRecord]:
    """A front page may show one story in two places."""
    first: dict[str, ParsedRecord] = {}
    for parsed in members:
        first.setdefault(address_key(targets_of(page)[parsed.own[0]].url, ITEM), parsed)
    return list(first.values())


def _scored_lists(page: Page, is_expected: bool) -> list[ScoredList]:
    """The best first."""
    require_searchable(page)
    links, here = targets_of(page), address_key(page.base, PAGE)
    anchors = [node for node, link in links.items() if link.page != here or (is_expected and "#" in link.url)]
    groups = [group for group in groups_of(page, anchors) if len({links[node].url for node in group}) > 1]
    groups.sort(key=lambda group: _rough_score(group, page), reverse=True)
    if groups and len({links[node].page for node in groups[0]}) > MAX_ITEMS:
        raise TooLongError
    found = [scored(parse_records(page, records_of(group, page)), page) for group in groups[:_MOST_SCORED]]
    found += [scored(part, page) for each in found if (part := _dated_part(each))]
    return sorted(found, key=lambda candidate: candidate.score, reverse=True)


def _dated_part(run: ScoredList) -> list[ParsedRecord]:
    """Where menus and the list are made of the same tags, only the list has dates."""
    by_parent: defaultdict[Node | None, list[ParsedRecord]] = defaultdict(list)
    for parsed in run.members:
        by_parent[parsed.record.parts[0].parent].append(parsed)
    dated = [each for each in by_parent.values() if 2 * sum(bool(parsed.date) for parsed in each) > len(each)]
    part = [parsed for items in dated for parsed in items]
    return part if 3 <= len(part) < len(run.members) and run.headed < 0.5 else []


def _rough_score(group: list[Node], page: Page) -> float:
    """A first guess, from the links alone."""
    return sum(
        {
            targets_of(page)[node].url: content_scores(page)[node.start]
            * (10 + min(node.reading_size, 60) + 40 * bool(node.heading))
            for node in group
        }.values()
    )


def _with_featured(best: ScoredList, others: list[ScoredList], page: Page) -> list[ParsedRecord]:
    """The best list, with the items that the page sets apart from it: a featured one, or further sections."""
    items = _GrowingList([each for each in best.members if _belongs(each, best, page)], page)
    for other in others:
        if other.quality >= _AS_GOOD * best.quality and other.genuine > 0.8 and items.is_like(other):
            for parsed in other.members:
                items.offer(parsed)
    headlines = [node for node in targets_of(page) if node.heading or any(each.heading for each in page.inside(node))]
    starts = [node.start for node in headlines]
    for anchor in headlines:
        if anchor.start < best.members[-1].record.start and items.would_take(anchor):
            (parsed,) = parse_records(page, [lone_record(anchor, starts, page)])
            if scored([parsed], page).quality >= _AS_GOOD * best.quality:
                items.offer(parsed)
    return sorted(items.members, key=lambda parsed: parsed.record.start)


def _belongs(parsed: ParsedRecord, run: ScoredList, page: Page) -> bool:
    """An advert, or a link to the feed or to the archive, may be set just like the items."""
    anchor, title = parsed.own[0], parsed.title
    is_bare = not parsed.date and not (title and title.is_marked)
    is_outermost = parsed is run.members[0] or parsed is run.members[-1]
    leads_away = leads_to_an_index(targets_of(page)[anchor].url) or (
        title is not None and is_generic_link_text(title.text)
    )
    is_stray = is_bare and is_outermost and run.genuine > 0.7 and leads_away
    is_advert = "sponsored" in anchor.get("rel") and all(
        "sponsored" not in each.own[0].get("rel") for each in run.members[:3] if each is not parsed
    )
    return content_scores(page)[parsed.record.start] >= run.content_score / 2 and not is_stray and not is_advert


class _GrowingList:
    """Items that do not overlap, and whose addresses one template made."""

    def __init__(self, members: list[ParsedRecord], page: Page) -> None:
        self.members: list[ParsedRecord] = []
        self._page = page
        self._taken = bytearray(len(page.nodes))
        self._targets = {address_key(page.base, PAGE)}
        self._patterns = Counter(template_of(targets_of(page)[each.own[0]].url) for each in members)
        self._first_count = len(members)
        for parsed in members:
            self._take(parsed)

    def is_like(self, run: ScoredList) -> bool:
        alike = sum(template_of(targets_of(self._page)[each.own[0]].url) in self._patterns for each in run.members)
        return alike >= 0.7 * len(run.members)

    def would_take(self, anchor: Node) -> bool:
        link = targets_of(self._page)[anchor]
        if (
            self._taken[anchor.start]
            or link.page in self._targets
            or content_scores(self._page)[anchor.start] != CONTENT
        ):
            return False
        return self._patterns[template_of(link.url)] >= 0.2 * self._first_count

    def offer(self, parsed: ParsedRecord) -> None:
        if self.would_take(parsed.own[0]) and not any(self._taken[parsed.record.start : parsed.record.end]):
            self._take(parsed)

    def _take(self, parsed: ParsedRecord) -> None:
        record = parsed.record
        self._taken[record.start : record.end] = b"\1" * (record.end - record.start)
        self._targets.add(targets_of(self._page)[parsed.own[0]].page)
        self.members.append(parsed)
