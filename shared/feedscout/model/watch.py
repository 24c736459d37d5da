"""The watch: one user's interest in one address."""

import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from feedscout.errors import InputError
from feedscout.model.credentials import Value, references_in
from feedscout.model.headers import plain_headers
from feedscout.model.records import fingerprint
from feedscout.model.source import Source
from feedscout.model.triggers import Timetable
from feedscout.text.address import host_of, without_fragment
from feedscout.text.strings import composed

DEFAULT_OWNER = "default"

Step = str | dict[str, Any]
"""A filter or module as a watch document names it: `name`, or `{name: options}`."""


@dataclass(frozen=True, order=True)
class WatchRef:
    owner: str
    id: str

    def __str__(self) -> str:
        return f"{self.owner}/{self.id}"


@dataclass(frozen=True, kw_only=True)
class UserURL:
    """A watch whose document passed validation. `feedscout.document` makes these."""

    owner: str
    id: str
    url: str
    title: str | None = None
    tags: tuple[str, ...] = ()
    triggers: tuple[str, ...] = ("every 1h",)
    timezone: str = "UTC"
    always_refresh: bool = False
    check_embedded_resources: bool = False
    paused: bool = False
    method: str = "GET"
    headers: dict[str, Value] = field(default_factory=dict, repr=False)
    body: str | None = None
    login: dict[str, Any] | None = field(default=None, repr=False)
    filters: tuple[Step, ...] = ()
    module: Step = "auto"
    trusted: bool = False
    """The operator typed this address into the local CLI, so its host may be private."""
    login_hash: str = ""
    """Names its credentials in the vault. The sync stage sets it."""
    reads_only_text: bool | None = None
    """Whether all its filters and its module say so. Stored, because the fetch function cannot afford to import them.

    None in a state that release 0.1.0 wrote; the source's follower rows have the answer then.
    """

    @property
    def ref(self) -> WatchRef:
        return WatchRef(self.owner, self.id)

    @cached_property
    def source(self) -> Source:
        return Source(
            url=without_fragment(self.url),
            method=self.method,
            headers=plain_headers(self.headers),
            body=self.body,
            login_hash=self.login_hash,
            trusted=self.trusted,
            is_file=name_of(self.module) == "file",
        )

    @property
    def typed_hosts(self) -> frozenset[str]:
        """Those that may be private."""
        sign_in = (self.login or {}).get("form", {}).get("url", self.url)
        return frozenset(map(host_of, (self.url, sign_in)) if self.trusted else ())

    @property
    def secret_names(self) -> frozenset[str]:
        return frozenset(
            (*references_in(self.login), *(name for value in self.headers.values() for name in references_in(value)))
        )

    @cached_property
    def recipe(self) -> str:
        """Changes with any setting that changes what a fetch means to this watch."""
        return fingerprint(self.source.key, self.filters, self.module, self.check_embedded_resources)

    @property
    def timetable(self) -> Timetable:
        # Seeded by address: watches of different pages spread out, and watches of one page fire together.
        return Timetable(triggers=self.triggers, timezone=self.timezone, seed=fingerprint(self.source.url))


def name_of(step: Step) -> str:
    return step if isinstance(step, str) else next(iter(step))


def checked_name(name: str) -> str:
    """A watch's id or a user's name. Both stand in table keys and on command lines."""
    name = composed(name)
    if not re.fullmatch(r"\w[\w.@-]{0,63}", name.strip()):
        raise InputError(f"{name[:70]!r} must be 1 to 64 letters, digits, or . _ @ - after the first")
    return name.strip()
