"""Listings: the items of a page or a feed. Pure: no network, clock or storage."""

from feedscout.cpu_limit import notes
from feedscout.listing.detection import main_list
from feedscout.listing.item import Item, Listing, TooLongError
from feedscout.listing.page import Page
from feedscout.listing.rows import listing_of_rows
from feedscout.listing.syndication import feed_listing
from feedscout.page.content import Content, Lines, Markup, Plain

__all__ = ["Item", "Listing", "find_listing"]


def find_listing(content: Content, *, is_expected: bool = False) -> Listing | None:
    """The list that a page exists for. None for an article, a product or a notice, whatever lists it has.

    If a list `is_expected`, the best one outside the page's menus will do. One past the limits then raises
    CheckError; otherwise it is no listing, and so is left to a diff.
    """
    known, key = notes(), (find_listing, id(content), is_expected)
    try:
        if key not in known:  # `auto` and `items` both ask about the old page
            known[key] = content, _listing_in(content, is_expected)  # kept alive, so that its id stays its own
        listing: Listing | None = known[key][1]
        return listing
    except TooLongError:
        if is_expected:
            raise
        return None


def _listing_in(content: Content, is_expected: bool) -> Listing | None:
    if isinstance(content, Markup):
        return main_list(Page(content), is_expected=is_expected) if content.nodes else None
    if isinstance(content, Plain):
        return feed_listing(content, is_expected=is_expected)
    return listing_of_rows(content, is_expected=is_expected) if isinstance(content, Lines) else None
