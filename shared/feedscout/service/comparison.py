"""Compares two stored pages of a watch as its module reads them, so that whatever made an entry shows again."""

from contextlib import suppress
from dataclasses import replace
from html import escape

from feedscout.errors import CheckError
from feedscout.filters import FILTERS
from feedscout.healing.replacements import Replacements
from feedscout.listing.data_files.detection import DataFile
from feedscout.listing.feeds import feed_listing, listing_of_rows
from feedscout.listing.item import Item
from feedscout.model.change_log import ChangeLog
from feedscout.model.memory import Memory
from feedscout.model.news import STATUS, News
from feedscout.model.urldata import URLData
from feedscout.model.watch import Step, UserURL, name_of
from feedscout.modules.base import Verdict
from feedscout.modules.recipe import Recipe
from feedscout.modules.review import PreviousCheck, Review, review
from feedscout.page.content_types import Content, Lines, Plain, Unmet
from feedscout.text.strings import counted

_MOST_GONE = 100
_UNREADABLE = "the watch's filters find nothing in the first of the two versions"


def compared(
    watch: UserURL, chosen: str | None, memory: Memory, earlier: URLData, later: URLData, *, strict: bool = False
) -> Verdict:
    """Uses the watch's present filters, but not its conditions or bounds. Raises CheckError if they cannot read one.

    `chosen` is the module that `auto` chose. With `strict`, every difference of the text is news too.
    """
    filters = tuple(step for step in watch.filters if not FILTERS[name_of(step)].is_condition)
    watch = replace(watch, filters=filters, check_embedded_resources=False, rules=() if strict else watch.rules)
    # The minor changes count as shown, so that they come in the verdict alone and are not folded under its entry.
    memory = Replacements.from_memory(memory).into(ChangeLog(shown_until=later.fetched_at).to_memory())
    name = name_of(watch.module)
    if name == "visual":  # its page may have no text
        return _verdict(replace(watch, module={"visual": 0}) if strict else watch, memory, earlier, later)
    if "diff" in (name, chosen):
        return _of_the_text(watch, memory, earlier, later, strict=strict)
    own = _by_its_module(replace(watch, module=_unbounded(watch.module)), memory, earlier, later)
    if own.news and not strict:
        return own
    try:
        text = _of_the_text(watch, memory, earlier, later, strict=strict)
    except CheckError:  # a page may have data and no text
        return own
    return replace(text, news=own.news + text.news)


def _unbounded(module: Step) -> Step:
    options = module.get("value") if isinstance(module, dict) else None
    if not isinstance(options, dict):
        return module
    return {"value": {key: each for key, each in options.items() if key not in ("above", "below", "min_change")}}


def _verdict(watch: UserURL, memory: Memory, earlier: URLData, later: URLData) -> Verdict:
    reviewed = review(watch, later, PreviousCheck(earlier, watch.filters, memory), has_lasted=True)
    if reviewed.is_first:
        raise CheckError(_UNREADABLE)
    return reviewed.verdict


def _on_its_own(watch: UserURL, memory: Memory, page: URLData) -> Review:
    """Compared with itself, a page gives no news, and leaves what the module would remember of it."""
    return review(watch, page, PreviousCheck(page, watch.filters, memory), has_lasted=True)


def _by_its_module(watch: UserURL, memory: Memory, earlier: URLData, later: URLData) -> Verdict:
    try:
        first = _on_its_own(watch, memory, earlier)
    except CheckError as error:
        raise CheckError(f"{_UNREADABLE}: {error}") from None
    verdict = _verdict(watch, first.past.memory, earlier, later)
    news = [each for each in verdict.news if STATUS not in each.categories]
    if (first.verdict.chosen or name_of(watch.module)) == "items":
        with suppress(CheckError):
            news += _gone(first.verdict, _on_its_own(watch, memory, later).verdict, news, watch.shown_url, later)
    return replace(verdict, news=news)


def _gone(before: Verdict, after: Verdict, told: list[News], link: str, later: URLData) -> list[News]:
    """The items that have left the list. They make no entry, but they are a difference."""
    listed, titles = set(after.watched), "\n".join(each.title for each in told)
    names = (line.rpartition(" <")[0] if line.endswith(">") else line for line in before.watched if line not in listed)
    kept = {line.rpartition(" <")[0] for line in after.watched}
    gone = [name for name in names if name not in kept and name not in titles]
    if not gone:
        return []
    html = "\n".join(f"<p><del>{escape(name)}</del></p>" for name in gone[:_MOST_GONE])
    html += f"\n<p>And {len(gone) - _MOST_GONE:,} more.</p>" if gone[_MOST_GONE:] else ""
    title = f"No longer listed: {counted(len(gone), 'item')}"
    return [News(title=title, link=link, published=later.fetched_at, html=html)]


def _of_the_text(watch: UserURL, memory: Memory, earlier: URLData, later: URLData, *, strict: bool) -> Verdict:
    """A feed is compared by its entries' words. Only a watch that itself compares the markup is shown that."""
    as_diff = replace(watch, module={"diff": {"strict": strict}})
    is_diff, (old, new) = name_of(watch.module) == "diff", (_viewed(watch, page) for page in (earlier, later))
    if isinstance(new, DataFile) and new.kind != "table" and not is_diff:
        return Verdict(news=[])
    before, after = _feed_items(old), _feed_items(new)
    if before is not None and after is not None:
        verdict = _verdict(replace(as_diff, filters=()), {}, _written_out(before, earlier), _written_out(after, later))
        if verdict.news or not is_diff:
            return verdict
    return _verdict(as_diff, memory, earlier, later)


def _viewed(watch: UserURL, page: URLData) -> Content | Unmet | None:
    if "html" in (page.header("content-type") or "") and b"<html" in page.body[:2000].lower():
        return None  # it is no feed, and need not be parsed once more
    with suppress(CheckError):
        return Recipe.of(watch.filters, watch.module).view(page)
    return None


def _feed_items(content: Content | Unmet | None) -> list[Item] | None:
    listing = None
    if isinstance(content, Lines):
        listing = listing_of_rows(content, is_expected=False)
    elif isinstance(content, Plain):
        with suppress(CheckError):
            listing = feed_listing(content, is_expected=False)
    return listing.items if listing else None


def _written_out(items: list[Item], page: URLData) -> URLData:
    rows = (text for item in items for text in (item.title, item.link, item.date.text, item.summary) if text)
    body = "\n".join(["The feed's entries:", *rows]).encode(errors="replace")
    return URLData(
        url=page.url, body=body, headers={"content-type": "text/plain; charset=utf-8"}, fetched_at=page.fetched_at
    )
