"""Signs that a link which looks like the known file belongs to a file beside it."""

import re
from functools import cached_property
from heapq import nlargest

from feedscout.locator.candidates import Scene
from feedscout.locator.editions import Edition
from feedscout.locator.kinship import closeness, has_same_name, has_same_text
from feedscout.locator.variants import is_pre_release, other_variant
from feedscout.locator.vocabulary import FILLER, LANGUAGES
from feedscout.locator.wording import Wording, numbers_in, overlap

MAX_RIVALS = 40

_TAG = re.compile(r"(?<![a-z])([a-z]{2,8})(\d+(?:\.\d+)?)(?!\.?\d)")


class Twins:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._known = scene.known

    def objection(self, link: Edition) -> str | None:
        """Why the link is another file, as a sentence for the user."""
        signs = (self._stood_beside, self._has_siblings_text, self._is_described_otherwise, self._has_other_number)
        return next((reason for sign in (*signs, self._follows_rival) if (reason := sign(link))), None)

    def _stood_beside(self, link: Edition) -> str | None:
        """Two links on one page at one time were two files, unless the text "Current" has since passed to it."""
        scene = self._scene
        if link.shape.key not in scene.siblings:
            return None
        if has_same_text(scene, link) and has_same_name(self._known, link) and scene.step(self._known, link) > 0:
            return None
        return "It already stood beside the file, so it is another file."

    def _has_siblings_text(self, link: Edition) -> str | None:
        """A text that one other link had still names that file."""
        scene = self._scene
        if has_same_text(scene, link):
            return None
        owners = (scene.old_captions.get(text, []) for text in link.captions if text not in self._known.captions)
        if any(len(had) == 1 and had[0].shape.key not in scene.now for had in owners):
            return "It has the text of another link, which it replaces."
        return None

    def _is_described_otherwise(self, link: Edition) -> str | None:
        """Where only a serial number or token parts two addresses, unlike texts mean unlike files."""
        ours, theirs = self._known.caption, link.caption
        if has_same_text(self._scene, link):
            return None
        if any(theirs.labels.get(label, number) != number for label, number in ours.labels.items()):
            return "Its text names another file."
        if (_languages(ours) ^ _languages(theirs)) - {"en"} and ours.text and theirs.text:
            return "Its text names another language."
        if ours.processor and theirs.processor and ours.processor != theirs.processor:
            return "Its text names another architecture."
        if ours.is_generic or theirs.is_generic:
            return None
        order = self._scene.order(self._known, link)
        is_stamped = order is not None and order.basis != "number"
        return "Its text names another file." if not is_stamped and overlap(ours, theirs) < 0.5 else None

    def _has_other_number(self, link: Edition) -> str | None:
        """A number that parts files of one date or version names the file: 12-2026-08, or kit-1.9-py3.12."""
        if self._are_numbered_apart(self._known, link):
            return "It has another number beside its date or version, and on this page that names another file."
        return None

    def _are_numbered_apart(self, one: Edition, other: Edition) -> bool:
        ours, theirs = _side_numbers(one)[1], _side_numbers(other)[1]
        return bool(ours and theirs) and ours != theirs and self._numbers_name_files

    @cached_property
    def _numbers_name_files(self) -> bool:
        seen: dict[object, list[int]] = {}
        for link in (self._known, *self._scene.series):
            stamp, numbers = _side_numbers(link)
            if numbers and seen.setdefault(stamp, numbers) != numbers:
                return True
        return False

    def _follows_rival(self, link: Edition) -> str | None:
        """A new link succeeds the file that it is most like. Of two with one name, the newer takes what is newer."""
        scene, ours = self._scene, closeness(self._known, link)
        if has_same_text(scene, link):
            return None
        for rival in self._rivals:
            theirs = closeness(rival, link)
            if theirs > ours:
                is_claimed = not self._is_archived(rival)
            else:
                is_claimed = theirs == ours and scene.step(self._known, rival) > 0 and scene.step(rival, link) >= 0
            if is_claimed and rival.shape.key != link.shape.key and self._could_follow(link, rival):
                return f"It follows another file, {rival.shape.url}"
        return None

    def _could_follow(self, link: Edition, rival: Edition) -> bool:
        """A beta leads to the release that the known file leads to, so it has no claim of its own."""
        is_beta = is_pre_release(rival.shape) and not is_pre_release(self._known.shape)
        return not (is_beta or other_variant(rival.shape, link.shape) or self._are_numbered_apart(rival, link))

    def _is_archived(self, rival: Edition) -> bool:
        """An older edition of the known file, whose name the publisher may go back to."""
        known = self._known
        if rival.shape.key in self._scene.taken or overlap(known.shape.folder, rival.shape.folder) < 1:
            return False
        return has_same_name(known, rival) and self._scene.step(rival, known) > 0

    @cached_property
    def _rivals(self) -> list[Edition]:
        """The files known to be others. With no earlier page, those are the links of the known one's own age."""
        scene, known = self._scene, self._known
        pool = scene.siblings if scene.has_past else scene.now
        others = scene.nearest([link for link in pool.values() if link.shape.format == known.shape.format])
        others = [link for link in others if overlap(known.shape.name, link.shape.name) > 0.3]
        if not scene.has_past:
            others = [link for link in others if self._is_contemporary(link)]
        ahead = nlargest(MAX_RIVALS, others, key=lambda link: (scene.step(known, link) >= 0, closeness(known, link)))
        return [*scene.taken.values(), *ahead]

    def _is_contemporary(self, link: Edition) -> bool:
        """A link of the known one's age is not its successor, nor is an older one with another name."""
        known = self._known
        if overlap(known.shape.name, link.shape.name) < 1 and self._scene.step(link, known) > 0:
            return not has_same_name(known, link)
        ours, theirs = (s.folder.numbers + s.name.numbers for s in (known.shape, link.shape))
        is_alike = closeness(known, link)[:3] == (1, True, 1)
        return bool(self._scene.listed and ours) and ours == theirs and not is_alike


def _side_numbers(link: Edition) -> tuple[tuple[int, ...], list[int]]:
    """A name's version or date, and the numbers beside it that may say which file it is."""
    name = link.shape.name
    if link.shape.is_program and (tags := [tag for tag in _TAG.finditer(name.core) if tag[1] not in FILLER]):
        rest = numbers_in(_TAG.sub(lambda tag: tag[0] if tag[1] in FILLER else " ", name.core))
        if len(rest) > 1:
            return tuple(rest), [number for tag in tags for number in numbers_in(tag[2])]
    if name.date and len(day := name.date.read("ymd")) > 1:
        return day, numbers_in(name.date.before)
    return (), []


def _languages(caption: Wording) -> set[str]:
    return {LANGUAGES[word] for word in caption.all_words if len(word) > 3 and word in LANGUAGES}
