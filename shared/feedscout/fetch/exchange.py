"""Requests and their redirects: cookies, conditions and limits."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from functools import partial
from http import HTTPStatus

import requests
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar
from urllib3.exceptions import HTTPError

from feedscout.errors import CheckError
from feedscout.fetch import replies
from feedscout.fetch.identity import Identity
from feedscout.fetch.request import cookie_jar, keeps_method, prepared, redirected
from feedscout.fetch.stream import Stream
from feedscout.fetch.transport import Transport
from feedscout.model.records import fingerprint
from feedscout.model.source import Source, Validators
from feedscout.text.address import resolve, without_fragment

MAX_REDIRECTS = 20
_SHORT_BODY = 65_536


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
                target = replies.refresh_target(response, stream.head)
                moves_on = target and without_fragment(resolve(hop.url, target) or hop.url) != hop.url
                yield redirected(hop, target, keeps_method=False) if target and moves_on else stream
                return
            body = _drained(response)
            if response.status_code == HTTPStatus.NOT_MODIFIED and known:
                yield None
            elif (target := replies.redirect_target(response)) is not None:
                yield redirected(hop, target, keeps_method=keeps_method(response.status_code, hop.method))
            else:
                raise replies.StatusError(response, self._now(), body)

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
                raise CheckError(replies.why_no_reply(error, hop.host)) from None
        if self._transport.expired:  # with no error too: a cut connection looks like the end of a reply with no length
            raise CheckError(f"timed out: {hop.host} gave no complete reply within {self._transport.seconds:g} s")


def _drained(response: requests.Response) -> bytes:
    """Reading a short body to its end keeps the connection. The status stands even if the body is broken."""
    with suppress(OSError, HTTPError):
        body: bytes = response.raw.read(_SHORT_BODY, decode_content=True)
        return body
    return b""
