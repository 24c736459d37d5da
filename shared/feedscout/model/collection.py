"""Defines the stored state of a feed that mixes watches."""

from dataclasses import dataclass, field
from datetime import datetime

from feedscout.model.records import stored_as


@dataclass(frozen=True, kw_only=True)
class Collection:
    """The feed of a tag, or of all of a user's watches."""

    uid: str
    feed_token: str
    retired_tokens: tuple[str, ...] = ()
    feed_version: int = field(default=1, metadata=stored_as("edition"))
    entries: tuple[str, ...] = ()
    """`uid/key` of each entry, newest first."""
    has_files: bool = False
    summarised_until: datetime | None = None
    """The end of the last week whose minor changes were gathered into an entry."""
