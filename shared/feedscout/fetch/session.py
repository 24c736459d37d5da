"""Keeps a source's login session, for any fetcher.

It signs in only after the site has ended the session, at most once a check, and not soon after a refusal.
"""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from http import HTTPStatus
from typing import Generic, Protocol, TypeVar

from feedscout.errors import CheckError, LoginError
from feedscout.fetch.fetcher import LoginContext, Purpose, StatusError
from feedscout.logins.base import Browse, LoginModule, LoginRefusedError
from feedscout.logins.detect import LoginStatus, SignedOutClue, signed_out_clues
from feedscout.model.credentials import FIRST_HOLD, MANUAL_TRIES, MAX_SECRET_BYTES, Cookie, Session
from feedscout.model.records import fingerprint, to_record
from feedscout.model.source import Source
from feedscout.model.urldata import URLData
from feedscout.text.strings import one_line

T = TypeVar("T")

_WAIT_AFTER_CRASH = timedelta(minutes=10)
"""How long a sign-in whose worker died blocks the next. Each redelivery would otherwise send the password again."""
_MAYBE_SIGNED_OUT = (404, 419, 440)
"""Statuses that may mean an ended session: some sites answer 404 when signed out; 419 is Laravel's, 440 IIS's."""
_NAME_LENGTH = 10


class SignedOutError(CheckError):
    """The reply is a sign-in page, or the page as a signed-out visitor sees it."""


@dataclass(frozen=True)
class _Appearance:
    """How a watched page appeared when the session last opened it."""

    is_signed_in: bool = True
    """False for a page that offers to sign in even then."""
    clues: frozenset[SignedOutClue] = frozenset()


class Auth(Protocol):
    """A fetcher's side of one login: where its credentials go, and the cookies that the fetcher holds for it."""

    login: LoginModule
    origin: str

    def covers(self, url: str) -> bool:
        """Whether the credentials were given for this address."""

    @property
    def cookies(self) -> tuple[Cookie, ...]: ...

    def restore(self, cookies: Iterable[Cookie]) -> None: ...


A = TypeVar("A", bound=Auth)


