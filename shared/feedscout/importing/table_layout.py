"""Finds a CSV file's separator, its header and what each column holds, and reads its rows."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise
from typing import NamedTuple

from feedscout.errors import InputError
from feedscout.importing.address_lists import is_address
from feedscout.importing.table_words import column_named, yes_or_no
from feedscout.text.durations import SECONDS_IN, lengths_in
from feedscout.text.strings import composed

_SEPARATORS = ",;\t|"
_SAMPLE_CHARACTERS, _SAMPLE_ROWS, _MAX_COLUMNS = 20_000, 100, 200
_SHORT_UNIT = re.compile(r"s|secs?|m|mins?|h|hrs?|d|w")
_NOT_A_ROW = re.compile(r"""[-\[{#]|["']?[\w ]+["']?:(?:\s|$)""")
"""How a line of YAML begins."""


class Row(NamedTuple):
    line: int
    cells: list[str]
    text: str
    """As the file has it, which may be several lines."""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    def cell(self, place: int) -> str:
        return self.cells[place] if place < len(self.cells) else ""


@dataclass(frozen=True)
class Layout:
    separator: str
    header: Row | None = None
    places: dict[str, int] = field(default_factory=dict)
    """Where each known column is. With a header, `url` is among them."""
    addresses: int = 0
    """How many of the first rows have one, in the `url` column or with no header in any."""


def rows_of(text: str, separator: str) -> Iterator[Row]:
    """The rows that are not empty. Raises InputError."""
    lines = io.StringIO(text, newline="").readlines()
    reader, start = csv.reader(lines, delimiter=separator, skipinitialspace=True), 0
    try:
        for cells in reader:
            row = Row(start + 1, [cell.strip() for cell in cells], "".join(lines[start : reader.line_num]))
            if row.filled and not row.cells[0].startswith("```"):
                yield row
            start = reader.line_num
    except csv.Error as error:
        raise InputError(f"line {start + 1}: this is not valid CSV: {error}") from None


def _sample(text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    with suppress(InputError):
        rows.extend(islice(rows_of(text[:_SAMPLE_CHARACTERS], separator), _SAMPLE_ROWS))
    return [row._replace(cells=row.cells[:_MAX_COLUMNS]) for row in rows]


def addresses_in(cells: list[str]) -> list[str]:
    """Those that are a line of a cell. A bare `example.org` may be a title, so it counts only if none has a scheme."""
    lines = (line.strip() for cell in cells for line in cell.splitlines())
    found = [line for line in lines if is_address(line)]
    return [line for line in found if "://" in line] or found[:1]


def layout_of(text: str) -> Layout:
    samples = {separator: _sample(text, separator) for separator in _SEPARATORS}
    headed = [layout for separator, rows in samples.items() for layout in _with_headers(separator, rows)]
    split = {
        separator: sum(len(row.cells) > 1 and bool(addresses_in(row.cells)) for row in rows)
        for separator, rows in samples.items()
    }
    plain = max(reversed(_SEPARATORS), key=split.__getitem__)
    first = next((number for number, line in enumerate(text[:_SAMPLE_CHARACTERS].splitlines(), 1) if "://" in line), 0)
    best = max(
        (each for each in headed if not _is_title(each, samples[plain], plain)),
        key=partial(_merit, first),
        default=None,
    )
    return best or Layout(plain if split[plain] else ",", addresses=split[plain])


def _merit(first_address: int, layout: Layout) -> tuple[int, ...]:
    """Of two rows above the first address's line that name as many columns, the upper is a title."""
    assert layout.header
    header = layout.header
    lowness = header.line if not 0 < first_address < header.line else 0
    return layout.addresses > 0, len(layout.places), lowness, header.filled, layout.separator == ","


def _with_headers(separator: str, rows: list[Row]) -> Iterator[Layout]:
    """A layout for each row that could be the header."""
    has_found = False
    for number, row in enumerate(rows):
        if "://" in row.text or any(map(is_address, row.cells)):
            if has_found and addresses_in(row.cells):
                return
        elif layout := _headed_by(separator, row, rows[number + 1 :]):
            has_found = True
            yield layout


def _headed_by(separator: str, header: Row, below: list[Row]) -> Layout | None:
    found = [(*known, place) for place, name in enumerate(header.cells) if (known := column_named(_name(name)))]
    if not found:
        return None
    places = {key: place for key, _, place in sorted(found, reverse=True)}
    named = [place for key, _, place in sorted(found) if key == "url"]
    # A column of addresses is known by them, whatever its name is.
    others = [place for place in range(len(header.cells)) if header.filled > 1 and place not in places.values()]
    for place in (*named, *others):
        if addresses := sum(bool(addresses_in([row.cell(place)])) for row in below):
            return Layout(separator, header, places | {"url": place}, addresses)
    is_elsewhere = any(addresses_in(row.cells) for row in below)
    return Layout(separator, header, places) if named and not is_elsewhere else None


def _is_title(layout: Layout, rows: list[Row], separator: str) -> bool:
    """One word above rows of several cells is no header. A comma in one row may belong to its address, though."""
    assert layout.header
    below = [row.filled > 1 for row in rows if row.line > layout.header.line]
    return layout.header.filled == 1 and len(below) > (separator == ",") and all(below)


def is_table(text: str) -> bool:
    """Whether it is a table, whatever its cells hold: it has a header with addresses under it, or rows of them."""
    layout = layout_of(text)
    first = layout.header or next((row for row in _sample(text, layout.separator) if row.cells[0][:1] != "#"), None)
    if first is None or not layout.addresses or _NOT_A_ROW.match(first.cells[0]):
        return False
    return layout.header is not None or (len(first.cells) > 1 and bool(addresses_in(first.cells)))


def _words(name: str) -> list[str]:
    words = re.findall(r"[^\W_]+", composed(name[:100]).lower())
    # Active (yes/no)
    at = next((at for at, pair in enumerate(pairwise(words)) if {*map(yes_or_no, pair)} == {True, False}), 0)
    return words[:at] if at else words


def _name(name: str) -> str:
    """A column's name without the unit or the choice of answers that may follow it."""
    words = _words(name)
    if column_named("".join(words)) or not unit_of(name):
        return "".join(words)
    return "".join(word for word in words[:-1] if word not in ("in", "en", "em"))


def unit_of(name: str) -> int | None:
    """The seconds of the unit that ends a column's name: `Interval (minutes)`."""
    words = _words(name)
    return seconds_in(words[-1]) if len(words) > 1 else None


def seconds_in(unit: str) -> int | None:
    if _SHORT_UNIT.fullmatch(unit):
        return next(seconds for name, seconds in SECONDS_IN.items() if name[0] == unit[0])
    return next((length.seconds for length in lengths_in(f"1 {unit}") if length.end == len(unit) + 2), None)
