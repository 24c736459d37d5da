"""Reads and sets how far a watch's value must move to be told, which is how to hear less of a price."""

from collections.abc import Mapping
from typing import Any

from feedscout.errors import MissingError
from feedscout.model.state import WatchState
from feedscout.model.watch import Step, name_of
from feedscout.service.member import Member

THRESHOLDS = ("min_change", "below", "above")


def follows_a_value(state: WatchState) -> bool:
    module = name_of(state.watch.module)
    return module == "value" or (module == "auto" and state.chosen == "value")


def thresholds_of(state: WatchState) -> dict[str, object]:
    """Raises MissingError for a watch that follows no value."""
    if not follows_a_value(state):
        raise MissingError("this watch follows no price or number")
    return {key: _options(state.watch.module).get(key) for key in THRESHOLDS}


def other_options(state: WatchState) -> list[str]:
    """Those of `value` that are no thresholds, such as a selector. `auto` has none of them."""
    return [key for key in _options(state.watch.module) if key not in THRESHOLDS]


def suits_auto(state: WatchState) -> bool:
    """Its thresholds are all that it has `value` for."""
    return bool(_options(state.watch.module)) and not other_options(state)


def set_thresholds(member: Member, watch_id: str, typed: Mapping[str, str], *, or_auto: bool) -> None:
    """An empty one is taken out. Only the module `value` has any, so it replaces `auto` once one is given.

    `or_auto`: a watch that is left with none goes back to `auto`.
    """

    def revised() -> dict[str, Any]:
        document = member.document(watch_id)
        if or_auto and not any(typed.values()):
            return document | {"module": "auto"}
        old = _options(document["module"])
        new = {key: value for key, value in (old | dict(typed)).items() if value != ""}
        return document | {"module": {"value": new} if new else "value"} if new != old else document

    member.revise(watch_id, revised)


def _options(module: Step) -> dict[str, Any]:
    return module.get("value", {}) if isinstance(module, dict) else {}
