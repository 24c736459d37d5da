"""Which parts of a page are its furniture: menus, sidebars, footers and teasers for other pages."""

import re

from feedscout.listing.outline import HEADINGS, TEXT, Box, Outline

MAIN, DOUBTFUL, FURNITURE = 1.0, 0.35, 0.1

_ROLES = frozenset({"navigation", "complementary", "contentinfo", "banner", "menu", "menubar", "dialog", "search"})
_NAMES = re.compile(
    r"(?<![a-z])(side-?bar\w*|side(?![-_][a-z])|side[-_](col|box|panel|area|widget|content)\w*|aside|(sub|main|mega|top|side)?-?(menu|nav)|navbar|navi|navigation|footer|"
    r"breadcrumbs?|pagination|pager|dropdown|cookies?|consent|modal|toc|toctree|comments|blogroll|tag-?cloud|"
    r"secondary|popular|trending|most-(read|viewed)|ranking|share|social)(?![a-z])"
)
_TEASER_NAMES = re.compile(r"related|recommend|similar|up-?sell|cross-?sell|see-?also|read-?next|more-from")
# These describe the layout around an element, or file a post under a subject.
_NOT_ITS_KIND = re.compile(r"(?<!\S)(tag|category)-\S+|\S*(?<![a-z])(has|with|no|without|and)[-_]\S+|\S*[:\[]\S*")
_TEASER_HEADING = re.compile(
    r"\W*(related|similar|recommended|see also|read (also|next|more)|further reading|more (from|on|like|in)|"
    r"you (may|might|could)|also (read|of|in)|customers (also|who)|frequently bought|most (read|popular)|"
    r"other products|next steps|references|external links|"
    r"ähnliche|verwandte|mehr zum thema|das könnte|siehe auch|meistgelesen|(à )?(lire|voir) aussi|sur le même|"
    r"vous aimerez|\w+ (similaires|relacionad[oa]s|correlati)|te puede interesar|(leia|veja) também|leggi anche|"
    r"gerelateerd|lees ook|zobacz (też|także)|читайте также|похожие|関連|あわせて|おすすめ|相关|相關|관련)",
    re.IGNORECASE,
)


def standings(outline: Outline) -> list[float]:
    """For each box, how likely it is to be what the page is about."""
    found = [MAIN] * len(outline.boxes)
    wrappers = _wrappers(outline)
    in_item = [False] * len(found)
    under_teaser_heading: dict[Box, str] = {}
    for box in outline.boxes:
        if (parent := box.parent) is None or parent is outline.root:  # a selector's own choice is never furniture
            continue
        standing = found[parent.start]
        in_item[box.start] = in_item[parent.start] or parent.tag in ("article", "li", "main", "section")
        if box.tag in HEADINGS:
            if box.tag <= under_teaser_heading.get(parent, ""):
                del under_teaser_heading[parent]
            if introduced := _teasers_introduced(box, outline):
                under_teaser_heading[introduced] = box.tag
        if box.tag != TEXT and box not in wrappers:
            if parent in under_teaser_heading or _is_marked_furniture(box, in_item[box.start]):
                standing = FURNITURE
            elif box.names:
                standing = min(standing, _standing_by_name(box, outline))
        found[box.start] = standing
    return found


def _wrappers(outline: Outline) -> set[Box]:
    """What holds the main element is not furniture, whatever it is called."""
    main = next((box for box in outline.boxes if box.tag == "main" or box.get("role") == "main"), None)
    return {main, *main.ancestors()} if main else set()


def _is_marked_furniture(box: Box, is_in_item: bool) -> bool:
    """HTML has tags and roles for it. An item may have a header and footer of its own."""
    if box.tag in ("header", "footer"):
        return not is_in_item and (box.tag == "footer" or not any(child.heading for child in box.children))
    if box.tag == "aside" and "featured" in box.names.split():
        return False
    return box.tag in ("nav", "aside", "dialog") or box.get("role") in _ROLES


def _standing_by_name(box: Box, outline: Outline) -> float:
    """A name is only evidence: `sidebar-right` is as often the layout of the whole page."""
    names = _NOT_ITS_KIND.sub("", box.names)
    if box.tag == "body":
        return MAIN
    if _TEASER_NAMES.search(names):
        return FURNITURE
    if box.tag == "article" or "hentry" in names:  # a post's classes are its subjects and its layout
        return MAIN
    return DOUBTFUL if _NAMES.search(names) and outline.size_in(box) < 0.6 * outline.size_in(outline.root) else MAIN


def _teasers_introduced(heading: Box, outline: Outline) -> Box | None:
    """The element in which the rest stands under a heading such as "You may also like"."""
    size = outline.size_in(heading)
    if heading.tag == "h1" or size > 50 or any(box.anchor for box in outline.inside(heading)):
        return None
    if not _TEASER_HEADING.match(outline.text_in(heading)):
        return None
    return next((box for box in heading.ancestors() if outline.size_in(box) > size + 20), None)
