"""How each watched page looked when a session last opened it, and whether it still does."""

from dataclasses import dataclass, replace

from feedscout.errors import CheckError
from feedscout.logins.base import LoginModule
from feedscout.logins.signs import Misgiving, Standing, misgivings_of
from feedscout.model.credentials import Session
from feedscout.model.records import fingerprint
from feedscout.model.source import Source
from feedscout.model.urldata import URLData

_NAME_LENGTH = 10


class SignedOutError(CheckError):
    """The reply is a sign-in page, or the page as a stranger sees it."""


@dataclass(frozen=True)
class Look:
    is_signed_in: bool = True
    """False for a page that offers to sign in even then."""
    misgivings: frozenset[Misgiving] = frozenset()


@dataclass(frozen=True, kw_only=True)
class Attempt:
    """How far this check has got with signing in."""

    has_tried: bool
    is_confirmed: bool
    may_renew: bool


def accepted_look(
    login: LoginModule, session: Session, source: Source, page: URLData, standing: Standing, attempt: Attempt
) -> Look:
    """Raises SignedOutError. A page that looks doubtful even right after signing in looks so to every member."""
    last = last_look(session, source.url)
    is_usual = (not last.is_signed_in or attempt.is_confirmed) if last else (attempt.has_tried or not login.signs_in)
    if standing is Standing.DOUBTFUL and not is_usual:
        raise SignedOutError("the page offers to sign in, as it did not before")
    is_guessed = login.keeps_cookies and not login.has_proof and not source.is_file
    look = Look(standing is Standing.IN, misgivings_of(page, source.url) if is_guessed else frozenset())
    new = look.misgivings - _usual_misgivings(session, source.url)
    has_lost_way_out = last is not None and Misgiving.NO_WAY_OUT in new
    is_quietly_refused = has_lost_way_out and Misgiving.HINT in new and not attempt.is_confirmed
    # Signing in again settles a new misgiving. Cookies cannot, so for them only the surest one counts.
    if (is_quietly_refused or (new and attempt.may_renew)) if login.signs_in else has_lost_way_out:
        raise SignedOutError("the page no longer looks as it does to a member")
    return look


def last_look(session: Session, url: str) -> Look | None:
    key = _key_of(session, url)
    return Look(session.pages[key], frozenset(map(Misgiving, key[_NAME_LENGTH:]))) if key else None


def _usual_misgivings(session: Session, url: str) -> frozenset[Misgiving]:
    """A page that is new to the session should offer to sign out if another of the site's does."""
    if look := last_look(session, url):
        return look.misgivings
    is_offered = any(Misgiving.NO_WAY_OUT not in key[_NAME_LENGTH:] for key in session.pages)
    return frozenset(() if is_offered else (Misgiving.NO_WAY_OUT,))


def with_look(session: Session, url: str, look: Look) -> Session:
    """A session must fit a vault's entry, so the misgivings are letters after the page's name."""
    old, new = _key_of(session, url), _name(url) + "".join(sorted(look.misgivings))
    pages = {key: value for key, value in session.pages.items() if key != old or key == new}
    return replace(session, pages=pages).opened(new, look.is_signed_in)


def _key_of(session: Session, url: str) -> str | None:
    name = _name(url)
    return next((key for key in session.pages if key.startswith(name)), None)


def _name(url: str) -> str:
    return fingerprint(url)[:_NAME_LENGTH]
