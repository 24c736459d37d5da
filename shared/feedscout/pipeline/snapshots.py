"""Reading what a fetch stored, which may have been pruned since."""

from dataclasses import replace
from typing import NoReturn

from feedscout.model.errors import CheckError
from feedscout.model.urldata import URLData
from feedscout.pipeline.backend import Backend


def snapshot_of(backend: Backend, source: str, number: int) -> URLData:
    return backend.archive.snapshot(source, number) or give_up_copy(backend, source, number)


def give_up_copy(backend: Backend, source: str, number: int) -> NoReturn:
    """Otherwise 304s would point at the missing copy until the source next changed."""
    backend.store.source(source).update(
        lambda state: replace(state, copy=None) if state and state.copy and state.copy.snapshot == number else None
    )
    raise CheckError("the stored copy is gone; the next check fetches it again")
