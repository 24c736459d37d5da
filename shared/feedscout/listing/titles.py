"""An item's title, which is often but not always the text of its link."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from itertools import islice

from feedscout.listing.outline import TEXT, Box, Outline, lines_of
from feedscout.text.dates import is_only_date, likely_months
from feedscout.text.words import reading_size

_MARKS, _LARGEST_MARK = 8, 150
"""How many of an item's headings are looked at, and the most boxes in one. They may nest, and each costs its size."""
_TITLE_NAME = re.compile(r"(?<!sub)(?<!sub-)(title|titel|titre|titulo|headline|heading)")
_LABEL_NAME = re.compile(r"(?<![a-z])(date|time|badge|tag|label|kicker|category|cat|meta|author|byline|price)(?![a-z])")
_STOCK_PHRASE = re.compile(
    r"\W*((read|learn|see|view|find out|show) (more|all|on|details|\w+ (post|article|story)|post|article)|"
    r"more( info\w*)?|"
    r"continue( reading)?|details?|(click )?here|link|permalink|download|pdf|html|view|open|apply( now)?|"
    r"\d* ?comments?|weiter(lesen)?|mehr( \w+)?|lire la suite|en savoir plus|(leer|ver) más|(leia|saiba) mais|"
    r"leggi tutto|lees (meer|verder)|подробнее|читать далее|続きを読む|詳細|阅读全文|阅读更多|全文)?[\W_]*",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Title:
    text: str
    boxes: list[Box]
    is_marked: bool = False
    """The page marks it as a title, by a heading or a name."""


@dataclass(frozen=True)
class Refrains:
    """What a list says again and again is no item's title."""

    stock: Collection[str]
    """The texts of links that most items have."""
    repeated: Collection[str]
    """The pieces of text that several have."""


def title_of(boxes: list[Box], own: list[Box], refrains: Refrains, outline: Outline) -> Title | None:
    """`own` are the links in `boxes` that lead to the item."""
    title = _shown_title(boxes, own, refrains, outline)
    anchor = next((each for each in own if each.get("title")), None)
    return _in_full(title, anchor) if title and anchor else title


def _shown_title(boxes: list[Box], own: list[Box], refrains: Refrains, outline: Outline) -> Title | None:
    marks = islice((box for box in boxes if _is_marked(box) and box.end - box.start < _LARGEST_MARK), _MARKS)
    marked = [title for box in marks if (title := _marked_title(box, own, outline))]
    linked = [title for title in marked if any(box.anchor in own for box in title.boxes)]
    if best := _weightiest([title for title in linked if not is_stock_phrase(title.text)]):
        return best
    plain = [title for anchor in own if (title := _leading_text(outline.inside(anchor), refrains.repeated))]
    named = max(
        (title for title in plain if title.text not in refrains.stock and not is_stock_phrase(title.text)),
        key=lambda title: len(title.text),
        default=None,
    )
    apart = _weightiest([title for title in marked if not any(box.anchor for box in title.boxes)])
    if apart and (named is None or apart.text in named.text or len(apart.text) > len(named.text)):
        return apart
    others = [box for box in boxes if box.anchor not in own]
    return (
        named
        or _leading_text(others, refrains.repeated)
        or _label(own, outline)
        or next(iter(plain), None)
        or _dated(boxes)
    )


def is_stock_phrase(text: str) -> bool:
    return len(text) < 40 and _STOCK_PHRASE.fullmatch(text) is not None


def _is_marked(box: Box) -> bool:
    return box.heading is box or box.get("role") == "heading" or bool(box.names and _TITLE_NAME.search(box.names))


def _marked_title(box: Box, own: list[Box], outline: Outline) -> Title | None:
    """A heading may hold a date or a count beside its link, and a "title" may be the wrapper of much more."""
    inside = outline.inside(box)
    first = next((each.get("href") for each in inside if each in own and outline.size_in(each)), None)
    linked = [each for each in inside if each.anchor and each.anchor.get("href") == first]
    if box.anchor is None and _says_something(" ".join(lines_of(linked))):
        inside = linked
    if box.heading is not box:
        title = None if box.heading or any(each.heading for each in inside) else _leading_text(inside)
        return title and Title(title.text, title.boxes, True)
    inside = _without_labels(inside)
    text = " ".join(lines_of(inside))
    return Title(text, inside, True) if _says_something(text) else None


def _weightiest(titles: list[Title]) -> Title | None:
    """A heading before a name, the higher heading first, and of equals one with some words to it."""

    def rank(title: Title) -> tuple[bool, str, bool]:
        heading = next((box.heading for box in title.boxes if box.heading), None)
        return title.text.isdigit(), heading.tag if heading else "named", reading_size(title.text) < 16

    return min(titles, key=rank, default=None)


def _leading_text(boxes: list[Box], repeated: Collection[str] = ()) -> Title | None:
    """The first field that is more than a label: a card's link may hold a subject, a date and a summary too."""
    titles = [Title(text, each) for each in _fields(boxes) if _says_something(text := "".join(lines_of(each)))]

    def is_label(title: Title) -> bool:
        return reading_size(title.text) <= (24 if title.text in repeated else 12)

    headline = next((title for title in titles[:3] if not is_label(title)), None)
    return headline if headline and reading_size(headline.text) < 140 else next(iter(titles), None)


def _fields(boxes: list[Box]) -> list[list[Box]]:
    """The texts of each paragraph, or of each part of one that a style sheet sets apart."""
    fields: dict[tuple[int, int], list[Box]] = {}
    breaks, ends = 0, set()
    for box in _without_labels(boxes):
        breaks += box.start in ends
        if box.tag == TEXT:
            fields.setdefault((box.line, breaks), []).append(box)
        elif box.parent and box.place + 1 < len(box.parent.children) and box is not boxes[0]:
            following = box.parent.children[box.place + 1]
            if _are_apart(box, following):
                ends.add(following.start)
    return list(fields.values())


def _are_apart(box: Box, following: Box) -> bool:
    """Spans of different classes or with no space between them are fields, and so is a bold lead before a summary."""
    if box.tag in ("b", "strong"):
        return box.place == 0 and reading_size(following.text) >= 60
    if box.tag != "span" or following.tag != "span" or not (box.children and following.children):
        return False
    last, first = box.children[-1].text[-1:], following.children[0].text[:1]
    is_run_together = box.end == following.start and last.isalnum() and first.isupper()
    return is_run_together or box.get("class") != following.get("class")


def _in_full(title: Title, anchor: Box) -> Title:
    """A list that cuts its titles short often has each whole in the link's tooltip."""
    whole, shown = " ".join(anchor.get("title").split()), title.text.rstrip(".… ")
    is_cut = title.text.endswith(("..", "…")) and whole.startswith(shown)
    return Title(whole, title.boxes, title.is_marked) if is_cut else title


def _without_labels(boxes: list[Box]) -> list[Box]:
    """Without the dates and badges beside a title, unless they are all there is."""
    kept, skip_to = [], 0
    for box in boxes[1:]:
        if box.start >= skip_to and box.tag != "a" and _is_label(box):
            skip_to = box.end
        if box.start >= skip_to:
            kept.append(box)
    return [*boxes[:1], *kept] if any(box.text.strip() for box in kept) else boxes


def _is_label(box: Box) -> bool:
    if box.tag == "time" or (box.names and _LABEL_NAME.search(box.names) and not _TITLE_NAME.search(box.names)):
        return box.end - box.start < 12
    return len(box.children) == 1 and box.tag in ("span", "small", "em", "i") and is_only_date(box.children[0].text)


def _says_something(text: str) -> bool:
    is_figure = text.isdigit() and len(text) <= 4
    return (
        any(map(str.isalnum, text))
        and not is_figure
        and text.casefold() not in likely_months()
        and not is_only_date(text)
    )


def _label(own: list[Box], outline: Outline) -> Title | None:
    """What stands in for the text of a link that is only a picture."""
    labels = (box.get(name) for each in own for box in outline.inside(each) for name in ("title", "aria-label", "alt"))
    return next((Title(" ".join(label.split()), []) for label in labels if label.strip()), None)


def _dated(boxes: list[Box]) -> Title | None:
    """Minutes and newsletters may go by their date alone."""
    return next((Title(line, []) for line in lines_of(boxes)), None)
