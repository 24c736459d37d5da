"""What is left for a diff on a listing, once its items have been told."""

import re
from collections.abc import Collection

from feedscout.filters.content import Line
from feedscout.filters.layout import Box, PlacedLine
from feedscout.listing import Item, Listing
from feedscout.listing.datespotting import full_date
from feedscout.model.address import resolve
from feedscout.noise.identity import tight
from feedscout.noise.spans import is_mostly_link, word_count
from feedscout.noise.times import HOUR, MOMENT
from feedscout.noise.version import Version
from feedscout.noise.vocabulary import any_word, has_a_price, plain_states_in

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
_LABEL_WORDS = 8
_SENTENCE_WORDS = 5


def excuse_list(
    old: Version, new: Version, before: Listing | None, after: Listing | None, told: Collection[str] = ()
) -> None:
    """Excuses the lines of the list, and those that must change with it. `told` are the links that have an entry."""
    was, now = ({item.link: item for item in each.items} if each else {} for each in (before, after))
    known = [(was[link], now[link]) for link in was.keys() & now.keys() if link not in told]
    rewritten = [lines for earlier, item in known if (lines := _rewritten(earlier, item))]
    is_redesign = len(rewritten) > max(1, len(known) / 2)
    edits = [_restated(earlier.text, item.text) for earlier, item in known] + ([] if is_redesign else rewritten)
    reported = {tight(line) for lines in edits for line in lines}
    details = {tight(line) for earlier, item in known for line in item.text.split("\n") if line not in earlier.text}
    for version, listing in ((old, before), (new, after)):
        for n in _lines_in(version, listing):
            if (text := tight(version.text.lines[n].text)) not in reported:
                version.excused[n] = DETAIL if version is new and text in details else ""
    if was.keys() != now.keys():
        _excuse_bookkeeping(old, new, {len(now) - len(was), len(now.keys() - was.keys())})
        _excuse_echoes(old, was.keys() - now.keys())
        _excuse_echoes(new, told)


def _rewritten(earlier: Item, item: Item) -> set[str]:
    """The lines of an edited title, date or summary. A summary that is cut shorter has only moved down."""
    changed = [earlier.title, item.title] if earlier.title != item.title else []
    short, long = sorted((earlier.summary.rstrip(" .…"), item.summary.rstrip(" .…")), key=len)
    if word_count(short) >= _SENTENCE_WORDS and not long.startswith(short):
        changed += [short, long]
    days = [re.sub(HOUR, "", each.date.text) for each in (earlier, item) if full_date(each.date.text)]
    if len(set(days)) == 2:
        changed += [earlier.date.text, item.date.text]
    lines = {*earlier.text.split("\n")} ^ {*item.text.split("\n")}
    return {line for line in lines if any(text in line or (line in text and word_count(line) > 1) for text in changed)}


def _restated(earlier: str, text: str) -> set[str]:
    """The labels that give a known item another state: "Cancelled", "Closed"."""
    if earlier == text or plain_states_in(earlier) == plain_states_in(text):
        return set()
    lines = {*earlier.split("\n")} ^ {*text.split("\n")}
    labels = {line for line in lines if word_count(line) <= _LABEL_WORDS}
    return labels if any(map(plain_states_in, labels)) else set()


def _excuse_echoes(version: Version, links: Collection[str | None]) -> None:
    """A front page may show an item a second time, among its picks."""
    for n, line in enumerate(version.text.lines if links else ()):
        if is_mostly_link(line) and n not in version.excused and resolve(version.text.base, line.links[0][2]) in links:
            version.excused[n] = ""


def _lines_in(version: Version, listing: Listing | None) -> list[int]:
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
        for n, line in enumerate(version.text.lines)
        if isinstance(line, PlacedLine) and any(is_listed(box) or text in bare for text, box in line.runs)
    ]


def _excuse_bookkeeping(old: Version, new: Version, growth: set[int]) -> None:
    """The pager, the dates that head the items, and the count of them."""
    for version, other, sign in ((old, new, -1), (new, old, 1)):
        lines, theirs = version.text.lines, {line.text for line in other.text.lines}
        ours = {line.text for line in lines}
        earlier = {_FIGURE.sub("0", text).replace("s", ""): text for text in theirs - ours}
        listed = set(version.excused)
        for n in version.open(n for n, line in enumerate(lines) if line.text not in theirs):
            twin = earlier.get(_FIGURE.sub("0", lines[n].text).replace("s", ""))
            is_count = twin and _counts_the_list(lines[n], twin, {sign * each for each in growth})
            if is_count or _is_pager(lines[n]) or (n + 1 in listed and _is_a_date(lines[n].text)):
                version.excused[n] = FOLLOWS_LIST if version is new else ""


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
    return bool(
        MOMENT.fullmatch(text) or re.fullmatch(r"(?:[^\W\d]{3,10} )?20\d\d年?(?:\d\d?月)?|(?i:today|yesterday)", text)
    )
