"""Previews a watch for a signed-in user, within their rate and the site's limits.

It keeps the last few fetched pages, so that editing a filter needs no new fetch. It also remembers the logins that a
site refused, since sending one again and again would lock the account.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import partial

from feedscout.errors import CheckError, LoginError
from feedscout.fetch.fetcher import Fetcher, fetch_page
from feedscout.fetch.linked_pages import LinkedPages
from feedscout.logins import module_of
from feedscout.model.credentials import Credentials
from feedscout.model.records import fingerprint
from feedscout.model.source import Source, number_at
from feedscout.model.urldata import URLData, pack, unpack
from feedscout.model.watch import UserURL
from feedscout.modules.review import Review
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import Key
from feedscout.pipeline.process import linked_pages
from feedscout.pipeline.rate_limits import respecting_rate_limits
from feedscout.pipeline.store import Cell
from feedscout.service.account import Account
from feedscout.service.preview import Found, find_file, first_review, preview_fetcher
from feedscout.service.request_limits import count_fetches, rate_partition
from feedscout.text.strings import moment

PREVIEW_HOLD = timedelta(minutes=30)
_KEPT_REFUSALS = 50
KEPT_PAGES = 5
SEARCH_TIME = timedelta(seconds=15)
_PAGE_NAME = re.compile(r"\d{14}-[0-9a-f]{32}")


@dataclass(frozen=True)
class _RefusedLogin:
    login_hash: str
    error: str
    until: datetime


@dataclass(frozen=True)
class _RefusedLogins:
    latest: tuple[_RefusedLogin, ...] = ()


@contextmanager
def _without_refused_logins(backend: Backend, owner: str, login_hash: str) -> Iterator[None]:
    """Raises CheckError if the site lately refused this login, in a preview or a check. Records a new refusal."""
    if not login_hash:
        yield
        return
    cell = Cell(backend.table, Key(rate_partition(owner), "refusals"), _RefusedLogins)
    session = backend.secret_store.session(login_hash)
    known = list((cell.get() or _RefusedLogins()).latest)
    if session.refusal and session.held_until:
        known.append(_RefusedLogin(login_hash, str(LoginError(session.refusal)), session.held_until))
    for each in known:
        if each.login_hash == login_hash and backend.now() < each.until:
            raise CheckError(f"{each.error}; no preview sends this login again before {moment(each.until)}")
    try:
        yield
    except LoginError as error:
        if error.held_until:
            new = _RefusedLogin(login_hash, str(error), backend.now() + PREVIEW_HOLD)
            cell.update(lambda old: _RefusedLogins((*(old.latest if old else ()), new)[-_KEPT_REFUSALS:]))
        raise


@dataclass(frozen=True, kw_only=True)
class PreviewResult:
    name: str | None = None
    """The name under which the page is kept."""
    page: URLData | None = None
    review: Review | None = None
    file: Found | None = None
    error: str | None = None
    """Why the first check would fail."""


class UserPreviews:
    """Runs one user's previews."""

    def __init__(self, backend: Backend, account: Account) -> None:
        self._account, self._backend = account, backend
        self._folder = _folder(account.owner)

    def run(self, watch: UserURL, shown: str | None = None) -> PreviewResult:
        """Previews the watch. `shown` names the kept page that the user sees, which is reused if it is this watch's."""
        backend, credentials = self._backend, self._account.secrets.credentials_of(watch)
        count_fetches(backend, self._account.owner, 1)
        login_hash, suffix = self._hashes(watch, credentials)
        refusals = partial(_without_refused_logins, backend, watch.owner, login_hash)
        settings, now, make_fetcher = backend.settings, backend.now, backend.make_fetcher
        name = page = None
        try:
            if watch.source.is_file:
                with refusals(), respecting_rate_limits(backend, watch.url):
                    found = find_file(watch, credentials, settings, now, within=SEARCH_TIME, make_fetcher=make_fetcher)
                return PreviewResult(file=found)
            fetcher, source = preview_fetcher(watch, credentials, settings, now, watch.typed_hosts, make_fetcher)
            with closing(fetcher):
                kept = self._kept_page(source, suffix, shown)
                with nullcontext() if kept else refusals():
                    name, page = kept or self._fetch_and_keep(fetcher, source, suffix)
                further = linked_pages(backend, fetcher, replace(watch, login_hash=source.login_hash))
                needs_session = bool(kept and credentials and module_of(credentials.login).signs_in)

                def signed_in_further(url: str) -> URLData:
                    """Fetches a linked page, signing in first, since a kept page comes with no session."""
                    nonlocal needs_session
                    if needs_session:
                        needs_session = False
                        with refusals(), respecting_rate_limits(backend, source.url):
                            fetcher.fetch(source, None)
                    return further(url)

                review = first_review(watch, page, signed_in_further)
        except CheckError as error:
            return PreviewResult(name=name, page=page, error=str(error))
        return PreviewResult(name=name, page=page, review=review)

    def may_run_unasked(self, watch: UserURL, shown: str) -> bool:
        """Whether to preview without being asked. A login may be half typed, so a new one is not sent unasked."""
        login_hash, suffix = self._hashes(watch, self._account.secrets.credentials_of(watch))
        return not login_hash or (not watch.source.is_file and shown.endswith(suffix) and shown in self._names())

    def page(self, name: str) -> URLData | None:
        data = self._backend.bucket.get(self._folder + name) if _PAGE_NAME.fullmatch(name) else None
        return unpack(data) if data else None

    def linked(self, page: URLData, urls: Sequence[str]) -> Iterator[URLData]:
        """Fetches files that the page links to, such as style sheets, with no login. Skips those that fail."""
        backend = self._backend
        count_fetches(backend, self._account.owner, 1)
        with closing(backend.make_fetcher(backend.settings, backend.now, frozenset(), None)) as fetcher:
            further = LinkedPages(fetcher, backend.settings, Source(url=page.url), backend.now, backend.sleep)
            for url in urls:
                with suppress(CheckError), respecting_rate_limits(backend, url):
                    yield further(url)

    def _hashes(self, watch: UserURL, credentials: Credentials | None) -> tuple[str, str]:
        """The hash of its login, if any, and what the names of its kept pages end with."""
        login_hash = self._backend.secret_store.login_hash(credentials) if credentials else ""
        return login_hash, fingerprint(watch.source.key, login_hash)

    def _kept_page(self, source: Source, suffix: str, shown: str | None) -> tuple[str, URLData] | None:
        backend = self._backend
        earliest = f"{number_at(backend.now() - backend.settings.period_for(source.url)):014}"
        for name in reversed(self._names()):
            if name.endswith(suffix) and (name == shown or name[:14] > earliest) and (page := self.page(name)):
                return name, page
        return None

    def _fetch_and_keep(self, fetcher: Fetcher, source: Source, suffix: str) -> tuple[str, URLData]:
        backend, page = self._backend, self._recent_snapshot(source)
        if page is None:
            with respecting_rate_limits(backend, source.url):
                page = fetch_page(fetcher, source)
        name = f"{number_at(backend.now()):014}-{suffix}"
        backend.bucket.put(self._folder + name, pack(page))
        backend.bucket.delete(self._folder + old for old in self._names()[:-KEPT_PAGES])
        return name, page

    def _recent_snapshot(self, source: Source) -> URLData | None:
        """The page that a check fetched within the minimum period, which holds for a preview too."""
        backend = self._backend
        state, period = backend.store.source(source.key).get(), backend.settings.period_for(source.url)
        if not (state and state.latest and state.min_period_end(period, backend.now())):
            return None
        if state.latest.snapshot is None:
            raise CheckError(state.latest.error)
        return backend.archive.snapshot(source.key, state.latest.snapshot)

    def _names(self) -> list[str]:
        return [key.removeprefix(self._folder) for key in self._backend.bucket.keys(self._folder)]


def forget_previews(backend: Backend, owner: str) -> None:
    backend.bucket.delete(backend.bucket.keys(_folder(owner)))


def _folder(owner: str) -> str:
    return f"previews/{fingerprint('previews', owner)}/"
