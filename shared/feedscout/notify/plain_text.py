"""Writes a message as plain text: a title, lines that lead with `old → new`, and a link, cut to a service's limit."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from feedscout.errors import CheckError
from feedscout.feeds.render import as_uri
from feedscout.model.delivery import DIGEST
from feedscout.model.news import OWN_FILE, STATUS, News
from feedscout.modules.minor_changes import without_minor_changes
from feedscout.notify.message import Message, Section
from feedscout.page.page import Page
from feedscout.text.address import origin_of
from feedscout.text.strings import counted, one_line
from feedscout.text.words import words_of

LONGEST_NAME = 60
_LONGEST_LINE = 600
_LONGEST_MARKED = 300
_MINOR_OF_A_WATCH = 5
_NOT_THE_CHANGE = f'p[style^="color:#777"], p:has(> img[src^="{OWN_FILE}"], > a[href^="{OWN_FILE}"])'
"""A diff's unchanged lines, and the captions of our copies of pictures."""
_HASH = re.compile(r"(\w+: )?SHA-256:? [0-9a-f]{64}")
_VERBS = frozenset({"added", "removed", "changed", "after", "before"})
_AND_MORE = re.compile(r" \(and [\d,]+ more( changes?)?\)$")
_CLOSING_ROOM = 40


class Line(NamedTuple):
    """A line, with a link that stands below it. A cut keeps both or neither."""

    text: str
    link: str = ""
    is_heading: bool = False


