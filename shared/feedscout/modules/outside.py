"""What is left for a diff on a listing, once its items have been told."""

import re
from collections import defaultdict
from collections.abc import Collection

from feedscout.listing import Listing
from feedscout.modules.edits import edited_lines
from feedscout.noise.downloads import downloads_of
from feedscout.noise.spans import is_mostly_link, names_of, wrappers
from feedscout.noise.version import Version
from feedscout.page.content import Line, Lines
from feedscout.page.layout import Box, PlacedLine
from feedscout.text.address import resolve
from feedscout.text.dates import is_moment
from feedscout.text.numbers import has_a_price
from feedscout.text.words import any_word, tight, word_count

DETAIL = "a detail of an item that was already told"
FOLLOWS_LIST = "it follows from the list"

_PAGER = re.compile(
    r"(?:[\W\d]|"
    + any_word("page of next prev(?:ious)? first last older newer posts load show more seite von weiter zurück")
    + r"){1,200}",
    re.IGNORECASE,
)
_TALLY = re.compile(
    any_word(r"showing results? found ergebniss?e? treffer résultats? resultados? risultati", "件"), re.IGNORECASE
)
_FIGURE = re.compile(r"\d+(?:[.,]\d{3})*")
_FACT_NAMES = {
    *("price", "cost", "preis", "prix", "precio", "stock", "qty", "quantity", "availability", "inventory"),
    *("day", "month", "year"),
}
_LABEL_WORDS = 8
_MOST_PIECES = 200


def excuse_list(
    old: Version, new: Version, before: Listing | None, after: Listing | None, told: Collection[str] = ()
) -> None:
    """Excuses the lines of the list, and those that must change with it. `told` are the links that have an entry."""
    was, now = ({item.link: item for item in each.items} if each else {} for each in (before, after))
    known = [(was[link], now[link]) for link in was.keys() & now.keys() if link not in told]
    earlier_lines = {line for item in was.values() for line in item.text.split("\n")}
    details = {tight(line) for _, item in known for line in item.text.split("\n") if line not in earlier_lines}
    listed = {old: lines_in(old.text, before), new: lines_in(new.text, after)}
    unmoved = {a for a, b in zip(was, now, strict=False) if a == b}
    differing = {version: _lines_that_differ(version, other, listed) for version, other in ((old, new), (new, old))}
    facts = {text for version, lines in listed.items() for n in lines for text in _facts(version.text.lines[n])}
    edits = edited_lines(known, unmoved, facts)
    reported = {*map(tight, edits)} | _refiled(old, new, listed, told)
    for version, lines in listed.items():
        reported |= _holding(edits, differing[version], version.text.base, was.keys() ^ now.keys())
        for n in lines:
            if (text := tight(version.text.lines[n].text)) not in reported:
                version.excused[n] = DETAIL if version is new and text in details else ""
    if was.keys() != now.keys():
        growth = {len(now) - len(was), len(now.keys() - was.keys())}
        _excuse_bookkeeping(old, new, {*listed[old]}, {-step for step in growth}, "")
        _excuse_bookkeeping(new, old, {*listed[new]}, growth, FOLLOWS_LIST)
        _excuse_echoes(old, was.keys() - now.keys())
        _excuse_echoes(new, told)


def _lines_that_differ(version: Version, other: Version, listed: dict[Version, list[int]]) -> list[Line]:
    theirs = set(other.keys)
    return [version.text.lines[n] for n in listed[version] if version.keys[n] not in theirs]


def _facts(line: Line) -> list[str]:
    """The figures that the markup calls a price, a stock count or part of a date."""
    runs = line.runs if isinstance(line, PlacedLine) else ()
    figures = [(text, box) for text, box in runs if re.fullmatch(r"\d[\d.,' ]{0,14}", text)]
    return [text for text, box in figures if any(_FACT_NAMES.intersection(names_of(each)) for each in wrappers(box))]


def _holding(edits: set[str], lines: list[Line], base: str, strangers: Collection[str | None]) -> set[str]:
    """An item is read cell by cell and a page row by row, so an edit may be only part of a line."""
    pieces = {_letters(edit) for edit in edits} - {""}
    long = [piece for piece in pieces if len(piece) > 3] if len(pieces) <= _MOST_PIECES else []
    found = set()
    for line in lines if pieces else ():
        own = {_letters(text) for text, _ in line.runs} if isinstance(line, PlacedLine) else set()
        whole = _letters(line.text)
        holds = not own.isdisjoint(pieces) or any(piece in whole for piece in long)
        if holds and not any(resolve(base, href) in strangers for _, _, href in line.links):
            found.add(tight(line.text))
    return found


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)


