"""Reads the lists that hold little more than addresses: plain text, a spreadsheet saved as CSV, and OPML."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from html.entities import html5
from typing import Any

from lxml import etree

from feedscout.errors import InputError
from feedscout.importing.filter_chain import FilterChain, TextKind
from feedscout.importing.job import Job, ParsedFile, check_job_count, every, job_from
from feedscout.text.strings import one_line, printable

_BULLET = re.compile(r"^(?:[-*•+]|\d{1,5}[.)])\s+")
_ADDRESS = re.compile(r"""(?<![\w+.-])[a-z][a-z0-9+]{1,20}://[^\s<>"“”]+|(?<![^\s(<"])www\.[^\s<>"“”]+""", re.I)
_BARE = re.compile(r"(?:[^\s/:.@,;]+\.)+[^\W\d_]{2,}(?::\d+)?(?:[/?#]\S*)?")
_MAX_LINES_NAMED = 10

_SEPARATORS = ",;\t|"
_HEADER_WITHIN = 20_000
_COLUMNS = {
    "url": "url urls xmlurl feedurl pageurl siteurl websiteurl address webaddress uri link website site page feed",
    "title": "title name pagetitle",
    "tags": "tags tag folder group category labels",
    "triggers": "triggers trigger interval checkinterval every frequency schedule cron",
    "timezone": "timezone tz",
    "css": "css selector cssselector cssfilter",
    "xpath": "xpath",
    "remove": "remove exclude",
    "module": "module",
    "paused": "paused",
    "enabled": "enabled active",
}
"""A column's names, the likeliest first."""
_UNIT = r"(s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?|w|weeks?)"
_GROUPED = r"[1-9]\d{0,2}(?:[.,'\s]\d{3})+"
_SPAN = re.compile(rf"(?:every\s*)?(?:({_GROUPED})|(\d{{1,9}}(?:[.,]\d{{1,15}})?(?:e[-+]?0?\d)?))?\s*{_UNIT}?")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_WORDS = {"hourly": "1h", "daily": "1d", "weekly": "1w", "monthly": "30d"}
_FLAGS = {"true yes y on 1 x wahr vrai verdadero": True, "false no n off 0 falsch faux falso": False}

_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[0-9a-fA-F]+);)(\w+;)?")


def _is_address(text: str) -> bool:
    return len(text) < 10_000 and bool(_ADDRESS.match(text) or _BARE.fullmatch(text))


def read_addresses(text: str) -> ParsedFile:
    jobs, skipped = list[Job](), list[str]()
    for number, raw in enumerate(text.splitlines(), start=1):
        line = _BULLET.sub("", raw.strip())
        if not line.strip(",;|-=") or line.startswith(("#", "//")):
            continue
        found = _addresses_in(line)
        check_job_count(len(jobs) + len(found))
        has_words = len(found) == 1 and bool(re.search(r"\w", line.replace(found[0], "")))
        jobs += [job_from(f"line {number}", partial(_fill_from_line, address, has_words)) for address in found]
        skipped += [] if found else [str(number)]
    lines = ", ".join(skipped[:_MAX_LINES_NAMED]) + (" and more" if len(skipped) > _MAX_LINES_NAMED else "")
    return ParsedFile("a list of addresses", jobs, [f"lines with no address were skipped: {lines}"] if skipped else [])


def _addresses_in(line: str) -> list[str]:
    words = [word.strip("\"'") for word in re.split(r"[,;]?\s+", line.rstrip(",;"))]
    if "://" not in line and all(map(_is_address, words)):
        return words
    found = []
    for run in _ADDRESS.finditer(line):
        # After a question mark, a second address is part of the first one's query.
        path, mark, query = run[0].partition("?")
        *firsts, last = re.split(r"(?:[,;|]|\]\()(?=https?://)", path, flags=re.IGNORECASE)
        opener = line[run.start() - 1 : run.start()] if run.start() else ""
        last = (last + mark + query).rstrip(",;|")
        closer = ")" if firsts and opener == "[" else {"(": ")", "'": "'", "`": "`", "[": "]"}.get(opener)
        found += [*firsts, last.rpartition(closer)[0] if closer and closer in last else last]
    return found


