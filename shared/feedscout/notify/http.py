"""Makes the HTTP requests of one delivery, through the address guard, and words what came of them."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from http import HTTPStatus

import requests
from urllib3.exceptions import HTTPError

from feedscout.errors import CheckError
from feedscout.fetch.guard import Guard
from feedscout.fetch.http_response import retry_after, why_no_reply
from feedscout.fetch.http_transport import Transport
from feedscout.model.settings import Settings
from feedscout.model.version import VERSION
from feedscout.notify.message import SendError
from feedscout.text.address import host_of
from feedscout.text.strings import decoded

SEND_SECONDS = 15
"""For all the requests of one try, unless `FEEDSCOUT_TIMEOUT` is less."""
USER_AGENT = f"feedscout/{VERSION}"
_LONGEST_REPLY = 65_536
_REASON_KEYS = ("errorDescription", "description", "error", "message", "errors", "detail")


class HttpClient:
    def __init__(self, transport: Transport, now: Callable[[], datetime]) -> None:
        self._transport, self._now = transport, now

    def post(self, url: str, body: bytes, headers: Mapping[str, str]) -> requests.Response:
        request = requests.PreparedRequest()
        request.prepare_method("POST")
        request.url = url  # already as a browser spells it; prepare_url would quote it again
        request.prepare_headers({"User-Agent": USER_AGENT, **headers})
        request.prepare_body(body, None)
        return self.send(request)

    def send(self, request: requests.PreparedRequest) -> requests.Response:
        """Gives the reply, whatever its status, with the start of its body read. It follows no redirect.

        Raises SendError if there is none.
        """
        host = host_of(request.url or "").rpartition("@")[2]
        try:
            response = self._transport.send(request)
        except CheckError as error:
            raise SendError(str(error)) from None
        except (OSError, HTTPError, ValueError) as error:
            too_slow = f"timed out: {host} gave no reply within {self._transport.seconds:g} s"
            raise SendError(too_slow if self._transport.expired else why_no_reply(error, host)) from None
        response._content = b""
        with closing(response), suppress(OSError, HTTPError):  # the status stands even if the body is broken
            response._content = response.raw.read(_LONGEST_REPLY, decode_content=True)
        return response

    def error(self, response: requests.Response, service: str, *, refusals: tuple[int, ...]) -> SendError:
        """For a reply that is no success. `refusals` are the statuses by which the service objects to a message."""
        wait = retry_after(response, self._now())
        return SendError(answer_of(response, service), retry_after=wait, is_refusal=response.status_code in refusals)


@contextmanager
def http_client(settings: Settings, now: Callable[[], datetime]) -> Iterator[HttpClient]:
    seconds = min(settings.timeout, SEND_SECONDS)
    with closing(Transport(Guard(settings.allow_hosts), settings.ca_bundle, seconds)) as transport:  # noqa: SIM117
        with transport.within(seconds):
            yield HttpClient(transport, now)


def is_success(response: requests.Response) -> bool:
    return HTTPStatus.OK <= response.status_code < HTTPStatus.MULTIPLE_CHOICES


def answer_of(response: requests.Response, service: str) -> str:
    """The reply in a few words, as "404 from ntfy: topic not found". It may echo a secret: see `services.masked`."""
    status, kind = response.status_code, response.headers.get("content-type")
    phrase = next((known.phrase for known in HTTPStatus if known == status), "")
    if HTTPStatus.MULTIPLE_CHOICES <= status < HTTPStatus.BAD_REQUEST:
        return f"{status} from {service}: it redirects, and a delivery follows no redirect"
    reason = "" if is_success(response) else _reason_in(decoded(kind, response.content, "")[1].strip())
    return f"{status} from {service}: {reason or phrase}".removesuffix(": ")


def _reason_in(text: str) -> str:
    try:
        reply = json.loads(text)
    except (ValueError, RecursionError):
        return "" if text.startswith("<") else text
    found = next((reply[key] for key in _REASON_KEYS if reply.get(key)), None) if isinstance(reply, dict) else None
    found = found.get("message") if isinstance(found, dict) else found
    return "; ".join(map(str, found)) if isinstance(found, list) else str(found or text)
