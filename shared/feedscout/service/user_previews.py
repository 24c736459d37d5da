"""The logins that a site has refused in a user's previews. Sending one again and again would lock the account."""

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
from feedscout.service.member import Member
from feedscout.service.preview import Found, find_file, first_review, preview_fetcher
from feedscout.text.strings import moment

PREVIEW_HOLD = timedelta(minutes=30)
_KEPT = 50


@dataclass(frozen=True)
class _Refusal:
    login_hash: str
    error: str
    until: datetime


@dataclass(frozen=True)
class _Refusals:
    latest: tuple[_Refusal, ...] = ()


@contextmanager
def minding_refusals(backend: Backend, owner: str, login_hash: str) -> Iterator[None]:
    """Around a preview's requests. The wait of a saved watch with the same login binds them too."""
    if not login_hash:
        yield
        return
    cell, session = Cell(backend.table, refusals_key(owner), _Refusals), backend.secret_store.session(login_hash)
    known = list((cell.get() or _Refusals()).latest)
    if session.refusal and session.held_until:
        known.append(_Refusal(login_hash, str(LoginError(session.refusal)), session.held_until))
    for each in known:
        if each.login_hash == login_hash and backend.now() < each.until:
            raise CheckError(f"{each.error}; no preview sends this login again before {moment(each.until)}")
    try:
        yield
    except LoginError as error:
        if error.held_until:
            new = _Refusal(login_hash, str(error), backend.now() + PREVIEW_HOLD)
            cell.update(lambda old: _Refusals((*(old.latest if old else ()), new)[-_KEPT:]))
        raise


def refusals_key(owner: str) -> Key:
    return Key(f"rate#{owner}", "refusals")


KEPT_PAGES = 5
SEARCH_TIME = timedelta(seconds=15)
_NAME = re.compile(r"\d{14}-[0-9a-f]{32}")


@dataclass(frozen=True, kw_only=True)
class Trial:
    name: str | None = None
    """Of the kept page."""
    page: URLData | None = None
    review: Review | None = None
    file: Found | None = None
    error: str | None = None
    """Why the first check would fail."""


class Trials:
    def __init__(self, member: Member) -> None:
        self._member, self._backend = member, member.backend
        self._folder = _folder(member.user.name)

    def run(self, watch: UserURL, shown: str | None = None) -> Trial:
        """`shown` names the page that the user has before them. It is used again if it is this watch's."""
        backend, credentials = self._backend, self._member.account.secrets.credentials_of(watch)
        self._member.spend(1)
        login_hash, ending = self._marks(watch, credentials)
        refusals = partial(minding_refusals, backend, watch.owner, login_hash)
        name = page = None
        try:
            if watch.source.is_file:
                with refusals(), respecting_rate_limits(backend, watch.url):
                    found = find_file(
                        watch,
                        credentials,
                        backend.settings,
                        backend.now,
                        within=SEARCH_TIME,
                        make_fetcher=backend.make_fetcher,
                    )
                return Trial(file=found)
            fetcher, source = preview_fetcher(
                watch, credentials, backend.settings, backend.now, watch.typed_hosts, backend.make_fetcher
            )
            with closing(fetcher):
                kept = self._recent(source, ending, shown)
                with nullcontext() if kept else refusals():
                    name, page = kept or self._fetched(fetcher, source, ending)
                further = linked_pages(backend, fetcher, replace(watch, login_hash=source.login_hash))
                needs_session = bool(kept and credentials and module_of(credentials.login).signs_in)

                def signed_in_further(url: str) -> URLData:
                    """A kept page comes with no session, and a further page never opens one."""
                    nonlocal needs_session
                    if needs_session:
                        needs_session = False
                        with refusals(), respecting_rate_limits(backend, source.url):
                            fetcher.fetch(source, None)
                    return further(url)

                review = first_review(watch, page, signed_in_further)
        except CheckError as error:
            return Trial(name=name, page=page, error=str(error))
        return Trial(name=name, page=page, review=review)

    def may_run_unasked(self, watch: UserURL, shown: str) -> bool:
        """While the user is still editing, a login may be half typed. So it is sent only when they ask."""
        login_hash, ending = self._marks(watch, self._member.account.secrets.credentials_of(watch))
        return not login_hash or (not watch.source.is_file and shown.endswith(ending) and shown in self._names())

    def page(self, name: str) -> URLData | None:
        data = self._backend.bucket.get(self._folder + name) if _NAME.fullmatch(name) else None
        return unpack(data) if data else None

    def linked(self, page: URLData, urls: Sequence[str]) -> Iterator[URLData]:
        """Those that load, with no login. A page's style sheets come this way."""
        backend = self._backend
        self._member.spend(1)
        with closing(backend.make_fetcher(backend.settings, backend.now, frozenset(), None)) as fetcher:
            further = LinkedPages(fetcher, backend.settings, Source(url=page.url), backend.now, backend.sleep)
            for url in urls:
                with suppress(CheckError), respecting_rate_limits(backend, url):
                    yield further(url)

    def _marks(self, watch: UserURL, credentials: Credentials | None) -> tuple[str, str]:
        """The hash of its login, if any, and what the names of its kept pages end with."""
        login_hash = self._backend.secret_store.login_hash(credentials) if credentials else ""
        return login_hash, fingerprint(watch.source.key, login_hash)

    def _recent(self, source: Source, ending: str, shown: str | None) -> tuple[str, URLData] | None:
        backend = self._backend
        earliest = f"{number_at(backend.now() - backend.settings.period_for(source.url)):014}"
        for name in reversed(self._names()):
            if name.endswith(ending) and (name == shown or name[:14] > earliest) and (page := self.page(name)):
                return name, page
        return None

    def _fetched(self, fetcher: Fetcher, source: Source, ending: str) -> tuple[str, URLData]:
        backend, page = self._backend, self._checked_lately(source)
        if page is None:
            with respecting_rate_limits(backend, source.url):
                page = fetch_page(fetcher, source)
        name = f"{number_at(backend.now()):014}-{ending}"
        backend.bucket.put(self._folder + name, pack(page))
        backend.bucket.delete(self._folder + old for old in self._names()[:-KEPT_PAGES])
        return name, page

    def _checked_lately(self, source: Source) -> URLData | None:
        """The minimum period holds for a preview too."""
        backend = self._backend
        state = backend.store.source(source.key).get()
        if not (
            state and state.latest and state.min_period_end(backend.settings.period_for(source.url), backend.now())
        ):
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
