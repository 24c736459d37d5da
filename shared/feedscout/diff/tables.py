"""Names the cell of a table that a change is in, by its row and its column."""

import re
from itertools import islice
from typing import NamedTuple

from feedscout.diff.changes import Change, Side
from feedscout.page.blocks import Block
from feedscout.page.nodes import Node, paragraphs_of
from feedscout.page.page import Page
from feedscout.text.strings import one_line
from feedscout.text.words import word_count

_BAR = re.compile(r"(?<!\S)\|(?!\S)")
_NEAR = 8
_LONGEST_NAME = 45
_MOST_HEADER_ROWS = 3
_WIDEST = 200


class ChangedCell(NamedTuple):
    name: str
    old: str
    new: str


class _Cell(NamedTuple):
    node: Node
    text: str
    columns: range


def changed_cell(change: Change) -> ChangedCell | None:
    """The first cell that an edit changed. None unless the table has headings, and the row has kept its name."""
    if not (change.old and change.new and (page := change.new.page) and isinstance(line := change.new.line, Block)):
        return None
    row = next((node for node in islice(line.element.outward(), _NEAR) if node.tag == "tr"), None)
    if row is None or len(cells := _cells(page, row)) < 2 or (edit := _edit(change.old, line, row, cells)) is None:
        return None
    cell, old, new = edit
    names = [each for each in cells[: cells.index(cell)] if each.text]
    name = next((each.text for each in names if word_count(each.text)), names[0].text if names else "")
    column = _column_name(page, row, cell)
    if not name or not column or max(len(old), len(new)) > 2 * _LONGEST_NAME:
        return None
    return ChangedCell(f"{one_line(name, _LONGEST_NAME)}, {one_line(column, _LONGEST_NAME)}", old, new)


def _edit(before: Side, line: Block, row: Node, cells: list[_Cell]) -> tuple[_Cell, str, str] | None:
    """The cell, with its old and new text. A row is one line, unless its cells hold paragraphs."""
    old, new = ([piece.strip() for piece in _BAR.split(text)] for text in (before.line.text, line.text))
    first = next((n for n, cell in enumerate(cells) if cell.node.holds(line.runs[0][1])), None)
    width = max(len(old), len(new))
    if first is None or first + width > len(cells) or any(_BAR.search(cell.text) for cell in cells):
        return None
    # Empty cells at a row's end leave no bars. Any other difference in number has shifted the columns.
    if len(old) != len(new) and (row.height > 1 or old[: len(new)] != new[: len(old)]):
        return None
    pairs = zip(cells[first:], [*old, *[""] * width], [*new, *[""] * width], strict=False)
    return next((each for each in pairs if each[1] != each[2]), None)


def _cells(page: Page, row: Node) -> list[_Cell]:
    found: list[_Cell] = []
    for node in islice((each for each in page.all_children(row) if each.tag in ("td", "th")), _WIDEST):
        start = found[-1].columns.stop if found else 0
        text = " ".join(paragraphs_of(page.between(node.start, min(node.end, node.start + _WIDEST))))
        found.append(_Cell(node, text, range(start, start + _span(node, "colspan"))))
    return found


def _span(cell: Node, attribute: str) -> int:
    written = cell.get(attribute).strip()
    return max(int(written), 1) if written.isdecimal() and len(written) < 4 else 1


def _column_name(page: Page, row: Node, cell: _Cell) -> str:
    """From the rows of `th` at the table's top, or else from a first row of words."""
    table = next((node for node in islice(row.ancestors(), 2) if node.tag == "table"), None)
    sections = list(islice(page.children_over(table, 0), 3)) if table else []
    tops = (each for section in sections for each in page.all_children(section) if each.tag == "tr")
    rows = [_cells(page, each) for each in islice(tops, _MOST_HEADER_ROWS) if each.start < row.start]
    headers = [cells for cells in rows if cells and all(_is_a_heading(each) or not each.text for each in cells)]
    is_headed_at_the_side = bool(rows and rows[0]) and _is_a_heading(rows[0][0])
    if not (headers or is_headed_at_the_side) and rows and all(word_count(e.text) or not e.text for e in rows[0]):
        headers = rows[:1] if not word_count(cell.text) or _is_bold(rows[0]) else []
    width = _cells(page, row)[-1].columns.stop
    names: list[str] = []
    taken: set[int] = set()  # the columns in which a heading reaches down from the row above
    for cells in headers:
        free = (column for column in range(width + 1) if column not in taken)
        placed = [(each, list(islice(free, len(each.columns)))) for each in cells]
        if sum(len(each.columns) for each in cells) + len(taken) != width:
            return ""  # a cell from another row shifts this one
        names += [each.text for each, columns in placed if cell.columns.start in columns and len(columns) < width]
        taken = {column for each, columns in placed if _span(each.node, "rowspan") > 1 for column in columns}
    return " ".join(filter(None, names))


def _is_a_heading(cell: _Cell) -> bool:
    return cell.node.tag == "th" or any(node.tag == "thead" for node in islice(cell.node.ancestors(), 2))


def _is_bold(cells: list[_Cell]) -> bool:
    return all(each.node.source.css_first("b, strong") for each in cells if each.text)
