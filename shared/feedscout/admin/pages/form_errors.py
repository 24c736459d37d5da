"""Puts the errors of a watch's document into the editor's own words, and says which control each is about."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from feedscout.admin.pages.form import KEY_WIDGETS, Document, is_empty_filter, widgets_of
from feedscout.admin.pages.render_form import RENDER_WIDGETS
from feedscout.admin.pages.widgets import FILTER_LABELS, MODULE_LABELS, Widget
from feedscout.model.watch import name_of

LABELS = {key: widget.label for key, widget in KEY_WIDGETS.items()} | {
    "filters": "Filters",
    "module": "What to tell",
    "login": "Login",
    "render": "Use a browser",
    "notify": "Notifications",
    "rules": "Rules",
}
_ITEM = re.compile(r"(?:\w+, item (\d+)|\w+): ")
_QUOTED_OR_NAME = re.compile(
    r"""(?<!\w)'[^']*'(?!\w)|"[^"]*"|“[^”]*”|`(?P<key>\w+)(?:: (?P<value>\w+))?`|the module (?P<module>\w+)"""
    r"|(?P<word>\b[a-z]+(?:_[a-z]+)+\b|\b(?:css|xpath)\b|(?<=before )\w+(?=, which gives)|^\w+(?= needs HTML))"
)
_PLAINER = {
    r"input should be a valid integer.*": "write a whole number",
    r"input should be a valid (?:number|decimal).*": "write a number",
    r"input should be greater than or equal to": "write at least",
    r"input should be less than or equal to": "write at most",
    r"string should have at most": "write at most",
    r"(?:list|value) should have at most (\d+) items?.*": r"give at most \1",
    r"it has no value|this is required": "fill this in",
    r"\bleave out(?= “)": "turn off",
}


class FormError(NamedTuple):
    control: str
    """The name of the control, if it is about one."""
    text: str


def worded(key: str, message: str, document: Document) -> FormError:
    """`message` may begin with a path, as in "filters, item 2: css: selector: ", which becomes labels."""
    start = _ITEM.match(message) if key in LABELS and message.startswith(key) else None
    rest, number = (message[start.end() :], start[1]) if start else (message, None)
    control, path = key, [LABELS[key]] if key in LABELS else []
    prefix, name, widgets = _options_of(key, number, document)
    if name:
        rest = rest.removeprefix(f"{name}: ")
        path = [{"filters": FILTER_LABELS, "module": MODULE_LABELS}.get(key, {}).get(name, path[0])]
    elif number and key == "triggers":
        path.append(f"line {number}")
    option, _, after = rest.partition(": ")
    if option in widgets:
        control, rest = f"{prefix}.{option}", after
        path.append(widgets[option].label)
    elif key == "filters" and widgets:
        control = f"{prefix}.{next(iter(widgets))}"
    text = _plain(rest, LABELS | FILTER_LABELS | _labels(widgets.values()))
    return FormError(control, f"{', '.join(path)}: {text}" if path else text)


def _options_of(key: str, number: str | None, document: Document) -> tuple[str, str, Mapping[str, Widget]]:
    """For a key with options: what its controls' names begin with, the chosen kind, and the controls."""
    if key == "render":
        return key, "", {widget.key: widget for widget in RENDER_WIDGETS}
    rows = [row for row, step in enumerate(document["filters"]) if not is_empty_filter(step)]
    if key == "filters" and number and int(number) <= len(rows):
        row = rows[int(number) - 1]
        part, prefix, name = "filter", f"filter.{row}", name_of(document[key][row])
    elif key in ("module", "login") and document.get(key):
        part, name = key, name_of(document[key])
        prefix = f"{key}.{name}"
    else:
        return key, "", {}
    return prefix, name, {widget.key: widget for widget in widgets_of(part, name)}


def _labels(widgets: Iterable[Widget]) -> dict[str, str]:
    return {widget.key: widget.label for widget in widgets}


def _plain(text: str, labels: Mapping[str, str]) -> str:
    """What the user typed stands in quotes, and stays."""
    labels = _labels((*RENDER_WIDGETS, *widgets_of("module", "file"))) | dict(labels)

    def label(found: re.Match[str]) -> str:
        name = MODULE_LABELS.get(found["module"] or "") or labels.get(found["key"] or found["word"] or "")
        return found[0] if not name else f"“{name}: {found['value']}”" if found["value"] else f"“{name}”"

    text = _QUOTED_OR_NAME.sub(label, text)
    for pattern, plainer in _PLAINER.items():
        text = re.sub(pattern, plainer, text)
    return re.sub("`([^`]*)`", r"“\1”", text)
