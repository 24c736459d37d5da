"""Turns the watch key `render` into the editor's controls, and back."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from feedscout.admin.pages.widgets import Widget, unix_lines
from feedscout.admin.routing import Fields
from feedscout.errors import InputError
from feedscout.importing.fields import listed
from feedscout.model.credentials import Value, is_reference
from feedscout.model.render import VIEWPORT
from feedscout.model.render_key import CHOICES, STEP_OPTIONS, checked_render
from feedscout.model.step_secrets import replace_step_secrets
from feedscout.service.render_text import options_from, options_text, step_from, step_text
from feedscout.text.strings import key_spelling, printable

RENDER_WIDGETS = (
    Widget("wait_for", "text", "Wait for", "A CSS selector or a text that is there once the page is complete"),
    Widget("steps", "lines", "Steps", "One on each line, taken in order", "click: Load more"),
    Widget("viewport", "text", "Window size", "", "x".join(map(str, VIEWPORT))),
    Widget("screenshot", "check", "Pictures in entries", "Before and after, with the change marked"),
)
_WIDGETS = {widget.key: widget for widget in RENDER_WIDGETS}
_OPEN_OPTIONS = {name for names in STEP_OPTIONS.values() for name in names} - {"value"}


def render_choice(render: object) -> str:
    """Which of auto, always and never is ticked. Options mean always."""
    return "always" if isinstance(render, Mapping) else str(render) if render in CHOICES else "auto"


def render_texts(render: object) -> dict[str, str]:
    """The text in each option's control. A written-out secret is never shown."""
    given = render if isinstance(render, Mapping) else {}
    steps = (step_text(_without_secret(step)) for step in listed(given.get("steps") or []))
    own = {"wait_for": options_text(given.get("wait_for")), "steps": "\n".join(steps)}
    return {key: printable(own[key]) if key in own else each.text(given.get(key)) for key, each in _WIDGETS.items()}


def _without_secret(step: object) -> object:
    """The step without a value that saving would put away, or any that is unclear because the step is wrong.

    What is left is incomplete, so that a form which is sent back like that cannot type nothing unnoticed.
    """
    if not (isinstance(step, Mapping) and len(step) == 1):
        return ""
    ((action, options),) = step.items()
    if not isinstance(options, Mapping):
        return {action: options if key_spelling(action) in STEP_OPTIONS.keys() - {"fill"} else ""}
    secrets: list[Value] = []

    def noted(_place: str, _name: str, value: Value) -> Value:
        secrets.append(value)
        return value

    with suppress(InputError):
        replace_step_secrets(checked_render({"steps": [step]}), noted)
        if all(map(is_reference, secrets)):
            return step
    return {action: {name: part for name, part in options.items() if key_spelling(name) in _OPEN_OPTIONS}}


def render_from(form: Fields, stored: object) -> tuple[object, list[tuple[str, str]]]:
    """Reads the submitted controls. Also gives the problems that keep a part of them from being read."""
    choice = form["render"] or render_choice(stored)
    texts = {key: unix_lines(form[f"render.{key}"]).strip() for key in _WIDGETS}
    if choice == render_choice(stored) and texts == render_texts(stored):
        return stored, []
    if choice != "always":
        return choice, []
    problems: list[tuple[str, str]] = []

    def read(place: str, reader: Callable[[str], Any], text: str) -> Any:
        try:
            return reader(text)
        except InputError as error:
            problems.append(("render", f"render: {place}: {error}"))
            return None

    lines = enumerate(filter(str.strip, texts["steps"].split("\n")), start=1)
    options = {
        "wait_for": read("wait_for", options_from, texts["wait_for"]),
        "steps": [step for number, line in lines if (step := read(f"steps: step {number}", step_from, line))],
        "viewport": texts["viewport"],
        "screenshot": bool(texts["screenshot"]),
    }
    return {key: value for key, value in options.items() if value} or choice, problems


def editable_render(value: object) -> object:
    """What the controls can hold of a value of any shape, or None."""
    with suppress(InputError):
        return checked_render(value)
    given = {key_spelling(key): part for key, part in value.items()} if isinstance(value, Mapping) else {}
    return {key: part for key, part in given.items() if key in _WIDGETS} or None
