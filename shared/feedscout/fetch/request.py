"""The request that a source makes, and the one that a redirect makes of it."""

from dataclasses import replace
from http import HTTPStatus
from http.cookiejar import DefaultCookiePolicy

import requests
from requests.cookies import RequestsCookieJar
from urllib3.util.request import ACCEPT_ENCODING

from feedscout.errors import CheckError
from feedscout.model.source import Source, Validators
from feedscout.model.version import VERSION
from feedscout.text.address import WEB_SCHEMES, resolve, without_fragment

_USER_AGENT = f"feedscout/{VERSION} (page change monitor)"
_FOR_PAGES = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Encoding": ACCEPT_ENCODING,
}
# Compressed on the fly, a file comes with no length, and a cut-off transfer is harder to see.
_FOR_FILES = {"Accept": "*/*", "Accept-Encoding": "identity"}


def cookie_jar() -> RequestsCookieJar:
    """Python's default gives a cookie with no Domain to subdomains too, and takes one for all of co.uk."""
    policy = DefaultCookiePolicy(strict_domain=True, strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain)
    return RequestsCookieJar(policy)


def prepared(hop: Source, cookies: RequestsCookieJar, known: Validators | None) -> requests.PreparedRequest:
    headers = requests.structures.CaseInsensitiveDict(_FOR_FILES if hop.is_file else _FOR_PAGES)
    headers["User-Agent"] = _USER_AGENT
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
        request.headers["Cookie"] = _renewed(own_cookies, str(request.headers.get("Cookie", "")))
    return request


def _renewed(own: str, from_site: str) -> str:
    """A cookie that the site has set takes the place of the user's own of that name."""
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
    if hop.url.startswith("https:") and url.startswith("http:"):  # a secure page's address is not told in the clear
        hop = replace(hop, headers={name: value for name, value in hop.headers.items() if name.lower() != "referer"})
    return hop.leading_to(url, is_file=hop.is_file) if keeps_method else hop.linking_to(url)
