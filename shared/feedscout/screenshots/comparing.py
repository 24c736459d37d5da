"""Compares a part of two screenshots, and says where it has changed rather than shifted."""

from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from itertools import accumulate, groupby, pairwise
from typing import TYPE_CHECKING, NamedTuple

from feedscout.cpu_limit import check_cpu_limit
from feedscout.page.boxes import Box
from feedscout.screenshots.alignment import LEAST_SHIFTED, MAX_SIDEWAYS, Stretch, sideways, steadied, stretches_of
from feedscout.screenshots.pixels import COLOUR_TOLERANCE, differing, patches_in
from feedscout.screenshots.shot import Mark, Spot

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_COLUMNS = 3
_LEAST_GUTTER = 8
_THINNEST_BAR = 6
_CONTEXT_ROWS = 2
"""A pixel is judged by its neighbours, so rows are compared with these above and below them."""


class Patch(NamedTuple):
    """Pixels that have changed and lie close together."""

    mark: Mark
    pixels: int

    @property
    def box(self) -> Box:
        return next(spot.box for spot in (self.mark.new, self.mark.old) if spot)


@dataclass(frozen=True)
class View:
    """A part of a screenshot. Its boxes, like those of a patch, are the page's."""

    screenshot: "Image"
    box: Box
    masks: Sequence[Box] = ()
    """What is not compared."""
    drawings: Sequence[Box] = ()
    """Canvases and the like. Nothing shifts inside one: what moves there has changed."""
    is_cut: bool = False
    """It goes on below the screenshot's end."""
    is_element: bool = False
    is_column: bool = False

    @cached_property
    def image(self) -> "Image":
        """Each mask has the colour beside it, so one that has grown reads as more blank space."""
        masks = [box for mask in self.masks if (box := mask.within(self.box))]
        if not masks and self.box == (0, 0, *self.screenshot.size):
            return self.screenshot
        image = self.screenshot.crop(self.box)
        for mask in masks:
            check_cpu_limit()
            box = mask.moved(-self.box.left, -self.box.top)
            beside = (max(box.left - 1, 0), max(box.top - 1, 0))
            image.paste(image.getpixel(beside) or 0 if box[:2] != (0, 0) else "white", box)
        return image

    @cached_property
    def background(self) -> tuple[int, ...]:
        """The commonest colour down its left edge."""
        edge = self.image.crop((0, 0, 1, self.box.height)).tobytes()
        return Counter(zip(edge[::3], edge[1::3], edge[2::3], strict=True)).most_common(1)[0][0]

    def rows(self, top: int, height: int, width: int) -> "Image":
        return self.image.crop((0, top, width, top + height))

    def continued(self, row: int, height: int) -> "Image":
        """Blank space as it would look if it had grown at this row: with a card's sides, but without a chart's bars."""
        from PIL.Image import Resampling

        line = self.rows(row, 1, self.box.width)
        data = line.tobytes()
        runs = [
            (colour, len(list(run))) for colour, run in groupby(zip(data[::3], data[1::3], data[2::3], strict=True))
        ]
        starts = accumulate((width for _, width in runs), initial=0)
        solid = [(start, *run) for start, run in zip(starts, runs, strict=False) if run[1] >= _THINNEST_BAR]
        for (_, before, _), (start, colour, width), (_, after, _) in zip(solid, solid[1:], solid[2:], strict=False):
            if before == after and colour != self.background and width < LEAST_SHIFTED:
                line.paste(before, (start, 0, start + width, 1))
        return line.resize((line.width, height), Resampling.NEAREST)

    def clear(self, mask: "Image", top: int, margin: int = 1) -> None:
        """Takes what is not compared out of the mask of the rows from `top` on."""
        frame = Box(0, 0, *mask.size)
        for each in self.masks:
            box = each.moved(-self.box.left, -self.box.top - top).grown(1)
            if inside := box._replace(left=box.left - margin, right=box.right + margin).within(frame):
                mask.paste(0, inside)

    def columns(self, left: int, right: int) -> "View":
        box = self.box._replace(left=self.box.left + left, right=self.box.left + right)
        return replace(self, box=box, is_column=True)


def changes_between(old: View, new: View) -> list[Patch]:
    pairs = _paired_drawings(old, new)
    drawn = [patch for was, now in pairs for patch in _in_place(replace(old, box=was), replace(new, box=now))]
    old = replace(old, masks=[*old.masks, *(was for was, _ in pairs)])
    new = replace(new, masks=[*new.masks, *(now for _, now in pairs)])
    if _are_equal(old.image, new.image):
        return drawn
    right = sideways(old.image, new.image)
    return drawn + _by_columns(old, new, right, _aligned(old, new, right)) + _of_another_width(old, new)


