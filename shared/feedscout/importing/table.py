"""Turns the rows of a spreadsheet that was saved as CSV into jobs."""

import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from feedscout.errors import InputError
from feedscout.importing.filter_chain import FilterChain, TextKind
from feedscout.importing.job import MAX_JOBS, Job, ParsedFile, check_job_count, every, job_from
from feedscout.importing.table_layout import Layout, Row, addresses_in, layout_of, rows_of, seconds_in, unit_of
from feedscout.importing.table_words import is_tick, names_a_pause, seconds_named, yes_or_no
from feedscout.model.records import fingerprint
from feedscout.text.strings import one_line

_SPAN = re.compile(
    r"(?:(?:every|alle|jede[nr]?|tou(?:te)?s les|cada|a cada|ogni|elke|om de|co|varje|hver|кажд\w+)\s*)?"
    r"(?:([1-9]\d{0,2}(?:[.,'\s]\d{3})+)|(\d{1,9}(?:[.,]\d{1,15})?(?:e[-+]?0?\d)?))?\s*(?:([^\W\d]{1,20})\.?)?"
)
"""A number with thousands or without, and a unit."""
_SWITCHES = ("paused", "enabled", "status")
_FILTERS = ("css", "xpath", "remove")


def read_table(text: str) -> ParsedFile:
    layout = layout_of(text)
    below = (row for row in rows_of(text, layout.separator) if not layout.header or row.line > layout.header.line)
    rows = list(islice(below, MAX_JOBS + 1))
    check_job_count(len(rows))
    for row in rows:
        _check_quotes(row, layout.separator)
    if layout.header:
        return _Table(layout, layout.header, rows).read()
    found = [(row.line, address) for row in rows for address in addresses_in(row.cells)]
    check_job_count(len(found))
    jobs = [job_from(f"line {line}", partial(Job.put_address, typed=address)) for line, address in found]
    notes = ["no row names a `url` column, so only the addresses were read"]
    return ParsedFile("CSV", jobs, notes if any(row.filled > 1 for row in rows) else [])


def _later_lines(row: Row) -> list[str]:
    return row.text.splitlines()[1:]


def _check_quotes(row: Row, separator: str) -> None:
    """Refuses a quote that is never properly closed, if it swallows lines with addresses."""
    if any("://" in line or addresses_in(line.split(separator)) for line in _later_lines(row)):
        text = re.sub(f'" +(?=[{separator}\r\n]|$)', '"', row.text)
        try:
            list(csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=True))
        except csv.Error:
            problem = 'a cell runs on into other lines with addresses; look for a stray "'
            raise InputError(f"line {row.line}: {problem}") from None


class _Table:
    """The rows under a header."""

    def __init__(self, layout: Layout, header: Row, rows: list[Row]) -> None:
        self._separator, self._header, self._places = layout.separator, header, dict(layout.places)
        self._rows = [row for row in rows if row.cells != header.cells]
        # Another program's "Status" may be 200 or "to do".
        if "status" in self._places and not _are_states(self._column(self._places["status"])):
            del self._places["status"]
        values = self._column(self._places["enabled"]) if "enabled" in self._places else set()
        self._is_ticked = bool(values) and all(map(is_tick, values))

    def read(self) -> ParsedFile:
        found = [(row, address) for row in self._rows for address in self._addresses(row)]
        check_job_count(len(found))
        jobs = [job_from(f"line {row.line}", partial(self._fill, row, address)) for row, address in found]
        return ParsedFile("CSV", jobs, list(self._notes()))

    def _column(self, place: int) -> set[str]:
        return {row.cell(place) for row in self._rows} - {""}

    def _notes(self) -> Iterator[str]:
        names = enumerate(self._header.cells)
        unread = [(place, one_line(name, 30)) for place, name in names if name and place not in self._places.values()]
        if unread:
            yield f"these columns were not read: {', '.join(name for _, name in unread[:20])}"
        for place, name in unread[:20]:
            if {*map(yes_or_no, self._column(place))} == {True, False}:
                yield f"the yes and no under {name!r} paused nothing; if they should, name the column Active or Paused"

    def _addresses(self, row: Row) -> list[str]:
        """A cell of several lines may have words beside its address, or several addresses."""
        if len(self._header.cells) == 1:
            cell = self._separator.join(row.cells).rstrip(self._separator)
        else:
            cell = row.cell(self._places["url"])
        return (len(cell.splitlines()) > 1 and addresses_in([cell])) or [cell]

    def _fill(self, row: Row, address: str, job: Job) -> None:
        names = self._header.cells
        given = {key: row.cell(place) for key, place in self._places.items() if row.cell(place)}
        if len(names) > 1 and any(row.cells[len(names) :]):
            raise InputError(f"it has more cells than the header; put quotes around a value with a {self._separator!r}")
        job.put_title(given.get("title", ""))
        job.put_address(address)
        if any(map(self._looks_like_a_row, _later_lines(row))):
            job.note(f'a cell on line {row.line} holds what looks like another row; if it is one, look for a stray "')
        job.tag(re.split("[,;|\t\r\n]", given.get("tags", "")))
        if "triggers" in given:
            _put_trigger(job, given["triggers"], unit_of(names[self._places["triggers"]]))
        for key in ("timezone", "module"):
            if key in given:
                job.put(f"its {key}", **{key: given[key]})
        for key in _SWITCHES:
            if key in given:
                job.put_switch(names[self._places[key]], given[key], pauses=key == "paused")
        if self._is_ticked and "enabled" not in given:
            job.document["paused"] = True
            job.note(f"it is paused, since it has no tick under {one_line(names[self._places['enabled']], 30)!r}")
        _put_filters(job, given)

    def _looks_like_a_row(self, line: str) -> bool:
        cells, place = line.split(self._separator), self._places["url"]
        return len(cells) > max(place, 1) and '"' not in cells[place] and bool(addresses_in([cells[place]]))


def _are_states(values: set[str]) -> bool:
    return any(names_a_pause(value) is not None for value in values) or None not in map(yes_or_no, values)


def _put_trigger(job: Job, typed: str, column_unit: int | None) -> None:
    span = _SPAN.fullmatch(typed.lower())
    if seconds := seconds_named(typed):
        job.put("its interval", triggers=[every(seconds // 60)])
    elif not span or (span[3] and not seconds_in(span[3])):
        job.put("its interval", triggers=re.split(r"[;\r\n]+", typed))
    elif not (unit := seconds_in(span[3]) if span[3] else column_unit):
        job.note("its interval has no unit, so it is checked hourly; write 15m, 6h or 2d")
    elif span[1] and unit > 60:  # nobody means a thousandth of a minute, but 1.500 hours may be 90 minutes
        job.note(f"its interval {span[1]} may be a fraction or thousands, so it is checked hourly")
    else:
        number = float(re.sub(r"\D", "", span[1]) if span[1] else (span[2] or "1").replace(",", "."))
        job.put("its interval", triggers=[every(max(round(number * unit) // 60, 1))])


def _put_filters(job: Job, given: dict[str, str]) -> None:
    chain = FilterChain(job, TextKind.TEXT)
    job.written = fingerprint([given.get(key) for key in _FILTERS])
    for key in _FILTERS:
        if key in given:
            with chain.or_left_out(key):
                chain.add({"xpath" if key == "css" and given[key].startswith(("/", "(/")) else key: given[key]})
    chain.finish()
