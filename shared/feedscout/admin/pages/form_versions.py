"""Merges what an Edit form changed with what was changed elsewhere while it was open.

The form carries a hash of each setting as it was first shown. A hash is of the controls' texts, so it holds no secret.
"""

from collections.abc import Mapping
from typing import NamedTuple

from feedscout.admin.pages.form import KEY_WIDGETS, Document, texts_of
from feedscout.admin.pages.render_form import render_choice, render_texts
from feedscout.model.records import fingerprint
from feedscout.model.watch import Step, name_of


class Merged(NamedTuple):
    document: Document
    kept: list[str]
    """The keys that only others have changed."""
    clashes: list[str]
    """Those that both have changed, in different ways. `document` has the form's values for them."""


def version_of(document: Document) -> str:
    return " ".join(f"{key}={value}" for key, value in _hashes(document).items())


def merged(mine: Document, theirs: Document, opened: str) -> Merged:
    """`opened` is the version that the form began with. Without one, the form replaces all."""
    before = dict(pair.partition("=")[::2] for pair in opened.split())
    own, other = _hashes(mine), _hashes(theirs)
    moved = [key for key in own if key in before and other[key] not in (before[key], own[key])]
    kept = [key for key in moved if own[key] == before[key]]
    return Merged(mine | {key: theirs.get(key) for key in kept}, kept, [key for key in moved if key not in kept])


def in_words(document: Document, key: str) -> str:
    """A setting's value, as far as a line can show it."""
    if key in KEY_WIDGETS and KEY_WIDGETS[key].kind == "check":
        return "ticked" if _texts(document)[key] else "not ticked"
    text = _texts(document)[key]
    return (f"“{text}”" if text else "empty") if key in KEY_WIDGETS else "something else"


def _hashes(document: Document) -> dict[str, str]:
    return {key: fingerprint(texts)[:10] for key, texts in _texts(document).items() if key != "id"}


def _texts(document: Document) -> Mapping[str, object]:
    def of_step(part: str, step: Step | None) -> object:
        return step and [name_of(step), texts_of(part, step)]

    render, notify = document.get("render"), document.get("notify")
    return {key: widget.text(document.get(key)) for key, widget in KEY_WIDGETS.items()} | {
        "filters": [of_step("filter", step) for step in document.get("filters") or ()],
        "module": of_step("module", document.get("module") or "auto"),
        "login": of_step("login", document.get("login")),
        "render": [render_choice(render), render_texts(render)],
        "notify": True if notify is None else notify,
    }