def _paired_drawings(old: View, new: View) -> list[tuple[Box, Box]]:
    """Those of one size, in their order, if both pages have as many."""
    before, after = ([box for each in view.drawings if (box := each.within(view.box))] for view in (old, new))
    pairs = []
    for size in dict.fromkeys((box.width, box.height) for box in after):
        was, now = ([box for box in side if (box.width, box.height) == size] for side in (before, after))
        pairs += list(zip(was, now, strict=True)) if len(was) == len(now) else []
    return pairs


def _in_place(old: View, new: View) -> list[Patch]:
    return _of_rows(old, new, 0, 0, new.box.height, None)


def _aligned(old: View, new: View, right: int) -> list[Patch]:
    """By whichever alignment leaves the fewest pixels unexplained."""
    last_row = new.rows(new.box.height - 1, 1, new.box.width)
    is_end_fixed = not (old.is_cut or new.is_cut) and (new.is_element or last_row.getcolors(1) is None)
    tried: dict[tuple[Stretch, ...], list[Patch]] = {}
    for by_outline in (False, True) if right else (False,):
        found = stretches_of(old.image, new.image, is_end_fixed=is_end_fixed, by_outline=by_outline)
        for stretches in (tuple(found), tuple(steadied(found))):
            if stretches not in tried:
                tried[stretches] = _along(stretches, old, new, right)
            if not tried[stretches]:
                return []
    return min(tried.values(), key=_pixels)


def _along(stretches: Sequence[Stretch], old: View, new: View, right: int) -> list[Patch]:
    patches, top = [], 0
    for above, below in pairwise(stretches):
        gained = below.down - above.down
        split = above.bottom + _rows_that_stay(old, new, above, below, right)
        patches += _of_rows(old, new, top, top + above.down, split - top, right)
        patches += _of_extra_rows(old, new, split, split + above.down, gained)
        top = split + max(-gained, 0)
    down = stretches[-1].down
    end = min(old.box.height, new.box.height - down)
    patches += _of_rows(old, new, top, top + down, end - top, right)
    gained = new.box.height - down - old.box.height
    is_out_of_sight = old.is_cut if gained > 0 else new.is_cut
    return patches + ([] if is_out_of_sight else _of_extra_rows(old, new, end, end + down, gained))


def _are_equal(one: "Image", other: "Image") -> bool:
    slices = ((0, top, one.width, top + 512) for top in range(0, one.height, 512))
    return one.size == other.size and all(one.crop(box).tobytes() == other.crop(box).tobytes() for box in slices)


