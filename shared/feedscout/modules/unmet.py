"""The verdict of a check whose condition does not hold: no news, though a value still joins its history."""

from collections.abc import Sequence
from datetime import datetime

from feedscout.errors import CheckError
from feedscout.filters.base import Filter
from feedscout.model.memory import Memory
from feedscout.modules.auto import Auto
from feedscout.modules.base import FeedgenModule, Verdict
from feedscout.modules.product import product_in
from feedscout.modules.value import Value
from feedscout.page.content_types import Content, Unmet
from feedscout.values.value import Reading, Series


def while_unmet(
    unmet: Unmet, module: FeedgenModule, filters: Sequence[Filter], content: Content, memory: Memory, at: datetime
) -> Verdict:
    """`content` is the page before any of the `filters`."""
    found, series = f"that the condition is not met: {unmet.reason}", Series.from_memory(memory)
    reading = _reading(module, filters, content) if isinstance(module, Auto | Value) else None
    if reading is None and isinstance(module, Value) and series.points:
        reading = Reading()
    if reading is None:
        return Verdict(news=[], found=found, unmet=unmet.reason)
    series.add(at, reading)
    chosen = Value.name if isinstance(module, Auto) else None
    return Verdict(news=[], found=found, unmet=unmet.reason, memory=series.to_memory(), chosen=chosen)


def _reading(module: Auto | Value, filters: Sequence[Filter], content: Content) -> Reading | None:
    """A page may well lack its value while the condition fails, so that is no failure."""
    try:
        for step in filters:
            if not step.is_condition and not isinstance(left := step.apply(content), Unmet):
                content = left
        return module.reading(content) if isinstance(module, Value) else product_in(content)
    except CheckError:
        return None
