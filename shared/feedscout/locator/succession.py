"""Which links could succeed the known file, and why the others cannot."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cmp_to_key
from heapq import nlargest
from random import Random

from feedscout.locator.candidates import Scene
from feedscout.locator.editions import Edition, is_revised
from feedscout.locator.kinship import Kinship, closeness, has_same_text, is_barely_reworded, kinship
from feedscout.locator.twins import Twins
from feedscout.locator.variants import is_pre_release, other_variant
from feedscout.locator.wording import differences, overlap

MAX_HEIRS = 100
"""Only so many of the best links are checked against every rival."""
TAKEN = "Another of your watches is locked on it."


@dataclass(frozen=True)
class Heir:
    link: Edition
    kinship: Kinship


class Succession:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.refused: list[tuple[Edition, str]] = []
        self._standings: dict[Edition, tuple[float, ...]] = {}

    def by_likeness(self) -> list[Heir]:
        """Best first."""
        scene, twins = self.scene, Twins(self.scene)
        # Shortlisted apart, so that a long archive of old links cannot crowd out a new one.
        old = scene.nearest([link for key, link in scene.now.items() if key in scene.siblings])
        new = [link for key, link in scene.now.items() if key not in scene.siblings]
        heirs = []
        for heir in self._best(list(self._kin(new))) + self._best(list(self._kin(old))):
            if reason := twins.objection(heir.link):
                self.refused.append((heir.link, reason))
            else:
                heirs.append(heir)
        return self._best(heirs)

    def by_pattern(self, matches: list[Edition]) -> list[Heir]:
        """A loose pattern also matches betas and signatures, so those count only if nothing else matches."""
        scene = self.scene
        self.refused += [(link, TAKEN) for link in matches if link.shape.key in scene.taken]
        free = [
            (link, other_variant(scene.known.shape, link.shape))
            for link in matches
            if link.shape.key not in scene.taken
        ]
        if not all(reason for _, reason in free):
            self.refused += [(link, reason) for link, reason in free if reason]
            free = [(link, reason) for link, reason in free if not reason]
        return self._best([Heir(link, Kinship.PATTERN) for link, _ in free])

    def preference(self, one: Heir, other: Heir) -> int:
        """Above 0 if the first is the better, and 0 if they tie."""
        a, b = one.link, other.link
        if one.kinship != other.kinship:
            return one.kinship - other.kinship
        order = self.scene.order(b, a)
        ours, theirs = self._standing(a), self._standing(b)
        # The numbers in two spellings of a name, such as qt5 and qt6, may not count editions.
        is_telling = order and (order.basis != "number" or overlap(a.shape.name, b.shape.name) == 1)
        is_level = ours == theirs or (order and order.is_sure and ours[0] == theirs[0])
        if order and is_telling and is_level and one.kinship != Kinship.SAME_PLACE:
            return order.step
        ours, theirs = (*ours, *self._manner(a)), (*theirs, *self._manner(b))
        return (ours > theirs) - (ours < theirs)

    def _standing(self, link: Edition) -> tuple[float, ...]:
        """A later date in a neighbouring folder may be that of a namesake, so the folder comes first."""
        if link not in self._standings:
            scene = self.scene
            self._standings[link] = not self._has_swapped_folder(link), has_same_text(scene, link), scene.is_new(link)
        return self._standings[link]

    def _manner(self, link: Edition) -> tuple[float, ...]:
        """Between links of one age, the one written most like the known one."""
        known = self.scene.known
        same_outline = known.shape.outline == link.shape.outline
        return *closeness(known, link), same_outline, overlap(known.caption, link.caption), link is self.scene.listed

    def _best(self, heirs: list[Heir]) -> list[Heir]:
        if len(heirs) > MAX_HEIRS:
            # A heap is slowest on a list that runs from oldest to newest, as archives do.
            heirs = Random(0).sample(heirs, len(heirs))
        return nlargest(MAX_HEIRS, heirs, key=cmp_to_key(self.preference))

    def _kin(self, links: list[Edition]) -> Iterator[Heir]:
        scene = self.scene
        for link in links:
            kin = kinship(scene, link)
            if not kin:
                if link.shape.format and overlap(scene.known.shape.name, link.shape.name) >= 0.4:
                    variant = other_variant(scene.known.shape, link.shape)
                    self.refused.append((link, variant or "Its name is that of another file."))
            elif reason := self._objection(link, kin):
                self.refused.append((link, reason))
            else:
                yield Heir(link, kin)

    def _objection(self, link: Edition, kin: Kinship) -> str | None:
        scene, known = self.scene, self.scene.known
        if link.shape.key in scene.taken:
            return TAKEN
        is_vouched_for = has_same_text(scene, link) and not known.caption.is_generic
        if reason := other_variant(known.shape, link.shape, is_vouched_for=is_vouched_for):
            return reason
        if link.caption.stage and not (known.caption.stage or is_pre_release(known.shape)):
            return "Its text calls it a pre-release."
        order = scene.order(known, link)
        if order and order.step < 0 and kin != Kinship.SAME_PLACE and (order.is_sure or not scene.is_new(link)):
            return "It is an older edition."
        if kin == Kinship.REWORDED and not scene.has_past and not (order and order.step > 0):
            return "Its name differs, and nothing shows that it is newer."
        return None

    def displaces(self, heir: Heir) -> bool:
        """While the known file is still offered, a look-alike needs a sign of being its next edition."""
        scene, known, link, kin = self.scene, self.scene.known, heir.link, heir.kinship
        if has_same_text(scene, link) and scene.listed and not has_same_text(scene, scene.listed):
            return True
        order = scene.order(known, link)
        if kin == Kinship.SAME_PLACE or (kin == Kinship.REWORDED and not is_barely_reworded(known, link)):
            return False
        if order and order.step > 0:
            if order.basis != "number":
                return scene.has_past or not self._has_swapped_folder(link)
            is_revision = is_revised(link.shape.name) and known.shape.folder.text == link.shape.folder.text
            is_counted = is_revision or known.shape.outline == link.shape.outline
            return scene.has_past or (kin == Kinship.SAME_NAME and is_counted)
        is_undecided = order is None or order.basis == "likely date"
        return (
            kin == Kinship.SAME_NAME
            and is_undecided
            and scene.is_new(link)
            and known.shape.outline == link.shape.outline
        )

    def _has_swapped_folder(self, link: Edition) -> bool:
        """As from /leeds/times.pdf to /york/times.pdf."""
        lost, gained = differences(self.scene.known.shape.folder, link.shape.folder)
        return len(lost) == len(gained) == 1

    def reason_for(self, heir: Heir) -> str:
        link, kin = heir.link, heir.kinship
        if kin == Kinship.PATTERN:
            return "It is the newest link that matches the pattern."
        likeness = {
            Kinship.SAME_NAME: "It has the file's name",
            Kinship.SAME_TEXT: "It has the text of the file's link",
            Kinship.REWORDED: "It has nearly the file's name",
            Kinship.SAME_PLACE: "It is the only link of its kind that could stand for the file",
        }[kin]
        order = self.scene.order(self.scene.known, link)
        if order and order.step > 0 and kin != Kinship.SAME_PLACE:
            return f"{likeness}, with a later {order.basis.removeprefix('likely ')}."
        return f"{likeness}."
