"""Reads an HTTP response: its body, redirect, validators and Retry-After, or the reason why none came."""

import re
import socket
import ssl
import string
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from http.client import IncompleteRead
from urllib.parse import quote, urlsplit

from requests import Response
from urllib3.exceptions import DecodeError, HTTPError, ProtocolError

from feedscout.blocked.vendors import bot_check
from feedscout.errors import CheckError
from feedscout.fetch.decompression import (
    CHUNK,
    DAMAGE_ERRORS,
    Gzip,
    UnfinishedStreamError,
    checked_archive,
    decompressed,
    encodings_in,
)
from feedscout.fetch.fetcher import StatusError
from feedscout.model.backoff import LONGEST_RETRY_AFTER
from feedscout.model.files import HEAD_BYTES
from feedscout.model.forwarding import LARGEST_STUB, Refresh, refresh_of
from feedscout.model.records import fingerprint
from feedscout.model.source import Validators
from feedscout.model.urldata import URLData

NO_STUB = "+"
"""Ends the `address` of validators. Those of earlier releases lack it, and may belong to a stub that forwards."""

_REDIRECTS = {301, 302, 303, 307, 308}
_BOT_CHECK_STATUSES = {401, 403, 405, 429, 503}
_DENIALS = {401, 403}
_LONGEST_DENIAL = 1_000_000
_LONGEST_ETAG = 256
_SHORT_BODY = 65_536
_MOST_ENCODINGS = 5


class HttpStream:
    """The `FileStream` of an HTTP response."""

    def __init__(
        self, response: Response, site_errors: Callable[[], AbstractContextManager[None]], *, is_file: bool
    ) -> None:
        """`site_errors` turns a network error into a CheckError."""
        self._response, self.url = response, response.url
        self.headers: Mapping[str, str] = response.headers
        self.validators = validators_of(response)
        self.has_marked_end: bool = response.raw.chunked or response.raw.length_remaining is not None
        self._site_errors = site_errors
        self._rest: Iterator[bytes] = response.raw.stream(CHUNK, decode_content=False)
        encodings = encodings_in(response.headers.get("content-encoding", ""))
        if len(encodings) > _MOST_ENCODINGS:
            raise CheckError(f"the reply is compressed more than {_MOST_ENCODINGS} times over")
        # Some servers call a .gz file's own compression its encoding. Browsers save it as it is.
        is_archive = is_file and encodings[:1] == [Gzip] and urlsplit(response.url).path.endswith((".gz", ".tgz"))
        self._is_encoded = len(encodings) > is_archive
        for encoding in reversed(encodings[is_archive:]):
            self._rest = decompressed(self._rest, encoding, may_be_empty=self.has_marked_end)
        if is_archive:
            self._rest = checked_archive(self._rest)
        self.head = b""
        self._read_ahead(HEAD_BYTES)
        if (refresh := _refresh(response, self.head)) and not refresh.is_a_redirect:
            self._read_ahead(LARGEST_STUB + 1)  # only its whole text shows whether it is a stub

    def _read_ahead(self, size: int) -> None:
        while len(self.head) < size and (chunk := self._next()):
            self.head += chunk

    def chunks(self, megabytes: float, refusal: str) -> Iterator[bytes]:
        """Yields the body. The limit counts after decompression."""
        room, chunk = megabytes * 1_000_000, self.head
        announced = 0 if self._is_encoded else self._response.raw.length_remaining or 0
        while chunk:
            room -= len(chunk)
            if room < announced:
                raise CheckError(refusal)
            yield chunk
            chunk, announced = self._next(), 0

    def beginning(self, size: int) -> bytes:
        """Reads the first `size` bytes, and leaves the rest unread."""
        body = bytearray(self.head)
        while len(body) < size and (chunk := self._next()):
            body += chunk
        return bytes(body[:size])

    def _next(self) -> bytes:
        """Empty only at the end. The deadline is checked at each step, since much input may give no output."""
        chunk: bytes | None = b""
        while chunk == b"":
            with self._site_errors():
                try:
                    chunk = next(self._rest, None)
                except UnfinishedStreamError:
                    if not _is_an_early_range(self._response):
                        raise
                except DAMAGE_ERRORS as error:
                    raise DecodeError from error
        return chunk or b""


def _is_an_early_range(response: Response) -> bool:
    """The request asked for a part that stops before the body's end, and all of that part came."""
    part = re.fullmatch(r"bytes 0-(\d{1,15})/(\d{1,15}|\*)", response.headers.get("content-range", ""))
    if response.status_code != HTTPStatus.PARTIAL_CONTENT or not part:
        return False
    size = int(part[1]) + 1
    return str(size) != part[2] and response.headers.get("content-length") == str(size)


