"""The first phase of the lock: does this link suggest that its page is the file's parent?"""

from functools import lru_cache

from feedscout.homing.shape import Shape
from feedscout.homing.wording import overlap

PARENT_THRESHOLD = 0.7

_known_shape = lru_cache(maxsize=16)(Shape)


def resemblance(known_url: str, url: str) -> float:
    """From 0 to 1, which only the same address gets. Other editions of the file pass the threshold."""
    known, shape = _known_shape(known_url), Shape(url)
    if known.key == shape.key:
        return 1.0
    if known.format != shape.format:
        return 0.0 if shape.is_page or not shape.format else 0.5 * overlap(known.name, shape.name)
    if known.is_nameless or shape.is_nameless:
        return PARENT_THRESHOLD if known.outline == shape.outline else 0.0
    if not known.name.words and not shape.name.words:
        # A name that is only a date leaves it to the folder to say which file this is.
        return 0.8 * overlap(known.folder, shape.folder)
    place = 0.7 * overlap(known.folder, shape.folder) + 0.3 * (known.host == shape.host)
    return 0.78 * overlap(known.name, shape.name) + 0.2 * place
