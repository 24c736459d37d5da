"""Finds how the parts of a picture have shifted between two screenshots. It only proposes: the pixels decide."""

from array import array
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from operator import eq
from typing import TYPE_CHECKING, NamedTuple

from rapidfuzz.distance import Indel

from feedscout.cpu_limit import check_cpu_limit

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_SIDEWAYS = 32
"""Pixels."""
LEAST_SHIFTED = 100
"""Pixels. What is smaller both ways and has moved while all around it stayed is a marker, or the top of a bar."""

_ROUNDING = 2
_LEAST_MATCHED_RUNS = 3
_LEAST_MOVED_EDGES = 60


class Stretch(NamedTuple):
    """Rows of the old picture that stand `down` pixels lower in the new one."""

    top: int
    bottom: int
    down: int


def stretches_of(old: "Image", new: "Image", *, is_end_fixed: bool, by_outline: bool = False) -> list[Stretch]:
    """From the top down. The first begins at row 0, and may be empty.

    `is_end_fixed` says that the pictures end where their content does, and not in a blank window. `by_outline` is
    for text that has moved sideways by part of a pixel, and so has been drawn anew.
    """
    found = [Stretch(0, 0, 0)]
    ends = [(old.height, new.height)] if is_end_fixed else []
    keys = _row_outlines if by_outline else _row_sums
    for before, after in (*_common_edges(keys(old), keys(new)), *ends):
        if abs(after - before - found[-1].down) <= 1:  # lines of text are rounded to whole pixels one by one
            found[-1] = found[-1]._replace(bottom=before)
        else:
            found.append(Stretch(before, before, after - before))
    return _without_excursions(found, old)


def steadied(stretches: Sequence[Stretch]) -> list[Stretch]:
    """Without the short stretches between two that agree. In a repeating pattern, rows match by chance."""
    kept: list[Stretch] = []
    for each in stretches:
        agreeing = (n for n in reversed(range(len(kept))) if abs(kept[n].down - each.down) <= 1)
        last = next(agreeing, None)
        if last is None or sum(other.bottom - other.top for other in kept[last + 1 :]) >= LEAST_SHIFTED:
            kept.append(each)
        else:
            kept[last:] = [kept[last]._replace(bottom=each.bottom)]
    return kept


def _row_sums(image: "Image") -> list[int]:
    """A row keeps its sum when what is in it moves sideways."""
    grey, width = image.convert("L").tobytes(), image.width
    sums, last, total = [], b"", 0
    for start in range(0, len(grey), width):
        if (row := grey[start : start + width]) != last:
            last, total = row, sum(row)
        sums.append(total)
    return sums


def _row_outlines(image: "Image") -> list[int]:
    """For each row, the height of the line of text that it is in, or minus that of the plain space."""
    sums = _row_sums(image)
    runs = ((is_plain, len(list(rows))) for is_plain, rows in groupby(map(eq, sums, [-1, *sums])))
    return [-height if is_plain else height for is_plain, height in runs for _ in range(height)]


def _common_edges(old: Sequence[int], new: Sequence[int]) -> Iterator[tuple[int, int]]:
    """The rows at which both pictures go from one kind of row to another. How often a row repeats may differ."""
    runs = [[(key, len(list(rows))) for key, rows in groupby(side)] for side in (old, new)]
    before, after = ([0, *accumulate(length for _, length in side)] for side in runs)
    keys = [[key for key, _ in side] for side in runs]
    for block in Indel.opcodes(*keys):
        size = block.src_end - block.src_start
        if block.tag == "equal" and size >= _LEAST_MATCHED_RUNS:
            yield from ((before[block.src_start + n], after[block.dest_start + n]) for n in range(1, size))


def _without_excursions(stretches: Sequence[Stretch], old: "Image") -> list[Stretch]:
    """The shortest go first, since next to one of those a stretch that did shift looks like an excursion too."""
    kept = list(stretches)
    small = [each for each in kept[1:-1] if _is_small(each, old)]
    for each in sorted(small, key=lambda each: each.bottom - each.top) * 2:
        check_cpu_limit()
        place = bisect_left(kept, each)
        if 0 < place < len(kept) - 1 and kept[place] == each and _is_excursion(*kept[place - 1 : place + 2]):
            above, below = kept[place - 1], kept[place + 1]
            is_one = abs(above.down - below.down) <= 1
            kept[place - 1 : place + 2] = [above._replace(bottom=below.bottom)] if is_one else [above, below]
    return kept


def _is_excursion(above: Stretch, stretch: Stretch, below: Stretch) -> bool:
    """The room that it took on one side was given up on the other."""
    there, back = stretch.down - above.down, below.down - stretch.down
    return there * back < 0 and min(abs(there), abs(back)) > _ROUNDING


def _is_small(stretch: Stretch, old: "Image") -> bool:
    """It is neither tall, nor has it detail across as many columns as a few words do."""
    from PIL.ImageChops import difference

    top, bottom = stretch.top, stretch.bottom
    if not 2 <= bottom - top < LEAST_SHIFTED:
        return bottom - top < 2
    detail = difference(old.crop((0, top, old.width, bottom - 1)), old.crop((0, top + 1, old.width, bottom)))
    return sum(detail.getprojection()[0]) < LEAST_SHIFTED


def sideways(old: "Image", new: "Image") -> int:
    """How far most of what differs has moved to the right. 0 unless it is as much as a line of text."""
    if min(old.width, new.width) < 2 * LEAST_SHIFTED:
        return 0
    before, after = _edges_by_column(old), _edges_by_column(new)
    moved = [column for column, pair in enumerate(zip(before, after, strict=False)) if abs(pair[0] - pair[1]) > 0.01]
    if len(moved) < _LEAST_MOVED_EDGES:
        return 0
    padded = [*[0.0] * MAX_SIDEWAYS, *before, *[0.0] * MAX_SIDEWAYS]

    def cost(right: int) -> float:
        return sum(abs(after[column] - padded[MAX_SIDEWAYS + column - right]) for column in moved)

    best = min(range(-MAX_SIDEWAYS, MAX_SIDEWAYS + 1), key=cost)
    return best if cost(best) < 0.8 * cost(0) else 0


def _edges_by_column(image: "Image") -> list[float]:
    """Summed with the next column's, since an edge that has moved by half a pixel is shared between two."""
    from PIL.Image import Resampling
    from PIL.ImageChops import difference

    grey, (width, height) = image.convert("L"), image.size
    edges = difference(grey.crop((0, 0, width - 1, height)), grey.crop((1, 0, width, height)))
    means = array("f", edges.convert("F").resize((width - 1, 1), Resampling.BOX).tobytes())
    return [one + two for one, two in pairwise(means)]
