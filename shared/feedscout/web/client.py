"""One fetch of one source: redirects, cookies, conditional requests and limits."""

from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from http import HTTPStatus
from urllib.parse import urlsplit

import requests
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar
from urllib3.exceptions import HTTPError
from urllib3.util.request import ACCEPT_ENCODING

from feedscout.model.address import WEB_SCHEMES, host_of, resolve, without_fragment
from feedscout.model.errors import CheckError
from feedscout.model.fingerprint import fingerprint
from feedscout.model.headers import is_secret
from feedscout.model.settings import Settings
from feedscout.model.source import Source, Validators
from feedscout.model.urldata import URLData
from feedscout.model.version import VERSION
from feedscout.web import replies
from feedscout.web.guard import Guard
from feedscout.web.transport import Transport

MAX_REDIRECTS = 20
_CHUNK = 65_536
_DEFAULT_HEADERS = {
    "User-Agent": f"feedscout/{VERSION} (page change monitor)",
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Encoding": ACCEPT_ENCODING,
}


class StatusError(CheckError):
    """The site answered, but not with the page."""

    def __init__(self, response: requests.Response, now: datetime) -> None:
        super().__init__(replies.status_text(response))
        self.host = host_of(response.url)
        self.is_rate_limit = response.status_code == HTTPStatus.TOO_MANY_REQUESTS
        self.retry_after = replies.retry_after(response, now)


@dataclass(frozen=True)
class Reply:
    page: URLData | None
    """None if the site says that the page has not been modified."""
    validators: Validators | None


class Client:
    """Fetches one host's sources in turn, over one connection."""

    def __init__(self, settings: Settings, now: Callable[[], datetime], typed_host: str | None = None) -> None:
        self._settings = settings
        self._now = now
        self._transport = Transport(Guard(settings.allow_hosts, typed_host), settings.ca_bundle)

    def close(self) -> None:
        self._transport.close()

    def fetch(self, source: Source, known: Validators | None) -> Reply:
        """Raises CheckError with a message for the user."""
        hop, cookies = source, RequestsCookieJar()
        with self._transport.within(self._settings.timeout):
            for _ in range(MAX_REDIRECTS + 1):
                try:
                    outcome = self._exchange(hop, cookies, known)
                except (OSError, HTTPError, ValueError) as error:
                    self._require_time_left(hop)
                    raise CheckError(replies.why_no_reply(error, hop.host)) from None
                if isinstance(outcome, Reply):
                    return outcome
                hop = outcome
        raise CheckError(f"the site redirected more than {MAX_REDIRECTS} times")

    def _exchange(self, hop: Source, cookies: RequestsCookieJar, known: Validators | None) -> Reply | Source:
        """The reply, or the request that a redirect asks for."""
        # An ETag means something only to the address that gave it.
        known = known if known and hop.method == "GET" and known.address == fingerprint(hop.url) else None
        request = _prepared(hop, cookies, known)
        with closing(self._transport.send(request)) as response:
            extract_cookies_to_jar(cookies, request, response.raw)
            if not HTTPStatus.OK <= response.status_code < HTTPStatus.MULTIPLE_CHOICES:
                _drain(response)
                if response.status_code == HTTPStatus.NOT_MODIFIED and known:
                    return Reply(None, known)
                if (target := replies.redirect_target(response)) is not None:
                    return _redirected(hop, target, keeps_method=_keeps_method(response.status_code, hop.method))
                raise StatusError(response, self._now())
            body = self._body(response)
        self._require_time_left(hop)  # a cut connection looks like the end of a reply that gave no length
        target = replies.refresh_target(response, body)
        if target and without_fragment(resolve(hop.url, target) or hop.url) != hop.url:
            return _redirected(hop, target, keeps_method=False)
        headers = {name: value for name, value in response.headers.items() if name.lower() != "set-cookie"}
        page = URLData(url=hop.url, body=body, headers=headers, fetched_at=self._now())
        return Reply(page, replies.validators_of(response))

    def _body(self, response: requests.Response) -> bytes:
        body, megabytes = bytearray(), self._settings.max_page_mb
        for chunk in response.raw.stream(_CHUNK, decode_content=True):
            body += chunk
            if len(body) > megabytes * 1_000_000:
                raise CheckError(f"the page is over the size limit of {megabytes:g} MB (FEEDSCOUT_MAX_PAGE_MB)")
        return bytes(body)

    def _require_time_left(self, hop: Source) -> None:
        if self._transport.expired:
            raise CheckError(f"timed out: {hop.host} gave no complete reply within {self._settings.timeout:g} s")


def _prepared(hop: Source, cookies: RequestsCookieJar, known: Validators | None) -> requests.PreparedRequest:
    headers = requests.structures.CaseInsensitiveDict(_DEFAULT_HEADERS)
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
        request.headers["Cookie"] = "; ".join(filter(None, (own_cookies, str(request.headers.get("Cookie", "")))))
    return request


def _drain(response: requests.Response) -> None:
    """Reading a short body to its end keeps the connection. The status stands even if the body is broken."""
    with suppress(OSError, HTTPError):
        response.raw.read(_CHUNK, decode_content=False)


def _keeps_method(status: int, method: str) -> bool:
    if status in (HTTPStatus.MOVED_PERMANENTLY, HTTPStatus.FOUND):
        return method != "POST"
    return status != HTTPStatus.SEE_OTHER


def _redirected(hop: Source, target: str, *, keeps_method: bool) -> Source:
    url = resolve(hop.url, target)
    if url is None:
        raise CheckError("the site redirected to an address that is not valid")
    if not url.startswith(WEB_SCHEMES):
        raise CheckError(f"the site redirected to the scheme {url.partition(':')[0][:20]}:, which is not allowed")
    headers = hop.headers
    if not _may_share_secrets(hop.url, url):
        headers = {name: value for name, value in headers.items() if not is_secret(name)}
    if keeps_method:
        return replace(hop, url=without_fragment(url), headers=headers)
    headers = {name: value for name, value in headers.items() if not name.lower().startswith("content-")}
    return replace(hop, url=without_fragment(url), method="GET", headers=headers, body=None)


def _may_share_secrets(old_url: str, new_url: str) -> bool:
    """The same origin, or the same host moving up to https."""
    old, new = urlsplit(old_url), urlsplit(new_url)
    return old.netloc == new.netloc and new.scheme in (old.scheme, "https")
