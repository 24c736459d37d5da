"""Defines how a command follows the checks that it has asked for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Stage = Literal["fetch", "process", "spider"]


@dataclass(frozen=True)
class Monitor:
    on_progress: Callable[[Stage, int, int], None] = lambda stage, done, total: None
    """Takes how much of a stage's work is done, and the total, or 0 if that is not known. Any thread may call it."""
    is_stopped: Callable[[], bool] = bool
    """Once this is true no further page is fetched, and its watches get no report."""