def _fill_from_line(address: str, has_words: bool, job: Job) -> None:
    job.put_address(address)
    if re.search("[,;|]", address):
        job.note("the comma, semicolon or bar was read as part of the address; columns need a header row with `url`")
    elif has_words:
        job.note("the other words on its line were left out; titles and tags need a CSV file with a header row")


def has_header(text: str) -> bool:
    return _layout(text) is not None


def read_table(text: str) -> ParsedFile:
    separator, header_line = _layout(text) or (max(_SEPARATORS, key=partial(_addresses_found, text)), 0)
    filled = ((line, cells) for line, cells in _rows(text, separator) if any(cells))
    rows = [(line, cells) for line, cells in filled if line >= header_line and not cells[0].startswith("```")]
    check_job_count(len(rows) - 1)
    if not header_line:
        found = [(line, address) for line, cells in rows for address in _address_cells(cells)]
        jobs = [job_from(f"line {line}", partial(Job.put_address, typed=address)) for line, address in found]
        notes = ["no row names a `url` column, so only the addresses were read"]
        return ParsedFile("CSV", jobs, notes if any(len(cells) > 1 for _, cells in rows) else [])
    header = rows[0][1]
    places = _columns_in(header)
    unread = [one_line(name, 30) for place, name in enumerate(header) if name and place not in places.values()]
    body = [(line, cells) for line, cells in rows if cells != header]
    jobs = [job_from(f"line {line}", partial(_fill_from_row, header, places, cells, separator)) for line, cells in body]
    return ParsedFile("CSV", jobs, [f"these columns were not read: {', '.join(unread[:20])}"] if unread else [])


def _rows(text: str, separator: str, *, is_sample: bool = False) -> Iterator[tuple[int, list[str]]]:
    reader, line = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), 1
    try:
        for cells in reader:
            if not is_sample and any("\n" in cell and "://" in cell.partition("\n")[2] for cell in cells):
                raise InputError(f'line {line}: a cell runs on into other lines with addresses; look for a stray "')
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        if not is_sample:
            raise InputError(f"line {line}: this is not valid CSV: {error}") from None


def _layout(text: str) -> tuple[str, int] | None:
    """Finds the separator, and the line of the header, which may have a title above it."""
    found = []
    for separator in _SEPARATORS:
        for line, cells in _rows(text[:_HEADER_WITHIN], separator, is_sample=True):
            if "url" in (places := _columns_in(cells)) and not any("://" in cell for cell in cells):
                found.append((len(places), len(cells), separator == ",", line, separator))
            elif any("://" in cell for cell in cells) and found:
                break
    return (best[4], best[3]) if (best := max(found, default=None)) else None


def _address_cells(cells: list[str]) -> list[str]:
    """The cells that are addresses. A bare `example.org` may be a title, so it counts only if none has a scheme."""
    found = [cell for cell in cells if _is_address(cell)]
    return [cell for cell in found if "://" in cell] or found[:1]


def _addresses_found(text: str, separator: str) -> tuple[int, int]:
    rows = [cells for _, cells in _rows(text[:_HEADER_WITHIN], separator, is_sample=True)]
    return sum(len(cells) > 1 and bool(_address_cells(cells)) for cells in rows), -_SEPARATORS[::-1].index(separator)


def _name_and_unit(name: str) -> tuple[str, str]:
    """A column's name, and the unit in it: `Interval (minutes)`."""
    words = [word for word in re.findall(r"[^\W_]+", name.lower()[:100]) if word != "in"]
    unit = words.pop() if len(words) > 1 and re.fullmatch(_UNIT, words[-1]) else ""
    return "".join(words), unit


def _columns_in(header: list[str]) -> dict[str, int]:
    names = [_name_and_unit(name)[0] for name in header]
    found = {key: [names.index(name) for name in known.split() if name in names] for key, known in _COLUMNS.items()}
    return {key: places[0] for key, places in found.items() if places}