def _rows_that_stay(old: View, new: View, above: Stretch, below: Stretch, right: int) -> int:
    """Of the rows between two stretches, how many go with the upper one: the split that leaves the least difference."""
    from PIL.ImageChops import difference

    gained, width = below.down - above.down, min(old.box.width, new.box.width)
    if (common := below.top - above.bottom - max(-gained, 0)) <= 0:
        return 0

    def unequal_above(old_top: int, down: int) -> list[float]:
        before, after = old.rows(old_top, common, width), new.rows(old_top + down, common, width)
        return _set_above(differing(before, after, _shifts(right)))

    upper, lower = unequal_above(above.bottom, above.down), unequal_above(below.top - common, below.down)
    own, top = (new, above.bottom + above.down) if gained > 0 else (old, above.bottom)
    edges = difference(*(own.rows(row, common + abs(gained), width) for row in (top, max(top - 1, 0))))
    detail = _set_above(edges.convert("L").point(lambda value: 255 * (value > COLOUR_TOLERANCE)))
    costs = [round(upper[n] - lower[n] + detail[n + abs(gained)] - detail[n], 2) for n in range(common + 1)]
    least = min(costs)
    best = [split for split, cost in enumerate(costs) if cost == least]
    return best[len(best) // 2]


def _set_above(mask: "Image") -> list[float]:
    """For each row and for the end, a running total of how much of the rows above it is set."""
    from PIL.Image import Resampling

    return [0, *accumulate(array("f", mask.convert("F").resize((1, mask.height), Resampling.BOX).tobytes()))]


def _shifts(right: int | None) -> tuple[int, ...]:
    """A scrollbar moves what is centred by half its width, what is on the right by all, and the rest not at all."""
    return (0, right, 2 * right) if right else (0,)


def _of_rows(old: View, new: View, old_top: int, new_top: int, height: int, right: int | None) -> list[Patch]:
    """For rows that both have. `right` is how far the page has moved sideways, or None where nothing may."""
    if height <= 0:
        return []
    width = min(old.box.width, new.box.width)
    above = min(_CONTEXT_ROWS, old_top, new_top)
    below = min(_CONTEXT_ROWS, old.box.height - old_top - height, new.box.height - new_top - height)
    before, after = (
        view.rows(top - above, above + height + below, width) for view, top in ((old, old_top), (new, new_top))
    )
    own = (0, above, width, above + height)
    mask = differing(before, after, _shifts(right)).crop(own)
    reach = 2 * abs(right or 0) + 1
    old.clear(mask, old_top, reach)
    new.clear(mask, new_top, reach)
    for edge in () if right is None else (0, width - reach):
        mask.paste(0, (edge, 0, edge + reach, height))
    return [
        Patch(
            Mark(
                Spot(box.moved(old.box.left, old.box.top + old_top)),
                Spot(box.moved(new.box.left, new.box.top + new_top)),
            ),
            pixels,
        )
        for box, pixels in patches_in(mask)
    ]


def _of_extra_rows(old: View, new: View, old_top: int, new_top: int, gained: int) -> list[Patch]:
    """For rows that only one has. They are no change where they continue the row above or below, or are blank."""
    from PIL.Image import new as filled
    from PIL.ImageChops import darker

    if abs(gained) <= 1:
        return []
    (own, top), (other, place) = ((new, new_top), (old, old_top))[:: 1 if gained > 0 else -1]
    height = abs(gained)
    rows = own.rows(top, height, own.box.width)
    beside = [row for row in (top - 1, top + height) if 0 <= row < own.box.height] or [top]
    blanks = [*(own.continued(row, height) for row in beside), filled("RGB", rows.size, other.background)]
    if own.is_column:  # it has no card's sides in it, so what continues there is a bar
        blanks = [blank for blank in blanks if blank.getcolors(1)]
    mask = reduce(darker, (differing(blank, rows) for blank in blanks))
    own.clear(mask, top)
    line = other.box.top + min(place, other.box.height - 1)
    patches = []
    for box, pixels in patches_in(mask):
        there = Spot(box.moved(own.box.left, own.box.top + top))
        near = Spot(Box(box.left, line, box.right, line + 1).moved(other.box.left, 0), is_marked=False)
        patches.append(Patch(Mark(near, there) if gained > 0 else Mark(there, near), pixels))
    return patches


def _by_columns(old: View, new: View, right: int, patches: list[Patch]) -> list[Patch]:
    """One column may have shifted while a sidebar stayed. Each is aligned by itself, if that explains most of it."""
    if not patches or old.box.width != new.box.width:
        return patches
    found = []
    for start, end in _columns_of(patches, new.box):
        inside = [patch for patch in patches if start <= patch.box.left - new.box.left < end]
        span = max(start - 2 * abs(right), 0), min(end + 2 * abs(right), new.box.width)
        if end - start < new.box.width:
            again = _aligned(old.columns(*span), new.columns(*span), right)
            inside = again if 2 * _pixels(again) < _pixels(inside) else inside
        found += inside
    return found


def _columns_of(patches: Sequence[Patch], frame: Box) -> Iterator[tuple[int, int]]:
    """The spans that the patches cover, parted at the widest gaps between them."""
    boxes = sorted(patch.box.moved(-frame.left, 0) for patch in patches)
    reaches = list(accumulate((box.right for box in boxes), max))
    gaps = [
        (reach, box.left) for reach, box in zip(reaches, boxes[1:], strict=False) if box.left - reach >= _LEAST_GUTTER
    ]
    widest = sorted(sorted(gaps, key=lambda gap: gap[0] - gap[1])[: _MOST_COLUMNS - 1])
    edges = [boxes[0].left, *(edge for gap in widest for edge in gap), reaches[-1]]
    for left, right in zip(edges[::2], edges[1::2], strict=True):
        yield max(left - _LEAST_GUTTER // 2, 0), min(right + _LEAST_GUTTER // 2, frame.width)


def _pixels(patches: Sequence[Patch]) -> int:
    return sum(patch.pixels for patch in patches)


def _of_another_width(old: View, new: View) -> list[Patch]:
    """An element that has grown or shrunk by more than a scrollbar could make it."""
    gained = new.box.width - old.box.width
    if abs(gained) <= (MAX_SIDEWAYS if min(old.box.width, new.box.width) > 4 * LEAST_SHIFTED else 1):
        return []
    return [Patch(Mark(Spot(old.box), Spot(new.box)), abs(gained) * min(old.box.height, new.box.height))]
