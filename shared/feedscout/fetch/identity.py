"""What one login adds to requests, and takes out of replies."""

import html
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from urllib.parse import quote, quote_plus, urlsplit

import requests
from requests.auth import HTTPDigestAuth
from requests.cookies import RequestsCookieJar, create_cookie
from requests.utils import parse_dict_header

from feedscout.fetch.request import cookie_jar
from feedscout.logins import module_of
from feedscout.logins.simple import Digest
from feedscout.model.credentials import Cookie, Credentials
from feedscout.model.headers import is_secret
from feedscout.model.source import Source
from feedscout.model.urldata import URLData
from feedscout.text.address import is_same_origin

MASK = "********"
_SHORTEST_MASKED = 8
"""A shorter secret could be any word or figure of the page, and masking that would hide its changes."""
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w%=.+/-]{16,}")


class Identity:
    def __init__(self, credentials: Credentials) -> None:
        self.login, self.origin = module_of(credentials.login), credentials.origin
        self._headers = credentials.headers
        self._given = (credentials.origin, *self.login.addresses)
        self._hosts = {urlsplit(url).hostname or "" for url in self._given}
        self._jar = cookie_jar()

    def covers(self, url: str) -> bool:
        """Whether the credentials were given for this address."""
        return any(is_same_origin(given, url) for given in self._given)

    def dressed(self, hop: Source) -> Source:
        if not is_same_origin(self.origin, hop.url):
            return hop
        headers = hop.headers | self._headers | self.login.headers()
        cookies = [
            value
            for part in (self._headers, self.login.headers())
            for name, value in part.items()
            if name.lower() == "cookie"
        ]
        others = {name: value for name, value in headers.items() if name.lower() != "cookie"}
        return replace(hop, headers=others | ({"Cookie": "; ".join(cookies)} if cookies else {}))

    def jar_for(self, url: str) -> RequestsCookieJar | None:
        """Cookies know no ports or schemes, so the host's other services would get the session too."""
        is_neighbour = urlsplit(url).hostname in self._hosts and not self.covers(url)
        return self._jar if self.login.keeps_cookies and not is_neighbour else None

    @property
    def cookies(self) -> tuple[Cookie, ...]:
        """Of the sites that the login is for. Python files a host with no dot under `.local`."""
        names = {f".{host}{ending}" for host in self._hosts for ending in ("", ".local")}
        own = (each for each in self._jar if any(name.endswith(f".{each.domain.lstrip('.')}") for name in names))
        return tuple(sorted(Cookie(each.domain, each.path, each.name, each.value, each.secure) for each in own))

    def restore(self, cookies: Iterable[Cookie]) -> None:
        self._jar.clear()
        for each in cookies:
            cookie = create_cookie(each.name, each.value or "", domain=each.domain, path=each.path, secure=each.secure)
            cookie.domain_specified = each.domain.startswith(".")
            self._jar.set_cookie(cookie)

    def answer(self, request: requests.PreparedRequest, response: requests.Response) -> str | None:
        """The Authorization header for a Digest challenge."""
        url = request.url or ""
        if not (
            isinstance(self.login, Digest) and response.status_code == HTTPStatus.UNAUTHORIZED and self.covers(url)
        ):
            return None
        digest = HTTPDigestAuth(self.login.username, self.login.password)
        digest.init_per_thread_state()
        for challenge in re.split(r"(?i)(?:^|,)\s*digest\s+", response.headers.get("www-authenticate", ""))[1:]:
            digest._thread_local.chal = parse_dict_header(challenge)
            with suppress(KeyError, AttributeError):  # it lacks a realm or a nonce
                if header := digest.build_digest_header(request.method or "GET", url):
                    return header
        return None

    def masked(self, page: URLData) -> URLData:
        """Pages repeat tokens and session ids, and an entry would then publish them."""
        url, body, headers = page.url, page.body, dict(page.headers)
        for secret in sorted(self._spellings(), key=len, reverse=True):
            url, body = url.replace(secret, MASK), body.replace(secret.encode(), MASK.encode())
            headers = {name: value.replace(secret, MASK) for name, value in headers.items()}
        # A password may well be the site's own name.
        return replace(page, url=url if self.covers(url) else page.url, body=body, headers=headers)

    def _spellings(self) -> set[str]:
        secrets = [*self.login.hidden, *self._headers.values()]
        secrets += [part for value in self._headers.values() for part in re.findall(r"[ =]([^\s;]+)", value)]
        secrets += [c.value for c in self._jar if c.value and (is_secret(c.name) or _RANDOM.fullmatch(c.value))]
        spellers = (str, html.escape, quote, quote_plus, lambda text: json.dumps(text)[1:-1])
        return {spell(secret) for secret in secrets if len(secret) >= _SHORTEST_MASKED for spell in spellers}
