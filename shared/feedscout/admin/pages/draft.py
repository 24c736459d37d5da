"""What the form can hold of a document that was written straight into the table, in any shape."""

from collections.abc import Mapping
from typing import Any

from feedscout.admin.pages.form import PLAIN, Document
from feedscout.logins import LOGINS
from feedscout.model.watch import Step, name_of
from feedscout.text.strings import key_spelling

_FLAGS = ("0", "off", "f", "false", "n", "no", "1", "on", "t", "true", "y", "yes")


def draft_of(written: Document) -> tuple[Document, list[str]]:
    """With the keys that it cannot hold, which saving therefore drops. A valid document comes back as it is."""
    draft: Document = {"filters": []}
    for key, value in written.items():
        if value is not None and (held := _held(key, value)) is not None:
            draft[key] = held
    lost = [key for key, value in written.items() if value is not None and key not in draft]
    if len(draft["filters"]) < len(_listed(written.get("filters") or [])):
        lost.append("some filters")
    return draft, lost


def _held(key: str, value: Any) -> Any:
    if key == "filters":
        return list(filter(None, map(_step, _listed(value))))
    if key in ("module", "login"):
        step = _step(value)
        return step if step and (key == "module" or name_of(step) in LOGINS) else None
    if key not in PLAIN:
        return None
    if PLAIN[key].kind == "check":
        return value if str(value).strip().lower() in _FLAGS else None
    return value if isinstance(value, Mapping) == (PLAIN[key].kind == "pairs") else None


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _step(value: Any) -> Step | None:
    if isinstance(value, Mapping) and len(value) == 1:
        ((name, options),) = value.items()
        if isinstance(options, Mapping) and key_spelling(name) != "cookies":
            options = {key_spelling(option): setting for option, setting in options.items()}
        return {key_spelling(name): options}
    return key_spelling(value) if isinstance(value, str) else None
