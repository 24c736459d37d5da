"""Packs a render's job and its outcome into the payloads of an invocation, within Lambda's 6 MB each way.

The render function imports this too, and has no boto3.
"""

import json
import zlib
from base64 import b64decode, b64encode
from dataclasses import replace
from typing import Any, TypeVar

from feedscout.browser.job import Failure, Outcome, RenderError, RenderJob
from feedscout.model.records import from_record, to_record

T = TypeVar("T", RenderJob, Outcome)

MAX_PAYLOAD_BYTES = 6_000_000
MAX_UNPACKED_BYTES = 60_000_000
"""A reply comes from where strangers' code runs, and must not fill its caller's memory."""


def pack_job(job: RenderJob) -> dict[str, str]:
    """Raises RenderError if it is too large."""
    if (payload := _packed(job)) is None:
        raise RenderError("the page is too large for the render function, which takes 6 MB after compression")
    return payload


def pack_outcome(outcome: Outcome) -> dict[str, str]:
    """Leaves out the replies to the page's requests if need be. No data request is then learned from this render."""
    payload, page = _packed(outcome), outcome.page
    if payload is None and page:
        exchanges = tuple(replace(each, reply=None) for each in page.exchanges)
        payload = _packed(replace(outcome, page=replace(page, exchanges=exchanges)))
    what = "the rendered page, with its screenshot," if page and page.screenshot else "the rendered page"
    message = f"{what} is too large for the render function, which returns 6 MB after compression"
    return payload or pack_outcome(Outcome(failure=Failure(message=message), visit=outcome.visit if page else None))


def unpack(kind: type[T], payload: Any) -> T:
    """Raises ValueError unless `pack_job` or `pack_outcome` could have made the payload."""
    try:
        return from_record(kind, json.loads(_inflated(b64decode(payload["packed"])).decode(errors="surrogatepass")))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, zlib.error):
        raise ValueError(f"this is not a packed {kind.__name__}") from None  # the cause could quote a secret


def _packed(value: RenderJob | Outcome) -> dict[str, str] | None:
    data = json.dumps(to_record(value), ensure_ascii=False).encode(errors="surrogatepass")
    if len(data) > MAX_UNPACKED_BYTES:
        return None
    packed = b64encode(zlib.compress(data)).decode()
    return {"packed": packed} if len(packed) <= MAX_PAYLOAD_BYTES else None


def _inflated(data: bytes) -> bytes:
    inflater = zlib.decompressobj()
    whole = inflater.decompress(data, MAX_UNPACKED_BYTES + 1)
    if not inflater.eof:
        raise ValueError("it is cut short, or too large")
    return whole
