"""Fetches of pages and files, signed in where the source has a login."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from http import HTTPStatus
from typing import TypeVar

import requests
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar
from urllib3.exceptions import HTTPError

from feedscout.errors import CheckError, GoneError, PlatformError
from feedscout.fetch import http_response
from feedscout.fetch.fetcher import Download
from feedscout.fetch.guard import Guard
from feedscout.fetch.http_request import Identity, cookie_jar, keeps_method, prepared, redirected
from feedscout.fetch.http_response import StatusError, Stream
from feedscout.fetch.http_transport import Transport
from feedscout.fetch.session import Access, Porter, Purpose
from feedscout.logins.base import LoginRefusedError
from feedscout.model.records import fingerprint
from feedscout.model.settings import Settings
from feedscout.model.source import Source, Validators
from feedscout.model.urldata import URLData
from feedscout.text.address import resolve, without_fragment

log = logging.getLogger(__name__)

T = TypeVar("T")

_PROBE_SECONDS = 10
_REFUSALS = (400, 401, 403, 422)
MAX_REDIRECTS = 20
_SHORT_BODY = 65_536


@dataclass(frozen=True)
class Reply:
    page: URLData | None
    """None if the site says that the page has not been modified."""
    validators: Validators | None


class Client:
    """Fetches in turn, over one connection to each host. Every fault of a site is a CheckError for the user."""

    def __init__(
        self,
        settings: Settings,
        now: Callable[[], datetime],
        typed_hosts: frozenset[str] = frozenset(),
        access: Access | None = None,
    ) -> None:
        self._settings, self._now, self._access = settings, now, access
        self._transport = Transport(Guard(settings.allow_hosts, typed_hosts), settings.ca_bundle, settings.timeout)
        self._crawl_cookies = cookie_jar()
        self._porters: dict[str, Porter] = {}

    def close(self) -> None:
        self._transport.close()
        try:
            for porter in self._porters.values():
                porter.leave()
        except PlatformError:
            log.exception("could not keep a session's renewed cookies")  # at worst, the next check signs in

    def fetch(
        self, source: Source, known: Validators | None, purpose: Purpose = Purpose.WATCHED, cut_at: int | None = None
    ) -> Reply:
        def request(porter: Porter | None) -> Reply:
            with self._opened(source, known, self._settings.timeout, porter) as stream:
                if stream is None:
                    return Reply(None, known)
                return Reply(
                    self._judged(source, purpose, stream, porter, cut_at), http_response.validators_of(stream.response)
                )

        return self._entered(source, purpose, request)

    @contextmanager
    def open(
        self, source: Source, known: Validators | None, seconds: float, purpose: Purpose = Purpose.WATCHED
    ) -> Iterator[Stream | None]:
        """A file's reply, or None if it has not been modified. `seconds` is for all of it."""
        with ExitStack() as kept:

            def request(porter: Porter | None) -> Stream | None:
                with ExitStack() as stack:
                    stream = stack.enter_context(self._opened(source, known, seconds, porter))
                    if porter and stream and "html" in stream.response.headers.get("content-type", ""):
                        porter.judge(source, purpose, self._page(stream, stream.head))
                    kept.push(stack.pop_all())
                    return stream

            yield self._entered(source, purpose, request)

    def one_hop(self, source: Source, wanted_types: re.Pattern[str], cut_at: int | None = None) -> URLData | str | None:
        """For a crawler, which judges each address itself: the page, a redirect's target, or None for another type.

        With `cut_at`, a longer body is cut to so many bytes rather than refused.
        """

        def request(porter: Porter | None) -> URLData | str | None:
            exchange = Exchange(self._transport, self._now, porter.identity if porter else None, self._crawl_cookies)
            with self._transport.within(self._settings.timeout), exchange.hop(source, None) as found:
                if isinstance(found, Stream):
                    is_wanted = wanted_types.search(found.response.headers.get("content-type", ""))
                    return self._judged(source, Purpose.CRAWL, found, porter, cut_at) if is_wanted else None
                if found and porter:
                    porter.judge(source, Purpose.CRAWL, found.url)
                return found.url if found else None

        return self._entered(source, Purpose.CRAWL, request)

    def has_file(self, file: Source) -> bool:
        """Reads only the beginning. Not HEAD, which many servers get wrong. Raises CheckError if unsure."""
        try:
            with self.open(file, None, _PROBE_SECONDS, Purpose.CRAWL) as stream:
                return stream is None or bool(Download(stream, file.url))
        except GoneError:
            return False
        except StatusError as error:
            if error.is_gone:
                return False
            raise

    def _entered(self, source: Source, purpose: Purpose, request: Callable[[Porter | None], T]) -> T:
        if not source.login_hash:
            return request(None)
        assert self._access, "a client for watches with logins has a keyring"
        if source.login_hash not in self._porters:
            self._porters[source.login_hash] = Porter(self._access, source.login_hash, self._now)
        porter = self._porters[source.login_hash]
        return porter.enter(source, purpose, partial(request, porter), partial(self._browse, source, porter))

    def _browse(self, source: Source, porter: Porter, step: Source) -> URLData:
        """One step of signing in. Only a form's request has headers of its own."""
        hop = replace(step, headers=source.linking_to(step.url).headers | step.headers)
        exchange = Exchange(self._transport, self._now, porter.identity)
        try:
            with (
                self._transport.within(self._settings.timeout),
                exchange.followed(hop, None, has_secret_body=True) as stream,
            ):
                assert stream, "the request was not conditional"
                return self._page(stream, self._body(stream))
        except StatusError as error:
            is_answer = step.headers and error.url.partition("?")[0] == step.url.partition("?")[0]
            if is_answer and error.status in _REFUSALS and not error.is_bot_check:
                raise LoginRefusedError(f"{porter.identity.login.refusal} ({error})") from None
            if step.headers and not is_answer and not error.is_rate_limit:
                # The form was taken, and the page that it leads to is broken. The watched page will tell.
                return URLData(url=error.url, body=b"", fetched_at=self._now())
            raise

    @contextmanager
    def _opened(
        self, source: Source, known: Validators | None, seconds: float, porter: Porter | None
    ) -> Iterator[Stream | None]:
        exchange = Exchange(self._transport, self._now, porter.identity if porter else None)
        with self._transport.within(seconds), exchange.followed(source, known) as stream:
            yield stream

    def _judged(
        self, source: Source, purpose: Purpose, stream: Stream, porter: Porter | None, cut_at: int | None
    ) -> URLData:
        page = self._page(stream, stream.beginning(cut_at) if cut_at else self._body(stream))
        if porter is None:
            return page
        porter.judge(source, purpose, page)
        return porter.identity.masked(page)

    def _body(self, stream: Stream) -> bytes:
        megabytes = self._settings.max_page_mb
        refusal = f"the page is over the size limit of {megabytes:g} MB (FEEDSCOUT_MAX_PAGE_MB)"
        return b"".join(stream.chunks(megabytes, refusal))

    def _page(self, stream: Stream, body: bytes) -> URLData:
        headers = {name: value for name, value in stream.response.headers.items() if name.lower() != "set-cookie"}
        return URLData(url=stream.response.url, body=body, headers=headers, fetched_at=self._now())