class LoginSession(Generic[A]):
    """Runs one login's requests, and signs in when their replies call for it."""

    def __init__(self, context: LoginContext, login_hash: str, auth: A, now: Callable[[], datetime]) -> None:
        self._context, self._hash, self._now = context, login_hash, now
        self.auth = auth
        self._login = self.auth.login
        self._has_session = self._login.has_password or self._login.keeps_cookies
        self._session = context.store.session(login_hash) if self._has_session else Session()
        self.auth.restore(self._session.cookies)
        self._is_confirmed = self._is_retry = False
        self._appearance: _Appearance | None = None

    def run(self, source: Source, purpose: Purpose, request: Callable[[], T], browse: Browse) -> T:
        """Makes a request, which must hand its reply to `check_reply`. Raises LoginError, or the request's errors."""
        if self._login.has_password and not self._session.is_open and self.auth.covers(source.url):
            self._require_no_lockout()
            if self._login.signs_in and purpose is not Purpose.LINKED:
                self._sign_in(browse)
        for is_last in (False, True):
            self._appearance, self._is_retry = None, is_last
            try:
                result = request()
                break
            except (SignedOutError, StatusError) as error:
                if self._is_denied(error):
                    if is_last or not self._renewed(purpose, browse):
                        raise self._error_for(source, purpose, error) from None
                elif not (self._may_mean_signed_out(source, purpose, error) and self._renewed(purpose, browse)):
                    raise
        if purpose is Purpose.WATCHED and self.auth.covers(source.url):
            # A 304 shows no page, so the last appearance stands.
            appearance = self._appearance or _last_appearance(self._session, source.url) or _Appearance()
            self._save(_with_appearance(self._session, source.url, appearance))
        return result

    def check_reply(self, source: Source, purpose: Purpose, reply: URLData | str) -> None:
        """Raises SignedOutError if a page, or the address that a redirect leads to, shows that we are signed out."""
        login, url = self._login, reply if isinstance(reply, str) else reply.url
        if not self.auth.covers(source.url):
            return
        if url != source.url and login.leads_to_sign_in(url) and not login.leads_to_sign_in(source.url):
            raise SignedOutError("the site sent us to its sign-in page")
        if isinstance(reply, str):
            return
        status = login.status(reply, is_watched=purpose is Purpose.WATCHED and not source.is_file)
        if status is LoginStatus.OUT:
            raise SignedOutError("the site shows its sign-in form, or not the text of `signed_in`")
        if purpose is Purpose.WATCHED:
            self._appearance = self._accepted_appearance(source, reply, status)

    def save_cookies(self) -> None:
        """Saves the cookies that the site has renewed."""
        self._save(self._session)

    def _accepted_appearance(self, source: Source, page: URLData, status: LoginStatus) -> _Appearance:
        """Compares the page with how it last appeared, and raises SignedOutError if the session seems to have ended.

        A page that is doubtful even right after signing in is so for every member, and is accepted.
        """
        login, last = self._login, _last_appearance(self._session, source.url)
        is_usual = (not last.is_signed_in or self._is_confirmed) if last else (self._has_tried or not login.signs_in)
        if status is LoginStatus.DOUBTFUL and not is_usual:
            raise SignedOutError("the page offers to sign in, as it did not before")
        is_guessed = login.keeps_cookies and not login.has_proof and not source.is_file
        appearance = _Appearance(
            status is LoginStatus.IN, signed_out_clues(page, source.url) if is_guessed else frozenset()
        )
        new = appearance.clues - _usual_clues(self._session, source.url)
        has_lost_sign_out = last is not None and SignedOutClue.NO_SIGN_OUT in new
        is_quietly_refused = has_lost_sign_out and SignedOutClue.HINT in new and not self._is_confirmed
        # Signing in again settles a new clue. A cookies login cannot do that, so for it only the surest clue counts.
        if (is_quietly_refused or (new and self._may_renew)) if login.signs_in else has_lost_sign_out:
            raise SignedOutError("the page no longer looks as it does to a member")
        return appearance

    def _may_mean_signed_out(self, source: Source, purpose: Purpose, error: CheckError) -> bool:
        is_odd = isinstance(error, StatusError) and error.status in _MAYBE_SIGNED_OUT and self.auth.covers(error.url)
        return is_odd and purpose is Purpose.WATCHED and not source.is_file and self._may_renew

    @property
    def _may_renew(self) -> bool:
        return self._login.signs_in and not (self._is_retry or self._has_tried)

    def _is_denied(self, error: CheckError) -> bool:
        if not isinstance(error, StatusError):
            return True
        is_denial = error.status == HTTPStatus.UNAUTHORIZED or (
            error.status == HTTPStatus.FORBIDDEN and self._login.keeps_cookies
        )
        return is_denial and not error.is_bot_check and self.auth.covers(error.url)

    @property
    def _has_tried(self) -> bool:
        tried = self._session.tried_at
        return tried is not None and self._context.since <= tried <= self._now()

    def _renewed(self, purpose: Purpose, browse: Browse) -> bool:
        """Gets a new session if it may, and returns whether it did."""
        if not self._login.signs_in:
            return False
        old, self._session = self._session, self._context.store.session(self._hash)
        if self._session.is_open and self._session.tried_at != old.tried_at:  # another worker has signed in
            self.auth.restore(self._session.cookies)
            return True
        if purpose is Purpose.LINKED or (self._has_tried and self._session.is_open):
            return False
        self._require_no_lockout()
        self._sign_in(browse)
        return True

    def _require_no_lockout(self) -> None:
        session = self._session
        is_held = session.held_until is not None and self._now() < session.held_until
        may_pass = self._context.is_manual and session.refusals < MANUAL_TRIES
        if session.refusal and (self._has_tried or (is_held and not may_pass)):
            raise LoginError(session.refusal, session.held_until)

    def _sign_in(self, browse: Browse) -> None:
        before = replace(self._session, is_open=False, tried_at=self._now(), held_until=None)
        self._save(replace(before, refusal="a sign-in did not finish", held_until=self._now() + _WAIT_AFTER_CRASH))
        try:
            self._is_confirmed = self._login.sign_in(browse, self.auth.origin, self._now)
        except LoginRefusedError as refusal:
            raise self._refused(str(refusal)) from None
        except CheckError as error:
            self._save(replace(before, refusal=one_line(str(error), 200)))
            if isinstance(error, StatusError) and (error.is_rate_limit or error.retry_after):
                raise
            raise LoginError(str(error)) from None
        self._save(replace(before, is_open=True, refusal=None))

    def _error_for(self, source: Source, purpose: Purpose, error: CheckError) -> CheckError:
        """The error for a denied request. It blames the login only on evidence, as that stops its other watches."""
        login, pages = self._login, self._session.pages
        may_be_missing = isinstance(error, StatusError) and login.keeps_cookies and source.is_file
        may_be_closed = purpose is Purpose.CRAWL and (login.signs_in or not login.has_password or bool(pages))
        if purpose is Purpose.LINKED or may_be_closed or may_be_missing:
            return error
        if not login.has_password:
            return LoginError(f"{login.refusal} ({error})")
        if self._is_confirmed or (pages and _last_appearance(self._session, source.url) is None):
            held_until = None if login.signs_in else self._now() + FIRST_HOLD
            return LoginError(f"the login works, but not for this address ({error})", held_until)
        return self._refused(f"{login.refusal} ({error})")

    def _refused(self, reason: str) -> LoginError:
        self._save(self._session.refused(reason, self._now()))
        return LoginError(reason, self._session.held_until)

    def _save(self, session: Session) -> None:
        session = _within_size_limit(replace(session, cookies=self.auth.cookies))
        if self._has_session and session != self._session:
            # A worker that only read pages must not undo a later sign-in or refusal.
            is_stale = session.tried_at == self._session.tried_at != self._context.store.session(self._hash).tried_at
            if not is_stale:
                self._context.store.save_session(self._hash, session)
        self._session = session


