"""When to sign in: only when the site has signed us out, once a check at most, and not soon after a refusal."""

import json
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from enum import Enum, auto
from http import HTTPStatus
from typing import Protocol, TypeVar

from feedscout.errors import CheckError, LoginError
from feedscout.fetch.http_request import Identity
from feedscout.fetch.http_response import StatusError
from feedscout.logins.base import Browse, LoginModule, LoginRefusedError
from feedscout.logins.detect import LoginStatus, SignedOutClue, signed_out_clues
from feedscout.model.credentials import FIRST_HOLD, MANUAL_TRIES, MAX_SECRET_BYTES, Credentials, Session
from feedscout.model.records import fingerprint, to_record
from feedscout.model.source import Source
from feedscout.model.urldata import URLData
from feedscout.text.strings import one_line

T = TypeVar("T")

_UNFINISHED = timedelta(minutes=10)
"""The hold that a sign-in leaves if its worker dies. Each redelivery would otherwise send the password again."""
_MAYBE_SIGNED_OUT = (404, 419, 440)
"""Some sites tell a stranger that a page does not exist. The others are Laravel's and IIS's for an ended session."""
_NAME_LENGTH = 10


class SignedOutError(CheckError):
    """The reply is a sign-in page, or the page as a stranger sees it."""


@dataclass(frozen=True)
class Look:
    is_signed_in: bool = True
    """False for a page that offers to sign in even then."""
    clues: frozenset[SignedOutClue] = frozenset()


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """How far this check has got with signing in."""

    has_tried: bool
    is_confirmed: bool
    may_renew: bool


def accepted_look(
    login: LoginModule, session: Session, source: Source, page: URLData, status: LoginStatus, attempt: Attempt
) -> Look:
    """Raises SignedOutError. A page that looks doubtful even right after signing in looks so to every member."""
    last = last_look(session, source.url)
    is_usual = (not last.is_signed_in or attempt.is_confirmed) if last else (attempt.has_tried or not login.signs_in)
    if status is LoginStatus.DOUBTFUL and not is_usual:
        raise SignedOutError("the page offers to sign in, as it did not before")
    is_guessed = login.keeps_cookies and not login.has_proof and not source.is_file
    look = Look(status is LoginStatus.IN, signed_out_clues(page, source.url) if is_guessed else frozenset())
    new = look.clues - _usual_clues(session, source.url)
    has_lost_sign_out = last is not None and SignedOutClue.NO_SIGN_OUT in new
    is_quietly_refused = has_lost_sign_out and SignedOutClue.HINT in new and not attempt.is_confirmed
    # Signing in again settles a new misgiving. Cookies cannot, so for them only the surest one counts.
    if (is_quietly_refused or (new and attempt.may_renew)) if login.signs_in else has_lost_sign_out:
        raise SignedOutError("the page no longer looks as it does to a member")
    return look


def last_look(session: Session, url: str) -> Look | None:
    key = _key_of(session, url)
    return Look(session.pages[key], frozenset(map(SignedOutClue, key[_NAME_LENGTH:]))) if key else None


def _usual_clues(session: Session, url: str) -> frozenset[SignedOutClue]:
    """A page that is new to the session should offer to sign out if another of the site's does."""
    if look := last_look(session, url):
        return look.clues
    is_offered = any(SignedOutClue.NO_SIGN_OUT not in key[_NAME_LENGTH:] for key in session.pages)
    return frozenset(() if is_offered else (SignedOutClue.NO_SIGN_OUT,))


def with_look(session: Session, url: str, look: Look) -> Session:
    """A session must fit a vault's entry, so the misgivings are letters after the page's name."""
    old, new = _key_of(session, url), _name(url) + "".join(sorted(look.clues))
    pages = {key: value for key, value in session.pages.items() if key != old or key == new}
    return replace(session, pages=pages).opened(new, look.is_signed_in)


def _key_of(session: Session, url: str) -> str | None:
    name = _name(url)
    return next((key for key in session.pages if key.startswith(name)), None)


