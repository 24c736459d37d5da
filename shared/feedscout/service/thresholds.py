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


def set_thresholds(member: Member, watch_id: str, typed: Mapping[str, str]) -> None:
    """An empty one is taken out. Only the module `value` has any, so it replaces `auto` once one is given."""

    def revised() -> dict[str, Any]:
        document = member.document(watch_id)
        old = _options(document["module"])
        new = {key: value for key, value in (old | dict(typed)).items() if value != ""}
        return document | {"module": {"value": new} if new else "value"} if new != old else document

    member.revise(watch_id, revised)


def _options(module: Step) -> dict[str, Any]:
    return module.get("value", {}) if isinstance(module, dict) else {}