def _within_size_limit(session: Session) -> Session:
    """Drops the largest cookies until the session fits the vault. At worst, every check then signs in."""
    while session.cookies and len(json.dumps(to_record(session))) > MAX_SECRET_BYTES:
        largest = max(session.cookies, key=lambda cookie: len(cookie.name + (cookie.value or "")))
        session = replace(session, cookies=tuple(cookie for cookie in session.cookies if cookie != largest))
    return session


def _last_appearance(session: Session, url: str) -> _Appearance | None:
    key = _page_key(session, url)
    return _Appearance(session.pages[key], frozenset(map(SignedOutClue, key[_NAME_LENGTH:]))) if key else None


def _usual_clues(session: Session, url: str) -> frozenset[SignedOutClue]:
    """The clues that are normal for a page. A new page should offer to sign out if another of the site's does."""
    if appearance := _last_appearance(session, url):
        return appearance.clues
    is_offered = any(SignedOutClue.NO_SIGN_OUT not in key[_NAME_LENGTH:] for key in session.pages)
    return frozenset(() if is_offered else (SignedOutClue.NO_SIGN_OUT,))


def _with_appearance(session: Session, url: str, appearance: _Appearance) -> Session:
    """Records how a page appeared. A session must fit the vault, so the clues are letters after the page's name."""
    old, new = _page_key(session, url), _page_name(url) + "".join(sorted(appearance.clues))
    pages = {key: value for key, value in session.pages.items() if key != old or key == new}
    return replace(session, pages=pages).opened(new, appearance.is_signed_in)


def _page_key(session: Session, url: str) -> str | None:
    name = _page_name(url)
    return next((key for key in session.pages if key.startswith(name)), None)


def _page_name(url: str) -> str:
    return fingerprint(url)[:_NAME_LENGTH]
