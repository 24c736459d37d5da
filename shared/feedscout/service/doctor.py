"""Finding and repairing drift, for all users. Safe beside running checks."""

from dataclasses import dataclass

from feedscout.model.errors import FormatError
from feedscout.pipeline.backend import Backend
from feedscout.service.census import Census
from feedscout.service.drift import Drift, drift_of_collections, drift_of_watches
from feedscout.service.orphans import Candidates
from feedscout.service.platform import Platform

_PAUSE_SECONDS = 2


@dataclass(frozen=True)
class Finding:
    subject: str
    problem: str
    remains: bool
    error: str | None = None
    """Why the repair failed."""


def examine(backend: Backend) -> list[Finding]:
    """Changes nothing. Work that is under way looks like drift, so only what a second look finds too is reported."""
    if not (first := _drift(backend)):
        return []
    backend.sleep(_PAUSE_SECONDS)
    second = set(_drift(backend))
    return [Finding(each.subject, each.problem, remains=True) for each in first if each in second]


def repair(platform: Platform, *, discard_dead_letters: bool = False) -> list[Finding]:
    backend, errors = platform.backend, dict[Drift, str]()
    found = _drift(backend, discard_dead_letters)
    if not found:
        return []
    for drift in found:
        try:
            drift.repair()
        except FormatError:
            raise
        except Exception as error:  # one watch's trouble must not keep the others from their repair
            errors[drift] = f"{type(error).__name__}: {error}"
    platform.settle(lambda: True)
    left = {each.subject for each in examine(backend)}
    return [Finding(each.subject, each.problem, each.subject in left, errors.get(each)) for each in found]


def _drift(backend: Backend, discard: bool = False) -> list[Drift]:
    candidates = Candidates(backend)
    census, letters = Census.of(backend.table), backend.dead_letters
    found = [*drift_of_watches(backend, census), *drift_of_collections(backend, census), *candidates.orphans(census)]
    if counts := letters.count():
        problem = ", ".join(f"{count} from {stage}" for stage, count in counts.items())
        found.append(Drift("dead letters", problem, letters.discard if discard else letters.redrive))
    return found