def _name(url: str) -> str:
    return fingerprint(url)[:_NAME_LENGTH]


class Keyring(Protocol):
    """Its faults are PlatformErrors."""

    def credentials(self, login_hash: str) -> Credentials: ...

    def session(self, login_hash: str) -> Session: ...

    def keep(self, login_hash: str, session: Session) -> None: ...


@dataclass(frozen=True)
class Access:
    """A keyring, and the check that it is used for."""

    secret_store: Keyring
    since: datetime
    is_manual: bool = False


class Purpose(Enum):
    WATCHED = auto()
    CRAWL = auto()
    """Parts of a site may be closed to this user, which says nothing of the login."""
    ASIDE = auto()
    """A picture or a further page. It uses the session, and never signs in."""


class Porter:
    """Sees one login's requests through."""

    def __init__(self, access: Access, login_hash: str, now: Callable[[], datetime]) -> None:
        self._access, self._hash, self._now = access, login_hash, now
        self.identity = Identity(access.secret_store.credentials(login_hash))
        self._login = self.identity.login
        self._has_session = self._login.has_password or self._login.keeps_cookies
        self._session = access.secret_store.session(login_hash) if self._has_session else Session()
        self.identity.restore(self._session.cookies)
        self._is_confirmed = self._is_retry = False
        self._look: Look | None = None

    def enter(self, source: Source, purpose: Purpose, request: Callable[[], T], browse: Browse) -> T:
        """`request` hands what it gets to `judge`. Raises LoginError, or the request's own errors."""
        if self._login.has_password and not self._session.is_open and self.identity.covers(source.url):
            self._require_leave()
            if self._login.signs_in and purpose is not Purpose.ASIDE:
                self._sign_in(browse)
        for is_last in (False, True):
            self._look, self._is_retry = None, is_last
            try:
                result = request()
                break
            except (SignedOutError, StatusError) as error:
                if self._is_turned_away(error):
                    if is_last or not self._renewed(purpose, browse):
                        raise self._verdict(source, purpose, error) from None
                elif not (self._may_hide_a_page(source, purpose, error) and self._renewed(purpose, browse)):
                    raise
        if purpose is Purpose.WATCHED and self.identity.covers(source.url):
            look = self._look or last_look(self._session, source.url) or Look()  # a 304 shows nothing
            self._keep(with_look(self._session, source.url, look))
        return result

    def judge(self, source: Source, purpose: Purpose, reply: URLData | str) -> None:
        """Of a page, or of where a redirect leads."""
        login, url = self._login, reply if isinstance(reply, str) else reply.url
        if not self.identity.covers(source.url):
            return
        if url != source.url and login.leads_to_sign_in(url) and not login.leads_to_sign_in(source.url):
            raise SignedOutError("the site sent us to its sign-in page")
        if isinstance(reply, str):
            return
        status = login.status(reply, is_watched=purpose is Purpose.WATCHED and not source.is_file)
        if status is LoginStatus.OUT:
            raise SignedOutError("the site shows its sign-in form, or not the text of `signed_in`")
        if purpose is Purpose.WATCHED:
            attempt = Attempt(has_tried=self._has_tried, is_confirmed=self._is_confirmed, may_renew=self._may_renew)
            self._look = accepted_look(login, self._session, source, reply, status, attempt)

    def leave(self) -> None:
        """Keeps the cookies that the site has renewed."""
        self._keep(self._session)

    def _may_hide_a_page(self, source: Source, purpose: Purpose, error: CheckError) -> bool:
        is_odd = (
            isinstance(error, StatusError) and error.status in _MAYBE_SIGNED_OUT and self.identity.covers(error.url)
        )
        return is_odd and purpose is Purpose.WATCHED and not source.is_file and self._may_renew

    @property
    def _may_renew(self) -> bool:
        return self._login.signs_in and not (self._is_retry or self._has_tried)

    def _is_turned_away(self, error: CheckError) -> bool:
        if not isinstance(error, StatusError):
            return True
        is_denial = error.status == HTTPStatus.UNAUTHORIZED or (
            error.status == HTTPStatus.FORBIDDEN and self._login.keeps_cookies
        )
        return is_denial and not error.is_bot_check and self.identity.covers(error.url)

    @property
    def _has_tried(self) -> bool:
        tried = self._session.tried_at
        return tried is not None and self._access.since <= tried <= self._now()

    def _renewed(self, purpose: Purpose, browse: Browse) -> bool:
        """Whether the session is new, and so worth another request."""
        if not self._login.signs_in:
            return False
        old, self._session = self._session, self._access.secret_store.session(self._hash)
        if self._session.is_open and self._session.tried_at != old.tried_at:  # another worker has signed in
            self.identity.restore(self._session.cookies)
            return True
        if purpose is Purpose.ASIDE or (self._has_tried and self._session.is_open):
            return False
        self._require_leave()
        self._sign_in(browse)
        return True

    def _require_leave(self) -> None:
        session = self._session
        is_held = session.held_until is not None and self._now() < session.held_until
        may_pass = self._access.is_manual and session.refusals < MANUAL_TRIES
        if session.refusal and (self._has_tried or (is_held and not may_pass)):
            raise LoginError(session.refusal, session.held_until)

    def _sign_in(self, browse: Browse) -> None:
        before = replace(self._session, is_open=False, tried_at=self._now(), held_until=None)
        self._keep(replace(before, refusal="a sign-in did not finish", held_until=self._now() + _UNFINISHED))
        try:
            self._is_confirmed = self._login.sign_in(browse, self.identity.origin, self._now)
        except LoginRefusedError as refusal:
            raise self._refused(str(refusal)) from None
        except CheckError as error:
            self._keep(replace(before, refusal=one_line(str(error), 200)))
            if isinstance(error, StatusError) and (error.is_rate_limit or error.retry_after):
                raise
            raise LoginError(str(error)) from None
        self._keep(replace(before, is_open=True, refusal=None))

    def _verdict(self, source: Source, purpose: Purpose, error: CheckError) -> CheckError:
        """One closed page must not stop the login's other watches, so the login is blamed only on evidence."""
        login, pages = self._login, self._session.pages
        may_be_missing = isinstance(error, StatusError) and login.keeps_cookies and source.is_file
        may_be_closed = purpose is Purpose.CRAWL and (login.signs_in or not login.has_password or bool(pages))
        if purpose is Purpose.ASIDE or may_be_closed or may_be_missing:
            return error
        if not login.has_password:
            return LoginError(f"{login.refusal} ({error})")
        if self._is_confirmed or (pages and last_look(self._session, source.url) is None):
            held_until = None if login.signs_in else self._now() + FIRST_HOLD
            return LoginError(f"the login works, but not for this address ({error})", held_until)
        return self._refused(f"{login.refusal} ({error})")

    def _refused(self, reason: str) -> LoginError:
        self._keep(self._session.refused(reason, self._now()))
        return LoginError(reason, self._session.held_until)

    def _keep(self, session: Session) -> None:
        session = _fitted(replace(session, cookies=self.identity.cookies))
        if self._has_session and session != self._session:
            # A worker that only read pages must not undo a later sign-in or refusal.
            is_stale = (
                session.tried_at == self._session.tried_at != self._access.secret_store.session(self._hash).tried_at
            )
            if not is_stale:
                self._access.secret_store.keep(self._hash, session)
        self._session = session


def _fitted(session: Session) -> Session:
    """The largest cookies go first. At worst, every check then signs in."""
    while session.cookies and len(json.dumps(to_record(session))) > MAX_SECRET_BYTES:
        largest = max(session.cookies, key=lambda cookie: len(cookie.name + (cookie.value or "")))
        session = replace(session, cookies=tuple(cookie for cookie in session.cookies if cookie != largest))
    return session
