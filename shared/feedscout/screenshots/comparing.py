"""Compares a part of two screenshots, and says where it has changed rather than shifted."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import TYPE_CHECKING, NamedTuple

from feedscout.cpu_limit import check_cpu_limit
from feedscout.page.boxes import Box, around
from feedscout.screenshots.alignment import LEAST_SHIFTED, MAX_SIDEWAYS, sideways, stretches_of
from feedscout.screenshots.pixels import differing, patches_in
from feedscout.screenshots.shot import Mark, Spot

if TYPE_CHECKING:
    from PIL.Image import Image

_MOST_COLUMNS = 3
_LEAST_GUTTER = 8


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

    def rows(self, top: int, height: int, width: int) -> "Image":
        return self.image.crop((0, top, width, top + height))

    def repeated(self, row: int, height: int, width: int) -> "Image":
        """One row, as blank space that had grown there would look."""
        from PIL.Image import Resampling

        return self.rows(min(max(row, 0), self.box.height - 1), 1, width).resize((width, height), Resampling.NEAREST)

    def clear(self, mask: "Image", top: int, margin: int = 1) -> None:
        """Takes what is not compared out of the mask of the rows from `top` on."""
        frame = Box(0, 0, *mask.size)
        for each in self.masks:
            box = each.moved(-self.box.left, -self.box.top - top).grown(1)
            if inside := box._replace(left=box.left - margin, right=box.right + margin).within(frame):
                mask.paste(0, inside)

    def columns(self, left: int, right: int) -> "View":
        return replace(self, box=self.box._replace(left=self.box.left + left, right=self.box.left + right))


def changes_between(old: View, new: View) -> list[Patch]:
    pairs = _paired_drawings(old, new)
    drawn = [patch for was, now in pairs for patch in _in_place(replace(old, box=was), replace(new, box=now))]
    old = replace(old, masks=[*old.masks, *(was for was, _ in pairs)])
    new = replace(new, masks=[*new.masks, *(now for _, now in pairs)])
    return drawn + _by_columns(old, new, _aligned(old, new)) + _of_another_width(old, new)


def _paired_drawings(old: View, new: View) -> list[tuple[Box, Box]]:
    """Those of one size, in their order, if both pages have as many."""
    before, after = ([box for each in view.drawings if (box := each.within(view.box))] for view in (old, new))
    pairs = []
    for size in dict.fromkeys((box.width, box.height) for box in after):
        was, now = ([box for box in side if (box.width, box.height) == size] for side in (before, after))
        pairs += list(zip(was, now, strict=True)) if len(was) == len(now) else []
    return pairs


def _in_place(old: View, new: View) -> list[Patch]:
    return _of_rows(old, new, 0, 0, new.box.height, may_shift=False)


def _aligned(old: View, new: View) -> list[Patch]:
    if old.image.size == new.image.size and _are_equal(old.image, new.image):
        return []
    last_row = new.rows(new.box.height - 1, 1, new.box.width)
    is_end_fixed = not (old.is_cut or new.is_cut) and (new.is_element or last_row.getcolors(1) is None)
    stretches = stretches_of(old.image, new.image, is_end_fixed=is_end_fixed)
    patches, top = [], 0
    for above, below in pairwise(stretches):
        gap = Box(0, above.bottom, 0, below.top)
        gained = below.down - above.down
        split = above.bottom + _rows_that_stay(old, new, gap, above.down, gained)
        patches += _of_rows(old, new, top, top + above.down, split - top)
        patches += _of_extra_rows(old, new, split, split + above.down, gained)
        top = split + max(-gained, 0)
    down = stretches[-1].down
    end = min(old.box.height, new.box.height - down)
    patches += _of_rows(old, new, top, top + down, end - top)
    gained = new.box.height - down - old.box.height
    is_out_of_sight = old.is_cut if gained > 0 else new.is_cut
    return patches + ([] if is_out_of_sight else _of_extra_rows(old, new, end, end + down, gained))


def _are_equal(one: "Image", other: "Image") -> bool:
    slices = ((0, top, one.width, top + 512) for top in range(0, one.height, 512))
    return all(one.crop(box).tobytes() == other.crop(box).tobytes() for box in slices)


def _rows_that_stay(old: View, new: View, gap: Box, down: int, gained: int) -> int:
    """Of the rows between two stretches, how many go with the upper one: the split that leaves the least difference."""
    from PIL.Image import Resampling
    from PIL.ImageChops import difference

    common, width = gap.height - max(-gained, 0), min(old.box.width, new.box.width)
    if common <= 0:
        return 0

    def costs(old_top: int, new_top: int) -> bytes:
        unequal = difference(old.rows(old_top, common, width), new.rows(new_top, common, width)).convert("L")
        return unequal.point(lambda value: 255 * (value > 8)).resize((1, common), Resampling.BOX).tobytes()

    upper = costs(gap.top, gap.top + down)
    lower = costs(gap.bottom - common, gap.bottom + down + gained - common)
    totals = [0, *accumulate(one - other for one, other in zip(upper, lower, strict=True))]
    least = min(totals)
    best = [split for split, total in enumerate(totals) if total == least]
    return best[len(best) // 2]


def _of_rows(old: View, new: View, old_top: int, new_top: int, height: int, *, may_shift: bool = True) -> list[Patch]:
    """For rows that both have."""
    if height <= 0:
        return []
    width = min(old.box.width, new.box.width)
    before, after = old.rows(old_top, height, width), new.rows(new_top, height, width)
    mask, right = differing(before, after), 0
    old.clear(mask, old_top)
    new.clear(mask, new_top)
    if may_shift and (unequal := mask.getbbox()) and (right := sideways(before.crop(unequal), after.crop(unequal))):
        # A scrollbar moves what is centred by half its width, what is on the right by all, and the rest not at all.
        mask = differing(before, after, (0, right, 2 * right))
        old.clear(mask, old_top, 2 * abs(right))
        new.clear(mask, new_top, 2 * abs(right))
        for edge in (0, width - 2 * abs(right) - 2):
            mask.paste(0, (edge, 0, edge + 2 * abs(right) + 2, height))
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
    """For rows that only one has. They are no change as far as they only continue the row above or below."""
    from PIL.ImageChops import darker

    if not gained:
        return []
    (own, top), (other, place) = ((new, new_top), (old, old_top))[:: 1 if gained > 0 else -1]
    height, width = abs(gained), own.box.width
    rows = own.rows(top, height, width)
    beside = [row for row in (top - 1, top + height) if 0 <= row < own.box.height] or [top]
    masks = [differing(own.repeated(row, height, width), rows) for row in beside]
    mask = darker(masks[0], masks[-1])
    own.clear(mask, top)
    line = other.box.top + min(place, other.box.height - 1)
    patches = []
    for box, pixels in patches_in(mask):
        there = Spot(box.moved(own.box.left, own.box.top + top))
        near = Spot(Box(box.left, line, box.right, line + 1).moved(other.box.left, 0), is_marked=False)
        patches.append(Patch(Mark(near, there) if gained > 0 else Mark(there, near), pixels))
    return patches


def _by_columns(old: View, new: View, patches: list[Patch]) -> list[Patch]:
    """One column may have shifted while a sidebar stayed. Each is aligned by itself, if that explains most of it."""
    extent = around(patch.box for patch in patches)
    if extent is None or extent.height < LEAST_SHIFTED or old.box.width != new.box.width:
        return patches
    found = []
    for left, right in _columns_of(patches, new.box):
        inside = [patch for patch in patches if left <= patch.box.left - new.box.left < right]
        if LEAST_SHIFTED <= right - left < new.box.width:
            again = _aligned(old.columns(left, right), new.columns(left, right))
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
