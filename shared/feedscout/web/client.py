"""One fetch of one source: redirects, cookies, conditional requests and limits."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from http import HTTPStatus

import requests
from requests.cookies import RequestsCookieJar, extract_cookies_to_jar
from urllib3.exceptions import HTTPError

from feedscout.model.address import host_of, resolve, without_fragment
from feedscout.model.errors import CheckError, GoneError
from feedscout.model.fingerprint import fingerprint
from feedscout.model.settings import Settings
from feedscout.model.source import Source, Validators
from feedscout.model.urldata import URLData
from feedscout.web import replies
from feedscout.web.download import Download
from feedscout.web.guard import Guard
from feedscout.web.request import keeps_method, prepared, redirected
from feedscout.web.stream import Stream
from feedscout.web.transport import Transport

MAX_REDIRECTS = 20
_SHORT_BODY = 65_536
_PROBE_SECONDS = 10


class StatusError(CheckError):
    """The site answered, but not with the page."""

    def __init__(self, response: requests.Response, now: datetime) -> None:
        super().__init__(replies.status_text(response))
        self.host = host_of(response.url)
        self.status = response.status_code
        self.is_rate_limit = self.status == HTTPStatus.TOO_MANY_REQUESTS
        self.is_gone = replies.says_gone(self.status)
        self.retry_after = replies.retry_after(response, now)


@dataclass(frozen=True)
class Reply:
    page: URLData | None
    """None if the site says that the page has not been modified."""
    validators: Validators | None


class Client:
    """Fetches in turn, over one connection to each host. Every fault of a site is a CheckError for the user."""

    def __init__(
        self, settings: Settings, now: Callable[[], datetime], typed_hosts: frozenset[str] = frozenset()
    ) -> None:
        self._settings = settings
        self._now = now
        self._transport = Transport(Guard(settings.allow_hosts, typed_hosts), settings.ca_bundle, settings.timeout)
        self._crawl_cookies = RequestsCookieJar()

    def close(self) -> None:
        self._transport.close()

    def fetch(self, source: Source, known: Validators | None) -> Reply:
        with self.open(source, known, self._settings.timeout) as stream:
            return Reply(self._page(stream), replies.validators_of(stream.response)) if stream else Reply(None, known)

    @contextmanager
    def open(self, source: Source, known: Validators | None, seconds: float) -> Iterator[Stream | None]:
        """The reply at the end of the redirects, or None if it has not been modified. `seconds` is for all of it."""
        hop, cookies = source, RequestsCookieJar()
        with self._transport.within(seconds):
            for _ in range(MAX_REDIRECTS + 1):
                with self._exchange(hop, cookies, known) as outcome:
                    if not isinstance(outcome, Source):
                        yield outcome
                        return
                hop = outcome
        raise CheckError(f"the site redirected more than {MAX_REDIRECTS} times")

    def one_hop(self, source: Source, wanted_types: re.Pattern[str]) -> URLData | str | None:
        """For a crawler, which judges each address itself: the page, a redirect's target, or None for another type."""
        with self._transport.within(self._settings.timeout), self._exchange(source, self._crawl_cookies, None) as found:
            if not isinstance(found, Stream):
                return found.url if found else None
            return self._page(found) if wanted_types.search(found.response.headers.get("content-type", "")) else None

    def has_file(self, file: Source) -> bool:
        """Reads only the beginning. Not HEAD, which many servers get wrong. Raises CheckError if unsure."""
        try:
            with self.open(file, None, _PROBE_SECONDS) as stream:
                return stream is None or bool(Download(stream, file.url))
        except GoneError:
            return False
        except StatusError as error:
            if error.is_gone:
                return False
            raise

    @contextmanager
    def _exchange(
        self, hop: Source, cookies: RequestsCookieJar, known: Validators | None
    ) -> Iterator[Stream | Source | None]:
        """The reply, the request that a redirect asks for, or None for "not modified"."""
        # An ETag means something only to the address that gave it.
        known = known if known and hop.method == "GET" and known.address == fingerprint(hop.url) else None
        blame = partial(self._blaming, hop)
        with blame():
            request = prepared(hop, cookies, known)
            response = self._transport.send(request)
        with closing(response):
            extract_cookies_to_jar(cookies, request, response.raw)
            if HTTPStatus.OK <= response.status_code < HTTPStatus.MULTIPLE_CHOICES:
                stream = Stream(response, blame, is_file=hop.is_file)
                target = replies.refresh_target(response, stream.head)
                moves_on = target and without_fragment(resolve(hop.url, target) or hop.url) != hop.url
                yield redirected(hop, target, keeps_method=False) if target and moves_on else stream
                return
            _drain(response)
            if response.status_code == HTTPStatus.NOT_MODIFIED and known:
                yield None
            elif (target := replies.redirect_target(response)) is not None:
                yield redirected(hop, target, keeps_method=keeps_method(response.status_code, hop.method))
            else:
                raise StatusError(response, self._now())

    def _page(self, stream: Stream) -> URLData:
        megabytes, response = self._settings.max_page_mb, stream.response
        refusal = f"the page is over the size limit of {megabytes:g} MB (FEEDSCOUT_MAX_PAGE_MB)"
        body = b"".join(stream.chunks(megabytes, refusal))
        headers = {name: value for name, value in response.headers.items() if name.lower() != "set-cookie"}
        return URLData(url=response.url, body=body, headers=headers, fetched_at=self._now())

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


def _drain(response: requests.Response) -> None:
    """Reading a short body to its end keeps the connection. The status stands even if the body is broken."""
    with suppress(OSError, HTTPError):
        response.raw.read(_SHORT_BODY, decode_content=False)