def _fill_from_row(header: list[str], places: dict[str, int], cells: list[str], separator: str, job: Job) -> None:
    if len(header) == 1:
        cells = [separator.join(cells).rstrip(separator)]
    row = {key: cells[place] for key, place in places.items() if place < len(cells) and cells[place]}
    if any(cells[len(header) :]):
        raise InputError(f"it has more cells than the header; put quotes around a value with a {separator!r}")
    job.put_title(row.get("title", ""))
    job.put_address(row.get("url", ""))
    job.tag(re.split("[,;|\t\n]", row.get("tags", "")))
    if "triggers" in row:
        _put_trigger(job, row["triggers"], _name_and_unit(header[places["triggers"]])[1])
    for key in ("timezone", "module"):
        if key in row:
            job.put(f"its {key}", **{key: row[key]})
    for key in ("paused", "enabled"):
        value = next((value for words, value in _FLAGS.items() if row.get(key, "").lower() in words.split()), None)
        if value is None and key in row:
            job.note(f"`{key}` is neither yes nor no, so it was left out")
        elif value == (key == "paused"):
            job.document["paused"] = True
    _put_filters(job, row)


def _put_trigger(job: Job, typed: str, column_unit: str) -> None:
    if not (span := _SPAN.fullmatch(_WORDS.get(typed.lower(), typed.lower()))):
        job.put("its interval", triggers=typed.split(";"))
        return
    grouped, plain, unit = span[1], span[2] or "1", (span[3] or column_unit)[:1]
    if not unit:
        job.note("its interval has no unit, so it is checked hourly; write 15m, 6h or 2d")
    elif grouped and unit not in "sm":  # nobody means a thousandth of a minute, but 1.500 hours may be 90 minutes
        job.note(f"its interval {grouped} may be a fraction or thousands, so it is checked hourly")
    else:
        seconds = round(float(re.sub(r"\D", "", grouped) if grouped else plain.replace(",", ".")) * _SECONDS[unit])
        job.put("its interval", triggers=[every(max(seconds // 60, 1))])


def _put_filters(job: Job, row: dict[str, str]) -> None:
    chain = FilterChain(job, TextKind.TEXT)
    for key in ("css", "xpath", "remove"):
        if key in row:
            with chain.or_left_out(key):
                chain.add({"xpath" if key == "css" and row[key].startswith(("/", "(/")) else key: row[key]})
    chain.finish()


def read_opml(text: str) -> ParsedFile:
    parser = etree.XMLParser(encoding="utf-8", resolve_entities=False, load_dtd=False, no_network=True)
    # Readers write bare ampersands and HTML's entities. A parser that recovers would cut them out of addresses.
    source = _AMPERSAND.sub(_escaped, printable(text.lstrip().replace("\r\n", "\n").replace("\r", "\n")))
    if re.match(r"<!doctype (?:html|netscape)|<html", source, re.IGNORECASE):
        raise InputError("this is a web page or a bookmark file, and not OPML; list its addresses one to a line")
    try:
        root = etree.fromstring(source.encode(), parser)
    except etree.XMLSyntaxError as error:
        raise InputError(f"line {error.lineno}: this is not valid OPML: {error.msg.split(', line')[0]}") from None
    if _tag_name(root) != "opml":
        raise InputError("this is XML, but not OPML; to watch a feed, add its address")
    outlines = [each for each in root.iter(etree.Element) if _tag_name(each) == "outline" and _outline_address(each)]
    check_job_count(len(outlines))
    jobs = [job_from(f"line {each.sourceline}", partial(_fill_from_outline, each)) for each in outlines]
    return ParsedFile("OPML", jobs)


def _escaped(found: re.Match[str]) -> str:
    name = found[1] or ""
    return "".join(f"&#{ord(each)};" for each in html5[name]) if name in html5 else f"&amp;{name}"


def _tag_name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2].lower()


def _attribute(element: Any, *names: str) -> str:
    given = {name.lower(): value.strip() for name, value in element.attrib.items()}
    return next((given[name] for name in names if given.get(name)), "")


def _outline_address(element: Any) -> str:
    """The address to watch, if any. A folder may name a site too, but only a leaf is watched for it."""
    return _attribute(element, "xmlurl", "url", *([] if len(element) else ["htmlurl"]))


def _fill_from_outline(outline: Any, job: Job) -> None:
    job.put_title(_attribute(outline, "text", "title"))
    if _attribute(outline, "type").lower() == "include":
        raise InputError("it names another OPML file, which is not read; import that one too")
    job.put_address(re.sub(r"(?i)^feed:(?://|(?=http))", "", _outline_address(outline)))
    folders = [each for each in outline.iterancestors() if _tag_name(each) == "outline" and not _outline_address(each)]
    job.tag(_attribute(folder, "text", "title") for folder in reversed(folders))
    job.tag(re.split("[,/]", _attribute(outline, "category")))
