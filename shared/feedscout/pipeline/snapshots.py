"""Storing a fetched page if it is new, and reading one that may have been pruned since."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import NoReturn

from feedscout.errors import CheckError
from feedscout.fetch.client import Reply
from feedscout.model.content_hash import gist
from feedscout.model.source import Copy, Source, number_at
from feedscout.model.state import WatchState
from feedscout.model.urldata import URLData, digest
from feedscout.pipeline.backend import Backend

LONGEST_UNSTORED = timedelta(days=1)
"""A page whose bytes differ is stored and parsed at least this often, so even a wrong gist could only delay news."""


def copy_after(
    backend: Backend, source: Source, number: int, copy: Copy | None, reply: Reply, due: Sequence[WatchState]
) -> Copy:
    page = reply.page
    if page is None or (found := digest(page)) == (copy and copy.digest):
        assert copy, "a site can say 'not modified' only of a copy that we hold"
        return replace(copy, validators=reply.validators, passed_over=None)
    # With no watch at hand it is a file's parent page, whose scout may not be known as a follower yet.
    essence = gist(page) if due and all(state.watch.reads_only_text is not False for state in due) else None
    if (
        copy
        and essence
        and essence == copy.gist
        and found != copy.passed_over  # the same bytes twice are worth storing, for their validators
        and copy.snapshot > number_at(page.fetched_at - LONGEST_UNSTORED)
        and backend.store.is_read_only_as_text(source.key)
    ):
        return replace(copy, passed_over=found)
    backend.archive.save_snapshot(source.key, number, page)
    return Copy(snapshot=number, digest=found, validators=reply.validators, gist=essence)


def snapshot_of(backend: Backend, source: str, number: int) -> URLData:
    return backend.archive.snapshot(source, number) or give_up_copy(backend, source, number)


def give_up_copy(backend: Backend, source: str, number: int) -> NoReturn:
    """Otherwise 304s would point at the missing copy until the source next changed."""
    backend.store.source(source).update(
        lambda state: replace(state, copy=None) if state and state.copy and state.copy.snapshot == number else None
    )
    raise CheckError("the stored copy is gone; the next check fetches it again")
