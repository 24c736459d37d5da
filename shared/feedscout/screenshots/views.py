"""Works out what a watch's filters leave of a screenshot: the boxes that they keep, and those that they remove."""

from feedscout.errors import CheckError, NothingFoundError
from feedscout.page.boxes import Box, around
from feedscout.page.page import Page
from feedscout.screenshots.comparing import View
from feedscout.screenshots.shot import Shot

MAX_PARTS = 50
"""Elements that are compared one by one. For more, the box around them all is compared."""
MAX_MASKS = 500

_MOST_DRAWINGS = 50
_LEAST_DRAWING = 48
"""Pixels. A smaller one is an icon."""


def views_of(shot: Shot, kept: Page) -> list[View]:
    """One for the whole page, or for each element that a selector chose. Raises CheckError if none can be seen."""
    frame, boxes = shot.frame, shot.page.boxes
    is_whole = any(root.tag in ("html", "body") for root in kept.roots)
    if is_whole:
        wholes = (boxes.get(each.mem_id) for each in kept.css("html, body, body > *"))
        parts = [frame._replace(bottom=max([frame.bottom, *(box.bottom - 1 for box in wholes if box)]))]
    else:
        parts = [box for box in dict.fromkeys(map(shot.box_of, kept.roots)) if box]
    parts = parts if len(parts) <= MAX_PARTS else list(filter(None, [around(parts)]))
    masks, drawings = _removed(shot, kept), _drawings(shot, kept)
    views = [
        View(shot.image, shown, masks, drawings, is_cut=part.bottom > frame.bottom, is_element=not is_whole)
        for part in parts
        if (shown := part.within(frame))
    ]
    if not views:
        what = f"what {kept.selector!r} matches" if kept.selector else "what the filters leave"
        where = f"lies outside the screenshot, which is {frame.width:,} by {frame.height:,} pixels"
        raise NothingFoundError(f"{what} {where if parts else 'is not shown'}")
    return views


def _removed(shot: Shot, kept: Page) -> list[Box]:
    """The boxes of the elements that are no longer in the page's tree, but for those inside the one before."""
    left = {node.mem_id for node in kept.document.traverse()} if kept.document else set()
    masks: list[Box] = []
    for element, box in shot.page.boxes.items():
        if element not in left and box.within(shot.frame) and not (masks and box.within(masks[-1]) == box):
            masks.append(box)
    if len(masks) > MAX_MASKS:
        raise CheckError(f"the filters remove over {MAX_MASKS} parts, which is the limit; remove what holds them")
    return masks


def _drawings(shot: Shot, kept: Page) -> list[Box]:
    """The outermost ones, since a chart may be several layers."""
    found: list[Box] = []
    for element in kept.css("canvas, svg"):
        box = shot.page.boxes.get(element.mem_id)
        if box and min(box.width, box.height) >= _LEAST_DRAWING and not any(map(box.within, found)):
            found.append(box)
        if len(found) == _MOST_DRAWINGS:
            break
    return found
