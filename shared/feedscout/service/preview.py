"""What a watch would see and say, from one fetch. It stores nothing."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime

from feedscout.embedded.inspection import Viewer
from feedscout.model.credentials import Credentials, Session
from feedscout.model.resources import Resource
from feedscout.model.settings import Settings
from feedscout.model.source import Source
from feedscout.model.urldata import URLData
from feedscout.model.watch import UserURL
from feedscout.modules.review import Review, review
from feedscout.web.client import Client
from feedscout.web.further import FurtherPages
from feedscout.web.porter import Access


@dataclass
class _Pocket:
    """A keyring for one login, in memory."""

    held: Credentials
    kept: Session

    def credentials(self, login_hash: str) -> Credentials:
        return self.held

    def session(self, login_hash: str) -> Session:
        return self.kept

    def keep(self, login_hash: str, session: Session) -> None:
        self.kept = session


def passing_client(
    watch: UserURL,
    credentials: Credentials | None,
    settings: Settings,
    now: Callable[[], datetime],
    hosts: frozenset[str],
) -> tuple[Client, Source]:
    """For a watch that is not saved, and so has no session."""
    access = Access(_Pocket(credentials, Session()), now()) if credentials else None
    return Client(settings, now, hosts, access), replace(watch.source, login_hash="unsaved" if credentials else "")


def preview(
    watch: UserURL, credentials: Credentials | None, settings: Settings, now: Callable[[], datetime]
) -> tuple[URLData, Review]:
    """Of a page, not a file. Raises CheckError as its first check would."""
    client, source = passing_client(watch, credentials, settings, now, watch.typed_hosts)
    with closing(client):
        page = client.fetch(source, None).page
        assert page, "the request was not conditional"
        further = FurtherPages(client, settings, source, now, time.sleep)
        return page, review(watch, page, None, further, Viewer(_unloaded))


def _unloaded(urls: Sequence[str]) -> list[Resource]:
    """A preview lists the pictures and downloads none."""
    return [Resource(url) for url in urls]