def drained(response: Response) -> bytes:
    """Reads a short body to its end, which keeps the connection. The status stands even if the body is broken."""
    with suppress(OSError, HTTPError):
        most = _LONGEST_DENIAL if response.status_code in _DENIALS else _SHORT_BODY
        body: bytes = response.raw.read(most, decode_content=True)
        return body
    return b""


def status_error(response: Response, now: datetime, body: bytes) -> StatusError:
    cause = bot_check(response.headers, body[:_SHORT_BODY]) if response.status_code in _BOT_CHECK_STATUSES else None
    wait = retry_after(response.headers.get("retry-after", ""), now)
    headers = {name: response.headers[name] for name in ("content-type", "refresh") if name in response.headers}
    is_denial = response.status_code in _DENIALS
    page = URLData(url=response.url, body=body, headers=headers, fetched_at=now) if is_denial else None
    return StatusError(response.url, response.status_code, bot_check=cause, retry_after=wait, page=page)


def redirect_target(response: Response) -> str | None:
    location = response.headers.get("location")
    if response.status_code not in _REDIRECTS or location is None:
        return None
    return _as_address(location)


def _as_address(header: str) -> str:
    """Servers put raw UTF-8 there, which http.client has read as Latin-1."""
    return quote(header.encode("latin-1"), safe=string.punctuation + " ")


def refresh_target(response: Response, body: bytes, *, waits: bool = True) -> str | None:
    """Where a page sends a browser at once, or, with `waits`, where a stub sends it after a delay."""
    refresh = _refresh(response, body)
    is_followed = refresh and (refresh.is_a_redirect or (waits and refresh.leaves_a_stub(response.url, body)))
    return refresh.url if refresh and is_followed else None


def _refresh(response: Response, body: bytes) -> Refresh | None:
    headers = response.headers
    return refresh_of(response.url, headers.get("content-type", ""), _as_address(headers.get("refresh", "")), body)


def validators_of(response: Response) -> Validators | None:
    etag = response.headers.get("etag", "")
    modified, sent = (_date(response.headers.get(name, "")) for name in ("last-modified", "date"))
    # A page can change twice within the second that Last-Modified names, and a 304 would hide the second change.
    is_settled = modified is not None and sent is not None and modified < sent
    found = Validators(
        address=fingerprint(response.url) + NO_STUB,
        etag=etag if 0 < len(etag) <= _LONGEST_ETAG and etag.isprintable() else None,
        last_modified=" ".join(response.headers["last-modified"].split())[:64] if is_settled else None,
    )
    return found if found.etag or found.last_modified else None


def retry_after(header: str, now: datetime) -> datetime | None:
    text = header.strip()
    if text.isascii() and text.isdigit():
        wait = timedelta(seconds=int(text.lstrip("0")[:10] or 0))
    elif until := _date(text):
        wait = until - now
    else:
        return None
    return now + min(wait, LONGEST_RETRY_AFTER) if wait > timedelta(0) else None


def why_no_reply(error: BaseException, host: str) -> str:
    """Words a network error for the user. The libraries' messages hold object addresses and parts of the request."""
    causes = list(_causes(error))
    for cause in causes:
        match cause:
            case socket.gaierror() | UnicodeError():
                return f"the name {host} was not found in DNS"
            case ssl.SSLCertVerificationError():
                return f"the certificate of {host} is not valid: {cause.verify_message.rstrip('.')}"
            case ssl.SSLError():
                return f"the TLS connection to {host} failed ({cause.reason or 'closed early'})"
            case ConnectionRefusedError():
                return f"{host} refused the connection"
            case TimeoutError():
                return f"timed out: {host} stopped answering"
            case UnfinishedStreamError():
                return f"the compressed data from {host} ended before the reply was complete"
            case DecodeError():
                return f"{host} sent a reply that cannot be decompressed"
        # urllib3 has no class for a chunked body that lacks its last chunk.
        is_unfinished = isinstance(cause, ProtocolError) and "ended prematurely" in str(cause)
        if is_unfinished or isinstance(cause, IncompleteRead | ConnectionError):
            return f"{host} closed the connection before the reply was complete"
    reason = next((cause.strerror for cause in causes if isinstance(cause, OSError) and cause.strerror), None)
    return f"{host} could not be reached: {reason.lower()}" if reason else f"{host} sent no valid HTTP reply"


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__


def _date(text: str) -> datetime | None:
    try:
        time = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)
