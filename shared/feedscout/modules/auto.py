"""The auto module: items for a listing, and a diff for anything else."""

from contextlib import suppress
from dataclasses import replace

from feedscout.errors import CheckError
from feedscout.listing import Listing, find_listing
from feedscout.model.records import fingerprint
from feedscout.model.urldata import URLData
from feedscout.modules.base import Comparison, FeedgenModule, Verdict
from feedscout.modules.diff import Diff, described, text_of, versions_of
from feedscout.modules.items import Items
from feedscout.modules.outside import excuse_list, lines_in
from feedscout.modules.stretch import carried_over, has_same_links, stretch_of
from feedscout.noise.version import Version
from feedscout.page.content import Content, Lines, Markup, Plain

MEMORY_KEY = "auto"
_FORMAT = 1


class Auto(FeedgenModule):
    """An entry for each new item of a listing, and for each real change of any other page."""

    name = "auto"
    reads_only_text = True

    def read(self, page: URLData) -> Content:
        return Items().read(page)

    def compare(self, comparison: Comparison) -> Verdict:
        new, scope = comparison.new, _scope(comparison)
        kept = comparison.memory.get(MEMORY_KEY)
        if not (
            isinstance(kept, dict) and comparison.old and (kept.get("format"), kept.get("scope")) == (_FORMAT, scope)
        ):
            kept = {}
        chosen, stretch = kept.get("chosen"), kept.get("stretch")
        text, old = _text(new), _text(comparison.old)
        if text and chosen and text == old:  # only hidden markup changed, so the list need not be looked for
            verdict = described(text)
        elif text and old and has_same_links(comparison.old, new) and (stretch := carried_over(stretch, old, text)):
            verdict = _without_items(comparison, text, versions_of(old, text, comparison))
        elif isinstance(new, Lines) and not new.lines and chosen != Diff.name:  # no line passed, so it may be a feed
            verdict = described(new) if chosen else Diff().compare(comparison)
        elif listing := None if chosen == Diff.name else _listing(comparison, chosen):
            verdict, chosen = _with_list(comparison, old, text, listing), Items.name
            stretch = stretch_of(text, lines_in(text, listing)) if text else None
        elif chosen == Items.name and text and old:
            verdict = _with_list_gone(comparison, old, text)
        else:
            as_read = replace(comparison, old=old or comparison.old, new=text or new)
            verdict, chosen = Diff().compare(as_read), chosen or Diff.name
        note = {"format": _FORMAT, "scope": scope, "chosen": chosen, "stretch": stretch}
        return replace(verdict, memory=verdict.memory | {MEMORY_KEY: note}, chosen=chosen)


def _scope(comparison: Comparison) -> str:
    """A choice stands until the user points the watch at something else."""
    new = comparison.new
    return fingerprint(comparison.link, type(new).__name__, new.selector if isinstance(new, Markup) else None)


def _text(content: Content | None) -> Lines | None:
    """A feed has no text outside its items."""
    with suppress(CheckError):
        return text_of(content) if isinstance(content, Markup) else None
    return None


def _listing(comparison: Comparison, chosen: str | None) -> Listing | None:
    """A list that has shrunk no longer looks like one, but it is known by an item that it had before."""
    listing = find_listing(comparison.new)
    if listing or chosen != Items.name or comparison.old is None:
        return listing
    listing = find_listing(comparison.new, is_expected=True)
    if listing is None or isinstance(comparison.new, Plain):
        return listing
    before = _list_before(comparison)
    links = {item.link for item in before.items} if before else set()
    return listing if any(item.link in links for item in listing.items) else None


def _list_before(comparison: Comparison) -> Listing | None:
    return find_listing(comparison.old, is_expected=True) if comparison.old else None


def _with_list(comparison: Comparison, old: Lines | None, new: Lines | None, listing: Listing) -> Verdict:
    verdict = Items(prices=True).tell(listing, comparison)
    if not (old and new):
        return verdict
    versions = versions_of(old, new, comparison)
    excuse_list(*versions, _list_before(comparison), listing, told={news.link for news in verdict.news})
    rest = Diff().tell(*versions, comparison)
    news, ignored = verdict.news + rest.news, verdict.ignored + rest.ignored
    return replace(verdict, news=news, ignored=ignored, memory=verdict.memory | rest.memory)


def _with_list_gone(comparison: Comparison, old: Lines, new: Lines) -> Verdict:
    """That the items have left is no news, but what stands in their place may be."""
    versions = versions_of(old, new, comparison)
    excuse_list(*versions, _list_before(comparison), None)
    return _without_items(comparison, new, versions)


def _without_items(comparison: Comparison, new: Lines, versions: tuple[Version, Version]) -> Verdict:
    told = Diff().tell(*versions, comparison)
    return replace(described(new), news=told.news, ignored=told.ignored, memory=told.memory)
