"""A spreadsheet, saved as CSV."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial

from feedscout.errors import InputError
from feedscout.importing.addresses import is_address
from feedscout.importing.chain import Chain, LostError
from feedscout.importing.job import Job, Reading, job_from, refuse_many
from feedscout.importing.patterns import Form
from feedscout.importing.request import put_address
from feedscout.importing.windows import every
from feedscout.text.strings import one_line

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


def has_header(text: str) -> bool:
    return _layout(text) is not None


def read_table(text: str) -> Reading:
    separator, header_line = _layout(text) or (max(_SEPARATORS, key=partial(_addresses_found, text)), 0)
    rows = [(line, cells) for line, cells in _rows(text, separator) if line >= header_line and _says_something(cells)]
    refuse_many(len(rows) - 1)
    if not header_line:
        found = [(line, address) for line, cells in rows for address in _addresses(cells)]
        jobs = [job_from(f"line {line}", partial(put_address, typed=address)) for line, address in found]
        notes = ["no row names a `url` column, so only the addresses were read"]
        return Reading("CSV", jobs, notes if any(len(cells) > 1 for _, cells in rows) else [])
    header = rows[0][1]
    places = _places(header)
    unread = [one_line(name, 30) for place, name in enumerate(header) if name and place not in places.values()]
    body = [(line, cells) for line, cells in rows if cells != header]
    jobs = [job_from(f"line {line}", partial(_fill, header, places, cells, separator)) for line, cells in body]
    return Reading("CSV", jobs, [f"these columns were not read: {', '.join(unread[:20])}"] if unread else [])


def _says_something(cells: list[str]) -> bool:
    return any(cells) and not cells[0].startswith("```")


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
    """The separator, and the line of the header, which may have a title above it."""
    found = []
    for separator in _SEPARATORS:
        for line, cells in _rows(text[:_HEADER_WITHIN], separator, is_sample=True):
            if "url" in (places := _places(cells)) and not any("://" in cell for cell in cells):
                found.append((len(places), len(cells), separator == ",", line, separator))
            elif any("://" in cell for cell in cells) and found:
                break
    return (best[4], best[3]) if (best := max(found, default=None)) else None


def _addresses(cells: list[str]) -> list[str]:
    """A bare `example.org` may be a title, so it counts only where no cell is a whole address."""
    found = [cell for cell in cells if is_address(cell)]
    return [cell for cell in found if "://" in cell] or found[:1]


def _addresses_found(text: str, separator: str) -> tuple[int, int]:
    rows = [cells for _, cells in _rows(text[:_HEADER_WITHIN], separator, is_sample=True)]
    return sum(len(cells) > 1 and bool(_addresses(cells)) for cells in rows), -_SEPARATORS[::-1].index(separator)


def _split(name: str) -> tuple[str, str]:
    """A column's name, and the unit in it: `Interval (minutes)`."""
    words = [word for word in re.findall(r"[^\W_]+", name.lower()[:100]) if word != "in"]
    unit = words.pop() if len(words) > 1 and re.fullmatch(_UNIT, words[-1]) else ""
    return "".join(words), unit


def _places(header: list[str]) -> dict[str, int]:
    names = [_split(name)[0] for name in header]
    found = {key: [names.index(name) for name in known.split() if name in names] for key, known in _COLUMNS.items()}
    return {key: places[0] for key, places in found.items() if places}


def _fill(header: list[str], places: dict[str, int], cells: list[str], separator: str, job: Job) -> None:
    if len(header) == 1:
        cells = [separator.join(cells).rstrip(separator)]
    row = {key: cells[place] for key, place in places.items() if place < len(cells) and cells[place]}
    if any(cells[len(header) :]):
        raise InputError(f"it has more cells than the header; put quotes around a value with a {separator!r}")
    job.name(row.get("title", ""))
    put_address(job, row.get("url", ""))
    job.tag(re.split("[,;|\t\n]", row.get("tags", "")))
    if "triggers" in row:
        _put_trigger(job, row["triggers"], _split(header[places["triggers"]])[1])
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
    chain = Chain(job, Form.TEXT)
    for key in ("css", "xpath", "remove"):
        try:
            if key in row:
                chain.add({"xpath" if key == "css" and row[key].startswith(("/", "(/")) else key: row[key]})
        except LostError as error:
            chain.lose(key, error)
    chain.finish()
