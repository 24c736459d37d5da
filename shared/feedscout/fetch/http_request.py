"""Builds HTTP requests: the first for a source, the next after a redirect, and what a login adds to each."""

import html
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from http import HTTPStatus
from http.cookiejar import DefaultCookiePolicy
from urllib.parse import quote, quote_plus, urlsplit

import requests
from requests.auth import HTTPDigestAuth
from requests.cookies import RequestsCookieJar, create_cookie
from requests.utils import parse_dict_header
from urllib3.util.request import ACCEPT_ENCODING

from feedscout.errors import CheckError
from feedscout.logins import module_of
from feedscout.logins.base import DigestLogin
from feedscout.model.credentials import Cookie, Credentials
from feedscout.model.headers import is_secret
from feedscout.model.source import Source, Validators
from feedscout.model.urldata import URLData
from feedscout.model.version import VERSION
from feedscout.text.address import WEB_SCHEMES, is_same_origin, resolve, without_fragment

USER_AGENT = f"feedscout/{VERSION} (page change monitor)"
_FOR_PAGES = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Encoding": ACCEPT_ENCODING,
}
# Compressed on the fly, a file comes with no length, and a cut-off transfer is harder to see.
_FOR_FILES = {"Accept": "*/*", "Accept-Encoding": "identity"}
MASK = "********"
_SHORTEST_MASKED = 8
"""A shorter secret could be any word or figure of the page, and masking that would hide its changes."""
_RANDOM = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w%=.+/-]{16,}")


def cookie_jar() -> RequestsCookieJar:
    """Makes a strict jar. Python's default gives a cookie with no Domain to subdomains, and takes one for co.uk."""
    policy = DefaultCookiePolicy(strict_domain=True, strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
    return RequestsCookieJar(policy)


def prepared(hop: Source, cookies: RequestsCookieJar, known: Validators | None) -> requests.PreparedRequest:
    headers = requests.structures.CaseInsensitiveDict(_FOR_FILES if hop.is_file else _FOR_PAGES)
    headers["User-Agent"] = USER_AGENT
    if hop.body is not None:
        is_json = hop.body.lstrip().startswith(("{", "["))
        headers["Content-Type"] = "application/json" if is_json else "application/x-www-form-urlencoded"
    headers.update(hop.headers)
    if known and known.etag:
        headers["If-None-Match"] = known.etag
    if known and known.last_modified:
        headers["If-Modified-Since"] = known.last_modified
    own_cookies = headers.pop("Cookie", None)
    request = requests.PreparedRequest()
    request.prepare_method(hop.method)
    request.url = hop.url  # already as a browser spells it; prepare_url would quote it again
    request.prepare_headers(headers)
    request.prepare_cookies(cookies)
    request.prepare_body(None if hop.body is None else hop.body.encode(), None)
    if own_cookies:
        request.headers["Cookie"] = _merged_cookies(own_cookies, str(request.headers.get("Cookie", "")))
    return request


def _merged_cookies(own: str, from_site: str) -> str:
    """Joins two Cookie headers. A cookie that the site has set replaces the user's own of that name."""
    old, new = ([pair.strip() for pair in text.split(";") if pair.strip()] for text in (own, from_site))
    names = {pair.partition("=")[0] for pair in new}
    return "; ".join([*(pair for pair in old if pair.partition("=")[0] not in names), *new])


def keeps_method(status: int, method: str) -> bool:
    if status in (HTTPStatus.MOVED_PERMANENTLY, HTTPStatus.FOUND):
        return method != "POST"
    return status != HTTPStatus.SEE_OTHER


def redirected(hop: Source, target: str, *, keeps_method: bool) -> Source:
    url = resolve(hop.url, target)
    if url is None:
        raise CheckError("the site redirected to an address that is not valid")
    if not url.startswith(WEB_SCHEMES):
        raise CheckError(f"the site redirected to the scheme {url.partition(':')[0][:20]}:, which is not allowed")
    url = without_fragment(url)
    if hop.url.startswith("https:") and url.startswith("http:"):  # a secure page's address is not sent in the clear
        hop = replace(hop, headers={name: value for name, value in hop.headers.items() if name.lower() != "referer"})
    return hop.leading_to(url, is_file=hop.is_file) if keeps_method else hop.linking_to(url)


class HttpAuth:
    """Adds one login's headers and cookies to requests, and masks its secrets in replies."""

    def __init__(self, credentials: Credentials) -> None:
        self.login, self.origin = module_of(credentials.login), credentials.origin
        self._headers = credentials.headers
        self._given = (credentials.origin, *self.login.addresses)
        self._hosts = {urlsplit(url).hostname or "" for url in self._given}
        self._jar = cookie_jar()

    def covers(self, url: str) -> bool:
        """Whether the credentials were given for this address."""
        return any(is_same_origin(given, url) for given in self._given)

    def with_headers(self, hop: Source) -> Source:
        if not is_same_origin(self.origin, hop.url):
            return hop
        secret = (*self._headers.items(), *self.login.headers().items())
        cookies = [value for name, value in secret if name.lower() == "cookie"]
        others = {name: value for name, value in (*hop.headers.items(), *secret) if name.lower() != "cookie"}
        return replace(hop, headers=others | ({"Cookie": "; ".join(cookies)} if cookies else {}))

    def jar_for(self, url: str) -> RequestsCookieJar | None:
        """The session's jar, unless the address is another port or scheme of the host. Cookies ignore both."""
        is_other_origin_of_host = urlsplit(url).hostname in self._hosts and not self.covers(url)
        return self._jar if self.login.keeps_cookies and not is_other_origin_of_host else None

    @property
    def cookies(self) -> tuple[Cookie, ...]:
        """The cookies of the sites that the login is for. Python files a host with no dot under `.local`."""
        names = {f".{host}{ending}" for host in self._hosts for ending in ("", ".local")}
        own = (each for each in self._jar if any(name.endswith(f".{each.domain.lstrip('.')}") for name in names))
        return tuple(sorted(Cookie(each.domain, each.path, each.name, each.value, each.secure) for each in own))

    def restore(self, cookies: Iterable[Cookie]) -> None:
        self._jar.clear()
        for each in cookies:
            cookie = create_cookie(each.name, each.value or "", domain=each.domain, path=each.path, secure=each.secure)
            cookie.domain_specified = each.domain.startswith(".")
            self._jar.set_cookie(cookie)

    def digest_answer(self, request: requests.PreparedRequest, response: requests.Response) -> str | None:
        """The Authorization header for a Digest challenge."""
        url, is_challenge = request.url or "", response.status_code == HTTPStatus.UNAUTHORIZED
        if not (isinstance(self.login, DigestLogin) and is_challenge and self.covers(url)):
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
        """Hides the login's secrets in a page. Pages repeat tokens and session ids, and entries would publish them."""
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
