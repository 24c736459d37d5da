"""Finds the sign-in form that a page in the browser shows. Scripts often draw one with no `<form>` and no names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files

from playwright.async_api import ElementHandle, Error, Frame, JSHandle

from feedscout.model.credentials import FieldNames
from feedscout.text.sign_in_words import (
    FOR_SIGNING_IN,
    LIKELY_CODE,
    OTHER_PURPOSE,
    OTHER_WAY,
    SIGN_IN_LABEL,
    SIGN_IN_WORDS,
    SIGN_OUT_WORDS,
    SURE_CODE,
    USER_NAME,
)

_CONTROLS = (files("feedscout.browser") / "controls.js").read_text(encoding="utf-8")
_TEXTS = ("text", "email", "tel", "number")
_BUTTONS = ("submit", "image", "button")
_SIGN_IN = re.compile(rf"{SIGN_IN_WORDS}|^(?:{SIGN_IN_LABEL})$", re.IGNORECASE)
_SIGN_OUT = re.compile(SIGN_OUT_WORDS, re.IGNORECASE)
_ONWARD = re.compile(r"continue|next|submit|verify|confirm|weiter|suivant|siguiente|\b(?:go|ok|enter)\b", re.IGNORECASE)
_LONGEST_OFFER = 40


@dataclass(frozen=True, kw_only=True, eq=False)
class Control:
    """A field, button or link, as controls.js describes it."""

    frame: Frame
    listed: JSHandle
    place: int
    kind: str
    names: list[str]
    autocomplete: str
    label: str
    form: int
    """Those outside any form have the same number."""
    form_words: str
    action: str
    is_shown: bool
    is_locked: bool
    is_selected: bool
    holds_one_character: bool

    @property
    def words(self) -> str:
        return " ".join([*self.names, self.autocomplete, self.kind, self.label])

    async def element(self) -> ElementHandle:
        found = (
            await self.listed.evaluate_handle("(listed, place) => listed.elements[place]", self.place)
        ).as_element()
        if found is None:
            raise Error("the form has gone")
        return found


@dataclass(frozen=True, kw_only=True)
class ShownForm:
    controls: list[Control]
    username: Control | None
    password: Control | None
    code: list[Control]
    """One field, or one for each digit."""
    is_code_sure: bool
    button: Control | None
    score: int
    """Above 0 if its wording says "sign in", and below if it says something else."""

    @property
    def asked(self) -> set[str]:
        return {role for role in ("username", "password", "code") if getattr(self, role)}


async def controls_of(frames: Sequence[Frame], selector: str | None = None) -> list[Control]:
    found: list[Control] = []
    for frame in frames:
        with suppress(Error):  # it is between two documents
            listed = await frame.evaluate_handle(_CONTROLS, selector)
            facts = await listed.evaluate("(listed) => listed.facts")
            found += (Control(frame=frame, listed=listed, place=place, **each) for place, each in enumerate(facts))
    return found


def forms_among(controls: Sequence[Control], names: FieldNames) -> list[ShownForm]:
    """The forms that ask for a name, a password or a code, the likeliest sign-in form first."""
    groups: dict[tuple[Frame, int], list[Control]] = {}
    for each in [each for each in controls if each.is_selected] or controls:
        groups.setdefault((each.frame, each.form), []).append(each)
    forms = (form for group in groups.values() if (form := _read(group, names)).asked and form.score >= 0)
    return sorted(forms, key=lambda form: (not form.password, -form.score))


def ways_to_sign_out(controls: Sequence[Control]) -> list[Control]:
    """Those in a closed menu too, which some apps have for visitors as well."""
    return [each for each in controls if _offers(each, _SIGN_OUT)]


def way_to_sign_in(controls: Sequence[Control]) -> Control | None:
    """The button or link that brings up the form."""
    offers = (each for each in controls if each.is_shown and _offers(each, _SIGN_IN))
    return next((each for each in offers if not OTHER_WAY.search(each.label)), None)


def _offers(control: Control, words: re.Pattern[str]) -> bool:
    is_pressed = control.kind in (*_BUTTONS, "link")
    return is_pressed and len(control.label) <= _LONGEST_OFFER and words.search(control.label) is not None


def _read(controls: list[Control], names: FieldNames) -> ShownForm:
    typed = [each for each in controls if each.is_shown and not each.is_locked and each.kind in (*_TEXTS, "password")]

    def named(name: str | None) -> list[Control]:
        return [each for each in typed if name in each.names][:1]

    typed = [each for each in typed if each.kind == "password" or "search" not in each.words.lower()] or typed
    digits = [each for each in typed if each.holds_one_character]
    sure_code = named(names.code) or (digits if len(digits) >= 4 else _matching(typed, SURE_CODE)[:1])
    rest = [each for each in typed if each not in sure_code]
    passwords = named(names.password) or [each for each in rest if each.kind == "password"]
    texts = [each for each in rest if each.kind in _TEXTS and each not in passwords]
    code = sure_code or (_matching(typed, LIKELY_CODE) if len(typed) == 1 and not passwords else [])
    last = next(iter(passwords or code or named(names.username) or _matching(texts, USER_NAME) or texts), None)
    button = _button_among(controls, last) if last else None
    score = 1 if controls[0].is_selected or named(names.password) else _score(controls[0], button)
    # Some sign-in forms say new-password only to keep browsers from filling them in.
    is_sign_in = len(passwords) == 1 and (score > 0 or "new-password" not in passwords[0].autocomplete)
    if is_sign_in:
        above = [each for each in reversed(texts) if each.place < passwords[0].place]
        usernames = _matching(above, USER_NAME) or above
    elif passwords or code:
        usernames = []
    else:
        usernames = (_matching(texts, USER_NAME) or (texts if score > 0 else [])) if len(texts) == 1 else []
    return ShownForm(
        controls=controls,
        username=next(iter(named(names.username) or usernames), None),
        password=passwords[0] if is_sign_in else None,
        code=code,
        is_code_sure=bool(sure_code),
        button=button,
        score=score,
    )


def _matching(controls: list[Control], wording: re.Pattern[str]) -> list[Control]:
    return [each for each in controls if wording.search(each.words)]


def _button_among(controls: list[Control], field: Control) -> Control | None:
    """The button that sends the field. Outside a form, the page's other buttons stand beside it."""

    def rank(button: Control) -> tuple[bool, ...]:
        is_worded = bool(FOR_SIGNING_IN.search(button.label) or _ONWARD.search(button.label))
        is_other = OTHER_WAY.search(button.label) or (OTHER_PURPOSE.search(button.label) and not is_worded)
        return bool(is_other), button.place < field.place, not is_worded, button.kind == "button"

    buttons = (each for each in controls if each.is_shown and each.kind in _BUTTONS and each.label)
    button = min((each for each in buttons if not _SIGN_OUT.search(each.label)), key=rank, default=None)
    return None if button is None or OTHER_WAY.search(button.label) else button


def _score(control: Control, button: Control | None) -> int:
    for wording in (button.label if button else "", control.form_words):
        if score := bool(FOR_SIGNING_IN.search(wording)) or -bool(OTHER_PURPOSE.search(wording)):
            return int(score)
    return 0