@dataclass(frozen=True)
class PlainText:
    title: str
    lines: Sequence[Line]
    link: str
    notes: Sequence[str] = ()
    unit: tuple[str, str] = ("line", "lines")
    """What a cut leaves out."""

    def body(self, limit: int, escape: Callable[[str], str] = str, size: Callable[[str], int] = len) -> str:
        """The lines that fit, how many did not, the notes and the link, in `limit` as `size` counts it.

        `escape` is applied to text and not to links. The first line is shortened if it alone is too long.
        """

        def written(line: Line) -> str:
            link = as_uri(line.link) if size(as_uri(line.link)) <= limit // 3 else ""
            return "\n" * line.is_heading + escape(line.text) + (f"\n{link}" if link else "")

        link = as_uri(self.link) if size(as_uri(self.link)) <= limit // 2 else origin_of(self.link)
        # Without the empty line, the link would seem to belong to the last entry.
        ending = [*[""] * any(line.link for line in self.lines), *map(escape, self.notes), link]
        room, kept = limit - size("\n".join(ending)), list[str]()
        for position, line in enumerate(self.lines, start=1):
            closing = _CLOSING_ROOM * (position < len(self.lines))
            while not kept and size(written(line)) + 1 + closing > room and len(line.text) > 1:
                line = Line(one_line(line.text, len(line.text) * 3 // 4))
            if (room := room - size(written(line)) - 1) < closing:
                break
            kept.append(written(line))
        if len(kept) < len(self.lines):
            if len(kept) > 1 and self.lines[len(kept) - 1].is_heading:
                kept.pop()
            rest = sum(not line.is_heading for line in self.lines[len(kept) :])
            kept.append(escape(f"… and {counted(rest, *(f'more {word}' for word in self.unit))}"))
        return "\n".join([*kept, *ending]).lstrip("\n")


def plain_text(message: Message) -> PlainText:
    """For a chat or a lock screen. One entry is told in full; of several, each has its title and link."""
    sections, unit = message.news, ("change", "changes")
    if len(sections) > 1 or message.kind == DIGEST:
        lines = [line for each in sections for line in (_heading(each.name), *_titles(each, has_own_link=True))]
        return PlainText(
            headline(message), [*lines, *minor_lines(message)], f"{message.app_base}/", message.notes, unit
        )
    (section,) = sections
    if len(section.entries) > 1:
        return PlainText(headline(message), _titles(section, has_own_link=False), section.url, message.notes, unit)
    news = section.entries[0].news
    name, title = name_and_title(section, news)
    lines = [Line(one_line(line, _LONGEST_LINE)) for line in entry_lines(news, title) if not _HASH.fullmatch(line)]
    return PlainText(name, lines, news.link, message.notes)


def headline(message: Message) -> str:
    """The whole message in one line, as a mail's subject."""
    sections = message.news
    changes = counted(sum(len(section.entries) for section in sections), "change")
    if len(sections) > 1 or message.kind == DIGEST:
        return f"{'Digest: ' * (message.kind == DIGEST)}{changes} on {counted(len(sections), 'page')}"
    if len(sections[0].entries) > 1:
        return f"{one_line(sections[0].name, LONGEST_NAME)}: {changes}"
    name, title = name_and_title(sections[0], sections[0].entries[0].news)
    return f"{one_line(name, 40)}: {one_line(title, 150)}"


def name_and_title(section: Section, news: News) -> tuple[str, str]:
    """The watch's name and the entry's title, with a product's name only once, so that its price is in sight."""
    subject, _, change = news.title.rpartition(": ")
    if "→" in change and STATUS not in news.categories:
        own, named = set(words_of(subject)), set(words_of(section.name))
        if own and own <= named:
            return one_line(subject if 2 * len(own) > len(named) else section.name, LONGEST_NAME), change
        if named and named <= own:
            return one_line(subject, LONGEST_NAME), change
    return one_line(section.name, LONGEST_NAME), one_line(news.title, _LONGEST_LINE)


def entry_lines(news: News, title: str) -> list[str]:
    """The title, and the lines of the body. Where the title only sums up one of them, the better of the two leads."""
    lines = [line for line in _lines_of(news.html) if line not in (news.link, f"Address: {news.link}")]
    told = set(words_of(_AND_MORE.sub("", news.title))) - _VERBS
    has_marks = re.search("<(del|ins)", news.html)
    for position, line in enumerate(lines):
        words, others = set(words_of(line)) - _VERBS, lines[:position] + lines[position + 1 :]
        if words and words <= told and ("→" in line) == ("→" in title):
            return [title, *others]
        if has_marks and told and told <= words:
            is_whole = "…" not in title and len(re.findall(r"→|\[added: |\[removed: ", line)) == title.count("→") == 1
            # A product's entry also has the line of the page that shows the price.
            return [title if is_whole else line, *(each for each in others if not _repeats(each, news.title))]
    return [title, *lines]


def _repeats(line: str, title: str) -> bool:
    words = iter(words_of(title))
    return "→" in line and not _AND_MORE.search(title) and all(word in words for word in words_of(line))


def minor_lines(message: Message) -> list[Line]:
    lines = []
    for section in message.sections:
        shown, name = section.minor[:_MINOR_OF_A_WATCH], one_line(section.name, LONGEST_NAME)
        lines += [Line(f"• {name}: {one_line(title, _LONGEST_LINE)}") for title in shown]
        if rest := len(section.minor) - len(shown):
            lines.append(Line(f"• {name}: {rest} more"))
    return [_heading("Minor changes"), *lines] if lines else []


def _heading(text: str) -> Line:
    return Line(one_line(text, LONGEST_NAME), is_heading=True)


def _titles(section: Section, *, has_own_link: bool) -> list[Line]:
    """With `has_own_link`, the watched page's address follows the last entry that leads there."""
    news = [entry.news for entry in section.entries]
    last = max((n for n, each in enumerate(news) if each.link == section.url), default=None) if has_own_link else None
    return [
        Line(f"• {name_and_title(section, each)[1]}", each.link if each.link != section.url or n == last else "")
        for n, each in enumerate(news)
    ]


def _lines_of(html: str) -> list[str]:
    """An entry's body as lines. Plain text has no colours, so the marks become words and arrows."""
    body = LexborHTMLParser(without_minor_changes(html)).body
    if body is None:
        return []
    for element in reversed(body.css(_NOT_THE_CHANGE)):
        element.decompose()
    for edit, text in [(edit, _in_words(edit)) for edit in _edits(body)]:
        edit[0].replace_with(text)
        for node in edit[1:]:
            node.decompose()
    try:
        return [block.text for block in Page([body], "").blocks]
    except CheckError:  # it nests too deep
        return []


def _edits(body: LexborNode) -> Iterator[list[LexborNode]]:
    """The nodes from each `del` to the `ins` that replaces it, and each of either that stands alone."""
    taken = set[int]()
    for mark in body.css(":is(del, ins):not(:is(del, ins) *)"):
        nodes, after = [mark], mark.next
        if after is not None and after.is_text_node and after.text().strip() in ("", "→"):
            nodes, after = [mark, after], after.next
        if mark.tag == "del" and after is not None and after.tag == "ins":
            taken.add(after.mem_id)
            yield [*nodes, after]
        elif mark.mem_id not in taken:
            yield [mark]


def _in_words(edit: list[LexborNode]) -> str:
    first, last = (one_line(mark.text(), _LONGEST_MARKED) for mark in (edit[0], edit[-1]))
    if len(edit) > 1:
        return f"{first} → {last}"
    mark, verb = edit[0], "Added" if edit[0].tag == "ins" else "Removed"
    is_whole_line = mark.prev is None and mark.next is None
    return f"{verb}: {mark.text()}" if is_whole_line else f"[{verb.lower()}: {first}]"
