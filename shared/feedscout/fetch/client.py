"""Fetches of pages and files, signed in where the source has a login."""

import logging
import re
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import TypeVar

from feedscout.errors import GoneError, PlatformError
from feedscout.fetch import replies
from feedscout.fetch.download import Download
from feedscout.fetch.exchange import Exchange
from feedscout.fetch.guard import Guard
from feedscout.fetch.replies import StatusError
from feedscout.fetch.request import cookie_jar
from feedscout.fetch.session import Access, Porter, Purpose
from feedscout.fetch.stream import Stream
from feedscout.fetch.transport import Transport
from feedscout.logins.base import RefusedError
from feedscout.model.settings import Settings
from feedscout.model.source import Source, Validators
from feedscout.model.urldata import URLData

log = logging.getLogger(__name__)

T = TypeVar("T")

_PROBE_SECONDS = 10
_REFUSALS = (400, 401, 403, 422)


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
                    self._judged(source, purpose, stream, porter, cut_at), replies.validators_of(stream.response)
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
                raise RefusedError(f"{porter.identity.login.refusal} ({error})") from None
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
