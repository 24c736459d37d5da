"""The logins that need no more than a request header."""

import re
from base64 import b64encode
from dataclasses import dataclass

from feedscout.errors import InputError
from feedscout.logins.base import LoginModule
from feedscout.logins.signs import Standing, standing_of
from feedscout.model.headers import is_header_value
from feedscout.model.urldata import URLData


@dataclass(frozen=True, kw_only=True, repr=False)
class _WithPassword(LoginModule):
    secrets = ("password",)
    refusal = "the site refused the user name and password"
    has_password = True

    username: str
    password: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Basic(_WithPassword):
    """HTTP Basic authentication."""

    name = "basic"

    password: str = ""
    """Some APIs take their key as the user name."""

    def __post_init__(self) -> None:
        if ":" in self.username:
            raise InputError("username: Basic authentication allows no colon here")

    @property
    def hidden(self) -> list[str]:
        return [self.password or self.username, self._encoded]

    @property
    def _encoded(self) -> str:
        return b64encode(f"{self.username}:{self.password}".encode()).decode()

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Basic {self._encoded}"}


@dataclass(frozen=True, kw_only=True, repr=False)
class Digest(_WithPassword):
    """HTTP Digest authentication. The web layer works out the answer to each challenge."""

    name = "digest"

    def __post_init__(self) -> None:
        if not is_header_value(self.username) or '"' in self.username:
            raise InputError("username: Digest authentication allows only Latin-1 here, and no quotes")


@dataclass(frozen=True, kw_only=True, repr=False)
class Bearer(LoginModule):
    """A bearer token."""

    name = "bearer"
    secrets = ("token",)
    refusal = "the site refused the token"

    token: str

    def __post_init__(self) -> None:
        if not is_header_value(self._bare):
            raise InputError("token: it must be one line of Latin-1 characters")

    @property
    def hidden(self) -> list[str]:
        return [self._bare]

    @property
    def _bare(self) -> str:
        return re.sub(r"(?i)^bearer\s+", "", self.token.strip())

    def headers(self) -> dict[str, str]:
        return {"Authorization": f"Bearer {self._bare}"}


@dataclass(frozen=True, kw_only=True, repr=False)
class Cookies(LoginModule):
    """The cookies of a browser that is signed in. The site may renew them."""

    name = "cookies"
    secrets = ("cookies",)
    refusal = "the cookies do not sign us in; copy fresh ones from a browser"
    keeps_cookies = True

    cookies: str

    def __post_init__(self) -> None:
        if not self._pairs or not all(re.match(r"[^\s=]+\s*=", pair) and is_header_value(pair) for pair in self._pairs):
            raise InputError("write the cookies as a browser sends them: name=value; other=value")

    @property
    def hidden(self) -> list[str]:
        return [pair.partition("=")[2] for pair in self._pairs]

    @property
    def _pairs(self) -> list[str]:
        text = re.sub(r"(?i)^\s*cookie:", "", self.cookies)
        return [pair.strip() for pair in re.split(r"[;\r\n]", text) if pair.strip()]

    def headers(self) -> dict[str, str]:
        return {"Cookie": "; ".join(self._pairs)}

    def standing(self, page: URLData, *, is_watched: bool) -> Standing:
        return standing_of(page, self.is_way_in)