def _refiled(old: Version, new: Version, listed: dict[Version, list[int]], told: Collection[str]) -> set[str]:
    """The words that now lead to another file. Where many items say "Download", a new item would look the same."""
    before: dict[str, list[frozenset[str]]] = defaultdict(list)
    after: dict[str, list[frozenset[str]]] = defaultdict(list)
    for version, found in ((old, before), (new, after)):
        for n in listed[version]:
            line = version.text.lines[n]
            if files := downloads_of(line, version.text.base):
                is_told = any(resolve(version.text.base, href) in told for href in files.values())
                found[tight(line.text)] += [] if is_told else [frozenset(files)]
    return {
        text
        for text, files in after.items()
        if len(files) == len(before[text]) and {*files} != {*before[text]} and (len(files) == 1 or not told)
    }


def _excuse_echoes(version: Version, links: Collection[str | None]) -> None:
    """A front page may show an item a second time, among its picks."""
    for n, line in enumerate(version.text.lines if links else ()):
        if is_mostly_link(line) and n not in version.excused and resolve(version.text.base, line.links[0][2]) in links:
            version.excused[n] = ""


def lines_in(text: Lines, listing: Listing | None) -> list[int]:
    nodes = listing.nodes if listing else []
    parts = {node.mem_id for node in nodes}
    bare = {" ".join((node.text_content or "").split()) for node in nodes if node.tag == "-text"}
    known: dict[Box, bool] = {}

    def is_listed(box: Box | None) -> bool:
        path = []
        while box and box not in known and box.node.mem_id not in parts:
            path.append(box)
            box = box.parent
        answer = box is not None and known.get(box, True)
        known.update(dict.fromkeys(path, answer))
        return answer

    return [
        n
        for n, line in enumerate(text.lines)
        if isinstance(line, PlacedLine) and any(is_listed(box) or words in bare for words, box in line.runs)
    ]


def _excuse_bookkeeping(version: Version, other: Version, listed: set[int], growth: set[int], reason: str) -> None:
    """The pager, the dates that head the items, and the count of them."""
    lines, theirs = version.text.lines, {line.text for line in other.text.lines}
    twins = {_pattern(text): text for text in theirs - {line.text for line in lines}}
    for n, line in enumerate(lines):
        if n in listed or line.text in theirs:
            continue
        twin = twins.get(_pattern(line.text))
        is_count = twin and _counts_the_list(line, twin, growth)
        if is_count or _is_pager(line) or (n + 1 in listed and _is_a_date(line.text)):
            version.excused[n] = reason


def _pattern(text: str) -> str:
    """The same for "1 job" and "12 jobs"."""
    return re.sub(r"s\b", "", _FIGURE.sub("0", text))


def _counts_the_list(line: Line, twin: str, growth: set[int]) -> bool:
    """Such as "12 jobs" or "Berlin (3)". Under a label, as in "Places left: 3", a figure may be about anything."""
    if word_count(line.text) > _LABEL_WORDS or has_a_price(line.text):
        return False
    if _TALLY.search(line.text) or (line.links and re.search(r"\(\d+\)$", line.text)):
        return True
    figures = ([int(re.sub(r"\D", "", each)[:12]) for each in _FIGURE.findall(text)] for text in (line.text, twin))
    steps = {a - b for a, b in zip(*figures, strict=False)} - {0}
    return (
        steps <= growth and bool(re.search(r"^(?:\D{0,12}\s)?\d+\s\D{3,30}$|\(\d+\)$", line.text)) and ":" not in twin
    )


def _is_pager(line: Line) -> bool:
    is_paged = bool(line.links) or line.text.lower().startswith(("page", "seite"))
    return is_paged and bool(_PAGER.fullmatch(line.text)) and not has_a_price(line.text)


def _is_a_date(text: str) -> bool:
    return bool(is_moment(text) or re.fullmatch(r"(?:[^\W\d]{3,10} )?20\d\d年?(?:\d\d?月)?|(?i:today|yesterday)", text))
