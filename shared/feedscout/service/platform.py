"""Where the pipeline runs: one machine, or a deployment."""

from collections.abc import Callable, Sequence
from typing import Protocol

from feedscout.model.messages import CheckRequest, Report
from feedscout.pipeline.backend import Backend


class Platform(Protocol):
    @property
    def backend(self) -> Backend: ...

    def check(self, requests: Sequence[CheckRequest]) -> list[Report]:
        """Runs the fetch stage."""

    def settle(self, is_done: Callable[[], bool]) -> None:
        """Lets the queued stages run until `is_done`. Raises PlatformError if they do not get there."""
