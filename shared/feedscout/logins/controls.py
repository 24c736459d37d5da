"""One control of a form: what it is, and what a browser sends for it."""

import re

from bs4 import Tag

from feedscout.cpu_limit import check_cpu_limit

_NOT_TYPED = {"hidden", "checkbox", "radio", "submit", "image", "button", "reset", "file"}
_OUT_OF_SIGHT = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|left\s*:\s*-\d{3}", re.IGNORECASE)
_REMEMBER = re.compile(r"remember|stay|keep|persist", re.IGNORECASE)


def sent_by(tag: Tag, button: Tag | None) -> list[tuple[str, str]]:
    name, kind, value = attribute(tag, "name"), kind_of(tag), str(tag.get("value", ""))
    if kind == "image":
        return [(f"{name}.{axis}".lstrip("."), "0") for axis in "xy"] if tag is button else []
    if not name or kind in ("button", "reset", "file") or (kind == "submit" and tag is not button):
        return []
    if kind in ("checkbox", "radio"):
        # "Remember me" means fewer sign-ins.
        is_ticked = tag.has_attr("checked") or (kind == "checkbox" and _REMEMBER.search(name))
        return [(name, value if tag.has_attr("value") else "on")] if is_ticked else []
    if tag.name == "select":
        option = tag.find("option", selected=True) or tag.find("option")
        return [(name, str(option.get("value", option.get_text().strip())))] if option else []
    return [(name, tag.get_text() if tag.name == "textarea" else value)]


def is_typed_in(tag: Tag) -> bool:
    """A field that is out of sight is a trap for robots, or a decoy for the browser's autofill."""
    is_trap = tag.get("tabindex") == "-1" or any(
        box.has_attr("hidden") or _OUT_OF_SIGHT.search(attribute(box, "style"))
        for box in (tag, tag.parent)
        if box and box.name != "form"
    )
    return kind_of(tag) not in _NOT_TYPED and bool(attribute(tag, "name")) and not is_trap


def kind_of(tag: Tag) -> str:
    check_cpu_limit()
    return attribute(tag, "type").lower() or ("submit" if tag.name == "button" else "text")


def label_of(button: Tag | None) -> str:
    return f"{attribute(button, 'value')} {button.get_text()}" if button else ""


def attribute(tag: Tag | None, name: str) -> str:
    return " ".join(filter(None, tag.get_attribute_list(name))).strip() if tag else ""
