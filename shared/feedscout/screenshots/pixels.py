"""Finds the pixels that differ between two pictures of the same thing, apart from antialiasing."""

from collections.abc import Iterator, Sequence
from functools import reduce
from typing import TYPE_CHECKING

from feedscout.cpu_limit import check_cpu_limit
from feedscout.page.boxes import Box, around

if TYPE_CHECKING:
    from PIL.Image import Image

COLOUR_TOLERANCE = 12
"""Of 255, in each of red, green and blue."""

_OVER_TOLERANCE = [255 * (value > COLOUR_TOLERANCE) for value in range(256)]
_EDGE_SLACK = 3
_SLICE = 256
_MARGIN = 3
_CELL = 16


def differing(old: "Image", new: "Image", shifts: Sequence[int] = (0,)) -> "Image":
    """A mask, for pictures of one size. A pixel is set if either has something that the other has at none of `shifts`.

    It goes by slices, to bound the memory and to pass quickly over those that are equal.
    """
    from PIL.Image import new as blank
    from PIL.ImageChops import difference

    mask, frame = blank("L", new.size), Box(0, 0, *new.size)
    for top in range(0, new.height, _SLICE):
        check_cpu_limit()
        rows = Box(0, top, new.width, min(top + _SLICE, new.height))
        if unequal := difference(old.crop(rows), new.crop(rows)).getbbox():
            part = Box(*unequal).moved(0, top)
            wider = part.grown(_MARGIN + max(map(abs, shifts))).within(frame) or part
            found = _unexplained(old.crop(wider), new.crop(wider), shifts)
            mask.paste(found.crop(part.moved(-wider.left, -wider.top)), part)
    return mask


def _unexplained(old: "Image", new: "Image", shifts: Sequence[int]) -> "Image":
    """Antialiasing spreads the same ink otherwise, so a blurred pixel stays within the range of its neighbours."""
    from PIL.ImageChops import darker, difference, lighter, subtract
    from PIL.ImageFilter import BoxBlur

    def lacking(one: "Image", blurred: "Image", other: "Image", other_blurred: "Image", sign: int) -> "Image":
        least, most = _range_around(other_blurred)

        def at(shift: int) -> "Image":
            outside = lighter(subtract(blurred, _moved(most, shift, 0)), subtract(_moved(least, shift, 0), blurred))
            return _strongest(darker(outside, difference(one, _moved(other, shift, 0))))

        return reduce(darker, (at(sign * shift) for shift in shifts))

    before, after = old.filter(BoxBlur(1)), new.filter(BoxBlur(1))
    return lighter(lacking(new, after, old, before, 1), lacking(old, before, new, after, -1)).point(_OVER_TOLERANCE)


def _range_around(image: "Image") -> tuple["Image", "Image"]:
    """The least and the greatest of each pixel's nine, and a little more where they are far apart, as at an edge.

    Pillow's own rank filters are many times slower.
    """
    from PIL.ImageChops import add, darker, lighter, subtract

    least, most = image, image
    for right, down in ((1, 0), (0, 1)):
        least = reduce(darker, (least, _moved(least, right, down), _moved(least, -right, -down)))
        most = reduce(lighter, (most, _moved(most, right, down), _moved(most, -right, -down)))
    slack = subtract(most, least, scale=_EDGE_SLACK)
    return subtract(least, slack), add(most, slack)


def _moved(image: "Image", right: int, down: int) -> "Image":
    """The edge that is uncovered keeps its pixels."""
    if not (right or down):
        return image
    copy = image.copy()
    copy.paste(image, (right, down))
    return copy


def _strongest(image: "Image") -> "Image":
    from PIL.ImageChops import lighter

    return reduce(lighter, image.split())


def patches_in(mask: "Image") -> Iterator[tuple[Box, int]]:
    """Each group of set pixels that lie close together, with their number."""
    if not (used := mask.getbbox()):
        return
    part = mask.crop(used)
    cells = part.reduce(_CELL // 4).point(lambda value: 255 * (value > 0)).reduce(4)
    left = {divmod(place, cells.width) for place, value in enumerate(cells.tobytes()) if value}
    counted = part.copy()
    for start in sorted(left):
        if start in left:
            group = _touching(start, left)
            rough = around(Box(x * _CELL, y * _CELL, (x + 1) * _CELL, (y + 1) * _CELL) for y, x in group)
            assert rough, "a group has a cell"
            inside = counted.crop(rough)
            if exact := inside.getbbox():  # none if it lay within an earlier group's box
                yield Box(*exact).moved(rough.left + used[0], rough.top + used[1]), inside.histogram()[255]
                counted.paste(0, rough)


def _touching(start: tuple[int, int], left: set[tuple[int, int]]) -> list[tuple[int, int]]:
    """Takes them out of `left`."""
    check_cpu_limit()
    group = [start]
    left.remove(start)
    for y, x in group:
        near = left.intersection((y + down, x + right) for down in (-1, 0, 1) for right in (-1, 0, 1))
        left -= near
        group += near
    return group
