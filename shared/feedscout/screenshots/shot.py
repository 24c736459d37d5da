"""Defines `Shot`, a page's screenshot with the places of its elements, and `Mark`, a change on two of them."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from selectolax.lexbor import LexborNode

from feedscout.errors import CheckError
from feedscout.model.urldata import URLData
from feedscout.page.boxes import Box, around
from feedscout.page.content_types import read
from feedscout.page.page import Page
from feedscout.page.parsing import without_cost_check

if TYPE_CHECKING:
    from PIL.Image import Image

MAX_WIDTH, MAX_HEIGHT = 2560, 8000
"""No more than the browser is asked for. A few kilobytes of PNG can claim gigabytes of pixels."""

_PNG_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_MOST_INSIDE = 2000


class Spot(NamedTuple):
    box: Box
    is_marked: bool = True
    """False for what only stands beside the place where something came or went."""


@dataclass(frozen=True)
class Mark:
    """Where one change is, before and after."""

    old: Spot | None
    new: Spot | None
    is_text: bool = False
    """Its boxes are those of elements, which may be far larger than the words."""


def decoded(png: bytes) -> "Image":
    """Raises CheckError unless it is a whole PNG within the limits, which are tested before any pixel is read."""
    from PIL.PngImagePlugin import PngImageFile

    if not png.startswith(_PNG_START) or len(png) < len(_PNG_START) + 8:
        raise CheckError("the screenshot is not a PNG")
    _require_within_limits(*struct.unpack_from(">II", png, len(_PNG_START)))
    try:
        image = PngImageFile(BytesIO(png))
        _require_within_limits(*image.size)  # a second header overrides the first
        image.load()
        picture = image if image.mode == "RGB" else image.convert("RGB")
    except (OSError, SyntaxError, ValueError, EOFError, IndexError, struct.error):
        raise CheckError("the screenshot is damaged") from None
    picture.info.clear()  # or a colour profile of the sender's would be published with each crop
    return picture


def _require_within_limits(width: int, height: int) -> None:
    if width > MAX_WIDTH or height > MAX_HEIGHT:
        raise CheckError(f"the screenshot is over {MAX_WIDTH:,} by {MAX_HEIGHT:,} pixels, which is the limit")


@dataclass(frozen=True, eq=False)
class Shot:
    response: URLData
    page: Page
    """As it was given to the filters. They may have emptied it, but it keeps its boxes."""

    @classmethod
    def of(cls, response: URLData, content: object) -> "Shot | None":
        return cls(response, content) if response.screenshot and isinstance(content, Page) else None

    @cached_property
    def image(self) -> "Image":
        """Raises CheckError."""
        return decoded(self.response.screenshot or b"")

    @property
    def frame(self) -> Box:
        return Box(0, 0, *self.image.size)

    @cached_property
    def unfiltered(self) -> "Shot":
        """With the page read again, for finding text that the filters have cut loose from its elements."""
        with without_cost_check():
            return Shot.of(self.response, read(self.response)) or self

    def holds(self, element: LexborNode) -> bool:
        """False for an element of another reading of the page, to which the boxes do not apply."""
        root = element.parser.root
        return root is not None and root.mem_id in self.page.boxes

    def box_around(self, elements: Iterable[LexborNode]) -> Box | None:
        return around(map(self.box_of, islice(elements, _MOST_INSIDE)))

    def box_of(self, element: LexborNode) -> Box | None:
        """Its own box, or that of its content, or that of the frame or fold that it is in. None if it is hidden."""
        boxes, found, inner = self.page.boxes, None, element
        node: LexborNode | None = element
        while node is not None and node.is_element_node:
            if node.tag == "head" or (found is None and node.mem_id not in boxes and "hidden" in node.attrs):
                return None
            if node.tag == "details" and "open" not in node.attrs and inner.tag != "summary":
                found = None
            found = found or boxes.get(node.mem_id)
            if found is None and node is element:
                found = around(boxes.get(each.mem_id) for each in islice(node.traverse(), _MOST_INSIDE))
            inner = node
            node = inner.parent
        return found if found and found.area else None