class Exchange:
    """The requests for one address. Each must be made `within` a deadline of the transport."""

    def __init__(
        self,
        transport: Transport,
        now: Callable[[], datetime],
        identity: Identity | None,
        cookies: RequestsCookieJar | None = None,
    ) -> None:
        self._transport, self._now, self._identity = transport, now, identity
        self._cookies = cookie_jar() if cookies is None else cookies

    @contextmanager
    def followed(
        self, source: Source, known: Validators | None, *, has_secret_body: bool = False
    ) -> Iterator[Stream | None]:
        """The reply at the end of the redirects, or None if it has not been modified."""
        hop = source
        for _ in range(MAX_REDIRECTS + 1):
            if has_secret_body and hop.body is not None and not (self._identity and self._identity.covers(hop.url)):
                raise CheckError(f"the site would pass the password on to {hop.host}")
            with self.hop(hop, known) as outcome:
                if not isinstance(outcome, Source):
                    yield outcome
                    return
            hop = outcome
        raise CheckError(f"the site redirected more than {MAX_REDIRECTS} times")

    @contextmanager
    def hop(self, hop: Source, known: Validators | None) -> Iterator[Stream | Source | None]:
        """The reply, the request that a redirect asks for, or None for "not modified"."""
        # An ETag means something only to the address that gave it.
        known = known if known and hop.method == "GET" and known.address == fingerprint(hop.url) else None
        blame = partial(self._blaming, hop)
        with blame():
            response = self._sent(hop, known)
        with closing(response):
            if response.status_code == HTTPStatus.PARTIAL_CONTENT and "range" not in response.request.headers:
                raise CheckError(
                    f"the transfer was cut off: {hop.host} sent only a part, though the whole was asked for"
                )
            if HTTPStatus.OK <= response.status_code < HTTPStatus.MULTIPLE_CHOICES:
                stream = Stream(response, blame, is_file=hop.is_file)
                target = http_response.refresh_target(response, stream.head)
                moves_on = target and without_fragment(resolve(hop.url, target) or hop.url) != hop.url
                yield redirected(hop, target, keeps_method=False) if target and moves_on else stream
                return
            body = _drained(response)
            if response.status_code == HTTPStatus.NOT_MODIFIED and known:
                yield None
            elif (target := http_response.redirect_target(response)) is not None:
                yield redirected(hop, target, keeps_method=keeps_method(response.status_code, hop.method))
            else:
                raise http_response.StatusError(response, self._now(), body)

    def _sent(self, hop: Source, known: Validators | None, authorization: str | None = None) -> requests.Response:
        identity = self._identity
        own = identity.jar_for(hop.url) if identity else None
        cookies = self._cookies if own is None else own
        request = prepared(identity.dressed(hop) if identity else hop, cookies, known)
        if authorization:
            request.headers["Authorization"] = authorization
        response = self._transport.send(request)
        extract_cookies_to_jar(cookies, request, response.raw)
        if identity and not authorization and (answer := identity.answer(request, response)):
            with closing(response):
                _drained(response)
            return self._sent(hop, known, answer)
        return response

    @contextmanager
    def _blaming(self, hop: Source) -> Iterator[None]:
        """Wraps the line alone, so that a full disk is never taken for the site's fault."""
        try:
            yield
        except (OSError, HTTPError, ValueError) as error:
            if not self._transport.expired:
                raise CheckError(http_response.why_no_reply(error, hop.host)) from None
        if self._transport.expired:  # with no error too: a cut connection looks like the end of a reply with no length
            raise CheckError(f"timed out: {hop.host} gave no complete reply within {self._transport.seconds:g} s")


def _drained(response: requests.Response) -> bytes:
    """Reading a short body to its end keeps the connection. The status stands even if the body is broken."""
    with suppress(OSError, HTTPError):
        body: bytes = response.raw.read(_SHORT_BODY, decode_content=True)
        return body
    return b""
