"""Signs that a link is an edition of the known file, and how much each is worth."""

from enum import IntEnum

from feedscout.locator.candidates import Scene
from feedscout.locator.editions import Edition
from feedscout.locator.vocabulary import PACKAGING
from feedscout.locator.wording import differences, overlap


class Kinship(IntEnum):
    NONE = 0
    SAME_PLACE = 1
    REWORDED = 2
    SAME_TEXT = 3
    SAME_NAME = 4
    """But for words about packaging."""
    PATTERN = 5


def kinship(scene: Scene, link: Edition) -> Kinship:
    if has_same_name(scene.known, link):
        return Kinship.SAME_NAME
    if _could_be_renamed(scene.known, link) and (has_same_text(scene, link) or _has_text_of_series(scene, link)):
        return Kinship.SAME_TEXT
    if _is_reworded(scene, link) or _is_next_release(scene, link) or _has_same_record(scene, link):
        return Kinship.REWORDED
    if scene.known.shape.is_nameless and scene.known.shape.outline == link.shape.outline:
        return Kinship.SAME_PLACE
    return Kinship.NONE


def has_same_name(known: Edition, link: Edition) -> bool:
    """Editions are mostly named alike but for a date, version or token."""
    a, b = known.shape, link.shape
    if a.is_nameless or b.is_nameless or a.format != b.format:
        return False
    lost, gained = differences(a.name, b.name)
    if (lost or gained) and not (PACKAGING.issuperset(lost + gained) and {*a.name.words} & {*b.name.words}):
        return False
    lost, gained = differences(a.query, b.query)
    is_other_value = len(lost) == len(gained) == 1 and min(len(lost[0]), len(gained[0])) > 3
    if is_other_value or (not a.format and (lost or gained)):
        return False
    return bool(a.name.words) or overlap(a.folder, b.folder) == 1


def has_same_text(scene: Scene, link: Edition) -> bool:
    """Editors swap the address under a link and leave its text, which tells if no other link had that text."""
    return scene.has_past and any(
        caption in link.captions and caption not in scene.old_captions for caption in scene.known.captions
    )


def _could_be_renamed(known: Edition, link: Edition) -> bool:
    """A bare "Download" may lead to anything, and a link to a withdrawn file is often turned to a page."""
    a, b = known.shape, link.shape
    if a.format and not b.format and "#" not in "".join(b.outline):
        return False
    return not known.caption.is_generic or a.is_nameless or b.is_nameless or overlap(a.name, b.name) > 0.3


def _has_text_of_series(scene: Scene, link: Edition) -> bool:
    """The text "Prices, May 2026" becomes "Prices, June 2026", whatever the address does."""
    ours, theirs = scene.known.caption, link.caption
    if ours.is_generic or ours.words != theirs.words or ours.labels != theirs.labels:
        return False
    return ours.text != theirs.text and ours.processor == theirs.processor


def _is_reworded(scene: Scene, link: Edition) -> bool:
    """A word added or dropped is mostly drift. One word in place of another mostly names another file."""
    a, b = scene.known.shape, link.shape
    if a.is_nameless or b.is_nameless or a.format != b.format:
        return False
    lost, gained = ({*words} - PACKAGING for words in differences(a.name, b.name))
    return bool(lost) != bool(gained) and overlap(a.name, b.name) >= 0.5


def is_barely_reworded(known: Edition, link: Edition) -> bool:
    """A word more makes timetable-night of timetable, but hardly changes a long name. Nor do two letters."""
    lost, gained = differences(known.shape.name, link.shape.name)
    share = overlap(known.shape.name, link.shape.name)
    return not (lost and gained) and (share >= 0.85 or len("".join(lost + gained)) <= 2)


def _is_next_release(scene: Scene, link: Edition) -> bool:
    """A program's name may hold a codename, which changes along with the version."""
    a, b = scene.known.shape, link.shape
    if not (scene.is_new(link) and a.is_program and a.format == b.format and overlap(a.name, b.name) >= 0.4):
        return False
    is_versioned = all(shape.name.versions or shape.folder.versions for shape in (a, b))
    is_alike = a.name.words[:1] == b.name.words[:1] or bool(a.name.processor)
    return is_versioned and is_alike and overlap(a.folder, b.folder) == 1 and scene.step(scene.known, link) > 0


def _has_same_record(scene: Scene, link: Edition) -> bool:
    """A catalogue keeps a file's id in its address when the file is uploaded again under another name."""
    a, b = scene.known.shape, link.shape
    return bool(a.record) and a.record == b.record and a.format == b.format and overlap(a.name, b.name) >= 0.4


def closeness(known: Edition, link: Edition) -> tuple[float, ...]:
    """Sorts links by how like the known one they are, for telling twins apart."""
    a, b = known.shape, link.shape
    return (
        overlap(a.name, b.name),
        a.name.processor == b.name.processor,
        overlap(a.folder, b.folder),
        overlap(a.query, b.query),
        a.host == b.host,
    )
