"""What every login is made from."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from typing import ClassVar

from feedscout.errors import CheckError
from feedscout.logins.signs import Standing, names_sign_in
from feedscout.model.source import Source
from feedscout.model.urldata import URLData

Browse = Callable[[Source], URLData]
"""Makes a request with the session's cookies, and follows its redirects."""


class RefusedError(CheckError):
    """The site did not take the credentials, so sending them again soon could lock the account."""


@dataclass(frozen=True, kw_only=True, repr=False)
class LoginModule:
    """A kind of login. Its fields are its options, and `__post_init__` raises InputError for a bad value.

    It is no pydantic model, because the fetch function uses it.
    """

    name: ClassVar[str] = "headers"
    secrets: ClassVar[tuple[str, ...]] = ()
    """The options that only the vault may hold."""
    refusal: ClassVar[str] = "the site refused the watch's secret headers"
    has_password: ClassVar[bool] = False
    keeps_cookies: ClassVar[bool] = False
    signs_in: ClassVar[bool] = False

    @property
    def addresses(self) -> tuple[str, ...]:
        """The credentials were given for the origins of these too."""
        return ()

    @property
    def hidden(self) -> list[str]:
        """What a page must not repeat."""
        return [value for option in self.secrets if (value := getattr(self, option))]

    def headers(self) -> dict[str, str]:
        """For each request to the watch's own origin."""
        return {}

    def sign_in(self, browse: Browse, origin: str, now: Callable[[], datetime]) -> bool:
        """For a kind that `signs_in`. Returns whether the site plainly took us in, rather than not refusing.

        Raises RefusedError, or CheckError for a fault that may pass.
        """
        raise NotImplementedError

    def is_way_in(self, url: str) -> bool:
        """Whether being sent to this address means that we are signed out."""
        return names_sign_in(url)

    @property
    def has_proof(self) -> bool:
        """Whether the user has said how to tell that we are signed in, so that nothing need be guessed."""
        return False

    def standing(self, page: URLData, *, is_watched: bool) -> Standing:
        """For a kind that `keeps_cookies`. A page that a crawl or a module asked for is not `is_watched`."""
        return Standing.IN
