"""Records in a session how each watched page looked to a member, so that a later look can be compared with it."""

from dataclasses import dataclass, replace

from feedscout.logins.detect import SignedOutClue
from feedscout.model.credentials import Session
from feedscout.model.records import fingerprint, to_record
from feedscout.model.source import Source

_NAME_LENGTH = 10


@dataclass(frozen=True)
class Appearance:
    """How a watched page appeared when the session last opened it."""

    is_signed_in: bool = True
    """False for a page that offers to sign in even then."""
    clues: frozenset[SignedOutClue] = frozenset()


def opened_pages(session: Session) -> list[str]:
    """The keys of the pages that have shown the login to work, which no shell does."""
    return [key for key in session.pages if SignedOutClue.SHELL not in key[_NAME_LENGTH:]]


def last_appearance(session: Session, source: Source) -> Appearance | None:
    key = _page_key(session, source)
    return Appearance(session.pages[key], frozenset(map(SignedOutClue, key[_NAME_LENGTH:]))) if key else None


def usual_clues(session: Session, source: Source) -> frozenset[SignedOutClue]:
    """The clues that are normal for a page. A new page should offer to sign out if another of the site's does."""
    if appearance := last_appearance(session, source):
        return appearance.clues
    is_offered = any(SignedOutClue.NO_SIGN_OUT not in key[_NAME_LENGTH:] for key in session.pages)
    return frozenset(() if is_offered else (SignedOutClue.NO_SIGN_OUT,))


def with_appearance(session: Session, source: Source, appearance: Appearance, *, signs_in: bool) -> Session:
    """Records how a page appeared. A session must fit the vault, so the clues are letters after the page's name.

    A shell is no proof that a sign-in worked, so it ends no run of refusals.
    """
    old, new = _page_key(session, source), _page_name(source) + "".join(sorted(appearance.clues))
    session = replace(session, pages={key: value for key, value in session.pages.items() if key != old or key == new})
    record = session.with_page if signs_in and SignedOutClue.SHELL in appearance.clues else session.opened
    return record(new, appearance.is_signed_in)


def _page_key(session: Session, source: Source) -> str | None:
    name = _page_name(source)
    return next((key for key in session.pages if key.startswith(name)), None)


def _page_name(source: Source) -> str:
    """A page looks different in a browser, and different again by its route and after other steps."""
    render = source.render if source.is_rendered else None
    shown = [render.fragment, [to_record(step) for step in render.steps]] if render else []
    return fingerprint(source.url, *shown)[:_NAME_LENGTH]
