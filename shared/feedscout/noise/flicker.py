"""Strips around the content that a script draws on some loads and not on others."""

import re
from typing import Any

from feedscout.model.records import fingerprint
from feedscout.noise.boilerplate import Regions
from feedscout.noise.vocabulary import WARNING, names_a_term, states_in
from feedscout.page.content import Line

FLICKERS = "it stands outside the content and keeps coming and going"

_TOLD = 2
"""Its first coming and its first going are told, since only the repeat shows what it is."""
_REMEMBERED = 100
_FORMAT = 1


class Flicker:
    """How often each such line has come or gone."""

    def __init__(self, stored: Any = None) -> None:
        is_known = isinstance(stored, dict) and stored.get("format") == _FORMAT
        self._before: dict[str, int] = dict(stored["lines"]) if is_known else {}
        self._seen: dict[str, int] = {}

    def excuses(self, lines: list[Line], regions: Regions) -> bool:
        """For lines that came or went together, with nothing in their place."""
        if len(lines) > _REMEMBERED or not all(regions.is_outside(line) and _says_no_fact(line) for line in lines):
            return False
        counts = {mark: self._before.get(mark, 0) for mark in (fingerprint(line.text)[:16] for line in lines)}
        self._seen |= {mark: count + 1 for mark, count in counts.items() if count < _TOLD}
        return min(counts.values()) >= _TOLD

    def dump(self) -> dict[str, Any] | None:
        """None if there is nothing new to store."""
        lines = [[mark, count] for mark, count in (self._before | self._seen).items()]
        return {"format": _FORMAT, "lines": lines[-_REMEMBERED:]} if self._seen else None


def _says_no_fact(line: Line) -> bool:
    """A sentence, warning, figure, state or deadline matters each time. The 19 of COVID-19 is no figure."""
    is_sentence = line.text.endswith((".", "!", "。")) or WARNING.search(line.text)
    return not (is_sentence or re.search(r"(?<![\w-])\d", line.text) or states_in(line.text) or names_a_term(line.text))
